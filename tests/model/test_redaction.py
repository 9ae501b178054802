"""Redaction: what is hidden, what stands in for it, and the files that come back."""

import csv
import json
import re
import zipfile

import numpy as np
import pytest
from clinic import CLINIC, fresh_notes, weak_model
from hypothesis import given
from hypothesis import strategies as st
from making import as_token_task, corpus_of, slf

import slf_app
from slf_app.model.held_out import HeldOut, bridged
from slf_app.model.rules.rule import Rule
from slf_app.tokens.batch import Spans
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import Data

NOTE = "😀 Bela Norwick saw Kelo Darby.\r\nBELA  NORWICK left on 3/4/1950."
REDACTED = "😀 [NAME] saw [NAME].\r\n[NAME] left on [DATE]."


@pytest.fixture(scope="module")
def exact():
    """It finds these spans and no others, so that tests can spell their answers out."""
    rules = [
        Rule(label="NAME", effect="must", phrase="Bela Norwick"),
        Rule(label="NAME", effect="must", phrase="Kelo Darby"),
        Rule(label="DATE", effect="must", pattern=r"\d+/\d+/\d+"),
        Rule(effect="never", pattern=r"\b[a-z]+\b|[.😀]"),
    ]
    return slf_app.Model(weak_model()._pipeline.with_rules(rules))


@pytest.fixture
def redact(exact, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exact.save("exact.slf")
    return lambda *arguments, **more: slf("redact", "exact.slf", *arguments, **more)


def test_the_three_styles(exact):
    assert exact.redact(NOTE) == REDACTED
    assert exact.redact(NOTE, "mask", keep=["DATE"]) == (
        "😀 ************ saw **********.\r\n************* left on 3/4/1950."
    )
    assert exact.redact_many([NOTE, "Kelo Darby", ""], "pseudonym") == [
        "😀 [NAME-1] saw [NAME-2].\r\n[NAME-1] left on [DATE-1].",
        "[NAME-1]",
        "",
    ]


def test_a_key_gives_a_name_one_stand_in_everywhere(exact):
    first, second, again, _ = re.findall(r"\[.*?]", exact.redact(NOTE, "pseudonym", key="k"))
    assert first == again != second == exact.redact("Kelo Darby", "pseudonym", key="k")
    assert exact.redact("Kelo Darby", "pseudonym", key="other") != second
    # Linked records depend on this: printf kelodarby | openssl dgst -sha256 -hmac k
    assert second == "[NAME-df4e2061ee41]"


def share_hidden(notes, labels=("NAME", "PLACE", "DATE", "PHONE", "ID"), **options):
    masks = weak_model().redact_many([text for text, _ in notes], "mask", **options)
    pieces = [
        mask[start:end]
        for mask, (_, spans) in zip(masks, notes, strict=True)
        for start, end, label in spans
        if label in labels
    ]
    return np.mean([not piece.strip("* ") for piece in pieces])


def test_the_coverage_holds_on_fresh_notes_and_is_not_overdone():
    notes = fresh_notes(300)
    assert share_hidden(notes) < 0.9
    assert 0.93 <= share_hidden(notes, coverage=0.93) < 0.975
    assert share_hidden(notes, coverage=0.98) >= 0.98


def test_the_coverage_is_of_the_labels_that_are_hidden():
    notes, keep = fresh_notes(300), ["NAME", "DATE", "ID", "PHONE"]
    assert share_hidden(notes, ["PLACE"], coverage=0.95, keep=keep) > 0.9
    assert share_hidden(notes, ["DATE"], coverage=0.8, keep=["DATE"]) < 0.5


def test_the_balance_does_not_move_the_threshold():
    pipeline = weak_model()._pipeline
    batch = pipeline.tokeniser.cut([NOTE]).batch
    cautious = pipeline.with_outside_bias(3).label_probabilities(batch)
    assert cautious == pytest.approx(pipeline.label_probabilities(batch))


@given(st.integers(0, 999), st.sampled_from([0.5, 0.8, 0.9]), st.sampled_from(["", "A", "B"]))
def test_the_threshold_and_its_interval_are_those_of_a_plain_count(seed, coverage, kept):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet([0.5] * 3, 800)[:, :2].astype(np.float32)
    starts, documents = np.arange(0, 800, 2), rng.integers(0, 12, 400)
    truth = Spans(starts, starts + rng.integers(1, 3, 400), rng.integers(0, 3, 400))
    halves = [
        HeldOut.of("AB", truth.take(each), probabilities, documents[each])
        for each in (starts < 99, starts > 99)
    ]
    own = HeldOut.joined(halves).threshold(coverage, [kept])
    risks = probabilities[:, [label != kept for label in "AB"]].sum(axis=1)
    counted = np.array(list("ABC"))[truth.labels] != kept
    weakest = np.array([risks[a:b].min() for a, b in zip(truth.starts, truth.ends, strict=True)])
    missed, documents = weakest[counted] < own.probability, documents[counted]
    assert (own.hidden, own.spans) == ((~missed).sum(), len(missed))
    assert coverage <= own.low < (coverage + 0.03 if own.probability < 0.5 else 1)
    if missed.sum() >= 20:
        share, spread = 1 - missed.mean(), np.bincount(documents, missed - missed.mean())
        variance = max(np.square(spread).sum() * 12 / 11 / len(missed), missed.var())
        for end in (own.low, own.high):  # the score test is just met at each
            error = np.sqrt(end * (1 - end) * variance / missed.var() / len(missed))
            assert abs(share - end) == pytest.approx(1.645 * error)
    cost = np.mean(probabilities.sum(axis=1) >= own.probability)
    assert cost <= own.share_of_words < cost + 0.1


def test_the_coverage_is_reached_more_often_for_allowing_for_documents():
    def weakest(rng, notes):
        logits = rng.normal(0, 2, notes).repeat(25) + rng.normal(3, 1, notes * 25)
        return (1 / (1 + np.exp(-logits))).astype(np.float32)

    rng, places, reached = np.random.default_rng(0), np.arange(60 * 25), []
    population, truth = weakest(rng, 10_000), Spans(places, places + 1, 0 * places)
    for _ in range(200):
        drawn = weakest(rng, 60)[:, None]
        pair = (HeldOut.of("A", truth, drawn, each) for each in (places // 25, places))
        reached.append([np.mean(population >= each.threshold(0.97).probability) for each in pair])
    by_document, by_span = np.mean(np.array(reached) >= 0.97, axis=0)
    assert by_span < 0.8
    assert by_document > 0.87


def test_a_short_word_amid_a_name_is_likelier_and_no_other():
    batch = Tokeniser().cut(["Ana de la Cruz with Bo , Cy to\nDee"]).batch
    given = np.array([0.5, 1e-2, 1e-5, 1, 1e-2, 1, 0, 1, 1e-2, 1], np.float32)[:, None]
    wanted = [0.5, 0.15, 3e-3, 1, 1e-2, 1, 0, 1, 1e-2, 1]
    assert bridged(given, batch)[:, 0] == pytest.approx(wanted)


def test_the_curve_is_printed(tmp_path):
    weak_model().save(tmp_path / "weak.slf")
    header, *lines = slf("coverage", tmp_path / "weak.slf", "--coverage", 0.93).stdout.splitlines()
    rows = [line.split() for line in lines]
    assert "90% interval" in header
    assert [row[0] for row in rows[:3]] == ["0.9", "0.93", "0.95"]
    costs = [float(row[-2].rstrip("%")) for row in rows]
    assert costs == sorted(costs) != costs[::-1]
    assert (rows[0][-1], rows[-1][-1]) == ("yes", "no")


def test_folds_stand_in_for_a_dev_set_and_too_few_spans_are_named():
    notes = fresh_notes(10)
    model = slf_app.train(notes, method="supervised", folds=5, quiet=True)
    count = sum(len(spans) for _, spans in notes)
    with pytest.warns(UserWarning, match=f"too few held-out spans.*: {count}, which show only"):
        model.redact(NOTE, coverage=0.995)


def test_a_never_that_puts_the_coverage_out_of_reach_is_named(train):
    corpus = corpus_of("[Ada PER] left .", "[Bo PER] left .")
    rules = (Rule(effect="never", phrase="Ada"),)
    training, (result,) = train(Data(corpus, corpus, rules=rules), method="supervised")
    with pytest.warns(UserWarning, match="out of reach|too few") as caught:
        assert (
            slf_app.Model(training.model(result)).redact("Bo left .", coverage=0.9)
            == "[PER] left ."
        )
    assert "out of reach" in str(caught[-1].message)


def test_models_that_cannot_do_it_say_so(model, train):
    with pytest.raises(slf_app.InputError, match="no held-out predictions"):
        slf_app.Model(model).redact(NOTE, coverage=0.9)
    training, (result,) = train(Data(as_token_task(corpus_of("a bb"))), method="supervised")
    with pytest.raises(slf_app.InputError, match="no spans to hide"):
        slf_app.Model(training.model(result)).redact(NOTE)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--coverage", 1], "below 1"),
        (["--key", "k"], "for pseudonyms"),
        (["--style", "pseudonym", "--key", ""], "key is empty"),
        (["--keep", "NAME,DATE,ID,PHONE,PLACE"], "nothing would be hidden"),
    ],
)
def test_bad_options_write_nothing(redact, tmp_path, arguments, cause):
    assert cause in redact(CLINIC / "notes", "-o", "out", *arguments, fails=True).output
    assert not (tmp_path / "out").exists()


def test_a_folder_comes_back_file_for_file(redact, tmp_path):
    for name, text in {"a.txt": NOTE, "ward/b.txt": "all well\n", "empty.txt": ""}.items():
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "in" / name).write_bytes(text.encode())
    assert "Places hidden: 4 (NAME 3, DATE 1)" in redact("in", "-o", "out").stderr
    assert {
        path.relative_to(tmp_path / "out").as_posix(): path.read_bytes().decode()
        for path in tmp_path.glob("out/**/*.*")
    } == {"a.txt": REDACTED, "ward/b.txt": "all well\n", "empty.txt": ""}
    assert "input" in redact("in", "-o", "in", fails=True).output


def test_records_keep_their_fields_and_lose_those_that_quote_the_text(redact, tmp_path):
    spans = [{"start": 2, "end": 14, "label": "NAME", "text": "Bela Norwick"}]
    record = {"id": 7, "text": NOTE, "ward": {"bed": 3}, "spans": spans, "tokens": NOTE.split()}
    (tmp_path / "in.jsonl").write_text(json.dumps(record) + "\n")
    assert json.loads(redact("in.jsonl").stdout) == {"id": 7, "text": REDACTED, "ward": {"bed": 3}}

    rows = [["id", "text", "ward"], ["007", "Kelo Darby left", "B"], ["008", "", "C"]]
    (tmp_path / "in.csv").write_text("\n".join(map(",".join, rows)))
    redact("in.csv", "-o", "out.csv")
    rows[1][1] = "[NAME] left"
    assert list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())) == rows


@pytest.mark.parametrize("name", ["a.conll", "a.csv", "a.jsonl", "a.json", "a.zip", "a.parquet"])
def test_no_labelled_format_leaks_its_spans(redact, tmp_path, name):
    record = {"text": "we saw Kelo Darby leave", "label": [[7, 17, "NAME"]]}
    (tmp_path / "source.jsonl").write_text(json.dumps(record))
    slf("convert", "source.jsonl", name)
    written = redact(name, "-o", "out.zip") and zipfile.ZipFile("out.zip")
    content = b"".join(map(written.read, written.namelist()))
    assert b"[NAME]" in content
    assert b"Darby" not in content


def test_tokenised_text_keeps_its_rows(redact, tmp_path):
    (tmp_path / "in.conll").write_text("Kelo B-PER\nDarby I-PER\nleft O\n\nwell O\n")

    def words(*arguments):
        return [line.split()[:1] for line in redact("in.conll", *arguments).stdout.splitlines()]

    assert words()[:5] == [["[NAME]"], ["[NAME]"], ["left"], [], ["well"]]
    assert words("--style", "mask")[:3] == [["****"], ["*****"], ["left"]]


def test_a_long_file_is_one_document_to_pseudonyms(redact, tmp_path, monkeypatch):
    monkeypatch.setattr("slf_app.formats.text.PART_CHARS", 40_000)
    (tmp_path / "long.txt").write_text("Kelo Darby " + f"{'o' * 99}\n" * 3_000 + "Bela Norwick")
    found = re.findall(r"\[.*?]", redact("long.txt", "--style", "pseudonym").stdout)
    assert found == ["[NAME-1]", "[NAME-2]"]


def test_the_key_may_come_from_the_environment(redact, exact, tmp_path, monkeypatch):
    monkeypatch.setenv("SLF_KEY", "k")
    (tmp_path / "a.txt").write_text("Kelo Darby")
    assert redact("a.txt").stdout == "[NAME]"
    keyed = exact.redact("Kelo Darby", "pseudonym", key="k")
    assert redact("a.txt", "--style", "pseudonym").stdout == keyed
