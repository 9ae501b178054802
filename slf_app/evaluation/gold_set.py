"""A labelled corpus, cut once, that models are scored on."""

from collections.abc import Callable, Sequence

import numpy as np

from slf_app.compute.ragged import row_numbers
from slf_app.documents.corpus import Corpus
from slf_app.evaluation.scores import Mention, mentions_of
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.tokeniser import Tokeniser


class GoldSet:
    """Given tokens are kept. Text with character spans is cut afresh, so that the edges of the
    gold spans give no hint."""

    def __init__(
        self,
        corpus: Corpus,
        tokeniser: Tokeniser,
        prepare: Callable[[Batch], Batch] = lambda batch: batch,
    ) -> None:
        self.corpus, self.gold = corpus, mentions_of(corpus)
        self._prepare = prepare
        self._gold_tokens: Labelled | None = None
        if corpus.tokenised:
            batch = Batch.of_documents(corpus.documents, corpus.column_names)
            self._starts = np.array([start for each in corpus.sentences for start in each.starts])
            sizes = [len(document.sentences) for document in corpus.documents]
            documents = np.arange(len(sizes)).repeat(sizes)
        else:
            cut = tokeniser.cut([document.text for document in corpus.documents])
            batch, self._starts, documents = cut.batch, cut.starts, row_numbers(cut.text_bounds)
        self.batch = prepare(batch)
        self._ends = self._starts + batch.token_lengths
        self._documents = documents.repeat(batch.lengths)

    def gold_tokens(self, labels: Sequence[str]) -> Labelled:
        """The corpus in its own tokens. Labels that a model lacks are numbered after its own."""
        if self._gold_tokens is None:
            others = [label for label in self.corpus.labels if label not in labels]
            gold = Labelled.of(self.corpus, [*labels, *others], self.corpus.column_names)
            batch = self.batch if self.corpus.tokenised else self._prepare(gold.batch)
            self._gold_tokens = Labelled(batch, gold.spans)
        return self._gold_tokens

    def touched_tokens(self, labels: Sequence[str]) -> Spans:
        """For each gold span, the tokens of `batch` that hold any of it. Any other label than
        these has the number after their last."""
        numbers = {label: number for number, label in enumerate(labels)}
        rows = [(*each[:3], numbers.get(each.label, len(labels))) for each in self.gold]
        documents, starts, ends, found = np.array(rows, np.int64).reshape(-1, 4).T
        stride = 1 + max(len(each.text) for each in self.corpus.documents)
        return Spans(
            np.searchsorted(
                self._documents * stride + self._ends, documents * stride + starts, "right"
            ),
            np.searchsorted(self._documents * stride + self._starts, documents * stride + ends),
            found,
        )

    def mentions(self, spans: Spans, labels: Sequence[str]) -> list[Mention]:
        places = (
            self._documents[spans.starts],
            self._starts[spans.starts],
            self._ends[spans.ends - 1],
        )
        names = map(labels.__getitem__, spans.labels.tolist())
        return list(map(Mention, *(each.tolist() for each in places), names))
