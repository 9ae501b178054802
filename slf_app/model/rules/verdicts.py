"""What the musts and nevers say of one batch, and how that overrules a tagger."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from slf_app.compute.ragged import positions_of
from slf_app.model.rules.rule import ANY_LABEL, Matches
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.tag_set import TagSet

_NOBODY = -1


class Verdicts:
    """Each token goes to the strongest span that no never bars from it: the longest must, then
    the must of the earlier rule, then the tagger's. A span keeps the tokens that it does not lose,
    so a must never uncovers a token."""

    def __init__(self, batch: Batch, matches: Iterable[Matches], tags: TagSet) -> None:
        self._barred = np.zeros((batch.token_count, len(tags.labels)), bool)
        self._is_edge = np.full(batch.token_count + 1, tags.task == "tokens")
        self._is_edge[batch.bounds] = True
        nothing = np.zeros(0, np.int64)
        musts = [Spans(nothing, nothing, nothing, np.ones(0))]
        for label, effect, _, spans in matches:
            if effect == "must":
                labels = spans.labels + tags.labels.index(label)
                musts.append(replace(spans, labels=labels, confidences=np.ones(len(spans))))
            elif effect == "never":
                columns = slice(None) if label == ANY_LABEL else tags.labels.index(label)
                self._barred[positions_of(spans.starts, spans.ends), columns] = True
        weakest_first = Spans.joined(musts[::-1])
        lengths = weakest_first.ends - weakest_first.starts
        self._musts = self._shared_out(weakest_first.take(lengths.argsort(kind="stable")))

    def _shared_out(self, weakest_first: Spans) -> Spans:
        tokens = positions_of(weakest_first.starts, weakest_first.ends)
        claims = np.arange(len(weakest_first)).repeat(weakest_first.ends - weakest_first.starts)
        allowed = ~self._barred[tokens, weakest_first.labels[claims]]
        owners = np.full(len(self._is_edge), _NOBODY)
        np.maximum.at(owners, tokens[allowed], claims[allowed])
        edges = np.flatnonzero(self._is_edge | (owners != np.roll(owners, 1)))
        is_owned = owners[edges[:-1]] != _NOBODY
        starts, ends = edges[:-1][is_owned], edges[1:][is_owned]
        return replace(weakest_first.take(owners[starts]), starts=starts, ends=ends)

    def overrule(self, tagged: Spans) -> Spans:
        return self._shared_out(Spans.joined([tagged, self._musts]))

    def settle(self, probabilities: np.ndarray) -> None:
        """`probabilities` are by token and label, and are changed in place."""
        tokens = positions_of(self._musts.starts, self._musts.ends)
        probabilities[self._barred] = probabilities[tokens] = 0
        probabilities[tokens, self._musts.labels.repeat(self._musts.ends - self._musts.starts)] = 1
