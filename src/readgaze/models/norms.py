"""What is usual for a page, a text or a question: gaze features and base rates alike."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from readgaze.arrays import Floats, ratio, sums
from readgaze.models.cases import Cells

FEWEST_CELLS = 10  # with fewer, a trend over text properties would be guesswork
MOST_CONDITIONS = 32
PENALTIES = [3.0, 10.0, 30.0, 100.0, 1e3]


def centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation over the values that it has."""
    known = np.isfinite(values)
    size = known.sum(axis=0)
    centre = ratio(np.where(known, values, 0).sum(axis=0), size)
    centred = np.where(known, values - centre, 0)
    return centre, np.sqrt(ratio(np.einsum("ij,ij->j", centred, centred), size))


@dataclass(frozen=True)
class Norms:
    """Each known cell's mean, shrunk towards what its text's properties and condition predict.

    A new cell gets that.
    """

    names: list[str]
    means: Floats
    overall: Floats
    slopes: Floats
    conditions: list[str]
    centre: Floats  # of the text properties and conditions
    spread: Floats

    @classmethod
    def fit(cls, values: Floats, cells: Cells, weights: Floats) -> Norms:
        seen, cell = np.unique(cells.code, return_inverse=True)
        known = np.isfinite(values) * weights[:, None]
        values = np.nan_to_num(values)
        size = sums(cell, known, len(seen))
        means = ratio(sums(cell, known * values, len(seen)), size)
        overall = ratio((size * means).sum(axis=0), size.sum(axis=0))
        filled = (size > 0).sum(axis=0)
        within = ratio((known * (values - means[cell]) ** 2).sum(axis=0), size.sum(axis=0) - filled)

        counts = Counter(filter(None, (cells.conditions[at] for at in seen)))
        conditions = sorted(name for name, times in counts.most_common(MOST_CONDITIONS) if 1 < times < len(seen))
        properties = cells.predictors(conditions)[seen]
        centre, spread = centre_and_spread(properties)
        properties = _scaled(properties, centre, spread)
        slopes = _trend(properties, np.where(size > 0, means - overall, 0))
        expected = overall + properties @ slopes
        chance = ratio(within, size)  # the variance that a cell's mean has by chance alone
        between = ratio(((size > 0) * (means - expected) ** 2).sum(axis=0), (filled - 1).astype(np.float64))
        between = np.maximum(between - ratio(chance.sum(axis=0), filled), between / 10)
        # Where no cell has varied, as with one row each, chance cannot be measured.
        trust = np.where(within > 1e-12, ratio(between, between + chance) * (size > 0), size / (size + 1))
        names = [cells.names[at] for at in seen]
        return cls(names, expected + trust * (means - expected), overall, slopes, conditions, centre, spread)

    def of(self, cells: Cells) -> Floats:
        """The usual values for each row."""
        place = {name: at for at, name in enumerate(self.names)}
        row = np.array([place.get(name, -1) for name in cells.names], dtype=np.int64)
        expected = self.overall + _scaled(cells.predictors(self.conditions), self.centre, self.spread) @ self.slopes
        usual: Floats = np.where(row[:, None] >= 0, self.means[row], expected)[cells.code]
        return usual


def _scaled(properties: Floats, centre: Floats, spread: Floats) -> Floats:
    # The clipping keeps a text unlike any in training from being extrapolated to.
    return np.clip(ratio(np.nan_to_num(properties - centre), spread), -3, 3)


def _trend(x: Floats, y: Floats) -> Floats:
    """Ridge slopes of each column of `y`, at the penalty with the least leave-one-out error."""
    if len(x) < FEWEST_CELLS:
        return np.zeros((x.shape[1], y.shape[1]))
    solvers = [np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T) for penalty in PENALTIES]
    solvers.append(np.zeros_like(x.T))  # no trend at all, so that new texts tie exactly
    slopes = np.array([solver @ y for solver in solvers])
    leverage = np.array([(x * solver.T).sum(axis=1) for solver in solvers])
    errors = (((y - x @ slopes) / (1 - leverage[:, :, None])) ** 2).sum(axis=1)
    best: Floats = slopes[errors.argmin(axis=0), :, np.arange(y.shape[1])].T
    return best
