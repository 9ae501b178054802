"""Colours for labels and runs."""

from collections.abc import Iterable, Mapping

# Okabe and Ito's palette, and then some of Paul Tol's: both are made for colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#999933", "#7755cc", "#44aa99", "#aa3377", "#ddcc77", "#997755"),
)
GREY = "#9aa0a6"


def nth_colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def assign(label_sets: Iterable[Iterable[str]], known: Mapping[str, str]) -> dict[str, str]:
    """Colours for the labels that have none: each the one that its own set has used least."""
    colours = dict(known)
    for labels in map(list, label_sets):
        for label in labels:
            if label not in colours:
                used = [colours[each] for each in labels if each in colours]
                colours[label] = min(PALETTE, key=used.count)
    return {label: colour for label, colour in colours.items() if label not in known}
