"""The editor in Chromium, as people use it: two tabs, a restart, a double click, the mouse."""

from contextlib import ExitStack

import pytest
from labelling import Tab, corpus_now, marked, numbered, rename, spans_of, start_project
from playwright.sync_api import expect
from serving import PATIENCE_MS, User, browser_page, free_port, served, wait_for

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import CharacterSpan
from slf_app.formats.reader import read_corpus
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating import predictions, queues, team
from slf_app.workspace.workspace import Workspace

TEXT = "Ada Ek met Bo in Paris. Nobody came. Ada left for Rome. It rained."


class App:
    """One server and one browser for all these tests, each of which has a project of its own."""

    def __init__(self, workspace, context):
        self.workspace, self.context, self.port, self.errors = workspace, context, free_port(), []
        self.serving = ExitStack()

    def start(self):
        self.url = self.serving.enter_context(served(self.workspace.folder, self.port))

    def stop(self):
        self.serving.close()

    def project(self, *texts, **settings):
        return start_project(self.workspace, *texts, **{"suggester": "none"} | settings)

    def tab(self, annotations, order="ordered"):
        page = self.context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(error))
        address = f"project={annotations.corpus_id}&annotator={annotations.annotator}&order={order}"
        page.goto(f"{self.url}/annotate?{address}")
        expect(page.locator(".editor")).to_be_focused()
        return User(page, self.url)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with browser_page() as page:
        app = App(Workspace(tmp_path_factory.mktemp("editor") / "workspace"), page.context)
        with app.serving:
            app.start()
            yield app


@pytest.fixture
def app(running, tmp_path):
    yield running
    for number, page in enumerate(running.context.pages[1:]):
        page.screenshot(path=tmp_path / f"{number}.png")  # to look at after a failure
        page.close()
    assert not running.errors


def statuses(annotations):
    return [item.status for item in annotations.containing("")]


def test_a_second_tab_is_shown_the_first_ones_answer_and_asked(app):
    annotations = app.project(TEXT)
    user, elsewhere = app.tab(annotations), Tab(annotations)
    first, second = annotations.with_status("new", 2)
    elsewhere.accept(first, (0, 2, "P"))
    user.press("s")
    user.sees("changed in another tab")
    user.sees_spans("Ada Ek P")
    expect(user.page.locator(".saved")).to_have_text("Not saved")
    user.press("Enter Escape ArrowDown")
    elsewhere.accept(second, (1, 2, "P"))
    user.press("ArrowRight 2 Enter")
    user.sees("changed in another tab")
    user.page.reload()  # the question outlives the page
    user.sees_spans("came P")
    assert marked(app.workspace, annotations) == [("Ada Ek", "P"), ("came", "P")]
    user.editor_button("Replace it with mine").click()
    user.saved()
    assert marked(app.workspace, annotations) == [("Ada Ek", "P"), ("Nobody", "L")]


def test_accepts_made_while_the_server_is_down_reach_their_own_project(app):
    older, newer = app.project(TEXT, name="older"), app.project(TEXT, name="newer")
    user, leaver = app.tab(older), app.tab(newer)
    user.press("ArrowRight 1 Enter")
    user.saved()
    Tab(older).accept(older.with_status("accepted")[0], (0, 2, "P"))  # a later correction
    app.stop()
    user.press("Enter Enter")
    expect(user.page.locator(".saved")).to_have_text("Saving…")
    leaver.press("s")
    leaver.page.close()
    app.start()
    user.saved()
    assert statuses(older) == ["accepted"] * 3 + ["new"]
    assert marked(app.workspace, older) == [("Ada Ek", "P")]
    expect(user.page.get_by_role("combobox", name="Corpus")).to_have_value("older")
    expect(user.page.get_by_role("combobox", name="Next")).to_have_value("In order")
    user.page.reload()  # a new page takes up what a closed tab left unsent
    user.is_at("It rained")
    wait_for(lambda: statuses(newer) == ["skipped", "new", "new", "new"])


def test_the_last_accepts_outlive_the_editor_and_a_double_click_accepts_once(app):
    annotations = app.project(numbered(9))
    user = app.tab(annotations)
    user.editor_button("Accept").dblclick(delay=75)
    user.is_at("thing1")
    user.page.evaluate(
        """([editor, section]) => {
          for (let n = 0; n < 3; n++) {
            editor.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
            window.slfOutboxes.forEach((outbox) => (outbox.channels.editor.post = () => {}));
          }
          section.click();
        }""",
        [
            user.page.locator(".editor").element_handle(),
            user.page.locator("button", has_text="Progress").element_handle(),
        ],
    )  # the editor's parcels are lost on the way, as Streamlit loses them when it is busy
    expect(user.page.get_by_test_id("stMetricValue").first).to_have_text("4")
    assert statuses(annotations) == ["accepted"] * 4 + ["new"] * 5


def test_a_refused_accept_says_so_and_the_editor_goes_on(app):
    annotations = app.project(TEXT)
    user = app.tab(annotations)
    user.press("ArrowDown ArrowRight")
    Tab(annotations).send(annotations.with_status("new")[0], "join")
    user.press("Enter")
    user.sees("Not saved. This sentence was split or joined")
    user.is_at("Paris. Nobody came.")
    expect(user.page.locator(".status")).to_contain_text("Not yet accepted")
    user.word("Nobody").click()
    user.press("/")
    expect(user.page.locator(".current")).to_have_text("Ada Ek met Bo in Paris.")
    user.press("ArrowRight 1")
    user.saved()
    rename(annotations, P="Person", L="")
    user.press("2")
    user.sees("has been removed")
    user.sees_spans("Ada Person")
    assert set(statuses(annotations)) == {"new"}


def test_the_mouse_alone_cuts_shrinks_splits_and_joins_and_undo_restores_it_all(app):
    annotations = app.project("Ada Ek met anti-Bo folk. Nobody came.")
    Tab(annotations).send(annotations.with_status("new")[0], spans=[(0, 2, "P")])
    before = [(item.stored, item.answer) for item in annotations.containing("")]
    user = app.tab(annotations)
    user.word("Ek").dblclick()
    user.editor_button("P").click()
    user.word("anti-Bo").click()
    user.editor_button("Cut the word").click()
    user.page.locator(".cutter button").nth(4).click()
    user.word("Bo").click()
    user.editor_button("L").click()
    user.sees_spans("Ek P", "Bo L")
    user.editor_button("Join the next").click()
    user.is_at("Nobody came")
    user.word("met").click()
    user.editor_button("Split here").click()
    user.sees_spans("Ek P")
    assert list(map(spans_of, annotations.containing(""))) == [[("Ek", "P")], [("Bo", "L")]]
    for _ in range(5):
        user.editor_button("Undo").click()
        user.saved()
    user.sees_spans("Ada Ek P")
    assert [(item.stored, item.answer) for item in annotations.containing("")] == before


def test_a_deleted_suggestion_stays_deleted_and_browse_shows_both_halves(app, tmp_path):
    (tmp_path / "L.txt").write_text("Paris\nBo\n")
    lists = app.workspace.corpora.add_file("places", "lists", RawFile(tmp_path / "L.txt"), True)
    annotations = app.project(TEXT, suggester="learning", word_lists=lists)
    user = app.tab(annotations)
    user.sees_spans("Bo L ?", "Paris L ?")
    user.press("Space Backspace ArrowDown")
    user.saved()
    user.page.reload()
    user.sees_spans("Paris L ?")
    user.press("Enter")
    user.saved()
    user.click("Review")
    user.choose("Review", "Browse")
    user.word("met").click()
    user.press("/")
    expect(user.page.locator(".page .sentence")).to_have_text(["Ada Ek", "met Bo in ParisL."])


def test_documents_are_labelled_whole_with_their_layout(app):
    note = "NAME:   Ada Ek\nWARD:\t7\n\nShe came from Rome. She left.\n  - no fever"
    annotations = app.project(note, "Another note.")
    user = app.tab(annotations, "document")
    assert user.page.locator(".page").inner_text() == note
    user.page.locator(".token").get_by_text("Rome").click()
    user.press("2 Shift+Enter")
    user.is_at("Another note")
    user.saved()
    assert [each.text for each in corpus_now(app.workspace, annotations).documents] == [note]
    assert marked(app.workspace, annotations) == [("Rome", "L")]
    user.press("z")
    user.saved()
    assert set(statuses(annotations)) == {"new"}


def drag(user, first, last):
    """From a share of one word's width to a share of another's."""
    for (word, share), press in ((first, user.page.mouse.down), (last, user.page.mouse.up)):
        token = user.page.locator(".page .token").get_by_text(word, exact=True).first
        box = wait_for(token.bounding_box)  # it has none while it is drawn anew
        user.page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        press()


def test_any_stretch_of_a_document_is_marked_and_suggested_as_it_is(app):
    text = "😀 See Nobody. Came from antiBo folk. It rained. Oslo-based, he said."
    annotations = app.project(text)
    spans = (CharacterSpan(40, 52, "L"),)
    predictions.store(annotations, Corpus((Document("", text, spans),), tokenised=False))
    user = app.tab(annotations, "document")
    expect(user.page.locator("mark.suggested")).to_have_text(["rained.L ?", "OsloL ?"])
    drag(user, ("Nobody", 0.5), ("Came", 0.5))
    user.press("1")
    drag(user, ("antiBo", 0.65), ("antiBo", 0.95))
    user.press("2 { Shift+Enter")
    user.saved()
    assert marked(app.workspace, annotations) == [
        ("Nobody. Came", "P"),
        ("iBo", "L"),
        ("rained. Oslo", "L"),
    ]
    user.press("z z z z")
    user.saved()
    assert not any(item.answer.spans for item in annotations.containing(""))


def test_a_half_done_document_is_shown_whole_and_exported_whole_or_not_at_all(app, tmp_path):
    owner = app.project(TEXT, by_document=True)
    leaver = app.workspace.annotations(owner.corpus_id, team.add_member(owner, "Leaver"))
    Tab(leaver).accept(queues.documents(leaver)[0], (0, 2, "P"))
    team.remove_member(owner, leaver.annotator)
    user = app.tab(owner, "document")
    user.is_at("Nobody came")
    assert user.page.locator(".page").inner_text() == TEXT
    user.press("f Shift+Enter")
    user.saved()
    assert statuses(owner) == ["new", "flagged", "accepted", "accepted"]
    user.click("Progress")
    user.click("Export")
    user.sees("Only partly annotated: 1 of 1 document")
    lines = read_corpus(user.download("Download", tmp_path)).corpus.sentences
    assert [each.tokens[0] for each in lines] == ["Ada", "Ada", "It"]
    user.click("Leave them out")
    expect(user.page.get_by_role("button", name="Download")).to_have_count(0)
    user.choose("Format", "JSON Lines with text and spans (doccano, Prodigy)")
    (whole,) = read_corpus(user.download("Download", tmp_path)).corpus.documents
    assert (whole.id, whole.text, whole.unknown()) == ("note 1", TEXT, [(24, 36)])


def test_two_annotators_answer_blind_and_the_owner_settles_by_keyboard(app):
    annotations = app.project("Ada Ek met Bo in Paris.")
    owner = app.tab(annotations)
    expect(owner.page.get_by_text("Comment")).to_have_count(0)
    owner.click("Labels")
    owner.click("Add an annotator")
    owner.fill("Annotator's name", "Second")
    owner.click("Add the annotator")
    owner.fill("Labelled by two annotators, in per cent", "100")
    owner.click("Save how work is shared")
    owner.fill("Guidelines for the whole corpus", "Take **whole** names.")
    owner.click("Save the guidelines")
    Tab(annotations).accept(annotations.with_status("new")[0], (0, 2, "P"), (5, 6, "L"))

    second = app.tab(
        app.workspace.annotations(annotations.corpus_id, team.members(annotations)[1].id)
    )
    second.sees("Take **whole** names.")
    second.is_at("Ada Ek met")
    second.sees_spans()
    second.press("ArrowRight 1 ArrowRight ArrowRight ArrowRight 1 ArrowRight ArrowRight 2 ;")
    second.page.keyboard.type("Is <b>Ek</b> a name?\n")
    second.press("Enter")
    second.saved()
    assert not corpus_now(app.workspace, annotations).sentences

    owner.click("Adjudicate")
    owner.sees("Second Is <b>Ek</b> a name?")
    owner.sees_spans("Paris L")
    owner.press("=")
    owner.sees_spans("Ada Ek P", "Paris L")
    owner.press("Space Space Space 1")
    owner.press("Enter")
    owner.saved()
    assert marked(app.workspace, annotations) == [("Ada Ek", "P"), ("Bo", "P"), ("Paris", "L")]


def test_the_owner_holds_nothing_by_looking_and_next_goes_past_unfinished_documents(app):
    owner = app.project(*(f"Note{n} is here." for n in range(5)), by_document=True)
    second = app.workspace.annotations(owner.corpus_id, team.add_member(owner, "Second"))
    user = app.tab(owner, "document")
    user.is_at("Note0")
    assert [item.stored.document for item in queues.documents(second)] == [0, 1]
    user.is_at("Note2")
    team.remove_member(owner, second.annotator)
    for number in range(5):
        user.is_at(f"Note{number}")
        user.press("ArrowDown")
    user.is_at("You went past 5 unfinished sentences")
    user.editor_button("Return to them").click()
    user.is_at("Note0")


def test_suggestions_go_when_they_are_turned_off_and_a_refused_join_spares_the_undo(app):
    annotations = app.project(TEXT, doubled_percent=100)
    spans = (CharacterSpan(11, 13, "P"), CharacterSpan(50, 54, "L"))
    predictions.store(annotations, Corpus((Document("", TEXT, spans),), tokenised=False))
    second = app.workspace.annotations(annotations.corpus_id, team.add_member(annotations, "Bo"))
    Tab(second).accept(second.containing("Nobody")[0])
    user = app.tab(annotations)
    user.press("ArrowRight 1 j")
    user.sees("they stay apart")
    user.sees_spans("Ada P", "Bo P ?")
    annotations.update_project(suggester="none")
    user.sees_spans("Ada P")
    user.press("z")
    user.sees_spans()


def test_a_note_with_many_labels_gets_most_of_the_window(app):
    annotations = app.project(numbered(200), labels=[f"Label_number_{n}" for n in range(40)])
    user = app.tab(annotations, "document")
    user.settle()
    assert user.page.locator(".page").bounding_box()["height"] > 500
    expect(user.page.locator(".tools")).to_be_in_viewport(ratio=1)
    user.press("ArrowRight n")
    user.page.keyboard.type("label_number_39\n")
    user.sees_spans("Ada Label_number_39")


def test_spans_nest_overlap_and_share_words_by_keys_and_mouse_and_are_ruled_on(app):
    owner = app.project("The Bank of Oslo branch shut.", doubled_percent=100)
    user = app.tab(owner)
    user.click("Labels")
    user.click("Spans may lie inside or overlap each other")
    user.click("Label")
    user.word("Bank").click()
    user.press("Shift+ArrowRight Shift+ArrowRight 1")
    user.word("Oslo").dblclick()
    user.press("2 + 1")
    drag(user, ("Oslo", 0.5), ("branch", 0.5))
    user.press("2 Escape Space Space Backspace Enter")
    user.saved()
    own = [("Bank of Oslo", "P"), ("Oslo branch", "L"), ("Oslo", "L")]
    assert marked(app.workspace, owner) == own

    second = app.workspace.annotations(owner.corpus_id, team.add_member(owner, "Nester"))
    Tab(second).accept(second.containing("")[0], (1, 4, "P"), (1, 2, "L"))
    user.page.reload()
    user.click("Agreement")
    expect(user.page.get_by_test_id("stMetricValue").nth(1)).to_have_text("40.00")
    user.click("Adjudicate")
    user.page.locator(".reading").nth(1).locator(".label").get_by_text("L", exact=True).click()
    user.press("Enter")
    user.saved()
    assert marked(app.workspace, owner) == [("Bank of Oslo", "P"), ("Bank", "L")]


def test_a_later_label_is_gone_over_with_yes_and_no(app):
    annotations = app.project(TEXT, labels=["P"])
    for item in annotations.containing(""):
        Tab(annotations).accept(item)
    annotations.database.change("UPDATE sentences SET is_scoring = 0")
    rename(annotations, new="L")
    spans = (CharacterSpan(11, 13, "L"), CharacterSpan(17, 22, "L"), CharacterSpan(0, 3, "P"))
    predictions.store(annotations, Corpus((Document("", TEXT, spans),), tokenised=False))
    user = app.tab(annotations)
    user.click("Labels")
    user.click("Go over them")
    user.sees_spans("Bo L ?", "Paris L ?")
    user.press("y z n y Enter")
    user.word("Rome").click()
    user.press("2 Enter")
    user.sees("is still unknown in 2 sentences")
    (document,) = corpus_now(app.workspace, annotations).documents
    assert marked(app.workspace, annotations) == [("Paris", "L"), ("Rome", "L")]
    unknown = [TEXT[start:end] for start, end in document.unknown("L")]
    assert unknown == ["Ada Ek met", "in", ".", "It rained."] and not document.unknown("P")


def test_only_the_doubtful_stretch_and_what_is_marked_are_accepted(app):
    odd = [f"So we saw that old Zor{n}bex had left with thing2 today." for n in range(9)]
    annotations = app.project(numbered(12), *odd)
    for item in annotations.with_status("new", 12):
        Tab(annotations).accept(item, (0, 1, "P"))
    user = app.tab(annotations)
    user.sees("the model has learned")
    user.choose("Next", "Doubtful stretches")
    user.sees("Label the bold words")
    asked = user.page.locator(".current .asked").all_inner_texts()
    user.word("thing2").click()
    user.press("2 Enter")
    user.sees("and 1 in part")
    (item,) = annotations.begun()
    known = [
        item.sentence.tokens[slice(*item.sentence.token_range(*e[:2]))] for e in item.answer.parts
    ]
    assert {word for words in known for word in words} == {*asked, "thing2"} and len(asked) <= 3
    assert marked(app.workspace, annotations)[-1] == ("thing2", "L")
