"""Learning from another tool's predictions."""

from dataclasses import replace

import pytest
from making import SAMPLE, as_token_task, corpus_of, slf, with_each_documents_spans

import slf_app
from slf_app.errors import InputError
from slf_app.training.data import VALIDATION

GOLD = [
    *(f"[{name} PER] went to [{town} LOC] ." for name, town in [("Al", "Rye"), ("Bo", "Ely")]),
    "we saw it there .",
]
pytestmark = pytest.mark.filterwarnings("ignore:.*no true score")
QUICK = {"method": "supervised", "quiet": True, "min_count": 1}


def as_pairs(*texts):
    return [(each.text, [span[:3] for span in each.spans]) for each in corpus_of(*texts).documents]


def label_of(model, text):
    return [span.label for span in model.tag(text)]


def test_silver_labels_teach_what_the_gold_ones_leave_open():
    silver = as_pairs(*(f"we saw [zork LOC] {end} ." for end in ("there", "too", "then", "now")))
    taught = slf_app.train(as_pairs(*GOLD), silver=silver, **QUICK)
    assert label_of(slf_app.train(as_pairs(*GOLD), **QUICK), "we saw zork .") == []
    assert label_of(taught, "we saw zork .") == ["LOC"]


@pytest.mark.parametrize(("weight", "label"), [(None, "PER"), (1, "LOC")])
def test_a_gold_sentence_outweighs_two_silver_ones(weight, label):
    gold = as_pairs("[Zed PER] a", "[Rye LOC] b")
    silver = as_pairs("[Zed LOC] a a", "[Zed LOC] a a a")
    model = slf_app.train(gold, silver=silver, silver_weight=weight, window=1, **QUICK)
    assert label_of(model, "Zed a") == [label]


def test_a_scored_label_that_is_not_learned_is_named(train, example):
    data = replace(example, test=corpus_of("[Zork PER] left on [Monday DATE] ."))
    notes = " ".join(train(data, method="supervised", steps=1, folds=0)[0].notes())
    assert 'not learned: "DATE". Their spans count as missed: 1 of 2.' in notes


def test_scored_sentences_and_unknown_labels_are_not_learned_from(train, example):
    extra = corpus_of("[Zork PER] left on [Monday DATE] .")
    documents = (*example.train.documents[:3], *example.test.documents[:2], *extra.documents)
    data = replace(example, silver=replace(extra, documents=documents))
    training, _ = train(data, method="supervised", steps=1)
    silver = training.preparation.labellers[0].labelled
    assert (silver.batch.tokens(0, 5), len(silver.batch), len(silver.spans)) == (
        ["Zork", "left", "on", "Monday", "."],
        1,
        1,
    )
    assert 'lacks them: "DATE"' in " ".join(training.notes())


def test_misleading_silver_labels_leave_the_default_in_place(train, example):
    swapped = {"PER": "LOC", "LOC": "ORG", "ORG": "PER", "EVENT": "EVENT"}
    silver = with_each_documents_spans(
        example.test, lambda _, spans: (each._replace(label=swapped[each.label]) for each in spans)
    )
    data, lines = replace(example, test=None, silver=silver), []
    training, results = train(data, method="supervised", steps=20, folds=1, silver_weight=1)
    assert results[1].f1(VALIDATION) < results[0].f1(VALIDATION)
    assert training.run(lines.append).number == 0
    assert lines[-1].startswith("Teaching did not help")


@pytest.mark.parametrize(
    ("silver", "options", "message"),
    [
        (corpus_of("[Zork PERSON] left ."), {}, "shares no label"),
        (as_token_task(corpus_of("[Zork PER] left .")), {}, "shares no label"),
        (corpus_of("[Zork PER] left ."), {"method": "active-learning"}, "Choose one of"),
    ],
)
def test_silver_data_that_cannot_be_used_is_refused(train, example, silver, options, message):
    with pytest.raises(InputError, match=message):
        train(replace(example, silver=silver), **options)


def test_the_training_file_is_refused_as_its_own_silver(tmp_path):
    path = SAMPLE / "train.conll"
    result = slf("train", path, "--silver", path, "-o", tmp_path / "model", fails=True)
    assert "No silver sentence is left" in result.stderr
