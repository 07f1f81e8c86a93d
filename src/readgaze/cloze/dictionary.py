"""A corpus's data dictionary."""

import re
import tomllib
from importlib.resources import files

import polars as pl

SCALES = {"fpm": "per million words", "log": "on the Zipf scale, log10(per million) + 3"}


def dictionary(tables: dict[str, pl.DataFrame], file_names: dict[str, str]) -> pl.DataFrame:
    """A row for each column of each file."""
    meanings = tomllib.loads((files(__package__) / "dictionary.toml").read_text(encoding="utf-8"))
    rows = [
        (file_names[kind], column.name, _type(column), column.count(), _meaning(column.name, kind, meanings))
        for kind, table in tables.items()
        for column in table
    ]
    return pl.DataFrame(rows, ["File", "Column", "Type", "Filled_Rows", "Description"], orient="row")


def _type(column: pl.Series) -> str:
    return "empty" if not column.count() else "number" if column.dtype.is_numeric() else "text"


def _meaning(name: str, kind: str, meanings: dict[str, dict[str, str]]) -> str:
    if frequency := re.fullmatch(r"Freq_(.+)_(fpm|log)", name):
        return f"The word's frequency in {frequency[1]}, {SCALES[frequency[2]]}. Empty without an entry or list."
    other = (
        "The participant's answer to this question of the questionnaire."
        if kind == "Cloze_FULL"
        else "Added to the norms or the study by the researchers."
    )
    return (meanings["all"] | meanings.get(kind, {})).get(name, other)
