"""A model's spans hold when the same text is written in another way."""

from dataclasses import replace

import pytest
from making import SAMPLE, corpus_of, phrases

import slf_app
from slf_app import stored
from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import CharacterSpan
from slf_app.evaluation.scores import f1_of, score
from slf_app.evaluation.text_changes import CHANGES, UNCHANGED, changed, versions
from slf_app.model.pipeline import Pipeline
from slf_app.model.rules.rule import Rule
from slf_app.training.data import Data

MESSAGES = [
    f"{verb} [{name} SONG]{ending}"
    for verb in ("play", "find", "add", "put on")
    for name in ("blue river", "café noir", "route 66", "ada's long way home")
    for ending in ("", " for me", " now")
]


def f1s(model, corpus):
    return {
        name: f1_of(score(each.corpus, model.predictions(each)))
        for name, each in versions(corpus, model.tokeniser).items()
    }


def found(model, text):
    return [text[span.start : span.end] for span in model.tag_texts([""], [text])[0].spans]


def seen(model, text):
    batch = model.view(model.tokeniser.cut([text]).batch).batch
    return " ".join(batch.tokens(0, batch.token_count))


@pytest.fixture(scope="module")
def songs(train, tmp_path_factory):
    training, results = train(Data(corpus_of(*MESSAGES)))
    path = tmp_path_factory.mktemp("songs") / "model.slf"
    stored.save(training.model(results[-1]), path)
    return stored.load(Pipeline, path)


def test_the_score_holds_under_every_change(model, example):
    scores = f1s(model, example.test)
    unaided = f1s(Pipeline.of(model.tokeniser, model.tagger), example.test)
    assert min(scores.values()) > scores[UNCHANGED] - 0.01 > min(unaided.values())


def test_it_holds_for_a_taught_model(train, example):
    few = example.train.select(range(40))
    training, results = train(replace(example, train=few, silver=example.train))
    assert results[-1].taught
    scores = f1s(training.model(results[-1]), example.test)
    assert min(scores.values()) > scores[UNCHANGED] - 0.05


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CRITICS COMPARED KELVIA WITH THE DAM", "Critics compared Kelvia with the dam"),
        ("Critics Compared Kelvia With The Dam", "Critics compared Kelvia with the dam"),
        (
            "The festival was postponed, KELVIA wrote.",
            "The festival was postponed , Kelvia wrote .",
        ),
        ("The festival was postponed by XQZ.", "The festival was postponed by XQZ ."),
    ],
)
def test_only_capitals_that_say_nothing_are_restored(model, text, expected):
    assert seen(model, f"It was costly.\n{text}") == f"It was costly . {expected}"


def test_a_forms_field_is_restored(model):
    for value in ("delovia", "DELOVIA"):
        assert seen(model, f"Seen by Ulette: {value}").endswith(" Delovia")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("play blue river.", ["blue river"]),
        ("Play Blue River!!", ["Blue River"]),
        ('play "blue river" 😀 now', ["blue river"]),
        ("play blue river https://example.org/a", ["blue river"]),
        ("play blue 😀 river", ["blue", "river"]),
        ("play blue & river", ["blue & river"]),
        ("😀 . 😀", []),
    ],
)
def test_tokens_of_an_unseen_kind_join_no_span(songs, text, expected):
    assert found(songs, text) == expected


def test_words_are_seen_as_training_wrote_them(songs):
    assert seen(songs, "PLAY CAFE noir, ada’s ri\u00adver ６６") == "play café noir ada's river 66"


def test_probabilities_have_a_row_for_each_token(songs):
    for text, inside in (("😀 play blue river.", [0, 0, 1, 1, 0]), ("😀", [0])):
        probabilities = songs.label_probabilities(songs.tokeniser.cut([text]).batch)
        assert probabilities[:, 0].round().tolist() == inside


def test_rules_match_the_untouched_text(songs):
    ruled = songs.with_rules([Rule(label="MOOD", effect="must", pattern="😀|WOW")])
    assert found(ruled, "😀 play blue river for me WOW") == ["😀", "blue river", "WOW"]


def test_a_change_carries_the_spans_along():
    text = 'Große Straße\'s 12 "café" by Ada Quill of the Northern Rowing Club'
    spans = (CharacterSpan(0, 12, "A"), CharacterSpan(15, 17, "B"), CharacterSpan(19, 23, "C"))
    corpus = Corpus((Document("", text, (*spans, CharacterSpan(45, 65, "D"))),), tokenised=False)
    versions = {name: changed(corpus, each) for name, each in CHANGES.items()}
    assert all(each.documents[0].text != text for each in versions.values())
    for name, expected in {
        "in capitals": ["GROSSE STRASSE", "12", "CAFÉ", "NORTHERN ROWING CLUB"],
        "with emoji": ["Große Straße", "12", "café", "Northern Rowing Club"],
        "with a final full stop": ["Große Straße", "12", "café", "Northern Rowing Club"],
        "with doubled spaces and tabs": [
            "Große \tStraße",
            "12",
            "café",
            "Northern \tRowing \tClub",
        ],
    }.items():
        assert [phrase for phrase, _ in phrases(versions[name])] == expected


def test_the_card_shows_a_loss_where_there_is_one():
    losses = []
    for respell in (True, False):
        scores = slf_app.train(
            SAMPLE / "train.conll", method="supervised", respell=respell, quiet=True
        ).card["under_changes"]
        assert list(scores) == [UNCHANGED, *CHANGES]
        losses.append(scores[UNCHANGED] - scores["in lower case"])
    assert losses[1] > losses[0] + 0.05
