"""Audits. A sample of a model's output is a project like any other, with that output as its
suggestions. What the model said is kept apart, to score against the answers."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from slf_app.documents.spans import CharacterSpan
from slf_app.evaluation.scores import (
    Counts,
    LabelCounts,
    Predictions,
    count_labels,
    predictions_to_rows,
    rows_to_predictions,
    spans_of,
    total,
)
from slf_app.evaluation.significance import Rate, sampled_rate
from slf_app.formats.blocks import read_blocks
from slf_app.model import sampling
from slf_app.workspace.annotating import predictions, sentences
from slf_app.workspace.annotating.settings import Label, Project, completed
from slf_app.workspace.corpora import About, insert_entry, insert_version
from slf_app.workspace.runs.records import Run
from slf_app.workspace.workspace import Workspace


class Audit(NamedTuple):
    corpus_id: int
    name: str
    size: int
    population: int
    predicted: Predictions


class Finding(NamedTuple):
    counts: Counts
    precision: Rate | None
    recall: Rate | None


def start(workspace: Workspace, run: Run, raw: int, size: int, seed: int | None = None) -> int:
    model, text = workspace.outputs.model(run), workspace.corpora.get(raw)
    file = workspace.corpora.file(raw)
    blocks = read_blocks(file.path, file.options)
    sample, population = sampling.draw(model, blocks, size, np.random.default_rng(seed))
    project = Project(
        task=sample.task,
        labels=completed([Label(name=name) for name in model.labels]),
        tokeniser=model.tokeniser,
        tokenised=sample.tokenised,
        suggester="imported",
        nests=model.nests,
    )
    name, ids = f"Audit of {run.name} on {text.name}", project.label_ids()
    rows = predictions_to_rows(spans_of(sample))
    predicted = json.dumps([(*place, ids[label]) for *place, label in rows])
    with workspace.database.writing() as connection:
        corpus_id = insert_entry(connection, name, "labelled", About(credit=text.about.credit))
        insert_version(connection, corpus_id, 0, sample.select(()))
        connection.execute(
            "UPDATE corpora SET project = ? WHERE id = ?", (project.model_dump_json(), corpus_id)
        )
        sentences.add_documents(connection, corpus_id, sample.documents)
        connection.execute(
            "INSERT INTO audits VALUES (?, ?, ?, ?, ?)",
            (corpus_id, run.id, len(sample.documents), population, predicted),
        )
        predictions.insert(connection, corpus_id, project, dict(enumerate(spans_of(sample))))
    return corpus_id


def of_run(workspace: Workspace, run_id: int) -> list[Audit]:
    """The latest first."""
    query = (
        "SELECT corpus, name, size, population, predicted FROM audits JOIN corpora ON id = corpus "
        "WHERE run = ? AND deleted_at IS NULL ORDER BY corpus DESC"
    )
    found = []
    for corpus, name, size, population, predicted in workspace.database.rows(query, run_id):
        names = workspace.annotations(corpus).project().label_names()
        rows = [(*place, names[label]) for *place, label in json.loads(predicted)]
        found.append(Audit(corpus, name, size, population, rows_to_predictions(rows, size)))
    return found


def checked(workspace: Workspace, audit: Audit) -> list[LabelCounts]:
    """For each drawn sentence that is accepted. One that was split counts once all of it is."""
    items, scores = workspace.annotations(audit.corpus_id).settled().containing(""), []
    for number, group in groupby(items, lambda item: item.stored.document):
        parts = list(group)
        if all(each.status == "accepted" for each in parts):
            spans = (span for each in parts for span in each.answer.spans)
            truth = {CharacterSpan(*span[:3]) for span in spans}
            scores.append(count_labels([(truth, set(audit.predicted[number]))]))
    return scores


def finding(scores: Sequence[LabelCounts], label: str | None = None) -> Finding:
    """For one label, or for all."""
    counts = [each.get(label, Counts()) if label else total(each.values()) for each in scores]
    correct = [each.correct for each in counts]
    return Finding(
        total(counts),
        sampled_rate(correct, [each.predicted for each in counts]),
        sampled_rate(correct, [each.gold for each in counts]),
    )
