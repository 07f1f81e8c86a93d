"""ROC and calibration curves with bands, and the weights of features over folds."""

from typing import NamedTuple

import numpy as np

from readgaze.arrays import Floats
from readgaze.evaluation.bootstrap import Bootstrap
from readgaze.evaluation.grid import Run
from readgaze.evaluation.metrics import mean
from readgaze.models.catalogue import Spec
from readgaze.models.task import Task

SAMPLES = 200  # enough for a band that is only looked at
FALSE_POSITIVE_RATES = np.linspace(0, 1, 51)
MOST_BINS = 8


class Curve(NamedTuple):
    x: Floats
    y: Floats
    low: Floats
    high: Floats


def _true_positive_rates(truth: Floats, prediction: Floats, weights: Floats) -> Floats:
    order = np.argsort(-prediction)
    ends = np.flatnonzero(np.diff(prediction[order], append=np.inf))  # ties make one diagonal step
    hits = np.cumsum(weights[order] * truth[order, None], axis=0)[ends].T
    alarms = np.cumsum(weights[order], axis=0)[ends].T - hits
    rates = np.full((len(FALSE_POSITIVE_RATES), len(hits)), np.nan)
    for at in np.flatnonzero(hits[:, -1] * alarms[:, -1]):
        x, y = (np.concatenate([[0], values[at] / values[at, -1]]) for values in (alarms, hits))
        rates[:, at] = np.interp(FALSE_POSITIVE_RATES, x, y)
    return rates


def roc(task: Task, run: Run, spec: Spec, seed: int, band: bool) -> Curve:
    """The mean of the folds' curves, as the AUC is the mean of their areas."""
    tests = run.split.tests
    bootstrap = Bootstrap.of(task.cases.keys, run.split, seed, SAMPLES if band else 0)
    samples = bootstrap.over_folds(
        tests,
        lambda at, weights: _true_positive_rates(task.labels.truth[tests[at]], run.scores[spec][at], weights),
    )
    return Curve(FALSE_POSITIVE_RATES, *np.array([bootstrap.interval(row, (0, 1)) for row in samples]).T)


def roc_over_folds(run: Run, spec: Spec) -> Curve:
    """The plain mean of the folds' curves and its standard error, as Stahlhut (2023) draws them."""
    folds = zip(run.split.tests, run.scores[spec], strict=True)
    rates = np.hstack(
        [_true_positive_rates(run.labels.truth[rows], own, np.ones((len(rows), 1))) for rows, own in folds]
    )
    rates = rates[:, ~np.isnan(rates[0])]
    middle, error = rates.mean(axis=1), rates.std(axis=1) / np.sqrt(max(rates.shape[1] - 1, 1))
    return Curve(FALSE_POSITIVE_RATES, middle, middle - error, middle + error)


def calibration(task: Task, run: Run, spec: Spec, seed: int) -> Curve:
    """The observed mean in equally full bins of the prediction."""
    rows = np.concatenate(run.split.tests)
    prediction = np.concatenate(run.predictions[spec])
    bins = int(np.clip(len(np.unique(task.labels.unit[rows])) // 25, 2, MOST_BINS))
    place = np.searchsorted(np.quantile(prediction, np.arange(1, bins) / bins), prediction)
    bootstrap = Bootstrap.of(task.cases.keys, run.split, seed, SAMPLES)
    bounds, points = (task.labels.truth.min(), task.labels.truth.max()), []
    for at in np.unique(place):
        own = rows[place == at]
        samples = np.concatenate([mean(task.labels.truth[own], weights) for weights in bootstrap.weights(own)])
        points.append((prediction[place == at].mean(), *bootstrap.interval(samples, bounds)))
    return Curve(*np.array(points).T)


def feature_weights(run: Run, spec: Spec) -> dict[str, tuple[float, float, float]]:
    """Each feature's mean, least and greatest weight over the folds, the heaviest first."""
    folds = run.weights[spec]
    values = {name: [fold.get(name, 0.0) for fold in folds] for name in sorted(set().union(*folds))}
    summary = {name: (float(np.mean(own)), min(own), max(own)) for name, own in values.items()}
    return dict(sorted(summary.items(), key=lambda item: -abs(item[1][0])))
