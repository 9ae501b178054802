"""Fitting a pretrained encoder to tags."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from slf_app import progress, stored
from slf_app.errors import InputError
from slf_app.learners.transformer.encoder import Encoder, Window
from slf_app.learners.transformer.network import Network, device, packed, using_our_threads
from slf_app.tokens.batch import Batch

_BATCH = 8
_HEAD_RATE_FACTOR = 10
_WARM_UP_SHARE = 0.1
_FROZEN_SHARE = 0.25
_SECONDS_BETWEEN_DRAFTS = 60.0


@dataclass(frozen=True)
class Plan:
    activity: str
    epochs: int
    rate: float
    seed: int
    seconds: float = math.inf
    """If the epochs would take longer, the rate falls sooner and they are cut short."""
    draft: Path | None = None
    """Where the work so far is kept, to resume from."""


class _Snapshot(stored.Stored):
    """Without the optimiser's averages, which are four times the size and soon made again."""

    steps: int
    seconds: float
    trained: dict[str, stored.HalfMatrix]
    head: stored.Matrix


def _draft_of(plan: Plan, encoder: Encoder) -> _Snapshot:
    if plan.draft:
        with suppress(InputError):
            return stored.load(_Snapshot, plan.draft)
    return _Snapshot(steps=0, seconds=0, trained={}, head=encoder.head)


def _upper_part(network: Network) -> dict[str, torch.Tensor]:
    """The rest is frozen: what it knows of words is worth keeping, and it needs no gradients."""
    weights = dict(network.body.requires_grad_(False).named_parameters())
    depths = {name: int(found[1]) for name in weights if (found := re.search(r"\.(\d+)\.", name))}
    frozen = int((max(depths.values(), default=0) + 1) * _FROZEN_SHARE)
    return {
        name: each.requires_grad_()
        for name, each in weights.items()
        if "embeddings" not in name and depths.get(name, frozen) >= frozen
    }


def _batches(windows: list[Window], plan: Plan) -> Iterator[list[Window]]:
    """Each of about one length, so that little of it is padding."""
    lengths = np.array([len(each.pieces) for each in windows])
    rng = np.random.default_rng(plan.seed)
    for _ in range(plan.epochs):
        order = np.argsort(lengths * rng.uniform(0.9, 1.1, len(windows)))
        for first in rng.permutation(np.arange(0, len(windows), _BATCH)):
            yield [windows[each] for each in order[first : first + _BATCH]]


class _Tuner:
    def __init__(self, encoder: Encoder, possible: np.ndarray, tokens_a_batch: float) -> None:
        self.network = Network.of(encoder).train()
        self._upper, self._tokens_a_batch = _upper_part(self.network), tokens_a_batch
        self._ruled_out = torch.from_numpy(~possible).to(device())
        self._optimiser = torch.optim.AdamW(self._upper.values(), fused=True)
        self._optimiser.add_param_group({"params": [self.network.head]})

    def step(self, windows: list[Window], rate: float) -> None:
        body, head = self._optimiser.param_groups
        body["lr"], head["lr"] = rate, rate * _HEAD_RATE_FACTOR
        ruled_out = self._ruled_out[np.concatenate([each.tokens for each in windows])]
        logs = self.network(windows).float().log_softmax(dim=1)
        # Not a mean, which would let a batch of short sentences count as much as one of long ones.
        loss = -logs.masked_fill(ruled_out, -math.inf).logsumexp(dim=1).sum()
        (loss / self._tokens_a_batch).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()

    def draft(self, steps: int, seconds: float) -> _Snapshot:
        head = self.network.head.detach().cpu().numpy()
        return _Snapshot(steps=steps, seconds=seconds, trained=packed(self._upper), head=head)


@using_our_threads()
def fine_tune(encoder: Encoder, batch: Batch, possible: np.ndarray, plan: Plan) -> Encoder:
    """`possible` is [token, tag]. The probabilities of a token's possible tags add up."""
    draft, windows = _draft_of(plan, encoder), encoder.cutter.windows(batch)
    encoder = encoder.but(layers=encoder.layers | draft.trained, head=draft.head)
    tuner = _Tuner(encoder, possible, _BATCH * batch.token_count / len(windows))
    steps = plan.epochs * math.ceil(len(windows) / _BATCH)
    started, saved = time.monotonic() - draft.seconds, draft.seconds

    def share_done(step: int, seconds: float) -> float:
        return max((step + 0.5) / steps, seconds / plan.seconds)

    done_before = share_done(draft.steps, draft.seconds)
    with torch.random.fork_rng():
        torch.manual_seed(plan.seed)
        for step, some in islice(enumerate(_batches(windows, plan)), draft.steps, None):
            seconds = time.monotonic() - started
            if plan.draft and seconds - saved >= _SECONDS_BETWEEN_DRAFTS:
                stored.save(tuner.draft(step, saved := seconds), plan.draft)
            if (done := share_done(step, seconds)) >= 1:
                break
            progress.report(plan.activity, done - done_before, 1 - done_before)
            rise, fall = done / _WARM_UP_SHARE, (1 - done) / (1 - _WARM_UP_SHARE)
            tuner.step(some, plan.rate * min(rise, fall))
    return tuner.network.stored()
