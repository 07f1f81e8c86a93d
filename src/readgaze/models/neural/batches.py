"""Readings as padded tensors, in an order that wastes little on padding."""

import math

import numpy as np
import torch
from torch.nn.functional import embedding

from readgaze.arrays import Ints
from readgaze.models.inputs.blocks import Block, Inputs
from readgaze.models.neural.layers import Batch


def _cuts(sizes: list[int], room: float) -> list[int]:
    """Where a new part must start, as each is padded to its first and longest sequence."""
    cuts = [0]
    while (end := cuts[-1] + max(int(room / sizes[cuts[-1]]), 1)) < len(sizes):
        cuts.append(end)
    return cuts[1:]


class Feeder:
    """Each block's last row is zeros, which the row -1 picks."""

    def __init__(self, inputs: Inputs, scaled: dict[str, Block], device: torch.device, kind: torch.dtype) -> None:
        self.first, self.size, self.device, self.kind = inputs.first, inputs.size, device, kind
        self.tables = {name: torch.from_numpy(block.values).to(device) for name, block in scaled.items()}
        self.rows = {
            name: np.append(block.row, -1) % len(block.values)
            for name, block in scaled.items()
            if block.row is not None
        }

    def batch(self, readings: Ints) -> Batch:
        size = self.size[readings]
        step = np.arange(size.max())[:, None]
        steps = np.where(step < size, self.first[readings] + step, -1)
        rows = {name: self.rows[name][steps] if name in self.rows else readings for name in self.tables}
        places = {name: torch.as_tensor(own, device=self.device) for name, own in rows.items()}
        blocks = {name: embedding(own, self.tables[name]).to(self.kind) for name, own in places.items()}
        return Batch(blocks, torch.as_tensor(size, device=self.device), rows)

    def parts(self, readings: Ints, steps: int) -> list[Ints]:
        """The readings by length, in parts of about equal padded size, near `steps`. An even number suits two cores."""
        ordered = readings[np.argsort(-self.size[readings], kind="stable")]
        sizes = self.size[ordered].tolist()
        parts = 1 if sum(sizes) <= steps else 2 * math.ceil(sum(sizes) / steps / 2)
        room = sum(sizes) / parts
        while len(cuts := _cuts(sizes, room)) >= parts:
            room *= 1.02
        return np.split(ordered, cuts)

    def shuffled(self, readings: Ints, batch: int, pool: int, rng: np.random.Generator) -> list[Ints]:
        """One epoch's batches, of even size. Within each `pool` of them, readings of like length go together."""
        drawn = np.array_split(rng.permutation(readings), -(-len(readings) // batch))
        batches = []
        for start in range(0, len(drawn), pool):
            together = np.concatenate(group := drawn[start : start + pool])
            batches += np.array_split(together[np.argsort(self.size[together], kind="stable")], len(group))
        return [batches[at] for at in rng.permutation(len(batches))]
