"""A round, once it is scored."""

from dataclasses import dataclass

from slf_app.evaluation.scores import LabelCounts, Mention, f1_of
from slf_app.methods.job import Round
from slf_app.training.scoring import MAIN


@dataclass(frozen=True, eq=False)
class Result:
    number: int
    rounds: list[Round]
    """The round on all labels, and then those of the folds."""
    series: dict[str, dict[str, LabelCounts]]
    """By split, and then by name."""
    predictions: dict[str, list[Mention]]
    labelled_tokens: int
    seconds: float
    is_best: bool
    """Whether it is kept in place of the rounds before it."""

    @property
    def round(self) -> Round:
        return self.rounds[0]

    def f1(self, split: str) -> float:
        return f1_of(self.series[split][MAIN])

    def in_words(self, measure: str) -> str:
        scores = [f"{split} {measure} {100 * self.f1(split):.2f}" for split in self.series]
        title = f" ({self.round.title})" if self.round.title else ""
        return f"Round {self.number}{title}: {', '.join([*scores, f'{self.seconds:.1f} s'])}"
