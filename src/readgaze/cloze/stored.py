"""The files of `cloze norms`, which lie side by side, and reading them again for a corpus."""

import re
from itertools import count
from pathlib import Path

import polars as pl

from readgaze.cloze.columns import BY_RESPONSE, FULL, PREDICTABILITY
from readgaze.cloze.corrections import NAMES
from readgaze.cloze.tables import read_named, typed_text
from readgaze.io import cells
from readgaze.io.decoding import read_bytes
from readgaze.io.names import plain
from readgaze.io.tables import Source, read_packed
from readgaze.io.writing import write_table
from readgaze.messages import Notes, ReadgazeError

REPORT = "report.html"
LAYOUTS = {"words": PREDICTABILITY, "responses": BY_RESPONSE, "full": FULL}
NEEDED = {
    "words": ["Text_ID", "Word_Number", "Word", "OrthographicMatch"],
    "responses": ["Response", "Response_Count"],
    "full": ["Response", "Correction", "Is_RANDOM"],
}
_NUMERIC = (
    r"_Number$|_Sent$|_Length$|Count$|Match$|^Is|^Certainty|_Score$|^Freq_|Surprisal$|^Entropy|[Tt]ime|Prob|Propor|^Qty"
)


def beside(norms: Path, name: str) -> Path:
    """norms.csv has norms_responses.csv and norms_report.html beside it."""
    stem, ending = re.split(r"(?i)(?=\.\w+\.gz$|\.\w+$)", norms.name, maxsplit=1)
    return norms.with_name(f"{stem}_{name}{ending * ('.' not in name)}")


def own_files(norms: Path) -> list[Path]:
    return [norms, *(beside(norms, name) for name in ("responses", "full", REPORT))]


def refuse_strangers(norms: Path) -> None:
    """The user named only the first file. The others replace nothing but an earlier run's."""
    for kind in ("responses", "full", REPORT):
        if (path := beside(norms, kind)).exists() and not _is_ours(path, kind):
            raise ReadgazeError(f"{path} exists, and is not from an earlier run. Give -o another name.")


def _is_ours(path: Path, kind: str) -> bool:
    try:
        if kind == REPORT:
            return b"<title>readgaze: " in read_bytes(path)
        return set(LAYOUTS[kind]) <= set(read_packed(path, kind, Notes()).columns)
    except ReadgazeError:
        return False


def write_suggestions(table: pl.DataFrame, norms: Path) -> Path:
    """The researcher edits this file, so it is never replaced: other suggestions get the next free name."""
    ending = "xlsx" if norms.suffix.lower() == ".xlsx" else "csv"
    for number in count(1):
        path = beside(norms, f"suggestions{f'_{number}' * (number > 1)}.{ending}")
        if not path.exists():
            write_table(table, path, typed_by_others=True)
            return path
        if _holds(path, table):
            return path
    raise AssertionError


def _holds(path: Path, table: pl.DataFrame) -> bool:
    try:
        found = read_named(path, "suggestions", NAMES, [], Notes())[0].cells
        return found.select(table.columns[:-1]).equals(table.select(table.columns[:-1]).cast(pl.String))
    except ReadgazeError, pl.exceptions.PolarsError:
        return False


def read_stored(source: Source, kind: str, notes: Notes) -> pl.DataFrame:
    """A table of `cloze norms`, also after a trip through a spreadsheet."""
    names = {name: plain(name) for name in LAYOUTS[kind]}
    table, found = read_named(source, "norms", names, NEEDED[kind], notes)
    for name in NEEDED[kind][:3] * (kind == "words"):
        if (empty := table.cells[found[name]].is_null()).any():
            raise table.error(empty, f"{name} is empty. Give the file that `cloze norms` wrote.")
    ours = {theirs: name for name, theirs in found.items()}

    def column(name: str) -> pl.Series:
        is_number = (name in ours or name.startswith(("Freq_", "LM_"))) and re.search(_NUMERIC, ours.get(name, name))
        return cells.narrowed(cells.numbers(table, name)) if is_number else typed_text(table, name)

    return pl.DataFrame({ours.get(name, name): column(name) for name in table.columns})
