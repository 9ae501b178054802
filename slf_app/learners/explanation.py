"""Why a linear tagger gave a span its label. The parts are exact."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from slf_app.features.topic import TOPIC
from slf_app.learners.linear import LinearTagger
from slf_app.tokens.batch import Batch, Spans

SENTENCE_EDGE, TAG_ORDER = "sentence edge", "order of tags"


class Part(NamedTuple):
    token: int | None
    """Whose feature it is. None for what belongs to no word."""
    source: str
    score: float


def explain(tagger: LinearTagger, sentence: Batch, span: int, rival: int | None) -> list[Part]:
    """The parts add up to the score of the best tags, less the score of the same tags with span
    number `span` given the label `rival`, or with None left out."""
    spans, length, tag_set = tagger.find(sentence), sentence.token_count, tagger.tag_set
    is_other = np.arange(len(spans)) != span
    changed = (
        spans.take(is_other)
        if rival is None
        else Spans(spans.starts, spans.ends, np.where(is_other, spans.labels, rival))
    )
    tags, rivals = tag_set.encode(spans, length), tag_set.encode(changed, length)
    width, window = len(tag_set), tagger.features.window
    scores: defaultdict[tuple[int | None, str], float] = defaultdict(float)
    channels = list(zip(tagger.features.channels(sentence), tagger.features.sources(), strict=True))
    for token in np.flatnonzero(tags != rivals).tolist():
        for offset, seen in enumerate(range(token - window // 2, token + window // 2 + 1)):
            contrast = np.zeros(window * width)
            contrast[offset * width + np.array([tags[token], rivals[token]])] = 1, -1
            if not 0 <= seen < length:
                scores[None, SENTENCE_EDGE] += tagger.edge @ contrast
                continue
            dense = iter(tagger.dense @ contrast)
            for channel, (wide, centre, values) in channels:
                row = channel.rows[seen]
                for source, found in zip(
                    wide, tagger.indices[0].find(channel.wide[row]), strict=True
                ):
                    scores[seen, source] += tagger.wide[found] @ contrast if found >= 0 else 0
                for source, found in zip(
                    centre, tagger.indices[1].find(channel.centre[row]), strict=True
                ):
                    if seen == token and found >= 0:
                        scores[seen, source] += (
                            tagger.centre[found] @ contrast[offset * width :][:width]
                        )
                for source, value, weight in zip(values, channel.dense[row], dense, strict=False):
                    scores[None if source == TOPIC else seen, source] += value * weight
    for sign, path in ((1, tags), (-1, rivals)):
        scores[None, TAG_ORDER] += sign * tagger.path_scores[
            np.append(width, path), np.append(path, width)
        ].sum(dtype=float)
    return [Part(*key, float(score)) for key, score in scores.items()]
