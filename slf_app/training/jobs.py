"""From documents and raw text to a job. Runs, the editor, the review and names all start here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from slf_app import progress
from slf_app.documents import limits
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import sampling_units
from slf_app.errors import InputError, quote
from slf_app.evaluation.gold_set import GoldSet
from slf_app.features.features import Features
from slf_app.features.gazetteer import Gazetteer
from slf_app.formats.word_lists import WordLists
from slf_app.learners import crf
from slf_app.learners.examples import Examples
from slf_app.model.stages import Filler, Preparing, prepared
from slf_app.options.data import DataOptions
from slf_app.options.tagger import CrfOptions
from slf_app.raw.shards import RawFile, StoredText, store
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.cutting import as_cut_by, tokeniser_for
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser


def tokeniser_and_texts(
    whole: Corpus, labelled: Corpus, files: Sequence[RawFile], options: DataOptions, cache: Path
) -> tuple[Tokeniser, list[StoredText]]:
    """Given tokens show their style even without labels. Other text shows it only by its spans."""
    tokeniser = tokeniser_for(whole if whole.tokenised else labelled, options.tokens)
    texts = _stored_texts(files, options, tokeniser, cache)
    if options.line_breaks:
        return tokeniser.but(lines_end_sentences=options.line_breaks == "end"), texts
    if whole.tokenised and texts:
        return tokeniser.but(lines_end_sentences=texts[0].lines_end_sentences), texts
    return tokeniser, texts


def _stored_texts(
    files: Sequence[RawFile], options: DataOptions, tokeniser: Tokeniser, cache: Path
) -> list[StoredText]:
    lines_end = None if options.line_breaks is None else options.line_breaks == "end"
    texts, room = list[StoredText](), options.raw_tokens
    for file in files:
        if room is None or room > 0:
            texts.append(store(file, tokeniser, cache, lines_end, room))
            room = room and room - sum(shard.tokens for shard in texts[-1].shards)
    return texts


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


@dataclass(frozen=True)
class FirstStages:
    """All text passes them alike, to be learned from or scored on."""

    tokeniser: Tokeniser
    preparing: tuple[Preparing, ...]

    @property
    def columns(self) -> list[str]:
        return [name for stage in self.preparing for name in stage.columns]

    def prepare(self, batch: Batch) -> Batch:
        return prepared(self.preparing, batch)

    def labelled(self, corpus: Corpus, tag_set: TagSet) -> tuple[Labelled, np.ndarray]:
        """With the unit that each sentence is drawn with."""
        cut = as_cut_by(self.tokeniser, corpus)
        labelled = Labelled.of(cut, tag_set.labels, self.columns)
        return replace(labelled, batch=self.prepare(labelled.batch)), sampling_units(cut)

    def gold_set(self, corpus: Corpus) -> GoldSet:
        return GoldSet(corpus, self.tokeniser, self.prepare)

    def word_lists(self, lists: WordLists) -> tuple[Gazetteer, ...]:
        return tuple(Gazetteer.of(name, entries, self.tokeniser) for name, entries in lists.items())
