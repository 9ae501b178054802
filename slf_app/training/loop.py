"""The one consumer of rounds: it scores them, keeps the best and decides when to stop.

Without a dev set the method runs several times in step: on all labels, and without each held-out
fold. The folds give the score of each round, and the run on all labels gives its model."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before threads are limited
from threadpoolctl import threadpool_limits

from slf_app.compute.threads import parallel_map
from slf_app.evaluation.scores import LabelCounts, f1_of, measure_of, score, total
from slf_app.files import user_cache
from slf_app.methods.fine_tuned import fetched, transformer_rounds
from slf_app.methods.job import Round
from slf_app.methods.labellers import Student, Students, taught_rounds
from slf_app.model.card import WARNINGS, Card, warnings_of
from slf_app.model.pipeline import Pipeline
from slf_app.model.profile import TextProfile
from slf_app.options.methods import VocabularyOptions
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import FineTuningOptions
from slf_app.raw.cluster import mapper_for
from slf_app.training.data import VALIDATION, Data, Overlap, overlaps
from slf_app.training.layers import joined_round
from slf_app.training.model_labels import labeller_predictions
from slf_app.training.preparation import Preparation, Resources, prepare_run
from slf_app.training.scoring import MAIN, BestRound, Result, Scorer
from slf_app.version import VERSION

T = TypeVar("T")
_USUAL_SHARE_FOUND = 0.5  # on the low side, for a run that holds nothing out
_ROUNDS_ON_A_SCREEN = 15


def _in_step(chains: list[Iterator[T]], mapping: Callable = parallel_map) -> Iterator[list[T]]:
    rounds = list[T]()
    while (latest := list(mapping(lambda chain: next(chain, None), chains)))[0]:
        # A fold or a layer may run out of data a round early, and then stands still.
        rounds = [new or rounds[chain] for chain, new in enumerate(latest)]
        yield rounds


class Training:
    def __init__(self, data: Data, options: TrainOptions, resources: Resources) -> None:
        self._started, self.data, self.options = time.monotonic(), data, options
        with threadpool_limits(1):
            self.preparation = prepare_run(data, options, resources)
            self._layers = self.preparation.by_layer()
        self.scorer = Scorer(self.preparation)
        self.overlaps = overlaps(self.preparation.data, options)

    def notes(self) -> Iterator[str]:
        """What the user should know about how the data was used."""
        job = self.preparation.job
        yield from self.preparation.notes
        yield from (each.in_words() for each in self.overlaps)
        if self.preparation.left_out:
            yield (
                "Raw sentences left out, since they are dev or test sentences: "
                f"{self.preparation.left_out:,}."
            )
        if self.options.transductive:
            yield WARNINGS["transductive"]
        if self.data.raw and not self.options.reads_raw_text:
            yield f"The {self.options.method} method does not read the raw text."
        if self.options.reads_raw_text and not (job.raw.shards or self.options.teacher):
            yield "There is no raw text, so only the labels are learned from. Raw text helps a lot."
        if VALIDATION not in self.scorer.splits and self.preparation.data.has_gold:
            yield "Nothing is held out for scoring, so the last round is kept."

    @property
    def measure(self) -> str:
        return measure_of(self.preparation.train.task)

    def closing_notes(self) -> Iterator[str]:
        """What is known only after the last round."""
        labellers = (each for layer in self._layers for each in layer.labellers)
        yield from dict.fromkeys(note for each in labellers for note in each.notes)
        yield from self._best.notes(self.measure)
        for split, scores in self.labeller_scores.items():
            yield f"The labeller's own {split} F1 is {100 * f1_of(scores):.2f}."
        if inquiry := self.preparation.inquiry:
            yield from inquiry.asker.usage.in_words()
        if _has_no_true_score(self.preparation):
            yield WARNINGS["no true score"]

    @cached_property
    def labeller_scores(self) -> dict[str, LabelCounts]:
        """By split, on just the sentences that its student is scored on, if that is wanted."""
        inquiry, labels = self.preparation.inquiry, self.preparation.setup.tag_set.labels
        if not (inquiry and self.options.score_labeller):
            return {}
        return {
            split: score(
                gold, labeller_predictions(inquiry.asker, gold, labels, self.options.nested)
            )
            for split, gold in self.scorer.corpora.items()
        }

    def _fast_rounds(self, layer: Preparation) -> Iterator[tuple[list[Round], bool]]:
        """The method's and then the labellers', with one round for each job, and whether they are
        taught."""
        run, own = self.options.method_traits.function(), self.options.of_method()
        jobs = layer.jobs
        for last in _in_step([run(job, own) for job in jobs]):
            yield last, False
        if labellers := layer.labellers:
            vocabulary = self.options.part(VocabularyOptions)
            students = Students(
                [
                    Student(*each, vocabulary, layer.data.has_gold)
                    for each in zip(jobs, last, strict=True)
                ]
            )
            for rounds in taught_rounds(students, labellers):
                yield rounds, True

    def _joined(self, by_layer: Sequence[Sequence[Round]]) -> list[Round]:
        """A round for each job, from one for each layer and job."""
        jobs = zip(*(layer.jobs for layer in self._layers), strict=True)
        pairs = zip(zip(*by_layer, strict=True), jobs, strict=True)
        return [joined_round(*pair, self.preparation.setup) for pair in pairs]

    def _rounds(self) -> Iterator[tuple[list[Round], bool]]:
        for latest in _in_step(list(map(self._rounds_of, self._layers)), map):
            yield self._joined([rounds for rounds, _ in latest]), latest[0][1]

    def _rounds_of(self, layer: Preparation) -> Iterator[tuple[list[Round], bool]]:
        jobs = layer.jobs
        if not self.options.fine_tunes:
            yield from self._fast_rounds(layer)
            return
        # First, so that a wrong name costs no time.
        encoder = fetched(str(self.options.pretrained), jobs[0])
        [(last, _)] = deque(self._fast_rounds(layer), 1)
        yield transformer_rounds(encoder, jobs, last, self.options.part(FineTuningOptions)), False

    def results(self) -> Iterator[Result]:
        waiting, self._best = self._rounds(), BestRound(VALIDATION in self.scorer.splits)
        stops_early = self.options.relevant().get("stop_early") and not self.preparation.labellers
        for number in count():
            with threadpool_limits(1):  # our own threads do the sharing out, in fixed pieces
                if not (latest := next(waiting, None)):
                    return
                rounds, taught = latest
                series, predictions = self.scorer.score(rounds)
                found = self.scorer.found_by_label(rounds[0], series)
            held_out = f1_of(series[VALIDATION][MAIN]) if VALIDATION in series else float(number)
            is_best = self._best.is_replaced_by(number, held_out, taught, found)
            tokens = rounds[0].labelled_tokens or self.preparation.job.labelled.batch.token_count
            seconds = time.monotonic() - self._started
            self._last = Result(
                number, rounds, series, predictions, tokens, seconds, is_best, taught
            )
            yield self._last
            if stops_early and not is_best and not rounds[0].preparatory:
                return

    def run(
        self, say: Callable[[str], None], keep: Callable[[Result], None] | None = None
    ) -> Result:
        """To the end, with a line for each note and round. Returns the best round."""
        for note in self.notes():
            say(note)
        for result in self.results():
            if keep:
                keep(result)
            say(result.in_words(self.measure))
            if result.is_best:
                best = result
        for overlap in self.overlaps:
            if overlap.is_large and result.number >= _ROUNDS_ON_A_SCREEN:  # it has scrolled away
                say(overlap.in_words())
        for note in self.closing_notes():
            say(note)
        return best

    def model(self, result: Result) -> Pipeline:
        card = card_of(result, self.preparation, self.data.names, self.options, self.overlaps)
        card = card.but(under_changes=self.scorer.under_changes(result.rounds))
        held_out = self.scorer.held_out(result.rounds)
        model = self.preparation.pipeline(result.round.tagger)
        return model.but(card=card, held_out=held_out, profile=self._profile(result, model))

    def _profile(self, result: Result, model: Pipeline) -> TextProfile | None:
        """A tagger with few labels finds fewer spans than there are, also in text like its own."""
        job, share = self.preparation.job, _USUAL_SHARE_FOUND
        if VALIDATION in result.series:
            counts = total(result.series[VALIDATION][MAIN].values())
            share = min(counts.predicted / max(counts.gold, 1), 1)
        spans = share * len(job.labelled.spans) * (job.tag_set.task == "spans")
        return TextProfile.of(job.labelled.batch, job.units, spans, model.raw_words)

    def teacher(self) -> Pipeline | None:
        """After the last round: the teacher as a model with scores of its own, if it is wanted."""
        by_layer = [
            [Round(each) for some in layer.labellers for each in some.taggers]
            for layer in self._layers
        ]
        rounds = self._joined(by_layer) if all(by_layer) else []
        if not (rounds and self.options.keep_teacher):
            return None
        return self.model(replace(self._last, rounds=rounds, series=self.scorer.score(rounds)[0]))


class Trained(NamedTuple):
    model: Pipeline
    best: Result
    teacher: Pipeline | None


def train_here(
    data: Data,
    options: TrainOptions,
    say: Callable[[str], None],
    scheduler: str | None = None,
    checkpoints: Path | None = None,
) -> Trained:
    """A run outside any workspace, with the user's own cache."""
    with mapper_for(scheduler) as mapper:
        training = Training(data, options, Resources(user_cache(), checkpoints, mapper))
        best = training.run(say)
    return Trained(training.model(best), best, training.teacher())


def _reach(preparation: Preparation) -> dict[str, float]:
    split = "dev" if VALIDATION in preparation.gold_sets else "training"
    share = preparation.reach
    return {} if share is None else {f"share of {split} spans within reach": round(share, 4)}


def _has_no_true_score(preparation: Preparation) -> bool:
    data = preparation.data
    learns_silver = preparation.inquiry or data.silver is not None or not data.has_gold
    return bool(learns_silver) and not (preparation.gold_sets or preparation.folds)


def _model_labelled(preparation: Preparation) -> dict[str, int]:
    counts, inquiry = dict[str, int](), preparation.inquiry
    if not preparation.data.has_gold:
        counts = {"labelled sentences": 0, "labelled tokens": 0}
        if not (inquiry and inquiry.stands_in):
            counts["model-labelled sentences"] = len(preparation.train.sentences)
    if inquiry:
        counts["texts that the labeller labelled"] = len(inquiry.corpus().documents)
        counts["texts that it failed on"] = sum(not each.annotated for each in inquiry.documents)
    return counts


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
                **_model_labelled(preparation),
                "raw tokens": job.raw.token_count,
                "raw sentences left out": preparation.left_out,
                **_reach(preparation),
                **{
                    f"{name} spans left out": count
                    for name, count in preparation.data.spans_left_out.items()
                },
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
            "warnings": warnings_of("raw words", *["transductive"] * options.transductive)
            | warnings_of(*["no true score"] * _has_no_true_score(preparation))
            | {f"{each.split} overlap": each.in_words() for each in overlaps if each.is_large},
        }
    )
    return card.with_rules(model.rules, model.labels)
