"""Determining the units of a file's durations and timestamps."""

import re

import polars as pl

from readgaze.messages import ReadgazeError

MS_PER_UNIT = {"s": 1_000.0, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
# The range of a median fixation duration. It spans less than a factor of 1,000, so at most one unit fits.
MIN_MEDIAN_MS, MAX_MEDIAN_MS = 20, 10_000
MIN_ROWS_FOR_MEDIAN = 20  # a few fixations may all be short
# The time from one onset to the next, or to the offset, as a multiple of the duration.
MIN_SPAN_RATIO, MAX_SPAN_RATIO = 0.8, 5
SAMPLE_ROWS = 200_000
_UNIT_SUFFIX = re.compile(r"(?i)[\W_](s|sec|ms|us|ns)[\])]?$")


def is_timestamp(values: pl.Series, is_trial_start: pl.Series | None = None) -> bool:
    """Return whether `values` rise from row to row as a clock does, and durations do not."""
    sample = values.head(SAMPLE_ROWS)
    steps = sample.diff() if is_trial_start is None else sample.diff().filter(~is_trial_start.head(SAMPLE_ROWS))
    steps = steps.filter(steps != 0)
    if len(steps) < MIN_ROWS_FOR_MEDIAN // 2 or (steps > 0).sum() < 0.9 * len(steps):
        return False
    # A table that is sorted by duration rises too, but stays within the range of fixations, in whole milliseconds.
    sample_ms = (sample * MS_PER_UNIT[find_fitting_unit(compute_positive_median(sample) or 0) or "ms"]).round(6)
    return not (sample_ms.is_between(MIN_MEDIAN_MS, 1_000) & (sample_ms == sample_ms.round())).all()


def compute_positive_median(values: pl.Series) -> float | None:
    median: float | None = pl.select(pl.lit(values.filter(values.is_finite() & (values > 0))).median()).item()
    return median


def find_fitting_unit(median: float) -> str | None:
    """Return the unit in which `median` is a possible median fixation duration."""
    return next((unit for unit, scale in MS_PER_UNIT.items() if MIN_MEDIAN_MS <= median * scale < MAX_MEDIAN_MS), None)


def measure_clock_ratio(rows: pl.DataFrame, trial_codes: pl.Series) -> float:
    """Return how many units of `start` and `end` make one unit of `duration`, which is a power of 1,000.

    `trial_codes` is equal for the rows of one trial and eye, among the first SAMPLE_ROWS.
    """
    sample = rows.head(SAMPLE_ROWS).select("start", "end", "duration", trial=trial_codes).sort("trial", "start")
    span = pl.coalesce("end", pl.col("start").shift(-1).over("trial")) - pl.col("start")
    median = compute_positive_median(sample.select(span / pl.col("duration")).to_series()) or 1
    powers = (1_000.0**exponent for exponent in range(-3, 4))
    return next((power for power in powers if MIN_SPAN_RATIO <= median / power <= MAX_SPAN_RATIO), 1.0)


def resolve_duration_unit(
    file_name: str, column: str, durations: pl.Series, requested_unit: str | None, clock_ratio: float = 1
) -> str:
    """Return the unit of `durations`: --time-unit, that in the name of `column`, or else ms or s by the median.

    Where timestamps and durations have different units, `requested_unit` may be that of either.
    """
    median = compute_positive_median(durations)
    if median is None:
        return requested_unit or "ms"
    fitting_unit = find_fitting_unit(median)
    suffix = _UNIT_SUFFIX.search(column.replace("µ", "u").replace("μ", "u"))
    if fitting_unit and suffix and suffix[1].lower().removesuffix("ec") == fitting_unit:
        return fitting_unit
    if requested_unit:
        if fitting_unit and find_fitting_unit(median * MS_PER_UNIT[requested_unit] * clock_ratio) == "ms":
            return fitting_unit
        if 1 <= median * MS_PER_UNIT[requested_unit] <= 10 * MAX_MEDIAN_MS:
            return requested_unit
    elif fitting_unit == "ms" or median < 1:
        return "s" if median < 1 else "ms"
    elif median < MIN_MEDIAN_MS and len(durations) < MIN_ROWS_FOR_MEDIAN and (durations == durations.round()).all():
        return "ms"
    problem = f"{file_name}: the median of {column} is {median:,.10g}, which is no fixation's length in"
    remedy = f"If the unit is {fitting_unit}, add --time-unit {fitting_unit}. Otherwise n" if fitting_unit else "N"
    raise ReadgazeError(
        f"{problem} {requested_unit or 'ms'}. {remedy}ame the right column with --column duration=NAME. "
        "If the rows are gaze samples, export fixations instead."
    )
