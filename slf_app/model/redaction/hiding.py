"""Which places to hide, and those that a person should check."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from slf_app.documents.corpus import Corpus, Document
from slf_app.model.fused.engine import Scored
from slf_app.model.held_out import bridged
from slf_app.model.pipeline import Pipeline
from slf_app.model.profile import InputCheck
from slf_app.model.redaction.mentions import mentions
from slf_app.model.rules.overrides import Overrides, TextSpans, strongest_wins
from slf_app.model.rules.rule import Rules, Search
from slf_app.model.stages import Ruling, Stage
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.gaps import NEW_LINE
from slf_app.tokens.tokeniser import Tokenised

_SETTLED = 0.9
_BELOW_THE_THRESHOLD = 100  # how many times less likely a visible word may be, and still be listed
_MOST = 200


class Risks(NamedTuple):
    """For each token, the probability that it is in a span to hide, and the likeliest label."""

    probabilities: np.ndarray
    labels: np.ndarray

    def runs(self, chosen: np.ndarray, batch: Batch) -> Spans:
        """Neighbours among the chosen tokens are one span, as far as a line and a sentence go.
        Each has the label and the probability of its likeliest token."""
        joined = chosen & np.roll(chosen, 1) & (batch.gaps < NEW_LINE)
        joined[batch.bounds[:-1]] = False
        starts = np.flatnonzero(chosen & ~joined)
        ends = np.flatnonzero(chosen & ~np.roll(joined, -1)) + 1
        pairs = zip(starts.tolist(), ends.tolist(), strict=True)
        peaks = np.array([a + self.probabilities[a:b].argmax() for a, b in pairs], np.int64)
        return Spans(starts, ends, self.labels[peaks], self.probabilities[peaks])


class Hiding(Pipeline):
    """A model whose spans are the places to hide, so it tags whatever any model can."""

    kept: tuple[str, ...] = ()
    threshold: float | None = None
    """Tokens as likely as this are hidden too, though the model tags no span there."""
    watches_input: bool = True
    """Whether it counts what it reads, to tell if that is unlike the training text."""

    @classmethod
    def by(
        cls,
        model: Pipeline,
        kept: Sequence[str] = (),
        threshold: float | None = None,
        more: Sequence[Search] = (),
    ) -> Self:
        """Rules for a kept label are left out, so that they shield nothing."""
        stages: list[Stage] = [stage for stage in model.stages if not isinstance(stage, Ruling)]
        if searches := [each for each in (*model.searches, *more) if each.label not in kept]:
            stages.append(Ruling(rules=Rules(searches=tuple(searches), tokeniser=model.tokeniser)))
        return cls(
            stages=tuple(stages),
            card=model.card,
            profile=model.profile,
            kept=tuple(kept),
            threshold=threshold,
        )

    @cached_property
    def check(self) -> InputCheck:
        return self.input_check()

    @cached_property
    def _to_hide(self) -> np.ndarray:
        return np.array([label not in self.kept for label in self.labels])

    def risks(self, batch: Batch, musts: bool = True, scored: Scored | None = None) -> Risks | None:
        probabilities = self.label_probabilities(batch, musts, scored)
        if probabilities is None:
            return None
        probabilities = bridged(probabilities, batch) * self._to_hide
        return Risks(probabilities.sum(axis=1).clip(max=1), probabilities.argmax(axis=1))

    def places(self, texts: Sequence[str], records: Sequence[int]) -> list[TextSpans]:
        """`records` has the number of each text's record, within which a name is sought again."""
        if self.threshold is not None and self.fused and (read := self.fused.with_scores(texts)):
            return self._places(texts, records, *read)
        return self._places(texts, records, *self.cut_and_tag(texts, confidence=False))

    def _places(
        self,
        texts: Sequence[str],
        records: Sequence[int],
        cut: Tokenised,
        tagged: Spans,
        scored: Scored | None = None,
    ) -> list[TextSpans]:
        if self.watches_input:
            self.check.add(cut.batch, len(tagged))
        tagged = tagged.take(self._to_hide[tagged.labels])
        found = cut.character_spans(tagged, self.labels)
        overrides = Overrides(texts, self.searches) if self.searches else None
        claims = [list(spans) for spans in found]
        sure = overrides.overrule(found, False) if overrides else found
        for owner, span in mentions(texts, sure, records, self.check.new_words):
            claims[owner].append(span)
        for own in claims:
            own.sort(key=lambda span: span.start - span.end)
        if self.threshold is not None and (risks := self.risks(cut.batch, False, scored)):
            untagged = tagged.token_labels(cut.batch.token_count, -1) < 0
            if (chosen := untagged & (risks.probabilities >= self.threshold)).any():
                doubtful = cut.character_spans(risks.runs(chosen, cut.batch), self.labels)
                claims = [[*own, *more] for own, more in zip(claims, doubtful, strict=True)]
        places = list(map(strongest_wins, texts, claims))
        return overrides.overrule(places, False) if overrides else places

    def _ruled_in_text(
        self, texts: Sequence[str], cut: Tokenised, tagged: Spans, confidence: bool
    ) -> list[TextSpans]:
        return self._places(texts, range(len(texts)), cut, tagged)

    def spans_of(self, texts: Sequence[str]) -> list[TextSpans]:
        return self.places(texts, range(len(texts)))

    def tag_corpus(self, corpus: Corpus, confidence: bool = True) -> Corpus:
        """Given tokens are hidden whole."""
        marked = self._with_spans_in_text(corpus, False)
        if not corpus.tokenised:
            return marked
        return replace(marked, documents=tuple(map(_in_tokens, marked.documents)))


def _in_tokens(document: Document) -> Document:
    spans = (
        sentence.span(first, last, span.label)
        for sentence, own in zip(document.sentences, document.by_sentence(), strict=True)
        for span in own
        for first, last in [sentence.token_range(span.start, span.end)]
        if first < last
    )
    return document.with_spans(strongest_wins(document.text, spans))


class Doubt(NamedTuple):
    document: int
    start: int
    end: int
    label: str
    probability: float
    """Of being in a span that should be hidden."""


class Doubts(NamedTuple):
    visible: list[Doubt]
    """The likeliest miss first."""
    hidden: list[Doubt]
    """The likeliest false alarm first."""


def doubts_in(marked: Sequence[Document], hiding: Hiding) -> Doubts | None:
    """`marked` are documents as `hiding` tags them. None if it gives no probabilities."""
    places = Labelled.of(Corpus(tuple(marked)), hiding.labels, hiding.tagger.columns)
    batch = places.batch
    if (risks := hiding.risks(batch)) is None:
        return None
    owners = np.arange(len(marked)).repeat([len(each.sentences) for each in marked])
    sentences = [sentence for each in marked for sentence in each.sentences]

    def bounds(first: int, last: int) -> tuple[int, int]:
        number = int(batch.bounds.searchsorted(first, "right")) - 1
        opening = batch.bounds[number]
        return sentences[number].span(first - opening, last - opening, "")[:2]

    def ranked(chosen: np.ndarray, sign: int) -> list[Doubt]:
        runs = risks.runs(chosen, batch)
        assert runs.confidences is not None
        return [
            Doubt(
                int(owners[batch.sentence_of(runs.starts[run])]),
                *bounds(runs.starts[run], runs.ends[run]),
                hiding.labels[runs.labels[run]],
                float(runs.confidences[run]),
            )
            for run in np.argsort(sign * runs.confidences, kind="stable")[:_MOST]
        ]

    is_hidden = places.spans.token_labels(batch.token_count, -1) >= 0
    least = (hiding.threshold or _SETTLED) / _BELOW_THE_THRESHOLD
    return Doubts(
        ranked(~is_hidden & (risks.probabilities >= least), -1),
        ranked(is_hidden & (risks.probabilities < _SETTLED), 1),
    )
