"""Why a linear tagger gave a span its label. The parts are exact."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from slf_app.features.channels import Channel
from slf_app.features.embedding import TOPIC
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.linear import LinearTagger
from slf_app.learners.mentions import needs_second_pass
from slf_app.learners.tagger import Tagger
from slf_app.tokens.batch import Batch, Spans

SENTENCE_EDGE, TAG_ORDER, OTHER_MENTIONS = "sentence edge", "order of tags", "other mentions"
LAYER_BEFORE = "spans of the layer before"


class Contribution(NamedTuple):
    token: int | None
    """Whose feature it is, counted in its sentence. None for what belongs to no word."""
    source: str
    score: float


def _feature_scores(
    tagger: LinearTagger, channels: list[Channel], token: int, offset: int, contrast: np.ndarray
) -> Iterator[tuple[str, float]]:
    """What each feature of a token adds from one place in the window, as `contrast` weighs tags."""
    width, is_centre = len(tagger.tag_set), offset == tagger.features.window // 2
    place = slice(offset * width, (offset + 1) * width)
    dense = iter(tagger.dense[:, place] @ contrast)
    for channel, (wide, centre, values) in zip(channels, tagger.features.sources(), strict=True):
        row = channel.rows[token]
        for source, found in zip(wide, tagger.indices[0].find(channel.wide[row]), strict=True):
            yield source, tagger.wide[found, place] @ contrast if found >= 0 else 0
        for source, found in zip(centre, tagger.indices[1].find(channel.centre[row]), strict=True):
            if is_centre and found >= 0:
                yield source, tagger.centre[found] @ contrast
        for source, value, weight in zip(values, channel.dense[row], dense, strict=False):
            yield source, value * weight


def _path_score(tagger: LinearTagger, tags: np.ndarray) -> float:
    edge = len(tagger.tag_set)
    return tagger.path_scores[np.append(edge, tags), np.append(tags, edge)].sum(dtype=float)


def explain(
    whole: Tagger, document: Batch, span: int, rival: int | None, layer: int = 0
) -> list[Contribution]:
    """The parts add up to the score of the best tags, less the score of the same tags with span
    number `span` of that layer given the label `rival`, or with None left out."""
    tagger, by_layer, linked = whole.layers[layer], whole.find_by_layer(document), None
    assert isinstance(tagger, LinearTagger)
    spans, tag_set = by_layer[layer], tagger.tag_set
    if layer and isinstance(whole, LayeredTagger):
        linked = whole.linked(layer, by_layer[layer - 1], document.token_count)
    is_other = np.arange(len(spans)) != span
    changed = (
        spans.take(is_other)
        if rival is None
        else Spans(spans.starts, spans.ends, np.where(is_other, spans.labels, rival))
    )
    tags, rivals = (tag_set.encode(each, document.token_count) for each in (spans, changed))
    first, last = document.bounds[document.sentence_of(spans.starts[span]) :][:2].tolist()
    channels, reach = tagger.features.channels(document), tagger.features.window // 2
    votes = None
    if tagger.mentions and needs_second_pass(document):
        first_tags = tagger.lattice(document).best_tags(tagger.but(outside_bias=0).path_scores)
        votes = tagger.mention_scores(document, first_tags)
    scores: defaultdict[tuple[int | None, str], float] = defaultdict(float)
    for token in np.flatnonzero(tags != rivals).tolist():
        contrast = np.zeros(len(tag_set))
        contrast[[tags[token], rivals[token]]] = 1, -1
        if votes is not None:
            scores[token - first, OTHER_MENTIONS] += votes[token] @ contrast
        if linked is not None:
            scores[token - first, LAYER_BEFORE] += linked[token] @ contrast
        for offset, seen in enumerate(range(token - reach, token + reach + 1)):
            if not first <= seen < last:
                edge = tagger.edge.reshape(-1, len(tag_set))[offset]
                scores[None, SENTENCE_EDGE] += edge @ contrast
                continue
            for source, score in _feature_scores(tagger, channels, seen, offset, contrast):
                scores[None if source == TOPIC else seen - first, source] += score
    for sign, path in ((1, tags), (-1, rivals)):
        scores[None, TAG_ORDER] += sign * _path_score(tagger, path[first:last])
    return [Contribution(*key, float(score)) for key, score in scores.items()]
