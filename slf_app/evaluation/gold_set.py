"""A labelled corpus, cut once, that models are scored on."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from slf_app.compute.ragged import lengths_to_bounds, row_numbers
from slf_app.documents.corpus import Corpus
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.cutting import with_sentences
from slf_app.tokens.tokeniser import Tokenised, Tokeniser


def as_given(corpus: Corpus) -> Tokenised:
    starts = [start for each in corpus.sentences for start in each.starts]
    sizes = [sum(len(each.tokens) for each in document.sentences) for document in corpus.documents]
    return Tokenised(
        Batch.of_documents(corpus.documents, corpus.column_names),
        np.array(starts, np.int64),
        lengths_to_bounds(np.array(sizes, np.int64)),
    )


class GoldSet:
    """Given tokens are kept. Text with character spans is cut afresh, so that the edges of the
    gold spans give no hint."""

    def __init__(
        self,
        corpus: Corpus,
        tokeniser: Tokeniser,
        prepare: Callable[[Batch], Batch] = lambda batch: batch,
    ) -> None:
        self.corpus, self._prepare = corpus, prepare
        self._gold_tokens: Labelled | None = None
        self.texts = [document.text for document in corpus.documents]
        cut = as_given(corpus) if corpus.tokenised else tokeniser.cut(self.texts)
        self.batch = prepare(cut.batch)
        self.cut = replace(cut, batch=self.batch)

    def gold_tokens(self, labels: Sequence[str]) -> Labelled:
        """The corpus in its own tokens. Labels that a model lacks are numbered after its own."""
        if self._gold_tokens is None:
            others = [label for label in self.corpus.labels if label not in labels]
            cut = with_sentences(self.corpus)
            gold = Labelled.of(cut, [*labels, *others], cut.column_names)
            batch = self.batch if self.corpus.tokenised else self._prepare(gold.batch)
            self._gold_tokens = Labelled(batch, gold.spans)
        return self._gold_tokens

    def touched_tokens(self, labels: Sequence[str]) -> Spans:
        """For each gold span, the tokens of `batch` that hold any of it. Any other label than
        these has the number after their last."""
        numbers = {label: number for number, label in enumerate(labels)}
        stride = 1 + max(len(each.text) for each in self.corpus.documents)
        rows = [
            (at * stride + start, at * stride + end, numbers.get(label, len(labels)))
            for at, document in enumerate(self.corpus.documents)
            for start, end, label, _ in document.spans
        ]
        starts, ends, found = np.array(rows, np.int64).reshape(-1, 3).T
        token_starts = (
            row_numbers(self.cut.token_bounds).astype(np.int64) * stride + self.cut.starts
        )
        token_ends = token_starts + self.cut.batch.token_lengths
        return Spans(
            token_ends.searchsorted(starts, "right"), token_starts.searchsorted(ends), found
        )
