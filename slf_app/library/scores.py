"""Scoring a model or its predictions."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from slf_app.errors import saying_what_to_install
from slf_app.library.corpus import Corpus, LabelledData, corpus_of, read
from slf_app.library.model import Model

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("precision", "recall", "f1", "correct", "predicted", "gold")


@dataclass(frozen=True)
class Scores:
    """Of exact spans, from 0 to 1. With one tag a token, each rate is the accuracy."""

    precision: float
    recall: float
    f1: float
    correct: int
    predicted: int
    gold: int
    by_label: dict[str, "Scores"] = field(default_factory=dict, repr=False)
    overlap: "Scores | None" = field(default=None, repr=False, compare=False)
    """The same, where a span need only touch a gold one of its label. None with one tag a token."""
    left_out: int = field(default=0, repr=False, compare=False)
    """The gold spans that do not count, since they overlap a longer one and the model is flat."""

    @saying_what_to_install()
    def to_frame(self) -> "pd.DataFrame":
        """A row for each label, and a last one, "all", for them together."""
        import pandas as pd

        rows = [*self.by_label.values(), self]
        values = [[getattr(row, name) for name in _COLUMNS] for row in rows]
        return pd.DataFrame(values, pd.Index([*self.by_label, "all"], name="label"), _COLUMNS)

    def _repr_html_(self) -> str:
        from slf_app.evaluation.report import left_out_in_words

        frame = self.to_frame()
        if self.overlap:
            frame["overlap f1"] = self.overlap.to_frame()["f1"]
        note = f"<p>{left_out_in_words(self.left_out)}</p>" * bool(self.left_out)
        return frame.to_html(float_format="{:.4f}".format) + note


def _scores(summary: dict[str, Any]) -> Scores:
    by_label = {label: _scores(each) for label, each in summary.get("labels", {}).items()}
    overlap = None
    if "overlap" in summary:
        labels = {label: each["overlap"] for label, each in summary.get("labels", {}).items()}
        overlap = _scores(summary["overlap"] | {"labels": labels})
    figures = {name: summary[name] for name in _COLUMNS}
    left_out = summary.get("left_out", 0)
    return Scores(**figures, by_label=by_label, overlap=overlap, left_out=left_out)


def evaluate(gold: LabelledData, predicted: Model | LabelledData) -> Scores:
    """Score a model on labelled data, or score predictions for the same text.

    A model gets tokens where the data gives them, and else the untouched text. Nested gold
    spans count if the model or the predictions nest, or if `gold` was read with `nested=True`.
    """
    from slf_app.evaluation.alignment import aligned, unanswered_warnings
    from slf_app.evaluation.gold_set import GoldSet
    from slf_app.evaluation.report import summary
    from slf_app.evaluation.scores import Predictions
    from slf_app.terminal import say

    if isinstance(gold, Model):
        raise TypeError("evaluate takes the labelled data first, and then the model")
    if isinstance(predicted, Model):
        given = read(gold, nested=predicted._pipeline.nests)
        truth = given._content
        pipeline, labels = predicted._pipeline, predicted.labels
        found: Predictions = pipeline.predictions(GoldSet(truth, pipeline.tokeniser))
    else:
        guesses = predicted if isinstance(predicted, Corpus) else corpus_of(predicted, {}, True)
        given = corpus_of(gold, {}, guesses._content.nests)
        truth = given._content
        found, labels = aligned(truth, guesses._content, guesses._name), guesses.labels
        for line in unanswered_warnings(truth, guesses._content, guesses._name):
            say(line)
    if truth.labels and labels and set(labels).isdisjoint(truth.labels):
        say("The predictions share no label with the gold data. Is its tag_column right?")
    left_out = given._whole.label_counts.total() - truth.label_counts.total()
    return _scores(summary(truth, found, left_out))
