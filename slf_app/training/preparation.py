"""From a user's data and options to jobs: one on all labels, and one for each held-out fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from slf_app import stored
from slf_app.compute.threads import parallel_stream
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget, sampling_units
from slf_app.errors import InputError, quote
from slf_app.evaluation.gold_set import GoldSet
from slf_app.features.features import Features
from slf_app.learners.tagger import Tagger
from slf_app.methods.job import Checkpoints, HiddenLabels, Job, learner_of
from slf_app.model.pipeline import Pipeline
from slf_app.model.rules.rule import Rules, fitted
from slf_app.model.stages import Hinting, Preparing, Ruling
from slf_app.options.data import DataOptions
from slf_app.options.tagger import FeatureOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import digest
from slf_app.raw.text import Mapper, RawText
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.cutting import as_cut_by
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.style import reach
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import Data, fold_count, fold_numbers
from slf_app.training.jobs import FirstStages, fit_fillers, tokeniser_and_texts
from slf_app.version import VERSION

# Folds only choose the round, so they need not count all of a huge text.
_FOLD_RAW_TOKENS = 20_000_000
_MOST_LABELS_FOR_IOBES = 12  # it doubles the tags, and with them the time


@dataclass(frozen=True)
class Resources:
    """Where a run keeps and computes things. None of it changes a result."""

    cache: Path
    checkpoints: Path | None = None
    mapper: Mapper = parallel_stream


@dataclass(frozen=True, eq=False)
class Preparation:
    train: Corpus
    """What keeps its labels."""
    job: Job
    folds: list[tuple[Job, GoldSet]]
    gold_sets: dict[str, GoldSet]
    """The dev and test sets, where there are any."""
    tokeniser: Tokeniser
    preparing: tuple[Preparing, ...]
    ruling: tuple[Ruling, ...]
    left_out: int
    """The raw sentences that were left out because they are dev or test sentences."""
    reach: float | None
    """The share of the dev spans, or else of the training spans, that the tokeniser can reach."""
    silver_notes: tuple[str, ...] = ()

    def pipeline(self, tagger: Tagger) -> Pipeline:
        return Pipeline.of(self.tokeniser, tagger, self.preparing, self.ruling)


def _scheme(train: Corpus, options: TrainOptions) -> str:
    if train.task == "tokens":
        return "tokens"
    marks_ends = options.method_traits.marks_ends and len(train.labels) <= _MOST_LABELS_FOR_IOBES
    return options.scheme or ("iobes" if marks_ends else "iob2")


def _has_layout(corpus: Corpus) -> bool:
    """Given tokens come with none, and a model that leaned on theirs would fail on real text."""
    return not corpus.tokenised and len(corpus.sentences) > len(corpus.documents)


def _features(data: Data, train: Corpus, stages: FirstStages, options: FeatureOptions) -> Features:
    return Features.model_validate(
        {
            "spelling": options.features,
            "window": options.window,
            "layout": options.features == "all" and _has_layout(train),
            "columns": stages.columns,
            "gazetteers": stages.word_lists(data.gazetteers),
            "lexicons": (data.table,) if data.table else (),
        }
    )


def _folds(
    job: Job, train: Corpus, count: int, stages: FirstStages, folder: Path | None
) -> list[tuple[Job, GoldSet]]:
    parts, folds = fold_numbers(sampling_units(train)), []
    for part in range(count):
        kept, held = np.flatnonzero(parts != part), np.flatnonzero(parts == part)
        labelled, units = stages.labelled(train.select(kept.tolist()), job.tag_set)
        fold = replace(
            job,
            labelled=labelled,
            units=units,
            counted_text=job.counted_text.spread(_FOLD_RAW_TOKENS),
            checkpoints=Checkpoints(folder, part + 1),
        )
        if len(held):
            folds.append((fold, stages.gold_set(train.select(held.tolist()))))
    return folds


def _identity(data: Data, features: Features, raw: RawText, options: TrainOptions) -> str:
    """Differs whenever a checkpoint would, so that no run resumes from another's."""
    corpora = [each and each.documents for each in (data.train, data.dev, data.test, data.silver)]
    return digest(
        VERSION, corpora, data.triggers, data.rules, stored.to_bytes(features), raw.key, options
    )


def _first_stages(
    train: Corpus, rules: Rules, tokeniser: Tokeniser, options: TrainOptions
) -> FirstStages:
    columns = tuple(train.column_names) if options.features == "all" else ()
    return FirstStages(tokeniser, (*fit_fillers(train, columns), *Hinting.of(rules)))


def _silver(
    given: Corpus, tag_set: TagSet, stages: FirstStages, gold: Sequence[Batch]
) -> tuple[Labelled, tuple[str, ...]]:
    silver, notes = silver_labels(as_cut_by(stages.tokeniser, given), tag_set, gold)
    return replace(silver, batch=stages.prepare(silver.batch)), notes


def _check(data: Data, options: TrainOptions) -> None:
    data.check()
    if options.transductive and not data.test:
        raise InputError("A transductive run counts the test text. Give a test set (--test FILE).")
    if data.silver is not None:
        options.require_teachable("Silver data")


def prepare_run(data: Data, options: TrainOptions, resources: Resources) -> Preparation:
    _check(data, options)
    train, rest = budget(data.train, options.sentences, options.seed, options.documents)
    labels = tuple(data.train.labels)
    tag_set = TagSet.model_validate({"labels": labels, "scheme": _scheme(data.train, options)})
    raw_files = data.raw if options.reads_raw_text else ()
    tokeniser, texts = tokeniser_and_texts(
        data.train, train, raw_files, options.part(DataOptions), resources.cache
    )
    rules = Rules.of(fitted(data.rules, tag_set), tokeniser)
    stages = _first_stages(train, rules, tokeniser, options)

    raw = RawText.of(texts, resources.cache)
    raw = replace(raw, prepare=stages.prepare, mapper=resources.mapper)
    hidden = None
    if rest.sentences and options.reads_raw_text:
        hidden = Labelled.of(as_cut_by(tokeniser, rest), labels)
    raw = raw.plus(hidden.batch) if hidden else raw
    raw = raw.first(options.raw_tokens or raw.token_count)
    scored = {name: each for name, each in (("held-out", data.dev), ("test", data.test)) if each}
    clean = raw.without(
        [each for corpus in scored.values() for each in corpus.sentences], tokeniser
    )
    gold_sets = {name: stages.gold_set(corpus) for name, corpus in scored.items()}

    features = _features(data, train, stages, options.part(FeatureOptions))
    checkpoints = resources.checkpoints and resources.checkpoints / _identity(
        data, features, clean, options
    )
    labelled, units = stages.labelled(train, tag_set)
    silver, silver_notes = None, tuple[str, ...]()
    if data.silver is not None:
        gold = [labelled.batch, *(each.batch for each in gold_sets.values())]
        silver, silver_notes = _silver(data.silver, tag_set, stages, gold)
    second_learner = options.method_traits.second_learner
    job = Job(
        labelled=labelled,
        units=units,
        tag_set=tag_set,
        features=features,
        raw=clean,
        learner=learner_of(options.learner, options),
        second_learner=learner_of(second_learner, options) if second_learner else None,
        seed=options.seed,
        counted_text=clean.only(gold_sets["test"].batch) if options.transductive else clean,
        hidden=HiddenLabels(hidden),
        silver=silver,
        triggers=stages.word_lists(data.triggers),
        checkpoints=Checkpoints(checkpoints),
    )
    folds = _folds(job, train, fold_count(train, data, options), stages, checkpoints)
    left_out = raw.sentence_count - clean.sentence_count
    reachable = None if train.tokenised else reach(tokeniser, (data.dev or train).documents)
    return Preparation(
        train,
        job,
        folds,
        gold_sets,
        tokeniser,
        stages.preparing,
        Ruling.of(rules),
        left_out,
        reachable,
        silver_notes,
    )


def silver_labels(
    given: Corpus, tag_set: TagSet, gold: Sequence[Batch]
) -> tuple[Labelled, tuple[str, ...]]:
    """Without the sentences of `gold`, so that no score rests on one that was learned from.
    With notes on what was left out."""
    labels = tag_set.labels
    if given.task != tag_set.task or not set(given.labels) & set(labels):
        raise InputError(
            "The silver data shares no label with the training data "
            f"({quote(', '.join(given.labels))} against {quote(', '.join(labels))}). "
            "Choose the same tag column in both, or rename the labels."
        )
    whole = Labelled.of(given, [*labels, *(each for each in given.labels if each not in labels)])
    known = np.concatenate([sentence_fingerprints(each) for each in gold])
    is_kept = ~np.isin(sentence_fingerprints(whole.batch), known)
    notes = tuple(_notes(int((~is_kept).sum()), given.labels, labels))
    is_foreign = whole.spans.labels >= len(labels)
    if given.task == "tokens":  # every token needs a tag
        is_kept[whole.batch.sentence_of(whole.spans.starts[is_foreign])] = False
    if not is_kept.any():
        raise InputError(
            f"No silver sentence is left. {' '.join(notes)} Give predictions for other text."
        )
    own = Labelled(whole.batch, whole.spans.take(~is_foreign))
    return own.select(np.flatnonzero(is_kept)), notes


def _notes(left_out: int, given: Sequence[str], labels: Sequence[str]) -> Iterator[str]:
    if left_out:
        yield f"Silver sentences left out, since they have gold labels: {left_out:,}."
    if foreign := ", ".join(each for each in given if each not in labels):
        yield f"Silver labels left out, since the training data lacks them: {quote(foreign)}."
    if missing := ", ".join(each for each in labels if each not in given):
        yield (
            f"The silver data never uses {quote(missing)}, so it teaches the tagger to miss that. "
            "If it has another name there, rename it."
        )
