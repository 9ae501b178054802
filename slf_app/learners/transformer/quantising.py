"""A network whose products are in bytes, which many CPUs run faster. Its scores are a
little off, so it only labels text for a student."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.network import Network, device
from slf_app.tokens.batch import Batch

N = TypeVar("N", bound=nn.Module)
_ENGINE = "onednn"
_MOST_ERROR = 0.15  # the probability that moves, as a share of what is not on the commonest tag
_TINY = 1e-6


class _Evened(nn.Module):
    """A few units of an encoder, and a few tokens, are far larger than the rest, and would leave
    them no bits. So each unit is centred and shares its spread with its weights (as in SmoothQuant,
    Xiao et al. 2023), and each token gets a scale of its own."""

    def __init__(self, layer: Any, spread: Tensor, mean: Tensor) -> None:
        super().__init__()
        self.factors = ((layer.weight.std(0) + _TINY) / (spread + _TINY)).sqrt()
        self.shifts, self.offsets = -mean * self.factors, layer(mean)
        self.product = nn.Linear(layer.in_features, layer.out_features, bias=False, device="meta")
        self.product.weight = nn.Parameter(layer.weight / self.factors)

    def forward(self, units: Tensor) -> Tensor:
        even = torch.addcmul(self.shifts, units, self.factors)
        scales = torch.maximum(even.amax(-1, True), -even.amin(-1, True)) + _TINY
        return self.product(even.div_(scales)).mul_(scales).add_(self.offsets)


def _scores_and_inputs(
    body: nn.Module, score: Callable[[], np.ndarray]
) -> tuple[np.ndarray, dict[str, tuple[Tensor, Tensor]]]:
    """With the spread and the mean of what each linear layer is given, in the first batch."""
    inputs: dict[str, tuple[Tensor, Tensor]] = {}

    def note(name: str, _: nn.Module, given: tuple[Tensor]) -> None:
        inputs.setdefault(name, torch.std_mean(given[0].flatten(0, -2), 0, correction=0))

    layers = (each for each in body.named_modules() if type(each[1]) is nn.Linear)
    hooks = [layer.register_forward_pre_hook(partial(note, name)) for name, layer in layers]
    scores = score()
    for hook in hooks:
        hook.remove()
    return scores, inputs


@torch.no_grad()
def _quantise(body: nn.Module, inputs: dict[str, tuple[Tensor, Tensor]]) -> None:
    from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

    for name, (spread, mean) in inputs.items():
        body.set_submodule(name, _Evened(body.get_submodule(name), spread, mean))
    products = {f"{name}.product": per_channel_dynamic_qconfig for name in inputs}
    torch.backends.quantized.engine = _ENGINE
    with warnings.catch_warnings(action="ignore"):  # torch means to move this to another package
        quantize_dynamic(body, products, inplace=True)


def _error_of(scores: np.ndarray, exact: np.ndarray) -> float:
    found, wanted = np.exp(scores), np.exp(exact)
    return float(np.abs(found - wanted).sum() / 2 / (len(wanted) - wanted.sum(0).max() + _TINY))


def _seconds(network: N, score: Callable[[N], np.ndarray]) -> float:
    """Of processor time, which other programs hardly change. A first call prepares the kernels."""
    score(network)
    started = time.process_time()
    score(network)
    return time.process_time() - started


def quickest(
    usual: N, copy: Callable[[], tuple[N, nn.Module]], score: Callable[[N], np.ndarray]
) -> N:
    """In bytes only where that is seen to score a sample faster, and nearly the same. `copy` makes
    the network again in single precision, and names its body. `score` gives log-probabilities."""
    if device().type != "cpu" or _ENGINE not in torch.backends.quantized.supported_engines:
        return usual
    network, body = copy()
    exact, inputs = _scores_and_inputs(body, partial(score, network))
    try:
        _quantise(body, inputs)
        error = _error_of(score(network), exact)
    except (ImportError, AttributeError, RuntimeError):  # an architecture that reads its weights
        return usual
    is_better = error <= _MOST_ERROR and _seconds(network, score) < _seconds(usual, score)
    return network if is_better else usual


def quickest_network(encoder: Encoder, sample: Batch) -> Network:
    def copy() -> tuple[Network, nn.Module]:
        network = Network.of(encoder)
        network.in_bfloat16 = False
        return network, network.body

    return quickest(Network.of(encoder), copy, lambda network: network.scores(sample))
