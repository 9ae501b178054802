"""Frozen workspaces open with all that their own release read from them."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from labelling import Tab
from making import ROOT, corpus_of

import slf_app
from slf_app.evaluation.scores import predictions_to_rows
from slf_app.options.training import TrainOptions
from slf_app.workspace import links
from slf_app.workspace.annotating import audits, exports, team
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.packing import corpus_digest
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace

FROZEN = ROOT / "tests/data"
ARCHIVES = sorted(FROZEN.glob("version-*/workspace*.zip"))
IN_USE = FROZEN / "version-1" / "workspace-in-use.zip"
# Dies inside the transaction, when the last step has made all its changes.
KILLED_UPGRADE = """
import os, pathlib, sys
from slf_app.workspace import database, migrations
step = migrations.STEPS[migrations.FORMAT_VERSION]
def dying(connection):
    connection.execute("PRAGMA cache_size = 1")  # so that the changes reach the disk
    step(connection)
    os._exit(9)
migrations.STEPS[migrations.FORMAT_VERSION] = dying
database.Database(pathlib.Path(sys.argv[1]))
"""


def sentence_as_json(sentence, spans):
    spans = [(*sentence.token_range(*span[:2]), span.label) for span in spans]
    return [sentence.tokens, sentence.starts, spans, sentence.columns]


def item_as_json(item):
    return sentence_as_json(item.sentence, item.answer.spans)


def corpus_as_json(corpus):
    documents = [
        [each.id, each.text, list(map(sentence_as_json, each.sentences, each.by_sentence()))]
        for each in corpus.documents
    ]
    return {"task": corpus.task, "tokenised": corpus.tokenised, "documents": documents}


def accepted_only(document):
    """Up to version 2, a project's corpus lacked the sentences that were not accepted."""
    unknown = document.unknown()
    return document.excerpt(
        [s for s in document.sentences if not any(a < s.end and s.start < b for a, b in unknown)]
    )


def entry_as_json(workspace, entry):
    if entry.kind == "labelled":
        corpus = workspace.corpora.load(workspace.version(entry.id).id)
        content = corpus_as_json(replace(corpus, documents=map(accepted_only, corpus.documents)))
        content["in characters"] = [
            [
                each.text,
                each.spans,
                [[*part[:2], part.labels and sorted(part.labels)] for part in each.annotated],
            ]
            for each in corpus.documents
        ]
    else:
        content = workspace.corpora.file(entry.id).path.read_text("utf-8")
    return entry._asdict() | {"about": entry.about.model_dump(), "content": content}


def team_as_json(annotations):
    def work_of(view):
        return [[each.status, item_as_json(each)] for each in view.containing("")]

    return {
        "members": [
            [
                *member,
                links.count(annotations.database, member.id),
                work_of(replace(annotations, annotator=member.id)),
            ]
            for member in team.members(annotations)
        ],
        "settled": work_of(annotations.settled()),
        "comments": team.comments(annotations, team.commented(annotations)),
    }


def project_as_json(annotations):
    return {
        "team": team_as_json(annotations),
        "id": annotations.corpus_id,
        "settings": annotations.project().model_dump(),
        "documents": annotations.document_names(),
        "curve": [each[:3] for each in annotations.learning_curve()],
        "sentences": [
            [
                item.id,
                item.stored.document,
                item.status,
                item.stored.is_scoring,
                item_as_json(item),
            ]
            for item in annotations.containing("")
        ],
        "random order": [item.id for item in Pool(annotations).at_random(-1)],
    }


def run_as_json(workspace, run, text):
    outputs, gold_sets = workspace.outputs, run.facts.gold_sets
    tags = None
    if run.kept is not None:
        spans = slf_app.Model(outputs.model(run)).tag(text)
        tags = [[each.start, each.end, each.label, each.confidence] for each in spans]
    return {
        **{name: getattr(run, name) for name in ("id", "family", "name", "status", "kept")},
        **{name: getattr(run, name).model_dump() for name in ("options", "inputs", "facts")},
        "caution": run.outside_bias,
        "rounds": [each.model_dump() for each in run.rounds],
        "additions": [outputs.additions(run.id, each.number) for each in run.rounds],
        "tables": [
            float(outputs.table(run.id, each.number).words.counts.sum())
            for each in run.rounds
            if each.has_table
        ],
        "saw": {
            role: corpus_as_json(workspace.corpora.load(version))
            for role, version in run.inputs.versions.items()
        },
        "scored on": {
            split: corpus_as_json(outputs.gold_set(each)) for split, each in gold_sets.items()
        },
        "predictions": {
            split: predictions_to_rows(outputs.predictions(run.id, split, outputs.gold_set(each)))
            for split, each in gold_sets.items()
        },
        "tags": tags,
        "audits": [audits.checked(workspace, each) for each in audits.of_run(workspace, run.id)],
    }


def assert_holds(found, expected, place=""):
    """Later versions may add names, but keep every one that was there, with its value."""
    if isinstance(expected, dict):
        assert expected.keys() <= found.keys(), place
        for name, value in expected.items():
            assert_holds(found[name], value, f"{place}/{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{place}/{at}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, abs=2e-4), place
    else:
        assert found == expected, place


def workspace_as_json(workspace, text):
    entries = workspace.corpora.all()
    return {
        "text": text,
        "corpora": [entry_as_json(workspace, each) for each in entries],
        "projects": [
            project_as_json(workspace.annotations(each.id)) for each in entries if each.is_project
        ],
        "colours": workspace.colours(),
        "runs": [run_as_json(workspace, run, text) for run in workspace.runs.all()],
    }


def assert_whole(workspace, archive):
    expected = json.loads(archive.with_suffix(".json").read_text())
    assert_holds(workspace_as_json(workspace, expected["text"]), expected)


def dumped(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.execute("PRAGMA user_version"), *connection.iterdump()]


def shape(database):
    """Every table's columns, references and indexes, in whatever order they were added."""
    queries = [
        "SELECT m.name, c.name, c.type, c.`notnull`, c.dflt_value, c.pk "
        "FROM sqlite_master m, pragma_table_info(m.name) c",
        "SELECT m.name, k.`from`, k.`table`, k.on_delete "
        "FROM sqlite_master m, pragma_foreign_key_list(m.name) k",
        "SELECT m.name, i.`unique`, i.partial, (SELECT group_concat(name) FROM "
        "pragma_index_info(i.name)) FROM sqlite_master m, pragma_index_list(m.name) i",
        "SELECT * FROM pragma_user_version",
    ]
    return {tuple(row) for query in queries for row in database.rows(query)}


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(IN_USE, tmp_path / "old")
    return tmp_path / "old"


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_frozen_workspace_opens_whole_and_in_the_shape_of_a_new_one(archive, workspace, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "old")
    opened = Workspace(tmp_path / "old")
    assert_whole(opened, archive)
    assert shape(opened.database) == shape(workspace.database)
    assert not opened.database.rows("PRAGMA foreign_key_check")


def test_old_labels_are_answers_like_any_other(folder):
    workspace = Workspace(folder)
    annotations = workspace.annotations(workspace.corpora.all("labelled")[-1].id)
    before, first, tab = (
        exports.corpus_of(annotations),
        annotations.containing("")[0],
        Tab(annotations),
    )
    tab.send(first, "split", at=3)
    tab.send(first, "undo", target=1)
    assert annotations.containing("")[0].answer == first.answer
    assert exports.corpus_of(annotations.settled()) == before


def test_an_old_project_has_whole_documents(tmp_path):
    shutil.unpack_archive(FROZEN / "version-2" / "workspace-team.zip", tmp_path)
    workspace = Workspace(tmp_path)
    for entry in (each for each in workspace.corpora.all() if each.is_project):
        query = "SELECT text FROM documents WHERE corpus = :corpus"
        texts = {row[0] for row in workspace.annotations(entry.id).rows(query)}
        documents = workspace.corpora.load(workspace.version(entry.id).id).documents
        assert documents and all(each.text in texts for each in documents)


def test_an_old_audit_gets_the_label_that_was_renamed_under_it(tmp_path):
    shutil.unpack_archive(FROZEN / "version-2" / "workspace-team.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "workspace.sqlite")) as connection, connection:
        ((run_id, stored),) = connection.execute("SELECT run, predicted FROM audits")
        predicted = json.loads(stored)
        under_old_names = [[*place, f"once {label}"] for *place, label in predicted]
        connection.execute("UPDATE audits SET predicted = ?", [json.dumps(under_old_names)])
    (audit,) = audits.of_run(Workspace(tmp_path), run_id)
    assert predicted and list(map(list, predictions_to_rows(audit.predicted))) == predicted


def test_the_old_database_is_copied_first_and_the_copy_is_then_left_alone(folder):
    before = dumped(folder / "workspace.sqlite")
    Workspace(folder).corpora.add({"later": corpus_of("a")})
    Workspace(folder)
    assert dumped(folder / "workspace.version-1.sqlite") == before


def test_an_upgrade_that_is_killed_changes_nothing_and_is_done_at_the_next_start(folder):
    path = folder / "workspace.sqlite"
    before = dumped(path)
    assert subprocess.run([sys.executable, "-c", KILLED_UPGRADE, path]).returncode == 9
    assert dumped(path) == before
    (folder / "workspace.version-1.draft").write_text("half of a copy")
    assert_whole(Workspace(folder), IN_USE)
    assert dumped(folder / "workspace.version-1.sqlite") == before


def test_a_damaged_old_workspace_is_refused_untouched(folder):
    path = folder / "workspace.sqlite"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE sentences SET content = '[[' WHERE id = 4")
    before = dumped(path)
    with pytest.raises(slf_app.InputError, match="damaged"):
        Workspace(folder)
    assert dumped(path) == before


def test_a_new_run_on_the_same_test_set_can_be_compared_with_the_old_ones(folder):
    workspace = Workspace(folder)
    old = workspace.runs.all()[1]
    test = workspace.corpora.load(old.inputs.versions["test"])
    with_fields = replace(
        test, documents=tuple(replace(each, fields={"ward": 7}) for each in test.documents)
    )
    (again,) = workspace.corpora.add({"imported again": with_fields})
    assert workspace.corpora.load(workspace.version(again).id) == with_fields
    options = TrainOptions(method="supervised", folds=0)
    run_id = workspace.launch("new", options, old.inputs.model_copy(update={"test": again}))
    work(workspace, run_id)
    assert workspace.runs.get(run_id).facts.gold_sets == old.facts.gold_sets
    assert corpus_digest(with_fields) == old.facts.gold_sets["test"]
    assert corpus_digest(test.select(range(5))) != old.facts.gold_sets["test"]


def test_a_run_is_listed_though_one_of_its_options_is_gone(folder):
    workspace = Workspace(folder)
    before = workspace.runs.all()
    workspace.database.change("UPDATE runs SET options = json_set(options, '$.retired', 1)")
    assert workspace.runs.all() == before


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_option_that_a_release_stored_is_still_read(archive, tmp_path):
    """Runs are read leniently, so an option that was renamed would fall back to its default."""
    shutil.unpack_archive(archive, tmp_path)
    rows = Workspace(tmp_path).database.rows("SELECT options FROM runs")
    assert rows
    for (stored,) in rows:
        TrainOptions.model_validate_json(stored, extra="forbid")
