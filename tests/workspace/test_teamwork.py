"""Several annotators on one corpus: who gets what, what they may see, and what is settled."""

import threading
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest
from labelling import Tab, corpus_now, marked, numbered, spans_of, start_project
from making import phrases

from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError
from slf_app.workspace.annotating import display, exports, queues, team
from slf_app.workspace.annotating.queues import Pool

TEXT = "Ada Ek met anti-Bo folk. Nobody came."


def start_team(workspace, *texts, size=3, **settings):
    owner = start_project(workspace, *texts, **settings)
    ids = [team.add_member(owner, f"Annotator {n}") for n in range(2, size + 1)]
    return [owner, *(replace(owner, annotator=each) for each in ids)]


def queue(annotations, draw=Pool.ranked):
    return queues.sentences(annotations, "queue", draw)


def first(annotations):
    return annotations.containing("")[0]


def answer(annotations, *spans, **more):
    assert not Tab(annotations).accept(first(annotations), *spans, **more).refusal


def shown(annotations, *suggested):
    def suggester(items):
        return [tuple(items[0].sentence.span(*each) for each in suggested)] * len(items)

    return display.shown(annotations, [first(annotations)], suggester, False)[0]


def triples(spans):
    return [(each["start"], each["end"], each["label"]) for each in spans]


def takers(members):
    """For each sentence, how many have accepted it."""
    accepted = Counter(item.id for each in members for item in each.with_status("accepted"))
    return [accepted[item.id] for item in members[0].containing("")]


@pytest.mark.parametrize(("percent", "twice"), [(0, 0), (20, 20), (100, 100)])
def test_three_at_once_label_everything_and_just_the_chosen_share_twice(workspace, percent, twice):
    members = start_team(workspace, numbered(100), doubled_percent=percent)

    def work(annotations):
        while items := queue(annotations):
            for item in items[:3]:
                Tab(annotations).accept(item)

    threads = [threading.Thread(target=work, args=[each]) for each in members]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert Counter(takers(members)) == +Counter({1: 100 - twice, 2: twice})
    assert [Pool(each).size() for each in members] == [0, 0, 0]


def test_nobody_waits_while_another_holds_the_last_sentences(workspace):
    members = start_team(workspace, numbered(10))
    assert len(queue(members[0], Pool.in_order)) == 10
    others = [{item.id for item in queue(each, Pool.in_order)} for each in members[1:]]
    kept = [item.id for item in queue(members[0], Pool.in_order)]
    assert all(others) and kept[:3] == [item.id for item in members[0].containing("")[:3]]
    assert sum(map(len, [kept, *others])) == len({*kept, *others[0], *others[1]}) == 10


def test_what_is_held_comes_free_when_its_annotator_leaves_or_stays_away(workspace, monkeypatch):
    owner, second, third = start_team(workspace, numbered(2))
    assert queue(second) and not queue(third)
    team.remove_member(owner, second.annotator)
    assert queue(third) and not queue(owner)
    tomorrow = queues.time.time() + 86_400
    monkeypatch.setattr(queues.time, "time", lambda: tomorrow)
    assert queue(owner) and not queue(third)


def test_the_scoring_sample_keeps_its_share_in_a_team_whatever_the_ranking(workspace):
    owner, _ = start_team(workspace, numbered(100), size=2)
    ranking, served = [item.id for item in Pool(owner).at_random(-1)], []
    for _ in range(30):
        ranking.reverse()
        served.append(queue(owner, partial(Pool.ranked, ranking=ranking))[0])
        Tab(owner).accept(served[-1])
    assert [item.stored.is_scoring for item in served] == [False, False, False, False, True] * 6


def test_documents_are_handed_out_and_doubled_whole(workspace):
    members = start_team(workspace, *[numbered(3)] * 10, by_document=True, doubled_percent=20)
    while any(items := [queues.documents(each) for each in members]):
        for annotations, some in zip(members, items, strict=True):
            for item in some[:3]:
                Tab(annotations).accept(item)
    counts = takers(members)
    by_document = Counter(tuple(counts[at : at + 3]) for at in range(0, 30, 3))
    assert by_document == {(1, 1, 1): 8, (2, 2, 2): 2}


@pytest.mark.parametrize("suggester", ["learning", 7], ids=["learning model", "run"])
def test_a_second_annotator_learns_nothing_of_the_first_ones_answer(workspace, suggester):
    owner, second = start_team(workspace, TEXT, size=2, doubled_percent=100, suggester=suggester)
    offered = shown(owner, (0, 1, "L"))["offered"]
    answer(owner, (0, 2, "P"), offered=offered)
    Tab(owner).send(first(owner), "comment", text="A person, surely.")
    seen = shown(second, (0, 2, "P"))  # the model has learned the first answer by heart
    assert (triples(seen["spans"]), seen["comments"]) == ([(0, 3, 2)], [])
    assert "readings" not in seen
    answer(second, offered=seen["offered"])
    assert shown(second)["comments"] == [("Owner", "A person, surely.")]
    (comparison,) = team.comparisons(owner)
    assert {each.offered[0][:3] for each in comparison.answers.values()} == {(0, 3, "L")}


def test_the_doubled_share_can_be_shown_without_suggestions(workspace):
    owner, _ = start_team(workspace, TEXT, size=2, doubled_percent=100, doubled_unaided=True)
    assert not shown(owner, (0, 1, "L"))["spans"]
    owner.update_project(doubled_percent=0)
    assert shown(owner, (0, 1, "L"))["spans"]


def test_a_dispute_is_left_out_until_a_vote_or_a_ruling_and_own_work_stays(workspace):
    owner, second, third = start_team(workspace, TEXT)
    answer(owner, (0, 2, "P"), (4, 5, "L"))
    answer(second, (0, 2, "P"), (4, 5, "L"))
    assert marked(workspace, owner) == [("Ada Ek", "P"), ("folk", "L")]
    answer(second, (0, 2, "P"), (4, 5, "P"), cuts=[16])
    answer(third, (0, 2, "P"), (4, 5, "L"))
    assert not corpus_now(workspace, owner).sentences
    settled = owner.settled()
    assert settled.counts()["disputed"] == 1 and spans_of(first(settled)) == [("Ada Ek", "P")]
    assert [(each["name"], triples(each["spans"])[1:]) for each in shown(settled)["readings"]] == [
        ("Owner", [(19, 23, 2)]),
        ("Annotator 2", [(16, 18, 1)]),
        ("Annotator 3", [(19, 23, 2)]),
    ]
    owner.update_project(majority_vote=True)
    assert marked(workspace, owner) == [("Ada Ek", "P"), ("folk", "L")]
    answer(settled, (4, 5, "P"), cuts=[16])
    assert marked(workspace, owner) == [("Bo", "P")]
    assert phrases(exports.corpus_of(owner)) == [("Ada Ek", "P"), ("folk", "L")]
    assert len(team.comparisons(owner)[0].answers) == 3


def test_one_annotators_split_changes_nobodys_labels(workspace):
    owner, second = start_team(workspace, TEXT, size=2, doubled_percent=100)
    answer(owner, (0, 2, "P"), (4, 5, "L"))
    assert not Tab(second).send(first(second), "split", at=1).refusal
    assert marked(workspace, owner) == [("Ada Ek", "P"), ("folk", "L")]
    assert [item.status for item in second.containing("")] == ["new"] * 3


def test_a_join_changes_no_ruling_and_nobodys_answer(workspace):
    owner, second, third = start_team(workspace, TEXT, doubled_percent=100)
    answer(second, (0, 2, "P"))
    answer(owner.settled(), (0, 1, "L"))
    assert "stay apart" in Tab(third).send(first(third), "join").refusal
    Tab(second).accept(second.containing("Nobody")[0], (0, 1, "P"))
    assert not Tab(third).send(first(third), "join").refusal
    assert (first(second).status, spans_of(first(second))) == (
        "accepted",
        [("Ada Ek", "P"), ("Nobody", "P")],
    )
    answer(third)
    assert marked(workspace, owner) == [("Ada", "L")]


def test_a_span_over_two_annotators_sentences_needs_both_or_a_ruling(workspace):
    owner, second, third = start_team(workspace, TEXT)
    crossing = CharacterSpan(19, 31, "P")
    answer(second, crossing)
    Tab(third).accept(third.containing("Nobody")[0])
    assert owner.settled().counts()["disputed"] == 2
    answer(owner.settled(), crossing)
    assert marked(workspace, owner) == [("folk. Nobody", "P")]
    assert owner.settled().counts()["accepted"] == 2


def test_a_half_done_document_reaches_the_next_annotator_whole(workspace):
    owner, second, third = start_team(workspace, numbered(3), by_document=True)
    Tab(second).accept(queues.documents(second)[1], (0, 1, "P"))
    team.remove_member(owner, second.annotator)
    items = queues.documents(third)
    assert [(item.is_taken, item.answer.spans) for item in items] == [
        (False, ()),
        (True, ()),
        (False, ()),
    ]


def test_a_name_is_one_person_in_the_whole_workspace(workspace):
    owner, second = start_team(workspace, TEXT, size=2)
    other = start_project(workspace, TEXT)
    assert not team.is_team(other)
    assert team.add_member(other, " annotator  2") == second.annotator
    with pytest.raises(InputError, match="already"):
        team.rename(workspace.database, owner.annotator, "ANNOTATOR 2")
    team.remove_member(owner, second.annotator)
    assert team.projects_of(workspace.database, second.annotator) == [other.corpus_id]


def test_what_is_passed_stays_held_and_more_comes(workspace):
    owner, second = start_team(workspace, numbered(60), size=2)
    passed = [item.id for item in queue(owner, Pool.in_order)]
    beyond = queues.sentences(owner, "queue", Pool.in_order, queues.Position(passed))
    ids = [*passed, *(item.id for item in [*beyond, *queue(second, Pool.in_order)])]
    assert ids == [item.id for item in owner.containing("")]
