"""What a model file says about itself."""

from pydantic import Field, JsonValue

from slf_app.stored import Stored

RAW_WORDS_WARNING = (
    "This model holds words from its labelled data and from the raw text, as hashes that "
    "anyone can "
    "test a guessed word against. Do not share it more widely than those texts."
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
