"""The routine gives what the steps of training give, whatever it has read before."""

import pickle
import random
import textwrap
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest
from clinic import fresh_notes

import slf_app
from slf_app import stored
from slf_app.features.channels import distinct_keys
from slf_app.features.embedding import INSIDE_WORD, Embedding, keys_with_case
from slf_app.features.gazetteer import Gazetteer
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.linear import LinearTagger
from slf_app.learners.mentions import MentionWeights
from slf_app.model.fused import engine
from slf_app.model.fused.desk import Room
from slf_app.model.pipeline import Pipeline
from slf_app.tokens.words import Words

FROZEN = sorted((Path(__file__).parents[1] / "data").glob("version-*/*.slf"))
ODD = (  # noqa: SIM905
    "(EFE).- 1,200 3. U.S. Dr. etc. don't l'eau ’s “Ada” ada@clinic.example www.x.org #1 & / – : ："
    " ... (HIV) ( WHO ) McCoy mRNA 2mg é Renée RENÉE Köln İ ß ǅ Å ʼ ‘ ２０ ca\u00adfé \u00ad 😀"
    " 👩‍🔬 ❤️ 北京。 한국 नमस्ते Москва ; \ud800 • - \u200b \0"
).split(" ")
SPACES = [" "] * 40 + ["", "", "  ", "\t", "\n", "\n", "\r\n", "\n\n", "\f", "\u00a0", "\u2028"]
CHANGES = [str] * 4 + [str.lower, str.upper, str.title, lambda text: normalize("NFD", text)]
CHANGES += [lambda text: textwrap.fill(text, 50)] * 2


@cache
def sample_texts():
    rng, notes = random.Random(0), [text for text, _ in fresh_notes(12)]
    texts = ["", " \n", "…", "a " * 450, "x" * 300]
    for _ in range(150):
        words = rng.choice(notes).split()
        first, noise = rng.randrange(len(words)), rng.choice([0, 0.1, 0.5])
        some = words[first : first + rng.choice([1, 4, 12, 90])]
        text = "".join(
            (rng.choice(ODD) + rng.choice(SPACES) if rng.random() < noise else "") + word + " "
            for word in some
        )
        texts.append(text)
    changed = (rng.choice(CHANGES)(each) for each in (*texts, *notes, *notes))
    return [each for each in changed if "\u0307" not in normalize("NFC", each)]  # from İ


def random_tagger(like, batch, seed, **changes):
    """Random weights leave no feature without effect."""
    features, width, rng = (
        like.features.but(**changes),
        len(like.tag_set),
        np.random.default_rng(seed),
    )
    channels, size = features.channels(batch), features.window * width
    wide, centre = (
        distinct_keys([getattr(c, each) for c in channels]) for each in ("wide", "centre")
    )

    def weights(*shape):
        return rng.normal(0, 0.4, shape).astype(np.float32)

    return LinearTagger(
        tag_set=like.tag_set,
        features=features,
        transitions=weights(width + 1, width + 1),
        mentions=MentionWeights(span=2, label=3, abbreviation=4),
        wide_keys=wide[::2].copy(),
        centre_keys=centre,
        wide=weights(len(wide[::2]), size),
        centre=weights(len(centre), width),
        dense=weights(sum(each.dense.shape[1] for each in channels), size),
        edge=weights(size),
    )


@pytest.fixture(scope="module")
def models(model):
    tokeniser, respelling, tagger = model.tokeniser, model.stages[1], model.tagger
    batch = tokeniser.cut(sample_texts()).batch
    words = batch.words.types.take(np.arange(0, len(batch.words.types), 2))
    vectors = np.random.default_rng(0).integers(-9, 9, (len(words), 12), np.int8)
    more = [
        Embedding(name="whole", cut="whole words", keys=keys_with_case(words), vectors=vectors),
        Embedding(
            name="pieces",
            cut="word pieces",
            keeps_case=True,
            keys=Words.of([each[-2:] for each in words.strings]).keys(INSIDE_WORD),
            vectors=vectors,
        ),
    ]
    lists = [Gazetteer.of("list", ["the", "of the", "was seen in the"], tokeniser)]
    embeddings = [*more, *tagger.features.embeddings]
    rich = random_tagger(tagger, batch, 0, layout=True, gazetteers=lists, embeddings=embeddings)
    bare = random_tagger(tagger, batch, 1, layout=True, topic=False, embeddings=(), lexicons=())
    link = np.random.default_rng(0).random((1 + 4 * len(model.labels), len(tagger.tag_set)), "f4")
    layers = LayeredTagger(
        tag_set=tagger.tag_set, taggers=(bare, rich), links=(link,), shares_edges=False
    )
    lower = respelling.but(case="lower", has_final_stops=False)
    return {
        "trained": model,
        "all features": Pipeline.of(tokeniser, rich, respelling=respelling),
        "biased": Pipeline.of(tokeniser.but(splits="cases"), bare.with_outside_bias(1)),
        "lower case": Pipeline.of(tokeniser.but(splits="spaces"), bare, respelling=lower),
        "layers": Pipeline.of(tokeniser.but(splits="hyphens"), layers, respelling=respelling),
    }


def assert_alike(found, wanted):
    assert [[span[:3] for span in own] for own in found] == [[s[:3] for s in own] for own in wanted]
    confidences = ([span[3] for own in each for span in own] for each in (found, wanted))
    np.testing.assert_allclose(*confidences, atol=1e-4)


def as_in_training(model, texts):
    return model.spans_in(texts, model.tokeniser.cut(texts), confidence=True)


def check(model):
    texts = sample_texts()
    wanted, cut = as_in_training(model, texts), model.tokeniser.cut(texts)
    assert sum(map(len, wanted)) > 50
    assert_alike([model.spans_of([each])[0] for each in texts[::2]], wanted[::2])
    assert_alike(model.spans_of(texts), wanted)
    own, _ = model.fused.tokens_and_spans(texts, False)
    assert own.cuts() == cut.cuts()
    assert own.batch.gaps.tolist() == cut.batch.gaps.tolist()
    assert_alike([each.spans for each in model.tag_texts(texts, texts)], wanted)
    if not model.nests:
        scored = model.fused.with_scores(texts)[2]
        probabilities = (model.label_probabilities(cut.batch, True, x) for x in (scored, None))
        np.testing.assert_allclose(*probabilities, rtol=2e-3, atol=1e-12)


@pytest.mark.parametrize("name", ["trained", "all features", "biased", "lower case", "layers"])
def test_a_new_model_tags_as_in_training(models, name):
    check(models[name])


@pytest.mark.parametrize("path", FROZEN, ids=lambda path: path.stem)
def test_a_frozen_model_tags_as_in_training(path):
    fused = ("recommended", "many-labels", "names", "taught", "nested", "silver-only", "vectors")
    if path.stem in fused:
        check(stored.load(Pipeline, path))
    elif path.stem != "transformer":
        assert stored.load(Pipeline, path).fused is None


def test_too_little_room_and_many_threads_change_nothing(models, monkeypatch):
    texts, model = sample_texts(), pickle.loads(pickle.dumps(models["all features"]))
    wanted = as_in_training(model, texts)
    monkeypatch.setattr(engine, "_KEPT_BYTES", 0)
    monkeypatch.setattr(engine, "_FEWEST_WORDS", 400)
    monkeypatch.setattr(engine, "Room", lambda: Room(chars=64, tokens=8, rows=2))
    with ThreadPoolExecutor(3) as pool:
        assert_alike(list(pool.map(lambda text: model.spans_of([text])[0], texts)), wanted)
    assert model.fused.rows(texts) is None
    assert_alike(model.spans_of(texts), wanted)
    assert all(model.fused.rows([each]) is not None for each in texts[:40])


def test_a_loose_accent_takes_the_other_path_and_leaves_no_trace(models):
    model, texts = models["all features"], ["Quorn Zed met Rene\u00ad\u0301e.", "Quorn Zed met Bo."]
    assert model.fused.rows(texts) is None
    for some in (texts, texts[1:]):
        found = slf_app.Model(model).tag_many(some)
        spans = [[(s.start, s.end, s.label, s.confidence) for s in own] for own in found]
        assert_alike(spans, as_in_training(model, some))
