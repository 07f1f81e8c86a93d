"""What the networks are made of. Sequences are steps × readings × features, padded with zeros at the end."""

import threading
from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from readgaze.arrays import Ints

DROPOUT = 0.3
draws = threading.local()  # `generator` is that of the part of a batch which this thread works on


class Batch(NamedTuple):
    blocks: dict[str, Tensor]  # a sequence, or for a block about whole readings a row for each
    lengths: Tensor
    rows: dict[str, Ints]  # where in its block each of those vectors is from

    def joined(self, names: list[str]) -> Tensor:
        return torch.cat([self.blocks[name] for name in names], dim=-1)


class Network(nn.Module):
    """Made from the width of each block of inputs, it turns a `Batch` into one number per reading."""

    batch: int = 256
    pool: ClassVar[int] = 1  # so many batches are drawn together and sorted by length, for less padding
    steps: ClassVar[int] = 5_000  # a batch goes through in parts of this size, which stay in the processor's cache
    patience: ClassVar[int] = 50
    ignores_padding: ClassVar[bool] = True
    # In double precision, which other readings share a batch does not show in a prediction's digits.
    precision: ClassVar[torch.dtype] = torch.float64

    def shares(self) -> dict[str, float]:
        """The weights of its parts, if it has any."""
        return {}


class _Reorder(torch.autograd.Function):
    """Reversing is its own inverse, so the gradient is gathered too. PyTorch would scatter it, which is slower."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, order: Tensor) -> Tensor:
        ctx.order = order
        return values.flatten(0, 1).index_select(0, order).view_as(values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.flatten(0, 1).index_select(0, ctx.order).view(gradient.shape), None


def _reversal(lengths: Tensor, steps: int) -> Callable[[Tensor], Tensor]:
    """Turns each sequence round within its own length, so that the padding stays at the end."""
    step = torch.arange(steps, device=lengths.device)[:, None]
    source = torch.where(step < lengths, lengths - 1 - step, step)
    order = (source * len(lengths) + torch.arange(len(lengths), device=lengths.device)).ravel()
    return lambda values: _Reorder.apply(values, order)


class BiLSTM(nn.Module):
    """Two layers, giving the final state of each direction.

    Each direction runs on its own right-padded batch. Padding then comes after all that is used, and the fast
    kernels, which packed sequences would lose, stay in use.
    """

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.first = nn.ModuleList(nn.LSTM(width, units) for _ in range(2))
        self.second = nn.ModuleList(nn.LSTM(2 * units, units) for _ in range(2))

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        turned = _reversal(lengths, len(values))
        states = torch.cat([self.first[0](values)[0], turned(self.first[1](turned(values))[0])], dim=-1)
        last = (lengths - 1, torch.arange(len(lengths), device=lengths.device))
        return torch.cat([self.second[0](states)[0][last], self.second[1](turned(states))[0][last]], dim=-1)


class Dropout(nn.Module):
    """PyTorch's own draws from one generator, so its masks would depend on which thread came first."""

    def __init__(self, rate: float = DROPOUT) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        kept = torch.rand(values.shape, generator=draws.generator, device=values.device) >= self.rate
        return values * kept / (1 - self.rate)


def dense(widths: list[int], activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    """Dropout before each dense layer."""
    return nn.Sequential(
        *(layer for sizes in pairwise(widths) for layer in (Dropout(), nn.Linear(*sizes), activation()))
    )


class Subnet(nn.Module):
    """Ahn et al.'s recurrent network without its last layer."""

    WIDTH = 20

    def __init__(self, width: int) -> None:
        super().__init__()
        self.recurrent, self.dense = BiLSTM(width, 25), dense([50, 50, self.WIDTH])

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        return self.dense(self.recurrent(values, lengths))  # type: ignore[no-any-return]


def as_keras(module: nn.Module) -> None:
    """The starting weights that the published networks had, and one bias per gate in place of PyTorch's two."""
    if not isinstance(module, nn.Linear | nn.Conv1d | nn.LSTM):
        return
    for name, weights in module.named_parameters():
        if name.startswith("weight"):
            (nn.init.orthogonal_ if name.startswith("weight_hh") else nn.init.xavier_uniform_)(weights)
            continue
        nn.init.zeros_(weights).requires_grad_(not name.startswith("bias_hh"))
        if name.startswith("bias_ih"):
            weights.data.view(4, -1)[1] = 1  # the forget gate starts open
