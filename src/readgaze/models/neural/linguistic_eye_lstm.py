"""LinguisticEyeLSTM (Stahlhut 2023): one recurrent network over all features of each fixation."""

from torch import Tensor, nn

from readgaze.models.neural.layers import Batch, BiLSTM, Network, as_keras, dense


class LinguisticEyeLSTM(Network):
    batch, pool, steps = 64, 4, 2_400

    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        self.names = list(widths)
        self.recurrent = BiLSTM(sum(widths.values()), 75)
        self.head = nn.Sequential(dense([150, 50, 50, 20], nn.Tanh), nn.Linear(20, 1))
        self.apply(as_keras)

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.recurrent(batch.joined(self.names), batch.lengths))  # type: ignore[no-any-return]
