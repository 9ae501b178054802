"""A model, and the spans that it finds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from slf_app.model.pipeline import Pipeline


@dataclass(frozen=True, slots=True)
class Span:
    """`text[start:end]` of what was tagged, with the probability that exactly this
    span is right."""

    start: int
    end: int
    label: str
    text: str
    confidence: float


class Model:
    """A trained tagger. Get one from `load`; it may be shared between threads."""

    def __init__(self, pipeline: "Pipeline") -> None:
        self._pipeline = pipeline

    @property
    def labels(self) -> tuple[str, ...]:
        return self._pipeline.labels

    @property
    def card(self) -> dict[str, Any]:
        """The data, options, scores and version that the model was made with."""
        return self._pipeline.card.model_dump(mode="json")

    def tag(self, text: str) -> list[Span]:
        """The spans of a text, with offsets in characters."""
        return self.tag_many([text])[0]

    def tag_many(self, texts: Iterable[str]) -> list[list[Span]]:
        """As `tag` for each text, and much faster than one at a time."""
        listed = _strings(texts, "tag takes a string, and tag_many a list of strings")
        return [
            [
                Span(start, end, label, document.text[start:end], confidence or 0.0)
                for start, end, label, confidence in document.character_spans()
            ]
            for document in self._pipeline.tag_texts([""] * len(listed), listed)
        ]

    def tag_tokens(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """A tag for each token of sentences that are already cut: IOB2, or the token's own tag."""
        listed = list(sentences)
        if str in set(map(type, listed)):
            raise TypeError("tag_tokens takes a list of sentences, each a list of tokens")
        return self._pipeline.tag_tokens(listed)


def _strings(texts: Iterable[str], rule: str) -> list[str]:
    listed = list(texts)
    if isinstance(texts, str) or not all(isinstance(text, str) for text in listed):
        raise TypeError(rule)
    return listed


def load(path: str | PathLike[str]) -> Model:
    """Open a model file. Raises `InputError` if it is missing, damaged or from a later version."""
    from slf_app import stored  # the engine loads here, so that importing the package is instant
    from slf_app.model.pipeline import Pipeline

    return Model(stored.load(Pipeline, Path(path)))
