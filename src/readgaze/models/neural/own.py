"""A user's own PyTorch module, as one of the networks."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from readgaze.models.neural.layers import Batch, Network


class OwnNetwork(Network):
    """`made` is a module, of which each fit gets a copy, or makes one from the number of features."""

    steps, precision = 2**62, torch.float32  # the module may normalise by batch, or name a type
    ignores_padding = False  # for all we know

    def __init__(self, made: Any, batch: int, widths: dict[str, int]) -> None:
        super().__init__()
        self.names, self.batch = list(widths), batch
        self.module = copy.deepcopy(made) if isinstance(made, nn.Module) else made(sum(widths.values()))
        if not isinstance(self.module, nn.Module):
            raise TypeError(f"given a number of features, it must make a torch.nn.Module, not {self.module!r}")

    def forward(self, batch: Batch) -> Tensor:
        found: Tensor = self.module(batch.joined(self.names).transpose(0, 1).contiguous(), batch.lengths.cpu())
        if not isinstance(found, Tensor) or found.numel() != len(batch.lengths):
            shape = tuple(found.shape) if isinstance(found, Tensor) else type(found).__name__
            raise TypeError(f"forward must give one number for each of the {len(batch.lengths)} readings, not {shape}")
        return found
