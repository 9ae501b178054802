"""A user's patterns and word lists: in files, in training, and in everything that tags."""

import random

import openpyxl
import pytest
from clinic import CLINIC, fresh_notes, weak_model
from making import as_token_task, corpus_of, slf

import slf_app
from slf_app.model.rules.files import read_rules, rules_to_csv
from slf_app.model.rules.overrides import Overrides, TokenOverrides
from slf_app.model.rules.rule import Rule, Rules
from slf_app.tokens.batch import Labelled, with_found
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import Data

NOTE = "Patient: Bela Norwick\nRecord: 7503866\n\nPlease call 555-0157 with the results."


def must(label, **what):
    return Rule(label=label, effect="must", **what)


def never(label="", **what):
    return Rule(label=label, effect="never", **what)


def ruled(*rules):
    return slf_app.Model(weak_model()._pipeline.with_rules(rules))


def found(model, text=NOTE):
    return [(span.text, span.label) for span in model.tag(text)]


def overruled(text, *rules):
    """From and to "[Ada Quill PER] left", where the brackets are the tagger's."""
    corpus, labels = corpus_of(text), ("PER", "LOC")
    tagged = Labelled.of(corpus, labels)
    batch = tagged.batch
    searches = Rules.of(rules, Tokeniser()).searches
    overrides = TokenOverrides(batch, searches, TagSet(labels=labels, scheme="iob2"))
    (document,) = with_found(corpus.documents, overrides.overrule(tagged.spans), labels)
    (in_text,) = Overrides([document.text], searches).overrule([corpus.documents[0].spans], False)
    assert in_text == document.spans
    return " ".join(f"[{document.text[a:b]} {label}]" for a, b, label, _ in document.spans)


@pytest.mark.parametrize(
    ("text", "rules", "result"),
    [
        ("[a b c PER] d", [must("LOC", phrase="B")], "[a PER] [b LOC] [c PER]"),
        ("a a b", [must("LOC", phrase="a")], "[a LOC] [a LOC]"),
        ("a b c", [must("LOC", phrase="b"), must("PER", pattern="a b")], "[a b PER]"),
        ("a b", [must("LOC", phrase="b"), must("PER", pattern="b")], "[b LOC]"),
        ("[a b PER] [a LOC]", [never("PER", phrase="a")], "[b PER] [a LOC]"),
        ("[a PER] [b LOC] [a LOC]", [never(pattern="a b")], "[a LOC]"),
        (
            "1 [2 PER] 3",
            [must("LOC", pattern=r"\d"), never("LOC", pattern="[12]")],
            "[2 PER] [3 LOC]",
        ),
    ],
)
def test_who_wins_a_token(text, rules, result):
    assert overruled(text, *rules) == result


def test_musts_and_nevers_hold_wherever_a_model_tags():
    assert ("Bela Norwick", "NAME") in found(weak_model())
    model = ruled(must("TEST", phrase="the results"), never("name", pattern="Bela Norwick"))
    assert [each for each in found(model) if each[1] in ("NAME", "TEST")] == [
        ("the results", "TEST")
    ]
    assert model.tag(NOTE)[-1].confidence == 1
    assert model.tag_tokens([["The", "results"], []]) == [["B-TEST", "I-TEST"], []]
    assert model.labels[-1] == model.card["labels"][-1] == "TEST"
    assert model.tag_many(["", " "]) == [[], []]

    model = ruled(must("TEST", phrase="results"), never(phrase="Bela"))
    with pytest.warns(UserWarning, match="changed after training"):
        redacted = model.redact(NOTE, coverage=0.99)
    assert "Bela" in redacted
    assert "Norwick" not in redacted
    assert "[TEST]" in redacted


def test_a_phrase_matches_with_either_apostrophe():
    model = ruled(must("X", phrase="d’Arcy"), must("Y", phrase="O'Hara"))
    assert found(model, "d'Arcy O’Hara") == [("d'Arcy", "X"), ("O’Hara", "Y")]


def test_a_must_points_into_the_text_on_every_way_to_tag(tmp_path):
    model = ruled(must("X", phrase="Vantongeren"), must("X", phrase="Zing! Foods"))
    text = "😀 see Vantongeren_scan.pdf of Zing! Foods"
    wanted = [(6, 17, "X"), (30, 41, "X")]
    assert [(s.start, s.end, s.label) for s in model.tag(text) if s.label == "X"] == wanted
    assert model.redact(text, keep=model.labels[:-1]) == "😀 see [X]_scan.pdf of [X]"
    assert slf_app.evaluate([(text, wanted)], model).by_label["X"].f1 == 1
    assert model.tag_tokens([["@Vantongeren", "Zing", "!", "Foods"]]) == [
        ["B-X", "B-X", "I-X", "I-X"]
    ]


def test_a_hint_of_many_words_matches():
    phrase, tokeniser = " ".join(["very"] * 20 + ["long"]), Tokeniser()
    rules = Rules.of([Rule(label="X", effect="hint", phrase=phrase)], tokeniser)
    ((_, spans),) = rules.hinted(tokeniser.cut([f"a {phrase} one"]).batch)
    assert (spans.starts.tolist(), spans.ends.tolist()) == ([1], [22])


def test_a_must_is_cut_at_a_blank_line():
    spans = found(ruled(must("X", pattern=r"one\s+two")), "one\n\ntwo")
    assert spans == [("one", "X"), ("two", "X")]


def test_scores_and_the_trade_off_count_the_rules(train):
    labelled = corpus_of(*["[Ada PER] left .", "we left ."] * 5)
    dev = corpus_of("[Ada PER] left [k9 CODE] .", "Ada Lane was shut .")
    rules = must("CODE", pattern=r"k\d"), never(phrase="Ada Lane")
    training, (result,) = train(Data(labelled, dev, rules=rules), method="supervised")
    assert result.f1("held-out") == 1
    assert training.scorer.trade_off(result.rounds)[0].f1 == 1
    threshold = training.model(result).held_out.threshold(0.9)
    assert (*threshold[1:4], threshold.share_of_words) == (0.5, 2, 2, pytest.approx(2 / 9))


def test_one_tag_a_token_takes_musts_and_refuses_nevers(train):
    training, (result,) = train(Data(as_token_task(corpus_of("a bb a"))), method="supervised")
    model = training.model(result)
    assert model.with_rules([must("X", phrase="bb a")]).tag_tokens([["a", "bb", "a"]]) == [
        ["ODD", "X", "X"]
    ]
    with pytest.raises(slf_app.InputError, match="cannot say never"):
        model.with_rules([never(phrase="a")])


@pytest.mark.parametrize("method", ["recommended", "slf"])
def test_a_hint_is_learned_and_saved_in_the_model(tmp_path, method):
    """Only the list tells a drug from another word."""
    rng = random.Random(0)
    words = ["".join(rng.choices("bdgklmnaeiou", k=7)) for _ in range(160)]
    (tmp_path / "drugs.txt").write_text("\n".join(words[::2]))
    (tmp_path / "rules.csv").write_text("label,effect,list\nDRUG,hint,drugs.txt\n")
    texts = [f"We saw {word} today." for word in words]
    labelled = [(text, [] if at % 2 else [(7, 14, "DRUG")]) for at, text in enumerate(texts[:60])]
    options = {"method": method, "folds": 2, "quiet": True}
    model = slf_app.train(labelled, texts[60:100], rules=tmp_path / "rules.csv", **options)
    model.save(tmp_path / "drugs.slf")
    (tmp_path / "drugs.txt").unlink()
    loaded = slf_app.load(tmp_path / "drugs.slf")
    assert [span.text for spans in loaded.tag_many(texts[100:]) for span in spans] == words[100::2]
    assert loaded.card["data"]["hints in its rules"] == 80
    assert "plain text" in loaded.card["warnings"][-1]


def test_the_command_line_trains_with_rules(tmp_path):
    options = ["--method", "supervised", "--folds", 0, "--documents", 5, "-o", tmp_path / "m.slf"]
    slf("train", CLINIC / "labelled.jsonl", "--rules", CLINIC / "rules.csv", *options)
    text = fresh_notes(1)[0][0] + "Write to bela.n@clinic.example."
    assert found(slf_app.load(tmp_path / "m.slf"), text)[-1] == ("bela.n@clinic.example", "EMAIL")


WINDOWS = "Ours\r\n\r\nPhrase;EFFECT;Label;Regex;Note\r\n;Must;ID;\\d{2,4};x\r\n;;;;\r\n-é;never;;;"
RULES = (must("ID", pattern=r"\d{2,4}"), never(phrase="-é"))


@pytest.mark.parametrize(
    "content",
    [
        rules_to_csv(RULES),
        WINDOWS.encode("cp1252"),
        "label\teffect\tpatterns\twords\nID\tmust\t\\d{2,4}\n\tnever\t\t-é\n".encode("utf-16"),
    ],
    ids=["ours", "windows", "tabs"],
)
def test_files_are_read_as_people_save_them(tmp_path, content):
    (tmp_path / "rules.csv").write_bytes(content)
    assert read_rules(tmp_path / "rules.csv") == RULES


def test_a_workbook_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Label", "Effect", "Phrase"], ["ID", "must", 1234]):
        book.active.append(row)
    book.save(tmp_path / "rules.xlsx")
    assert read_rules(tmp_path / "rules.xlsx") == (must("ID", phrase="1234"),)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (r"ID,must,\d{2,4}", "line 2: it has both.*quotation marks"),
        (r"ID,must,\d{2,4}-\d{1,2},,x", "line 2: it has more cells"),
        ("ID,maybe,x", 'line 2: "maybe" is not an effect'),
        (",must,x", "line 2: a must needs a label"),
        ("ID,must", "line 2: it has neither"),
        ("ID,must,(?<=a)b", r"line 2: .*not valid RE2.*\(\?P<span>"),
        (r"ID,must,\d*", "matches an empty text"),
        (r"ID,must,\Ax", r"Use \^"),
        ("ID,must,,,gone.txt", 'no word list "gone.txt"'),
        ("", "holds no rules"),
        ("NAMES,never,x", 'never "NAMES".*DATE, ID'),
        ("\n".join(f"ID,must,x{n}" for n in range(201)), "201 patterns, past the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_rule_is_refused_with_its_cause(tmp_path, row, cause):
    (tmp_path / "rules.csv").write_text(f"label,effect,pattern,phrase,list\n{row}\n")
    with pytest.raises(slf_app.InputError, match=cause):
        ruled(*read_rules(tmp_path / "rules.csv"))
