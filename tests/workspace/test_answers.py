"""One annotator's answers: their history, their receipts, and the corpus that they make."""

import threading
import time
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from labelling import Tab, corpus_now, marked, numbered, spans_of, start_project
from making import corpus_of

from slf_app.errors import InputError
from slf_app.options.training import TrainOptions
from slf_app.workspace.annotating import events, phrases, projects, queues
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.annotating.settings import Label
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace

STORED = events.Receipt()


@pytest.fixture
def annotations(workspace):
    return start_project(workspace, "Ada met Ada Ek. Nobody came. Ada left." + " More text." * 22)


@pytest.fixture
def tab(annotations):
    return Tab(annotations)


def everything(annotations):
    return [(item.stored, item.answer) for item in annotations.containing("")]


def first(annotations):
    return annotations.containing("")[0]


def test_only_accepted_sentences_are_in_the_corpus(workspace, annotations, tab):
    one, two, three = annotations.with_status("new", 3)
    tab.accept(one, (2, 4, "P"))
    tab.accept(two)
    tab.send(three, status="flagged", spans=[(0, 1, "P")])
    (document,) = corpus_now(workspace, annotations).documents
    assert document.text == "Ada met Ada Ek.\nNobody came."
    assert marked(workspace, annotations) == [("Ada Ek", "P")]


def test_a_corpus_that_is_opened_and_edited_keeps_its_documents_and_their_fields(workspace):
    corpus = corpus_of("[Ada P] ran", "to [Rom L]")
    documents = [
        replace(each, fields={"body": None, "ward": 7}, text_field="body")
        for each in corpus.documents
    ]
    corpus = replace(corpus, documents=tuple(documents))
    (corpus_id,) = workspace.corpora.add({"data": corpus})
    projects.open_for_editing(workspace, corpus_id)
    annotations = workspace.annotations(corpus_id)
    assert Tab(annotations).accept(first(annotations), (0, 1, "P")) == STORED
    assert corpus_now(workspace, annotations) == corpus


def test_every_answer_stays_in_characters_with_who_when_and_what_they_saw(annotations, tab):
    started = time.time()
    tab.send(first(annotations), spans=[(2, 4, "P")])
    seen = first(annotations)
    tab.accept(seen, (2, 3, "L"))
    rows = annotations.rows(
        "SELECT author, seen, status, json_extract(content, '$.spans[0]'), time "
        "FROM answers JOIN changes c ON c.id = change ORDER BY change"
    )
    assert [row[:4] for row in rows] == [
        (1, 0, "new", '[8,14,"P",null]'),
        (1, seen.version, "accepted", '[8,11,"L",null]'),
    ]
    assert started <= rows[0]["time"] <= rows[1]["time"] <= time.time()


def test_a_run_keeps_the_version_that_it_saw(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    run = workspace.launch("run", TrainOptions(), Inputs(train=annotations.corpus_id))
    tab.accept(first(annotations), (2, 4, "P"))
    assert marked(workspace, annotations) == [("Ada Ek", "P")]
    seen = workspace.corpora.load(workspace.runs.get(run).inputs.versions["train"])
    assert seen.sentences[0].spans[0][:3] == (0, 1, "P")


@pytest.mark.parametrize("status", ["accepted", "skipped", "new"])
def test_a_stale_tab_is_asked_before_it_overwrites(workspace, annotations, tab, status):
    stale, other = first(annotations), Tab(annotations)
    tab.accept(stale, (2, 4, "P"))
    assert other.send(stale, status=status).is_conflict
    assert marked(workspace, annotations) == [("Ada Ek", "P")]
    assert other.accept(stale, (2, 4, "P")) == STORED  # the same answer is no conflict
    assert other.accept(first(annotations), (0, 1, "L")) == STORED
    assert marked(workspace, annotations) == [("Ada", "L")]


def test_a_tab_is_never_in_conflict_with_itself_but_is_with_another_tabs_undo(annotations, tab):
    item = first(annotations)
    assert [tab.accept(item, (0, end, "P")) for end in (1, 2)] == [STORED] * 2
    stale = first(annotations)
    tab.send(item, "undo", target=2)
    assert Tab(annotations).accept(stale, (0, 2, "P"), (3, 4, "L")).is_conflict


def test_an_event_that_comes_again_after_a_restart_changes_nothing(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    refused = tab.accept(first(annotations), (0, 1, "Later"))
    projects.set_labels(annotations, [Label(name="P"), Label(name="Later")], {})
    Tab(annotations).accept(first(annotations), (2, 4, "P"))
    assert events.apply(Workspace(workspace.folder).database, tab.sent) == [STORED, refused]
    assert "Later" in refused.refusal and marked(workspace, annotations) == [("Ada Ek", "P")]


def test_an_undo_does_not_take_back_what_another_tab_did_since(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    Tab(annotations).accept(first(annotations), (2, 4, "P"))
    assert "another tab" in tab.send(first(annotations), "undo", target=1).refusal
    assert marked(workspace, annotations) == [("Ada Ek", "P")]


def test_splitting_changes_no_labels_and_never_parts_a_span(workspace, annotations, tab):
    whole = first(annotations)
    tab.accept(whole, (0, 1, "L"), (2, 4, "P"))
    assert "part a span" in tab.send(whole, "split", at=3).refusal
    assert tab.send(whole, "split", at=2) == STORED
    halves = annotations.items([whole.id])
    assert list(map(spans_of, halves)) == [[("Ada", "L")], [("Ada Ek", "P")]]
    assert len(corpus_now(workspace, annotations).sentences) == 2
    assert "split or joined" in Tab(annotations).accept(whole).refusal


def test_joining_never_accepts_what_nobody_looked_at(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    tab.send(first(annotations), "join")
    assert (first(annotations).status, spans_of(first(annotations))) == ("flagged", [("Ada", "P")])
    assert not corpus_now(workspace, annotations).sentences


STEPS = st.tuples(
    st.sampled_from(["accepted", "skipped", "cut", "split", "join"]),
    *[st.integers(0, 5)] * 2,
)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=4, max_size=8))
def test_undo_and_redo_restore_exactly_what_was_there(workspace, steps):
    annotations = start_project(workspace, numbered(6))
    tab, states, done = Tab(annotations), [everything(annotations)], []
    for action, place, token in steps:
        items = annotations.containing("")
        item = items[place % len(items)]
        tokens, token = item.sentence.tokens, token % len(item.sentence.tokens)
        if action in ("split", "join"):
            receipt = tab.send(item, action, at=token)
        elif action == "cut":
            receipt = tab.accept(
                item, (1, 2, "L"), tokens=[tokens[0][0], tokens[0][1:], *tokens[1:]]
            )
        else:
            receipt = tab.send(item, status=action, spans=[(token, len(tokens), "P")])
        if receipt == STORED:
            done.append((item, len(tab.sent)))
            states.append(everything(annotations))
        assert everything(annotations) == states[-1]
    for (item, number), before in reversed(list(zip(done, states, strict=False))):
        assert tab.send(item, "undo", target=number) == STORED
        assert everything(annotations) == before
    for (item, number), after in zip(done, states[1:], strict=True):
        assert tab.send(item, "redo", target=number) == STORED
        assert everything(annotations) == after


def mark(annotations, phrase, label="P"):
    found = phrases.unmarked(annotations, phrase, label)
    phrases.mark(annotations, phrase, [each for each in found if not each.overrules])


def test_marking_a_phrase_spares_longer_spans_and_accepts_nothing(annotations, tab):
    tab.accept(first(annotations), (2, 4, "P"))
    mark(annotations, "ADA")
    assert [(item.status, spans_of(item)) for item in annotations.containing("ada")] == [
        ("accepted", [("Ada", "P"), ("Ada Ek", "P")]),
        ("new", [("Ada", "P")]),
    ]


def test_a_marking_can_be_widened_and_undone_step_by_step(annotations):
    before = everything(annotations)
    mark(annotations, "Ada", "L")
    narrow = everything(annotations)
    mark(annotations, "Ada Ek")
    assert spans_of(first(annotations)) == [("Ada", "L"), ("Ada Ek", "P")]
    for expected in (narrow, before):
        phrases.undo(annotations, phrases.last_marking(annotations))
        assert everything(annotations) == expected
    assert phrases.last_marking(annotations) is None


def test_marking_tells_which_accepted_spans_it_would_replace_and_refuses_a_stale_list(
    annotations, tab
):
    stale = phrases.unmarked(annotations, "Ada", "P")
    tab.accept(first(annotations), (0, 1, "L"))
    found = phrases.unmarked(annotations, "Ada", "P")
    assert [each.overrules for each in found] == [True, False, False]
    with pytest.raises(InputError, match="another tab"):
        phrases.mark(annotations, "Ada", stale)
    assert spans_of(first(annotations)) == [("Ada", "L")]


def test_a_label_in_use_can_be_renamed_but_not_removed(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    tab.accept(first(annotations), (2, 4, "P"))
    with pytest.raises(InputError, match="in use"):
        projects.set_labels(annotations, [Label(name="Q")], {})
    projects.set_labels(annotations, [Label(name="Q")], {"P": "Q"})
    assert marked(workspace, annotations) == [("Ada Ek", "Q")]
    tab.send(first(annotations), "undo", target=2)
    assert marked(workspace, annotations) == [("Ada", "Q")]


def test_every_fifth_sentence_is_for_scoring_however_often_the_queue_is_drawn(annotations, tab):
    served = []
    for _ in range(20):
        served.append(queues.sentences(annotations, "random", Pool.ranked)[0])
        tab.accept(served[-1])
    assert [item.stored.is_scoring for item in served] == [False, False, False, False, True] * 4


def test_writers_at_the_same_time_lose_nothing(workspace, annotations):
    items = annotations.with_status("new")
    threads = [threading.Thread(target=Tab(annotations).accept, args=[each]) for each in items]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(corpus_now(workspace, annotations).sentences) == len(items) == 25


def test_a_long_text_is_taken_in_part_by_part_to_its_end(workspace, monkeypatch):
    monkeypatch.setattr(projects, "PART_SENTENCES", 5)
    annotations = start_project(workspace, *(f"Note {n} starts. It ends." for n in range(8)))
    sizes = [annotations.counts().total()]
    for _ in range(4):
        projects.keep_supplied(workspace, annotations.corpus_id)
        sizes.append(annotations.counts().total())
    assert sizes == [6, 10, 14, 16, 16]
    assert annotations.document_names() == [f"note {n}" for n in range(1, 9)]


def test_more_is_not_taken_from_a_text_that_has_changed(workspace, monkeypatch):
    monkeypatch.setattr(projects, "PART_SENTENCES", 2)
    annotations = start_project(workspace, "One.", "Two.", "Three.")
    path = workspace.corpora.file(annotations.project().raw).path
    path.write_text('{"text": "Zero."}\n' + path.read_text())
    with pytest.raises(InputError, match="has changed"):
        projects.take_in_more(workspace, annotations.corpus_id)
