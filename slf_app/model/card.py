"""What a model file says about itself."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from pydantic import Field, JsonValue, SerializationInfo, field_serializer

from slf_app.model.rules.rule import EFFECTS, Rule
from slf_app.stored import Stored

WARNINGS = {
    "raw words": (
        "This model holds words from its labelled data and from the raw text, as hashes that "
        "anyone can test a guessed word against. Do not share it more widely than those texts."
    ),
    "word lists": "Its rules are in it as plain text: whoever has it can read their word lists.",
    "new rules": (
        "The musts or nevers were changed after training. Scores from folds, and the coverage of "
        "redaction, were estimated with the earlier ones: train again to bring them up to date."
    ),
    "transductive": "Transductive: the test text was seen in training, without its labels.",
    "no true score": (
        "This model learned from another model's labels, and was scored on no person's, so it has "
        "no true score. Audit it before you rely on it: check a sample of its output, under "
        "Models, Audit in the app, or by correcting a file for slf evaluate."
    ),
    "no score": (
        "This model was made from a list of names, with no labelled sentence, so it has no score. "
        "Label some text and evaluate it before you rely on it."
    ),
}


def warnings_of(*kinds: str) -> dict[str, str]:
    return {kind: WARNINGS[kind] for kind in kinds}


class Card(Stored):
    workbench_version: str = ""
    labels: tuple[str, ...] = ()
    data: dict[str, JsonValue] = Field(default_factory=dict)
    options: dict[str, JsonValue] = Field(default_factory=dict)
    kept_round: int = 0
    scores: dict[str, dict[str, float | None]] = Field(default_factory=dict)
    """Precision, recall and F1 for each split that was scored."""
    under_changes: dict[str, float] = Field(default_factory=dict)
    """The F1 on a sample of the held-out text: as it is, and written in other ways."""
    caution: float = 0.0
    """The bias on the outside tag: above 0 for more precision, below for more recall."""
    warnings: dict[str, str] = Field(default_factory=dict)
    """By their kinds, which is what code asks for."""

    @field_serializer("warnings")
    def _as_a_list_for_users(self, warnings: dict[str, str], info: SerializationInfo) -> object:
        is_being_stored = info.context is not None
        return warnings if is_being_stored else list(warnings.values())

    @property
    def has_new_rules(self) -> bool:
        return "new rules" in self.warnings

    def with_rules(self, rules: Sequence[Rule], labels: Sequence[str]) -> Self:
        """`labels` are all that the model has with these rules."""
        counts = Counter(each.effect for each in rules)
        counted = {f"{effect}s in its rules": counts[effect] for effect in EFFECTS}
        data = {
            name: value
            for name, value in (self.data | counted).items()
            if name not in counted or value
        }
        warnings = {kind: text for kind, text in self.warnings.items() if kind != "word lists"}
        if any(each.phrase for each in rules):
            warnings |= warnings_of("word lists")
        return self.but(labels=labels, data=data, warnings=warnings)
