"""Redaction of whole records and files: what is left in them is gone, or is named."""

import datetime
import gzip
import io
import json
from email.message import EmailMessage
from pathlib import Path

import openpyxl
import pytest
from clinic import weak_model
from making import save, slf, zipped
from starlette.testclient import TestClient

import slf_app
from slf_app.documents.spans import CharacterSpan
from slf_app.model.redaction.leftovers import HiddenTexts
from slf_app.model.redaction.records import Decision, with_decisions
from slf_app.model.rules.rule import Rule
from slf_app.server.routes import application

LINES = (Path(__file__).parents[1] / "data/leaks.jsonl").read_text("utf-8").splitlines()
CASES = list(map(json.loads, LINES))
ASKED, SEEN = "we asked Wendeline Oakhurst to come", "we saw Kelo Darby leave"
CHAT = {
    "id": 7,
    "messages": [
        {"role": "user", "content": ASKED},
        {"role": "bot", "content": f"{SEEN}, {ASKED}"},
    ],
}


def model_with(phrases=(), patterns=(), never=r"\b(we|asked|to|come)\b"):
    rules = [Rule(label="NAME", effect="must", phrase=each) for each in phrases]
    rules += [Rule(label="ID", effect="must", pattern=each) for each in patterns]
    rules.append(Rule(effect="never", pattern=never))
    return slf_app.Model(weak_model()._pipeline.with_rules(rules))


@pytest.fixture(scope="module")
def exact():
    """It finds these and nothing else in lower-case text."""
    return model_with(["Wendeline Oakhurst", "Kelo Darby"], never=r"\b[a-z]+\b|[.,]")


@pytest.fixture
def redact(exact, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exact.save("exact.slf")
    return lambda *arguments, **more: slf("redact", "exact.slf", *arguments, **more)


def lines_of(name, *records):
    return save(Path(name), "".join(f"{json.dumps(each)}\n" for each in records))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_known_leaks(case, tmp_path):
    model_with(case.get("phrases", ()), case.get("patterns", ())).save(model := tmp_path / "m.slf")
    source = save(tmp_path / case["file"], case["content"])
    result = slf("redact", model, source)
    for word in case.get("gone", ()):
        assert word not in result.stdout
    for word in case.get("gone or named", ()):
        assert word not in result.stdout or word in result.stderr
        assert word not in slf("redact", model, source, "--all-fields", "--strict").stdout


@pytest.mark.parametrize("name", ["lines", "inline"])
def test_a_document_a_line_comes_back_with_its_line_ends(redact, name):
    Path("a.txt").write_bytes(f"{ASKED}\r\n\r\n{SEEN}\nwe left".encode())
    redact("a.txt", "--format", name, "--style", "pseudonym", "-o", "b.txt")
    hidden = b"we asked [NAME-1] to come\r\n\r\nwe saw [NAME-1] leave\nwe left"
    assert Path("b.txt").read_bytes() == hidden


def test_fields_are_named_by_paths_and_share_their_pseudonyms(redact):
    lines_of("a.jsonl", CHAT, {"messages": [{"content": SEEN}], "note": None})
    result = redact("a.jsonl", "--text-column", "messages[].content", "--style", "pseudonym")
    first, second = map(json.loads, result.stdout.splitlines())
    assert first == {
        "id": 7,
        "messages": [
            {"role": "user", "content": "we asked [NAME-1] to come"},
            {"role": "bot", "content": "we saw [NAME-2] leave, we asked [NAME-1] to come"},
        ],
    }
    assert second == {"messages": [{"content": "we saw [NAME-1] leave"}], "note": None}
    assert 'unchanged: "id", "messages[].role".' in result.stderr


@pytest.mark.parametrize(
    "flags", [["--all-fields"], ["--text-column", "Ask, Note", "--text-column", "3"]]
)
def test_several_columns_are_redacted_in_one_run(redact, flags):
    save(Path("a.csv"), f'id,"ask, note",reply\n1,{ASKED},{SEEN}\n')
    assert redact("a.csv", *flags, "--style", "pseudonym", "--strict").stdout.splitlines() == [
        '\ufeffid,"ask, note",reply',
        "1,we asked [NAME-1] to come,we saw [NAME-2] leave",
    ]


def test_naming_another_column_does_not_pass_the_main_one_on_in_silence(redact):
    save(Path("a.csv"), f"id,text,reply\n1,{ASKED},{SEEN}\n")
    assert 'in "text" was NOT redacted' in redact("a.csv", "--text-column", "reply").stderr


@pytest.mark.parametrize("target", ["-", "b.jsonl"])
def test_a_misspelt_field_writes_nothing(redact, target):
    lines_of("a.jsonl", CHAT)
    result = redact("a.jsonl", "-o", target, "--text-column", "messages[].contnet", fails=True)
    assert '"messages[].content"' in result.stderr
    assert not result.stdout and not Path(target).exists()


def test_a_named_column_does_not_matter_to_plain_text(redact):
    assert redact(save(Path("a.txt"), SEEN), "--text-column", "x").stdout == "we saw [NAME] leave"


def test_a_column_that_comes_late_in_a_zip_is_named(redact):
    notes = {f"{number:02}.txt": "all well" for number in range(25)}
    save(Path("a.zip"), zipped(notes | {"z.csv": f"id,text,reply\n1,all is well,{SEEN}\n"}))
    said = redact("a.zip", "-o", "out").stderr
    assert "Files: 26." in said and 'in "reply" was NOT redacted' in said


@pytest.mark.parametrize(
    ("record", "where"),
    [
        ({"mail": "woakhurst@example.org"}, 'field "mail": "Oakhurst"'),
        ({"meta": [{"by": "OAKHURST"}]}, 'field "meta[].by": "Oakhurst"'),
        ({"link": "/p?q=Wend%65line"}, 'field "link": "Wendeline"'),
        ({"beds": {"Wendeline Oakhurst": 3}}, 'a field\'s name: "Wendeline Oakhurst"'),
    ],
)
def test_what_is_left_is_named_with_its_place(redact, record, where):
    lines_of("a.jsonl", {"id": "r1", "text": SEEN} | record, {"id": "r2", "text": ASKED} | record)
    said = redact("a.jsonl", "-o", "b.jsonl").stderr
    assert "STILL THERE in another: 1\n" in said and f"b.jsonl, r2, {where} NAME" in said


@pytest.mark.parametrize("target", ["out", "out.zip", "out.jsonl"])
def test_strict_writes_nothing_if_a_files_name_tells(redact, target):
    save(Path("in"), {"a.txt": SEEN, "oakhurst_w/scan.txt": ASKED})
    assert "oakhurst_w/scan.txt" in redact("in", "-o", target, "--strict", fails=True).stderr
    assert sorted(each.name for each in Path().iterdir()) == ["exact.slf", "in"]
    redact("in/oakhurst_w/scan.txt", "-o", "scan.txt", "--strict")
    assert Path("scan.txt").read_text() == "we asked [NAME] to come"


def test_strict_writes_nothing_if_anything_was_not_read(redact):
    save(Path("in"), {"a.txt": SEEN, "b.png": b"\x89PNG"})
    assert "Files: 1." in redact("in", "-o", "some", "--skip-unreadable").stderr
    refused = redact("in", "-o", "out", "--skip-unreadable", "--strict", fails=True)
    assert "b.png" in refused.stderr and not Path("out").exists()
    lines_of("a.jsonl", {"text": SEEN, "patient": "Ada Quill"})
    assert not redact("a.jsonl", "--strict", fails=True).stdout


def test_a_message_is_checked_as_it_was_written(redact):
    message = EmailMessage()
    message["To"], message["Subject"] = "woakhurst@example.org", "hello"
    message.set_content(ASKED, cte="base64")
    save(Path("a.eml"), message.as_bytes())
    redact("a.eml", "-o", "b.eml", "--strict")
    assert "oakhurst" not in Path("b.eml").read_text().lower()
    save(Path("a.html"), f"<html><p>{ASKED}<p>see the oakhurst_w file")
    said = redact("a.html", "-o", "b.html").stderr
    assert ("oakhurst" in Path("b.html").read_text()) == ("STILL THERE" in said)


def test_the_fields_of_tokenised_records_are_checked_and_redacted(redact):
    lines_of("a.jsonl", {"tokens": ASKED.split(), "meta": {"who": "Wendeline Oakhurst"}})
    assert 'field "meta.who"' in redact("a.jsonl").stderr
    redact("a.jsonl", "--all-fields", "--strict", "-o", "b.jsonl.gz")
    assert json.loads(gzip.decompress(Path("b.jsonl.gz").read_bytes()))["meta"] == {"who": "[NAME]"}


def test_a_task_of_label_studio_has_all_its_data_redacted(redact):
    save(Path("a.json"), json.dumps([{"id": 1, "data": {"ask": ASKED, "reply": SEEN}}]))
    flags = ["--text-column", "data.ask", "--text-column", "reply"]
    assert json.loads(redact("a.json", *flags).stdout) == [
        {"id": 1, "data": {"ask": "we asked [NAME] to come", "reply": "we saw [NAME] leave"}}
    ]


def workbook(**sheets):
    book, stream = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def sheets_of(name):
    return {each.title: list(map(list, each.values)) for each in openpyxl.load_workbook(name)}


BOOK = {
    "May": [["id", "text"], ["1", ASKED]],
    "Beds": [["who", "bed"], ["Kelo Darby", "a"], ["nobody", "b"], ["nobody", "c"]],
    "June": [["ward", "text"], ["b", SEEN], ["c", "all is well"]],
}


def test_a_workbook_keeps_its_sheets_and_names_those_that_it_cannot(redact):
    save(Path("a.xlsx"), workbook(**BOOK))
    assert 'sheet "Beds": no column of text' in redact("a.xlsx", "-o", "b.xlsx").stderr
    redacted = {
        "May": [["id", "text"], ["1", "we asked [NAME] to come"]],
        "June": [["ward", "text"], ["b", "we saw [NAME] leave"], ["c", "all is well"]],
    }
    assert sheets_of("b.xlsx") == redacted
    redact("a.xlsx", "-o", "c.xlsx", "--strict", fails=True)
    redact("a.xlsx", "-o", "c.xlsx", "--strict", "--all-fields")
    beds = [["who", "bed"], ["[NAME]", "a"], *BOOK["Beds"][2:]]
    assert sheets_of("c.xlsx") == redacted | {"Beds": beds}


def test_tag_and_convert_read_every_sheet(redact):
    save(Path("a.xlsx"), workbook(**BOOK))
    assert '"Beds"' in slf("tag", "exact.slf", "a.xlsx", "-o", "b.xlsx").stderr
    tagged = sheets_of("b.xlsx")
    assert [rows[0] for rows in tagged.values()] == [
        ["id", "text", "spans"],
        ["ward", "text", "spans"],
    ]
    assert "Kelo Darby" in tagged["June"][1][2]
    assert '"Beds"' in slf("convert", "--raw", "a.xlsx", "b.jsonl").stderr
    records = map(json.loads, Path("b.jsonl").read_text().splitlines())
    assert [each["slf_sheet"] for each in records] == ["May", "June", "June"]


def test_the_library_and_the_server_redact_records_and_say_what_is_left(exact):
    record = {"text": ASKED, "reply": SEEN, "by": "woakhurst", "copy": [ASKED]}
    wanted = record | {"text": "we asked [NAME] to come", "copy": ["we asked [NAME] to come"]}
    with pytest.warns(UserWarning) as caught:
        assert exact.redact_records([record]) == [wanted]
    said = [str(each.message) for each in caught]
    assert 'record 1, field "by": "Oakhurst"' in said[0] and '"reply" was NOT' in said[1]
    with pytest.raises(slf_app.InputError, match="strict"):
        exact.redact_records([record], strict=True)

    client = TestClient(application(exact._pipeline), base_url="http://127.0.0.1")
    answer = client.post("/redact", json={"records": [record]}).json()
    assert answer == {"records": [wanted], "warnings": said}
    assert client.post("/redact", json={"records": [record], "strict": True}).status_code == 422
    assert client.post("/redact", json={"texts": [], "all_fields": True}).status_code == 422
    answer = client.post("/redact", json={"records": [CHAT], "fields": ["messages"]}).json()
    assert answer["records"] == exact.redact_records([CHAT], all_fields=True) != [CHAT]


def test_a_bare_text_is_checked_too(exact):
    text = f"{ASKED}\nand to write to myoakhurstmail@example.org"
    with pytest.warns(UserWarning, match='text 2: "Oakhurst"'):
        exact.redact_many([SEEN, text])
    with pytest.raises(slf_app.InputError, match="Oakhurst"):
        exact.redact(text, strict=True)


@pytest.mark.parametrize(
    ("hidden", "text", "is_left"),
    [
        ("Renée Großkopf", "we wrote to RENEE\nGROSSKOPF about it", True),
        ("Renée Großkopf", r'{"to": "Ren\u00e9e"}', True),
        ("555-0142", "5550142", True),
        ("Li", "we asked Li to come", True),
        ("王小明", "请问王小明在吗", True),
        ("May", "we think that it may rain", False),
        ("General Hospital", "Hospital food is, like any hospital, bad", False),
        ("45", "he has lost 45 kg since", False),
        ("Name", "we asked [NAME] to come", False),
        ("Ann", "we are planning an Annual check", False),
    ],
)
def test_the_search_sees_what_a_reader_would(hidden, text, is_left):
    search = HiddenTexts()
    search.add(hidden, "NAME", "[NAME]")
    assert bool(search.sightings(text)) == is_left


def test_a_word_hidden_on_a_faint_doubt_is_sought_only_where_the_model_did_not_look():
    search = HiddenTexts()
    for word in ("Norwick", "patient"):
        search.add(word, "NAME", "[NAME]", is_faint=True)
    assert not search.sightings("the patient saw Norwick there", was_read=True)
    assert [each.written for each in search.sightings("patient_norwick")] == ["Norwick"]


def test_a_later_decision_wins_over_the_model_and_over_earlier_ones():
    found = [CharacterSpan(0, 9, "A"), CharacterSpan(12, 15, "B")]
    decisions = [
        Decision(CharacterSpan(5, 13, "C"), True),
        Decision(CharacterSpan(2, 7, ""), False),
    ]
    assert [each[:3] for each in with_decisions(found, decisions)] == [
        (0, 2, "A"),
        (7, 13, "C"),
        (13, 15, "B"),
    ]


def test_the_servers_log_has_none_of_what_a_strict_check_found(exact, caplog):
    body = {"records": [{"text": ASKED, "by": "Oakhurst"}], "strict": True}
    client = TestClient(application(exact._pipeline), base_url="http://127.0.0.1")
    assert "Oakhurst" in client.post("/redact", json=body).json()["error"]
    assert "strict check failed" in caplog.text
    assert "Oakhurst" not in caplog.text


def test_a_chosen_field_is_redacted_whatever_its_type():
    model = model_with(patterns=[r"\b\d{7}$", r"\d{4}-\d\d-\d\d"], never=r"^\d\.\d$")
    record = {"mrn": 7503866.0, "born": datetime.date(1991, 4, 27), "dose": 2.5, "none": None}
    wanted = record | {"mrn": "[ID]", "born": "[ID]"}
    assert model.redact_records([record], fields=list(record)) == [wanted]


def test_a_word_that_is_wrongly_flagged_can_be_allowed(exact, redact):
    record = {"text": ASKED, "ward": "OAKHURST"}
    lines_of("a.jsonl", record)
    assert "--allow" in redact("a.jsonl", "--strict", fails=True).stderr
    redact("a.jsonl", "--strict", "--allow", "Wendeline", fails=True)
    wanted = record | {"text": "we asked [NAME] to come"}
    assert json.loads(redact("a.jsonl", "--strict", "--allow", "oakhurst").stdout) == wanted
    assert exact.redact_records([record], strict=True, allow=["Oakhurst"]) == [wanted]
    with pytest.raises(slf_app.InputError, match="Wendeline Oakhurst"):
        whole = record | {"ward": "Wendeline-Oakhurst"}
        exact.redact_records([whole], strict=True, allow=["Oakhurst"])


def test_the_words_of_a_name_in_lower_case_are_sought_in_fields_that_were_not_read():
    model = model_with(["Wendeline Oakhurst"])
    with pytest.warns(UserWarning, match='field "who": "oakhurst"'):
        model.redact_records([{"text": ASKED.lower(), "who": "Oakhurst"}])


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", f"Ward 7\n\nid,text\n1,{ASKED}\n", 'line 1: "Ward 7", above the header'),
        ("a.xlsx", workbook(May=[["Ward 7"], ["id", "text"], ["1", ASKED]]), '"Ward 7", above'),
        ("a.json", json.dumps({"by": "me", "data": [{"text": ASKED}]}), '"by", beside the records'),
    ],
    ids=["csv", "xlsx", "json"],
)
def test_what_stands_around_the_records_is_named(redact, name, content, said):
    save(Path(name), content)
    assert redact(name, "-o", "b.jsonl").stderr.count(said) == 1
    assert slf("tag", "exact.slf", name, "-o", "c.jsonl").stderr.count(said) == 1
    assert said in redact(name, "-o", "d.jsonl", "--strict", fails=True).stderr


def test_a_workbook_keeps_its_numbers_and_dates_and_names_its_comments(redact):
    book, born = openpyxl.Workbook(), datetime.datetime(1991, 4, 27)
    book.active.append(["id", "Note", "born", "dose", "code"])
    book.active.append([1, ASKED, born, 2.5, "007"])
    book.active["B2"].comment = openpyxl.comments.Comment("Kelo Darby", "me")
    book.save("a.xlsx")
    assert "a.xlsx: comments on cells" in redact("a.xlsx", "-o", "b.xlsx").stderr
    assert sheets_of("b.xlsx")["Sheet"][1] == [1, "we asked [NAME] to come", born, 2.5, "007"]
    model_with(patterns=["1991-04-27"]).save("dates.slf")
    slf("redact", "dates.slf", "a.xlsx", "-o", "c.xlsx", "--text-column", "born")
    assert sheets_of("c.xlsx")["Sheet"][1][2] == "[ID]"


def test_a_table_with_several_texts_is_refused_with_their_columns(redact):
    save(Path("a.csv"), f"nr,note,remark\n1,{ASKED},{SEEN}\n")
    assert '"note", "remark"' in redact("a.csv", fails=True).stderr


def test_labels_are_read_from_every_sheet_that_has_them(tmp_path):
    def converted(**sheets):
        source = save(tmp_path / "a.xlsx", workbook(**sheets))
        said = slf("convert", source, tmp_path / "b.jsonl").stderr
        return [text for text, _ in slf_app.read(tmp_path / "b.jsonl")], said

    key = [["PER", "person"], ["LOC", "place"], ["ORG", "firm"], ["O", "none"]]
    header = ["id", "text", "label"]
    texts, said = converted(
        May=[header, [1, SEEN, '[[7, 17, "PER"]]']],
        Key=key,
        June=[["Ward 7"], header, [1, ASKED, '[[9, 27, "PER"]]']],
    )
    assert (texts, '"Key"' in said) == ([SEEN, ASKED], True)
    texts, said = converted(
        May=[["token", "tag"], ["Ada", "B-PER"], ["left", "O"]],
        Key=key,
        June=[["token", "tag"], ["Bo", "B-PER"], ["came", "O"]],
    )
    assert (" ".join(texts).split(), '"Key"' in said) == (["Ada", "left", "Bo", "came"], True)
