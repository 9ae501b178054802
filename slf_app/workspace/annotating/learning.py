"""What the assistant computes from the accepted sentences: a model, and its learning curve."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slf_app.documents.corpus import Corpus, Document
from slf_app.evaluation.scores import f1_of, score
from slf_app.features.features import Features
from slf_app.features.gazetteer import Gazetteer
from slf_app.formats.word_lists import WordLists
from slf_app.methods.job import Fitter, Job
from slf_app.methods.recommended import with_word_vectors
from slf_app.model.pipeline import Pipeline
from slf_app.options.methods import VocabularyOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled, with_found
from slf_app.tokens.tag_set import TagSet
from slf_app.workspace.annotating.annotations import CurvePoint, Item
from slf_app.workspace.annotating.settings import Project

_FEWEST_SCORED = 5
_CURVE_POINTS = 6
_CURVE_GROWTH = 1.1


def job_of(items: Sequence[Item], project: Project, raw: RawText, options: TrainOptions) -> Job:
    corpus = Corpus(
        tuple(Document.of_sentences("", "", (item.sentence,)) for item in items), project.task
    )
    scheme = "tokens" if project.task == "tokens" else "iobes"
    tag_set = TagSet.model_validate({"labels": corpus.labels, "scheme": scheme})
    labelled, learner = Labelled.of(corpus, tag_set.labels), Fitter.of(options.learner, options)
    job = Job(labelled, np.arange(len(items)), tag_set, Features(), raw, learner, raw)
    return with_word_vectors(job, VocabularyOptions())


def phrases_of(project: Project, lists: WordLists, marked: Sequence[Item]) -> dict[str, Gazetteer]:
    """For each label, its word list and the phrases that got it more often than any other."""
    names = {each.name.casefold(): each.name for each in project.labels}
    entries: WordLists = defaultdict(list)
    for name, words in lists.items():
        entries[names.get(name.casefold(), project.labels[0].name)] += words
    uses = Counter(
        (item.sentence.phrase(span), span.label) for item in marked for span in item.sentence.spans
    )
    for phrase, label in dict(pair for pair, _ in reversed(uses.most_common())).items():
        entries[label].append(phrase)
    return {label: Gazetteer.of(label, each, project.tokeniser) for label, each in entries.items()}


def is_curve_due(curve: Sequence[CurvePoint], taught: int, sample: Sequence[Item]) -> bool:
    if len(sample) < _FEWEST_SCORED or not any(item.sentence.spans for item in sample):
        return False
    return not (
        curve
        and curve[-1].learned_from <= taught < _CURVE_GROWTH * curve[-1].learned_from
        and curve[-1].scored_on <= len(sample) < curve[-1].scored_on + _FEWEST_SCORED
    )


def learning_curve(job: Job, model: Pipeline, sample: Sequence[Item]) -> list[CurvePoint]:
    """Every point is scored again on today's scoring sample, so that the points compare."""
    size, batch = len(job.labelled.batch), Batch.of([item.sentence for item in sample])
    gold = Corpus(tuple(Document.of_sentences("", "", (item.sentence,)) for item in sample))
    order = job.rng().permutation(size)

    def point(count: int) -> CurvePoint:
        part = replace(job, labelled=job.labelled.select(np.sort(order[:count])))
        fitted = model if count == size else Pipeline.of(model.tokeniser, part.fit())
        predicted = [
            each.spans for each in with_found(gold.documents, fitted.find(batch), model.labels)
        ]
        return CurvePoint(count, len(sample), f1_of(score(gold, predicted)))

    counts = {math.ceil(size * (step + 1) / _CURVE_POINTS) for step in range(_CURVE_POINTS)}
    return list(map(point, sorted(counts)))
