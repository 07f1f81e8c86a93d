"""Gains and model comparisons: what they are measured against, and what counts as evidence."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import readgaze
from readgaze.evaluation.bootstrap import Estimate
from readgaze.evaluation.comparisons import _compute_p_value

from helpers import value, with_outcomes

READER_INDEX = pl.col("reader").rank("dense") - 1


def simulate_reader_effects(study, effect_index=READER_INDEX):
    """Return `study` with scores that differ between the values of `effect_index` and ignore gaze."""
    rng = np.random.default_rng(0)
    scores = study.outcomes.column("score")
    effects = rng.normal(0, 2, 40)[scores.select(effect_index).to_series()]
    return with_outcomes(study, scores.with_columns(score=effects + rng.normal(size=scores.height)))


@pytest.mark.parametrize("split", ["new-text", "new-page"])
def test_identifying_known_readers_is_no_gain(study, split):
    evaluation = readgaze.evaluate(simulate_reader_effects(study), "score", above=0, unit="page", split=split)
    auc = dict(evaluation.results.filter(metric="auc")["model", "value"].rows())
    assert auc["reader-mean"] > auc["default"] > auc["no-gaze"]
    assert value(evaluation, split, "auc_gain_over_no_gaze") == pytest.approx(auc["default"] - auc["reader-mean"])
    best = max(auc["reader-mean"], auc["speed+reader-mean"])
    assert value(evaluation, split, "auc_gain_over_speed") == pytest.approx(auc["default"] - best)
    assert evaluation.verdict.startswith("There is no clear evidence")
    assert evaluation.compare()["p"].to_list() == [1, 1, 1]


def test_reader_mean_knows_the_group_of_an_id_with_no_training_text(study):
    person = READER_INDEX // 2
    scores = simulate_reader_effects(study, person).outcomes.column("score")
    scores = scores.filter((READER_INDEX % 2 == 0) == (pl.col("text") == "bees"))
    persons = scores.select("reader", person=person).unique()
    evaluation = readgaze.evaluate(with_outcomes(study, persons, scores), "score", group="person", split="new-text")
    rows = evaluation.predictions.filter(model="reader-mean", text="bees")
    assert rows.select(pl.corr("truth", "prediction")).item() > 0.7


def test_a_baseline_below_chance_counts_as_chance(study, tmp_path):
    """The base rates of the training readers are the reverse of those of the test readers."""
    scores = study.outcomes.column("score")
    is_test = READER_INDEX % 2 == 0
    scores = scores.with_columns(pl.col("score") + 2 * (is_test ^ (pl.col("text").rank("dense") % 2 == 0)))
    role = pl.when(is_test).then(pl.lit("test")).otherwise(pl.lit("train"))
    scores.select("reader", fold=0, role=role).write_csv(tmp_path / "folds.csv")
    evaluation = readgaze.evaluate(with_outcomes(study, scores), "score", above=5, split=tmp_path / "folds.csv")
    assert value(evaluation, "test", model="no-gaze") < 0.4
    assert value(evaluation, "test", "auc_gain_over_no_gaze") == pytest.approx(value(evaluation, "test") - 0.5)
    expected_low = value(evaluation, "test", column="low") - 0.5
    assert value(evaluation, "test", "auc_gain_over_no_gaze", column="low") <= expected_low + 1e-12


def test_comparisons_agree_with_the_intervals(study):
    evaluation = readgaze.evaluate(study, "score", above=4, features=["all", "speed"], split="new-reader")
    tests = evaluation.compare()
    auc = dict(evaluation.results.filter(model="default", metric="auc")["features", "value"].rows())
    between = tests.filter(alternative="two-sided").row(0, named=True)
    assert between["mean_difference"] == pytest.approx(auc["all"] - auc["speed"])
    assert (tests["p"] < 0.05).to_list() == (tests["low"] > 0).to_list()
    assert tests.filter(features="all", other_model="no-gaze")["p"].item() < 0.05
    assert tests.filter(features="speed", other_model="speed")["p"].item() == 1
    reversed_pair = evaluation.compare([("no-gaze", "default")])
    assert reversed_pair.select("model", "other_model", "alternative").row(0) == ("default", "no-gaze", "greater")
    with pytest.raises(readgaze.ReadgazeError, match="Did you mean wilcoxon"):
        readgaze.evaluate(study, "score", test="wilcox")


@pytest.mark.parametrize("difference", [-0.3, 0.05, 0.2])
def test_p_value_of_a_normal_interval(difference):
    low, high = norm.interval(0.95, difference, 0.1)
    assert _compute_p_value(Estimate(difference, low, high)) == pytest.approx(2 * norm.sf(abs(difference) / 0.1))
