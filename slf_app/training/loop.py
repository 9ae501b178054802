"""The one consumer of rounds: it scores them, keeps the best and decides when to stop.

Without a dev set the method runs several times in step: on all labels, and without each held-out
fold. The folds give the score of each round, and the run on all labels gives its model.
"""

import pkgutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before threads are limited
from threadpoolctl import threadpool_limits

from slf_app import __version__
from slf_app.compute.threads import parallel_map
from slf_app.documents.corpus import Corpus
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import Counts, Mention, Scores, added, f1_of, score, total
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Round
from slf_app.model.card import RAW_WORDS_WARNING, TRANSDUCTIVE_WARNING, Card
from slf_app.model.pipeline import Pipeline
from slf_app.options.registry import METHODS
from slf_app.options.training import TrainOptions
from slf_app.training.preparation import Data, Resources, prepare_run

VALIDATION, TEST = "held-out", "test"
"""As cards and workspaces store them. Validation is on the dev set, or else on folds."""
CAUTIONS = [step / 4 for step in range(-8, 13)]
MAIN = "model"
"""The series of the whole model. Methods may add series for their parts."""


@dataclass(frozen=True, eq=False)
class Result:
    number: int
    rounds: list[Round]
    """The round on all labels, and then those of the folds."""
    series: dict[str, dict[str, Scores]]
    """By split, and then by name."""
    predictions: dict[str, list[Mention]]
    labelled_tokens: int
    seconds: float
    is_best: bool
    """Whether no round before it did as well on held-out data."""

    @property
    def round(self) -> Round:
        return self.rounds[0]

    def f1(self, split: str) -> float:
        return f1_of(self.series[split][MAIN])

    def in_words(self, measure: str) -> str:
        scores = [f"{split} {measure} {100 * self.f1(split):.2f}" for split in self.series]
        title = f" ({self.round.title})" if self.round.title else ""
        return f"Round {self.number}{title}: {', '.join([*scores, f'{self.seconds:.1f} s'])}"


class Training:
    def __init__(self, data: Data, options: TrainOptions, resources: Resources) -> None:
        self._started, self.data, self.options = time.monotonic(), data, options
        with threadpool_limits(1):
            self.preparation = prepare_run(data, options, resources)
        # Each split's gold_sets, with the number of the chain of rounds that is scored on each.
        self._gold_sets = {
            split: [(0, gold_set)] for split, gold_set in self.preparation.gold_sets.items()
        }
        if self.preparation.folds:
            self._gold_sets[VALIDATION] = list(
                enumerate((gold_set for _, gold_set in self.preparation.folds), 1)
            )

    @cached_property
    def scored_corpora(self) -> dict[str, Corpus]:
        """The sentences that each split's predictions are for."""
        return {
            split: Corpus(
                tuple(
                    document for _, gold_set in gold_sets for document in gold_set.corpus.documents
                ),
                self.data.train.task,
                gold_sets[0][1].corpus.tokenised,
            )
            for split, gold_sets in self._gold_sets.items()
        }

    def notes(self) -> Iterator[str]:
        """What the user should know about how the data was used."""
        job = self.preparation.job
        if self.preparation.left_out:
            yield (
                "Raw sentences left out, since they are dev or test sentences: "
                f"{self.preparation.left_out:,}."
            )
        if self.options.transductive:
            yield TRANSDUCTIVE_WARNING
        if self.data.raw and not self.options.reads_raw_text:
            yield "The supervised method does not read the raw text."
        if self.options.method == "recommended" and not job.raw.shards:
            yield "There is no raw text, so only the labels are learned from. Raw text helps a lot."
        if VALIDATION not in self._gold_sets:
            yield "Nothing is held out for scoring, so the last round is kept."

    def _score_on(
        self, gold_set: GoldSet, current: Round
    ) -> tuple[list[Mention], dict[str, Scores]]:
        labels = self.preparation.job.tag_set.labels
        found = gold_set.mentions(current.tagger.find(gold_set.batch), labels)
        series = {MAIN: score(gold_set.gold, found)}
        for name, probe in current.probes.items():
            gold = gold_set.gold_tokens(labels)
            series[name] = probe(gold.batch, gold.spans)
        return found, series

    def _score(
        self, rounds: list[Round]
    ) -> tuple[dict[str, dict[str, Scores]], dict[str, list[Mention]]]:
        pairs = [
            (gold_set, rounds[chain])
            for gold_sets in self._gold_sets.values()
            for chain, gold_set in gold_sets
        ]
        outcomes = iter(parallel_map(lambda pair: self._score_on(*pair), pairs))
        series, predictions = {}, {}
        for split, gold_sets in self._gold_sets.items():
            parts, mentions, first = [], list[Mention](), 0
            for (_, gold_set), (found, scores) in zip(gold_sets, outcomes, strict=False):
                mentions += (
                    [Mention(first + each[0], *each[1:]) for each in found] if first else found
                )
                first += len(gold_set.corpus.documents)
                parts.append(scores)
            series[split] = {name: added(part[name] for part in parts) for name in parts[0]}
            predictions[split] = mentions
        return series, predictions

    def results(self) -> Iterator[Result]:
        method = pkgutil.resolve_name(METHODS[self.options.method].target)
        jobs = [self.preparation.job, *(job for job, _ in self.preparation.folds)]
        chains: list[Iterator[Round]] = [method(job) for job in jobs]
        stops_early = self.options.relevant().get("stop_early", False)
        best, number, rounds = -1.0, 0, list[Round]()
        while True:
            with threadpool_limits(1):  # our own threads do the sharing out, in fixed pieces
                latest = parallel_map(lambda chain: next(chain, None), chains)
                if latest[0] is None:
                    return
                # A fold may run out of data a round early, and then stands still.
                rounds = [new or rounds[chain] for chain, new in enumerate(latest)]
                series, predictions = self._score(rounds)
            held_out = f1_of(series[VALIDATION][MAIN]) if VALIDATION in series else float(number)
            is_best, best = held_out > best, max(best, held_out)
            tokens = rounds[0].labelled_tokens or self.preparation.job.labelled.batch.token_count
            seconds = time.monotonic() - self._started
            yield Result(number, rounds, series, predictions, tokens, seconds, is_best)
            if stops_early and not is_best and not rounds[0].preparatory:
                return
            number += 1

    def trade_off(self, result: Result) -> dict[float, Counts]:
        """Held-out counts at each step from more recall to more precision, where
        there is a choice."""
        tag_set = self.preparation.job.tag_set
        curve: dict[float, list[Counts]] = {}
        for chain, gold_set in (
            self._gold_sets.get(VALIDATION, ()) if tag_set.task == "spans" else ()
        ):
            tagger = result.rounds[chain].tagger
            if isinstance(tagger, SequenceTagger):
                lattice = tagger.lattice(gold_set.batch)
                for caution in CAUTIONS:
                    tags = lattice.best_tags(tagger.but(caution=caution).path_scores)
                    found = gold_set.mentions(
                        tagger.tag_set.decode(tags, gold_set.batch.bounds), tag_set.labels
                    )
                    curve.setdefault(caution, []).extend(score(gold_set.gold, found).values())
        return {caution: total(counts) for caution, counts in curve.items()}

    def model(self, result: Result) -> Pipeline:
        preparation, job = self.preparation, self.preparation.job
        totals = {split: total(series[MAIN].values()) for split, series in result.series.items()}
        card = {
            "workbench_version": __version__,
            "labels": job.tag_set.labels,
            "data": self.data.names
            | {
                "labelled sentences": len(job.labelled.batch),
                "labelled tokens": result.labelled_tokens,
                "raw tokens": job.raw.token_count,
                "raw sentences left out": preparation.left_out,
            },
            "options": {
                name: list(each) if isinstance(each, tuple) else each
                for name, each in self.options.relevant().items()
            },
            "kept_round": result.number,
            "scores": {
                split: {"precision": each.precision, "recall": each.recall, "f1": each.f1}
                for split, each in totals.items()
            },
            "warnings": (RAW_WORDS_WARNING, *[TRANSDUCTIVE_WARNING] * self.options.transductive),
        }
        return Pipeline.model_validate(
            {
                "tokeniser": preparation.tokeniser,
                "fillers": preparation.fillers,
                "tagger": result.round.tagger,
                "card": Card.model_validate(card),
            }
        )
