"""The network that Stahlhut (2023) proposes in chapter 8: a subnet per kind of feature, each with a weight."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from readgaze.models.neural.layers import Batch, Network, Subnet, as_keras

KINDS = dict.fromkeys(["pos", "content", "tf_idf"], "linguistic")  # any other block is a kind of its own
PROJECTED = 16  # dimensions of an embedding that its subnet sees
EAGERNESS = 10  # at Adam's own pace, the weights would hardly move before training stops


class WeightedSubnets(Network):
    batch, pool = 64, 4

    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        self.blocks: dict[str, list[str]] = {}
        for name in widths:
            self.blocks.setdefault(KINDS.get(name, name), []).append(name)
        self.projection = nn.Linear(widths["embeddings"], PROJECTED) if "embeddings" in widths else nn.Identity()
        sizes = widths | {"embeddings": PROJECTED}
        self.subnets = nn.ModuleList(Subnet(sum(sizes[name] for name in names)) for names in self.blocks.values())
        self.emphasis = nn.Parameter(torch.zeros(len(self.subnets)))
        self.head = nn.Sequential(nn.Linear(Subnet.WIDTH * len(self.subnets), 32), nn.ReLU(), nn.Linear(32, 1))
        self.apply(as_keras)

    def _shares(self) -> Tensor:
        return (EAGERNESS * self.emphasis).softmax(0)

    def forward(self, batch: Batch) -> Tensor:
        parts = []
        for (kind, names), subnet, share in zip(self.blocks.items(), self.subnets, self._shares(), strict=True):
            values = self.projection(batch.joined(names)) if kind == "embeddings" else batch.joined(names)
            # All outputs have one scale, or a subnet could make up for its weight.
            parts.append(share * layer_norm(subnet(values, batch.lengths), [Subnet.WIDTH]))
        return self.head(torch.cat(parts, dim=-1))  # type: ignore[no-any-return]

    def shares(self) -> dict[str, float]:
        return {f"{kind} subnet": share for kind, share in zip(self.blocks, self._shares().tolist(), strict=True)}
