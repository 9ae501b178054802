"""Self-learned features (Qi et al. 2009, table I): tag the raw text, count how each word was
labelled, and fit again with those shares as features. No example is ever added."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from slf_app.errors import InputError, quote
from slf_app.features.lexicon import COLUMN, Lexicon
from slf_app.features.slf_table import (
    KINDS,
    SlfKind,
    Table,
    Tally,
    TallyShape,
    add_up,
    cluster,
    expand_kinds,
)
from slf_app.features.spelling import ATTRIBUTES
from slf_app.features.vocabulary import vocabulary_of
from slf_app.learners.tagger import Tagger
from slf_app.methods.job import Job, Round
from slf_app.methods.pseudo_labels import with_labels_filled_in
from slf_app.options.methods import SlfOptions, VocabularyOptions
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch


def run(job: Job, options: SlfOptions) -> Iterator[Round]:
    from_labels = options.slf_source == "train"
    text = job.raw.only(job.labelled.batch) if from_labels else job.counted_text
    if not text.shards:
        job.raw.require("SLF")
    attributes = options.slf_attributes if "attribute" in options.slf_kinds else ()
    shapes = tally_shapes(
        job, text, options, attributes, "window" in options.slf_kinds, options.boundary_reach
    )
    tagger = job.fit()
    yield Round(tagger)
    for _ in range(min(1, options.rounds_or(1)) if from_labels else options.rounds_or(5)):
        table = (
            count_labels(job, shapes)
            if from_labels
            else count_predictions(job, tagger, text, shapes)
        )
        table, lexicons = as_features(table, options, job.seed)
        tagger = job.fit(job.features.plus(*lexicons))
        yield Round(tagger, table=table)


def tally_shapes(
    job: Job,
    text: RawText,
    options: VocabularyOptions,
    attributes: Sequence[str],
    window: bool = False,
    reach: int = 1,
) -> list[TallyShape]:
    known = {name: name for name in ATTRIBUTES[2:]} | {
        name: COLUMN + name for name in job.features.columns
    }
    for name in attributes:
        if name not in known and f"column {name}" not in known:
            raise InputError(f"Attributes for SLF: {quote(name)} is not one of {', '.join(known)}.")
    return [
        TallyShape(
            vocabulary=vocabulary_of(text, attribute, options.min_count, options.max_words),
            kinds=KINDS[: 3 + window] if attribute == "word" else KINDS[:1],
            labels=job.tag_set.labels,
            reach=reach,
            window=job.features.window,
        )
        for attribute in [
            "word",
            *(known.get(name) or known[f"column {name}"] for name in attributes),
        ]
    ]


def predicted_cells(tagger: Tagger, shapes: Sequence[TallyShape], batch: Batch) -> list[np.ndarray]:
    """The work of a pass for one shard, on a thread or on a cluster."""
    spans = tagger.find(batch)
    return [shape.cells(batch, spans) for shape in shapes]


def count_predictions(
    job: Job, tagger: Tagger, text: RawText, shapes: Sequence[TallyShape]
) -> Table:
    task = partial(predicted_cells, tagger, shapes)
    return job.checkpoints.step(
        Table,
        (tagger, text.key, shapes),
        lambda: add_up(shapes, text.map(task, "Tagging the raw text")),
    )


def count_labels(job: Job, shapes: Sequence[TallyShape]) -> Table:
    labelled = with_labels_filled_in(job).labelled
    whole = labelled.select(np.flatnonzero(labelled.shares_known() == 1))
    return add_up(shapes, [[each.cells(whole.batch, whole.spans) for each in shapes]])


def as_features(table: Table, options: SlfOptions, seed: int) -> tuple[Table, list[Lexicon]]:
    """The lexicons that the tagger is to read, and the table with any clusters noted in it."""
    kinds, smoothing = expand_kinds(options.slf_kinds), options.smoothing

    def lexicon(tally: Tally, wanted: Sequence[SlfKind]) -> Lexicon:
        if options.slf_values == "shares":
            return tally.lexicon(wanted, smoothing)
        return tally.rooted_lexicon(wanted, smoothing)

    lexicons = [lexicon(tally, ["word"]) for tally in table.tallies[1:]]
    clustered = "clustered" in options.slf_kinds
    if kinds and not (clustered and options.clusters_only):
        lexicons.append(lexicon(table.words, kinds))
    if clustered:
        groups = cluster(table.words.vectors(kinds or ["word"], smoothing), options.clusters, seed)
        lexicons.append(
            Lexicon.of("SLF cluster", table.words.layout.vocabulary.keys, None, groups[:, None])
        )
        table = Table(tallies=table.tallies, clusters=groups[:-1])
    return table, lexicons
