"""Suggestions from a file of predictions, and from a finished model."""

import json
from functools import partial

import pytest
from labelling import Tab, corpus_now, rename, start_project
from making import corpus_of

import slf_app
from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError
from slf_app.formats.reader import read_corpus
from slf_app.workspace.annotating import from_names, learning, predictions, suggestions

TEXTS = ("😀 Ada  Ek met Bo.\nThey left for Rome.", "Bo's here.")


def suggested(annotations, suggester):
    items = annotations.containing("")
    documents = annotations.bare_documents(item.stored.document for item in items)
    return [
        (documents[item.stored.document].text[span.start : span.end], span.label)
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
    assert result == (2, 1, ["Pet"], 0) and annotations.project().suggester == "imported"
    assert imported(annotations) == [("Ada  Ek", "Person"), ("Rome", "Place")]
    assert not corpus_now(workspace, annotations).sentences
    Tab(annotations).send(annotations.containing("")[0], "join")
    assert imported(annotations) == [("Ada  Ek", "Person"), ("Rome", "Place")]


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


def test_suggestions_keep_their_characters_through_edits_joins_and_renames(workspace):
    text = "Ada came. Bo left for anti-Rome folk. It rained."
    annotations, spans = start_project(workspace, text), [(0, 3, "P"), (4, 12, "L"), (27, 31, "L")]
    predictions.store(
        annotations,
        Corpus(
            (Document("", text, tuple(CharacterSpan(*each) for each in spans)),), tokenised=False
        ),
    )
    assert imported(annotations) == [("Ada", "P"), *[("came. Bo", "L")] * 2, ("Rome", "L")]
    tab, first = Tab(annotations), annotations.containing("")[0]
    tab.send(first, offered=[(0, 3, 1), (4, 12, 2)], pending=[(4, 12, 2)])  # deletes the first
    tab.send(first, "join")
    rename(annotations, L="Place")
    assert imported(annotations) == [("came. Bo", "Place"), ("Rome", "Place")]


def test_a_model_suggests_what_it_tags_and_is_asked_once(workspace, model, example, monkeypatch):
    texts = [each.text for each in example.test.documents[:20]]
    annotations = start_project(workspace, *texts, labels=("per", "ORG"))
    tagged = [(span.text, span.label) for text in texts for span in slf_app.Model(model).tag(text)]
    assert {label for _, label in tagged} > {"PER", "ORG"}

    def as_named(**names):
        return [(phrase, names[label]) for phrase, label in tagged if label in names]

    suggester = partial(suggestions.Remembering(model).suggest, annotations)
    assert suggested(annotations, suggester) == as_named(PER="per", ORG="ORG")
    monkeypatch.setattr(learning, "_found_in", None)
    rename(annotations, per="Person")
    assert suggested(annotations, suggester) == as_named(PER="Person", ORG="ORG")


def test_the_tagger_from_names_follows_its_labels_even_when_they_swap_names(workspace):
    annotations = start_project(workspace, "Ada left.")
    rename(annotations, P="L", L="P")
    starter = partial(
        from_names.renamed, annotations.project(), lambda _: [(CharacterSpan(0, 3, "P"),)]
    )
    assert suggested(annotations, starter) == [("Ada", "L")]
