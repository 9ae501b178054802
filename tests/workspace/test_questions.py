"""Answers for part of a sentence, or for one label: all else stays unknown."""

from dataclasses import replace

import pytest
from labelling import Tab, annotated_text, corpus_now, marked, numbered, rename, start_project

from slf_app.errors import InputError
from slf_app.workspace.annotating import labels, learning, questions, suggestions, team
from slf_app.workspace.annotating.assistant import Assistant
from slf_app.workspace.annotating.queues import Position

CITIES = ("Oslo", "Lima", "Rome", "Bern", "Riga", "Kiev", "Baku", "Doha")


def unknown(corpus, label):
    return [each.text[start:end] for each in corpus.documents for start, end in each.unknown(label)]


def what_the_editors_model_learns(annotations):
    settled = annotations.settled()
    return learning.corpus_of(settled, [*settled.with_status("accepted"), *settled.begun()])


def trained(workspace, annotations):
    assistant = Assistant(workspace, annotations.corpus_id)
    assistant._learn(0)
    return assistant.advice


def suggested(annotations, items, advice):
    found = suggestions.for_items(
        annotations, items, lambda some: advice.suggest(annotations, some)
    )
    texts = annotations.bare_documents(item.stored.document for item in items)
    return [
        [(texts[item.stored.document].text[each.start : each.end], each.label) for each in spans]
        for item, spans in zip(items, found, strict=True)
    ]


def test_an_accepted_stretch_is_learned_from_and_the_rest_of_its_sentence_is_unknown(workspace):
    annotations = start_project(workspace, "Ada Ek met Bo in Paris.")
    tab, item = Tab(annotations), annotations.containing("")[0]
    assert "within its sentence" in tab.accept(item, stretches=[(4, 99)]).refusal
    tab.accept(item, (0, 2, "P"), stretches=[(0, 10)])
    assert annotated_text(workspace, annotations) == ["Ada Ek met"]
    for corpus in (corpus_now(workspace, annotations), what_the_editors_model_learns(annotations)):
        assert unknown(corpus, "L") == ["Bo in Paris."]
        assert corpus.label_counts == {"P": 1}
    assert annotations.counts()["accepted"] == 0
    tab.accept(item, (0, 2, "P"), (5, 6, "L"), stretches=[(11, 23)])
    assert annotations.counts()["accepted"] == 1 and not annotations.begun()


def test_a_later_label_is_known_only_where_it_got_a_yes_a_no_or_a_whole_answer(workspace):
    annotations = start_project(workspace, "Ada left Oslo for Lima. Bo met Ada.", labels=["P"])
    tab = Tab(annotations)
    for item in annotations.containing(""):
        tab.accept(item, (0, 1, "P"))
    rename(annotations, new="L")
    first, second = annotations.containing("")
    steps = [
        (first, [(2, 3, "L")], [(9, 13)], ["Ada left", "for Lima. Bo met Ada."], 2),
        (second, [], [(31, 34)], ["Ada left", "for Lima. Bo met", "."], 2),
        (first, [(2, 3, "L"), (4, 5, "L")], [], ["Bo met", "."], 1),
    ]
    for item, spans, stretches, still_unknown, lacking in steps:
        tab.accept(item, (0, 1, "P"), *spans, stretches=stretches)
        corpora = corpus_now(workspace, annotations), what_the_editors_model_learns(annotations)
        assert [(unknown(each, "L"), unknown(each, "P")) for each in corpora] == [
            (still_unknown, [])
        ] * 2
        assert questions.later_labels(annotations) == {"L": lacking}


def test_the_pass_brings_the_likeliest_first_and_asks_about_a_suggestion_once(workspace):
    old = [f"Ada saw thing{n} today." for n in range(12)] + ["Ada flew to Quito today."]
    new = [f"Ada flew to {city} today." for city in CITIES] + ["Ada saw rain today."] * 4
    annotations = start_project(workspace, *old, *new, labels=["P"])
    tab, items = Tab(annotations), annotations.containing("")
    for item in items[: len(old)]:
        tab.accept(item, (0, 1, "P"))
    rename(annotations, new="L")
    for item in items[len(old) :]:
        tab.accept(item, (0, 1, "P"), *[(3, 4, "L")] * ("flew" in item.sentence.tokens))
    advice = trained(workspace, annotations)

    def queue():
        return questions.for_later_label(annotations, "L", advice.likeliest["L"], Position())

    assert len(queue()) == len(old)
    assert suggested(annotations, queue(), advice)[0] == [("Quito", "L")]
    tab.accept(queue()[0], (0, 1, "P"), stretches=[(12, 17)])
    assert suggested(annotations, queue(), advice)[0] == []


def test_the_owners_pass_and_corrections_keep_the_teams_spans(workspace):
    owner = start_project(workspace, "Ada left Oslo. Bo came.", labels=["P"])
    second = replace(owner, annotator=team.add_member(owner, "Second"))
    for item in second.containing(""):
        Tab(second).accept(item, (0, 1, "P"))
    rename(owner, new="L")
    settled = questions.answering(owner)
    first, last = questions.for_later_label(settled, "L", (), Position())
    Tab(settled).accept(first, (0, 1, "P"), (2, 3, "L"), stretches=[(9, 13)])
    Tab(settled).send(last, spans=[(0, 2, "P")])
    assert marked(workspace, owner) == [("Ada", "P"), ("Oslo", "L"), ("Bo came", "P")]
    assert unknown(corpus_now(workspace, owner), "L") == ["Ada left", ". Bo came."]


def test_stretches_lie_where_the_doubt_is_and_the_scoring_sample_stays_whole(workspace):
    odd = [f"Ada saw thing1 today and Zor{n}bex saw thing2 today." for n in range(30)]
    annotations = start_project(workspace, numbered(15), *odd, labels=["P"])
    tab = Tab(annotations)
    for item in annotations.with_status("new", 15):
        tab.accept(item, (0, 1, "P"))

    def asked():
        stretches = trained(workspace, annotations).stretches
        items = questions.by_stretches(annotations, stretches, Position())
        assert {(each.stored.is_scoring, bool(each.asked)) for each in items} == {
            (True, False),
            (False, True),
        }
        return {item.id: item for item in items if item.asked}

    item = next(iter(asked().values()))
    words = item.sentence.tokens[slice(*item.sentence.token_range(*item.asked[:2]))]
    assert len(words) == 3 and any(each.startswith("Zor") for each in words)
    tab.accept(item, stretches=[item.asked[:2]])
    assert asked()[item.id].asked != item.asked


def test_the_editors_model_suggests_spans_inside_spans(workspace):
    texts = [f"She joined the Bank of {city} today." for city in CITIES * 2]
    annotations = start_project(
        workspace, *texts, "He left the Bank of Quito today.", labels=["ORG", "L"], nests=True
    )
    *taught, last = annotations.containing("")
    for item in taught:
        Tab(annotations).accept(item, (3, 6, "ORG"), (5, 6, "L"))
    advice = trained(workspace, annotations)
    assert suggested(annotations, [last], advice) == [[("Bank of Quito", "ORG"), ("Quito", "L")]]
    with pytest.raises(InputError, match="overlap another: 16"):
        labels.set_nesting(annotations, False)
