"""Label Studio's protocol for an ML backend, as its release 1.23 speaks it.

It calls /health and /setup before every /predict, and reports each annotation to /webhook.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from xml.etree import ElementTree

from pydantic import BaseModel, Field

from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError, quote
from slf_app.formats.objects.paths import key_and_value_at

_UNNAMED_FIELD = "$undefined$"  # where it keeps a text that was imported from a plain file
_USUAL_CONFIG = '<View><Labels name="label" toName="text"/><Text name="text" value="$text"/></View>'


class StudioSetup(BaseModel):
    label_config: str | None = Field(None, alias="schema")


class StudioTask(BaseModel):
    data: dict[str, Any]


class StudioPredict(BaseModel):
    tasks: list[StudioTask]
    label_config: str | None = None


def _parsed(config: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(config)
    except ElementTree.ParseError as error:
        raise InputError(f"The labeling config is not XML ({error}). Correct it.") from None


def _label_names(control: ElementTree.Element, labels: Sequence[str]) -> dict[str, str]:
    """Label Studio refuses a whole batch of predictions for one label that its project lacks."""
    offered = {}
    for choice in control.iter("Label"):
        value, alias = choice.get("value", ""), choice.get("alias", "")
        for name in (value, alias, *choice.get("predicted_values", "").split(",")):
            offered[name.strip().casefold()] = alias or value
    if not offered:  # the project's labels come with its tasks
        return {label: label for label in labels}
    return {label: offered[label.casefold()] for label in labels if label.casefold() in offered}


@dataclass(frozen=True)
class LabelConfig:
    """Where a project wants its spans."""

    from_name: str
    to_name: str
    field: str
    labels: dict[str, str]
    """The project's name for each of the model's labels that it has."""

    @classmethod
    def of(cls, config: str | None, labels: Sequence[str]) -> Self:
        view = _parsed(config or _USUAL_CONFIG)
        texts = {each.get("name"): each for each in view.iter("Text")}
        for control in view.iter("Labels"):
            text, names = texts.get(control.get("toName")), _label_names(control, labels)
            if text is not None and text.get("valueType") != "url" and names:
                field = text.get("value", "").removeprefix("$")
                return cls(control.get("name", ""), text.get("name", ""), field, names)
        raise InputError(
            "The labeling config needs <Labels> for a <Text> that is in the task itself, with "
            f"some of the model's labels: {', '.join(labels)}."
        )

    def text_of(self, task: StudioTask) -> str:
        _, text = key_and_value_at(task.data, self.field)
        text = task.data.get(_UNNAMED_FIELD) if text is None else text
        if not isinstance(text, str):
            raise InputError(f"A task has no text under {quote(self.field)}. Check its data.")
        return text

    def prediction(self, text: str, spans: Sequence[CharacterSpan], version: str) -> dict[str, Any]:
        """Its score is that of its least sure span, so that sorting by it puts doubts first."""
        regions: list[dict[str, Any]] = [
            {
                "id": f"slf-{number}",
                "from_name": self.from_name,
                "to_name": self.to_name,
                "type": "labels",
                "score": confidence or 0.0,
                "value": {
                    "start": start,
                    "end": end,
                    "text": text[start:end],
                    "labels": [self.labels[label]],
                },
            }
            for number, (start, end, label, confidence) in enumerate(spans)
            if label in self.labels
        ]
        score = min((each["score"] for each in regions), default=1.0)
        return {"result": regions, "score": score, "model_version": version}
