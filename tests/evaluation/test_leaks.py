"""What makes a result believable: labels and other test rows cannot reach a prediction."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze.simulation.misreading import simulate_misreading
from readgaze.splits import DEFAULT_SPLITS
from readgaze.study import READING

from helpers import only, simulated, value, with_outcomes
from own_models import Pooled

TASKS = {
    "binary": ("score", {"above": 4}),
    "pages": ("score", {"above": 4, "unit": "page"}),
    "graded": ("score", {}),
    "questions": ("correct", {}),
}


def first_fold(study, target, **options):
    return readgaze.evaluate(study, target, **options).predictions.filter(fold=0)


@pytest.mark.slow
@pytest.mark.parametrize("split", ["new-reader", "new-text", "new-both"])
@pytest.mark.parametrize("task", TASKS)
def test_changing_test_labels_changes_no_prediction(study, split, task):
    target, options = TASKS[task]
    before = first_fold(study, target, split=split, **options)
    tested = before.select("reader", "text").unique().with_columns(tested=True)
    outcome = study.outcomes.column(target).join(tested, on=["reader", "text"], how="left")
    flipped = pl.when("tested").then(pl.col(target).max() - pl.col(target)).otherwise(target).alias(target)
    after = first_fold(
        with_outcomes(study, outcome.with_columns(flipped).drop("tested")), target, split=split, **options
    )
    assert (after["truth"] != before["truth"]).mean() > 0.5
    assert_frame_equal(after.drop("truth"), before.drop("truth"), check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("split", [*DEFAULT_SPLITS, "new-page"])
def test_a_prediction_uses_its_own_page_and_no_other_test_row(study, split):
    options = {"above": 4, "unit": "page", "split": split}
    before = first_fold(study, "score", **options)
    page = ["reader", "text", "page"]
    others = before.select(page).unique(maintain_order=True).gather_every(2).with_columns(factor=3)
    slowed = study.fixations.join(others, on=page, how="left", maintain_order="left")
    slowed = slowed.with_columns(pl.col("duration") * pl.col("factor").fill_null(1)).drop("factor")
    after = first_fold(replace(study, fixations=slowed), "score", **options)
    assert not after.equals(before)
    assert_frame_equal(
        after.join(others, on=page, how="anti"), before.join(others, on=page, how="anti"), check_row_order=False
    )


@pytest.mark.slow
def test_other_outcomes_and_trial_variables_are_no_inputs(study):
    scores = study.outcomes.column("score")
    trials = study.trials.join(scores.rename({"score": "copy"}), on=["reader", "text"], maintain_order="left")
    tempting = replace(with_outcomes(study, scores.with_columns(twin="score")), trials=trials)
    assert_frame_equal(first_fold(tempting, "score"), first_fold(with_outcomes(study, scores), "score"))


@pytest.mark.slow
def test_default_does_not_know_who_is_reading(study):
    model = readgaze.train(study, "score")
    one = only(study, pl.col("reader") == "s001")
    renamed = replace(
        one, **{name: getattr(one, name).with_columns(reader=pl.lit("s002")) for name in ("fixations", "trials")}
    )
    assert readgaze.predict(model, one)["prediction"].equals(readgaze.predict(model, renamed)["prediction"])


@pytest.mark.slow
def test_shuffled_labels_give_chance(study):
    scores = study.outcomes.column("score")
    runs = [
        readgaze.evaluate(
            with_outcomes(study, scores.with_columns(pl.col("score").shuffle(seed))), "score", above=4, seed=seed
        )
        for seed in range(12)
    ]
    for split in ("new-reader", "new-text", "new-both"):
        assert np.mean([value(run, split) for run in runs]) == pytest.approx(0.5, abs=0.04)
    assert sum(run.verdict.startswith("There is no clear evidence") for run in runs) >= 11


@pytest.mark.slow
def test_a_planted_signal_is_found_and_its_absence_too():
    planted, absent = (
        readgaze.evaluate(simulated(100, 6, effect), "score", above="text-median") for effect in (0.9, 0)
    )
    for split in ("new-reader", "new-text", "new-both"):
        assert value(planted, split) > 0.72
    for split in ("new-reader", "new-both"):  # on new-text, the reader's other scores predict about as well
        assert value(planted, split, "auc_gain_over_no_gaze", column="low") > 0
    assert planted.verdict.startswith("Gaze adds to")
    assert absent.verdict.startswith("There is no clear evidence")


def test_text_difficulty_alone_is_no_gain_for_gaze(study):
    rng = np.random.default_rng(0)
    scores = study.outcomes.column("score")
    scores = scores.with_columns(score=pl.col("text").rank("dense") + pl.Series(rng.normal(size=scores.height)))
    evaluation = readgaze.evaluate(with_outcomes(study, scores), "score", above=3.5, split="new-reader")
    assert value(evaluation, "new-reader", model="no-gaze") > 0.85
    assert abs(value(evaluation, "new-reader", "auc_gain_over_no_gaze")) < 0.02
    assert evaluation.verdict.startswith("There is no clear evidence")


@pytest.mark.slow
def test_a_condition_that_drives_both_gaze_and_scores_is_no_gain_for_gaze():
    base = simulated(30, 24, effect=0)
    number = pl.col("text").rank("dense") - 1
    hard = number % 2
    trials = base.trials.with_columns(item=(number // 2).cast(pl.String), condition=hard.cast(pl.String))
    fixations = base.fixations.with_columns(pl.col("duration") * (1 + 0.4 * hard))
    scores = base.outcomes.column("score").with_columns(pl.col("score") - 4 * hard)
    factorial = replace(with_outcomes(base, scores), trials=trials, fixations=fixations)
    evaluation = readgaze.evaluate(factorial, "score", split="new-both")
    assert value(evaluation, "new-both", "r", model="no-gaze") > 0.5
    assert evaluation.verdict.startswith("There is no clear evidence")


@pytest.mark.slow
def test_a_genre_that_only_a_network_is_told_is_no_gain_for_gaze(no_kept_fits):
    study = only(simulated(10, 24, effect=0), pl.col("page") == 1)
    hard = (pl.col("text").rank("dense") - 1) % 4 < 2  # each passage is there four times, two in each genre
    noise = pl.Series(np.random.default_rng(0).normal(size=240))
    study = with_outcomes(study, study.outcomes.column("score").with_columns(score=noise - 3 * hard))
    study = replace(study, words=study.words.with_columns(genre=hard.cast(pl.String)))
    evaluation = readgaze.evaluate(study, "score", model=Pooled, split="new-text", epochs=60, jobs=1)
    assert value(evaluation, "new-text", "r", "Pooled") > value(evaluation, "new-text", "r", "no-gaze") + 0.2
    assert value(evaluation, "new-text", "r_gain_over_no_gaze", "Pooled") < 0.02
    assert evaluation.verdict.startswith("There is no clear evidence")


@pytest.mark.slow
def test_what_recovered_words_tell_is_no_gain_for_gaze(no_kept_fits):
    data = simulate_misreading(10, 40, effect=0)
    lengths = data.words.group_by("text").agg(long=pl.col("word").str.len_chars().mean())
    responses = data.responses.join(lengths.with_columns(pl.col("long") > pl.median("long")), on="text")
    study = readgaze.import_study(data.report, responses=responses, language="en")
    model = readgaze.OwnModel(Pooled, batch=16)
    evaluation = readgaze.evaluate(study, "long", model=model, split="new-text", epochs=30, jobs=1)
    assert value(evaluation, "new-text", model="Pooled") > 0.7
    assert evaluation.verdict.startswith("There is no clear evidence")


@pytest.mark.slow
def test_a_report_of_fixated_words_gives_a_reader_the_same_prediction_alone(study):
    measures = readgaze.measures(study).filter(skipped=0).select(*READING, "word_index", "word", "total_duration")
    together, alone = (
        readgaze.import_study(rows, language="en") for rows in (measures, measures.filter(reader="s003"))
    )
    model = readgaze.train(study, "score")
    assert_frame_equal(readgaze.predict(model, together).filter(reader="s003"), readgaze.predict(model, alone))
