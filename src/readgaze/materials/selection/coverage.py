"""How much of the metrics' range a selection covers, and the selection that covers most.

Each metric's range is cut into as many equal steps as there are texts to choose. Coverage is the share of the steps
that the selection reaches, among those that any candidate does, averaged over the metrics. The two ends count extra.
"""

from dataclasses import dataclass

import numpy as np

from readgaze.arrays import Floats, Ints, ranges
from readgaze.materials.selection.quotas import Stratum
from readgaze.messages import progress

TAIL = 0.01  # the ends of a range are these quantiles, or one freak text would squeeze all others into one step
END = 0.1  # of a metric's coverage, for each of its two outer steps
MOST_ROUNDS = 10


@dataclass(frozen=True)
class Grid:
    values: Floats  # a row per text, from 0 to 1 in each metric
    cells: Ints  # each text's step in each metric, numbered through all metrics
    worth: Floats  # of each cell

    @classmethod
    def of(cls, values: Floats, wanted: int) -> Grid:
        low, high = np.quantile(values, [TAIL, 1 - TAIL], axis=0)
        low, high = np.where(high > low, [low, high], [values.min(0), values.max(0)])
        scaled, steps, metrics = ((values - low) / (high - low)).clip(0, 1), max(wanted, 2), values.shape[1]
        cells = np.minimum(scaled * steps, steps - 1).astype(np.int64) + steps * np.arange(metrics)
        reached = np.bincount(cells.ravel(), minlength=steps * metrics).reshape(metrics, steps) > 0
        worth = (1 - 2 * END) * reached / reached.sum(1, keepdims=True)
        worth[:, [0, -1]] += END
        return cls((values - values.min(0)) / np.ptp(values, axis=0), cells, worth.ravel() / metrics)

    def coverage(self, rows: Ints) -> float:
        reached = np.zeros(len(self.worth), bool)
        reached[self.cells[rows]] = True
        return round(float(self.worth[reached].sum()), 12)

    def span(self, rows: Ints) -> float:
        """The share of each metric's whole range that lies between the selection's extremes."""
        return round(float(np.ptp(self.values[rows], axis=0).mean()), 12)


class _Gains:
    """What each text would add to a selection, kept up to date as texts come and go."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.held = grid, np.zeros(len(grid.worth), np.int64)
        self.gain: Floats = grid.worth[grid.cells].sum(1)
        self.members = np.argsort(grid.cells.ravel(), kind="stable") // grid.cells.shape[1]
        self.sizes = np.bincount(grid.cells.ravel(), minlength=len(grid.worth))
        self.starts = np.cumsum(self.sizes) - self.sizes

    def change(self, row: int, by: int) -> None:
        cells = self.grid.cells[row]
        self.held[cells] += by
        turned = cells[self.held[cells] == (by > 0)]  # just filled, or just emptied
        members = self.members[ranges(self.starts[turned], self.sizes[turned])]
        self.gain -= by * np.bincount(members, np.repeat(self.grid.worth[turned], self.sizes[turned]), len(self.gain))


def most_covering(grid: Grid, strata: list[Stratum], rng: np.random.Generator) -> Ints:
    """Greedily, and then by swapping each text for a better one of its genre until none is."""
    gains, taken = _Gains(grid), np.zeros(len(grid.cells), bool)
    pools = [rng.permutation(stratum.rows) for stratum in strata]  # which breaks ties
    turns = sorted((n / stratum.wanted, at) for at, stratum in enumerate(strata) for n in range(stratum.wanted))
    chosen = np.full(len(turns), -1)
    for _ in progress(range(MOST_ROUNDS), "Selecting"):
        before = chosen.copy()
        for place, (_, at) in enumerate(turns):
            if (old := chosen[place]) >= 0:
                gains.change(old, -1)
                taken[old] = False
            free = pools[at][~taken[pools[at]]]
            best = free[gains.gain[free].round(12).argmax()]
            chosen[place] = old if old >= 0 and gains.gain[old] > gains.gain[best] - 1e-10 else best
            gains.change(chosen[place], 1)
            taken[chosen[place]] = True
        if np.array_equal(before, chosen):
            break
    return chosen


def at_random(strata: list[Stratum], rng: np.random.Generator) -> Ints:
    return np.concatenate([rng.choice(stratum.rows, stratum.wanted, replace=False) for stratum in strata])
