"""A model as a spaCy component: `nlp.add_pipe("slf_tagger", config={"path": "names.slf"})`."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from slf_app import stored
from slf_app.documents.spans import CharacterSpan, longest_wins
from slf_app.errors import InputError
from slf_app.model.pipeline import Pipeline

_FILE = "model.slf"
SPANS_KEY = "slf"


@Language.factory(
    "slf_tagger",
    default_config={"path": None},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type", "token.tag"],
)
class SlfTagger:
    """Spans go to `doc.ents`, where they replace any that they overlap; they are also in
    `doc.spans["slf"]`, with their confidences in its `attrs["scores"]`. Tags go to `token.tag_`.
    Of a nested model, `doc.ents` has the outermost spans, and the group has all.

    The model cuts the text in its own way, and spans are widened to spaCy's tokens.
    """

    def __init__(self, nlp: Language, name: str, path: str | None) -> None:
        # A saved pipeline holds the model itself, and must load where the path means nothing.
        self._path = path
        self._model = stored.load(Pipeline, Path(path)) if path and Path(path).exists() else None

    # Not a property: spaCy probes a component's attributes before `from_disk` has loaded it.
    def _loaded(self) -> Pipeline:
        if self._model is None:
            raise InputError(
                f"slf_tagger has no model at {self._path}. Give one: "
                f'config={{"path": "names.slf"}}.'
            )
        return self._model

    @property
    def labels(self) -> tuple[str, ...]:
        return self._model.labels if self._model else ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            tagged = self._loaded().tag_texts([""] * len(batch), [doc.text for doc in batch])
            for doc, document in zip(batch, tagged, strict=True):
                self._annotate(doc, document.spans)
                yield doc

    def _annotate(self, doc: Doc, found: Iterable[CharacterSpan]) -> None:
        scores: dict[Span, float | None] = {}
        for start, end, label, confidence in found:
            if span := doc.char_span(start, end, label, alignment_mode="expand"):
                scores.setdefault(span, confidence)
        if self._loaded().task == "tokens":
            for span in reversed(scores):
                for token in span:
                    token.tag_ = span.label_
            return
        widened = list(scores)
        kept = longest_wins([each.start for each in widened], [each.end for each in widened])
        spans = [widened[at] for at in kept]
        taken = {token.i for span in spans for token in span}
        earlier = [each for each in doc.ents if taken.isdisjoint(range(each.start, each.end))]
        doc.set_ents([*spans, *earlier])
        spans = widened if self._loaded().nests else spans
        doc.spans[SPANS_KEY] = spans
        doc.spans[SPANS_KEY].attrs["scores"] = [scores[span] for span in spans]

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        stored.save(self._loaded(), Path(path) / _FILE)

    def from_disk(self, path: Path, exclude: Iterable[str] = ()) -> Self:
        self._model = stored.load(Pipeline, Path(path) / _FILE)
        return self

    def to_bytes(self, exclude: Iterable[str] = ()) -> bytes:
        return stored.to_bytes(self._loaded())

    def from_bytes(self, data: bytes, exclude: Iterable[str] = ()) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / _FILE).write_bytes(data)
            return self.from_disk(Path(folder))

    # Where processes are spawned, `nlp.pipe` pickles the component. A model in use holds locks.
    def __getstate__(self) -> tuple[str | None, bytes | None]:
        return self._path, self.to_bytes() if self._model else None

    def __setstate__(self, state: tuple[str | None, bytes | None]) -> None:
        self._path, self._model = state[0], None
        if state[1]:
            self.from_bytes(state[1])
