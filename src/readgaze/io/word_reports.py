"""Reports with a row per reader and word, and no fixations: Data Viewer's interest-area report, and corpus files."""

import re
from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.area_words import are_regions
from readgaze.io.columns import distinct, emptied
from readgaze.io.names import plain
from readgaze.io.roles import RoleFinder, Roles, columns_named
from readgaze.io.tables import ROW, Table
from readgaze.study import BOX
from readgaze.study.dataviewer import MEASURE_NAMES

MEASURE = "measure:"
IS_REGION = "is_region"  # in the rows: whether the areas of their report hold several words each
_OTHER_NAMES = {
    "first_fixation_duration": "ffd",
    "single_fixation_duration": "sfd",
    "gaze_duration": "gd fprt first_pass_duration first_pass_time",
    "go_past_duration": "gpt rpd go_past_time regression_path_duration",
    "total_duration": "trt tft total_reading_time total_time total_fixation_duration dwell_time",
    "fixation_count": "nfix number_of_fixations",
    **dict.fromkeys(["skipped", "first_pass_regression", "rereading_duration", "right_bounded_duration"], ""),
    **dict.fromkeys(["first_pass_blink", "any_blink"], ""),
}
_TELLING = ["total_duration", "gaze_duration", "first_fixation_duration"]
_WHOLE = r"count$|index$|skip|^regression_(in|out|out_full)$|regression$|progressive|sequence|_run$|_blink$"
_ZERO_IF_SKIPPED = r"total_duration(_share)?|fixation_(count|share)|run_count|regression.*count"


def _key(name: str) -> str:
    """R turns the % of `IA_DWELL_TIME_%` into a point, and either tells it from `IA_DWELL_TIME`."""
    return plain(re.sub(r"_[%.]$", "share", name))


def measure_columns(table: Table, finder: RoleFinder) -> dict[str, str]:
    """The column of each word measure, or nothing if the rows are fixations."""
    columns = {_key(column): column for column in table.columns}
    found = {}
    for name in dict.fromkeys([*_OTHER_NAMES, *MEASURE_NAMES]):
        spellings = [MEASURE_NAMES.get(name, name), name, *_OTHER_NAMES.get(name, "").split()]
        given = finder.find(table, [name])[name] if finder.is_named(name, table) else []
        if (given := given or [columns[key] for key in map(_key, spellings) if key in columns]) and name != "area":
            found[name] = given[0]
    by_fixation = finder.find(table, ["duration", "start", "end"])
    timed = "duration" in by_fixation or len(by_fixation) == 2
    # Beside Data Viewer's area measures, a column called `duration` is a trial variable.
    of_areas = any(_key(found.get(name, "")).startswith("ia") for name in _TELLING)
    named = any(finder.is_named(name, table) for name in _TELLING)
    if (
        not found.keys() & _TELLING
        or columns_named(table, "CURRENT_FIX_DURATION")
        or (timed and not (of_areas or named))
    ):
        return {}
    return {name: column for name, column in found.items() if not name.startswith("trial_")}


def area_columns(table: Table, finder: RoleFinder) -> list[str]:
    """The boxes, and Data Viewer's other columns about one reader's fixations on an area."""
    boxes = [column for columns in finder.find(table, BOX).values() for column in columns]
    return [*boxes, *(column for column in table.columns if column.upper().startswith(("IA_", "INTEREST_AREA_")))]


def with_measures(rows: pl.DataFrame, table: Table, measures: dict[str, str]) -> pl.DataFrame:
    """The rows with the measures as readgaze writes them, whether the file has zeros or nothing for a skip."""
    values = {
        name: cells.numbers(cells.with_truth_as_numbers(table, column), column) for name, column in measures.items()
    }
    for name in (name for name in values if name.endswith(("_duration", "_count"))):
        if (negative := (values[name] < 0).fill_null(False)).any():
            remedy = cells.describe_remedy(measures[name], f"{values[name].filter(negative)[0]:g}")
            raise table.error(negative, f"{measures[name]} is negative. {remedy}")
    skipped = _infer_skipped(pl.DataFrame(values))
    values["skipped"] = skipped.cast(pl.Float64)
    for name, column in values.items():
        if re.fullmatch(_ZERO_IF_SKIPPED, name):
            values[name] = column.set(skipped.fill_null(False), 0)
        elif name.endswith("_duration") and name != "rereading_duration":
            values[name] = emptied(column, column == 0)
    whole = {name: cells.narrowed(column) for name, column in values.items() if re.search(_WHOLE, name)}
    return rows.with_columns(
        pl.lit(are_regions(distinct(rows["label"]))).alias(IS_REGION),
        order=pl.col("area").cast(pl.Float64),
        **{MEASURE + k: v for k, v in (values | whole).items()},
    )


def _infer_skipped(measures: pl.DataFrame) -> pl.Series:
    """Return whether each word was never fixated, or null if its row of `measures` does not say.

    A row of empty cells is a skip only in a file that has no other way to write one.
    """
    amounts = [pl.col(name) for name in [*_TELLING, "fixation_count"] if name in measures]
    stated_skip, first_pass_skip = (
        pl.col(name) if name in measures else pl.lit(None, pl.Float64) for name in ("skipped", "first_pass_skip")
    )
    explicit = (
        pl.when(pl.any_horizontal(amount > 0 for amount in amounts))
        .then(False)
        .when(pl.any_horizontal(amount == 0 for amount in amounts) | (stated_skip == 1))
        .then(True)
        .when((stated_skip == 0) | (first_pass_skip == 0))
        .then(False)
    )
    skipped = measures.select(explicit).to_series()
    return skipped if skipped.any() or "skipped" in measures else skipped.fill_null(True)


def word_table(table: Table, found: Roles, finder: RoleFinder, annotations: list[str]) -> Table | None:
    """What the report says about the words themselves."""
    if "word" not in found:
        return None
    roles = ["reader", "text", "page", "item", "condition", "word_index", "word"]
    columns = [column for role in roles for column in found.get(role, [])]
    columns += [column for sides in finder.find(table, BOX).values() for column in sides]
    return replace(table, cells=table.cells.select(ROW, *dict.fromkeys([*columns, *annotations])))
