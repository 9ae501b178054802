"""A model inside a spaCy pipeline."""

import inspect
import pickle

import pytest
import spacy
from spacy.tokens import Doc, Span

import slf_app
from slf_app import stored

TEXT = (
    "😀 Ms Zorina Quux said that the ferry was safe.\nTrains to Port Zorvale were delayed by snow."
)
NAMES = [("Zorina Quux", "PER"), ("Port Zorvale", "LOC")]


def pipeline_with(path):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("slf_tagger", config={"path": str(path)})
    return pipeline


def names_in(doc):
    return [(" ".join(each.text.split()), each.label_) for each in doc.ents]


@pytest.fixture(scope="module")
def pipeline(model, tmp_path_factory):
    """Its model's file is gone, as on another computer."""
    stored.save(model, path := tmp_path_factory.mktemp("spacy") / "names.slf")
    made = pipeline_with(path)
    path.unlink()
    return made


def test_a_saved_pipeline_holds_the_model(pipeline, tmp_path):
    pipeline.to_disk(tmp_path / "pipeline")
    doc = spacy.load(tmp_path / "pipeline")(TEXT)
    assert names_in(doc) == NAMES
    assert len(doc.spans["slf"].attrs["scores"]) == 2


def test_a_pipeline_sent_as_bytes_holds_the_model(pipeline, tmp_path):
    other = pipeline_with(tmp_path / "gone.slf").from_bytes(
        pipeline.to_bytes(exclude=["tokenizer"])
    )
    assert names_in(other(TEXT)) == NAMES
    assert {"PER", "LOC"} <= set(other.pipe_labels["slf_tagger"])


def test_a_component_without_its_model_complains_only_when_used(tmp_path):
    pipeline = pipeline_with(tmp_path / "gone.slf")
    # spaCy probes attributes in an order that varies by process, so every one must be safe to read.
    assert dict(inspect.getmembers(pipeline.get_pipe("slf_tagger")))["labels"] == ()
    with pytest.raises(slf_app.InputError, match=r"no model at .*gone\.slf"):
        pipeline(TEXT)


def test_white_space_tokens_lie_inside_a_name_but_never_at_its_edge(pipeline):
    doc = pipeline("  " + TEXT.replace(" ", "   "))
    assert sum(token.is_space for token in doc) > 10
    assert names_in(doc) == NAMES
    assert not any(each[0].is_space or each[-1].is_space for each in doc.ents)


def test_a_doc_of_given_words_needs_no_sentence_marks_and_keeps_other_entities(pipeline):
    doc = Doc(pipeline.vocab, ["Trains", "to", "Port", "Zorvale", "were", "delayed", "by", "snow"])
    doc.ents = [Span(doc, 3, 5, "OLD"), Span(doc, 7, 8, "WEATHER")]
    assert names_in(pipeline(doc)) == [("Port Zorvale", "LOC"), ("snow", "WEATHER")]
    assert not doc.has_annotation("SENT_START")


def test_several_processes_give_the_same_names_and_scores(pipeline):
    scores = pipeline(TEXT).spans["slf"].attrs["scores"]
    docs = list(pipeline.pipe([TEXT, "", TEXT, " ", TEXT], n_process=2, batch_size=2))
    assert list(map(names_in, docs)) == [NAMES, [], NAMES, [], NAMES]
    assert list(docs[-1].spans["slf"].attrs["scores"]) == pytest.approx(scores)


def test_a_component_in_use_can_be_sent_to_a_spawned_process(pipeline):
    pipeline(TEXT)
    component = pickle.loads(pickle.dumps(pipeline.get_pipe("slf_tagger")))
    assert names_in(component(pipeline.make_doc(TEXT))) == NAMES
