"""`slf label`, against a server that misbehaves and against a finished tagger."""

import json
import time

import pytest
from language_model import LABELS, completion, error, server  # noqa: F401
from making import SAMPLE, phrases, save, slf
from tiny_encoder import one_thread, save_tiny_encoder  # noqa: F401

from slf_app import stored
from slf_app.errors import InputError
from slf_app.formats.alterations import logging_omissions
from slf_app.formats.cells import write_workbook
from slf_app.formats.label_files import read_label_file
from slf_app.formats.reader import read_corpus
from slf_app.model.pipeline import Pipeline

# ruff: noqa: F811
FIRST = "Ada went to Rye."
FOUND = [("Ada", "PER"), ("Rye", "LOC")]


@pytest.fixture
def label(server, tmp_path, monkeypatch):
    """Gives what was said, and the file as it reads back."""
    monkeypatch.setenv("SLF_CACHE", str(tmp_path / "cache"))

    def run(texts, *more, fails=False, url=server.url):
        records = "".join(json.dumps({"text": x, "row": at}) + "\n" for at, x in enumerate(texts))
        raw, out = save(tmp_path / "raw.jsonl", records), tmp_path / "out.jsonl"
        asked = "--labeller", "m", "--url", url, "--labels", save(tmp_path / "labels.txt", LABELS)
        said = slf("label", raw, "-o", out, *asked, *more, fails=fails).stderr
        return said, read_corpus(out).corpus if out.exists() else None

    return run


def fully_labelled(corpus):
    return [each.text for each in corpus.documents if not each.unknown()]


def test_records_come_back_with_spans_and_nothing_is_paid_for_twice(label, server):
    texts = [FIRST, "It rained.", FIRST, "Ada left."]
    said, corpus = label(texts)
    assert phrases(corpus) == [*FOUND, *FOUND, FOUND[0]]
    assert [each.fields["row"] for each in corpus.documents] == [0, 1, 2, 3]
    assert "30 read and 9 written" in said
    request = server.requests[0]
    assert (request["path"], request["model"]) == ("/v1/chat/completions", "m")
    assert "LOC: a place" in request["messages"][0]["content"]
    assert request["response_format"]["type"] == "json_schema"
    said, again = label([*texts, "Rye slept."])
    assert again.documents[:4] == corpus.documents
    assert len(server.texts) == 4 and "3 had been answered before" in said


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (completion(None, refusal="I cannot."), "refused"),
        (completion("I will not do that."), "not valid JSON"),
        (completion('{"entities": []}', "length"), "cut off"),
        (completion('{"entities": [{"text": "Ada"'), "not valid JSON"),
        (completion(""), "empty answer"),
        (completion('{"entities": [{"text": "Bo", "label": "PER"}]}'), "no entity is in the text"),
        ((200, ["<html>"], {}), "not a chat completion"),
        (error(500), "HTTP status 500"),
        (error(400), "HTTP status 400"),
        (error(429), "rate limit"),
        ("hang", "timed out"),
        ("drip", "timed out"),
        ("hang up", "connection lost"),
    ],
)
def test_a_failure_leaves_its_text_unlabelled(label, server, answer, cause):
    label([FIRST, "It rained."])
    server.misbehave = lambda text, *_: "sat" in text and answer
    hurry = ["--timeout", 0.2] * (cause == "timed out")
    said, corpus = label([FIRST, "Ada sat.", "It rained."], *hurry)
    assert fully_labelled(corpus) == [FIRST, "It rained."]
    assert f"Left unlabelled: {cause} (1)" in said


def test_a_rate_limit_is_waited_out_and_faults_are_retried(label, server):
    faults = [error(429, Retry_After="0.2"), error(503), "hang up", None]
    server.misbehave = lambda text, attempt, _: faults[attempt - 1]
    assert phrases(label([FIRST])[1]) == FOUND
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 0.2


def test_a_few_requests_run_at_a_time(label, server):
    server.misbehave = lambda *_: time.sleep(0.05)
    label([f"Ada ran {number} miles." for number in range(13)], "--requests", 3)
    assert 1 < server.most_at_once <= 3


def test_a_server_without_schemas_is_asked_for_one_only_at_first(label, server):
    server.misbehave = lambda text, _, body: "response_format" in body and error(400)
    assert len(fully_labelled(label([FIRST, "a", "b", "c"])[1])) == 4
    assert {x["messages"][-1]["content"] for x in server.requests if "response_format" in x} == {
        FIRST
    }


def test_a_useless_model_gets_only_a_trial_and_can_be_tried_again(label, server):
    server.misbehave, texts = lambda *_: completion("Hello!"), [f"Ada {x}" for x in range(100)]
    said, corpus = label(texts, fails=True)
    assert len(server.texts) == 5 and '"Hello!"' in said and corpus is None
    server.misbehave = lambda *_: None
    assert len(fully_labelled(label(texts, "--texts", 7)[1])) == 7


def test_a_run_that_is_cut_off_resumes(label, server):
    texts = [f"Ada {number}" for number in range(60)]
    server.misbehave = lambda text, *_: int(text[4:]) >= 9 and error(400)
    assert "stopped answering" in label(texts, "--requests", 1, fails=True)[0]
    server.misbehave = lambda *_: None
    assert fully_labelled(label(texts)[1]) == texts
    assert all(server.texts.count(each) == 1 for each in texts[:9])


def test_the_key_is_sent_and_is_neither_stored_nor_shown(label, server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    label(["Ada left."])
    monkeypatch.setenv("SLF_LABELLER_KEY", "s3cret")
    label([FIRST])
    assert server.keys == {None, "Bearer s3cret"}
    assert not any(b"s3cret" in x.read_bytes() for x in tmp_path.rglob("*") if x.is_file())
    server.misbehave = lambda *_: error(401, "s3cret is wrong")
    said = label(["New."], fails=True)[0]
    assert "SLF_LABELLER_KEY" in said and "s3cret" not in said
    said = label(["New."], url=f"{server.url}?api_key=s3cret", fails=True)[0]
    assert "would be stored" in said and "s3cret" not in said


def test_text_follows_no_redirect(label, server):
    server.misbehave = lambda *_: error(307, Location=f"{server.url}/elsewhere")
    assert "not sent on" in label([FIRST], fails=True)[0]
    assert len(server.requests) == 1


def test_a_rename_of_no_label_is_named(label):
    said = label([FIRST], "--relabel", "PRE=NAME,LOC=PLACE")[0]
    assert 'no effect on "PRE"' in said and '"LOC"' not in said


def test_a_long_text_goes_in_passages_and_only_the_failed_one_is_unknown(label, server):
    text = f"{FIRST} {'It rained all day. ' * 130}Then Ada sat."
    server.misbehave = lambda text, *_: "sat" in text and completion("No.")
    [document] = label([text], "--relabel", "PER=NAME")[1].documents
    [(start, end)] = document.unknown()
    assert [span[:3] for span in document.spans] == [(0, 3, "NAME"), (12, 15, "LOC")]
    assert " ".join(sorted(server.texts, key=len)[:1]) == text[start:end]
    assert max(map(len, server.texts)) <= 1200


def test_examples_show_every_label(label, server):
    label([FIRST], "--examples", SAMPLE / "train.conll")
    messages = server.requests[0]["messages"][1:-1]
    shown = [
        (entity["label"], entity["text"] in asked["content"])
        for asked, answer in zip(messages[::2], messages[1::2], strict=True)
        for entity in json.loads(answer["content"])["entities"]
    ]
    assert set(shown) == {(each, True) for each in ("PER", "LOC", "ORG", "EVENT")}


def test_each_line_of_a_plain_file_is_a_text(server, tmp_path):
    raw, labels = save(tmp_path / "a.txt", "Ada ran.\n\nRye fell.\nSo."), tmp_path / "l.txt"
    asked = "--labeller", "m", "--url", server.url, "--labels", save(labels, LABELS)
    result = slf("label", raw, "-o", "-", *asked, "--texts", 2)
    assert [json.loads(x)["text"] for x in result.stdout.splitlines()] == server.texts
    assert server.texts == ["Ada ran.", "Rye fell."] and "Stopped after 2" in result.stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# ours\r\nPER: a person, or a god\r\n\r\nLOC: a place\r\n"),
        ("a.txt", "PER\ta person, or a god\nLOC - a place"),
        ("a.csv", 'Our labels;\nDescription;Label\na person, or a god;PER\n"a place";LOC\n'),
        ("a.csv", "PER,a person, or a god\nLOC,a place\n"),
        ("a.json", '{"PER": "a person, or a god", "LOC": "a place"}'),
        (
            "a.jsonl",
            '{"label": "PER", "description": "a person, or a god"}\n'
            '{"name": "LOC", "description": "a place"}',
        ),
    ],
)
def test_a_file_of_labels_reads_alike_in_each_form(tmp_path, name, content):
    assert (
        read_label_file(save(tmp_path / name, content)) == "PER: a person, or a god\nLOC: a place"
    )


@pytest.mark.parametrize("content", ["\n", '{"PER": ', "PER: a\nper: b", '{"PER": ["a"]}'])
def test_a_bad_file_of_labels_is_named(tmp_path, content):
    with pytest.raises(InputError, match=r"a\.txt"):
        read_label_file(save(tmp_path / "a.txt", content))


def test_a_sheet_of_labels_that_is_not_read_is_named(tmp_path):
    sheets = {"People": [["PER", "a person"], ["GOD", "a god"]], "Places": [["LOC", "a place"]]}
    with (path := tmp_path / "labels.xlsx").open("wb") as stream:
        write_workbook(stream, sheets.items())
    with logging_omissions() as log:
        assert read_label_file(path) == "PER: a person\nGOD: a god"
    assert [each.place for each in log] == ['labels.xlsx, sheet "Places"']


@pytest.fixture
def finished_tagger(tmp_path):
    import transformers

    encoder, folder = save_tiny_encoder(tmp_path / "encoder"), tmp_path / "tagger"
    names = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))
    model = transformers.BertForTokenClassification.from_pretrained(encoder, id2label=names)
    for each in (model, transformers.AutoTokenizer.from_pretrained(encoder)):
        each.save_pretrained(folder)
    return folder


def test_a_finished_tagger_labels_as_its_own_pipeline_does(finished_tagger, tmp_path):
    import transformers

    folder, encoder = finished_tagger, tmp_path / "encoder"
    text, out = "The mayor of Qux met Zy and the team", tmp_path / "out.jsonl"
    raw = save(tmp_path / "raw.txt", f"{text}.\nA {'long zq ' * 40}one.")
    slf("label", raw, "-o", out, "--labeller", folder, "--relabel", "LOC=PLACE")
    short, long = read_corpus(out).corpus.documents
    theirs = transformers.pipeline("ner", str(folder))
    assert short.spans and [span[:3] for span in short.spans] == [
        (each["start"], each["end"], each["entity_group"].replace("LOC", "PLACE"))
        for each in theirs(f"{text}.", aggregation_strategy="first")
    ]
    assert long.spans[-1].start > 200
    assert "--teacher" in slf("label", raw, "-o", out, "--labeller", encoder, fails=True).stderr


def test_a_finished_tagger_gives_a_student_its_word_pieces_and_keeps_those_answers_apart(
    finished_tagger, tmp_path
):
    """They may have been worked out in bytes, and `slf label` gives the exact ones."""
    text = "\n".join(each.written() for each in read_corpus(SAMPLE / "test.conll").corpus.sentences)
    raw, model = save(tmp_path / "raw.txt", text), tmp_path / "student.slf"
    command = ["train", "--unlabeled", raw, "--labeller", finished_tagger, "-o", model]
    slf(*command, "--texts", 60, "--steps", 10, "--rounds", 0)
    embeddings = stored.load(Pipeline, model).tagger.features.embeddings
    assert [each.cut for each in embeddings] == ["word pieces", "n-grams"]
    said = slf("label", raw, "-o", tmp_path / "out.jsonl", "--labeller", finished_tagger).stderr
    assert "of which 0 had been answered" in said
