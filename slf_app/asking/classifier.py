"""A finished token-classification model as a labeller, with its own tokenizer and head."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from slf_app import progress
from slf_app.asking.asker import Asker, KeptReplies, Reply
from slf_app.errors import InputError, is_out_of_memory, quote
from slf_app.features.model_files import load_tokenizer, weight_files
from slf_app.features.pretrained import PieceSource
from slf_app.formats.building.placing import Placed, place_answer
from slf_app.formats.reader import parse_renames
from slf_app.learners.transformer import hub
from slf_app.learners.transformer.network import (
    device,
    quietly,
    using_our_threads,
)
from slf_app.learners.transformer.quantising import quickest
from slf_app.options.labeller import LabellerOptions
from slf_app.raw.shards import RawFile
from slf_app.tokens.schemes import parse_tag

_EXAMPLE = "dslim/bert-base-NER"
_WIDEST_WINDOW = 512
_PIECES_AT_ONCE = 1024
_UNNAMED = re.compile(r"LABEL_\d+")


def _loaded(name: str) -> tuple[Any, Any]:
    progress.report("Fetching the labeller")
    with quietly():
        config = hub.config_of(name)
        if not any(each.endswith("ForTokenClassification") for each in config.architectures or ()):
            raise InputError(
                f"{quote(name)} is not a finished token-classification model, as {_EXAMPLE} is. "
                "For a language model, give its server's address (--url). An encoder that is still "
                "to be fine-tuned is a --teacher."
            )
        try:
            model, tokenizer = hub.with_head(name, config, is_finished=True), load_tokenizer(name)
            if len(tokenizer) < config.vocab_size / 2:  # without its files, it comes empty
                raise ValueError("its tokenizer is missing, or is another model's")
        except Exception as error:  # the libraries raise many kinds
            if is_out_of_memory(error) or isinstance(error, InputError):
                raise
            raise InputError(f"{quote(name)} cannot be loaded: {quote(error, 200)}.") from None
    return model.to(device()).eval(), tokenizer


class ClassifierAsker(Asker):
    page, is_cheap, errs_at_random = 256, True, False

    def __init__(self, options: LabellerOptions, cache: Path) -> None:
        name, renames = str(options.labeller), parse_renames(options.relabel)
        self._model, self._tokenizer = _loaded(name)
        config = self._model.config
        given = [config.id2label[number] for number in range(config.num_labels)]
        self._tags = [renames.get(x, x) or "O" if _UNNAMED.fullmatch(x) else x for x in given]
        if any(map(_UNNAMED.fullmatch, self._tags)):
            raise InputError(
                f"{quote(name)} does not name its {len(given)} tags. Name each of them, as in "
                "--relabel LABEL_0=O,LABEL_1=B-PER,LABEL_2=I-PER."
            )
        positions = getattr(config, "max_position_embeddings", 0) - 2  # RoBERTa counts from 2
        self._window = min(positions, _WIDEST_WINDOW) if positions > 0 else _WIDEST_WINDOW
        self._cache, self._identity = cache, [RawFile(x).identity() for x in weight_files(name)]
        kept = KeptReplies(cache, self._identity)
        super().__init__(options, [x for tag in self._tags if (x := parse_tag(tag).label)], kept)
        self.idle_renames = [each for each in self.idle_renames if not _UNNAMED.fullmatch(each)]

    def prepare_to_teach(self, sample: Sequence[str]) -> PieceSource:
        def copy() -> tuple[Any, Any]:
            model = deepcopy(self._model)
            return model, model.base_model

        def score(model: Any) -> np.ndarray:
            _, offsets, scores = self._windows(model, sample)
            return scores[offsets[..., 1] > 0].numpy()

        self._model = quickest(self._model, copy, score)
        self._kept = KeptReplies(self._cache, [*self._identity, "for a student"])
        table = self._model.get_input_embeddings().weight.detach().cpu().numpy()
        return PieceSource(self._tokenizer.backend_tokenizer.to_str(), table.__getitem__)

    @torch.inference_mode()
    @using_our_threads()
    def _windows(self, model: Any, texts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
        """Each window's text, and its word pieces' offsets and log-probabilities."""
        windows = self._tokenizer(
            [re.sub("[\ud800-\udfff]", "?", each) for each in texts],
            truncation=True,
            max_length=self._window,
            padding=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        owners, offsets = windows.pop("overflow_to_sample_mapping"), windows.pop("offset_mapping")
        return owners, offsets, model(**windows.to(device())).logits.log_softmax(-1)

    def _pieces(self, texts: Sequence[str]) -> list[list[tuple[int, int, int, float]]]:
        """For each text, its word pieces: start, end, tag and probability."""
        owners, offsets, scores = self._windows(self._model, texts)
        chances, tags = scores.exp().max(-1)
        pieces: list[list[tuple[int, int, int, float]]] = [[] for _ in texts]
        for owner, *row in zip(
            *(x.tolist() for x in (owners, offsets, tags, chances)), strict=True
        ):
            pieces[owner] += [
                (start, end, tag, round(chance, 3))
                for (start, end), tag, chance in zip(*row, strict=True)
                if texts[owner][start:end].strip()
            ]
        return pieces

    def _replies(self, texts: Sequence[str], deadline: float) -> Iterator[tuple[str, Reply]]:
        waiting = sorted(texts, key=len, reverse=True)  # like lengths need little padding
        while waiting and time.monotonic() < deadline:
            count = max(1, 4 * _PIECES_AT_ONCE // (len(waiting[0]) + 16))
            some, waiting = waiting[:count], waiting[count:]
            replies = {
                text: Reply(json.dumps(pieces, separators=(",", ":")), tokens_read=len(pieces))
                for text, pieces in zip(some, self._pieces(some), strict=True)
            }
            self._kept.keep(replies)
            yield from replies.items()

    def _placed(self, text: str, content: str) -> Placed:
        pieces = [
            {"word": text[a:b], "entity": self._tags[tag], "score": chance, "start": a, "end": b}
            for a, b, tag, chance in json.loads(content)
        ]
        return place_answer(text, pieces)
