"""Which round is kept."""

from slf_app.methods.job import Round


class Keeper:
    def __init__(self) -> None:
        self._untaught, self._taught = -1.0, list[float]()

    def is_best(self, current: Round, held_out: float) -> bool:
        """Whether this round takes the place of the one kept so far."""
        is_best = held_out > self._untaught
        if current.taught:
            self._taught.append(held_out)
        else:
            self._untaught = max(self._untaught, held_out)
        return is_best

    def verdict(self, measure: str) -> str | None:
        """If silver labels were learned from in vain."""
        if not self._taught or max(self._taught) > self._untaught:
            return None
        return (
            f"Teaching did not help: the held-out {measure} is {100 * max(self._taught):.1f} with "
            f"silver labels and {100 * self._untaught:.1f} without, so the untaught tagger is kept."
        )
