"""BEyeLSTM (Reich et al. 2022): subnets for the scanpath, word classes, content words and the whole page."""

import torch
from torch import Tensor, nn

from readgaze.models.neural.layers import Batch, Network, Subnet, as_keras, dense

WIDTH = 32


class BEyeLSTM(Network):
    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        self.subnets = nn.ModuleDict({name: Subnet(width) for name, width in widths.items() if name != "global"})
        self.whole_page = dense([widths["global"], WIDTH]) if "global" in widths else None
        joined = Subnet.WIDTH * len(self.subnets) + WIDTH * ("global" in widths)
        self.head = nn.Sequential(nn.Linear(joined, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))
        self.apply(as_keras)

    def forward(self, batch: Batch) -> Tensor:
        parts = [subnet(batch.blocks[name], batch.lengths) for name, subnet in self.subnets.items()]
        if self.whole_page is not None:
            parts.append(self.whole_page(batch.blocks["global"]))
        return self.head(torch.cat(parts, dim=-1))  # type: ignore[no-any-return]
