"""Tests between models: a paired bootstrap of readers and items, or on request the Wilcoxon test of Duan et al."""

from itertools import combinations
from statistics import NormalDist

import numpy as np
import polars as pl

from readgaze.arrays import Floats
from readgaze.evaluation.bootstrap import LEVEL, Estimate
from readgaze.evaluation.grid import Run
from readgaze.evaluation.tables import MetricSamples
from readgaze.models.baselines import is_baseline
from readgaze.models.catalogue import Spec

type Pairs = list[tuple[Spec, Spec]]

BOOTSTRAP, WILCOXON = TESTS = ["bootstrap", "wilcoxon"]
PAIR_SCHEMA = dict.fromkeys(["split", "model", "features", "other_model", "other_features"], pl.String)
BOOTSTRAP_SCHEMA = {
    **PAIR_SCHEMA,
    **dict.fromkeys(["metric", "alternative"], pl.String),
    **dict.fromkeys(["mean_difference", "low", "high", "p"], pl.Float64),
}
WILCOXON_SCHEMA = {
    **PAIR_SCHEMA,
    "trials": pl.Int64,
    **dict.fromkeys(["mean_difference", "share_better", "statistic", "p"], pl.Float64),
}


def compare_models(resampled: MetricSamples, pairs: Pairs | None, test: str) -> pl.DataFrame:
    """Return a row per pair of models in the run, with p-values Bonferroni-corrected for the number of rows."""
    run = resampled.run
    if pairs is None:
        pairs = _list_default_pairs(run, test)
    pairs = [pair for pair in pairs if run.predictions.keys() >= {*pair}]
    table = _run_wilcoxon_tests(run, pairs) if test == WILCOXON else _run_bootstrap_tests(resampled, pairs)
    return table.fill_nan(None).with_columns(p_bonferroni=(pl.col("p") * len(pairs)).clip(upper_bound=1))


def _list_default_pairs(run: Run, test: str) -> Pairs:
    if test == WILCOXON:
        return list(combinations(run.predictions, 2))
    models = [spec for spec in run.predictions if not is_baseline(spec)]
    return [*combinations(models, 2), *((spec, baseline) for spec in run.predictions for baseline in run.rivals[spec])]


def _run_bootstrap_tests(resampled: MetricSamples, pairs: Pairs) -> pl.DataFrame:
    """Against no-gaze or speed, test whether the gain is positive. Test other differences in both directions."""
    run, rows = resampled.run, []
    for pair in pairs:
        spec, other = pair[::-1] if pair[0] in run.rivals[pair[1]] else pair
        if other in run.rivals[spec]:
            alternative, difference = "greater", resampled.estimate_gain(spec, other)
            p = 1.0 if difference.value <= 0 else _compute_p_value(difference)
        else:
            alternative, difference = "two-sided", resampled.estimate_difference(spec, other)
            p = _compute_p_value(difference)
        rows.append((run.split.name, *spec, *other, resampled.metric, alternative, *difference, p))
    return pl.DataFrame(rows, schema=BOOTSTRAP_SCHEMA, orient="row")


def _compute_p_value(difference: Estimate) -> float:
    """Invert the interval under a normal approximation, so that p < 1 - LEVEL exactly where it excludes zero."""
    margin = difference.value - difference.low if difference.value > 0 else difference.high - difference.value
    normal = NormalDist()
    z = normal.inv_cdf((1 + LEVEL) / 2) * abs(difference.value) / max(margin, 1e-12)
    return 2 * normal.cdf(-z)


def _fit_to_trials(run: Run, spec: Spec) -> Floats:
    """The probability given to what happened, or for a graded outcome minus the absolute error.

    Repeats, and pages that share one measurement, are averaged, since they are no further evidence.
    """
    rows = np.concatenate(run.split.tests)
    miss = np.abs(np.concatenate(run.predictions[spec]) - run.labels.truth[rows])
    trial = np.unique(run.labels.unit[rows], return_inverse=True)[1]
    return run.labels.binary - np.bincount(trial, miss) / np.bincount(trial)


def _run_wilcoxon_tests(run: Run, pairs: Pairs) -> pl.DataFrame:
    """Two-sided signed-rank tests on each trial's likelihood, as in Table 3 of Duan et al."""
    from scipy.stats import wilcoxon

    fit = {spec: _fit_to_trials(run, spec) for spec in run.predictions}
    rows = []
    for spec, other in pairs:
        gain = (fit[spec] - fit[other]).round(12)
        statistic, p = map(float, wilcoxon(gain)) if gain.any() else (0.0, 1.0)
        rows.append((run.split.name, *spec, *other, len(gain), gain.mean(), float((gain > 0).mean()), statistic, p))
    return pl.DataFrame(rows, schema=WILCOXON_SCHEMA, orient="row")
