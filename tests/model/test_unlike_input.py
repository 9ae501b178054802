"""The notice that input is unlike the training text."""

import numpy as np
import pytest
from making import SAMPLE, corpus_of, save, slf

from slf_app import stored
from slf_app.documents.splits import sampling_units
from slf_app.features.embedding import Embedding
from slf_app.features.spelling import word_keys
from slf_app.model.profile import InputCheck, TextProfile
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words

UNLIKE = "unlike the model's training text"
GERMAN = (
    "Gestern fuhr unsere Nachbarin mit dem Zug nach Süden, weil ihr Bruder dort seit vielen "
    "Jahren eine kleine Werkstatt führt und dringend Hilfe brauchte.\n"
)
TEXTS = {
    "another language": GERMAN,
    "another script: Cyrillic, not Latin": "Вчера наша соседка уехала на поезде.\n",
    "far more unknown words": "The enzyme binds to the receptor of the membrane protein.\n" * 40,
    "far fewer spans": "The plan was too quiet, and the sailors spoke warmly of the plan.\n" * 200,
}


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    stored.save(model, path := tmp_path_factory.mktemp("unlike") / "model.slf")
    return path


@pytest.mark.parametrize("command", [["tag"], ["tag", "--to", "spans"], ["redact"]], ids=" ".join)
@pytest.mark.parametrize("how", TEXTS)
def test_a_command_says_once_how_its_input_differs(saved, tmp_path, command, how):
    result = slf(*command, saved, save(tmp_path / "new.txt", TEXTS[how]))
    assert result.stderr.count(UNLIKE) == 1 and how in result.stderr
    assert UNLIKE not in result.stdout


def test_nothing_is_said_of_text_like_the_training_text(saved, tmp_path):
    assert UNLIKE not in slf("tag", saved, SAMPLE / "test.conll").stderr
    kept = ["--keep", "PER", "--keep", "LOC", "--keep", "ORG"]
    assert UNLIKE not in slf("redact", saved, SAMPLE / "test.conll", *kept).stderr
    for short in ("Xaver Obermoser", "12 + 30 = 42"):
        assert UNLIKE not in slf("tag", saved, save(tmp_path / "short.txt", short)).stderr


def test_a_model_without_a_profile_says_nothing(model, tmp_path):
    stored.save(model.but(profile=None), tmp_path / "old.slf")
    assert UNLIKE not in slf("tag", tmp_path / "old.slf", save(tmp_path / "a.txt", GERMAN)).stderr


def test_the_usual_share_of_unknown_words_is_that_of_words_in_one_sentence():
    corpus = corpus_of("the cat cat sat 1 .", "The dog sat .", "the bird")
    profile = TextProfile.of(Batch.of(corpus.sentences), sampling_units(corpus), 0)
    assert profile.unknown_share == pytest.approx(4 / 9)
    check = InputCheck(profile)
    check.add(Batch.of_tokens([["THE", "new", "new", "new", "7"]] * 100), 0)
    assert "75% of its words are not in the labelled text, where 44% is usual" in check.notice()


def test_words_that_the_raw_text_lacks_too_tell_sooner():
    corpus = corpus_of(*(f"the old {word}" for word in ("cat", "dog", "hen", "cow")))
    known = word_keys(Words.of(["cat", "dog", "hen", "cow", "fox"]))
    raw_words = Embedding(name="", cut="n-grams", keys=known, vectors=np.ones((5, 2), np.int8))
    profile = TextProfile.of(Batch.of(corpus.sentences), sampling_units(corpus), 0, raw_words)

    def notice(word):
        check = InputCheck(profile, raw_words)
        check.add(Batch.of_tokens([["the", "old", word]] * 100), 0)
        return check.notice()

    assert notice("fox") is None
    assert "33% of its words are new to the model, where 0% is usual" in notice("lol")
