"""`clean`, against answers worked out by hand and a plain restatement of its rules."""

import re
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import readgaze
from readgaze import ReadgazeError
from readgaze.study import TRIAL

import asc_files
from helpers import notes, plain, run

OFF = {"stage1_ms": 0, "stage2_ms": 0, "stage3_ms": 0, "min_duration": 0, "max_duration": 0}
WORDS = pl.DataFrame(  # a character is 10 pixels wide, so a degree is taken to be 30
    [
        ("t", 1, at + 1, "abcdefghi", at % 5 * 100, at // 5 * 60, at % 5 * 100 + 100, at // 5 * 60 + 60)
        for at in range(10)
    ],
    schema=["text", "page", "word_index", "word", "left", "top", "right", "bottom"],
    orient="row",
)
BASE = readgaze.import_study(plain())


def made(durations, x=50, **columns):
    """A study of one page, which has one trial unless `trial` says otherwise."""
    given = {"reader": "r", "text": "t", "page": 1, "trial": 1, "duration": durations, "x": x, "y": 30}
    fixations = pl.DataFrame(given | dict.fromkeys(["start", "end", "pupil"]) | columns)
    fixations = fixations.cast(dict.fromkeys(["duration", "start", "end", "x", "y", "pupil"], pl.Float64))
    if "word_index" not in columns:
        fixations = fixations.with_columns(word_index=(pl.col("x") // 100 + 5 * (pl.col("y") // 60) + 1).cast(pl.Int64))
    trials = fixations.select(*TRIAL, session=None, item="text", condition=None).unique(maintain_order=True)
    return replace(BASE, fixations=fixations, trials=trials, words=WORDS)


def durations(study, **options):
    return readgaze.clean(study, **options).fixations["duration"].to_list()


@pytest.mark.parametrize(
    ("before", "x", "after"),
    [
        ([200, 80, 300], [50, 65, 250], [280, 300]),  # both limits of stage 1 are included
        ([200, 81, 300], [50, 65, 250], [200, 81, 300]),
        ([200, 60, 300], [50, 66, 250], [200, 300]),
        ([200, 60, 300], [50, 55, 60], [200, 360]),  # the longer neighbour wins
        ([200, 40, 300], [50, 87, 250], [240, 300]),  # stage 2 reaches further
        ([200, 41, 300], [50, 87, 250], [200, 300]),
        ([200, 50, 60], [50, 55, 60], [310]),
        ([50, 60, 200], [50, 55, 60], [260]),  # one pass in time order
        ([50, 60, 200], [50, 55, 250], [200]),  # two short ones do not merge
        ([100, 110, 120, 200], [10, 50, 90, 250], [330, 200]),  # stage 3
        ([100, 110, 140, 200], [10, 50, 90, 250], [100, 110, 140, 200]),
        ([100, 110, 120, 140], [10, 30, 50, 90], [330, 140]),  # 140 ms is neither shorter nor longer
        ([100, 110, 200, 120], [10, 50, 250, 90], [330, 200]),  # stage 3 looks at all runs on the word
        ([100, 110, 120, 200, 141], [10, 50, 90, 250, 50], [100, 110, 120, 200, 141]),
        ([80, 81, 799, 800], [50, 150, 250, 350], [81, 799]),  # stage 4 drops both of its limits
        ([790, 30, 200], [50, 55, 250], [200]),  # stage 4 sees the merged duration
    ],
)
def test_the_four_stages(before, x, after):
    assert durations(made(before, x)) == after


def test_data_viewers_default_minimum_drops_fixations_of_140_ms():
    assert durations(made([140, 141, 100], [50, 150, 250]), min_duration=140) == [141]


def test_a_cluster_across_runs_ends_with_its_first_run():
    study = made([100, 110, 200, 120], [10, 50, 250, 90], start=[0, 120, 250, 470], end=[100, 230, 450, 590])
    assert readgaze.clean(study).fixations.select("start", "end", "duration").rows() == [(0, 230, 330), (250, 450, 200)]


def test_removed_fixations_are_stored_with_their_recorded_indices_across_cleanings():
    once = readgaze.clean(made([200, 50, 900, 120, 300], [50, 55, 150, 250, 350]))
    twice = readgaze.clean(once, min_duration=140)
    columns = ["recorded_index", "duration", "removal_reason", "merged_into"]
    assert twice.fixations["duration"].to_list() == [250, 300]
    assert twice.removed_fixations.select(columns).rows() == [
        (2, 50, "merged", 1),
        (3, 900, "long", None),
        (4, 120, "short", None),
    ]


def test_a_second_cleaning_does_not_merge_across_a_dropped_fixation():
    once = readgaze.clean(made([200, 900, 50], [50, 250, 55]), min_duration=0)
    assert durations(once, min_duration=0) == [200, 50]


def test_a_merged_fixation_takes_each_column_from_the_right_part():
    study = made(
        [50, 200, 60],
        [95, 105, 110],
        start=[0, 70, 290],
        end=[50, 270, 350],
        saccade_amplitude=[2.0, 0.3, 0.2],
        blink_before=[True, False, False],
        blink_after=[False, False, True],
        line_confidence=[0.1, 0.9, 0.2],
    )
    (row,) = readgaze.clean(study, blinks="keep").fixations.to_dicts()
    longest = study.fixations.row(1, named=True)
    ends = {"start": 0, "end": 350, "saccade_amplitude": 2, "blink_before": True, "blink_after": True}
    assert row == longest | ends | {"duration": 310}


@pytest.mark.parametrize(
    "barrier",
    [{"trial": [1, 2]}, {"blink_after": [True, None]}, {"blink_before": [False, True]}, {"start": [0, 400]}],
)
def test_nothing_merges_across_trials_blinks_or_gaps(barrier):
    assert durations(made([200, 50], **barrier), blinks="keep", min_duration=0) == [200, 50]


def test_nothing_merges_across_lines_unless_correction_says_it_is_one():
    assert durations(made([200, 50], y=[30, 90])) == [200]
    assert durations(made([200, 50], y=[30, 90], corrected_y=[30.0, 30.0])) == [250]


def test_fixations_next_to_a_blink_go_however_it_was_recorded(tmp_path):
    spans = [(0, 200), (230, 210), (700, 201), (930, 220)]
    report = pl.DataFrame(spans, schema=["start", "duration"], orient="row").with_columns(reader=1, text=1)
    marked = readgaze.import_study(report.with_columns(NEXT_SAC_CONTAINS_BLINK=pl.col("start") == 230))
    lines = [f"EFIX R {start} {start + length - 1} {length} {start} 20 900" for start, length in spans]
    listed = readgaze.import_study(asc_files.asc(tmp_path, asc_files.trial(0, *lines, "EBLINK R 480 650 171")))
    for one in (marked, listed):
        assert durations(one) == durations(readgaze.clean(one)) == [200, 220]
        assert len(durations(one, blinks="keep")) == 4
        assert "Blinks: dropped 2 fixations" in notes(readgaze.clean(one))


def test_where_the_size_of_a_degree_comes_from():
    study = made([200, 60], [50, 90])
    with_screen = replace(study, screen={"pixels_per_degree": 80})
    assert durations(study) == durations(with_screen, pixels_per_degree=79) == [200]
    assert durations(with_screen) == [260]
    by_word = made([200, 60, 60, 200], None, word_index=[1, 1, 2, 3])
    assert durations(by_word) == [260, 200]
    assert "none can be merged" in notes(readgaze.clean(made([200, 60], None)))


def restated(rows, short, pixels):
    """One merging stage, on (trial, duration, x)."""
    hosts = []
    for index, (trial, duration, x) in enumerate(rows):
        neighbours = [*hosts[-1:], index + 1][: None if index + 1 < len(rows) else -1] if duration <= short else []
        eligible = [
            n for n in neighbours if rows[n][0] == trial and rows[n][1] > short and abs(rows[n][2] - x) <= pixels
        ]
        hosts.append(max(eligible, key=lambda n: rows[n][1], default=index))
    totals = {host: sum(row[1] for row, to in zip(rows, hosts, strict=True) if to == host) for host in hosts}
    return [(rows[host][0], total, rows[host][2]) for host, total in totals.items()]


FIXATION = st.tuples(st.integers(1, 2), st.sampled_from([20, 40, 60, 80, 100, 130, 300, 900]), st.integers(70, 130))


@pytest.mark.slow
@given(st.lists(FIXATION, max_size=10))
def test_any_scanpath_is_merged_by_the_rules_and_accounted_for(rows):
    rows = [*sorted(rows, key=lambda row: row[0]), (3, 200, 50)]
    trial, duration, x = map(list, zip(*rows, strict=True))
    study = made(duration, x, trial=trial)
    merged = readgaze.clean(study, stage3_ms=0, min_duration=0, max_duration=0).fixations
    assert merged.select("trial", "duration", "x").rows() == restated(restated(rows, 80, 15), 40, 37.5)
    assert sum(durations(study, min_duration=0, max_duration=0)) == sum(duration)
    assert readgaze.clean(study, **OFF).fixations.equals(study.fixations)
    cleaned = readgaze.clean(study)
    counted = sum(map(int, re.findall(r": (?:merged|dropped) (\d+) fixation", notes(cleaned))))
    assert counted == len(rows) - cleaned.fixations.height
    assert cleaned.trials["trial"].to_list() == cleaned.fixations["trial"].unique(maintain_order=True).to_list()


def test_large_losses_and_emptied_trials_are_reported():
    account = notes(readgaze.clean(made([200, 900, 20], trial=[1, 2, 3])))
    assert "3 fixations in = 1 out + 0 merged + 2 dropped" in account
    assert "Warning: 67% of the fixations" in account and "2 trials with no fixation left: r trial 2" in account
    one_bad = made([200] * 20 + [900, 200], reader=["a"] * 20 + ["b"] * 2)
    assert "1 reader lost a large share of their fixations: b (50%)" in notes(readgaze.clean(one_bad))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stage1_ms": -1}, "--stage1-ms cannot be -1"),
        ({"stage2_degrees": float("nan")}, "--stage2-degrees"),
        ({"max_duration": "800"}, "--max-duration"),
        ({"max_duration": 0.8}, "must be above --min-duration"),
        ({"pixels_per_degree": 0}, "above 0"),
        ({"blinks": "merge"}, "drop, keep"),
        ({"min_duration": 500}, "would drop every fixation"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ReadgazeError, match=message):
        readgaze.clean(made([200, 300]), **options)


@pytest.mark.slow
def test_the_command_writes_a_new_study_and_never_its_input(tmp_path):
    made([200, 50, 900], [50, 55, 250]).save(tmp_path / "raw")
    assert "Stage 4, long: off" in run("clean", "raw", "--max-duration", "0", "-o", "new", cwd=tmp_path).stdout
    assert readgaze.load_study(tmp_path / "new").fixations["duration"].to_list() == [250, 900]
    with pytest.raises(ReadgazeError, match="is an input"):
        readgaze.clean(tmp_path / "raw", output=tmp_path / "raw")
    assert readgaze.load_study(tmp_path / "raw").fixations.height == 3
