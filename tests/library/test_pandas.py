"""Texts that come in a Series or a DataFrame."""

import json

import pandas as pd
import pytest
from clinic import CLINIC, fresh_notes, weak_model

import slf_app

NOTES = [text for text, _ in fresh_notes(3)]


@pytest.fixture
def frame():
    return pd.DataFrame({"note": [NOTES[0], None, *NOTES[1:]]}, index=[7, 3, 0, 1])


def test_spans_join_back_to_their_rows_after_dropna(frame):
    spans = weak_model().tag_many(frame["note"].dropna()).to_frame()
    joined = spans.join(frame, on="document")
    assert set(joined["document"]) == {7, 0, 1}
    assert all(row.note[row.start : row.end] == row.text for row in joined.itertuples())


def test_a_missing_value_is_named_by_its_row(frame):
    with pytest.raises(TypeError, match="the row with the index 3"):
        weak_model().redact_many(frame["note"])
    with pytest.raises(TypeError, match="item 1"):
        weak_model().tag_many(frame["note"].tolist())


def test_the_names_of_columns_are_never_taken_for_the_texts(frame):
    model = weak_model()
    for call in (
        model.tag_many,
        model.redact_many,
        lambda given: slf_app.train(CLINIC / "labelled.jsonl", given),
    ):
        with pytest.raises(TypeError, match="whole table"):
            call(frame)
        with pytest.raises(TypeError, match="mapping"):
            call({"first": NOTES[0]})


def test_spans_become_json_and_parquet(tmp_path):
    tagged = weak_model().tag_many(NOTES)
    pd.DataFrame({"spans": tagged.to_dicts()}).to_parquet(tmp_path / "spans.parquet")
    for stored in (
        json.loads(json.dumps(tagged.to_dicts())),
        pd.read_parquet(tmp_path / "spans.parquet")["spans"],
    ):
        assert [[slf_app.Span(**span) for span in each] for each in stored] == tagged
