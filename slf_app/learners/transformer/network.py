"""An encoder as torch runs it."""

import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from transformers.initialization import no_init_weights

from slf_app import progress
from slf_app.compute.threads import thread_count
from slf_app.errors import InputError, is_out_of_memory, quote
from slf_app.learners.transformer.encoder import Encoder, PieceTable, Window
from slf_app.stored import require
from slf_app.tokens.batch import Batch

SETTINGS: dict[str, Any] = {"trust_remote_code": False, "dtype": torch.float32}
_DROPOUT = 0.1
_PIECES_AT_ONCE = {"cpu": 768, "mps": 4_096, "cuda": 16_384}
_UNREPORTED_PARTS = 4
_building = threading.RLock()


@contextmanager
def quietly() -> Iterator[None]:
    """`transformers` reports the head that it lacks, and much else that is no concern of a user."""
    with _building, warnings.catch_warnings(action="ignore"):
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity(transformers.logging.CRITICAL)
        hook = transformers.logging.set_tqdm_hook(
            lambda bar, given, named: bar(*given, **named | {"disable": True})
        )
        try:
            yield
        finally:
            transformers.logging.set_tqdm_hook(hook)
            transformers.logging.set_verbosity(verbosity)


@contextmanager
def using_our_threads() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count())
    try:
        yield
    finally:
        torch.set_num_threads(before)


def packed(weights: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {
        name: torch.atleast_2d(each.detach()).flatten(0, -2).half().cpu().numpy()
        for name, each in weights.items()
    }


def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_bfloat16() -> bool:
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class _LookUp(nn.Module):
    """In the place of the embedding table, for an architecture that pads its input itself."""

    def __init__(self, table: PieceTable) -> None:
        super().__init__()
        self._table = table

    def forward(self, pieces: Tensor) -> Tensor:
        return torch.from_numpy(self._table.look_up(pieces.cpu().numpy())).to(pieces.device)


def _body(encoder: Encoder) -> Any:
    settings: Any = encoder.config
    config = transformers.AutoConfig.for_model(**settings)
    require(config.num_hidden_layers <= len(encoder.layers), "layers are missing")
    positions = getattr(config, "max_position_embeddings", 0)
    require(positions <= 0 or encoder.cutter.width <= positions, "its window is too wide")
    with no_init_weights():
        model = transformers.AutoModelForTokenClassification.from_config(config, **SETTINGS)
    body = model.base_model
    body.set_input_embeddings(_LookUp(encoder.table))
    weights = {
        name: torch.from_numpy(encoder.layers[name]).view(each.shape)
        for name, each in body.state_dict().items()
    }
    body.load_state_dict(weights)
    return body


class Network(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, self.body = encoder, _body(encoder)
        self.head = nn.Parameter(torch.tensor(encoder.head))
        self.in_bfloat16 = False
        self.to(device()).eval()

    @classmethod
    def of(cls, encoder: Encoder) -> "Network":
        """One that has been seen to run: only the libraries can check what a file gives them."""
        try:
            with quietly():
                network = cls(encoder)
            network.in_bfloat16 = has_bfloat16() and network._runs_in_bfloat16()
            network.scores(_trial())
        except Exception as error:
            if is_out_of_memory(error):
                raise
            raise InputError(
                f"The model's encoder does not run with transformers {transformers.__version__} "
                f"({quote(error, 200)}). Copy the model again, or upgrade transformers."
            ) from error
        return network

    def _runs_in_bfloat16(self) -> bool:
        """Some architectures, such as the first DeBERTa, overflow in it."""
        self.in_bfloat16 = True
        try:
            return bool(np.isfinite(self.scores(_trial())).all())
        except RuntimeError:
            return False

    def stored(self) -> Encoder:
        head = self.head.detach().cpu().numpy().copy()
        return self.encoder.but(layers=packed(self.body.state_dict()), head=head)

    def forward(self, windows: Sequence[Window]) -> Tensor:
        """The scores of the windows' tokens, one window after another."""
        lengths = np.array([len(each.pieces) for each in windows])
        is_piece = np.arange(lengths.max()) < lengths[:, None]
        pieces = np.zeros(is_piece.shape, np.int64)
        pieces[is_piece] = np.concatenate([each.pieces for each in windows])
        rows = np.arange(len(windows)).repeat([len(each.places) for each in windows])
        places = np.concatenate([each.places for each in windows])
        with torch.autocast(device().type, torch.bfloat16, self.in_bfloat16):
            vectors = self.body(
                inputs_embeds=torch.from_numpy(self.encoder.table.look_up(pieces)).to(device()),
                attention_mask=torch.from_numpy(is_piece).long().to(device()),
            )[0]
        words = nn.functional.dropout(vectors[rows, places].float(), _DROPOUT, self.training)
        return words @ self.head[:-1] + self.head[-1]

    @torch.inference_mode()
    @using_our_threads()
    def scores(self, batch: Batch, activity: str = "") -> np.ndarray:
        """The log-probability of each tag at each token."""
        scores = np.empty((batch.token_count, self.head.shape[1]), np.float32)
        parts = list(_of_like_length(self.encoder.cutter.windows(batch)))
        is_slow = activity and len(parts) > _UNREPORTED_PARTS
        for some in progress.track(parts, activity, len(parts)) if is_slow else parts:
            tokens = np.concatenate([each.tokens for each in some])
            scores[tokens] = self(some).log_softmax(1).cpu().numpy()
        return scores


def _trial() -> Batch:
    """Of two lengths, so that there is padding."""
    return Batch.of_tokens([["a"], ["a", "b", "c"]])


def _of_like_length(windows: list[Window]) -> Iterator[list[Window]]:
    ordered, first = sorted(windows, key=lambda each: -len(each.pieces)), 0
    while first < len(ordered):
        count = _PIECES_AT_ONCE[device().type] // len(ordered[first].pieces)
        yield ordered[first : first + count]
        first += count
