"""Scoring a round on the dev and test sets, or fold by fold; and which round is kept."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from slf_app.compute.threads import parallel_map
from slf_app.documents.corpus import Corpus
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import Counts, LabelCounts, Predictions, added, f1_of, score, total
from slf_app.evaluation.text_changes import versions
from slf_app.learners.tagger import FeatureTagger
from slf_app.methods.job import Round
from slf_app.model.held_out import HeldOut, bridged
from slf_app.tokens.batch import Batch
from slf_app.tokens.cutting import with_sentences
from slf_app.training.data import VALIDATION
from slf_app.training.preparation import Preparation

MAIN = "model"
"""The series of the whole model. Methods may add series for their parts."""
OUTSIDE_BIASES = [step / 4 for step in range(-8, 13)]

_SAMPLE_CHARS, _SLOW_SAMPLE_CHARS = 60_000, 6_000
_SAMPLE_SENTENCES = 500

Series = dict[str, LabelCounts]

_SHARE_LEFT = 0.2
_FEWEST_RIGHT, _FEWEST_UNCHECKED = 5, 15  # a few unchecked spans may all be mistakes


def _sample(corpus: Corpus, chars: int) -> Corpus:
    """Evenly spread documents. One that is longer than all may be gives its first sentences."""
    step = 1 + sum(len(each.text) for each in corpus.documents) // chars
    documents = []
    for document in corpus.documents[::step]:
        if len(document.text) > chars:
            [document] = with_sentences(replace(corpus, documents=(document,))).documents
            first, *rest = document.sentences
            document = document.excerpt([first, *(each for each in rest if each.end <= chars)])
        documents.append(document)
    return replace(corpus, documents=tuple(documents))


class Scorer:
    """Its methods take the round on all labels, and then those of the folds."""

    def __init__(self, preparation: Preparation) -> None:
        self._preparation, self._labels = preparation, preparation.job.tag_set.labels
        self.splits = {split: [(0, each)] for split, each in preparation.gold_sets.items()}
        """Each split's gold sets, with the number of the round that is scored on each."""
        self._versions: dict[tuple[int, int], dict[str, GoldSet]] = {}
        if preparation.folds:
            self.splits[VALIDATION] = list(enumerate((each for _, each in preparation.folds), 1))

    @cached_property
    def corpora(self) -> dict[str, Corpus]:
        """The sentences that each split's predictions are for."""
        return {
            split: Corpus(
                tuple(document for _, each in gold_sets for document in each.corpus.documents),
                self._preparation.job.tag_set.task,
                gold_sets[0][1].corpus.tokenised,
            )
            for split, gold_sets in self.splits.items()
        }

    def _score_on(
        self, gold_set: GoldSet, current: Round, chain: int
    ) -> tuple[Predictions, Series]:
        pipeline = self._preparation.pipeline(current.tagger, chain)
        found = pipeline.predictions(gold_set)
        series = {MAIN: score(gold_set.corpus, found)}
        for name, probe in current.probes.items():
            gold = gold_set.gold_tokens(self._labels)
            series[name] = probe(gold.batch, gold.spans)
        return found, series

    def score(self, rounds: Sequence[Round]) -> tuple[dict[str, Series], dict[str, Predictions]]:
        """The scores and the predictions, each by split."""
        pairs = [
            (each, rounds[chain], chain) for some in self.splits.values() for chain, each in some
        ]
        outcomes = iter(parallel_map(lambda pair: self._score_on(*pair), pairs))
        series, predictions = {}, dict[str, Predictions]()
        for split, gold_sets in self.splits.items():
            parts = list(islice(outcomes, len(gold_sets)))
            series[split] = {name: added(each[name] for _, each in parts) for name in parts[0][1]}
            predictions[split] = [spans for found, _ in parts for spans in found]
        return series, predictions

    @cached_property
    def _unlabelled_sample(self) -> Batch | None:
        """Never the training text, which even a tagger that has lost a label knows by heart."""
        given, setup = self._preparation, self._preparation.setup
        if given.data.silver is not None:
            return setup.gold_set(_sample(given.data.silver, _SAMPLE_CHARS)).batch
        raw = given.job.raw
        count = min(_SAMPLE_SENTENCES, raw.sentence_count)
        return raw.sample(count, given.job.rng()) if count else None

    def found_by_label(self, latest: Round, series: dict[str, Series]) -> Mapping[str, int]:
        """The right spans in validation, or with nothing held out all spans in unlabelled text.
        Nothing where rounds differ in their labels, since the first ones then only guess."""
        options = self._preparation.setup.options
        if latest.labelled_tokens or options.fine_tunes:
            return {}
        if VALIDATION in series:
            return {label: each.correct for label, each in series[VALIDATION][MAIN].items()}
        if self._unlabelled_sample is None:
            return {}
        spans = latest.tagger.find(self._unlabelled_sample)
        counts = np.bincount(spans.labels, minlength=len(self._labels))
        return dict(zip(self._labels, counts.tolist(), strict=True))

    def held_out(self, rounds: Sequence[Round]) -> HeldOut | None:
        """What redaction chooses its threshold from, if there is anything."""
        parts, numbers = [], dict[str, int]()
        for chain, gold_set in self.splits.get(VALIDATION, ()):
            pipeline = self._preparation.pipeline(rounds[chain].tagger, chain)
            if pipeline.task != "spans":
                return None
            if (probabilities := pipeline.label_probabilities(gold_set.batch)) is not None:
                probabilities = bridged(probabilities, gold_set.batch)
                truth = gold_set.touched_tokens(pipeline.labels)
                documents = [  # by id, since one document's sentences may be in several folds
                    numbers.setdefault(each.id, len(numbers))
                    for each in gold_set.corpus.documents
                    for _ in each.spans
                ]
                parts.append(HeldOut.of(pipeline.labels, truth, probabilities, np.array(documents)))
        return HeldOut.joined(parts) if parts else None

    def under_changes(self, rounds: Sequence[Round]) -> dict[str, float]:
        """The F1 on a sample of the validation text, as it is and written in other ways."""
        parts, counts = self.splits.get(VALIDATION, []), dict[str, list[LabelCounts]]()
        for chain, gold_set in parts if self._preparation.job.tag_set.task == "spans" else ():
            model = self._preparation.pipeline(rounds[chain].tagger, chain)
            is_quick = isinstance(model.tagger.layers[0], FeatureTagger)
            room = _SAMPLE_CHARS if is_quick else _SLOW_SAMPLE_CHARS
            if (chain, room) not in self._versions:
                sample = _sample(gold_set.corpus, room // len(parts))
                self._versions[chain, room] = versions(sample, model.tokeniser)
            for name, text in self._versions[chain, room].items():
                counts.setdefault(name, []).append(score(text.corpus, model.predictions(text)))
        return {name: f1_of(added(each)) for name, each in counts.items()}

    def trade_off(self, rounds: Sequence[Round]) -> dict[float, Counts]:
        """Validation counts at each step from more recall to more precision, if there are any."""
        curve: dict[float, list[Counts]] = {}
        for chain, gold_set in self.splits.get(VALIDATION, ()):
            pipeline = self._preparation.pipeline(rounds[chain].tagger, chain)
            for bias, found in pipeline.predictions_at_each(gold_set, OUTSIDE_BIASES):
                curve.setdefault(bias, []).extend(score(gold_set.corpus, found).values())
        return {bias: total(counts) for bias, counts in curve.items()}


@dataclass(frozen=True, eq=False)
class Result:
    number: int
    rounds: list[Round]
    """The round on all labels, and then those of the folds."""
    series: dict[str, dict[str, LabelCounts]]
    """By split, and then by name."""
    predictions: dict[str, Predictions]
    labelled_tokens: int
    seconds: float
    is_best: bool
    """Whether it is kept in place of the rounds before it."""
    taught: bool = False
    """Whether it learned from a labeller."""

    @property
    def round(self) -> Round:
        return self.rounds[0]

    def f1(self, split: str) -> float:
        return f1_of(self.series[split][MAIN])

    def in_words(self, measure: str) -> str:
        scores = [f"{split} {measure} {100 * self.f1(split):.2f}" for split in self.series]
        labels = self.round.labelled_tokens
        title = f"{labels:,} labelled tokens" if labels else self.round.title
        title = f" ({title})" if title else ""
        return f"Round {self.number}{title}: {', '.join([*scores, f'{self.seconds:.1f} s'])}"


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
