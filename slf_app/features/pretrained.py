"""Vectors that others have trained: published word vectors, and the word-piece embeddings of a
transformer, which itself is never run."""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

import numpy as np
import safetensors

from slf_app import progress
from slf_app.compute.keys import KeyIndex, distinct
from slf_app.errors import InputError, quote
from slf_app.features.embedding import (
    INSIDE_WORD,
    WORD_START,
    Embedding,
    keys_with_case,
    piece_rows,
    to_bytes,
)
from slf_app.features.model_files import load_tokenizer, model_file, weight_files
from slf_app.features.vectors import unit
from slf_app.formats.vector_files import find_vectors, read_vectors
from slf_app.raw.shards import RawFile
from slf_app.raw.text import RawText
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import LOWER, Words, classes_of

DIMENSIONS = 192
_MOST_PIECES = 50_000
_TABLE_NAMES = (
    "word_embeddings.weight",
    "wte.weight",
    "shared.weight",
    "embed_tokens.weight",
    "tok_embeddings.weight",
)
# Byte-level vocabularies write each byte as a printable character, the unprintable ones
# from 256 up.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {256 + at: byte for at, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))}


def _tokenizer(name: str) -> str:
    """Its JSON. Older models keep their pieces in other files, which `transformers` can read."""
    path = model_file(name, "tokenizer.json")
    return path.read_text("utf-8") if path else load_tokenizer(name).backend_tokenizer.to_str()


def _pieces(model: dict[str, Any]) -> Iterator[tuple[int, str, bool]]:
    """Each piece's row, its text, and whether it starts a word."""
    listed, prefix = model["vocab"], model.get("continuing_subword_prefix")
    rows = listed if isinstance(listed, dict) else {each[0]: row for row, each in enumerate(listed)}
    is_bytes = sum(piece.startswith("Ġ") for piece in rows) > len(rows) / 20
    for piece, row in rows.items():
        if prefix:
            yield row, piece.removeprefix(prefix), not piece.startswith(prefix)
            continue
        if is_bytes:
            piece = piece.translate(_BYTE_OF).encode("latin-1", "replace").decode(errors="replace")
        yield row, piece.removeprefix(" ").removeprefix("▁"), piece.startswith((" ", "▁"))


def _table(path: Path) -> np.ndarray:
    if path.suffix == ".bin":
        import torch

        weights = torch.load(path, "cpu", weights_only=True)  # which runs no code
        return (
            next(weights[each] for each in weights if each.endswith(_TABLE_NAMES))
            .float()
            .detach()
            .numpy()
        )
    with safetensors.safe_open(path, "pt") as file:  # through torch, which knows 16-bit floats
        name = next(each for each in list(file.keys()) if each.endswith(_TABLE_NAMES))
        return file.get_tensor(name).float().numpy()


def pretrained_pieces(name: str, words: Words) -> Embedding:
    progress.report("Fetching the pretrained embeddings")
    try:
        tokenizer, table = _tokenizer(name), _table(weight_files(name, _TABLE_NAMES)[0])
        piece_count = len(json.loads(tokenizer)["model"]["vocab"])
        require(piece_count >= len(table) / 2, "without its files, a tokenizer comes empty")
        return piece_vectors(PieceSource(tokenizer, table.__getitem__), words)
    except InputError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        StopIteration,
        RuntimeError,
        UnpicklingError,
        safetensors.SafetensorError,
    ):
        raise InputError(
            f"{quote(name)}: no table of word-piece embeddings was found in it. Try a BERT model."
        ) from None


class PieceSource(NamedTuple):
    """A tokenizer's JSON, and its pieces' vectors by their numbers."""

    tokenizer: str | bytes
    look_up: Callable[[np.ndarray], np.ndarray]


def piece_vectors(source: PieceSource, words: Words) -> Embedding:
    """`words` stand for the text to come: they choose the pieces and the directions to keep."""
    tokenizer, look_up = source
    rows, texts, starting = zip(*_pieces(json.loads(tokenizer)["model"]), strict=True)
    pieces, keeps_case = Words.of(texts), sum(text.istitle() for text in texts) > len(texts) / 50
    keys = np.where(starting, pieces.keys(WORD_START), pieces.keys(INSIDE_WORD))
    words = words if keeps_case else words.lowered()
    used = piece_rows(words, KeyIndex(keys))
    uses = np.bincount(used[used >= 0], minlength=len(keys))
    kept = np.argsort(-uses, kind="stable")[:_MOST_PIECES]
    table, weight = look_up(np.array(rows)[kept]), np.sqrt(uses[kept] + 0.01).astype(np.float32)
    table -= np.average(table, axis=0, weights=weight)
    directions = np.linalg.eigh((table.T * weight) @ table)[1][:, ::-1][:, :DIMENSIONS]
    return Embedding(
        name="pretrained vector",
        cut="word pieces",
        keeps_case=keeps_case,
        keys=keys[kept],
        vectors=to_bytes(table @ directions),
    )


PUBLISHED_DIMENSIONS = 128
MOST_PUBLISHED_WORDS = 510_000  # a word costs the model's file about 70 bytes
_FEW_KNOWN = 0.7


class PublishedVectors(Stored):
    embedding: Embedding
    is_whole: bool
    """Whether the table had no more words than are kept."""

    def notes(self, labelled: Batch) -> Iterator[str]:
        types, ids = labelled.words.types, labelled.words.ids
        is_word = classes_of(types.chars.take(types.bounds[:-1], mode="clip")) <= LOWER
        known = (self.embedding.whole_rows(types) >= 0)[ids[is_word[ids]]]
        share = known.sum() / max(len(known), 1)
        advice = " Check that they are for its language." * bool(share < _FEW_KNOWN)
        yield f"The published vectors know {share:.0%} of the labelled text's words.{advice}"
        if not self.is_whole:
            yield f"Only the first {MOST_PUBLISHED_WORDS:,} of their words are kept."


def published_vectors(name: str, cache: Path | None) -> PublishedVectors:
    """Of the table that `name` stands for. It is read once, and again only if it changes."""
    path = find_vectors(name)
    store = RawText(key=RawFile(path).identity(), cache=cache)
    return store.cached(PublishedVectors, "published vectors", lambda: _reduced(path))


def _reduced(path: Path) -> PublishedVectors:
    """As directions, along the axes on which the commonest words differ most."""
    progress.report("Reading the published vectors")
    parts = read_vectors(path)
    common = next(parts)
    mean = unit(common.vectors).mean(axis=0)
    centred = unit(common.vectors) - mean
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :PUBLISHED_DIMENSIONS]
    keys, tables, room = [], [], MOST_PUBLISHED_WORDS
    for words, vectors in chain([common], parts):
        reduced = unit((unit(vectors[:room]) - mean) @ axes) * vectors[:room].any(1, keepdims=True)
        keys.append(keys_with_case(Words.of(words[:room])))
        tables.append(to_bytes(reduced))
        if (room := room - len(words)) <= 0:
            break
    all_keys = np.concatenate(keys)
    firsts = np.sort(distinct(all_keys)[0])
    embedding = Embedding(
        name="published vector",
        cut="whole words",
        keeps_case=True,
        keys=all_keys[firsts],
        vectors=np.concatenate(tables)[firsts],
    )
    return PublishedVectors(embedding=embedding, is_whole=room >= 0 and not next(parts, None))
