"""Blink handling and the four stages of fixation cleaning, with an account of each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Real

import numpy as np
import polars as pl

from readgaze.arrays import Flags
from readgaze.gaze.blinks import LONGEST_SACCADE, find_adjacent_blinks, gaps, has_blink_data
from readgaze.gaze.merging import MIN_CLUSTER_SIZE, CleaningState, Positions, find_cluster_hosts, find_neighbour_hosts
from readgaze.gaze.removals import REASON, restore_removed
from readgaze.gaze.scanpaths import trial_starts
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.study import PAGE, Study
from readgaze.text.script import is_vertical

CHARACTERS_PER_DEGREE = 3  # reading studies mostly show from 2 to 4
LARGE_SHARE = 0.15  # of all fixations
LARGE_SHARE_OF_A_READER = 0.3


@dataclass(frozen=True)
class Rules:
    """Durations are in ms and distances in degrees. A duration of 0 switches its stage off."""

    stage1_ms: float
    stage1_degrees: float
    stage2_ms: float
    stage2_degrees: float
    stage3_ms: float
    min_duration: float
    max_duration: float
    pixels_per_degree: float | None

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if name == "pixels_per_degree":
                if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
                    raise ReadgazeError(f"--pixels-per-degree cannot be {value!r}. Give a number above 0.")
            elif not (isinstance(value, Real) and float(value) >= 0):
                raise ReadgazeError(f"--{name.replace('_', '-')} cannot be {value!r}. Give a number from 0.")
        if 0 < self.max_duration <= self.min_duration:
            raise ReadgazeError("--max-duration must be above --min-duration. Both are in ms, and 0 means no limit.")


def clean_fixations(study: Study, rules: Rules, drop_blinks: bool, notes: Notes) -> pl.DataFrame:
    """Return all recorded fixations of `study`, merged and marked for `split_removed`."""
    recorded = restore_removed(study.fixations, study.removed_fixations)
    blink_before, blink_after = find_adjacent_blinks(recorded)
    state = CleaningState(recorded, _locate_fixations(study, recorded, blink_before, rules, notes))
    if has_blink_data(recorded):
        _run_stage(
            state,
            "Blinks: dropped {} next to a blink",
            drop_blinks,
            lambda: state.remove((blink_before | blink_after)[state.rows], "blink"),
            notes,
        )
    else:
        notes.say("Blinks: the study records none")
    _run_four_stages(state, rules, notes)
    if not len(state.rows):
        raise ReadgazeError(
            f"Cleaning would drop every fixation. Their median duration is {study.fixations['duration'].median()!s}: "
            "check that it is in ms, and check --min-duration, --max-duration and --blinks."
        )
    input_count, output_count, dropped_count = study.fixations.height, len(state.rows), int(state.is_dropped.sum())
    notes.say(
        f"{count(input_count, 'fixation')} in = {output_count:,} out + {input_count - output_count - dropped_count:,} "
        f"merged + {dropped_count:,} dropped ({dropped_count / input_count:.1%})"
    )
    _warn_of_losses(recorded.select("reader", lost=state.is_dropped).filter(recorded[REASON].is_null()), notes)
    return state.build_table()


def _run_stage(
    state: CleaningState, template: str, enabled: float, apply_stage: Callable[[], None], notes: Notes
) -> None:
    """Call `apply_stage` if `enabled`. Log `template`, which starts with the stage's name, with the removed count."""
    if not enabled:
        notes.say(f"{template.partition(':')[0]}: off")
        return
    row_count = len(state.rows)
    apply_stage()
    notes.say(template.format(count(row_count - len(state.rows), "fixation")))


def _run_four_stages(state: CleaningState, rules: Rules, notes: Notes) -> None:
    def merge_neighbours(stage_number: int, max_duration: float, max_degrees: float) -> None:
        distance = "on the same word" if np.isnan(state.positions.along_line).all() else f"within {max_degrees:g}°"
        _run_stage(
            state,
            f"Stage {stage_number}: merged {{}} of up to {max_duration:g} ms with a longer neighbour {distance}",
            max_duration,
            lambda: state.merge(find_neighbour_hosts(state, max_duration, max_degrees)),
            notes,
        )

    merge_neighbours(1, rules.stage1_ms, rules.stage1_degrees)
    merge_neighbours(2, rules.stage2_ms, rules.stage2_degrees)
    threshold, minimum, maximum = rules.stage3_ms, rules.min_duration, rules.max_duration
    template = f"Stage 3: merged {{}} on words with {MIN_CLUSTER_SIZE} or more under {threshold:g} ms and none over"
    _run_stage(state, template, threshold, lambda: state.merge(find_cluster_hosts(state, threshold)), notes)
    template = f"Stage 4, short: dropped {{}} of {minimum:g} ms or less"
    _run_stage(state, template, minimum, lambda: state.remove(state.durations <= minimum, "short"), notes)
    template = f"Stage 4, long: dropped {{}} of {maximum:g} ms or more"
    _run_stage(state, template, maximum, lambda: state.remove(state.durations >= maximum, "long"), notes)


def _locate_fixations(
    study: Study, recorded: pl.DataFrame, blink_before: Flags, rules: Rules, notes: Notes
) -> Positions:
    is_trial_start = trial_starts(recorded)
    trial = np.cumsum(is_trial_start) - 1
    is_interrupted = (gaps(recorded) > LONGEST_SACCADE).fill_null(False) | (recorded[REASON] != "merged")
    segment = np.cumsum(is_trial_start | blink_before | is_interrupted.fill_null(False).to_numpy())

    words = study.words.with_columns(vertical=is_vertical().over(PAGE))
    width, height = pl.col("right") - pl.col("left"), pl.col("bottom") - pl.col("top")
    word_size, line_size = _orient_axes(width, height)
    # A box includes a space.
    sizes = words.select(character=word_size / (pl.col("word").str.len_chars() + 1), line=line_size)
    character_pixels, line_pixels = sizes.cast(pl.Float64).median().row(0)
    merges = rules.stage1_ms or rules.stage2_ms
    degree = _get_pixels_per_degree(study, rules.pixels_per_degree, character_pixels, notes) if merges else math.nan

    trials = recorded.select(PAGE).filter(is_trial_start)
    trials = trials.join(words.select(*PAGE, "vertical").unique(), on=PAGE, how="left", maintain_order="left")
    along, across = _orient_axes(pl.col("x"), pl.coalesce(pl.col("^corrected_y$"), "y"))
    coordinates = recorded.with_columns(trials["vertical"].gather(trial)).select(
        along=along.cast(pl.Float64) / degree, across=across.cast(pl.Float64) / (line_pixels or 2 * degree)
    )
    word_index = recorded["word_index"].cast(pl.Int64).fill_null(0).to_numpy()
    return Positions(trial, segment, coordinates["along"].to_numpy(), coordinates["across"].to_numpy(), word_index)


def _orient_axes(x: pl.Expr, y: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Return the component along the reading direction and the one across it, by the column `vertical`."""
    return pl.when("vertical").then(y).otherwise(x), pl.when("vertical").then(x).otherwise(y)


def _get_pixels_per_degree(
    study: Study, requested: float | None, character_pixels: float | None, notes: Notes
) -> float:
    """Return NaN if distances are unknown, so that neighbours count as near if they share a word."""
    has_positions = study.fixations["x"].count() > 0
    if has_positions and (known := requested or study.screen.get("pixels_per_degree")):
        notes.say(f"One degree is {known:.4g} pixels.")
        return known
    if has_positions and character_pixels:
        estimate = CHARACTERS_PER_DEGREE * character_pixels
        notes.say(
            f"One degree was taken as {CHARACTERS_PER_DEGREE} characters, or {estimate:.3g} "
            "pixels. If you know better, give --pixels-per-degree."
        )
        return estimate
    lack = "The size of a degree is unknown (give --pixels-per-degree)" if has_positions else "The study has no x"
    if study.fixations["word_index"].count():
        notes.say(f"{lack}, so neighbours count as near if they are on the same word.")
    else:
        notes.warn(f"{lack}, and no fixation is on a word, so none can be merged.")
    return math.nan


def _warn_of_losses(fixations: pl.DataFrame, notes: Notes) -> None:
    """Warn if a large share of `fixations`, or of one `reader`'s, is marked as `lost`."""
    if (share := fixations["lost"].to_numpy().mean()) > LARGE_SHARE:
        notes.warn(f"{share:.0%} of the fixations were dropped. Check the limits, and run `readgaze check`.")
        return
    shares = fixations.group_by("reader").mean()
    if worst := shares.filter(pl.col("lost") > LARGE_SHARE_OF_A_READER).sort(-pl.col("lost"), "reader").rows():
        named = listing(f"{reader} ({lost:.0%})" for reader, lost in worst)
        notes.warn(f"{count(len(worst), 'reader')} lost a large share of their fixations: {named}.")
