"""The Annotate page without a browser: who is shown what."""

import pytest
import streamlit as st
from labelling import Tab, marked, start_project
from paging import button, click, opened, words_on

from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.assistant import Assistant

TEXT = "Ada met Bo. Ada left."


@pytest.fixture
def owner(workspace, monkeypatch):
    st.cache_resource.clear()
    monkeypatch.setattr(Assistant, "keep_up", lambda _: None)
    return start_project(workspace, TEXT)


@pytest.fixture
def page(workspace, monkeypatch):
    def show(section, **state):
        app = opened(
            workspace.folder, monkeypatch, "annotate", {"annotate_section": section} | state
        )
        assert not app.error and not app.exception
        return app

    return show


def sections(app):
    return app.button_group(key="annotate_section").options


def add_second(workspace, owner):
    return workspace.annotations(owner.corpus_id, team.add_member(owner, "Second"))


def test_nothing_of_teams_shows_until_there_is_a_second_annotator(workspace, owner, page):
    alone = page("Label")
    assert sections(alone) == ["Label", "Mark a phrase", "Review", "Progress", "Labels"]
    assert "Annotator" not in words_on(alone)
    second = add_second(workspace, owner)
    assert {"Adjudicate", "Team"} < set(sections(page("Label")))
    theirs = page("Label", annotator=second.annotator)
    assert sections(theirs) == ["Label", "Mark a phrase", "Your answers"]
    assert "Suggestions" not in words_on(theirs)


def test_review_hides_what_the_owner_may_still_be_handed_and_progress_counts_disputes(
    workspace, owner, page
):
    second = add_second(workspace, owner)
    owner.update_project(doubled_percent=100)
    for item in second.with_status("new"):
        Tab(second).accept(item, (0, 1, "P"))
    Tab(owner).accept(owner.with_status("new")[0], (0, 1, "L"))
    words = words_on(page("Review", review="browse"))
    assert "second answer is in: 1 sentence" in words and "Nothing was found" not in words
    figures = {each.label: each.value for each in page("Progress").metric}
    assert figures == {"Accepted": "1", "Unsettled, left out": "1", "Flagged": "0"}


def test_the_owner_reads_a_question_on_a_sentence_that_awaits_its_second_answer(
    workspace, owner, page
):
    second = add_second(workspace, owner)
    owner.update_project(doubled_percent=100)
    item = second.with_status("new")[0]
    Tab(second).accept(item, (0, 1, "P"))
    Tab(second).send(item, "comment", text="Is Bo a person?")
    app = page("Review", review="comments")
    assert [each.value for each in app.text] == ["Ada met Bo.\n    Second: Is Bo a person?"]


def test_a_name_with_a_space_after_it_is_the_same_name_and_remove_asks_first(
    workspace, owner, page
):
    second = add_second(workspace, owner)
    app = page("Team")
    next(each for each in app.text_input if each.value == "Second").set_value("Second ").run(
        timeout=20
    )
    assert "Take Second off this corpus?" in words_on(app)
    click(app, "Remove them")
    assert "no longer an annotator" in words_on(page("Label", annotator=second.annotator))


def test_marking_leaves_accepted_spans_unticked_and_can_be_undone(workspace, owner, page):
    first, second = owner.with_status("new")
    Tab(owner).accept(first, (0, 1, "L"))
    Tab(owner).accept(second)
    app = page("Mark a phrase", phrase="ada")
    assert "1 occurrence would replace" in words_on(app)
    click(app, "Mark 1 occurrence")
    assert marked(workspace, owner) == [("Ada", "L"), ("Ada", "P")]
    assert button(app, "Mark 0 occurrences").disabled
    next(each for each in app.button if each.label.startswith("Undo")).click().run()
    assert marked(workspace, owner) == [("Ada", "L")]


def test_a_new_corpus_is_cut_between_words_and_punctuation(workspace, owner, page):
    app = page("Label", project=0)
    app.text_input(key="project labels").set_value("P").run()
    started = click(app, "Start labelling").session_state["project"]
    first = workspace.annotations(started).with_status("new")[0]
    assert started != owner.corpus_id and list(first.sentence.tokens) == ["Ada", "met", "Bo", "."]


def names_of(owner):
    return [each.name for each in owner.project().labels]


def test_two_tabs_rename_labels_and_an_undo_shows_in_the_form(owner, page):
    first, second = page("Labels"), page("Labels")
    before = names_of(owner)
    first.text_input[0].set_value("Person ")
    click(first, "Save the labels")
    second.text_input[2].set_value("Place")
    click(second, "Save the labels")
    assert names_of(owner)[:2] == ["Person", "Place"]
    click(first.run(), "Undo the last change")
    assert [each.value for each in first.text_input[:4:2]] == ["Person", before[1]]


def test_two_tabs_keep_each_others_guidelines_and_a_clash_is_told(workspace, owner, page):
    add_second(workspace, owner)
    first, second = page("Team"), page("Team")
    first.text_area[1].set_value("With titles.")
    click(first, "Save the guidelines")
    second.text_area[0].set_value("Be brief.")
    click(second, "Save the guidelines")
    assert owner.project().labels[0].guideline == "With titles."
    first.text_area[0].set_value("Be full.")
    assert "Be brief" in click(first, "Save the guidelines").error[0].value
    assert owner.project().guidelines == "Be brief."
    click(first, "Save the guidelines")
    assert owner.project().guidelines == "Be full."


def test_two_tabs_keep_each_others_sharing(workspace, owner, page):
    add_second(workspace, owner)
    first, second = page("Team"), page("Team")
    first.number_input[0].set_value(30)
    click(first, "Save how work is shared")
    second.number_input[0].set_value(50)
    assert "30" in click(second, "Save how work is shared").error[0].value
    click(second, "Save how work is shared")
    first.checkbox[1].check()
    click(first, "Save how work is shared")
    assert (owner.project().doubled_percent, owner.project().majority_vote) == (50, True)
