import json

import numpy as np
import pytest
from making import corpus_of, token_spans_of
from safetensors.numpy import save_file

from slf_app.errors import InputError
from slf_app.features import rankings
from slf_app.features.gazetteer import Gazetteer
from slf_app.features.pretrained import pretrained_pieces
from slf_app.features.slf_table import KINDS, TallyShape, add_up
from slf_app.features.table_files import read_table, table_to_csv
from slf_app.features.vocabulary import vocabulary_of
from slf_app.formats.word_lists import read_word_lists
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.recombining import with_spans_swapped
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.tokens.words import Words

WORKED = Labelled.of(
    corpus_of("in [Oslo LOC] today", "[Oslo Bank ORG] rose in [oslo LOC]", "in time"),
    ("LOC", "ORG"),
)


def tally_of(attribute="word", kinds=KINDS, reach=1):
    vocabulary = vocabulary_of(RawText().only(WORKED.batch), attribute, 1, 100)
    layout = TallyShape(
        vocabulary=vocabulary, kinds=kinds, labels=("LOC", "ORG"), window=3, reach=reach
    )
    return add_up([layout], [[layout.cells(WORKED.batch, WORKED.spans)]]).words


@pytest.mark.parametrize(
    ("attribute", "reach", "word", "kind", "counts", "chances"),
    [
        ("word", 1, "oslo", "word", [2, 1], 3),
        ("word", 1, "in", "word", [0, 0], 3),
        ("word", 1, "in", "before", [2, 0], 3),
        ("word", 1, "rose", "after", [0, 1], 1),
        ("word", 1, "rose", "before", [0, 0], 1),
        ("word", 2, "rose", "before", [1, 0], 2),
        ("word", 1, "today", "before", [0, 0], 1),  # a span in the next sentence does not count
        ("word", 1, "bank", "window", [0, 2], 3),
        ("caps", 1, "Initial capital", "word", [1, 2], 3),
        ("suffix2", 1, "lo", "word", [2, 1], 3),
    ],
)
def test_slf_counts_of_a_worked_example(attribute, reach, word, kind, counts, chances):
    tally = tally_of(attribute, reach=reach)
    row = tally.layout.vocabulary.words.strings.index(word)
    assert [each[row].tolist() for each in tally.class_counts(kind)] == [counts, chances]


def test_smoothing_pulls_towards_the_share_of_the_whole_text():
    tally = tally_of()
    shares, row = tally.distribution("word", 2), tally.layout.vocabulary.words.strings.index("oslo")
    assert shares[row] == pytest.approx([(2 + 2 * 0.2) / 5, (1 + 2 * 0.2) / 5])
    assert shares[-1] == pytest.approx([0.2, 0.2])


def test_the_strongest_words_leave_out_the_known_ones():
    tally = tally_of()
    vocabulary = tally.layout.vocabulary
    rows = rankings.strongest(
        tally, "word", 1, 5, vocabulary.rows_of(Words.of(["Bank", "unknown"]))
    )
    assert vocabulary.words.take(rows).strings == ["oslo"]


def test_an_exported_table_reads_back(tmp_path):
    tally, words = tally_of(), Words.of(["Oslo", "in", "unseen"])
    (tmp_path / "table.csv").write_bytes(table_to_csv(tally, 1))
    assert read_table(tmp_path / "table.csv").look_up(words)[1] == pytest.approx(
        tally.lexicon(KINDS, 1).look_up(words)[1], abs=1e-3
    )


def test_vocabulary_counts_stay_exact_when_it_must_be_pruned():
    rng, raw = np.random.default_rng(0), RawText()
    texts = [[f"w{each}" for each in rng.zipf(1.3, 3000)] for _ in range(8)]
    for text in texts:
        raw = raw.plus(Batch.of_tokens([text]))
    vocabulary = vocabulary_of(raw, "word", 2, 10)
    assert vocabulary.counts.tolist() == [
        sum(text.count(word) for text in texts) for word in vocabulary.words.strings
    ]
    assert vocabulary.words.strings[:3] == ["w1", "w2", "w3"]


def test_a_gazetteer_takes_the_longest_entry_within_a_sentence():
    gazetteer = Gazetteer.of("places", ["new york", "New York City", "York"], Tokeniser())
    found = gazetteer.matches(Batch.of_tokens([["NEW", "York", "city", "new"], ["York"]]))
    assert list(zip(found.starts, found.ends, strict=True)) == [(0, 3), (4, 5)]


@pytest.mark.parametrize(
    "content",
    [
        "entry,label\nSan Remo,LOC\nAda,PER\n",
        "My list\r\n\r\nLabel;Entry\r\nLOC;San Remo\r\n;\r\nPER;Ada",
    ],
)
def test_word_lists_in_a_table(tmp_path, content):
    (tmp_path / "lists.csv").write_text(content, newline="")
    assert read_word_lists(tmp_path / "lists.csv") == {"LOC": ["San Remo"], "PER": ["Ada"]}


def test_swapping_keeps_every_context_and_every_labelled_phrase(example):
    def parts(labelled):
        sentences = [labelled.batch.sentence_tokens(each) for each in range(len(labelled.batch))]
        names = []
        for tokens, spans in zip(
            sentences,
            token_spans_of(labelled.spans, labelled.batch, example.train.labels),
            strict=True,
        ):
            for start, end, label, _ in reversed(spans):
                names.append((label, tokens[start:end]))
                tokens[start:end] = [label]
        return sentences, names

    labelled = Labelled.of(example.train, example.train.labels)
    (contexts, names) = parts(labelled)
    (new_contexts, new_names) = parts(with_spans_swapped(labelled, np.random.default_rng(0)))
    assert (new_contexts, sorted(new_names)) == (contexts, sorted(names))
    assert new_names != names


def test_word_vectors_group_words_by_use_and_unseen_ones_by_spelling(model):
    monday, friday, timber, misspelt = model.tagger.features.embeddings[0].look_up(
        Words.of(["monday", "Friday", "timber", "timberr"])
    )
    assert monday @ friday > monday @ timber + 1
    assert misspelt @ timber > misspelt @ monday + 1


@pytest.mark.parametrize(
    "tokenizer",
    [
        {"vocab": {"gé": 0, "##ne": 1, "ne": 2, "x": 3}, "continuing_subword_prefix": "##"},
        {"vocab": {"ĠgÃ©": 0, "ne": 1, "Ġne": 2, "Ġx": 3}},
        {"vocab": [["▁gé", 0], ["ne", 0], ["▁ne", 0], ["▁x", 0]]},
    ],
)
def test_a_word_gets_the_direction_of_its_pretrained_pieces(tmp_path, tokenizer):
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": tokenizer}))
    table = np.array([[1, 0], [0, 1], [1, 1], [-3, -3]], np.float32)
    save_file({"bert.embeddings.word_embeddings.weight": table}, tmp_path / "model.safetensors")
    words = Words.of(["géne", "ne", "x"])
    both, alike, opposite = pretrained_pieces(str(tmp_path), words).look_up(words) / 2
    assert (both @ alike, both @ opposite) == pytest.approx((1, -1), abs=0.01)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        pretrained_pieces(str(tmp_path), Words.of(["a"]))
