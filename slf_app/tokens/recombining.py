"""More labelled sentences from the same labels."""

from dataclasses import replace

import numpy as np

from slf_app.compute.ragged import gather, lengths_to_bounds, positions_of
from slf_app.tokens.batch import Batch, Labelled, Spans


def with_spans_swapped(labelled: Labelled, rng: np.random.Generator) -> Labelled:
    """Each span makes way for another of its label (Dai and Adel 2020). A tagger then cannot lean
    on one name having stood in one context."""
    batch, spans = labelled.batch, labelled.spans
    donors = np.empty(len(spans), np.int64)
    donors[np.argsort(spans.labels, kind="stable")] = np.lexsort(
        (rng.random(len(spans)), spans.labels)
    )
    # The stretches between the spans alternate with the spans that come in.
    starts, ends = np.empty((2, 2 * len(spans) + 1), np.int64)
    starts[::2], ends[::2] = np.append(0, spans.ends), np.append(spans.starts, batch.token_count)
    starts[1::2], ends[1::2] = spans.starts[donors], spans.ends[donors]
    edges = lengths_to_bounds(ends - starts)
    growth = lengths_to_bounds((ends - starts)[1::2] - (spans.ends - spans.starts))
    gaps = gather(batch.gaps, starts, ends)
    gaps[edges[1:-1:2]] = batch.gaps[spans.starts]
    swapped = Batch(
        replace(batch.words, ids=gather(batch.words.ids, starts, ends)),
        batch.bounds + growth[np.searchsorted(spans.starts, batch.bounds)],
        gaps,
        {
            name: replace(column, ids=gather(column.ids, starts, ends))
            for name, column in batch.columns.items()
        },
    )
    moved = Spans(edges[1:-1:2].copy(), edges[2::2].copy(), spans.labels)
    unknown = None if labelled.unknown is None else labelled.unknown[positions_of(starts, ends)]
    return Labelled(swapped, moved, unknown, labelled.weights)
