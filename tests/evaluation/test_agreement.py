"""Agreement, against figures worked out by hand and against other implementations."""

import json
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from making import corpus_of, save, slf, zipped
from scipy.optimize import linear_sum_assignment

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, Stretch
from slf_app.evaluation.agreement import Agreement, Passage
from slf_app.evaluation.alignment import shared_passages

NAMES, LABELS, LENGTH = ("a", "b", "c", "d"), ("L", "O", "P"), 9
TEXTS = ["Ada Ek met Bo in Paris.", "Bo left Rome.", "Ek stayed."]
FIRST = [[(0, 6, "P"), (11, 13, "P"), (17, 22, "L")], [(0, 2, "P")], [(0, 2, "P")]]
SECOND = [[(0, 3, "P"), (11, 13, "L"), (17, 22, "L")], [(0, 2, "P"), (8, 12, "L")]]
F1 = 2 * 2 / (4 + 5)


def random_reading(rng):
    edges = np.sort(rng.choice(LENGTH + 1, 5, replace=False)).tolist()
    spans = [CharacterSpan(*edges[at : at + 2], str(rng.choice(LABELS))) for at in range(4)]
    return [each for each in spans if rng.random() < 0.6]


@pytest.fixture(scope="module")
def passages():
    rng = np.random.default_rng(0)
    made = []
    for _ in range(80):
        common = random_reading(rng)
        present = (name for name in NAMES if rng.random() < 0.6)
        made.append({n: common if rng.random() < 0.5 else random_reading(rng) for n in present})
    return made


def agreement_on(passages):
    return Agreement([Passage(range(LENGTH), each) for each in passages])


def their_alpha(passages, names, label):
    values = np.full((len(names), len(passages), LENGTH), np.nan)
    for number, passage in enumerate(passages):
        for row, name in ((row, name) for row, name in enumerate(names) if name in passage):
            values[row, number] = 0
            for span in (each for each in passage[name] if label in (None, each.label)):
                values[row, number, span.start : span.end] = 1 + LABELS.index(span.label)
    return krippendorff.alpha(values.reshape(len(names), -1), level_of_measurement="nominal")


@pytest.mark.parametrize("label", [None, *LABELS])
def test_alpha_is_that_of_the_krippendorff_package(passages, label):
    found = agreement_on(passages)
    assert found.figures(label).alpha == pytest.approx(their_alpha(passages, NAMES, label))
    for names, pair in found.pairs.items():
        assert pair.figures(label).alpha == pytest.approx(their_alpha(passages, names, label))


@pytest.mark.parametrize("label", [None, "P"])
def test_f1_counts_equal_spans_and_the_best_pairing_of_overlapping_ones(passages, label):
    found, means = agreement_on(passages), []
    for names in combinations(NAMES, 2):
        exact = touching = spans = 0
        for passage in (each for each in passages if each.keys() >= set(names)):
            ours, theirs = ([s for s in passage[n] if label in (None, s.label)] for n in names)
            table = np.array(
                [
                    a.label == b.label and a.start < b.end and b.start < a.end
                    for a in ours
                    for b in theirs
                ]
            ).reshape(len(ours), len(theirs))
            touching += table[linear_sum_assignment(table, maximize=True)].sum()
            exact += len(set(ours) & set(theirs))
            spans += len(ours) + len(theirs)
        means.append((2 * exact / spans, 2 * touching / spans))
        assert found.pairs[names].figures(label)[:2] == pytest.approx(means[-1])
    assert found.figures(label)[:2] == pytest.approx(np.mean(means, axis=0))


def test_each_confusion_and_each_label_leads_to_its_passages():
    readings = [
        ("[Ada Ek P] left", "[Ada P] Ek left"),
        ("in [Rome L]", "in [Rome L]"),
        ("[Bo P] left [Rome L]", "[Bo L] left Rome"),
    ]
    first, second = (corpus_of(*side) for side in zip(*readings, strict=True))
    found = Agreement(shared_passages({"a": first, "b": second})[0])
    assert {each.readings(): each.passages for each in found.confusions()} == {
        ("P", "P, with other edges"): [0],
        ("P", "L"): [2],
        ("L", "no span"): [2],
    }
    assert (found.disputed(), found.disputed("L")) == ({0, 2}, {2})


def uncut(*rows, annotated=EVERYWHERE):
    spans = tuple(CharacterSpan(*each) for each in rows)
    document = Document("", "Bank of Rome won. Bo left Ur.", spans, annotated=annotated)
    return Corpus((document,), tokenised=False)


def test_nested_spans_each_count_in_text_that_was_never_cut():
    outer, inner = (0, 12, "O"), (8, 12, "L")
    found = Agreement(shared_passages({"a": uncut(outer, inner), "b": uncut(outer)})[0])
    assert found.figures().f1 == pytest.approx(2 / 3)
    assert (found.figures("O"), found.figures("L").f1) == ((1, 1, 1), 0)
    values = [[1, 1, 2, *[0] * 6], [1, 1, 1, *[0] * 6]]
    theirs = krippendorff.alpha(values, level_of_measurement="nominal")
    assert found.figures().alpha == pytest.approx(theirs)


def test_only_the_stretches_and_labels_that_both_annotated_count():
    whole = uncut((0, 12, "O"), (8, 12, "L"), (18, 20, "P"))
    part = uncut((8, 12, "L"), annotated=(Stretch(0, 17, frozenset("L")),))
    passages, alone = shared_passages({"a": whole, "b": part})
    assert (Agreement(passages).figures(), alone) == ((1, 1, 1), {"a": 1})


def lines(records):
    return "".join(f"{json.dumps(each)}\n" for each in records)


def doccano(work, texts=TEXTS):
    return [{"text": text, "label": spans} for text, spans in zip(texts, work, strict=False)]


def prodigy(name, work):
    for text, spans in zip(TEXTS, work, strict=False):
        marks = [dict(zip(("start", "end", "label"), each, strict=True)) for each in spans]
        yield {"text": text, "spans": marks, "answer": "accept", "_annotator_id": name}


def label_studio():
    def annotation(person, spans):
        values = ({"start": start, "end": end, "labels": [label]} for start, end, label in spans)
        return {"completed_by": person, "result": [{"type": "labels", "value": v} for v in values]}

    for number, text in enumerate(TEXTS):
        works = ((person, work) for person, work in enumerate([FIRST, SECOND], 1) if work[number:])
        annotations = [annotation(person, work[number]) for person, work in works]
        yield {"id": number, "data": {"text": text}, "annotations": annotations}


def brat(work):
    files = {}
    for number, (text, spans) in enumerate(zip(TEXTS, work, strict=False)):
        files[f"{number}.txt"] = text
        files[f"{number}.ann"] = "".join(
            f"T{start}\t{label} {start} {end}\t{text[start:end]}\n" for start, end, label in spans
        )
    return files


CONLL = "Bo B-P\nleft O\nRome B-L\n. O\n\nAda B-P\nEk O\nmet O\nBo B-L\nin O\nParis B-L\n. O\n"
FILES = {"a.jsonl": lines(doccano(FIRST)), "b.jsonl": lines(doccano(SECOND)[::-1])}
EXPORTS = {
    "a file each, in another order": FILES,
    "a folder each": {"a": brat(FIRST), "b": brat(SECOND)},
    "two formats": {"a.jsonl": FILES["a.jsonl"], "b.conll": CONLL},
    "doccano": {"all.zip": zipped(FILES)},
    "Prodigy": {"all.jsonl": lines([*prodigy("a", FIRST), *prodigy("b", SECOND)])},
    "Label Studio": {"all.json": json.dumps(list(label_studio()))},
}


def agreement_of(folder, files, *more, **settings):
    paths = [save(folder / name, content) for name, content in files.items()]
    return slf("agreement", *paths, *more, **settings)


@pytest.mark.parametrize("export", EXPORTS)
def test_every_kind_of_export_gives_the_same_figures(tmp_path, export):
    result = agreement_of(tmp_path, EXPORTS[export], "--json")
    found = json.loads(result.stdout)
    assert (found["f1"], found["overlap_f1"]) == pytest.approx((F1, 2 * 3 / 9))
    assert found["labels"]["L"]["f1"] == pytest.approx(2 * 1 / (1 + 3))
    assert [pair["sentences"] for pair in found["pairs"]] == [2]
    assert list(found["left_out"].values()) == [1]
    assert "--annotator" not in result.stderr


def test_the_tables_name_the_pair_and_its_confusions(tmp_path):
    printed = " ".join(agreement_of(tmp_path, FILES).stdout.split())
    assert "a and b 44.44 66.67" in printed
    assert "a: no span; b: L 1" in printed


def test_the_command_compares_nested_spans_too(tmp_path):
    outer, inner = (0, 6, "P"), (4, 6, "P")
    files = {"a.jsonl": lines(doccano([[outer, inner]])), "b.jsonl": lines(doccano([[outer]]))}
    found = json.loads(agreement_of(tmp_path, files, "--json").stdout)
    assert found["f1"] == pytest.approx(2 / 3)


def test_a_line_that_different_notes_have_is_not_shared_work(tmp_path):
    notes = [f"Seen by Ek. Note {name} ends." for name in ("one", "two", "three")]
    files = {
        "a.jsonl": lines(doccano([[(8, 10, "P")]] * 2, notes[:2])),
        "b.jsonl": lines(doccano([[(8, 10, "P")], []], notes[1:])),
    }
    assert json.loads(agreement_of(tmp_path, files, "--json").stdout)["f1"] == 1


def test_parts_of_one_document_are_compared_and_repeats_go_by_their_ids(tmp_path):
    first = [
        {"id": "note", "text": "Bo left. Ek came.", "label": [[0, 2, "P"], [9, 11, "P"]]},
        {"id": "x", "text": "Paris.", "label": [[0, 5, "P"]]},
        {"id": "y", "text": "Paris.", "label": [[0, 5, "L"]]},
    ]
    second = [{"id": "note", "text": "Ek came.", "label": [[0, 2, "P"]]}, first[2]]
    files = {"a.jsonl": lines(first), "b.jsonl": lines(second)}
    found = json.loads(agreement_of(tmp_path, files, "--json").stdout)
    assert (found["f1"], found["pairs"][0]["sentences"]) == (1, 2)


def test_one_annotator_or_no_shared_text_is_refused(tmp_path):
    one = {"a.jsonl": FILES["a.jsonl"]}
    assert "does not name two" in agreement_of(tmp_path, one, fails=True).stderr
    apart = one | {"b.jsonl": lines(doccano([[(0, 5, "L")]], ["Milan won."]))}
    assert "No text was labelled by two" in agreement_of(tmp_path, apart, fails=True).stderr
