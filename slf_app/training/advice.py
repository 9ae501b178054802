"""Before a run: which encoder suits a corpus, and about how long each kind of run will take."""

import json
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from slf_app.compute.threads import thread_count
from slf_app.documents.corpus import Corpus
from slf_app.methods.fine_tuned import CATCH_UP_EPOCHS
from slf_app.options.registry import Method
from slf_app.options.transformer import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, FineTuningOptions
from slf_app.training.data import FOLDS

_ENGLISH_WORDS = frozenset(("the", "of", "and", "to", "with", "that", "for", "was", "you", "it"))
_ENGLISH_SHARE, _SENTENCES_READ = 0.04, 2000
# Work, as the operations that a matrix product would do in the same time. An encoder's is that of
# the suggested ones, for one pass of fine-tuning.
_PER_RAW_TOKEN, _PER_LABELLED_TOKEN, _PER_ENCODER_TOKEN = 1.7e4, 1.5e7, 1e9
_PER_TOKEN_FITTED_ONCE = 2e6
_FIRST_TOKENS, _MORE_PER_FIRST_TOKEN = 16_000, 4e7  # few labels are copied, with spans swapped
_USUAL_ENCODER = 12 * 768**2
_THREAD_POWER = 0.8  # twice the threads are not twice as fast


def suggested_encoder(corpus: Corpus) -> str:
    some = corpus.sentences[:: 1 + len(corpus.sentences) // _SENTENCES_READ]
    words = [token.lower() for sentence in some for token in sentence.tokens]
    is_english = sum(word in _ENGLISH_WORDS for word in words) > _ENGLISH_SHARE * len(words)
    return ENGLISH_ENCODER if is_english else MULTILINGUAL_ENCODER


@cache
def _operations_a_second() -> float:
    size, seconds = 512, []
    matrix = np.ones((size, size), np.float32)
    with threadpool_limits(1):
        for _ in range(5):
            started = time.perf_counter()
            matrix @ matrix
            seconds.append(time.perf_counter() - started)
    return 2 * size**3 / min(seconds) * thread_count() ** _THREAD_POWER


class Seconds(NamedTuple):
    """On this machine's CPU."""

    quick: float
    teacher: float
    """What fine-tuning a teacher would take, were it not cut short."""
    transformer: float


def encoder_size(name: str) -> float | None:
    """Its work for a token, against that of the suggested ones. None unless it is on this
    computer."""
    with suppress(OSError, ValueError, LookupError, TypeError, ImportError, RuntimeError):
        path = Path(name).expanduser() / "config.json"
        if not path.exists():
            from huggingface_hub import try_to_load_from_cache

            path = Path(str(try_to_load_from_cache(name, "config.json")))
        config = json.loads(path.read_bytes())
        layers, width = (
            config.get(usual) or config[distilled]
            for usual, distilled in (("num_hidden_layers", "n_layers"), ("hidden_size", "dim"))
        )
        return float(layers * width**2 / _USUAL_ENCODER)
    return None


def expected_seconds(
    sentences: int,
    tokens: int,
    raw_tokens: int,
    options: FineTuningOptions,
    method: Method,
    encoder: float = 1.0,
) -> Seconds:
    """`encoder` is an `encoder_size`."""
    speed, seen = _operations_a_second(), 1 - 1 / FOLDS
    work = tokens * _PER_TOKEN_FITTED_ONCE
    if method.reads_raw_text:
        work = tokens * _PER_LABELLED_TOKEN + raw_tokens * _PER_RAW_TOKEN
        work += min(tokens, _FIRST_TOKENS) * _MORE_PER_FIRST_TOKEN
    quick, an_epoch = work / speed, tokens * encoder * _PER_ENCODER_TOKEN / speed
    teacher = an_epoch * seen * options.epochs_for(max(1, round(sentences * seen)))
    return Seconds(quick, teacher, quick + teacher + an_epoch * CATCH_UP_EPOCHS)
