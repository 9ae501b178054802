"""Everything that a tagger reads off a sentence, as one value."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.keys import distinct, pair_key
from slf_app.features import layout
from slf_app.features.channels import Channel
from slf_app.features.embedding import TOPIC, Embedding, topic_channel
from slf_app.features.gazetteer import Gazetteer
from slf_app.features.lexicon import COLUMN, Lexicon, attribute_keys
from slf_app.features.spelling import ATTRIBUTES, SHAPE, spelling_keys
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Batch, Column
from slf_app.tokens.words import Words

# For each set, the attributes read across the window and those read at its centre alone.
SPELLING_SETS = {
    "words": (["word"], []),
    "words-caps": (["word", "caps"], []),
    "all": (
        ["word", "shape", "suffix3"],
        ["cased", "prefix1", "prefix2", "prefix3", "prefix4", "suffix1", "suffix2", "suffix4"],
    ),
}
SPELLING_COLUMNS = {
    name: [np.array([ATTRIBUTES.index(each) for each in names], np.int64) for names in sets]
    for name, sets in SPELLING_SETS.items()
}
LARGEST_WINDOW = 11


@plain_kernel
def write_shape_pairs(
    shapes: np.ndarray, ids: np.ndarray, bounds: np.ndarray, keys: np.ndarray
) -> None:
    """A token's shape together with that of the token before it."""
    for sentence in range(len(bounds) - 1):
        before = np.uint64(0)
        for token in range(bounds[sentence], bounds[sentence + 1]):
            shape = shapes[np.uintp(ids[token])]
            keys[token], before = pair_key(before, shape), shape


def _shape_pairs(batch: Batch) -> Channel:
    shapes = spelling_keys(batch.words.types)[:, SHAPE].copy()
    keys = np.empty(batch.token_count, np.uint64)
    write_shape_pairs(shapes, batch.words.ids, batch.bounds, keys)
    firsts, rows = distinct(keys)
    return Channel.of_keys(rows, keys.take(firsts)[:, None])


class Features(Stored):
    spelling: Literal["words", "words-caps", "all"] = "all"
    window: int = Field(5, ge=1, le=LARGEST_WINDOW)
    shape_pairs: bool = False
    layout: bool = False
    topic: bool = False
    """Whether the last embedding also gives each sentence a vector."""
    columns: tuple[str, ...] = ()
    gazetteers: tuple[Gazetteer, ...] = ()
    lexicons: tuple[Lexicon, ...] = ()
    embeddings: tuple[Embedding, ...] = ()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        require(self.window % 2, "the window has no middle")
        require(self.embeddings or not self.topic, "the topic has no word vectors")
        known = {*ATTRIBUTES, *(COLUMN + name for name in self.columns)}
        require(all(each.attribute in known for each in self.lexicons), "an attribute is unknown")
        return self

    def plus(self, *lexicons: Lexicon) -> "Features":
        return self.but(lexicons=(*self.lexicons, *lexicons))

    def _lexicons_of(self, column: str | None) -> list[Lexicon]:
        wanted = ATTRIBUTES if column is None else (COLUMN + column,)
        return [lexicon for lexicon in self.lexicons if lexicon.attribute in wanted]

    def _embeddings_of(self, column: str | None) -> tuple[Embedding, ...]:
        return self.embeddings if column is None else ()

    def _channel(self, column: Column, name: str | None) -> Channel:
        if name is None:
            keys = spelling_keys(column.types)
            wide, centre = [keys.take(each, axis=1) for each in SPELLING_COLUMNS[self.spelling]]
        else:
            wide = attribute_keys(column.types, COLUMN + name)[:, None]
            centre = wide[:, :0]
        found = [lexicon.look_up(column.types) for lexicon in self._lexicons_of(name)]
        dense = [values for _, values in found] + [
            each.look_up(column.types) for each in self._embeddings_of(name)
        ]
        dense = dense or [np.zeros((len(wide), 0), np.float32)]
        return Channel(
            column.ids,
            np.concatenate([wide, *(groups for groups, _ in found)], axis=1),
            centre,
            dense[0] if len(dense) == 1 else np.concatenate(dense, axis=1),
        )

    def word_channel(self, types: Words) -> Channel:
        return self._channel(Column(types, np.arange(len(types), dtype=np.int32)), None)

    def context_channels(self, batch: Batch) -> list[Channel]:
        """What a word alone does not settle, but for the topic."""
        return [
            *(self._channel(batch.columns[name], name) for name in self.columns),
            *(gazetteer.channel(batch) for gazetteer in self.gazetteers),
            *([_shape_pairs(batch)] if self.shape_pairs else []),
            *(layout.layout_channels(batch) if self.layout else []),
        ]

    def channels(self, batch: Batch) -> list[Channel]:
        words = replace(self.word_channel(batch.words.types), rows=batch.words.ids)
        topic = [topic_channel(batch, self.embeddings[-1], words.dense)] if self.topic else []
        return [words, *self.context_channels(batch), *topic]

    def sources(self) -> list[tuple[list[str], list[str], list[str]]]:
        """For each channel, where each of its wide, centre and dense columns comes from."""
        wide, centre = SPELLING_SETS[self.spelling]
        own = [(None, wide, centre), *((name, [name], []) for name in self.columns)]
        return [
            *(
                (
                    [*wide, *(each.name for each in lexicons for _ in range(each.groups.shape[1]))],
                    centre,
                    [each.name for each in lexicons for _ in range(each.values.shape[1])]
                    + [
                        each.name
                        for each in self._embeddings_of(name)
                        for _ in range(each.vectors.shape[1])
                    ],
                )
                for name, wide, centre in own
                for lexicons in [self._lexicons_of(name)]
            ),
            *(([f"list {gazetteer.name}"], [], []) for gazetteer in self.gazetteers),
            *([(["shape"], [], [])] if self.shape_pairs else []),
            *(layout.SOURCES if self.layout else []),
            *([([], [], [TOPIC] * self.embeddings[-1].vectors.shape[1])] if self.topic else []),
        ]
