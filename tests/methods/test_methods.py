from dataclasses import replace

import numpy as np
import pytest
from making import SAMPLE, as_token_task, corpus_of, phrases, with_each_documents_spans

from slf_app import stored
from slf_app.compute.threads import using_threads
from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError
from slf_app.features.spelling import word_keys
from slf_app.formats.reader import read_corpus
from slf_app.methods.job import Checkpoints
from slf_app.methods.recommended import RAW_SPANS
from slf_app.methods.selection import most_instructive
from slf_app.model.pipeline import Pipeline
from slf_app.options.base import OptionSet, option
from slf_app.options.presets import LADDER, PRESETS
from slf_app.options.reading import ReadOptions
from slf_app.options.registry import LEARNERS, METHODS
from slf_app.options.training import TrainOptions, _all_fields
from slf_app.raw.shards import RawFile
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.tokens.words import Words
from slf_app.training import review
from slf_app.training.data import Data
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources

QUICK = {"rounds": 1, "raw_tokens": 20_000, "steps": 20, "hidden": 16, "epochs": 2}


def tokens_of(corpus):
    return [each.tokens for each in corpus.sentences]


@pytest.mark.parametrize(
    "learner", [name for name, each in LEARNERS.items() if not each.fine_tunes]
)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_learner_makes_a_model_that_loads(
    train, example, tmp_path, monkeypatch, method, learner
):
    monkeypatch.setattr("slf_app.learners.window_net._LEAST_UPDATES", 300)
    training, results = train(method=method, learner=learner, **QUICK)
    stored.save(model := training.model(results[-1]), tmp_path / "model")
    first, last, traits = results[0].f1("test"), results[-1].f1("test"), METHODS[method]
    assert last > 0.78
    if traits.uses_learner:
        assert model.tagger.kind == ("network" if learner == "window-net" else "linear")
        assert model.tagger.constrained == (learner != "crfsuite")
    if traits.uses_learner and traits.reads_raw_text and learner != "window-net":
        assert last > first + 0.03
    assert stored.load(Pipeline, tmp_path / "model").tag_tokens(
        tokens_of(example.test)
    ) == model.tag_tokens(tokens_of(example.test))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_one_tag_a_token(train, example, method):
    training, results = train(
        replace(example, train=as_token_task(example.train), test=as_token_task(example.test)),
        method=method,
        **QUICK,
    )
    assert results[-1].f1("test") > 0.7
    assert len(training.model(results[-1]).tag_texts([""], ["Three new words"])[0].spans) == 3


@pytest.mark.parametrize(
    "changes",
    [
        *(each for name, each in LADDER.items() if "SLF" in name),
        {"method": "slf", "slf_kinds": ("window", "word")},
        {},
    ],
)
def test_raw_text_raises_the_score(train, changes):
    _, results = train(**changes, rounds=1)
    assert results[-1].f1("test") > results[0].f1("test") + 0.05


@pytest.mark.parametrize("method", ["slf", "self-training"])
def test_zero_rounds_equal_supervised(train, method):
    assert (
        train(method=method, rounds=0)[1][-1].predictions
        == train(method="supervised")[1][-1].predictions
    )


def test_threads_and_caches_change_nothing(example, tmp_path):
    def model_bytes(threads, cache):
        with using_threads(threads):
            options = TrainOptions(folds=2, raw_tokens=50_001)
            training = Training(example, options, Resources(tmp_path / cache))
            return stored.to_bytes(training.model(list(training.results())[-1]))

    alone = model_bytes(1, "first")
    assert model_bytes(3, "second") == alone
    assert model_bytes(1, "first") == alone


def test_rounds_stop_when_the_held_out_score_stalls(train):
    _, results = train(method="slf", folds=None, rounds=30)
    scores = [each.f1("held-out") for each in results]
    assert scores[:-1] == sorted(set(scores[:-1])) and scores[-1] <= scores[-2]
    assert [each.is_best for each in results[-2:]] == [True, False]


def test_test_labels_steer_nothing(train, example):
    spoiled = replace(
        example, test=with_each_documents_spans(example.test, lambda _, spans: spans[:1])
    )
    first, second = (
        [(each.f1("held-out"), each.predictions) for each in train(data, method="slf", folds=2)[1]]
        for data in (example, spoiled)
    )
    assert first == second


def test_test_sentences_in_the_raw_text_are_left_out_and_reported(train, tmp_path):
    (tmp_path / "raw.txt").write_text(
        "The SECRET name, again.\nSome other words.\nSome other words.\n"
    )
    data = Data(
        corpus_of("[Ada P] ran", "it ran"),
        None,
        corpus_of("the secret [name P] , again ."),
        [RawFile(tmp_path / "raw.txt")],
    )
    training, results = train(data, method="slf", min_count=1, rounds=1)
    assert set(results[-1].round.table.words.layout.vocabulary.words.strings) == {
        "some",
        "other",
        "words",
        ".",
    }
    assert "test sentences: 1." in " ".join(training.notes())


def test_the_default_needs_no_raw_text_but_slf_says_that_it_does(train, example):
    assert train(replace(example, raw=[]))[1][-1].f1("test") > 0.7
    with pytest.raises(InputError, match="needs raw text"):
        train(replace(example, raw=[]), method="slf")


def test_a_transductive_model_says_so(train):
    training, results = train(method="slf", slf_source="test", rounds=1)
    assert "transductive" in training.model(results[-1]).card.warnings


def test_a_rich_runs_table_lifts_a_words_only_model(train, example):
    table = train(method="slf", rounds=2)[1][-1].round.table.words.lexicon(["word"], 1)
    plain, lifted = (
        train(replace(example, table=each), method="supervised", features="words")[1][0].f1("test")
        for each in (None, table)
    )
    assert lifted > plain + 0.1


def test_a_gazetteer_lifts_the_score(train, example):
    lists = {
        label: [
            text for text, own in phrases(example.test) + phrases(example.train) if own == label
        ]
        for label in example.train.labels
    }
    plain, lifted = (
        train(replace(example, gazetteers=each), method="supervised")[1][0].f1("test")
        for each in ({}, lists)
    )
    assert lifted > plain + 0.05


def test_language_model_pretraining_learns_words_that_no_label_showed(train, example):
    options = {"learner": "window-net", "features": "words", "epochs": 1, "pretrain": 0.4}
    data = replace(example, train=corpus_of("[Ada P] ran"), test=None)
    lookup = train(data, method="supervised", **options)[1][0].round.tagger.lookups[0]
    vectors = lookup.vectors[lookup.index.find(word_keys(Words.of(["monday", "friday", "ferry"])))]
    similarities = np.corrcoef(vectors)[0]
    assert similarities[1] > similarities[2] + 0.3


def test_a_missing_column_is_filled_in(train, tmp_path):
    rows = (line.split("\t") for line in (SAMPLE / "train.conll").read_text().splitlines())
    (tmp_path / "a.conll").write_text(
        "\n".join(
            f"{row[0]} {'NAME' if row[1] != 'O' else 'WORD'} {row[1]}" if row[0] else ""
            for row in rows
        )
    )
    corpus = read_corpus(tmp_path / "a.conll", ReadOptions(attribute_columns=("2",))).corpus
    options = {"method": "slf", "slf_kinds": ("word", "attribute"), "slf_attributes": ("2",)}
    training, results = train(
        Data(corpus, raw=[RawFile(SAMPLE / "raw.txt.gz")]), **options, **QUICK
    )
    assert training.model(results[-1]).tag_tokens(
        [["trains", "to", "Zorvale", "were", "delayed"]]
    ) == [["O", "O", "B-LOC", "O", "O"]]


def test_self_training_checks_its_additions_against_hidden_labels(train, example):
    _, results = train(
        replace(example, train=example.test, test=None, raw=[]),
        method="self-training",
        sentences=200,
        rounds=1,
    )
    verdicts = [each.right for each in results[1].round.additions]
    assert None not in verdicts and np.mean(verdicts) > 0.8


def test_caution_trades_recall_for_precision(train):
    training, results = train(method="supervised", folds=5)
    curve = training.scorer.trade_off(results[0].rounds)
    assert curve[-2].predicted > curve[0].predicted > curve[3].predicted
    assert curve[0].f1 == results[0].f1("held-out")


def test_the_most_instructive_sentences_are_doubtful_and_differ(train):
    tagger = train(method="supervised")[1][0].round.tagger
    pool = [
        "the report mentions Zorvale only once",
        "the report mentions Zorvale only once",
        "the old bridge needs two more workers",
        "the debate turned to Quux yesterday",
    ]
    first, second, *_ = most_instructive(
        tagger, Batch.of_tokens([each.split() for each in pool]), np.random.default_rng(0)
    )
    assert {pool[first], pool[second]} == {pool[0], pool[3]}


def test_a_word_that_is_often_in_doubt_comes_before_one_seen_once(train):
    tagger = train(method="supervised")[1][0].round.tagger
    for once, often in (("Quux", "Qaax"), ("Qaax", "Quux")):
        pool = [["the", "debate", "turned", "to", name] for name in (once, *[often] * 20)]
        order = list(most_instructive(tagger, Batch.of_tokens(pool), np.random.default_rng(0)))
        assert order.index(0) == 1


def test_review_puts_spoiled_sentences_first(example):
    spoiled = [at for at, each in enumerate(example.test.documents) if each.spans][::30]
    corpus = with_each_documents_spans(example.test, lambda at, spans: spans[at in spoiled :])
    found = review.suspects(corpus, Tokeniser(), RawText())
    assert (
        len({each.sentence for each in found[: 2 * len(spoiled)]} & set(spoiled))
        > len(spoiled) * 0.6
    )


def test_inconsistent_phrases():
    corpus: Corpus = corpus_of("[Rom L] fell", "[Rom P] and Rom", "[New Rom L]", "[Ada P]")
    assert review.inconsistent_phrases(corpus) == [("Rom", {"L": 1, "P": 1, review.NO_LABEL: 1})]


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_sets_only_options_that_matter(name):
    assert PRESETS[name].options.keys() <= TrainOptions(**PRESETS[name].options).relevant().keys()


def test_two_options_cannot_share_a_name(monkeypatch):
    class Clashing(OptionSet):
        window: float = option(0.5, "Window", "Another thing altogether.")

    monkeypatch.setitem(METHODS, "clashing", replace(METHODS["slf"], options=Clashing))
    with pytest.raises(TypeError, match="both declare the option window"):
        _all_fields()


def test_a_checkpoint_is_known_by_its_inputs_and_not_by_its_turn(train, tmp_path, monkeypatch):
    monkeypatch.setattr("slf_app.methods.job._WORTH_KEEPING_SECONDS", 0)
    job = train(method="supervised", steps=3, sentences=40)[0].preparation.job
    weighted = replace(job.labelled, weights=np.linspace(0.1, 1, 40))
    jobs = [
        job,
        replace(job, labelled=weighted),
        replace(job, features=job.features.but(window=3)),
        replace(job, learner=replace(job.learner, options=job.learner.options.but(l2=5))),
    ]

    def fitted(some):
        checkpoints = Checkpoints(tmp_path)
        return [stored.to_bytes(replace(each, checkpoints=checkpoints).fit()) for each in some]

    first = fitted(jobs)
    monkeypatch.setattr("slf_app.learners.crf.fit", None)
    assert len(set(first)) == 4
    assert fitted(jobs[::-1]) == first[::-1]


@pytest.mark.parametrize(
    ("prose", "is_done"), [(" came by train on that very day", True), ("", False)]
)
def test_raw_spans_are_swapped_only_where_the_documents_have_prose(train, example, prose, is_done):
    def spans(name):
        starts = 0, len(f"{name}{prose}.\n\n")
        return tuple(CharacterSpan(each, each + len(name), "PER") for each in starts)

    names = [f"{first} {last}" for first in ("Ada", "Bo", "Cy") for last in ("Quill", "Marsh")]
    documents = (Document(name, f"{name}{prose}.\n\n{name}", spans(name)) for name in names)
    data = Data(Corpus(tuple(documents), tokenised=False), raw=example.raw)
    results = train(data, raw_tokens=20_000, steps=20)[1]
    assert (results[-1].round.title == RAW_SPANS) == is_done
