"""A nested run: the method learns each flat layer as it would a flat corpus, and the layers' rounds
are joined into rounds of one tagger."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError
from slf_app.features.slf_table import Table, Tally
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.tagger import FeatureTagger, SequenceTagger
from slf_app.methods.job import Job, Round
from slf_app.methods.recommended import ENOUGH_TOKENS
from slf_app.training.jobs import Setup

_OPENING, _OUTSIDE = 2.0, 0.6


def layering_notes(setup: Setup, train: Corpus) -> Iterator[str]:
    layering = setup.layering
    if layering.count > 1:
        layers = (f"{number}: {words}" for number, words in enumerate(layering.in_words(), 1))
        yield f"The model has {layering.count} layers. {'; '.join(layers)}."
        if left_out := layering.left_out(train):
            yield f"Training spans that fit in no layer, and are not learned from: {left_out:,}."
    elif setup.options.nested:
        yield "No training span overlaps another, so the model is flat."


def joined_round(rounds: Sequence[Round], jobs: Sequence[Job], setup: Setup) -> Round:
    """From a round and a job for each layer."""
    if len(rounds) == 1:
        return rounds[0]
    taggers = [each.tagger for each in rounds if isinstance(each.tagger, SequenceTagger)]
    if len(taggers) < len(rounds):
        raise InputError(
            f"Nesting cannot be used with the classic form of {setup.options.method}, which is "
            "also what runs on very little raw text. Choose the recommended method."
        )
    layers = [each.labelled for each in jobs]
    has_few_labels = layers[0].batch.token_count <= ENOUGH_TOKENS
    if has_few_labels and not setup.layering.groups and isinstance(taggers[0], FeatureTagger):
        taggers = [_nudged(each, not number) for number, each in enumerate(taggers)]
    tables = [each.table for each in rounds if each.table]
    return replace(
        rounds[0],
        tagger=LayeredTagger.of(taggers, layers, setup.layering),
        table=_joined_table(tables) if tables else None,
        additions=[addition for each in rounds for addition in each.additions],
        probes={},
        recount=None,
    )


def _nudged(tagger: SequenceTagger, is_innermost: bool) -> SequenceTagger:
    """With few labels the innermost layer takes many a long span for one without parts, so it is
    nudged towards more and shorter ones. Each layer can be warier, as another may find a span."""
    tag_set, transitions = tagger.tag_set, tagger.transitions.copy()
    opening = np.flatnonzero((tag_set.label_numbers >= 0) & ~tag_set.continuing)
    transitions[:, opening] += _OPENING * is_innermost
    transitions[:, 0] += _OUTSIDE
    return tagger.but(transitions=transitions)


def _joined_table(tables: Sequence[Table]) -> Table:
    """To be shown: each layer's tagger reads its own."""
    alike = zip(*(each.tallies for each in tables), strict=True)
    return tables[0].but(tallies=tuple(map(_joined_tally, alike)))


def _joined_tally(tallies: Sequence[Tally]) -> Tally:
    """A word has each label as often as in the layer where that is most. If it then has more
    labels than occurrences, they share those."""
    joined = tallies[0].but(counts=np.maximum.reduce([each.counts for each in tallies]))
    for kind in joined.layout.kinds:
        counts, chances = joined.class_counts(kind)
        counts[:] = counts * (chances / counts.sum(axis=1).clip(1)).clip(max=1)[:, None]
    return joined
