"""The three networks of Leal et al. (2020). Each scores one sentence, and learns that the complex one scores higher."""

import numpy as np
import torch
from torch import Tensor, nn

from readgaze.arrays import Floats, Ints, ratio
from readgaze.materials.complexity.gaze import Readings

HIDDEN = 100
STEPS = 200
BATCH = 1_024
LEARNING_RATE = 0.01
DECAY = 0.5
OUTLYING = 5.0  # standard deviations


def network_scores(
    features: Floats, first: Ints, second: Ints, seed: int, gaze: tuple[Readings, list[int]] | None = None
) -> Floats:
    """A score for every row of `features`, after learning from the pairs of rows `first` and `second`.

    With `gaze`, the hidden layer learns reading times as well, from the columns that those sentences have too.
    """
    seen = features[np.union1d(first, second)]
    known = np.isfinite(seen)
    centre = ratio(np.where(known, seen, 0).sum(0), known.sum(0))
    scale = np.sqrt(np.square(np.nan_to_num(seen - centre)).mean(0))

    def scaled(values: Floats) -> Tensor:
        return _tensor(np.nan_to_num(ratio(values - centre, scale)).clip(-OUTLYING, OUTLYING))

    x, rng = scaled(features), np.random.default_rng(seed)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        network = nn.Sequential(nn.Linear(x.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 4))
    if gaze:
        read = np.full((len(gaze[0].times), x.shape[1]), np.nan)
        read[:, gaze[1]] = gaze[0].features
        read_x, times = scaled(read), _tensor(ratio(gaze[0].times - gaze[0].times.mean(0), gaze[0].times.std(0)))
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for rows, others in zip(rng.integers(len(first), size=(STEPS, BATCH)), rng.random((STEPS, BATCH)), strict=True):
        loss = nn.functional.softplus(network(x[second[rows]])[:, 0] - network(x[first[rows]])[:, 0]).mean()
        if gaze:
            picked = (others * len(times)).astype(np.int64)
            loss = loss + nn.functional.mse_loss(network(read_x[picked])[:, 1:], times[picked])
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    return network(x)[:, 0].detach().numpy().astype(np.float64)  # type: ignore[no-any-return]


def _tensor(values: Floats) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)
