"""Simulated eye movements. All trials advance together, one fixation at a time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Floats, Ints
from readgaze.simulation.texts import CHARACTER, LINE


@dataclass(frozen=True)
class Styles:
    """How each trial is read, in standard deviations from the typical reader."""

    slowness: Floats
    skipping: Floats
    regressing: Floats
    sensitivity: Floats  # to word frequency and length
    erratic: Floats  # the spread of durations


def _chance(rng: np.random.Generator, logit: Floats) -> Flags:
    return rng.logistic(size=len(logit)) < logit


def read_pages(words: pl.DataFrame, first: Ints, size: Ints, styles: Styles, rng: np.random.Generator) -> pl.DataFrame:
    """Fixations with `trial`, `row` in `words`, `duration`, `x` and `y`, for trials on the given pages."""
    length, frequency, closing, left, right, top = (
        words[name].to_numpy() for name in ("length", "frequency", "punctuation", "left", "right", "top")
    )
    hard = 0.12 * (length - 4.5) - 0.3 * (frequency - 5.5)
    trial, row, front = np.arange(len(first)), first.copy(), first.copy()
    again = np.zeros(len(first), bool)  # whether this fixation is a refixation
    swept = np.zeros(len(first), bool)  # or ends a return sweep
    steps = []
    while len(trial):
        # A return sweep often falls short, and a brief fixation precedes the correction.
        short = swept & (rng.random(len(trial)) < 0.5)
        landed = np.where(short, np.minimum(row + 1, first[trial] + size[trial] - 1), row)
        typical = 5.3 + 0.1 * styles.slowness[trial] + 0.09 * hard[landed] * (1 + 0.35 * styles.sensitivity[trial])
        typical += 0.08 * closing[landed] - 0.12 * again - 0.08 * (row < front) - 0.4 * short
        spread = 0.29 * np.exp(0.17 * styles.erratic[trial])
        within = np.clip(rng.normal(np.where(again, 0.7, 0.4), 0.17), 0.03, 0.97)
        x = left[landed] + within * (right[landed] - left[landed] - CHARACTER / 2)
        y = top[landed] + rng.normal(LINE / 2, LINE / 9, len(trial))
        steps.append((trial, landed, np.exp(rng.normal(typical, spread)).round(), x.round(1), y.round(1)))

        stay = _chance(rng, -2.3 + 1.2 * hard[row] + 0.3 * styles.slowness[trial] - 1.5 * again) & ~short
        back = _chance(rng, -2.3 + 0.5 * styles.regressing[trial] + 0.3 * hard[row] + 0.5 * closing[row])
        back &= ~stay & ~short & (row > first[trial])
        ahead = np.where(rng.random(len(trial)) < 0.5, front, row) + 1
        end = first[trial] + size[trial]
        for _ in range(2):
            skips = _chance(rng, -0.8 - 1.4 * hard[np.minimum(ahead, end - 1)] + 0.4 * styles.skipping[trial])
            ahead += skips & (ahead < end - 1)
        earlier = np.maximum(row - rng.geometric(0.55, len(trial)), first[trial])
        target = np.where(stay | short, row, np.where(back, earlier, ahead))
        going = target < end
        trial, again, swept = trial[going], stay[going], top[target[going]] > top[row[going]]
        row, front = target[going], np.maximum(front, target)[going]
    columns = (np.concatenate(parts) for parts in zip(*steps, strict=True))
    fixations = pl.DataFrame(dict(zip(["trial", "row", "duration", "x", "y"], columns, strict=True)))
    return fixations.sort("trial", maintain_order=True)
