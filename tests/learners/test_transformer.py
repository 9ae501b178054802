"""The transformer as a learner and as a teacher."""

import pickle
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import streamlit as st
import torch
from making import SAMPLE, as_token_task, corpus_of, slf, without_people
from paging import click, opened, words_on
from tiny_encoder import WINDOW, one_thread, save_tiny_encoder  # noqa: F401

import slf_app
from slf_app import progress, stored
from slf_app.errors import InputError
from slf_app.features.spelling import word_keys
from slf_app.features.vocabulary import vocabulary_of
from slf_app.learners.transformer import quantising
from slf_app.learners.transformer.network import Network, device
from slf_app.methods import teacher
from slf_app.model.pipeline import Pipeline
from slf_app.options.training import TrainOptions
from slf_app.tokens.batch import Batch, Labelled
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources
from slf_app.training.scoring import BestRound
from slf_app.workspace.runs.worker import work

QUICK = {"method": "supervised", "steps": 20, "tuning_rate": 0.01, "tuning_epochs": 10}
TAUGHT = QUICK | {"raw_tokens": 4000, "folds": None}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def sentences(example):
    return [each.tokens for each in example.test.sentences[:50]]


def test_a_fine_tuned_model_tags_from_its_file_alone(tmp_path, sentences):
    folder = save_tiny_encoder(tmp_path / "encoder")
    result = slf(
        *("train", SAMPLE / "train.conll", "-o", tmp_path / "model", "--steps", 20),
        *("--learner", "transformer", "--pretrained", folder, "--tuning-rate", 0.01),
        *("--tuning-epochs", 10),
    )
    assert "Round 0 (transformer): held-out F1" in result.stderr
    (tmp_path / "encoder").rename(tmp_path / "gone")
    model = slf_app.load(tmp_path / "model")
    assert not model._pipeline.tagger.adviser.features.embeddings
    assert slf_app.evaluate(SAMPLE / "train.conll", model).f1 > 0.5
    words = [word for each in sentences[:12] for word in each]
    tags = model.tag_tokens([words, []])[0]
    assert len(words) == len(tags) > 4 * WINDOW
    assert set(tags[2 * WINDOW :]) != {"O"}
    assert all(0 < span.confidence <= 1 for span in model.tag(" ".join(words)))
    assert model.tag_many(["", " "]) == [[], []]
    assert pickle.loads(pickle.dumps(model)).tag_tokens([words]) == [tags]
    assert "Loading weights" not in result.stderr


def test_the_encoder_learns_and_counts_twice_as_much_as_the_crf(train, example, encoder):
    data = replace(example, train=as_token_task(example.train), test=None)
    _, [result] = train(data, learner="transformer", pretrained=encoder, **QUICK)
    tagger, batch = result.round.tagger, Batch.of(data.train.sentences)
    scores = Network.of(tagger.encoder).scores(batch)
    gold = [span.label for each in data.train.documents for span in each.spans]
    assert np.mean(np.array(tagger.tag_set.labels)[scores.argmax(1)] == gold) > 0.65
    product = np.exp(scores) ** (2 / 3) * tagger.adviser.marginals(batch) ** (1 / 3)
    wanted = product / product.sum(1, keepdims=True)
    assert tagger.marginals(batch) == pytest.approx(wanted, abs=0.01)


@pytest.fixture(scope="module")
def taught(train, encoder):
    return train(teacher=encoder, keep_teacher=True, **TAUGHT)


def test_a_taught_model_is_an_ordinary_one(taught, tmp_path):
    training, results = taught
    assert results[1].round.title == f"taught {training.preparation.job.raw.token_count:,} tokens"
    raw = training.preparation.job.raw.sample(100, np.random.default_rng(0))
    before, after = (each.round.tagger.marginals(raw) for each in (results[0], results[-1]))
    teachers = training.preparation.labellers[0].taggers[0].marginals(raw)
    assert np.abs(after - teachers).sum() < np.abs(before - teachers).sum() * 0.7
    assert results[-1].round.tagger.can_explain
    stored.save(training.model(results[-1]), tmp_path / "model")
    program = (
        "import sys, slf_app; slf_app.load(sys.argv[1]).tag('Some words');"
        "assert not {'torch', 'transformers', 'tokenizers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "model"], check=True)


def test_a_teacher_of_all_labels_teaches_the_model_and_not_the_fold(taught):
    training, (_, before, last) = taught
    assert last.round.title.startswith(f"{before.round.title}, by a teacher of all labels")
    assert last.rounds[1].tagger is before.rounds[1].tagger
    assert not np.array_equal(last.round.tagger.wide, before.round.tagger.wide)
    of_all, of_fold = training.preparation.labellers[0].taggers
    assert not np.array_equal(of_all.encoder.head, of_fold.encoder.head)


def test_a_sentence_that_is_labelled_again_has_its_latest_labels():
    log = teacher.TeacherLog(None, 1)
    log.add(np.array([2, 0]), np.array([[1], [1], [2]]))
    log.add(np.array([1, 2]), np.array([[3], [4], [4]]))
    sentences, emissions = log.labels(0, np.array([1, 1, 2]))
    assert (sentences.tolist(), emissions.ravel().tolist()) == ([0, 1, 2], [2, 3, 4, 4])


@pytest.mark.parametrize("bytes_are_faster", [True, False])
def test_labelling_is_in_bytes_where_that_is_faster(taught, monkeypatch, bytes_are_faster):
    def is_in_bytes(network):
        return any(isinstance(each, quantising._Evened) for each in network.modules())

    if "onednn" not in torch.backends.quantized.supported_engines or device().type != "cpu":
        pytest.skip("this machine has no 8-bit products")
    monkeypatch.setattr(
        quantising, "_seconds", lambda each, _: is_in_bytes(each) != bytes_are_faster
    )
    preparation = taught[0].preparation
    encoder, sample = preparation.labellers[0].taggers[0].encoder, preparation.job.labelled.batch
    assert is_in_bytes(quantising.quickest_network(encoder, sample)) == bytes_are_faster


def test_the_kept_teacher_is_a_model_with_scores_of_its_own(taught, tmp_path):
    stored.save(taught[0].teacher(), tmp_path / "teacher")
    model = stored.load(Pipeline, tmp_path / "teacher")
    assert model.tagger.kind == "transformer"
    assert 0 < model.card.scores["test"]["f1"] != taught[1][-1].f1("test")


def test_a_taught_model_holds_no_rare_word_of_the_raw_text(taught):
    training, results = taught
    job = training.preparation.job
    words = vocabulary_of(job.raw, "word", 1, 10**6)
    is_new = ~np.isin(words.keys, word_keys(job.labelled.batch.words.types))
    is_held = np.isin(words.keys, results[-1].round.tagger.wide_keys)
    assert (is_new & (words.counts == 1)).sum() > 10
    assert (is_held == (words.counts > 1))[is_new].all()


def test_teaching_resumes_with_the_labels_that_it_had(example, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setitem(teacher._PAGE_TOKENS, "cpu", 900)
    options = TrainOptions(teacher=encoder, **TAUGHT | {"tuning_epochs": 1, "folds": 0})
    pages = []

    def cut_off(activity, done, total):
        if "labelling" in activity:
            pages.append(done)
            if len(pages) == 4:
                raise KeyboardInterrupt

    def run():
        training = Training(example, options, Resources(tmp_path, tmp_path / "checkpoints"))
        return training.preparation.job.raw.token_count, list(training.results())[-1]

    with progress.listening(cut_off):
        with pytest.raises(KeyboardInterrupt):
            run()
        tokens, last = run()
    assert last.round.title == f"taught {tokens:,} tokens"
    assert len(pages) == 5 + 1


def test_the_minutes_are_shared_among_rounds_that_count_slf_anew(train, encoder, monkeypatch):
    """On a clock that a page of labels moves on by a second."""
    monkeypatch.setitem(teacher._PAGE_TOKENS, "cpu", 50)
    monkeypatch.setattr(teacher.TeacherLog, "seconds", property(lambda self: len(self._pages) - 1))
    for module in ("teacher", "labellers"):
        monkeypatch.setattr(f"slf_app.methods.{module}.time", SimpleNamespace(monotonic=float))
    training, results = train(teacher=encoder, minutes=0.5, tuning_epochs=1, steps=5)
    taught = [each.round for each in results if each.taught]
    tokens = [int(each.title.split()[1].replace(",", "")) for each in taught]
    assert tokens == pytest.approx([3 * 56, 9 * 56, 30 * 56], rel=0.1)
    assert taught[0].table is results[-4].round.table is not taught[1].table
    assert training.teacher() is None
    pieces, _ = taught[-1].tagger.features.embeddings
    assert pieces.cut == "word pieces"
    assert len(taught[-1].tagger.dense) == len(results[-4].round.tagger.dense) + 32


def test_a_teacher_that_ran_out_of_time_says_so(train, encoder):
    training, results = train(teacher=encoder, minutes=0.001, **TAUGHT | {"tuning_epochs": 1000})
    assert results[-1].taught
    assert "ran out of time" in next(training.closing_notes())


def test_the_train_page_teaches_and_the_teacher_can_be_taken_away(
    workspace, example, encoder, monkeypatch
):
    monkeypatch.setattr("slf_app.workspace.runs.supervisor.Supervisor.start", lambda _: None)
    st.cache_resource.clear()
    workspace.corpora.add({"German": corpus_of("[Ada PER] ging in die Stadt .")})
    [english] = workspace.corpora.add({"English": example.train})
    workspace.corpora.add_file("raw", "raw", example.raw[0], True)
    app = opened(workspace.folder, monkeypatch, "train")
    app.radio("effort").set_value("Transformer").run()
    assert app.text_input("encoder").placeholder == "FacebookAI/xlm-roberta-base"
    app.radio("effort").set_value("Taught").run()
    app.selectbox("data train").set_value(english).run()
    assert app.text_input("encoder").placeholder == "FacebookAI/roberta-base"
    assert "will be cut short" in words_on(app.number_input("option minutes").set_value(0.01).run())
    app.text_input("encoder").set_value(encoder).run()
    assert "encoder of its size" in words_on(app) and "should suit" not in words_on(app)
    assert "will be cut short" not in words_on(
        app.number_input("option minutes").set_value(0.2).run()
    )
    for kind in ("Quick", "Taught"):
        app.radio("effort").set_value(kind).run()
    app.checkbox("option keep_teacher").check()
    for name, value in {"raw_tokens": 1000, "tuning_epochs": 1, "steps": 5}.items():
        app.number_input(f"option {name}").set_value(value)
    click(app, "Start training")
    [run] = workspace.runs.all()
    assert (run.name, run.options.learner, run.options.pretrained) == ("Taught", "crf", None)
    assert run.options.teacher == encoder
    work(workspace, run.id)
    assert workspace.runs.get(run.id).rounds[-1].taught
    assert "Teaching" in words_on(app.run())
    assert slf_app.load(workspace.outputs.teacher_path(run.id)).labels == tuple(
        example.train.labels
    )


def kept_round(untaught, taught):
    best = BestRound()
    rounds = [(False, each) for each in untaught] + [(True, each) for each in taught]
    bests = [best.is_replaced_by(0, f1, is_taught, {}) for is_taught, f1 in rounds]
    return max(np.flatnonzero(bests)), next(best.notes("F1"), None)


def test_the_last_student_that_beats_the_untaught_tagger_is_kept():
    assert kept_round([0.5, 0.6, 0.55], [0.7, 0.65]) == (4, None)
    assert kept_round([0.5, 0.6], [0.7, 0.59]) == (2, None)
    number, verdict = kept_round([0.5, 0.6], [0.58, 0.55])
    assert number == 1
    assert "58.0 with silver labels and 60.0 without" in verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "transformer"}, "needs an encoder"),
        (
            {"learner": "transformer", "pretrained": "x", "method": "active-learning"},
            "Choose one of",
        ),
        ({"teacher": "x", "method": "two-stage"}, "Choose one of"),
        ({"teacher": "x"}, "needs raw text"),
    ],
)
def test_a_transformer_that_cannot_run_is_refused_before_any_download(options, message):
    with pytest.raises(InputError, match=message):
        slf_app.train(SAMPLE / "train.conll", quiet=True, **options)


def test_without_the_extra_the_message_says_how_to_install_it(taught, monkeypatch, tmp_path):
    stored.save(taught[0].teacher(), tmp_path / "teacher")
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"slf-workbench\[transformers\]"):
        slf_app.load(tmp_path / "teacher").tag("Some words")


def test_silver_labels_and_a_teacher_join_partly_annotated_gold(train, example, encoder):
    def shares_of_people_found(is_said):
        """By the student, and by the encoder alone."""
        gold = without_people(example.train, is_said)
        data = replace(example, train=gold, silver=corpus_of("[Zork PER] left ."))
        training, results = train(data, teacher=encoder, **TAUGHT | {"folds": 0})
        assert [each.taught for each in results] == [False, True, True]
        [tagger] = training.preparation.labellers[-1].taggers
        truth = Labelled.of(example.train, tagger.tag_set.labels)
        right = tagger.tag_set.encode(truth.spans, truth.batch.token_count)
        tags = Network.of(tagger.encoder).scores(truth.batch).argmax(axis=1)
        by_encoder = (tags == right)[right == tagger.tag_set.names.index("B-PER")].mean()
        return np.array([results[-1].series["test"]["model"]["PER"].recall, by_encoder])

    assert (shares_of_people_found(True) > shares_of_people_found(False) * 1.5).all()
