"""Which measures a table holds, and under which names."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from readgaze.gaze.blinks import BLINK_FLAGS
from readgaze.gaze.measures import MEASURES, OF_TRIAL
from readgaze.messages import ReadgazeError, choose, listing
from readgaze.study import BOX
from readgaze.study.dataviewer import FIXATION_NAMES, MEASURE_NAMES

NAMINGS = ["plain", "dataviewer"]
AREA = "area"
USUAL = [
    *("first_fixation_duration", "gaze_duration", "go_past_duration", "total_duration", "fixation_count"),
    *("first_run_fixation_count", "run_count", "skipped", "first_pass_skip", "first_pass_regression"),
    *("regression_in", "regression_out", "regression_in_count", "regression_out_count"),
    *("regression_out_full_count", "progression_out_count"),
    *("regression_in_share", "regression_out_share", "progression_out_share"),
    *("single_fixation_duration", "second_pass_duration", "rereading_duration", "right_bounded_duration"),
    *("selective_go_past_duration", "landing_position", "landing_characters", "launch_site"),
    *("regression_out_full", "first_fixation_progressive", "first_fixation_index", "first_fixation_run_index"),
    *("visited_before_count", "first_fixation_time", "first_fixation_x", "first_fixation_y"),
    *("first_run_start", "first_run_end", "first_run_fixation_share"),
    *("first_saccade_amplitude", "first_saccade_angle", "first_saccade_start", "first_saccade_end"),
    *BLINK_FLAGS,
]
EVERY = list(dict.fromkeys([*USUAL, *MEASURES, AREA, *OF_TRIAL]))
# Data Viewer leaves these empty for a word that was never fixated.
_COUNTS_IF_FIXATED = ["regression_in_count", "regression_out_count", "regression_out_full_count"]
_KEY_NAMES = {
    "reader": "RECORDING_SESSION_LABEL",
    "trial": "TRIAL_INDEX",
    **{f"{unit}_index": "IA_ID" for unit in ("word", "region", "sentence")},
    **dict.fromkeys(["word", "words"], "IA_LABEL"),
    **{side: f"IA_{side.upper()}" for side in BOX},
}


@dataclass(frozen=True)
class Selection:
    measures: list[str]
    chosen: bool  # whether the user named the measures
    dataviewer: bool
    strict: bool

    @classmethod
    def of(cls, measures: Sequence[str], names: str, strict: bool) -> Selection:
        dataviewer = choose(names, NAMINGS, "--names choice") == "dataviewer"
        given = [part for measure in measures for part in str(measure).split(",") if part.strip()]
        chosen = [name for measure in given for name in _named(measure)]
        return cls(list(dict.fromkeys(chosen)) or (EVERY if dataviewer else USUAL), bool(chosen), dataviewer, strict)

    @property
    def needed(self) -> list[str]:
        """The measures, and those by which `finish` empties cells."""
        helping = ["first_pass_skip"] * self.strict + ["skipped"] * self.dataviewer
        return list(dict.fromkeys([*self.measures, *helping]))

    def finish(self, table: pl.DataFrame) -> pl.DataFrame:
        """The selected columns of a table of the `needed` measures, emptied where the options say so."""
        if self.strict and "first_pass_skip" not in table.columns:
            raise ReadgazeError("--strict needs first-pass skips, and this study's word measures do not tell them.")
        names = [name for name in self.measures if name in table.columns]
        if self.chosen and not names:
            raise ReadgazeError(f"This study's word measures do not give {listing(self.measures)} for these rows.")
        if self.strict:
            first_pass = [name for name in names if name in MEASURES and MEASURES[name].first_pass]
            table = table.with_columns(pl.when(pl.col("first_pass_skip") == 0).then(name) for name in first_pass)
        if self.dataviewer:
            counts = [name for name in names if name in _COUNTS_IF_FIXATED]
            table = table.with_columns(pl.when(pl.col("skipped") == 0).then(name) for name in counts)
        return table.select(names)

    def fixations_renamed(self, fixations: pl.DataFrame) -> pl.DataFrame:
        names = FIXATION_NAMES | {"word_index": "CURRENT_FIX_INTEREST_AREA_ID"}
        return self.renamed(fixations.rename(names)) if self.dataviewer else fixations

    def renamed(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.rename(_KEY_NAMES | MEASURE_NAMES, strict=False) if self.dataviewer else table


def _named(measure: str) -> list[str]:
    ours = {theirs: name for name, theirs in MEASURE_NAMES.items()}.get(measure.strip().upper(), measure)
    name = choose(ours, ["usual", "all", *EVERY], "measure")
    return {"usual": USUAL, "all": EVERY}.get(name, [name])
