"""The three models of Ahn et al. (2020), over each fixation's position, duration and pupil size."""

from torch import Tensor, nn
from torch.nn.functional import pad

from readgaze.models.inputs.fixations import FRAMES
from readgaze.models.neural.layers import Batch, Network, Subnet, as_keras, dense


def _framed(batch: Batch, frames: int) -> Tensor:
    """Readings × features × steps, cut or padded to this many steps."""
    values = batch.blocks["scanpath"].permute(1, 2, 0)
    return pad(values, (0, frames - values.shape[-1]))


class AhnRNN(Network):
    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        self.subnet, self.head = Subnet(widths["scanpath"]), nn.Linear(Subnet.WIDTH, 1)
        self.apply(as_keras)

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.subnet(batch.blocks["scanpath"], batch.lengths))  # type: ignore[no-any-return]


class AhnCNN(Network):
    FILTERS, POOLED = 40, (FRAMES - 6) // 2

    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        sizes = [widths["scanpath"], self.FILTERS, self.FILTERS]
        layers = (layer for size in sizes for layer in (nn.Conv1d(size, self.FILTERS, 3), nn.ReLU()))
        self.convolutions = nn.Sequential(*layers, nn.MaxPool1d(2))
        self.head = nn.Sequential(dense([self.FILTERS * self.POOLED, 50, 20]), nn.Linear(20, 1))
        self.apply(as_keras)

    def forward(self, batch: Batch) -> Tensor:
        # Past the longest reading every column is the same, so it is worked out once and repeated.
        pooled = self.convolutions(_framed(batch, min(len(batch.blocks["scanpath"]) + 10, FRAMES)))
        whole = pad(pooled, (0, self.POOLED - pooled.shape[-1]), mode="replicate")
        return self.head(whole.flatten(1))  # type: ignore[no-any-return]


class AhnRegression(Network):
    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        self.head = nn.Linear(widths["scanpath"] * FRAMES, 1)
        self.apply(as_keras)

    def forward(self, batch: Batch) -> Tensor:
        return self.head(_framed(batch, FRAMES).flatten(1))  # type: ignore[no-any-return]
