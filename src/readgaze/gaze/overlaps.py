"""Fixations in two overlapping interest areas, which Data Viewer credits to both."""

from collections.abc import Callable

import numpy as np
import polars as pl

from readgaze.gaze.measures import OF_TRIAL, Reading, slot_measures

SECOND = "other_word_index"
_SUMS = {"total_duration", "total_duration_share", "fixation_count", "fixation_share"}
# The order of reading follows the first areas alone.
_OF_ORDER = ("regression", "progression", "first_pass", "in_", "right_bounded")


def with_second_areas(read: Callable[[pl.DataFrame], Reading], reading: Reading, names: list[str]) -> pl.DataFrame:
    """The measures of `reading`, with those that its fixations give to their second areas."""
    table, paths = slot_measures(reading, names), reading.paths
    if SECOND not in paths.fixations.columns or not paths.fixations[SECOND].count():
        return table
    seconds = read(paths.fixations.with_columns(word_index=SECOND))
    swapped = read(paths.fixations.with_columns(word_index=pl.coalesce(SECOND, "word_index")))
    swapped.launch_slots = paths.slot
    added, instead, path = slot_measures(seconds, names), slot_measures(swapped, names), paths.slot_paths()

    def merged(name: str) -> pl.Series:
        first = table[name]
        if name in _SUMS:
            return first + added[name]
        if name == "trial_fixated_count":
            return pl.Series(name, np.bincount(path, reading.fixated | seconds.fixated)[path]).cast(first.dtype)
        if name in OF_TRIAL or name == "first_fixation_progressive":
            return first
        if name in ("regression_out", "regression_out_count"):
            first = first.set(pl.Series(_never_left(reading, seconds)), 0)
        if name.startswith(_OF_ORDER):
            return first.fill_null(instead[name] * 0) if first.dtype.is_integer() else first
        return first.zip_with(pl.Series(reading.fixated), instead[name])

    return pl.DataFrame([merged(name) for name in table.columns])


def _never_left(reading: Reading, seconds: Reading) -> np.ndarray:
    """Each trial's furthest word, where a second area lies further. Data Viewer counts no regression out of it."""
    furthest = np.full((2, len(reading.paths.size)), -1)
    for row, visits in zip(furthest, (reading, seconds), strict=True):
        np.maximum.at(row, visits.path, visits.slots)
    return np.isin(np.arange(len(reading.fixated)), furthest[0][furthest[1] > furthest[0]])
