"""The steps from emissions to spans in characters: `SequenceTagger.find`, for each layer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from slf_app.compute.kernel import routine_step
from slf_app.compute.routine import Bundle, Step
from slf_app.learners.chain import Chain
from slf_app.learners.lattice import loop_hints, path_scratch, write_path
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.mentions import ballot, count_votes, weigh_votes
from slf_app.learners.posterior import sum_scratch, write_probabilities
from slf_app.learners.tagger import SequenceTagger, Tagger
from slf_app.model.fused.desk import CONFIDENCE, LONG_DOCUMENT, NESTS, PIECES, Room
from slf_app.model.respelling import write_pieces
from slf_app.tokens.batch import Spans
from slf_app.tokens.sentence_ends import LONGEST_SENTENCE
from slf_app.tokens.tag_set import write_spans
from slf_app.tokens.words import character_tables


@routine_step
def _find_paths(own: Any, desk: Any) -> int:
    (onward, backward, shortcuts), bounds = own.chain, desk.seen_bounds
    scores, hint, best, tags = own.emissions, own.runs_hint, own.best, desk.tags
    for sentence in range(desk.seen_sentences):
        if not desk.is_settled[sentence]:
            at, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
            write_path(scores, at, length, hint, onward, backward, shortcuts, None, best, tags)
    return 0


@routine_step
def _add_votes(own: Any, desk: Any) -> int:
    """A sentence that gets no vote keeps its path, unless the second pass has a bias."""
    ids, bounds = desk.seen_ids[: desk.seen_count], desk.seen_bounds[: desk.seen_sentences + 1]
    labels, numbers, emissions = own.labels[: len(ids)], own.label_numbers, own.emissions
    for token in range(len(ids)):
        labels[token] = numbers[desk.tags[token]]
    types = desk.word_keys, desk.initials, desk.capitals
    count_votes(types, own.classes, ids, bounds, desk.seen_gaps, labels, own.votes)
    weigh_votes(own.votes, labels, own.weights)
    is_voted, added = own.votes[0], own.votes[1]
    for sentence in range(len(bounds) - 1):
        desk.is_settled[sentence] = not own.has_bias
        for token in range(bounds[sentence], bounds[sentence + 1]):
            if is_voted[token]:
                desk.is_settled[sentence] = False
                for tag in range(len(numbers)):
                    emissions[token, tag] += added[token, numbers[tag]]
    return 0


@routine_step
def _add_links(own: Any, desk: Any) -> int:
    found, tags, emissions, link = desk.found, desk.rows, own.emissions, own.link
    for token in range(desk.seen_count):
        tags[token], desk.is_settled[token] = 0, False
    for span in range(desk.first_found, desk.found_count):
        start, end = found[0, span], found[1, span]
        for token in range(start, end):
            tags[token] = own.tags[found[2, span], 2 * (token == start) + (token == end - 1)]
    for token in range(desk.seen_count):
        for tag in range(link.shape[1]):
            emissions[token, tag] += link[tags[token], tag]
    return 0


@routine_step
def _find_spans(own: Any, desk: Any) -> int:
    """They follow those of the layers before."""
    first, bounds = desk.found_count, desk.seen_bounds[: desk.seen_sentences + 1]
    count = write_spans(desk.tags, bounds, own.tag_set, desk.layer_spans)
    for row in range(3):
        for span in range(count):
            desk.found[row, first + span] = desk.layer_spans[row, span]
    desk.first_found, desk.found_count = first, first + count
    desk.flags |= NESTS if first and count else 0
    return 0


@routine_step
def _find_confidences(own: Any, desk: Any) -> int:
    first, end = desk.first_found, desk.found_count
    spans = desk.found[0][first:end], desk.found[1][first:end]
    bounds, out = desk.seen_bounds[: desk.seen_sentences + 1], desk.found_confidences[first:]
    write_probabilities(
        own.emissions, desk.tags, bounds, spans, own.tables, own.for_sums, own.scratch, out
    )
    return 0


def _unite(spans: str, confidences: str, count: str, shares_edges: bool, desk: Bundle) -> int:
    """The names are those of the desk's fields."""
    rows, sure = desk[spans], desk[confidences]
    starts, ends, labels = rows[:, : desk[count]]
    united = Spans.union([Spans(starts, ends, labels, sure[: desk[count]])], shares_edges)
    desk[count] = size = len(united)
    rows[:, :size], sure[:size] = (united.starts, united.ends, united.labels), united.confidences
    return 0


@routine_step
def _find_pieces(own: Any, desk: Any) -> int:
    found, spans, count = desk.found, desk.spans, desk.found_count
    desk.span_count = write_pieces(found[0][:count], found[1], desk.seen, desk.is_barred, spans)
    for piece in range(desk.span_count):
        owner = spans[2, piece]
        spans[2, piece], desk.confidences[piece] = found[2, owner], desk.found_confidences[owner]
    desk.flags |= PIECES if desk.span_count > count else 0
    return 0


@routine_step
def _place_spans(own: Any, desk: Any) -> int:
    spans, out, text = desk.spans, desk.out, 0
    for span in range(desk.span_count):
        first, last = spans[0, span], spans[1, span] - 1
        while desk.token_bounds[text + 1] <= first:
            text += 1
        out[span, 0], out[span, 1] = text, desk.own_starts[first]
        out[span, 2] = desk.own_starts[first] + desk.ends[last] - desk.starts[first]
        out[span, 3], desk.out_floats[span, 4] = spans[2, span], desk.confidences[span]
    return 0


def _paths(chain: Chain, emissions: np.ndarray, needs: int = 0) -> Step:
    hint, best = (
        loop_hints(chain.width, chain.width)[1],
        path_scratch(LONGEST_SENTENCE, chain.width),
    )
    tables = Bundle(chain=chain.for_paths, runs_hint=hint, best=best, emissions=emissions)
    return Step(_find_paths, tables, needs)


def layer_steps(tagger: Tagger, number: int, room: Room, emissions: np.ndarray) -> Iterator[Step]:
    layer, tag_set = tagger.layers[number], tagger.tag_set
    assert isinstance(layer, SequenceTagger)
    if layer.mentions:
        yield _paths(layer.first_chain, emissions, LONG_DOCUMENT)
        tables = Bundle(
            classes=character_tables()[1],
            label_numbers=tag_set.label_numbers,
            labels=np.empty(room.tokens, np.int64),
            votes=ballot(room.tokens, len(tag_set.labels)),
            weights=layer.mentions.weights,
            has_bias=int(layer.outside_bias != 0),
            emissions=emissions,
        )
        yield Step(_add_votes, tables, LONG_DOCUMENT)
    if number and isinstance(tagger, LayeredTagger):
        link, tags = tagger.links[number - 1], tagger.tags_by_role
        yield Step(_add_links, Bundle(link=link, tags=tags, emissions=emissions))
    yield _paths(layer.chain, emissions)
    yield Step(_find_spans, Bundle(tag_set=tag_set.for_spans))
    tables = Bundle(
        tables=(layer.chain.factors, tag_set.continuing),
        for_sums=layer.chain.for_sums,
        scratch=sum_scratch(LONGEST_SENTENCE, layer.chain),
        emissions=emissions,
    )
    yield Step(_find_confidences, tables, CONFIDENCE)


def last_steps(tagger: Tagger) -> Iterator[Step]:
    nothing = Bundle()
    if isinstance(tagger, LayeredTagger):
        fields = "found", "found_confidences", "found_count"
        yield Step(partial(_unite, *fields, tagger.shares_edges), None, NESTS)
    yield Step(_find_pieces, nothing)
    if isinstance(tagger, LayeredTagger):
        yield Step(partial(_unite, "spans", "confidences", "span_count", True), None, PIECES)
    yield Step(_place_spans, nothing)
