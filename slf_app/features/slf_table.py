"""Self-learned features (Qi et al. 2009, section II): how a tagger labelled each word of a text.

The counts are of entity types, not of B and I tags."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator
from threadpoolctl import threadpool_limits

from slf_app.compute.kernel import kernel
from slf_app.features.lexicon import Lexicon, attribute_column
from slf_app.features.vocabulary import Vocabulary
from slf_app.stored import IdMatrix, Ids, Stored, require
from slf_app.tokens.batch import Batch, Spans

SlfKind = Literal["word", "before", "after", "window"]
"""word: the token is of the class (eq. 4). before: it stands just before a span of the class.
after: just after one. window: it is in the window of a token of the class (eq. 2)."""
KINDS: tuple[SlfKind, ...] = ("word", "before", "after", "window")
_ROOT_WEIGHT = 1.5


def expand_kinds(names: Iterable[str]) -> list[SlfKind]:
    """Boundary SLF is two distributions."""
    wanted = {*names, *(("before", "after") if "boundary" in names else ())}
    return [kind for kind in KINDS if kind in wanted]


class TallyShape(Stored):
    """What is counted for one attribute: for each kind, a column for each label and for outside."""

    vocabulary: Vocabulary
    kinds: tuple[SlfKind, ...]
    labels: tuple[str, ...]
    reach: int = 1
    window: int = 5

    @model_validator(mode="after")
    def _kinds_are_in_order(self) -> Self:
        require(self.kinds and self.kinds == KINDS[: len(self.kinds)], "kinds are out of order")
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.vocabulary), len(self.kinds) * (len(self.labels) + 1)

    def cells(self, batch: Batch, spans: Spans) -> np.ndarray:
        """The flat position in the counts of everything that these spans add one to."""
        column = attribute_column(batch, self.vocabulary.attribute)
        rows, classes = self.vocabulary.rows_of(column.types), len(self.labels) + 1
        firsts = np.where(rows < 0, -1, rows.astype(np.int64) * self.shape[1])
        reach = self.reach if "before" in self.kinds else 0
        cells = _span_cells(
            firsts, column.ids, batch.bounds, spans.starts, spans.ends, spans.labels, classes, reach
        )
        if "window" not in self.kinds:
            return cells
        middles = spans.token_labels(batch.token_count, classes - 1) + 3 * classes
        around = _window_cells(firsts.take(column.ids), batch.bounds, middles, self.window // 2)
        return np.concatenate([cells, around])


@kernel
def _span_cells(
    firsts: np.ndarray,
    ids: np.ndarray,
    bounds: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    labels: np.ndarray,
    classes: int,
    reach: int,
) -> np.ndarray:
    """Only spans are walked. How often a word was outside follows from its total."""
    cells = np.empty((ends - starts).sum() + 2 * reach * len(starts), np.int64)
    filled, sentence = 0, 0
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        while bounds[sentence + 1] <= start:
            sentence += 1
        for token in range(
            max(start - reach, bounds[sentence]), min(end + reach, bounds[sentence + 1])
        ):
            if firsts[ids[token]] >= 0:
                kind = 1 if token < start else 2 if token >= end else 0
                cells[filled] = firsts[ids[token]] + kind * classes + labels[span]
                filled += 1
    return cells[:filled]


@kernel
def _window_cells(
    firsts: np.ndarray, bounds: np.ndarray, columns: np.ndarray, reach: int
) -> np.ndarray:
    cells = np.empty(len(firsts) * (2 * reach + 1), np.int64)
    filled = 0
    for sentence in range(len(bounds) - 1):
        for middle in range(bounds[sentence], bounds[sentence + 1]):
            left = max(middle - reach, bounds[sentence])
            for token in range(left, min(middle + reach + 1, bounds[sentence + 1])):
                is_new = firsts[token] >= 0
                for earlier in range(left, token):  # a window counts once for each of its words
                    is_new &= firsts[earlier] != firsts[token]
                if is_new:
                    cells[filled] = firsts[token] + columns[middle]
                    filled += 1
    return cells[:filled]


class Tally(Stored):
    layout: TallyShape
    counts: IdMatrix

    @model_validator(mode="after")
    def _has_all_counts(self) -> Self:
        require(self.counts.shape == self.layout.shape, "counts have the wrong shape")
        return self

    def class_counts(
        self, kind: SlfKind, rows: np.ndarray | slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """The counts of each label, and the number of chances that there were."""
        layout, classes = self.layout, len(self.layout.labels) + 1
        block = self.counts[rows, KINDS.index(kind) * classes :][:, :classes]
        if kind == "window":
            return block[:, :-1], block.sum(1)
        return block[:, :-1], layout.vocabulary.counts[rows] * (
            1 if kind == "word" else layout.reach
        )

    def distribution(self, kind: SlfKind, smoothing: float) -> np.ndarray:
        """Each word's share of each label, under a Beta prior whose mean is the label's share of
        the whole text. The last row, for unknown words, is that mean."""
        counts, chances = self.class_counts(kind)
        prior = (counts.sum(0) / max(chances.sum(), 1)).astype(np.float32)
        shares = np.empty((len(counts) + 1, len(prior)), np.float32)
        np.add(counts, smoothing * prior, out=shares[:-1], casting="unsafe")
        shares[:-1] /= (chances + smoothing).astype(np.float32)[:, None]
        shares[-1] = prior
        return shares

    def vectors(self, kinds: Sequence[SlfKind], smoothing: float) -> np.ndarray:
        return np.concatenate([self.distribution(kind, smoothing) for kind in kinds], axis=1)

    def lexicon(self, kinds: Sequence[SlfKind], smoothing: float) -> Lexicon:
        return self._lexicon(self.vectors(kinds, smoothing))

    def rooted_lexicon(self, kinds: Sequence[SlfKind], smoothing: float) -> Lexicon:
        """Most shares are tiny, and their square roots tell them apart. The count says how far
        to trust them."""
        values = _ROOT_WEIGHT * np.sqrt(self.vectors(kinds, smoothing))
        return self._lexicon(np.column_stack([values, self.layout.vocabulary.frequencies()]))

    def _lexicon(self, values: np.ndarray) -> Lexicon:
        vocabulary = self.layout.vocabulary
        name = "SLF" if vocabulary.attribute == "word" else f"SLF of {vocabulary.attribute}"
        return Lexicon.of(name, vocabulary.keys, values, None, vocabulary.attribute)


class Table(Stored):
    """The tally of words first, and then any of attributes."""

    tallies: tuple[Tally, ...]
    clusters: Ids | None = None
    """The words' groups, where the tagger used any."""

    @property
    def words(self) -> Tally:
        return self.tallies[0]


def add_up(layouts: Sequence[TallyShape], found: Iterable[Sequence[np.ndarray]]) -> Table:
    """`found` has, for each piece of text, the cells of each layout."""
    counts = [np.zeros(layout.shape, np.int32) for layout in layouts]
    for cells in found:
        for target, some in zip(counts, cells, strict=True):
            _increment(target.reshape(-1), some)
    pairs = zip(layouts, counts, strict=True)
    return Table(tallies=tuple(Tally(layout=layout, counts=each) for layout, each in pairs))


@kernel
def _increment(counts: np.ndarray, cells: np.ndarray) -> None:
    for cell in cells:
        counts[cell] += counts[cell] < np.iinfo(np.int32).max


_FITTED_ROWS = 20_000


def cluster(vectors: np.ndarray, groups: int, seed: int) -> np.ndarray:
    """Each row's group. Rows come most frequent first, and the frequent ones place the centres."""
    from sklearn.cluster import KMeans  # takes a second to import, which tagging should not pay

    fitted = vectors[:_FITTED_ROWS]
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
        means = KMeans(min(groups, len(fitted)), n_init=1, max_iter=20, random_state=seed)
        return means.fit(fitted).predict(vectors).astype(np.int32)
