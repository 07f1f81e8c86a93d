"""Duan et al.'s network: the sentence CNN of Kim (2014), over each word's vector and reading times."""

import numpy as np
import torch
from torch import Tensor, nn

from readgaze.models.neural.layers import Batch, Dropout, Network, as_keras

WINDOWS, FILTERS, DROPOUT = (3, 4, 5), 100, 0.5


class DuanCNN(Network):
    """Each filter is the sum of one over the vectors and one over the times. Readings of a text share the first."""

    batch, patience = 50, 5

    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        self.of_words = _filters(widths["embeddings"])
        self.of_times = _filters(widths["times"]) if "times" in widths else None
        self.dropout = Dropout(DROPOUT)
        self.head = nn.Linear(FILTERS * len(WINDOWS) + widths.get("speed", 0), 1)
        self.apply(as_keras)

    def forward(self, batch: Batch) -> Tensor:
        _, first, text = np.unique(batch.rows["embeddings"], axis=1, return_index=True, return_inverse=True)
        words, parts = batch.blocks["embeddings"][:, first].permute(1, 2, 0).contiguous(), []
        for at, size in enumerate(WINDOWS):
            found = self.of_words[at](words).index_select(0, torch.as_tensor(text.ravel(), device=words.device))
            if self.of_times is not None:
                found = found + self.of_times[at](batch.blocks["times"].permute(1, 2, 0))
            beyond = torch.arange(found.shape[-1], device=words.device) >= (batch.lengths + size - 1)[:, None, None]
            parts.append(self.dropout(found.masked_fill(beyond, 0).max(dim=-1).values.relu()))
        if "speed" in batch.blocks:
            parts.append(batch.blocks["speed"])
        return self.head(torch.cat(parts, dim=-1))  # type: ignore[no-any-return]


def _filters(width: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Conv1d(width, FILTERS, size, padding=size - 1) for size in WINDOWS)
