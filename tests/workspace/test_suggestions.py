"""Suggestions from a file of predictions, and from a finished model."""

import json
from functools import partial

import pytest
from labelling import Tab, corpus_now, start_project
from making import corpus_of

from slf_app.errors import InputError
from slf_app.formats.reader import read_corpus
from slf_app.workspace.annotating import predictions, suggestions

TEXTS = ("😀 Ada  Ek met Bo.\nThey left for Rome.", "Bo's here.")


def suggested(annotations, suggester):
    items = annotations.containing("")
    return [
        (item.sentence.phrase(span), span.label)
        for item, spans in zip(
            items, suggestions.for_items(annotations, items, suggester), strict=True
        )
        for span in spans
    ]


def imported(annotations):
    return suggested(annotations, lambda items: predictions.suggest(annotations, items))


def test_predictions_are_matched_by_their_text_and_stay_suggestions(workspace, tmp_path):
    annotations = start_project(workspace, *TEXTS, labels=("Person", "Place"))
    records = [
        {"text": "Not ours.", "label": [[0, 3, "Person"]]},
        {"text": TEXTS[0], "label": [[2, 9, "PERSON"], [14, 16, "Pet"], [32, 36, "place"]]},
    ]
    (tmp_path / "model.jsonl").write_text("\n".join(map(json.dumps, records)))
    result = predictions.store(annotations, read_corpus(tmp_path / "model.jsonl").corpus)
    assert result == (2, 1, ["Pet"]) and annotations.project().suggester == "imported"
    assert imported(annotations) == [("Ada Ek", "Person"), ("Rome", "Place")]
    assert not corpus_now(workspace, annotations).sentences
    Tab(annotations).send(annotations.containing("")[0], "join")
    assert imported(annotations) == [("Ada Ek", "Person"), ("Rome", "Place")]


def test_predictions_on_single_sentences_with_other_tokens_replace_the_earlier_ones(workspace):
    annotations = start_project(workspace, *TEXTS)
    predictions.store(annotations, corpus_of("[Bo P] 's here ."))
    predictions.store(annotations, corpus_of("They left for [Ro me L] ."))
    assert imported(annotations) == [("Rome", "L")]


@pytest.mark.parametrize(
    ("text", "cause"), [("[Ada P] ran", "None of this file's texts"), ("[Bo X] 's here .", '"X"')]
)
def test_a_file_that_suggests_nothing_is_refused_with_its_cause(workspace, text, cause):
    with pytest.raises(InputError, match=cause):
        predictions.store(start_project(workspace, *TEXTS), corpus_of(text))


def test_a_model_suggests_what_it_tags_of_the_projects_labels(workspace, model, example):
    texts = [each.text for each in example.test.documents[:20]]
    annotations = start_project(workspace, *texts, labels=("per", "ORG"))
    tokens = [item.sentence.tokens for item in annotations.containing("")]
    tagged = model.tag_corpus(corpus_of(*map(" ".join, tokens)))
    expected = [
        (sentence.phrase(span), span.label.replace("PER", "per"))
        for sentence in tagged.sentences
        for span in sentence.spans
        if span.label in ("PER", "ORG")
    ]
    suggester = partial(suggestions.Remembering(model).suggest, annotations)
    assert len(expected) > 5
    assert suggested(annotations, suggester) == suggested(annotations, suggester) == expected
