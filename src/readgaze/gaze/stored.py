"""The measures of a study that came with word measures and no fixations."""

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Ints
from readgaze.gaze.scanpaths import trial_starts, word_rows
from readgaze.gaze.units import Units, given_regions, sum_complete
from readgaze.io.word_reports import IS_REGION, MEASURE
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.study import PAGE

# Only the order of the fixations would tell a region's other measures.
ADDITIVE = ["total_duration", "fixation_count", "total_duration_share", "fixation_share"]
MOST_SKIPPED = 0.55  # where more words have no row, the report is likelier to be of chosen words or regions
MIN_UNREAD_WORDS = 3  # a trial with this many rows and no fixated one was not recorded; fewer may be skipped targets


def word_of(rows: pl.DataFrame, words: pl.DataFrame) -> tuple[Ints, Ints]:
    """For each row of word measures, its trial among them and its row in the words."""
    first = trial_starts(rows)
    trial = np.cumsum(first) - 1
    return trial, word_rows(rows.filter(first), words)[0][trial] + rows["word_index"].to_numpy() - 1


def added_up(names: list[str]) -> list[pl.Expr]:
    """The measures of several words or areas taken as one. An unknown part leaves a sum, or a skip, unknown."""
    skipped = (pl.col("skipped") == 1).all(ignore_nulls=False).cast(pl.Int64)
    return [*(sum_complete(pl.col(name)) for name in names if name in ADDITIVE), skipped]


def find_area_starts(word: Ints, words: pl.DataFrame) -> Flags:
    """Return which `words` have a row in a complete report. `word` has the report's rows in `words`.

    That is every word, unless the report's areas are regions, whose rows are on their first words.
    """
    if (regions := given_regions(words)) is not None:
        starts = words.select(pl.struct(*PAGE, regions.name).rle_id().is_first_distinct()).to_series().to_numpy()
        if starts[word].all():
            return starts
    return np.ones(words.height, np.bool_)


def stored_measures(rows: pl.DataFrame, units: Units, names: list[str]) -> tuple[pl.DataFrame, Ints, Ints]:
    """Those of the measures that the study has, and for each row its trial and its unit."""
    trial, word = word_of(rows, units.words)
    table = rows.select(name for name in dict.fromkeys([*names, "skipped"]) if name in rows.columns)
    if units.by == "word":
        return table, trial, word
    keyed = table.with_columns(trial=trial, unit=units.of_word[word])
    area_counts = pl.Series(np.bincount(units.of_word, find_area_starts(word, units.words)))
    if (area_counts.gather(keyed["unit"]) == 1).all():  # the report's areas are these very units
        return table, trial, units.of_word[word]
    table = keyed.group_by("trial", "unit", maintain_order=True).agg(*added_up(table.columns), row_count=pl.len())
    is_complete = table["row_count"] >= area_counts.gather(table["unit"])  # an area without a row is unknown
    sums = table.select(pl.when(is_complete).then(pl.col(name for name in table.columns if name in ADDITIVE)))
    skipped = table.select(pl.when(is_complete | (pl.col("skipped") == 0)).then("skipped"))
    return pl.DataFrame([*sums, *skipped]), table["trial"].to_numpy(), table["unit"].to_numpy()


def by_word(rows: pl.DataFrame, sizes: Ints, notes: Notes) -> pl.DataFrame:
    """`visit`, `word_index` and measures, from the rows of a report in which a word may have several areas.

    `sizes` has the number of words on each trial's page.
    """
    names = [name.removeprefix(MEASURE) for name in rows.columns if name.startswith(MEASURE)]
    table = rows.select("visit", "word_index", **{name: MEASURE + name for name in names}).drop_nulls("word_index")
    if table.is_empty():
        raise ReadgazeError("No row of the report is on a word. Give it `word` and `word_index` columns.")
    if table.height < rows.height:
        notes.warn(f"dropped {count(rows.height - table.height, 'row')} whose area is no word.")
    shared = pl.struct("visit", "word_index").is_duplicated()
    if table.select(shared.any()).item():
        joined = table.filter(shared).group_by("visit", "word_index").agg(added_up(names))
        notes.warn(f"{count(joined.height, 'word')} had several areas, and keep only their total duration and count.")
        table = pl.concat([table.filter(~shared), joined], how="diagonal_relaxed")
    if not rows[IS_REGION].any():  # a region has one row for all its words
        table = _with_skipped(table, sizes, notes)
    return _clear_unread_trials(table, names, notes).sort("visit", "word_index")


def _clear_unread_trials(table: pl.DataFrame, names: list[str], notes: Notes) -> pl.DataFrame:
    """Set the measures `names` to null in each trial without a fixated word, where they would all be skips."""
    is_unread = ((pl.len() >= MIN_UNREAD_WORDS) & (pl.col("skipped") == 1).all()).over("visit")
    if trial_count := table.filter(is_unread)["visit"].n_unique():
        notes.warn(f"no word was fixated in {count(trial_count, 'trial')}, whose measures are empty.")
        return table.with_columns(pl.when(~is_unread).then(pl.col(names)))
    return table


def _with_skipped(table: pl.DataFrame, sizes: Ints, notes: Notes) -> pl.DataFrame:
    """A report that has no skipped word at all lists only the fixated ones."""
    visits = table["visit"].unique()
    words = visits.to_frame().with_columns(word_index=pl.int_ranges(1, pl.Series(sizes).gather(visits) + 1))
    absent = words.explode("word_index").join(table, on=["visit", "word_index"], how="anti")
    if absent.is_empty():
        return table
    if (
        table["skipped"].sum()
        or table["skipped"].has_nulls()
        or absent.height > MOST_SKIPPED * (absent.height + table.height)
    ):
        notes.warn(f"the report has no row for {count(absent.height, 'word')} of the pages that were read.")
        return table
    notes.say(f"The report lists only fixated words, so the other {absent.height:,} count as skipped")
    zeros = {name: 0 for name in table.columns if name in [*ADDITIVE, "run_count"]}
    ones = {name: 1 for name in table.columns if name in ("skipped", "first_pass_skip")}
    return pl.concat([table, absent.with_columns(**zeros, **ones)], how="diagonal_relaxed")
