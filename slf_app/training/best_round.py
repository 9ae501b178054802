"""Which round of a run is kept."""

from collections import Counter
from collections.abc import Iterator, Mapping

_SHARE_LEFT = 0.2
_FEWEST_RIGHT, _FEWEST_UNCHECKED = 5, 15  # a few unchecked spans may all be mistakes


class BestRound:
    """A held-out part is too small to tell two taught rounds apart, so the later one is kept, as
    long as it beats every untaught round. No gain makes up for a label that is all but lost."""

    def __init__(self, is_scored: bool = True) -> None:
        self._fewest = _FEWEST_RIGHT if is_scored else _FEWEST_UNCHECKED
        self._untaught, self._taught = -1.0, list[float]()
        self._most_found, self._refusals = Counter[str](), list[str]()

    def is_replaced_by(
        self, number: int, held_out: float, taught: bool, found: Mapping[str, int]
    ) -> bool:
        """`found` counts the round's spans by label, always in the same text."""
        is_best = held_out > self._untaught
        lost = [
            f"{label} (from {most:,} spans found to {found.get(label, 0):,})"
            for label, most in sorted(self._most_found.items())
            if most >= self._fewest and found.get(label, 0) <= _SHARE_LEFT * most
        ]
        if is_best and lost:
            self._refusals.append(
                f"Round {number} is not kept, since it wipes out {', '.join(lost)}."
            )
            return False
        if taught:
            self._taught.append(held_out)
        else:
            self._untaught = max(self._untaught, held_out)
        if is_best:
            self._most_found |= Counter(found)
        return is_best

    def notes(self, measure: str) -> Iterator[str]:
        yield from self._refusals
        if self._taught and max(self._taught) <= self._untaught:
            yield (
                f"Teaching did not help: the held-out {measure} is {100 * max(self._taught):.1f} "
                f"with silver labels and {100 * self._untaught:.1f} without, so the untaught "
                "tagger is kept."
            )
