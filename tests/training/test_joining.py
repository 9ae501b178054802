"""Several corpora, each annotated for its own labels."""

import json
from dataclasses import replace

import numpy as np
import pytest
from making import as_token_task, corpus_of, save, slf, without_people

import slf_app
from slf_app.documents.spans import Stretch
from slf_app.errors import InputError
from slf_app.learners.examples import Examples
from slf_app.methods.pseudo_labels import with_labels_filled_in
from slf_app.options.training import TrainOptions
from slf_app.tokens.batch import Labelled
from slf_app.training.data import Data
from slf_app.training.joining import NamedCorpus, corpora_by_role
from slf_app.training.scoring import BestRound
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work

BOTH, PLACE = "[Ada P] left [Rye L]", "Ada left [Rye L]"
QUICK = {"method": "supervised", "steps": 30, "folds": 0}


def named(**corpora):
    return [NamedCorpus(name, corpus_of(*texts)) for name, texts in corpora.items()]


def unknown_in(corpus):
    """For each document, the labels that it is not annotated for."""
    return ["".join(x for x in "LP" if each.unknown(x)) for each in corpus.documents]


def without(corpus, label):
    documents = (
        each.with_spans(span for span in each.spans if span.label != label)
        for each in corpus.documents
    )
    return replace(corpus, documents=tuple(documents))


def examples(corpus):
    return [(each.text, [span[:3] for span in each.spans]) for each in corpus.documents]


@pytest.mark.parametrize(
    ("old", "new", "unknown"),
    [
        ([PLACE] * 30, [BOTH] * 5, "P"),
        ([PLACE] * 10, [BOTH, *[PLACE] * 9] * 30, ""),  # rare, and the file is small
        ([PLACE] * 300, [BOTH, *[PLACE] * 9], ""),  # one span may fall anywhere
        ([BOTH, *[PLACE] * 99], [BOTH] * 50, ""),
    ],
)
def test_a_label_is_unknown_only_where_its_absence_is_no_chance(old, new, unknown):
    corpora, notes = corpora_by_role({"train": named(old=old, new=new)})
    assert unknown_in(corpora["train"]) == [unknown] * len(old) + [""] * len(new)
    assert [each.split(".")[0] for each in notes] == ["Unknown in old: P"] * len(unknown)
    assert len({each.id for each in corpora["train"].documents}) == len(old) + len(new)


def test_other_roles_are_judged_by_the_training_data_and_have_no_say_on_it():
    roles = {"train": named(a=[PLACE] * 30), "test": named(b=[BOTH] * 30)}
    assert corpora_by_role(roles)[1] == []
    others = {role: named(b=[PLACE] * 30) for role in ("dev", "test", "silver")}
    corpora, _ = corpora_by_role({"train": named(a=[BOTH] * 30)} | others)
    assert [unknown_in(each)[0] for each in corpora.values()] == ["", "P", "P", "P"]


@pytest.mark.parametrize(
    ("rules", "unknown"),
    [
        (["none"], ["", ""]),
        (["data/old="], ["", ""]),
        (["2=L", "P"], ["P", "LP"]),
        (["none", "new=L"], ["", "L"]),
    ],
)
def test_the_user_overrules_the_judgement(rules, unknown):
    corpora, notes = corpora_by_role({"train": named(old=[PLACE] * 30, new=[BOTH] * 5)}, rules)
    assert unknown_in(corpora["train"])[::34] == unknown
    assert "as you asked" in " ".join(notes)


@pytest.mark.parametrize(
    ("rule", "message"),
    [("P", "names no corpus"), ("older=P", "Choose from old, new"), ("old=p", "Choose from L, P")],
)
def test_a_rule_that_fits_nothing_is_refused(rule, message):
    with pytest.raises(InputError, match=message):
        corpora_by_role({"train": named(old=[PLACE], new=[BOTH])}, [rule])


def test_corpora_that_do_not_go_together_are_named():
    tagged = NamedCorpus("pos", as_token_task(corpus_of(BOTH)))
    with pytest.raises(InputError, match="pos has one tag a token, but a has spans"):
        corpora_by_role({"train": [*named(a=[BOTH]), tagged]})
    _, [note] = corpora_by_role({"train": named(a=["[Ada PER] x"], b=["[Bo person] x"])})
    assert '"PER" and "person" look like one' in note


def test_files_a_folder_and_lists_keep_a_label_that_most_of_them_lack(example, tmp_path):
    whole = examples(without_people(example.train, is_said=False))
    files = {"new.jsonl": whole[:40], "old.jsonl": whole[40:]}
    for name, some in files.items():
        lines = (json.dumps({"text": text, "label": spans}) + "\n" for text, spans in some)
        save(tmp_path / "both" / name, "".join(lines))

    def recall(model):
        return slf_app.evaluate(examples(example.test), model).by_label["PER"].recall

    def trained(*arguments):
        flags = ("--method", "supervised", "--steps", 30, "--folds", 0)
        said = slf("train", *arguments, *flags, "-o", tmp_path / "model").stderr
        return recall(slf_app.load(tmp_path / "model")), said

    apart, said = trained(*(tmp_path / "both" / name for name in files))
    assert "Unknown in old.jsonl: PER." in said
    in_a_folder, said = trained(tmp_path / "both")
    assert "Unknown in both/old.jsonl: PER." in said
    overruled, _ = trained(tmp_path / "both", "--unknown-labels", "old.jsonl=")
    assert apart == in_a_folder > overruled + 0.25
    with pytest.warns(UserWarning, match=r"Unknown in examples \(2\): PER"):
        assert recall(slf_app.train(list(files.values()), quiet=True, **QUICK)) == apart
    assert recall(slf_app.train(iter(whole), quiet=True, **QUICK)) == overruled


def test_a_run_in_a_workspace_joins_the_versions_that_it_saw(workspace):
    old, new = workspace.corpora.add(dict(named(old=[PLACE] * 30, new=[BOTH] * 5)))
    inputs, options = Inputs(train=old, more_train=(new,)), TrainOptions(**QUICK)
    work(workspace, run_id := workspace.launch("both", options, inputs))
    run = workspace.runs.get(run_id)
    assert run.facts.notes[0].startswith("Unknown in old: P.")
    assert workspace.outputs.model(run).card.data["train"] == "old, new"
    [tagged] = workspace.outputs.model(run).spans_of(["Ada left Rye"])
    assert [each[2] for each in tagged] == ["P", "L"]
    with pytest.raises(InputError, match="two roles"):
        workspace.launch("again", options, Inputs(train=old, more_train=(new,), test=new))


@pytest.fixture(scope="module")
def disjoint(example):
    """No sentence is annotated for every label."""
    halves = (example.train.select(range(first, 160, 2)) for first in (0, 1))
    corpora = map(NamedCorpus, "ab", map(without, halves, ("PER", "LOC")))
    data = Data.read({"train": list(corpora)}, TrainOptions(), example.raw)
    return replace(data, test=example.test)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "recommended"},
        {"method": "slf", "slf_source": "train"},
        {"method": "self-training"},
        {"method": "co-training"},
        {"method": "two-stage"},
    ],
    ids=lambda each: each["method"],
)
def test_each_method_learns_labels_that_never_meet(train, disjoint, options):
    _, results = train(disjoint, steps=30, rounds=1, raw_tokens=8000, **options)
    scores = results[-1].series["test"]["model"]
    assert min(scores[label].f1 for label in ("PER", "LOC")) > 0.55


def test_filling_in_keeps_what_is_given_and_guesses_the_rest(train):
    corpora = named(old=["Ada left [Rye L]"] * 30, new=[BOTH, "it left [Rye L]"] * 5)
    training, _ = train(Data.read({"train": corpora}, TrainOptions()), **QUICK)
    job = training.preparation.job
    filled = with_labels_filled_in(job).labelled
    tags = Examples.of(filled, job.features, job.tag_set).tags
    assert filled.unknown is None
    assert np.array(job.tag_set.names)[tags[[0, 1, 2, -3]]].tolist() == ["B-P", "O", "B-L", "O"]


def test_a_labels_rate_is_taken_only_where_it_was_sought():
    corpus = corpus_of(*["[Ada P] x y [Rye L]"] * 50, *["x y [Rye L]"] * 150)
    partly = (
        replace(x, annotated=(Stretch(0, 99, frozenset("L")),)) for x in corpus.documents[50:]
    )
    labelled = Labelled.of(replace(corpus, documents=(*corpus.documents[:50], *partly)), "LP")
    assert labelled.expected_counts(2) == pytest.approx([200, 200], rel=0.01)
    assert labelled.lacks_labels().tolist() == [False] * 50 + [True] * 150


def test_no_gain_pays_for_a_label_that_is_lost_at_once_or_by_degrees():
    best, found = BestRound(), [{"L": 50, "P": 20, "rare": 3}, {"L": 60, "P": 9}, {"L": 90, "P": 3}]
    kept = [best.is_replaced_by(at, at / 10, False, each) for at, each in enumerate(found)]
    assert kept == [True, True, False]
    assert list(best.notes("F1")) == [
        "Round 2 is not kept, since it wipes out P (from 20 spans found to 3)."
    ]


@pytest.mark.parametrize(("unknown_labels", "kept"), [((), 1), (("none",), 0)])
def test_silver_that_lacks_a_label_never_wipes_it_out(train, example, unknown_labels, kept):
    roles = {
        "train": [NamedCorpus("gold", example.train.select(range(30)))],
        "silver": [NamedCorpus("silver", without(example.test, "PER"))],
    }
    data = Data.read(roles, TrainOptions(unknown_labels=unknown_labels))
    _, results = train(data, silver_weight=1, **QUICK)
    assert [each.number for each in results if each.is_best][-1] == kept
