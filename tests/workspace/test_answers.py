"""One annotator's answers: their history, their receipts, and the corpus that they make."""

import threading
import time
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from labelling import (
    Tab,
    annotated_text,
    corpus_now,
    marked,
    numbered,
    rename,
    spans_of,
    start_project,
)
from making import corpus_of

from slf_app.documents.corpus import Corpus, Document, spaced_sentence
from slf_app.documents.spans import CharacterSpan, Stretch
from slf_app.errors import InputError
from slf_app.options.training import TrainOptions
from slf_app.workspace.annotating import events, labels, phrases, projects, queues
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace

TEXT = "Ada met Ada Ek. Nobody came. Ada left." + " More text." * 22
STORED = events.Receipt()


@pytest.fixture
def annotations(workspace):
    return start_project(workspace, TEXT)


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
    assert document.text == TEXT and document.annotated == (Stretch(0, 28),)
    assert workspace.version(annotations.corpus_id).summary.sentences == 2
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
        (1, 0, "edited", "[8,14,1]"),
        (1, seen.version, "accepted", "[8,11,2]"),
    ]
    assert started <= rows[0]["time"] <= rows[1]["time"] <= time.time()


def test_a_run_keeps_the_version_that_it_saw(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    run = workspace.launch("run", TrainOptions(), Inputs(train=annotations.corpus_id))
    tab.accept(first(annotations), (2, 4, "P"))
    assert marked(workspace, annotations) == [("Ada Ek", "P")]
    seen = workspace.corpora.load(workspace.runs.get(run).inputs.versions["train"])
    assert seen.documents[0].spans == (CharacterSpan(0, 3, "P"),)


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


def test_a_tab_that_has_seen_anothers_undo_is_in_no_conflict(annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    tab.send(first(annotations), "undo", target=1)
    assert Tab(annotations).accept(first(annotations), (0, 1, "L")) == STORED


def test_an_event_that_comes_again_after_a_restart_changes_nothing(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    refused = tab.accept(first(annotations), (0, 1, "Later"))
    rename(annotations, new="Later")
    Tab(annotations).accept(first(annotations), (2, 4, "P"))
    assert events.apply(Workspace(workspace.folder).database, tab.sent) == [STORED, refused]
    assert "removed" in refused.refusal and marked(workspace, annotations) == [("Ada Ek", "P")]


def test_an_undo_does_not_take_back_what_another_tab_did_since(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    Tab(annotations).accept(first(annotations), (2, 4, "P"))
    assert "another tab" in tab.send(first(annotations), "undo", target=1).refusal
    assert marked(workspace, annotations) == [("Ada Ek", "P")]


def test_splitting_changes_no_labels_even_inside_a_span(workspace, annotations, tab):
    whole = first(annotations)
    tab.accept(whole, (0, 1, "L"), (2, 4, "P"))
    assert tab.send(whole, "split", at=3) == STORED
    halves = annotations.items([whole.id])
    assert list(map(spans_of, halves)) == [[("Ada", "L"), ("Ada", "P")], [("Ek", "P")]]
    assert [each.status for each in halves] == ["accepted"] * 2
    assert marked(workspace, annotations) == [("Ada", "L"), ("Ada Ek", "P")]
    assert "split or joined" in Tab(annotations).accept(whole).refusal


def test_joining_neither_accepts_nor_takes_back_anything(workspace, annotations, tab):
    tab.accept(first(annotations), (0, 1, "P"))
    tab.send(first(annotations), "join")
    assert (first(annotations).status, spans_of(first(annotations))) == ("new", [("Ada", "P")])
    assert annotated_text(workspace, annotations) == ["Ada met Ada Ek."]


def test_a_span_crosses_a_sentences_end_and_goes_from_either_side(workspace, annotations, tab):
    one, two = annotations.with_status("new", 2)
    tab.accept(one, CharacterSpan(13, 19, "P"))
    assert marked(workspace, annotations) == [("k. Nob", "P")]
    assert Tab(annotations).accept(two).is_conflict  # it has not seen the span
    tab.accept(two)
    assert not first(annotations).answer.spans
    tab.send(two, "undo", target=2)
    assert marked(workspace, annotations) == [("k. Nob", "P")]
    for span in [(13, 9999), (30, 33), (5, 5)]:
        assert "within the text" in tab.accept(one, CharacterSpan(*span, "P")).refusal


def test_a_label_that_is_added_is_unknown_in_earlier_answers(workspace, annotations, tab):
    one, two = annotations.with_status("new", 2)
    tab.accept(one, (0, 1, "P"))
    rename(annotations, new="N")
    tab.accept(two)
    (document,) = corpus_now(workspace, annotations).documents
    assert document.annotated == (Stretch(0, 15, frozenset("PL")), Stretch(16, 28))
    tab.accept(one, (2, 4, "N"), labels=[3])  # a pass for that label alone
    assert annotated_text(workspace, annotations) == ["Ada met Ada Ek. Nobody came."]
    assert marked(workspace, annotations) == [("Ada", "P"), ("Ada Ek", "N")]


def test_an_added_corpus_keeps_what_nests_crosses_and_is_unknown_through_an_edit(workspace):
    spans = [(0, 14, "ORG"), (8, 14, "LOC"), (10, 22, "X"), (29, 31, "LOC")]
    document = Document(
        "d",
        "Bank of Sweden. Nobody came. Oslo is cold. It rained.",
        tuple(CharacterSpan(*each) for each in spans),
        annotated=(Stretch(0, 15), Stretch(16, 28, frozenset(["X"]))),
    )
    cut = tuple(
        spaced_sentence(document.text[a:b].split(), a)
        for a, b in [(0, 15), (16, 28), (29, 42), (43, 53)]
    )
    corpus = Corpus((replace(document, cut=cut),))
    (corpus_id,) = workspace.corpora.add({"data": corpus})
    annotations = workspace.annotations(corpus_id)
    assert corpus_now(workspace, annotations) == corpus
    projects.open_for_editing(workspace, corpus_id)
    assert [each.status for each in annotations.containing("")] == ["accepted"] * 2 + ["new"] * 2
    mark(annotations, "Bank", "LOC")
    (after,) = corpus_now(workspace, annotations).documents
    assert set(after.spans) == {*document.spans, CharacterSpan(0, 4, "LOC")}
    assert after.annotated == document.annotated


@pytest.mark.parametrize("names", [{"L": "P"}, {"P": "", "L": "P"}], ids=["taken", "emptied"])
def test_a_rename_onto_another_label_asks_and_can_be_undone(workspace, annotations, tab, names):
    tab.accept(first(annotations), (0, 1, "L"), (2, 4, "P"))
    with pytest.raises(InputError, match="would merge"):
        rename(annotations, **names)
    rename(annotations, may_merge=True, **names)
    assert marked(workspace, annotations) == [("Ada", "P"), ("Ada Ek", "P")]
    labels.undo(annotations, labels.last_change(annotations)[0])
    assert marked(workspace, annotations) == [("Ada", "L"), ("Ada Ek", "P")]
    assert labels.last_change(annotations) is None


def test_a_long_document_stays_one_document(workspace):
    text = numbered(3_000)
    annotations = start_project(workspace, text)
    Tab(annotations).accept(annotations.containing("thing2999")[0], (0, 1, "P"))
    (document,) = corpus_now(workspace, annotations).documents
    assert (document.id, document.text, document.spans[0].start) == (
        "note 1",
        text,
        text.rindex("Ada"),
    )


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
            receipt = tab.accept(item, (0, 1, "L"), cuts=[item.sentence.start + 1])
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
        rename(annotations, P="")
    rename(annotations, P="Q")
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


def test_undoing_a_marked_phrase_reaches_sentences_that_were_only_put_off(workspace):
    annotations = start_project(workspace, "Ada came. Ada left. Ada stayed.")
    phrases.mark(annotations, "Ada", phrases.unmarked(annotations, "Ada", "P"))
    statuses = ["skipped", "flagged", "accepted"]
    for item, status in zip(annotations.containing(""), statuses, strict=True):
        Tab(annotations).send(item, status=status, spans=item.answer.spans)
    assert all(item.answer.spans for item in annotations.containing(""))
    phrases.undo(annotations, phrases.last_marking(annotations))
    items = annotations.containing("")
    assert [item.status for item in items] == statuses
    assert list(map(spans_of, items)) == [[], [], [("Ada", "P")]]
