"""What became of each gold span, and where each predicted one came from."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from slf_app.evaluation.scores import Mention

CORRECT, MISSED, SPURIOUS = "Correct", "Missed", "Spurious"
WRONG_TYPE, WRONG_BOUNDARY = "Wrong type", "Wrong boundary"
ERROR_KINDS = (MISSED, SPURIOUS, WRONG_TYPE, WRONG_BOUNDARY)


class Outcome(NamedTuple):
    kind: str
    gold: Mention | None
    predicted: Mention | None

    @property
    def extent(self) -> Mention:
        """The text that either side covers, with the gold label where there is one."""
        sides = [each for each in (self.gold, self.predicted) if each]
        return sides[0]._replace(
            start=min(each.start for each in sides), end=max(each.end for each in sides)
        )


def _overlapping(mention: Mention, ordered: Sequence[Mention]) -> Iterator[Mention]:
    position = bisect_left(ordered, (mention.document, mention.end)) - 1
    while position >= 0 and (other := ordered[position]).document == mention.document:
        if other.end <= mention.start:
            return
        yield other
        position -= 1


def outcomes(gold: Sequence[Mention], predicted: Sequence[Mention]) -> list[Outcome]:
    """Each gold span and each predicted one stands in exactly one outcome. Where one span overlaps
    several, those left without a partner are wrong boundaries with one side only."""
    truth, guesses = sorted(gold), sorted(predicted)
    by_edges, paired, found = {each[:3]: each for each in guesses}, set(), []
    for mention in truth:
        if partner := by_edges.get(mention[:3]):
            kind = CORRECT if partner == mention else WRONG_TYPE
        else:
            near = list(_overlapping(mention, guesses))
            kind = WRONG_BOUNDARY if near else MISSED
            partner = next((each for each in near if each not in paired), None)
        paired.add(partner)
        found.append(Outcome(kind, mention, partner))
    for guess in guesses:
        if guess not in paired:
            kind = WRONG_BOUNDARY if any(_overlapping(guess, truth)) else SPURIOUS
            found.append(Outcome(kind, None, guess))
    return found
