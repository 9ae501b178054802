"""What the window network and its language model share."""

import torch
from torch import Tensor

WORD_SIZE = 50
_LAYER_RATE = 0.004
_TABLE_RATE = 0.1


def best_device() -> torch.device:
    # Batches are small, so threads gain little, and they would change the rounding.
    torch.set_num_threads(1)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def random_weights(rows: int, columns: int, seeds: torch.Generator, spread: float) -> Tensor:
    return (torch.randn(rows, columns, generator=seeds) * spread).to(best_device()).requires_grad_()


class Optimiser:
    """Adam for layers and Adagrad for lookup tables, with rates that fall to zero."""

    def __init__(self, tables: list[Tensor], layers: list[Tensor], steps: int) -> None:
        self.steps, self.taken = steps, 0
        self.tables = [(table, torch.full_like(table[:, :1], 1e-4).detach()) for table in tables]
        self.adam = torch.optim.Adam(layers, _LAYER_RATE, fused=True)

    @torch.no_grad()
    def step(self) -> None:
        left = 1 - self.taken / self.steps
        self.taken += 1
        self.adam.param_groups[0]["lr"] = _LAYER_RATE * left
        self.adam.step()
        self.adam.zero_grad()
        # One rate a row, and only the rows in the batch: torch's sparse optimisers are far slower.
        for table, squares in self.tables:
            assert table.grad is not None
            rows, gradient = table.grad._indices()[0], table.grad._values()
            squares.index_add_(0, rows, gradient.square().mean(1, keepdim=True))
            table.index_add_(0, rows, gradient * squares[rows].rsqrt(), alpha=-_TABLE_RATE * left)
            table.grad = None
