"""Fetching an encoder from the Hugging Face hub or a folder, running no code of its own."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from torch import nn

from slf_app import progress
from slf_app.errors import InputError, is_out_of_memory, quote
from slf_app.features.model_files import load_tokenizer, model_file, weight_files
from slf_app.learners.transformer.encoder import (
    WIDEST_WINDOW,
    Cutter,
    Encoder,
    PieceTable,
    without_code,
)
from slf_app.learners.transformer.network import SETTINGS, Network, packed, quietly

_RESERVED_POSITIONS = 2  # RoBERTa and its kin count positions from 2
_EXAMPLE = "FacebookAI/xlm-roberta-base"


def fetch(name: str) -> Encoder:
    progress.report("Fetching the encoder")
    with quietly():
        config = config_of(name)
        try:
            encoder = _encoder(name, config)
            Network.of(encoder)
        except Exception as error:  # the libraries raise many kinds, some of them bare
            if is_out_of_memory(error) or (isinstance(error, InputError) and not error.__cause__):
                raise
            raise InputError(
                f"{quote(name)} cannot be fine-tuned: {quote(error.__cause__ or error, 200)}. "
                f"It must be an encoder with its weights and a tokenizer, as {_EXAMPLE} is."
            ) from None
    return encoder


def config_of(name: str) -> transformers.PretrainedConfig:
    try:
        settings = dict(json.loads((model_file(name, "config.json") or Path()).read_bytes()))
    except InputError:
        raise
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"{name}: it has no readable config.json. "
            "Save the model and its tokenizer with save_pretrained."
        ) from None
    kind = str(settings.get("model_type"))
    if kind not in transformers.CONFIG_MAPPING:
        raise InputError(
            f"{quote(name)} is of a kind that transformers does not ship ({quote(kind)}), and "
            f"code that comes with a model is never run. Choose another, such as {_EXAMPLE}."
        )
    return transformers.AutoConfig.for_model(**without_code(settings))


def _encoder(name: str, config: transformers.PretrainedConfig) -> Encoder:
    body = with_head(name, config).base_model
    table = PieceTable.of(body.get_input_embeddings().weight.detach().numpy())
    body.set_input_embeddings(nn.Identity())
    cutter = _cutter(name, config)
    if cutter.piece_count < len(table.rows) / 2:  # without its files, a tokenizer comes empty
        raise ValueError("its tokenizer is missing, or is another model's")
    return Encoder(
        config=without_code(json.loads(config.to_json_string(use_diff=False))),
        cutter=cutter,
        table=table,
        layers=packed(body.state_dict()),
        head=np.zeros((config.hidden_size + 1, 1), np.float32),
    )


def with_head(name: str, config: transformers.PretrainedConfig, is_finished: bool = False) -> Any:
    """Unless the model `is_finished`, its head may be missing."""
    model, report = transformers.AutoModelForTokenClassification.from_pretrained(
        weight_files(name)[0].parent,
        config=config,
        weights_only=True,  # so a .bin file's pickle can run no code
        use_kernels=False,
        output_loading_info=True,
        **SETTINGS,
    )
    needed = "" if is_finished else model.base_model_prefix
    if missing := [each for each in report["missing_keys"] if each.startswith(needed)]:
        raise ValueError(f"its weights lack {min(missing)}")
    return model


def _cutter(name: str, config: transformers.PretrainedConfig) -> Cutter:
    tokenizer = load_tokenizer(name)
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    framed = backend.encode("a")
    own = np.flatnonzero(np.array(framed.special_tokens_mask) == 0)
    positions = getattr(config, "max_position_embeddings", 0) - _RESERVED_POSITIONS
    return Cutter(
        definition=np.frombuffer(backend.to_str().encode(), np.uint8),
        piece_count=max(backend.get_vocab().values()) + 1,
        opening=framed.ids[: own[0]],
        closing=framed.ids[own[-1] + 1 :],
        unknown=tokenizer.unk_token_id or 0,
        width=min(WIDEST_WINDOW, positions) if positions > 0 else WIDEST_WINDOW,
    )
