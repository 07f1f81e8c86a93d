"""Putting fixations in order, numbering trials, and telling trial variables from the rest."""

from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.events import with_incoming_saccades
from readgaze.io.eyes import one_eye
from readgaze.io.fixations import NUMBERS, RUN, VARIABLE, Report
from readgaze.io.names import plain
from readgaze.io.roles import option
from readgaze.io.tables import ROW, SEGMENT, Table
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.study import PAGE, TRIAL

DISPLAY = ["reader", "session", "trial", "text", "page"]
SHOWN = "shown"  # numbers the distinct values of DISPLAY, in the order in which they first come
VISIT = "visit"  # numbers the trials of the whole study
OVERLAP_MS = 10  # rounding makes neighbouring fixations overlap by less than this
MAX_SLIP_SHARE = 0.1  # of a text's rows

_first = pl.col(VISIT).ne_missing(pl.col(VISIT).shift())


def build_trials(report: Report, eye: str | None, notes: Notes) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows, trial by trial in time order, each with its trial's row as VISIT. And the trials."""
    runs = _unify_text_spellings(_one_spelling(report.runs, notes), notes)
    runs = runs.with_row_index(SHOWN).with_columns(pl.col(SHOWN).min().over(DISPLAY))
    report = replace(report, runs=runs)
    rows = _one_eye(report.rows.with_columns(runs[SHOWN].gather(report.rows[RUN])), runs, eye, notes)
    rows = _without_repeats(rows, notes)
    rows = _by_trial_column(rows, report) if runs["trial"].is_not_null().any() else _by_runs(rows, runs)
    _check_overlap(rows, report)
    first = rows.select(_first).to_series()
    trials = _numbered(runs[rows[RUN].filter(first)])
    variables = _variables(rows, report, trials, notes)
    trials = trials.select(*DISPLAY, pl.col("item").fill_null(pl.col("text")), "condition", *variables)
    trials = trials.with_row_index(VISIT).sort("reader", "session", "trial", VISIT)
    rank = trials[VISIT].arg_sort().gather(first.cum_sum() - 1)
    rows = with_incoming_saccades(rows.drop(RUN, SHOWN).with_columns(rank.alias(VISIT))).drop("order")
    if twins := _twins(trials["text"]):
        notes.warn(f"text ids that differ only in letter case were kept apart: {listing(map(' / '.join, twins))}.")
    return _sorted_by(rows, rank.arg_sort() if not rank.is_sorted() else None), trials.drop(VISIT)


def _sorted_by(rows: pl.DataFrame, order: pl.Series | None) -> pl.DataFrame:
    """The rows in this order, a column at a time, so that they are not held twice."""
    if order is not None:
        for at, name in enumerate(rows.columns):
            rows.replace_column(at, rows[name].gather(order))
    return rows


def _clock(rows: pl.DataFrame, *names: str) -> list[str]:
    """The first of these columns that is filled in throughout, if any."""
    return [name for name in names if not rows[name].has_nulls()][:1]


def _one_eye(rows: pl.DataFrame, runs: pl.DataFrame, wanted: str | None, notes: Notes) -> pl.DataFrame:
    if "eye" not in rows.columns or rows["eye"].drop_nulls().n_unique() < 2:
        return rows
    clock = _clock(rows, "start", "order")
    start = pl.col(clock[0]) if clock else pl.lit(0)  # with no clock, two eyes may well have been tracked at once
    end = start + (pl.col("duration") if clock == ["start"] else 1)
    fixations = rows.select("eye", "duration", "x", runs["reader"].gather(rows[RUN]), block=SHOWN, start=start, end=end)
    return one_eye(rows.rename({SHOWN: "block"}), fixations, wanted, notes).rename({"block": SHOWN})


def _in_order(rows: pl.DataFrame, clock: list[str]) -> bool:
    """Whether each display's rows come in one block, with a clock that only advances."""
    step = pl.col(SHOWN).cast(pl.Int64).diff()
    return bool(clock) and bool(rows.select(((step > 0) | ((step == 0) & (pl.col(clock).diff() > 0))).all()).item())


def _without_repeats(rows: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Overlapping exports repeat rows. Only a time or an index tells a repeat from a refixation."""
    stamped = pl.col("start").is_not_null() | pl.col("order").is_not_null()
    if not rows.select(stamped.any()).item() or _in_order(rows, _clock(rows, "order", "start")):
        return rows
    values = [SHOWN, *NUMBERS, "area", *(name for name in rows.columns if ":" in name)]
    kept = rows.filter(~stamped | pl.struct(values).is_first_distinct())
    if kept.height < rows.height:
        notes.warn(f"dropped {count(rows.height - kept.height, 'row')} repeating an earlier one exactly.")
    return kept


def _by_trial_column(rows: pl.DataFrame, report: Report) -> pl.DataFrame:
    rows = rows.with_columns(pl.col(SHOWN).alias(VISIT))
    clock = _clock(rows, "order", "start")
    if _in_order(rows, clock):
        return rows
    if clock and rows.n_unique([VISIT, *clock]) < rows.height * 0.9:
        _refuse_both_eyes(report)
        what = "fixations of one trial have the same time or index"
        raise ReadgazeError(
            f"Many {what if rows['duration'].count() else 'words are listed twice in one trial'}, so several "
            "recordings share a reader and trial number. Tell them apart with --column session=NAME, or keep one "
            "with --where."
        )
    return rows if not clock and rows[VISIT].is_sorted() else rows.sort(VISIT, *clock, maintain_order=True)


def _by_runs(rows: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """With no trial column, a trial ends where the page changes or the clock starts again."""
    reader = runs.with_row_index().select(pl.col("index").min().over("reader")).to_series().gather(rows[RUN])
    rows = rows.with_columns(reader=reader)
    rows = rows if reader.is_sorted() else rows.sort("reader", maintain_order=True)
    changed = pl.col(SHOWN).ne_missing(pl.col(SHOWN).shift())
    for name in _clock(rows, "start", "order"):
        backwards = pl.col(name).diff() < 0
        scattered = (backwards & ~changed).any() | ((changed.mean() > 0.5) & (pl.len() > 20))
        if rows.select(scattered).item() and (ordered := _one_timeline(rows, name)) is not None:
            return ordered.drop("reader")
        changed |= backwards.fill_null(False)
    return rows.with_columns(changed.cum_sum().alias(VISIT)).drop("reader")


def _one_timeline(rows: pl.DataFrame, clock: str) -> pl.DataFrame | None:
    """Rows that were merely out of order, sorted. None if a page's fixations would then overlap in time."""
    rows = rows.sort("reader", clock, maintain_order=True).with_row_index(VISIT)
    rows = rows.with_columns(pl.col(VISIT).min().over(SHOWN)).sort(VISIT, maintain_order=True)
    least_step = pl.col("duration").shift() - OVERLAP_MS if clock == "start" else 1
    overlaps = (pl.col(clock).diff() < least_step) & ~_first
    return None if rows.select(overlaps.mean() > 0.1).item() else rows


def _check_overlap(rows: pl.DataFrame, report: Report) -> None:
    overlaps = (pl.col("start").diff() < pl.col("duration").shift() / 2).filter(~_first)
    if (rows.select(overlaps.mean()).item() or 0) > 0.2:
        _refuse_both_eyes(report)
        raise ReadgazeError(
            f"{report.name}: many fixations start before the one before has ended, so rows would count twice. If the "
            "file has several recordings or eyes, add --column session=NAME or --column eye=NAME. If the start "
            "column holds something else, leave it out with --column start= --column end="
        )


def _refuse_both_eyes(report: Report) -> None:
    """For an eye column that is under no known name."""
    runs = report.runs
    differing = (n for n in runs.columns if "eye" in plain(n) and runs.n_unique([SHOWN, n]) > runs[SHOWN].n_unique())
    for name in [*report.varying, *(name.removeprefix(VARIABLE) for name in differing)]:
        if "eye" in plain(name) and [name] != report.found.get("eye"):
            raise ReadgazeError(f"Both eyes have fixations, so each would count twice. Add {option('eye', name)}")


def _numbered(trials: pl.DataFrame) -> pl.DataFrame:
    """The export's trial numbers if they tell visits apart. Otherwise they are kept beside a new count."""
    numbers = pl.col("trial").str.extract(r"(?i)^(?:trial\W*)?(\d{1,9})(?:\.0+)?$").cast(pl.Int64)
    numbered = trials.with_columns(numbers)
    if not numbered["trial"].has_nulls() and numbered.n_unique(TRIAL) == trials.height:
        return numbered
    if trials["trial"].is_not_null().any():
        trials = trials.with_columns(pl.col("trial").alias(VARIABLE + "trial"))
    return trials.with_columns(trial=pl.int_range(1, pl.len() + 1).over("reader"))


def _variables(rows: pl.DataFrame, report: Report, trials: pl.DataFrame, notes: Notes) -> list[pl.Series]:
    """The user's columns that hold one value per trial, under names that clash with none of ours."""
    pieces = rows.select(RUN, first=_first).filter(pl.col("first") | pl.col(RUN).ne_missing(pl.col(RUN).shift()))
    values = (column.gather(pieces[RUN]) for column in report.runs if column.name.startswith(VARIABLE))
    varying = report.varying + [
        column.name.removeprefix(VARIABLE)
        for column in values
        if (column.ne_missing(column.shift()) & ~pieces["first"]).any()
    ]
    names = (name.removeprefix(VARIABLE) for name in trials.columns if name.startswith(VARIABLE))
    kept = [name for name in names if name == SEGMENT or name not in varying]
    table = Table("trials", trials.select(VARIABLE + name for name in kept).with_row_index(ROW))
    ours = {*DISPLAY, "item", "condition", VISIT, ROW}
    titles = [f"{name}_original" if name in ours else name for name in kept]
    if shown := [title for title in titles if title != SEGMENT]:
        notes.say(f"Trial variables: {listing(shown)}")
    if left_out := [name for name in dict.fromkeys(varying) if name != SEGMENT and not report.by_word]:
        notes.say(f"Not kept, as they change within a trial: {listing(left_out)}")
    return [cells.variable(table, VARIABLE + name).alias(title) for name, title in zip(kept, titles, strict=True)]


def _twins(ids: pl.Series, sizes: pl.Series | None = None) -> list[list[str]]:
    """The ids that differ only in letter case, each set with its commonest spelling first."""
    counted = ids.to_frame("id").with_columns(size=1 if sizes is None else sizes).group_by("id").sum()
    spellings: dict[str, list[str]] = {}
    for name, _ in sorted(counted.rows(), key=lambda row: (-row[1], row[0])):
        spellings.setdefault(name.casefold(), []).append(name)
    return [names for names in spellings.values() if len(names) > 1]


def _one_spelling(runs: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """`S02` and `s02` are one reader, unless each read much the same pages."""
    for usual, *others in _twins(runs["reader"], runs["size"]):
        pages = {name: set(runs.filter(reader=name).select(PAGE).unique().rows()) for name in [usual, *others]}
        for other in others:
            if 2 * len(pages[usual] & pages[other]) > len(pages[usual] | pages[other]):
                notes.warn(f"readers {usual} and {other} differ only in letter case, but were kept apart.")
            else:
                notes.warn(f"took reader {other} for {usual}, from whom it differs only in letter case.")
                runs = runs.with_columns(pl.col("reader").replace(other, usual))
    return runs


def _unify_text_spellings(runs: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Give a text id one spelling where a single trial has several that differ in case, width or a closing period.

    Without trial numbers, a reader may have read both `3a` and `3A`, so only a rare spelling is a slip.
    """
    normalized = pl.col("text").str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".,;")
    if runs.select(normalized.n_unique() == pl.n_unique("text")).item():
        return runs
    sized = runs.with_columns(key=normalized, row_count=pl.sum("size").over("text"))
    is_rare = pl.col("row_count") < MAX_SLIP_SHARE * pl.sum("size").over("key")
    is_slip = (pl.n_unique("text").over("reader", "session", "trial", "key") > 1) & (
        pl.col("trial").is_not_null() | is_rare
    )
    commonest = pl.col("text").get(pl.col("row_count").arg_max()).over("key")
    texts = sized.select(old="text", new=pl.when(is_slip).then(commonest).otherwise("text"))
    if changes := texts.filter(pl.col("old") != pl.col("new")).unique().sort("old").rows():
        notes.warn(f"within a trial, took the text id {listing(f'{old} as {new}' for old, new in changes)}.")
    return runs.with_columns(text=texts["new"])
