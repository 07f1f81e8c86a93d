import numpy as np
import polars as pl
import pytest

import readgaze
from readgaze.simulation.study import simulate
from readgaze.text.lexical import lexical_properties

from helpers import simulated, value


def test_readers_behave_as_readers_do(study):
    words = lexical_properties(readgaze.measures(study), "en")
    assert 180 < study.fixations["duration"].mean() < 260
    assert 0.2 < words["skipped"].mean() < 0.45
    assert 0.05 < words["first_pass_regression"].mean() < 0.25
    fixated = words.drop_nulls("gaze_duration")
    predictors = fixated.select("length", "frequency", one=1).to_numpy()
    length, frequency, _ = np.linalg.lstsq(predictors, fixated["gaze_duration"].to_numpy())[0]
    assert length > 1 and frequency < -1
    assert words.select(pl.corr("length", "skipped")).item() < -0.2
    assert study.fixations.group_by("reader").agg(pl.col("duration").mean())["duration"].std() > 10


def test_return_sweeps_lead_to_the_next_line(study):
    moves = study.fixations.select(pl.col("x", "y").diff().over("reader", "trial")).filter(pl.col("x") < -600)
    assert moves.height > 3 * study.trials.height
    assert moves["y"].median() == pytest.approx(70, abs=5)


@pytest.mark.slow
def test_the_effect_sets_the_accuracy():
    studies = [simulated(80, 6, effect) for effect in (0, 0.5, 1)]
    none, some, full = (value(readgaze.evaluate(one, "score", split="new-both"), "new-both", "r") for one in studies)
    assert abs(none) < 0.15
    assert none + 0.1 < some < full - 0.1


def test_the_seed_fixes_the_data():
    assert simulate(5, 8, seed=1).report.equals(simulate(5, 8, seed=1).report)
    assert not simulate(5, 8, seed=1).responses.equals(simulate(5, 8, seed=2).responses)
