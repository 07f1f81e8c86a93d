import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t
from sklearn import metrics as reference

import readgaze
from readgaze.evaluation import curves, metrics

from helpers import value

REFERENCE = {
    "auc": reference.roc_auc_score,
    "accuracy": lambda truth, p, **weights: reference.accuracy_score(truth, p > 0.5, **weights),
    "balanced_accuracy": lambda truth, p, **weights: reference.balanced_accuracy_score(truth, p > 0.5, **weights),
    "brier": reference.brier_score_loss,
    "log_loss": reference.log_loss,
    "rmse": reference.root_mean_squared_error,
    "mae": reference.mean_absolute_error,
    "r": lambda truth, p, sample_weight: np.corrcoef(np.repeat([truth, p], sample_weight.astype(int), axis=1))[0, 1],
}


@pytest.mark.parametrize("name", REFERENCE)
@given(st.integers(0, 10**6))
def test_weighted_metrics_equal_scikit_learns(name, seed):
    rng = np.random.default_rng(seed)
    truth = np.r_[0.0, 1.0, rng.integers(0, 2, 20)]
    prediction, weights = rng.integers(1, 10, 22) / 10, rng.integers(1, 4, (22, 2)).astype(float)
    found = (metrics.BINARY | metrics.GRADED)[name](truth, prediction, weights)
    assert found == pytest.approx([REFERENCE[name](truth, prediction, sample_weight=own) for own in weights.T])


@given(st.integers(0, 10**6))
def test_auc_within_groups_counts_pairs_of_the_same_group(seed):
    rng = np.random.default_rng(seed)
    truth, group = np.r_[0.0, 1.0, rng.integers(0, 2, 20)], np.r_[0, 0, rng.integers(0, 4, 20)]
    prediction, weights = rng.integers(1, 10, 22) / 10, rng.integers(1, 4, (22, 2)).astype(float)
    is_pair = (truth[:, None] > truth) & (group[:, None] == group)
    concordance = (np.sign(prediction[:, None] - prediction) + 1) / 2
    expected = [np.average(concordance, weights=is_pair * np.outer(column, column)) for column in weights.T]
    assert metrics.compute_auc_within_groups(truth, prediction, weights, group) == pytest.approx(expected)


@pytest.fixture(scope="module")
def evaluation(study):
    return readgaze.evaluate(study, "score", above="text-median", repeats=2, split=["new-reader", "new-text"])


@pytest.mark.slow
def test_auc_is_the_mean_over_folds_of_the_predictions(evaluation):
    for (model, split), rows in evaluation.predictions.group_by("model", "split"):
        folds = [
            reference.roc_auc_score(fold["truth"], fold["prediction"]) for _, fold in rows.group_by("repeat", "fold")
        ]
        assert value(evaluation, split, model=model) == pytest.approx(np.mean(folds))


def test_gains_are_differences_and_intervals_hold_the_value(evaluation):
    gain = value(evaluation, "new-reader") - value(evaluation, "new-reader", model="speed")
    assert value(evaluation, "new-reader", "auc_gain_over_speed") == pytest.approx(gain)
    assert evaluation.results.select(pl.col("value").is_between("low", "high").all()).item()
    assert not evaluation.results.select("model", "features", "split", "metric").is_duplicated().any()


def test_the_interval_is_a_widened_bootstrap_of_whole_readers(evaluation):
    rows = evaluation.predictions.filter(model="default", split="new-reader")
    right = ((pl.col("prediction") > 0.5) == pl.col("truth")).mean()
    per_reader = rows.group_by("reader").agg(right=right)["right"].to_numpy()
    expected = 1.25 * 2 * t.ppf(0.975, len(per_reader) - 1) * per_reader.std(ddof=1) / np.sqrt(len(per_reader))
    low, high = (value(evaluation, "new-reader", "accuracy", column=end) for end in ("low", "high"))
    assert high - low == pytest.approx(expected, rel=0.12)


def test_the_roc_curve_encloses_the_auc(evaluation):
    curve = curves.roc(evaluation.task, evaluation.runs[0], evaluation.lead, 0, band=True)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(value(evaluation, "new-reader"), abs=0.01)
    assert (curve.high - curve.low).max() > 0.05
