"""Working out which column plays which role, and asking the user where that is unclear."""

import difflib
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from readgaze.io.columns import as_text, distinct, holds_numbers, holds_words
from readgaze.io.names import ROLES, is_known, plain, split_name
from readgaze.io.tables import NO_ROW, ROW, SEGMENT, Table
from readgaze.io.time_units import compute_positive_median, find_fitting_unit, is_timestamp
from readgaze.messages import Notes, ReadgazeError, choose, count, listing, shorten
from readgaze.study.dataviewer import MEASURE_NAMES

type Pairs = Mapping[str, object] | Iterable[str] | None
type Roles = dict[str, list[str]]  # a role's columns: one, or several that together make an id

# A trial variable may well be called `duration` or `x`, so for these the tracker's own column wins.
TRACKER_FIRST = {"duration", "start", "end", "order", "x", "y", "pupil", "word"}
FILE = "file"  # in --column, the file's name
MEASURED = r"(?i)(^|[\W_])(rt|acc|accuracy|time|duration|count|total|correct)($|[\W_])"
SAMPLE = 200_000  # rows from which a column is suggested
NUMERIC = {"page", "word_index", "left", "top", "right", "bottom"}  # among the roles of side tables
MIN_ROWS = 20  # in fewer, any column may change from row to row
COMPOSITE = {"reader", "session", "trial", "text", "item", "condition", "question"}


def pairs(given: Pairs, option: str, form: str) -> list[tuple[str, str]]:
    """An option's NAME=VALUE pairs, from strings or from a mapping whose values may be lists."""
    if isinstance(given, Mapping):
        lists = {name: v if isinstance(v, list | tuple | set) else [v] for name, v in given.items()}
        return [(str(name), str(value)) for name, values in lists.items() for value in values]
    found = []
    for text in [given] if isinstance(given, str) else given or []:
        name, equals, value = text.partition("=")
        if not (equals and name.strip()):
            raise ReadgazeError(f"Write {option} as {form}, not '{text}'.")
        found.append((name.strip(), value.strip()))
    return found


def option(role: str, column: str) -> str:
    return f"--column {shlex.quote(f'{role}={column}')}"


def columns_named(table: Table, name: str) -> list[str]:
    """The columns that `name` may mean, by the strictest comparison that finds any."""
    for form in (str, str.casefold, plain):
        if found := [column for column in table.columns if form(column) == form(name)]:
            return found
    return []


@dataclass(frozen=True)
class RoleFinder:
    """Holds the --column options. Each applies to every file that has such a column."""

    named: list[tuple[str, str]]
    defaults: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_options(cls, given: Pairs) -> RoleFinder:
        named = pairs(given, "--column", "ROLE=NAME")
        return cls(
            [
                (role if role in MEASURE_NAMES else choose(role, list(ROLES), "--column role"), name)
                for role, name in named
            ]
        )

    def find(self, table: Table, wanted: Sequence[str]) -> Roles:
        found = {role: columns for role in wanted if (columns := self._given(table, role))}
        # A column that the user gave one role is not guessed for another, except as the trial number.
        taken = {column for columns in found.values() if len(columns) == 1 for column in columns}
        for role in wanted:
            if role in found or (role, "") in self.named:  # ROLE= says that no column plays it
                continue
            default = self.defaults.get(role)
            column = _guess(table, role, set() if role == "trial" else taken) if default is None else default
            if column and (column not in taken or role == "trial"):
                found[role] = [column]
        return {role: found[role] for role in wanted if role in found}

    def with_defaults(self, columns: dict[str, str]) -> RoleFinder:
        """The finder for a format whose columns are known. What the user named still comes first."""
        off = {role for role, name in self.named if not name}
        return replace(self, defaults={role: name for role, name in columns.items() if role not in off})

    def for_side_table(self, table: Table) -> RoleFinder:
        """Return the finder for words, texts or responses, less the options that fit only the fixations.

        With --column word_index=word, a word list whose `word` column holds words keeps that column as its words.
        """

        def fits_table(role: str, name: str) -> bool:
            columns = columns_named(table, name)
            return not (role in NUMERIC and columns and is_known(name) and holds_words(table.cells[columns[0]]))

        return replace(self, named=[(role, name) for role, name in self.named if fits_table(role, name)])

    @property
    def wants_file(self) -> bool:
        return any(FILE in name.split("+") for _, name in self.named)

    def with_file_name(self, table: Table) -> Table:
        """The table with its file's name as a column, if an option asks for that."""
        if not self.wants_file or columns_named(table, FILE):
            return table
        stem = Path(table.name.removesuffix(".gz")).stem
        return replace(table, cells=table.cells.with_columns(pl.lit(stem, pl.Categorical).alias(FILE)))

    def is_named(self, role: str, table: Table) -> bool:
        return bool(self._given(table, role))

    def _given(self, table: Table, role: str) -> list[str]:
        for name in (name for named_role, name in self.named if named_role == role and name):
            parts = name.split("+") if role in COMPOSITE and name not in table.columns else [name]
            matches = [columns_named(table, part.strip()) for part in parts]
            if all(matches):
                return [_only(table, role, columns) for columns in matches]
        return []

    def refuse_unknown(self, tables: Sequence[Table]) -> None:
        """A misspelt --column must not pass in silence."""
        columns = list(dict.fromkeys(column for table in tables for column in table.columns if column != SEGMENT))
        for role, name in self.named:
            for part in [name] if name in columns else name.split("+"):
                if part and not any(columns_named(table, part.strip()) for table in tables):
                    close = difflib.get_close_matches(part, columns, n=3, cutoff=0.5)
                    hint = f"Did you mean {' or '.join(close)}?" if close else f"They have {listing(columns, 25)}."
                    raise ReadgazeError(f"{option(role, name)}: no file has a column '{part}'. {hint}")


def _guess(table: Table, role: str, taken: set[str]) -> str | None:
    tracker = [[name] for name in ROLES[role].tracker.split()]
    tiers = [*tracker, [role]] if role in TRACKER_FIRST else [[role], *tracker]
    for names in [*tiers, ROLES[role].common.split()]:
        found = [column for name in names for column in columns_named(table, name) if column not in taken]
        if found := [column for column in found if not table.cells[column].is_null().all() or role in column]:
            return _only(table, role, found)
    return None


def _only(table: Table, role: str, columns: list[str]) -> str:
    if all(as_text(table.cells[column]).equals(as_text(table.cells[columns[0]])) for column in columns[1:]):
        return columns[0]
    raise ReadgazeError(
        f"{table.name}: more than one column could be `{role}`: {_with_examples(table, columns)}. "
        f"Choose one, for example with {option(role, columns[0])}"
    )


def _with_examples(table: Table, columns: Sequence[str]) -> str:
    def examples(column: str) -> str:
        values = as_text(table.cells[column].drop_nulls().unique(maintain_order=True).head(3))
        return ", ".join([*(shorten(value, 24) for value in values.head(2)), *["…"] * (len(values) > 2)])

    return "; ".join(f"{column} ({examples(column)})" for column in columns)


def holding(cells: pl.DataFrame, columns: Sequence[str], ids: Iterable[str]) -> list[str]:
    """The columns whose values are mostly among `ids`, those that hold most of the ids first."""
    known = set(ids)
    values = {column: set(distinct(cells[column])) for column in columns}
    likely = [column for column in columns if 2 * len(values[column] & known) > len(values[column])]
    return sorted(likely, key=lambda column: -len(values[column] & known))


def missing(table: Table, role: str, found: Roles, ids: Iterable[str] = ()) -> ReadgazeError:
    """The error for a role that no column plays, with the likely candidates."""
    if table.delimiter and len(table.columns) == 1 and sum(map(is_known, re.split(r"\W+", table.columns[0]))) > 1:
        return ReadgazeError(
            f"{table.name} was read as one column, '{shorten(table.columns[0])}'. Save it with commas or tabs between "
            "the cells, or import it with --delimiter, as in --delimiter space"
        )
    used = {SEGMENT, *(column for other, columns in found.items() if other != "trial" for column in columns)}
    free = [column for column in table.columns if column not in used]
    if role in COMPOSITE:
        free = [column for column in free if not is_per_fixation(column)]
    is_recording = bool(found.keys() & {"duration", "start"}) or (role == "reader" and not set(ids))
    free = [column for column in free if _fits_role(table, column, role, is_recording)]
    hinted = _filter_by_hints(free, role)
    pair = None
    if role == "text" and found.keys() & {"duration", "start"}:
        hinted = _likely_texts(table, found, list(dict.fromkeys([*hinted, *free])), len(hinted))
        pair = _likely_pair(table, found, hinted)
    elif role == "reader":
        hinted.sort(key=lambda column: table.cells[column].n_unique() == 1)
    elif role == "content":
        hinted = sorted(free, key=lambda column: -table.cells[column].str.len_bytes().sum())
    likely = list(dict.fromkeys([*holding(table.cells, free, ids), *hinted]))[:6]
    other = (
        f" (or, if each file is one reader's, with --column reader={FILE})"
        if role == "reader" and not len(set(ids))
        else ""
    )
    if likely:
        return ReadgazeError(
            f"{table.name} has no `{role}` column. Likely candidates: {_with_examples(table, likely)}. "
            f"Name it, for example with {option(role, pair or likely[0])}{other}"
        )
    columns = listing((name for name in table.columns if name != SEGMENT), 25)
    return ReadgazeError(
        f"{table.name} has no `{role}` column. Its columns are: {columns}. "
        f"Add one, or name it with --column {role}=NAME{other}"
    )


def _filter_by_hints(columns: list[str], role: str) -> list[str]:
    """Return the `columns` with a word that begins with one of the hints for `role`. A short hint is a whole word."""

    def has_hint(column: str, hint: str) -> bool:
        if hint in ("id", "name"):
            return plain(column) == hint
        return any(word == hint or (len(hint) > 3 and word.startswith(hint)) for word in split_name(column))

    hints = ROLES[role].hints.split()
    return list(dict.fromkeys(column for hint in hints for column in columns if has_hint(column, hint)))


def _fits_role(table: Table, column: str, role: str, is_recording: bool) -> bool:
    """Return whether `column` has the kind of values that `role` needs. `is_recording` means a row per fixation."""
    cells = table.cells[column].head(SAMPLE)
    if role == "duration":
        values = as_text(cells).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        median = compute_positive_median(values)
        unit = median and find_fitting_unit(median)
        is_varied = len(cells) < MIN_ROWS or _measure_change_rate(cells) > 0.5
        return bool(unit) and holds_numbers(cells) and is_varied and not is_timestamp(values)
    if role in NUMERIC - {"page"}:
        return holds_numbers(cells)
    if role in ("word", "content"):
        return not holds_numbers(cells)
    if role not in ("reader", "text"):
        return bool(cells.count())
    values = distinct(cells)
    if 2 * cells.count() <= len(cells) or values.str.contains(r"^-?\d+[.,]\d*[1-9]\d+$").any():
        return False
    if role == "reader" and re.search(r"(?i)time|duration|position|point", column) and holds_numbers(cells):
        return False
    if role == "reader" and set(values.str.to_lowercase()) <= {"0", "1", "true", "false"} and len(values) > 1:
        return False
    # A reader or text lasts for many fixations.
    return not is_recording or len(cells) < MIN_ROWS or _measure_change_rate(cells) <= 0.5


def _measure_change_rate(cells: pl.Series) -> float:
    codes = cells.to_physical()
    return int(codes.ne_missing(codes.shift()).sum()) / len(codes)


def find_duration_candidates(table: Table, found: Roles) -> list[str]:
    columns = _filter_by_hints(unused(table, found), "duration")
    return [column for column in columns if _fits_role(table, column, "duration", True)]


def _likely_texts(table: Table, found: Roles, columns: list[str], hinted: int) -> list[str]:
    """Columns with one value per trial. First come those under which each area keeps one label."""
    rows, named = table.cells.head(SAMPLE), columns[:hinted]
    trial = [*found.get("reader", []), *found.get("trial", [])] if "trial" in found else []
    columns = [column for column in columns if not re.search(MEASURED, column) and rows[column].count()]
    if trial:
        columns = [column for column in columns if rows.n_unique(list({*trial, column})) == rows.n_unique(trial)]
    columns = [column for column in columns if rows[column].n_unique() > 1] or columns
    if not {"word_index", "word"} <= found.keys():
        return sorted(columns, key=lambda column: 0 if column in named else 1 / rows[column].n_unique())
    return sorted(
        columns, key=lambda name: (round(_labels_per_area(rows, found, [name]), 1), name in found.get("trial", []))
    )


def _labels_per_area(rows: pl.DataFrame, found: Roles, texts: list[str]) -> float:
    area = list(dict.fromkeys([*texts, *found.get("page", []), *found["word_index"]]))
    return rows.n_unique([*area, *found["word"]]) / rows.n_unique(area)


def _likely_pair(table: Table, found: Roles, columns: list[str]) -> str | None:
    """Two columns that together tell the texts apart, where the likeliest alone does not."""
    rows = table.cells.head(SAMPLE)
    if not columns or not {"word_index", "word"} <= found.keys():
        return None
    alone = _labels_per_area(rows, found, columns[:1])
    partners = [name for name in _filter_by_hints(columns[1:], "text") if "trial" not in plain(name)][:10]
    better = (name for name in partners if _labels_per_area(rows, found, [name, columns[0]]) == 1 < alone)
    return next((f"{name}+{columns[0]}" for name in better), None)


def is_per_fixation(column: str) -> bool:
    """Whether Data Viewer's name says that the column is about one fixation or saccade."""
    return plain(column).startswith(("currentfix", "nextfix", "nextsac", "previousfix", "previoussac"))


def unused(table: Table, found: Roles) -> list[str]:
    used = {column for columns in found.values() for column in columns}
    return [column for column in table.columns if column not in used]


def report(kind: str, table: Table, found: Roles, notes: Notes) -> None:
    notes.say(f"{kind}: {table.name}, {count(int((table.cells[ROW] != NO_ROW).sum()), 'row')}")
    for role, columns in found.items():
        if columns != [role]:
            notes.say(f"  {role:<10} = {' + '.join(columns)}")
    if own := [role for role, columns in found.items() if columns == [role]]:
        notes.say(f"  under their own names: {', '.join(own)}")
