"""From a study's outcome column to cases and labels."""

import math
import re
from dataclasses import dataclass

import polars as pl

from readgaze.io.names import is_answer
from readgaze.messages import Notes, ReadgazeError, choose, count, listing
from readgaze.models.annotations import sources
from readgaze.models.cases import Cases, Labels
from readgaze.models.duplicate_readers import check_distinct_readers
from readgaze.models.features import Readings, describe
from readgaze.splits import FOLDS, codes
from readgaze.study import READING, RESPONSE_KEYS, Study, keys_of
from readgaze.text.lexical import has_frequencies

type Above = float | str | None

UNITS = {"reader": READING[:1], "text": READING[:2], "page": READING}
MEDIAN = "text-median"
FEW_READERS = 20
UNMARKED = r"(?i)(control|typical|normal|healthy|td|hc|low|fail(ed)?|n)$|no[nt]?\b|non"


@dataclass(frozen=True)
class Target:
    """What is predicted, and for what. A saved model carries it."""

    column: str
    above: Above
    unit: str
    level: list[str]  # the keys that the outcome is measured for
    binary: bool
    description: str
    all_read: bool

    @property
    def keys(self) -> list[str]:
        """The keys of one prediction."""
        return [key for key in RESPONSE_KEYS if key in [*UNITS[self.unit], *self.level]]

    def __str__(self) -> str:
        return f"{self.description}, per {' × '.join(self.keys)}" + ", from all that the reader read" * self.all_read


@dataclass(frozen=True)
class Task:
    target: Target
    cases: Cases
    labels: Labels
    single_class_texts: tuple[str, ...] = ()  # excluded from the cases by --above text-median


def make_task(
    study: Study, column: str, above: Above, unit: str | None, group: str | None, notes: Notes, all_read: bool = False
) -> Task:
    if all_read and unit:
        raise ReadgazeError(
            "--unit limits what a prediction sees, and --all-read shows it everything. Give one of them."
        )
    if not isinstance(column, str):
        raise ReadgazeError(f"The target is the name of one column, not {column!r}.")
    above = _threshold(above)
    outcome = _outcome(study, column, notes)
    column = outcome.columns[-1]
    outcome = _usable(outcome.rename({column: "value"}), column, study.trials, notes)
    outcome, positive = _as_numbers(outcome, column, above)
    outcome = _at_own_level(outcome, study.trials, column, notes)
    level = keys_of(outcome)
    outcome, description = _with_truth(outcome, column, above, positive)
    single_class_texts = _find_single_class_texts(outcome) if above == MEDIAN else ()
    binary = above is not None or positive is not None
    target = Target(column, above, _unit(unit, level), level, binary, description, all_read and level != ["reader"])
    if study.language and not has_frequencies(study.language) and "frequency" not in sources(study):
        notes.warn(f"there are no word frequencies for language '{study.language}', so models do without them.")
    readings = describe(study, study.language)
    rows = case_keys(target, readings, outcome.with_row_index("unit"), study.trials)
    rows = rows.with_columns(group=_groups(study, rows["reader"], group))
    measurements = rows.unique("unit").select(*level, "value", "group")
    check_distinct_readers(study.without_questions(), measurements, column, group)
    if single_class_texts:
        rows = rows.filter(~pl.col("text").is_in(single_class_texts))
    _check_size(rows, group, notes)
    value, truth = (rows[name].cast(pl.Float64).to_numpy() for name in ("value", "truth"))
    cases = Cases.of(rows.select(*RESPONSE_KEYS, "item", "group"), readings, level, target.all_read)
    return Task(target, cases, Labels(value, truth, codes(rows["unit"]), binary), single_class_texts)


def case_keys(target: Target, readings: Readings, rows: pl.DataFrame, trials: pl.DataFrame) -> pl.DataFrame:
    """`rows`, spread over the units that were read, with all keys present and in a fixed order."""
    units = readings.keys.select(key for key in READING if key in target.keys).unique()
    cases = units.join(rows, on=[key for key in units.columns if key in rows.columns])
    absent = {"text": pl.String, "page": pl.Int64, "question": pl.String}
    cases = cases.with_columns(
        pl.lit(None, kind).alias(key) for key, kind in absent.items() if key not in cases.columns
    )
    items = trials.select("text", "item").unique("text", keep="first")
    return cases.join(items, on="text", how="left").sort(RESPONSE_KEYS)


def _outcome(study: Study, column: str, notes: Notes) -> pl.DataFrame:
    if not study.outcomes.levels and column not in study.trials.columns:
        raise ReadgazeError("The study has no responses. Import it again with --responses FILE.")
    outcome = study.column(column)
    if (column := outcome.columns[-1]) not in study.outcomes.columns:
        # On a reading screen, an answer variable may hold a default or the last trial's value.
        if is_answer(column) and "share_correct" in study.outcomes.columns:
            raise ReadgazeError(f"`{column}` is a trial variable. The answers are summed in --target score.")
        notes.say(f"`{column}` is taken from the trial variables.")
    return outcome


def _threshold(above: Above) -> Above:
    if above is None or str(above).strip().lower().replace("_", "-") == MEDIAN:
        return above if above is None else MEDIAN
    try:
        number = float(str(above).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ReadgazeError(f"--above takes a number or {MEDIAN}, not '{above}'.")
    return number


def _usable(outcome: pl.DataFrame, column: str, trials: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    given = outcome.drop_nulls("value")
    read = given.join(trials, on=[key for key in READING if key in outcome.columns], how="semi")
    if read.is_empty():
        raise ReadgazeError(f"No value of `{column}` belongs to a reading with fixations. Check the responses.")
    for left_out, reason in (
        (outcome.height - given.height, f"`{column}` is empty"),
        (given.height - read.height, "there are no fixations"),
    ):
        if left_out:
            notes.say(f"Left out {count(left_out, 'response')} for which {reason}.")
    return read.sort(keys_of(read))


def _as_numbers(outcome: pl.DataFrame, column: str, above: Above) -> tuple[pl.DataFrame, str | None]:
    """The outcome as numbers and, if it has just two values, the one that counts as 1."""
    values = outcome["value"].unique().sort()
    if len(values) < 2:
        raise ReadgazeError(f"`{column}` is {values[0]} everywhere: with only one class there is nothing to predict.")
    if not values.dtype.is_numeric() and (len(values) > 2 or above is not None):
        raise ReadgazeError(
            f"`{column}` holds text ({listing(values.sort(descending=True), 6)}). A target must be numbers, or "
            "two classes with no --above. Recode it in the responses."
        )
    if len(values) > 2 or above is not None:
        return outcome, None
    positive = values[1] if values.dtype.is_numeric() else _marked_class(outcome["value"])
    return outcome.with_columns((pl.col("value") == positive).cast(pl.Int64)), str(positive)


def _marked_class(values: pl.Series) -> str:
    """Of two named classes, the one that is not the control group or the low end; failing that, the rarer."""
    counts = dict(values.value_counts().rows())
    return str(min(counts, key=lambda name: (bool(re.match(UNMARKED, name)), counts[name], name)))


def _at_own_level(outcome: pl.DataFrame, trials: pl.DataFrame, column: str, notes: Notes) -> pl.DataFrame:
    """An outcome that merely repeats over a reader's rows, or a text's, is measured once for them."""
    for level in [UNITS["reader"], UNITS["text"]][: len(keys_of(outcome)) - 1]:
        once = outcome.select(*level, "value").unique(maintain_order=True)
        if once.height == outcome.n_unique(level) < outcome.height:
            notes.say(f"`{column}` never varies within a {' × '.join(level)}, so each counts once.")
            outcome = once
            break
    read = trials.select(UNITS["text"]).unique()
    if keys_of(outcome) == ["reader"] and read["reader"].is_unique().all():  # it belongs to their one text
        return outcome.join(read, on="reader", maintain_order="left")
    return outcome


def _with_truth(outcome: pl.DataFrame, column: str, above: Above, positive: str | None) -> tuple[pl.DataFrame, str]:
    """The label, fixed once for all folds, and its description."""
    value = pl.col("value")
    if above is None:
        return outcome.with_columns(truth=value), column if positive is None else f"{column} = {positive}"
    if above != MEDIAN:
        threshold, description = pl.lit(above), f"{column} above {above:g}"
    elif "text" in outcome.columns:
        threshold, description = value.median().over("text"), f"{column} above the text's median"
    else:
        threshold, description = value.median(), f"{column} above the median"
    outcome = outcome.with_columns(truth=value > threshold)
    if outcome["truth"].n_unique() < 2:
        low, high = outcome.select(low=value.min(), high=value.max()).row(0)
        raise ReadgazeError(
            f"{'Every' if outcome['truth'][0] else 'No'} case has {description}, which leaves only one class. "
            f"`{column}` runs from {low:g} to {high:g}, and --above means strictly above. Choose another."
        )
    return outcome, description


def _find_single_class_texts(outcome: pl.DataFrame) -> tuple[str, ...]:
    """Return the texts with no value above their median. Knowing the text alone would rank their cases correctly."""
    if "text" not in outcome.columns:
        return ()
    return tuple(outcome.group_by("text").agg(pl.col("truth").any()).filter(~pl.col("truth"))["text"].sort())


def _unit(unit: str | None, level: list[str]) -> str:
    finest = "page" if "page" in level else "text" if "text" in level else "reader"
    if unit is None:
        return finest
    unit = choose(unit, list(UNITS), "--unit")
    if len(UNITS[unit]) < len(UNITS[finest]):
        raise ReadgazeError(
            f"The outcome is measured per {' × '.join(level)}, so --unit {unit} cannot predict it. Use --unit {finest}."
        )
    return unit


def _groups(study: Study, readers: pl.Series, column: str | None) -> pl.Series:
    """What is held out together with each reader."""
    if column is None:
        return readers
    table = study.trials if column in READING else study.column(column)
    column = column if column in table.columns else table.columns[-1]
    groups = table.select("reader", group=pl.col(column).cast(pl.String)).drop_nulls().unique().sort("reader")
    if len(mixed := groups["reader"].filter(groups["reader"].is_duplicated())):
        raise ReadgazeError(
            f"Reader '{mixed[0]}' has several values of `{column}`. --group needs one per reader, such as a class."
        )
    if lacking := sorted(set(readers) - set(groups["reader"])):
        raise ReadgazeError(f"`{column}` is empty for {count(len(lacking), 'reader')}: {listing(lacking)}. Fill it in.")
    return readers.replace_strict(groups["reader"], groups["group"])


def _check_size(rows: pl.DataFrame, group: str | None, notes: Notes) -> None:
    readers = rows["reader"].n_unique()
    if readers < FOLDS:
        raise ReadgazeError(
            f"Too few readers: {readers} have both fixations and an outcome. Cross-validation needs at least "
            f"{FOLDS}, and a believable result some dozens."
        )
    if rows["group"].n_unique() < 2:
        raise ReadgazeError(f"All readers have the same `{group}`, so no group can be held out. Leave out --group.")
    if readers < FEW_READERS:
        notes.warn(f"with only {readers} readers, the estimates and their intervals are rough.")
