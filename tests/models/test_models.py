from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.linear_model import Ridge

import readgaze
from readgaze.messages import Notes
from readgaze.models import ridge
from readgaze.models.base import Setup
from readgaze.models.catalogue import Candidate, Spec
from readgaze.models.features import FEATURES, describe
from readgaze.models.inputs.page_text import page_text_inputs
from readgaze.models.inputs.scaling import Scaler
from readgaze.models.material import Material
from readgaze.models.task import make_task
from readgaze.study import TRIAL

from helpers import simulated, texts, value


@pytest.mark.parametrize("feature_count", [4, 70])
def test_ridge_equals_scikit_learns(monkeypatch, feature_count):
    monkeypatch.setattr(ridge, "EXPLAINED", np.array([0.2]))
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, feature_count))
    y, weights, fold = rng.normal(size=50), rng.uniform(0.2, 1, 50), np.arange(50) % 5
    coefficients, held_out = ridge.fit_ridge(x, y, weights, fold)
    reference = Ridge(alpha=4 * feature_count, fit_intercept=False)
    assert coefficients == pytest.approx(reference.fit(x, y, weights).coef_)
    rest = fold != 2
    assert held_out[~rest] == pytest.approx(reference.fit(x[rest], y[rest], weights[rest]).predict(x[~rest]))


def test_features_of_a_reading_worked_by_hand():
    fixations = pl.DataFrame(
        {"reader": "r", "text": "t", "word_index": [1, 1, 3, 2, None, 5], "duration": [100, 100, 400, 200, 100, 300]}
    )
    study = readgaze.import_study(fixations, texts=texts(t="a bb ccc dddd eeeee."))
    found = dict(zip(FEATURES, describe(study, None).features[0], strict=True))
    assert found["time_per_word"] == pytest.approx(np.log(1200 / 5))
    assert found["time_per_page_word"] == pytest.approx(np.log(1200 / 5))
    assert found["gaze_mean"] == pytest.approx(np.log([200, 400, 200, 300]).mean())
    assert [found[name] for name in ("skip_rate", "regression_rate", "refixation_rate", "off_text")] == pytest.approx(
        [1 / 5, 1 / 3, 1 / 4, 1 / 6]
    )
    usual = np.log([100, 100, 400, 200, 100, 300]).mean()
    durations = [found[name] + usual for name in ("before_skip", "before_regression", "after_regression")]
    assert np.exp(durations) == pytest.approx([100, 400, 200])
    assert found["spent_wrap_up"] == pytest.approx(np.log(400) - np.log([300, 300, 500, 100, 400]).mean())
    assert 0 < found["gaze_by_length"] < np.polyfit([1, 3, 2, 5], np.log([200, 400, 200, 300]), 1)[0]
    assert np.isnan([found["pupil_spread"], found["rightward_length"], found["gaze_by_frequency"]]).all()


@pytest.mark.parametrize("word_level", [False, True])
def test_unknown_measures_are_not_skips_in_features(word_level):
    """Cleaning removes the only fixation on word 2 of reader r, and no fixation of reader s is on a word."""
    fixations = pl.DataFrame(
        {
            "reader": ["r"] * 4 + ["s"] * 2,
            "text": "t",
            "word_index": [1, 2, 4, 5, None, None],
            "duration": [200, 2000, 200, 200, 200, 200],
        }
    )
    content = texts(t="a bb ccc dddd eeeee.")
    study = readgaze.clean(readgaze.import_study(fixations, texts=content))
    if word_level:
        study = readgaze.import_study(readgaze.measures(study), texts=content)
    cleaned, unmapped = (dict(zip(FEATURES, row, strict=True)) for row in describe(study, None).features)
    assert cleaned["skip_rate"] == pytest.approx(1 / 4)
    assert cleaned["spent_wrap_up"] == pytest.approx(np.log(300) - np.log([300, 100, 300, 300]).mean())
    assert np.isnan([unmapped[name] for name in ("skip_rate", "skip_by_length", "spent_wrap_up")]).all()


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["text", "page"])
def test_speed_baselines_use_only_total_time_and_the_text(study, unit):
    """Merging each page's fixations into one keeps its total time, and removes their number and positions."""
    merged = study.fixations.with_columns(pl.sum("duration").over(TRIAL)).unique(
        TRIAL, keep="first", maintain_order=True
    )
    options = {"above": 4, "unit": unit, "split": "new-reader", "model": "duan-lr", "features": "text+speed"}
    original, reduced = (
        readgaze.evaluate(replace(study, fixations=fixations), "score", **options).predictions
        for fixations in (study.fixations, merged)
    )
    assert original.filter(model="speed")["prediction"].n_unique() > 200
    assert_frame_equal(original, reduced)


def test_page_text_speed_inputs_ignore_positions(study):
    readings = describe(study, "en")
    scaler = Scaler.fit(page_text_inputs(Material(study, "en"), readings, "text+speed"), np.arange(len(readings.keys)))
    assert scaler.scales["speed"].names == ["reading_time", "time_per_page_word"]


@pytest.mark.parametrize("absent", [["pupil"], ["x", "y"], ["word_index"], ["pupil", "x", "y", "word_index"]])
def test_it_uses_what_the_study_has(study, absent):
    fixations = study.fixations.with_columns(pl.lit(None, study.fixations[name].dtype).alias(name) for name in absent)
    evaluation = readgaze.evaluate(replace(study, fixations=fixations), "score", above=4, split="new-reader")
    assert value(evaluation, "new-reader") > 0.72


@pytest.mark.slow
@pytest.mark.parametrize("above", [4, None])
def test_predictions_are_calibrated_for_other_readers(above):
    lines = []
    for seed in range(4):
        task = make_task(simulated(250, 6, 0.8, seed), "score", above, None, None, Notes())
        train, test = np.arange(600), np.arange(600, 1_500)
        fitted = (
            Candidate.of(Spec("default", "all")).build(Setup()).fit(task.cases.take(train), task.labels.take(train))
        )
        said, seen = fitted.predict(task.cases.take(test)), task.labels.truth[test]
        lines.append((np.polyfit(said, seen, 1)[0], (said - seen).mean() / seen.std()))
    assert np.mean(lines, axis=0) == pytest.approx([1, 0], abs=0.15)
