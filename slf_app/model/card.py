"""What a model file says about itself."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from pydantic import Field, JsonValue

from slf_app.model.rules.rule import EFFECTS, Rule
from slf_app.stored import Stored

RAW_WORDS_WARNING = (
    "This model holds words from its labelled data and from the raw text, as hashes that anyone "
    "can test a guessed word against. Do not share it more widely than those texts."
)
RULES_WARNING = "Its rules are in it as plain text: whoever has it can read their word lists."
NEW_RULES_WARNING = (
    "The musts or nevers were changed after training. Scores from folds, and the coverage of "
    "redaction, were estimated with the earlier ones: train again to bring them up to date."
)
TRANSDUCTIVE_WARNING = "Transductive: the test text was seen in training, without its labels."


class Card(Stored):
    workbench_version: str = ""
    labels: tuple[str, ...] = ()
    data: dict[str, JsonValue] = Field(default_factory=dict)
    options: dict[str, JsonValue] = Field(default_factory=dict)
    kept_round: int = 0
    scores: dict[str, dict[str, float | None]] = Field(default_factory=dict)
    """Precision, recall and F1 for each split that was scored."""
    caution: float = 0.0
    """Above 0 for more precision, below for more recall."""
    warnings: tuple[str, ...] = ()

    def with_rules(self, rules: Sequence[Rule], labels: Sequence[str]) -> Self:
        """`labels` are all that the model has with these rules."""
        counts = Counter(each.effect for each in rules)
        counted = {f"{effect}s in its rules": counts[effect] for effect in EFFECTS}
        data = {
            name: value
            for name, value in (self.data | counted).items()
            if name not in counted or value
        }
        warnings = [each for each in self.warnings if each != RULES_WARNING]
        warnings += [RULES_WARNING] * any(each.phrase for each in rules)
        return self.but(labels=labels, data=data, warnings=warnings)
