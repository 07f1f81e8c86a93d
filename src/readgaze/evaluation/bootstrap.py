"""Intervals that resample readers, and items too where they are held out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.arrays import Floats, Ints, ratio
from readgaze.messages import progress
from readgaze.splits import Split, codes

SAMPLES = 1_000
LEVEL = 0.95
# Resampling readers takes the fitted models as given, though the folds share training data. With labels
# unrelated to gaze, results vary this much more than it shows. Resampling items too errs on the wide side.
READERS_ONLY_WIDENING = 1.25
BLOCK = 250_000  # weights per block, so that a block stays in the processor's cache


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def text(self, sign: str = "") -> str:
        return f"{self.value:{sign}.3f} [{self.low:{sign}.2f}, {self.high:{sign}.2f}]"


def _compute_small_sample_factor(reader_count: int) -> float:
    """Return the ratio of a Student's t interval's width to that of a percentile interval, to first order."""
    z, degrees_of_freedom = NormalDist().inv_cdf((1 + LEVEL) / 2), reader_count - 1
    return (1 + (z**2 + 1) / (4 * degrees_of_freedom)) * sqrt(reader_count / degrees_of_freedom)


@dataclass(frozen=True)
class Bootstrap:
    """How often each reader, group or item is drawn in each sample. Sample 0 is the study itself."""

    factors: list[tuple[Ints, Floats]]
    samples: int
    widening: float

    @classmethod
    def of(cls, keys: pl.DataFrame, split: Split, seed: int, samples: int = SAMPLES) -> Bootstrap:
        grouped = split.new_readers and not keys["group"].equals(keys["reader"])
        rng = np.random.default_rng(seed)
        factors = []
        for name in ["reader", *["group"] * grouped, *["item"] * split.new_items]:
            code = codes(keys[name])
            size = code.max() + 1
            draws = rng.multinomial(size, np.full(size, 1 / size), samples).T
            factors.append((code, np.column_stack([np.ones(size), draws])))
        widening = 1.0
        if not split.new_items:
            widening = READERS_ONLY_WIDENING * _compute_small_sample_factor(keys["reader"].n_unique())
        return cls(factors, samples + 1, widening)

    def weights(self, rows: Ints) -> Iterator[Floats]:
        """The weights of these cases, a block of samples at a time."""
        step = max(BLOCK // len(rows), 16)
        for start in range(0, self.samples, step):
            first, *others = (draws[code[rows], start : start + step] for code, draws in self.factors)
            for other in others:
                first *= other
            yield first

    def over_folds(self, tests: list[Ints], statistic: Callable[[int, Floats], Floats]) -> Floats:
        """The mean over folds of `statistic(fold number, weights)`, whose last axis is the samples.

        A fold counts as often as its cases are drawn, and not at all where the statistic is undefined.
        """
        total, weight = np.zeros(1), np.zeros(1)
        for at, rows in enumerate(progress(tests, "Resampling")):
            blocks = [(statistic(at, weights), weights.mean(axis=0)) for weights in self.weights(rows)]
            values, drawn = (np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True))
            total, weight = total + np.nan_to_num(values) * drawn, weight + ~np.isnan(values) * drawn
        return ratio(total, weight, np.nan)

    def interval(self, samples: Floats, bounds: tuple[float, float]) -> Estimate:
        """The study's own value and its interval, which stays within what the statistic can be."""
        value, drawn = float(samples[0]), samples[1:][~np.isnan(samples[1:])]
        if np.isnan(value) or not len(drawn):
            return Estimate(value, np.nan, np.nan)
        ends = np.quantile(drawn, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        low, high = np.clip(value + self.widening * (ends - value), *bounds)
        return Estimate(value, min(float(low), value), max(float(high), value))
