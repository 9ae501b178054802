"""From a user's data and options to jobs: one on all labels, and one for each held-out fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from slf_app.compute.threads import parallel_stream
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget, sampling_units
from slf_app.errors import InputError
from slf_app.evaluation.gold_set import GoldSet
from slf_app.features.pretrained import published_vectors
from slf_app.learners.tagger import Tagger
from slf_app.methods.inquiry import Inquiry
from slf_app.methods.job import Checkpoints, HiddenLabels, Job, content_key
from slf_app.methods.labellers import Labeller, SilverLabels
from slf_app.methods.pseudo_labels import with_rare_words_masked
from slf_app.methods.teacher import Teacher
from slf_app.model.pipeline import Pipeline
from slf_app.model.respelling import Respelling
from slf_app.model.stages import prepared
from slf_app.options.data import DataOptions
from slf_app.options.methods import VocabularyOptions
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import FineTuningOptions, TeachingOptions
from slf_app.raw.shards import RawFile, StoredText, store
from slf_app.raw.text import Mapper, RawText
from slf_app.tokens.batch import Labelled
from slf_app.tokens.cutting import tokeniser_for
from slf_app.tokens.style import reach
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training import model_labels
from slf_app.training.data import TEST, VALIDATION, Data, fold_count, fold_numbers
from slf_app.training.habits import respelling_for
from slf_app.training.jobs import Setup
from slf_app.training.layers import layering_notes
from slf_app.version import VERSION

# Folds only choose the round, so they need not count all of a huge text.
_FOLD_RAW_TOKENS = 20_000_000


@dataclass(frozen=True)
class Resources:
    """Where a run keeps and computes things. None of it changes a result."""

    cache: Path
    checkpoints: Path | None = None
    mapper: Mapper = parallel_stream


@dataclass(frozen=True, eq=False)
class Preparation:
    data: Data
    """Cut, and flat unless the run is nested."""
    train: Corpus
    """What keeps its labels."""
    setup: Setup
    job: Job
    folds: list[tuple[Job, GoldSet]]
    gold_sets: dict[str, GoldSet]
    """The dev and test sets, where there are any."""
    labellers: list[Labeller]
    left_out: int
    """The raw sentences that were left out because they are dev or test sentences."""
    reach: float | None
    """The share of the dev spans, or else of the training spans, that the tokeniser can reach."""
    notes: list[str]
    """On what was left out of the labelled data."""
    inquiry: Inquiry | None

    @cached_property
    def _respellings(self) -> list[Respelling | None]:
        """Each fold has its own, which knows nothing of the fold's held-out text."""
        options, jobs = self.setup.options, self.jobs
        limits = options.part(VocabularyOptions)
        return [
            respelling_for(self._with_silver(job, limits), job.raw, limits, job.tag_set.task)
            if options.respell
            else None
            for job in jobs
        ]

    def _with_silver(self, job: Job, limits: VocabularyOptions) -> Labelled:
        """A few gold sentences alone show too little of how the text is written."""
        parts = [each.labelled for each in self.labellers if isinstance(each, SilverLabels)]
        if not (parts and self.data.has_gold):
            return job.labelled
        masked = (Labelled(with_rare_words_masked(job, limits, x.batch), x.spans) for x in parts)
        return Labelled.joined([job.labelled, *masked])

    def pipeline(self, tagger: Tagger, chain: int = 0) -> Pipeline:
        """`chain` is 0 for a tagger of all labels, and counts the folds from 1."""
        return self.setup.pipeline(tagger, self._respellings[chain])

    @property
    def jobs(self) -> list[Job]:
        """The one on all labels, and then those of the folds."""
        return [self.job, *(job for job, _ in self.folds)]

    def by_layer(self) -> list["Preparation"]:
        """Itself, which is for the first layer, and the like for each later one."""
        layers = [self]
        for number in range(1, self.setup.layering.count):
            setup = replace(self.setup, layer=number)
            own = setup.job(self.train, self.job.raw)
            job = replace(self.job, labelled=own.labelled, units=own.units, hidden=own.hidden)
            folds = _folds(job, self.train, fold_count(self.train, self.data, setup.options), setup)
            labellers, _ = _labellers(self.data, setup, job, self.gold_sets.values(), self.inquiry)
            layers.append(replace(self, setup=setup, job=job, folds=folds, labellers=labellers))
        return layers


def _tokeniser_and_texts(
    whole: Corpus, labelled: Corpus, files: Sequence[RawFile], options: DataOptions, cache: Path
) -> tuple[Tokeniser, list[StoredText]]:
    """Given tokens show their style even without labels. Other text shows it only by its spans."""
    tokeniser = tokeniser_for(whole if whole.tokenised else labelled, options.tokens)
    tokeniser = tokeniser.with_line_breaks(options.line_breaks)
    return tokeniser, _stored_texts(files, options, tokeniser, cache)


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


def _raw_text(
    files: Sequence[RawFile], options: DataOptions, cache: Path, tokeniser: Tokeniser
) -> RawText:
    raw = RawText.of(_stored_texts(files, options, tokeniser, cache), cache)
    return raw.first(options.raw_tokens or raw.token_count)


def _folds(job: Job, train: Corpus, count: int, setup: Setup) -> list[tuple[Job, GoldSet]]:
    parts, folds = fold_numbers(sampling_units(train)), []
    for part in range(count):
        kept, held = np.flatnonzero(parts != part), np.flatnonzero(parts == part)
        if len(held):
            fold = replace(
                setup.job(train.select(kept.tolist()), job.raw),
                counted_text=job.counted_text.spread(_FOLD_RAW_TOKENS),
                hidden=job.hidden,
                checkpoints=job.checkpoints,
            )
            folds.append((fold, setup.gold_set(train.select(held.tolist()))))
    return folds


def _labellers(
    data: Data, setup: Setup, job: Job, gold_sets: Iterable[GoldSet], inquiry: Inquiry | None
) -> tuple[list[Labeller], list[str]]:
    """In the order in which they teach, and notes on their labels."""
    labellers, notes, options = list[Labeller](), list[str](), setup.options
    if data.silver is not None:
        gold = [job.labelled.batch, *(each.batch for each in gold_sets)]
        silver, notes = model_labels.silver_of(data.silver, setup, gold)
        labellers.append(SilverLabels(silver))
    elif not data.has_gold and not (inquiry and inquiry.stands_in):
        labellers.append(SilverLabels(model_labels.with_silver_weight(job.labelled, options)))
    if inquiry:
        labellers.append(model_labels.asking(inquiry, setup, data.has_gold))
    if options.teacher:
        teaching, tuning = options.part(TeachingOptions), options.part(FineTuningOptions)
        labellers.append(Teacher(job, teaching, tuning, setup.layering.count))
    return labellers, notes


def _check(data: Data, options: TrainOptions) -> None:
    data.check()
    if options.transductive and not data.test:
        raise InputError("A transductive run counts the test text. Give a test set (--test FILE).")
    if data.silver is not None or not data.has_gold:
        options.require_teachable("Silver data")


def prepare_run(data: Data, options: TrainOptions, resources: Resources) -> Preparation:
    data, notes = data.learnable(options.nested)
    inquiry = model_labels.inquiry_of(data, options, resources.cache)
    if not data.train.documents and (inquiry or data.silver is not None):
        data, more_notes = model_labels.standing_in(
            data, options, inquiry, partial(_raw_text, data.raw, options, resources.cache)
        )
        notes += more_notes
    _check(data, options)
    train, rest = budget(data.train, options.sentences, options.seed, options.documents)
    train, labels, more_notes = model_labels.with_more_labels(
        data, train, inquiry.asker if inquiry else None, options
    )
    notes += more_notes
    vectors = options.vectors if options.method_traits.uses_learner else None
    published = published_vectors(vectors, resources.cache) if vectors else None
    raw_files = data.raw if options.reads_raw_text else ()
    tokeniser, texts = _tokeniser_and_texts(data.train, train, raw_files, options, resources.cache)
    setup = Setup.of(replace(data, train=train), options, tokeniser, labels)
    if published:
        setup = replace(setup, features=setup.features.but(embeddings=(published.embedding,)))

    raw = RawText.of(texts, resources.cache)
    raw = replace(raw, prepare=partial(prepared, setup.preparing), mapper=resources.mapper)
    hidden = None
    if rest.sentences and options.reads_raw_text:
        hidden = Labelled.of(setup.flat(rest), setup.tag_set.labels)
    raw = raw.plus(hidden.batch) if hidden else raw
    raw = raw.first(options.raw_tokens or raw.token_count)
    scored = {name: each for name, each in ((VALIDATION, data.dev), (TEST, data.test)) if each}
    clean = raw.without(
        [each for corpus in scored.values() for each in corpus.sentences], tokeniser
    )
    gold_sets = {name: setup.gold_set(corpus) for name, corpus in scored.items()}

    # What bears on a step without being among its inputs.
    circumstances = content_key(VERSION, options, clean.key, setup.preparing)
    job = replace(
        setup.job(train, clean),
        counted_text=clean.only(gold_sets[TEST].batch) if options.transductive else clean,
        hidden=HiddenLabels(hidden),
        checkpoints=Checkpoints(resources.checkpoints and resources.checkpoints / circumstances),
    )
    notes += layering_notes(setup, train)
    notes += published.notes(job.labelled.batch) if published else ()
    if inquiry and not inquiry.stands_in:
        inquiry.begin(clean, options.seed)
    labellers, more_notes = _labellers(data, setup, job, gold_sets.values(), inquiry)
    if not options.reads_partial_labels:
        known = Labelled.of(setup.flat(train), setup.tag_set.labels).shares_known()
        if partly := ((known > 0) & (known < 1)).sum():
            notes.append(
                f"Partly annotated sentences left out, since only the CRF reads them: {partly:,}."
            )
    return Preparation(
        data,
        train,
        setup,
        job,
        _folds(job, train, fold_count(train, data, options), setup),
        gold_sets,
        labellers,
        left_out=raw.sentence_count - clean.sentence_count,
        reach=None if train.tokenised else reach(tokeniser, (data.dev or train).documents),
        notes=notes + more_notes,
        inquiry=inquiry,
    )
