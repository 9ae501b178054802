"""The papers' settings, as changes to the default options, and the experiments built from them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from slf_app.errors import InputError, quote
from slf_app.options.labeller import AskingOptions
from slf_app.options.training import TrainOptions


class Preset(NamedTuple):
    title: str
    options: dict[str, Any]


QI: dict[str, Any] = {
    "method": "slf",
    "slf_kinds": ("word",),
    "slf_attributes": ("caps", "suffix3"),
    "slf_values": "shares",
    "respell": False,
}
_QI_NETWORK = QI | {"learner": "window-net"}
_PAPER: dict[str, Any] = {"classic": True, "min_count": 1}
PRESETS = {
    "qi-words": Preset("Qi et al.: network on words", _QI_NETWORK | {"features": "words"}),
    "qi-words-caps": Preset(
        "Qi et al.: network on words and capitals",
        _QI_NETWORK | {"features": "words-caps", "window": 7},
    ),
    "qi-all-lm": Preset(
        "Qi et al.: network, all features, language model", _QI_NETWORK | {"pretrain": 30.0}
    ),
    "qi-genes": Preset(
        "Qi et al.: CRF with clustered boundary SLF",
        QI | {"slf_kinds": ("word", "boundary", "clustered"), "clusters_only": True},
    ),
    "qi-self-training": Preset(
        "Qi et al.: self-training on random sentences",
        _PAPER | {"method": "self-training", "selection": "random", "ratio": 10.0},
    ),
    "kozareva": Preset(
        "Kozareva et al.: 20 seed tokens, 40 iterations",
        _PAPER
        | {
            "method": "two-stage",
            "respell": False,
            "rounds": 40,
            "seed_tokens": 20,
            "seed_spans": 10,
            "seed_choice": "first",
            "pool": 500,
            "growth": 200,
            "class_ratio": (5, 3, 2),
            "repair_pool": False,
            "frequency_source": "test",
            "frequency_reach": "anywhere",
            "voting": "voted",
            "span_growth": 10,
            "selection": "random",
        },
    ),
}

LADDER: dict[str, dict[str, Any]] = {
    "Baseline": {"method": "supervised"},
    "Word SLF": {"method": "slf", "slf_kinds": ("word",)},
    "Boundary SLF": {"method": "slf", "slf_kinds": ("word", "boundary")},
    "Attribute SLF": {"method": "slf", "slf_kinds": ("word", "attribute")},
    "Clustered SLF": {"method": "slf", "slf_kinds": ("word", "boundary", "clustered")},
    "Self-training": PRESETS["qi-self-training"].options,
}
"""The runs that Qi et al. compare, by name."""


def _asks_for_classic(options: TrainOptions, chosen: Mapping[str, Any]) -> bool:
    classic_only = options.but(classic=True).relevant().keys() - options.relevant().keys()
    return not classic_only.isdisjoint(chosen)


def chosen_options(
    preset: str | None, chosen: Mapping[str, Any], say: Callable[[str], None]
) -> TrainOptions:
    """What a user chose, over the preset. A choice that has no effect is pointed out."""
    if preset and preset not in PRESETS:
        raise InputError(f"{quote(preset)} is not a preset. Choose from {', '.join(PRESETS)}.")
    options = TrainOptions.checked(**{**(PRESETS[preset].options if preset else {}), **chosen})
    if "classic" not in chosen and _asks_for_classic(options, chosen):
        options = options.but(classic=True)
    if options.labeller and options.texts and "minutes" in chosen and not options.teacher:
        raise InputError("A labeller's budget is either --minutes or --texts. Leave one out.")
    for name in sorted(chosen.keys() - options.relevant().keys() - {"relabel"}):  # files use that
        flag = TrainOptions.specs()[name].flag
        if name in AskingOptions.specs():
            say(f"{flag} has no effect without {'--url' if options.labeller else '--labeller'}.")
            continue
        say(f"{flag} has no effect with --method {options.method} --learner {options.learner}.")
    return options
