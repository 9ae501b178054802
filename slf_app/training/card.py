"""Writing a model's card."""

from collections.abc import Mapping, Sequence

from slf_app.evaluation.scores import total
from slf_app.model.card import RAW_WORDS_WARNING, TRANSDUCTIVE_WARNING, Card
from slf_app.options.training import TrainOptions
from slf_app.training.overlap import Overlap
from slf_app.training.preparation import Preparation
from slf_app.training.result import Result
from slf_app.training.scoring import MAIN, VALIDATION
from slf_app.version import VERSION


def _reach(preparation: Preparation) -> dict[str, float]:
    split = "dev" if VALIDATION in preparation.gold_sets else "training"
    share = preparation.reach
    return {} if share is None else {f"share of {split} spans within reach": round(share, 4)}


def card_of(
    result: Result,
    preparation: Preparation,
    names: Mapping[str, str],
    options: TrainOptions,
    overlaps: Sequence[Overlap],
) -> Card:
    job = preparation.job
    totals = {split: total(series[MAIN].values()) for split, series in result.series.items()}
    model = preparation.pipeline(result.round.tagger)
    card = Card.model_validate(
        {
            "workbench_version": VERSION,
            "data": {
                **names,
                "labelled sentences": len(preparation.train.sentences),
                "labelled tokens": result.labelled_tokens,
                "raw tokens": job.raw.token_count,
                "raw sentences left out": preparation.left_out,
                **_reach(preparation),
                **{f"{each.split} sentences also in training": each.shared for each in overlaps},
            },
            "options": {
                name: list(each) if isinstance(each, tuple) else each
                for name, each in options.relevant().items()
            },
            "kept_round": result.number,
            "scores": {
                split: {"precision": each.precision, "recall": each.recall, "f1": each.f1}
                for split, each in totals.items()
            },
            "warnings": (
                RAW_WORDS_WARNING,
                *[TRANSDUCTIVE_WARNING] * options.transductive,
                *(each.in_words() for each in overlaps if each.is_large),
            ),
        }
    )
    return card.with_rules(model.rules, model.labels)
