import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import readgaze
from readgaze.gaze.drift import assign_lines, assigning
from readgaze.gaze.lines import find_lines
from readgaze.simulation.drift import Condition, simulate_drift

from helpers import DATA, needs_data, notes, only, plain, run

DRIFTING = Condition(noise=0.1, offset=0.3, slope=0.5, bend=0.2, stretch=0.3, wander=0.12)
ERRATIC = Condition(rereading=0.3, glancing=0.05, skipping=0.2, late=0.3, early=0.3, lost=0.2)
READ = [(50 + 100 * word, 125 + 50 * line) for line in range(3) for word in range(8)]  # each word of `grid` in turn


def grid(lines=3, text="t"):
    """Eight words to a line, each 100 by 50 pixels."""
    at = pl.int_range(8 * lines)
    left, top = at % 8 * 100.0, at // 8 * 50.0 + 100
    boxes = {"left": left, "top": top, "right": left + 100, "bottom": top + 50}
    return pl.select(text=pl.lit(text), page=1, word_index=at + 1, word=pl.lit("word"), **boxes)


def looking(points, words=None):
    fixations = pl.DataFrame(points, schema={"x": pl.Float64, "y": pl.Float64}, orient="row")
    fixations = fixations.with_columns(reader=pl.lit("r"), text=pl.lit("t"), duration=200)
    return readgaze.import_study(fixations, words=grid() if words is None else words)


def simulated(condition, trials=10):
    """The study as it was recorded, and as it would have been without drift."""
    fixations, words = simulate_drift(condition, trials)
    recorded = readgaze.import_study(fixations.drop("true_line", "true_y"), words=words)
    true = readgaze.import_study(fixations.with_columns(y="true_y").drop("true_line", "true_y"), words=words)
    return recorded, true.fixations.with_columns(fixations["true_line"])


def changed(study, **columns):
    return replace(study, fixations=study.fixations.with_columns(**columns))


def test_lines_are_found_from_tight_uneven_and_missing_boxes():
    index = pl.col("word_index")
    words = grid().with_columns(top=pl.col("top") + 15 + index % 3 * 3, bottom=pl.col("bottom") - 15 + index % 2 * 4)
    words = words.with_columns(left=pl.when(index != 9).then("left"))
    lines = find_lines(pl.concat([grid(text="bare").with_columns(top=None), words], how="vertical_relaxed"))
    assert lines.line_of_word.tolist() == [0] * 24 + [1] * 8 + [0] + [2] * 7 + [3] * 8
    assert lines.size.tolist() == [0, 3]
    assert lines.middle == pytest.approx([125, 175, 225], abs=4)
    assert (lines.left.tolist(), lines.right.tolist()) == ([0, 100, 0], [800] * 3)


@pytest.mark.parametrize(
    "condition",
    [
        Condition(offset=1),
        Condition(offset=2.3),
        Condition(slope=1.5),
        Condition(stretch=2),
        Condition(noise=0.35),
        Condition(slip=0.8),
        replace(DRIFTING, rereading=0.3, glancing=0.02),
        replace(DRIFTING, skipping=0.15),
        replace(DRIFTING, passes=2),
        replace(DRIFTING, early=0.5),
        replace(DRIFTING, saccade=3.5),
        replace(DRIFTING, paragraphs=0.25, box=0.4),
        replace(DRIFTING, leftward=True),
        *(replace(DRIFTING, lines=lines) for lines in (1, 2, 3, 20)),
    ],
)
def test_drift_is_undone(condition):
    study, true = simulated(condition)
    corrected = readgaze.correct(study).fixations
    assert study.fixations["word_index"].ne_missing(true["word_index"]).mean() > 0.05
    assert corrected["line"].ne_missing(true["true_line"]).mean() < 0.01
    assert corrected["word_index"].ne_missing(true["word_index"]).mean() < 0.01
    assert corrected["corrected_y"].ne_missing(true["y"]).mean() < 0.01


@pytest.mark.parametrize("condition", [Condition(), ERRATIC, replace(ERRATIC, lines=3, lost=0, leftward=True)])
def test_clean_data_keeps_its_words(condition):
    study, _ = simulated(condition, 20)
    assert readgaze.correct(study).fixations["word_index"].equals(study.fixations["word_index"])


def test_clean_data_keeps_its_words_in_any_order():
    order = np.random.default_rng(0).integers(24, size=100)
    corrected = readgaze.correct(looking([READ[at] for at in order]))
    assert corrected.fixations["word_index"].to_list() == (order + 1).tolist()


def test_a_trial_one_line_too_high_is_moved_and_accounted_for():
    study = changed(looking([(x, y - 50) for x, y in READ]), note=pl.lit("kept"))
    corrected = readgaze.correct(study)
    assert corrected.fixations["word_index"].to_list() == list(range(1, 25))
    assert corrected.fixations["recorded_word_index"].to_list() == [None] * 8 + list(range(1, 17))
    assert corrected.fixations.schema["line"] == pl.Int64
    untouched = study.fixations.drop("word_index")
    assert_frame_equal(corrected.fixations[untouched.columns], untouched)
    assert "24 fixations changed word (100.0%): 16 moved to another line, 8 had no word before" in notes(corrected)
    assert assign_lines(study).found["drift"].to_list() == pytest.approx([-1] * 24, abs=0.15)


def test_looks_at_a_button_or_a_corner_get_no_word():
    corrected = readgaze.correct(looking([(1500, 900), *READ, (700, 400), (705, 404), (698, 398)]))
    assert corrected.fixations["word_index"].to_list() == [None, *range(1, 25), None, None, None]
    assert corrected.fixations["line"].null_count() == 4
    assert "Off the text, with no line or word: 4 fixations" in notes(corrected)


def test_what_cannot_be_corrected_keeps_its_word():
    study = looking(READ)
    other = study.fixations.head(3).with_columns(text=pl.lit("bare"))
    words = pl.concat([study.words, study.words.with_columns(text=pl.lit("bare"), top=None)], how="vertical_relaxed")
    study = replace(study, fixations=pl.concat([study.fixations, other]), words=words)
    corrected = readgaze.correct(changed(study, y=pl.when(pl.col("word_index") != 12).then("y")))
    assert corrected.fixations["word_index"].equals(study.fixations["word_index"])
    assert corrected.fixations["line"].is_null().arg_true().to_list() == [11, 24, 25, 26]
    assert "layout than the page's: 1 fixation" in notes(corrected) and "no word boxes on the page: 3" in notes(
        corrected
    )


def test_a_word_without_a_box_keeps_its_fixations():
    study = looking(READ)
    words = study.words.with_columns(left=pl.when(~pl.col("word_index").is_in([1, 8, 9, 24])).then("left"))
    assert readgaze.correct(replace(study, words=words)).fixations["word_index"].to_list() == list(range(1, 25))


def test_with_nothing_to_correct_the_error_names_the_remedy():
    for study in (readgaze.import_study(plain()), changed(looking(READ), y=None)):
        with pytest.raises(readgaze.ReadgazeError, match="left, top, right and bottom as --words"):
            readgaze.correct(study)


def test_correcting_twice_is_correcting_once():
    once = readgaze.correct(simulated(replace(DRIFTING, looks_away=True))[0])
    assert_frame_equal(readgaze.correct(once).fixations, once.fixations, check_exact=True)


def test_a_trial_depends_on_no_other(monkeypatch):
    study, _ = simulated(replace(DRIFTING, rereading=0.3, noise=0.3))
    together, last = readgaze.correct(study).fixations, pl.col("text") == "t0009"
    assert_frame_equal(readgaze.correct(only(study, last)).fixations, together.filter(last), check_exact=True)
    monkeypatch.setattr(assigning, "BATCH", 200)
    assert_frame_equal(readgaze.correct(study).fixations, together, check_exact=True)


def test_a_very_long_trial_is_corrected_in_pieces(monkeypatch):
    monkeypatch.setattr(assigning, "LONGEST", 48)
    corrected = readgaze.correct(looking([(x, y + 30) for x, y in READ] * 5))
    assert corrected.fixations["word_index"].to_list() == list(range(1, 25)) * 5


def test_confidence_is_low_where_the_line_is_wrong():
    study, true = simulated(replace(DRIFTING, noise=0.4, glancing=0.05), 40)
    corrected = readgaze.correct(study)
    confidence, right = (
        corrected.fixations["line_confidence"],
        corrected.fixations["line"].eq_missing(true["true_line"]),
    )
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.04)
    assert right.filter(confidence > 0.99).mean() > 0.97 > 0.8 > right.filter(confidence < 0.8).mean()
    assert "Mean line_confidence is below 0.9" in notes(corrected)


COORDINATE = st.floats(-200, 900) | st.floats() | st.none()


@pytest.mark.slow
@given(st.lists(st.tuples(COORDINATE, COORDINATE), min_size=1, max_size=19), st.integers(1, 3))
def test_any_positions_give_valid_columns(points, lines):
    fixations = pl.DataFrame(points, schema={"x": pl.Float64, "y": pl.Float64}, orient="row")
    study = looking([(0, 0)] * len(points), grid(lines))
    found = assign_lines(replace(study, fixations=study.fixations.with_columns(*fixations))).found
    placed = (fixations["x"].is_finite() & fixations["y"].is_finite()).fill_null(False)
    assert found["line_confidence"].is_not_null().to_list() == found["drift"].is_not_null().to_list() == list(placed)
    assert found["line_confidence"].is_between(0, 1).all() and found["line"].is_between(1, lines).all()


@pytest.mark.slow
def test_the_command_writes_a_new_study_and_spares_its_input(tmp_path):
    looking([(x, y + 30) for x, y in READ]).save(tmp_path / "study")
    result = run("correct", "study", "-o", "corrected", cwd=tmp_path)
    assert "Assigned 24 fixations in 1 trial to lines" in result.stdout
    assert readgaze.measures(tmp_path / "corrected")["fixation_count"].to_list() == [1] * 24
    with pytest.raises(readgaze.ReadgazeError):
        readgaze.correct(tmp_path / "study", output=tmp_path / "study")
    assert "line" not in readgaze.load_study(tmp_path / "study").fixations.columns


@pytest.mark.slow
def test_numba_is_imported_only_to_search():
    code = "import sys, readgaze.api.correcting; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@needs_data
def test_lines_agree_with_those_that_carr_et_al_assigned():
    study = readgaze.import_study(DATA / "drift/fixations.csv", words=DATA / "drift/words.csv")
    fixations, keys = readgaze.correct(study).fixations, ["reader", "text", "start"]
    gold = pl.read_csv(DATA / "drift/gold.csv", schema_overrides=fixations[keys].schema).drop_nulls()
    wrong = pl.col("line").ne_missing(pl.col("line_right")).mean()
    errors = gold.join(fixations, on=keys, how="left").group_by("reader").agg(wrong)["line"]
    assert len(errors) == 24 and errors.mean() <= 0.005 and errors.max() <= 0.04


def test_a_recording_whose_y_never_varies_is_left_as_it_is(study):
    level = study.fixations.with_columns(y=pl.when(reader="s001").then(450.0).otherwise("y"))
    corrected = readgaze.correct(replace(study, fixations=level)).fixations.filter(reader="s001")
    assert corrected["line"].count() == 0 and corrected["word_index"].equals(corrected["recorded_word_index"])
