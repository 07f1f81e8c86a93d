from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze.splits import make_split

from helpers import only, prepared, simulated, value, with_outcomes

KEYS, ENDS = ["reader", "text"], ["prediction_low", "prediction_high"]


@pytest.fixture(scope="module")
def traits(study):
    """Each text's score is the reader's mean and noise, so the other texts tell as much as its own."""
    scores = study.outcomes.column("score")
    noise = np.random.default_rng(0).normal(0, 0.5, scores.height)
    return with_outcomes(study, scores.with_columns(pl.col("score").mean().over("reader") + noise))


@pytest.mark.slow
def test_all_that_was_read_helps_where_it_should(traits, tmp_path):
    options = {"split": "new-reader", "repeats": 2}
    page, text = (readgaze.evaluate(traits, "score", unit=unit, **options) for unit in ("page", "text"))
    whole = readgaze.evaluate(traits, "score", all_read=True, **options, output=tmp_path)
    assert value(page, "new-reader", "r") < value(text, "new-reader", "r") < value(whole, "new-reader", "r") - 0.05
    assert "all their other texts" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_held_out_texts_gaze_does_not_reach_training(study):
    candidate, cases, labels = prepared(study, "default")
    cases, fold = replace(cases, all_read=True), make_split("new-both", cases.keys, 1, 0).folds[0]
    unseen = np.setdiff1d(np.arange(cases.readings.keys.height), cases.take(fold.train).reading_rows())
    features = cases.readings.features.copy()
    features[unseen] = 99
    spoilt = replace(cases, readings=replace(cases.readings, features=features))
    fits = [candidate.build(None).fit(own.take(fold.train), labels.take(fold.train)) for own in (cases, spoilt)]
    assert fits[0].weights() == fits[1].weights()


@pytest.mark.slow
def test_a_prediction_uses_its_readers_other_texts_and_nobody_elses(traits, tmp_path, caplog):
    readgaze.train(traits, "score", all_read=True, output=tmp_path)
    others = simulated(8, seed=2)
    among, own = readgaze.predict(tmp_path, others).filter(reader="s003"), pl.col("reader") == "s003"
    assert_frame_equal(readgaze.predict(tmp_path, only(others, own)), among)
    one_text = readgaze.predict(tmp_path, only(others, own & (pl.col("text") == "bees")))
    assert abs(one_text["prediction"][0] - among.filter(text="bees")["prediction"][0]) > 0.01
    assert "about 1 text each, and the stated accuracy is for 6" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"), [({"unit": "page"}, "Give one of them"), ({"model": "duan-lr"}, "not for")]
)
def test_what_cannot_use_it_says_so(study, options, message):
    with pytest.raises(readgaze.ReadgazeError, match=message):
        readgaze.evaluate(study, "score", all_read=True, **options)


@pytest.fixture(scope="module")
def many():
    return simulated(300, seed=5)


@pytest.mark.slow
def test_the_interval_of_a_score_holds_it_for_about_95_per_cent_of_new_readers(study, many):
    found = readgaze.predict(readgaze.train(study, "score"), many).join(many.outcomes.column("score"), on=KEYS)
    assert 0.92 < found.select(pl.col("score").is_between(*ENDS).mean()).item() < 0.98


@pytest.mark.slow
def test_the_interval_of_a_probability_holds_the_real_rate_and_is_wider_for_new_texts(study, many):
    model = readgaze.train(only(study, pl.col("text") != "maps"), "score", above=4)
    found = readgaze.predict(model, many).join(many.outcomes.column("score"), on=KEYS)
    assert found.select(pl.col("prediction").is_between(*ENDS).all()).item()
    fifths = found.filter("known_text").group_by(fifth=(pl.col("prediction").rank("ordinal") - 1) * 5 // pl.len())
    for rate, low, high in fifths.agg((pl.col("score") > 4).mean(), pl.mean(*ENDS)).drop("fifth").rows():
        assert low < rate < high < low + 0.35
    middling = found.filter(pl.col("prediction").is_between(0.4, 0.6))
    widths = dict(middling.group_by("known_text").agg((pl.col(ENDS[1]) - pl.col(ENDS[0])).mean()).rows())
    assert widths[False] > widths[True]
