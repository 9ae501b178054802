"""Learning to fill in the attribute columns that new text will lack."""

from collections.abc import Sequence

import numpy as np

from slf_app import progress
from slf_app.documents import limits
from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError, quote
from slf_app.features.features import Features
from slf_app.learners import crf
from slf_app.learners.examples import Examples
from slf_app.model.stages import Filler
from slf_app.options.tagger import CrfOptions
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.tag_set import TagSet


def fit_fillers(train: Corpus, columns: Sequence[str]) -> tuple[Filler, ...]:
    batch, fillers = Batch.of(train.sentences, columns), []
    tokens = np.arange(batch.token_count)
    for name in columns:
        column = batch.columns[name]
        if len(column.types) > limits.LABELS:
            raise InputError(
                f"The attribute column {quote(name)} has {len(column.types):,} different values, "
                f"past the limit of {limits.LABELS}. Leave it out: no tagger could fill it in for "
                "new text."
            )
        progress.report(f"Learning to fill in {name}")
        labelled = Labelled(batch, Spans(tokens, tokens + 1, column.ids))
        tag_set = TagSet(labels=tuple(column.types.strings), scheme="tokens")
        features = Features(window=3)
        tagger = crf.fit(Examples.of(labelled, features, tag_set), features, CrfOptions())
        fillers.append(Filler(column=name, tagger=tagger))
    return tuple(fillers)
