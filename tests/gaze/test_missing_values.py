"""Measures that the recording does not determine are null. The expected values are worked out by hand."""

from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze

from helpers import only, texts

TEXT = texts(t="One two | three four. | Five six.")
WORDS = pl.DataFrame(
    [
        ("t", "word", index % 3 * 100, index // 3 * 60, index % 3 * 100 + 100, index // 3 * 60 + 60)
        for index in range(6)
    ],
    schema=["text", "word", "left", "top", "right", "bottom"],
    orient="row",
)


def build_study(word_indices, durations=200, **columns):
    fixations = {"reader": "r", "text": "t", "word_index": word_indices, "duration": durations}
    return readgaze.import_study(pl.DataFrame(fixations | columns), texts=TEXT)


def build_boxed_study(x, y=30, durations=200):
    fixations = pl.DataFrame({"reader": "r", "text": "t", "x": x, "y": y, "duration": durations})
    return readgaze.import_study(fixations, words=WORDS)


def get_measure(study, name, **options):
    return readgaze.measures(study, measure=name, **options)[name].to_list()


@pytest.mark.parametrize("duration", [900, 30])
def test_a_word_whose_only_fixation_was_dropped_has_no_measures(duration):
    cleaned = readgaze.clean(build_study([1, 2, 3, 5], [200, duration, 210, 220]))
    row = readgaze.measures(cleaned, measure="all").row(1, named=True)
    filled = {name for name, value in row.items() if value is not None and not name.startswith("trial")}
    assert filled == {"reader", "text", "page", "word_index", "word", "region", "item"}
    assert get_measure(cleaned, "skipped") == [0, None, 0, 1, 0, 1]
    assert get_measure(cleaned, "total_duration") == [200, None, 210, 0, 220, 0]
    assert readgaze.measures(cleaned, names="dataviewer")["IA_SKIP"].to_list() == [0, None, 0, 1, 0, 1]


def test_a_later_pass_does_not_replace_a_dropped_first_fixation():
    cleaned = readgaze.clean(build_study([1, 2, 3, 2], [200, 900, 210, 220]))
    names = [
        "first_fixation_duration",
        "gaze_duration",
        "total_duration",
        "first_pass_skip",
        "skipped",
        "regression_in",
    ]
    assert readgaze.measures(cleaned).select(names).row(1) == (None, None, None, None, 0, 1)


def test_a_dropped_refixation_leaves_the_first_fixation_known():
    cleaned = readgaze.clean(build_study([1, 1, 2], [200, 900, 210]))
    names = ["first_fixation_duration", "single_fixation_duration", "gaze_duration", "rereading_duration"]
    assert readgaze.measures(cleaned).select(names).rows()[:2] == [(200, None, None, 0), (210, 210, 210, 0)]


def test_two_runs_around_a_dropped_fixation_do_not_become_one():
    cleaned = readgaze.clean(build_study([1, 2, 1, 3], [200, 900, 210, 220]))
    names = ["gaze_duration", "run_count", "first_fixation_duration", "total_duration"]
    assert readgaze.measures(cleaned).select(names).row(0) == (None, None, 200, 410)


def test_a_regression_to_a_dropped_fixation_does_not_vanish():
    cleaned = readgaze.clean(build_study([1, 2, 3, 1, 4], [200, 210, 220, 900, 230]))
    assert get_measure(cleaned, "regression_out")[:4] == [0, 0, None, 0]
    assert get_measure(cleaned, "regression_in")[:4] == [None, 0, 0, 0]
    assert get_measure(cleaned, "go_past_duration")[:4] == [200, 210, None, 230]
    assert readgaze.measures(cleaned, by="fixation")["outgoing_regression"].to_list() == [0, 0, None, 0]
    assert readgaze.measures(cleaned, by="trial")["regression_count"].item() is None


def test_regions_sentences_and_trials_after_cleaning():
    cleaned = readgaze.clean(build_study([1, 2, 3, 5], [200, 210, 900, 190]))
    assert get_measure(cleaned, "skipped", by="region") == [0, None, 0]
    assert get_measure(cleaned, "total_duration", by="region") == [410, None, 190]
    assert get_measure(cleaned, "total_duration", by="sentence") == [None, 190]
    assert get_measure(cleaned, "first_fixation_duration", by="sentence") == [200, 190]
    names = ["total_duration", "dropped_duration", "dropped_count", "words_per_minute", "fixated_count", "mean_skipped"]
    assert readgaze.measures(cleaned, by="trial").select(names).row(0) == (600, 900, 1, 240, None, 0.4)


def test_a_merge_is_no_skip_across_words_and_no_loss_within_one():
    cleaned = readgaze.clean(build_boxed_study([95, 102, 250, 255], durations=[200, 50, 210, 60]))
    assert get_measure(cleaned, "gaze_duration")[:3] == [250, None, 270]
    assert get_measure(cleaned, "skipped")[:4] == [0, None, 0, 1]
    assert get_measure(cleaned, "total_duration", by="sentence") == [520]


def test_a_dropped_fixation_in_two_overlapping_areas_is_no_skip_of_either():
    study = build_study([1, 2, 4], [200, 900, 210])
    study = replace(study, fixations=study.fixations.with_columns(other_word_index=pl.Series([None, 3, None])))
    assert get_measure(readgaze.clean(study), "skipped") == [0, None, None, 0, 1, 1]


def test_a_cluster_merged_across_runs_gives_no_first_pass_duration():
    cleaned = readgaze.clean(build_study([1, 2, 1, 1, 3], [100, 200, 110, 120, 210]))
    assert cleaned.fixations["duration"].to_list() == [330, 200, 210]
    assert get_measure(cleaned, "gaze_duration")[:3] == [None, 200, 210]


@pytest.mark.slow
def test_correction_after_cleaning_moves_the_removed_fixations_too():
    study = build_boxed_study([50, 150, 250] * 2, [55, 62, 57, 112, 115, 113], [200, 900, 200, 200, 200, 200])
    assert study.fixations["word_index"][1] == 5
    cleaned_first = readgaze.correct(readgaze.clean(study))
    assert get_measure(cleaned_first, "total_duration") == [200, None, 200, 200, 200, 200]
    assert_frame_equal(readgaze.measures(cleaned_first), readgaze.measures(readgaze.clean(readgaze.correct(study))))


def test_exclusion_and_a_second_cleaning_keep_the_null_measures():
    study = build_study([1, 2, 3, 4] * 2, [200, 900, 100, 200] * 2, reader=["a"] * 4 + ["b"] * 4)
    excluded = readgaze.exclude(readgaze.clean(study), pl.DataFrame({"reader": ["a"]}))
    assert excluded.removed_fixations["reader"].to_list() == ["b"]
    assert get_measure(readgaze.clean(excluded, min_duration=140), "skipped") == [0, None, None, 0, 1, 1]


@pytest.mark.parametrize("by", ["word", "trial", "fixation"])
def test_batches_of_a_cleaned_study_give_the_same_table(study, monkeypatch, by):
    cleaned = readgaze.clean(only(study, pl.col("reader") < "s003"), max_duration=500)
    expected = readgaze.measures(cleaned, by=by)
    monkeypatch.setattr("readgaze.gaze.measure_tables.BATCH_ROWS", 700)
    assert_frame_equal(readgaze.measures(cleaned, by=by), expected)


@pytest.mark.parametrize("is_cleaned", [False, True])
def test_blink_flags_by_word_and_region(is_cleaned):
    study = build_study([1, 2, 3, 5, 1, 3], blink_after=[False, False, False, True, False, False])
    study = readgaze.clean(study) if is_cleaned else study
    assert get_measure(study, "first_pass_blink") == [0, 0, 0, 0, 1, 0]
    assert get_measure(study, "any_blink") == [1, 0, 0, 0, 1, 0]
    assert get_measure(study, "first_pass_blink", by="region") == [0, 0, 1]
    assert get_measure(study, "any_blink", by="region") == [1, 0, 1]


def test_blink_flags_are_null_without_blink_data():
    assert get_measure(build_study([1, 2]), "any_blink") == [None] * 6
    marked, unmarked = (
        pl.DataFrame({"reader": reader, "text": "t", "word_index": [1], "duration": 200}) for reader in "ab"
    )
    study = readgaze.import_study([marked.with_columns(blink_after=False), unmarked], texts=TEXT)
    assert get_measure(study, "any_blink") == [0] * 6 + [None] * 6


def test_a_trial_without_a_fixation_on_a_word_has_null_word_measures():
    study = build_study([1, 2, None, None], trial=[1, 1, 2, 2])
    assert get_measure(study, "skipped") == [0, 0, 1, 1, 1, 1] + [None] * 6
    assert get_measure(study, "total_duration", by="region") == [400, 0, 0, None, None, None]
    names = ["total_duration", "mean_skipped", "regression_count", "fixated_count", "off_text_count"]
    assert readgaze.measures(study, by="trial").select(names).row(1) == (400, None, None, None, None)


def test_words_passed_during_a_lost_position_are_not_skipped():
    study = build_boxed_study([50, None, 50, 150, 250], [30, None, 90, 30, 90])
    assert get_measure(study, "skipped") == [0, 0, None, 0, 1, 0]
    assert get_measure(study, "first_pass_skip") == [0, None, None, 0, 1, 0]
    assert get_measure(study, "first_pass_regression") == [None, None, None, 1, None, 0]
    assert readgaze.measures(study, by="trial").select("off_text_count", "regression_count").row(0) == (0, None)
