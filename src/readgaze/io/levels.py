"""Joining the responses of all files into one table per level."""

import polars as pl

from readgaze.io.matching import report_mismatch
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.study import RESPONSE_KEYS, Responses, keys_of, level_name


def combine(given: list[pl.DataFrame], summed: list[pl.DataFrame], trials: pl.DataFrame, notes: Notes) -> Responses:
    """One table per level. A column that the user gave wins over one that was summed up."""
    levels = _merged(given)
    names = [name for level in levels for name in level.columns if name not in RESPONSE_KEYS]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise ReadgazeError(f"The responses have `{twice[0]}` at two levels. Rename it in one of the files.")
    own = [
        level.drop(names, strict=False)
        for level in _merged(summed)
        if "score" not in names or "score" not in level.columns
    ]
    levels = _merged([*levels, *(level for level in own if level.width > len(keys_of(level)))])
    for level in levels:
        outcomes = listing(map(_with_range, level.drop(keys_of(level))))
        notes.say(f"Responses per {level_name(level)}: {count(level.height, 'row')} with {outcomes}")
        _report_unmatched(level, trials, notes)
    return Responses(tuple(levels))


def _with_range(column: pl.Series) -> str:
    if not column.dtype.is_numeric() or not column.count():
        return column.name
    values = column.drop_nulls().to_numpy()
    return f"{column.name} ({values.min():g} to {values.max():g})"


def _merged(tables: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Files of one level may add rows or columns, but may not contradict each other."""
    by_level: dict[str, list[pl.DataFrame]] = {}
    for table in sorted(tables, key=lambda table: len(keys_of(table))):
        by_level.setdefault(level_name(table), []).append(table)
    merged = []
    for parts in by_level.values():
        keys = keys_of(parts[0])
        groups = pl.concat(parts, how="diagonal_relaxed").group_by(keys)
        versions = groups.agg(pl.all().drop_nulls().n_unique())
        for name in versions.columns[len(keys) :]:
            if (clash := versions.filter(pl.col(name) > 1).sort(keys)).height:
                who = listing(clash.select(keys).row(0))
                raise ReadgazeError(f"Two files give different values of `{name}` for {who}. Keep one of them.")
        merged.append(groups.agg(pl.all().drop_nulls().first()).sort(keys))
    return merged


def _report_unmatched(level: pl.DataFrame, trials: pl.DataFrame, notes: Notes) -> None:
    source = f"the responses per {level_name(level)}"
    keys = [key for key in keys_of(level) if key != "question"]
    for role in keys[:2]:
        report_mismatch(role, level[role], trials, source, notes)
    if unread := level.join(trials, on=keys, how="anti").height:
        notes.warn(f"there are no fixations for {count(unread, 'row')} of {source}.")
    if unscored := trials.select(keys).unique().join(level, on=keys, how="anti").height:
        notes.say(f"  no response for {unscored:,} of the {' × '.join(keys)} combinations that were read")
