"""From documents and raw text to a job. Runs, the editor, the review and names all start here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from slf_app import progress
from slf_app.documents import limits
from slf_app.documents.corpus import Corpus, Task
from slf_app.documents.layers import FLAT, Layering
from slf_app.documents.splits import sampling_units
from slf_app.errors import InputError, quote
from slf_app.evaluation.gold_set import GoldSet
from slf_app.features.features import Features
from slf_app.features.gazetteer import Gazetteer
from slf_app.formats.word_lists import WordLists
from slf_app.learners import crf
from slf_app.learners.examples import Examples
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.tagger import Tagger
from slf_app.methods.job import Fitter, Job
from slf_app.methods.recommended import fit_once
from slf_app.model.pipeline import Pipeline
from slf_app.model.respelling import Respelling
from slf_app.model.rules.rule import Rules, with_model_labels
from slf_app.model.stages import Filler, Hinting, Preparing, Ruling, prepared
from slf_app.options.methods import VocabularyOptions
from slf_app.options.tagger import CrfOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.cutting import as_cut_by, tokeniser_for
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import Data

_MOST_LABELS_FOR_IOBES = 12  # it doubles the tags, and with them the time


def _fit_fillers(train: Corpus, columns: Sequence[str]) -> tuple[Filler, ...]:
    """Taggers for the attribute columns that new text will lack."""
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


def _scheme(task: Task, labels: Sequence[str], options: TrainOptions) -> str:
    if task == "tokens":
        return "tokens"
    marks_ends = options.method_traits.marks_ends and len(labels) <= _MOST_LABELS_FOR_IOBES
    return options.scheme or ("iobes" if marks_ends else "iob2")


def _has_layout(corpus: Corpus) -> bool:
    """Given tokens come with none, and a model that leaned on theirs would fail on real text."""
    return not corpus.tokenised and len(corpus.sentences) > len(corpus.documents)


def _gazetteers(lists: WordLists, tokeniser: Tokeniser) -> tuple[Gazetteer, ...]:
    return tuple(Gazetteer.of(name, entries, tokeniser) for name, entries in lists.items())


@dataclass(frozen=True, eq=False)
class Setup:
    """All of a model but its tagger. All text passes it alike, to be learned from or scored on."""

    options: TrainOptions
    tokeniser: Tokeniser
    preparing: tuple[Preparing, ...]
    ruling: tuple[Ruling, ...]
    tag_set: TagSet
    features: Features
    triggers: tuple[Gazetteer, ...]
    layering: Layering = FLAT
    layer: int = 0
    """The one that its jobs learn."""

    @classmethod
    def of(
        cls, data: Data, options: TrainOptions, tokeniser: Tokeniser, labels: Sequence[str] = ()
    ) -> "Setup":
        """From `Data.learnable`. The labels are by default those of its training data."""
        train, labels = data.train, labels or data.train.labels
        scheme, reads_all = _scheme(train.task, labels, options), options.features == "all"
        tag_set = TagSet.model_validate({"labels": labels, "scheme": scheme})
        rules = Rules.of(with_model_labels(data.rules, tag_set), tokeniser)
        fillers = _fit_fillers(train, train.column_names) if reads_all else ()
        preparing = (*fillers, *Hinting.of(rules))
        is_sentences = options.labeller and not data.has_gold  # which show no document's layout
        features = Features.model_validate(
            {
                "spelling": options.features,
                "window": options.window,
                "shape_pairs": reads_all and options.method_traits.reads_shape_pairs,
                "layout": reads_all and _has_layout(train) and not is_sentences,
                "columns": [name for stage in preparing for name in stage.columns],
                "gazetteers": _gazetteers(data.gazetteers, tokeniser),
                "lexicons": (data.table,) if data.table else (),
            }
        )
        triggers = _gazetteers(data.triggers, tokeniser)
        layering = Layering.of(train) if options.nested else FLAT
        ruling = Ruling.of(rules)
        return cls(options, tokeniser, preparing, ruling, tag_set, features, triggers, layering)

    def flat(self, corpus: Corpus) -> Corpus:
        """Cut for all its spans, so that layers share their tokens, and then with this layer's."""
        return self.layering.layer(as_cut_by(self.tokeniser, corpus), self.layer)

    def prepare(self, batch: Batch) -> Batch:
        return prepared(self.preparing, batch)

    def learnable(self, cut: Corpus) -> tuple[Labelled, np.ndarray]:
        """With the numbers of the sentences that the learner can do something with."""
        labelled = Labelled.of(cut, self.tag_set.labels, self.features.columns)
        known = labelled.shares_known()
        labelled = replace(labelled, batch=self.prepare(labelled.batch))
        kept = np.flatnonzero(known > 0 if self.options.reads_partial_labels else known == 1)
        if len(kept) == len(known):
            return labelled, kept
        if not len(kept):
            raise InputError(
                f"{self.options.learner_traits.short_title} cannot learn from partly labelled "
                "text, and there is no other. Choose the CRF."
            )
        return labelled.select(kept), kept

    def labelled(self, corpus: Corpus) -> Labelled:
        """From any labeller's documents."""
        return self.learnable(self.flat(corpus))[0]

    def job(self, corpus: Corpus, raw: RawText) -> Job:
        cut, options = self.flat(corpus), self.options
        labelled, kept = self.learnable(cut)
        second = options.method_traits.second_learner
        return Job(
            labelled=labelled,
            units=sampling_units(cut)[kept],
            tag_set=self.tag_set,
            features=self.features,
            raw=raw,
            counted_text=raw,
            learner=Fitter.of(options.learner, options),
            second_learner=Fitter.of(second, options) if second else None,
            seed=options.seed,
            triggers=self.triggers,
        )

    def gold_set(self, corpus: Corpus) -> GoldSet:
        return GoldSet(corpus, self.tokeniser, self.prepare)

    def pipeline(self, tagger: Tagger, respelling: Respelling | None = None) -> Pipeline:
        return Pipeline.of(self.tokeniser, tagger, self.preparing, self.ruling, respelling)


RawSource = Callable[[Tokeniser], RawText]
"""Gives the raw text as this tokeniser cuts it."""


def quick_model(corpus: Corpus, raw: RawSource) -> Pipeline:
    """A default run's model at its round of word vectors, in one fit for each layer."""
    data, _ = Data(corpus).learnable(nested=True)
    setup = Setup.of(data, TrainOptions(nested=corpus.nests), tokeniser_for(data.train))
    layers = (replace(setup, layer=number) for number in range(setup.layering.count))
    jobs = [each.job(data.train, raw(setup.tokeniser)) for each in layers]
    taggers = [fit_once(job, VocabularyOptions()) for job in jobs]
    if len(taggers) == 1:
        return setup.pipeline(taggers[0])
    return setup.pipeline(LayeredTagger.of(taggers, [job.labelled for job in jobs], setup.layering))
