"""The researcher's table of corrections and random responses."""

from collections.abc import Sequence

import polars as pl

from readgaze.cloze.columns import CORRECTIONS
from readgaze.cloze.spellings import cleaned, first_word, phrase
from readgaze.cloze.tables import read_named, typed_text
from readgaze.io import cells
from readgaze.io.tables import Source, Table
from readgaze.messages import Notes, ReadgazeError, count, listing

NAMES = {"Response": "response", "Correction": "correction", "Is_RANDOM": "israndom random"}
MARKS = cells.TRUTH | {"1": "1", "x": "1", "y": "1", "0": "0", "n": "0", "1.0": "1", "0.0": "0", "1,0": "1", "0,0": "0"}
SCHEMA = dict(zip(CORRECTIONS, [pl.String, pl.String, pl.Int64], strict=True))


def read_corrections(sources: Sequence[Source], notes: Notes) -> pl.DataFrame:
    """Where several tables list a response, the last one counts."""
    tables = [_read(source, notes) for source in sources]
    return pl.concat([pl.DataFrame(schema=SCHEMA), *tables]).unique("Response", keep="last", maintain_order=True)


def _read(source: Source, notes: Notes) -> pl.DataFrame:
    table, found = read_named(source, "corrections", NAMES, ["Response"], notes)
    if len(found) == 1:
        raise ReadgazeError(f"{table.name} has neither a Correction nor an Is_RANDOM column. Add one.")
    wordless = pl.select(phrase(pl.lit(typed_text(table, found["Response"]))).is_null()).to_series()
    table = table.drop(wordless, "with no word as the response", notes)
    correction = pl.lit(typed_text(table, found["Correction"]) if "Correction" in found else None, pl.String)
    if len(cut := pl.select(correction.filter(cleaned(correction) != phrase(correction))).to_series()):
        notes.warn(f"{table.name}: a correction is one word, so only the first counts in {listing(cut, 5)}.")
    rows = pl.select(
        Response=phrase(pl.lit(typed_text(table, found["Response"]))),
        Correction=cleaned(correction),
        Is_RANDOM=_marks(table, found["Is_RANDOM"]) if "Is_RANDOM" in found else pl.lit(0, pl.Int64),
    ).with_columns(Correction=pl.when(pl.col("Correction") != pl.col("Response")).then("Correction"))
    response = pl.col("Response")
    clash = rows.select(
        response.is_not_null() & ~response.is_first_distinct() & pl.struct(pl.all()).is_first_distinct()
    )
    if clash.to_series().any():
        twice = rows["Response"].filter(clash.to_series())[0]
        raise table.error(clash.to_series(), f"'{twice}' is listed before, and differently. Keep one of the rows.")
    corrected, random = rows["Correction"].count(), int(rows["Is_RANDOM"].sum())
    notes.say(f"Corrections: {table.name}, with {count(corrected, 'spelling')} and {count(random, 'random response')}")
    return rows.drop_nulls("Response")


def _marks(table: Table, column: str) -> pl.Series:
    given = table.cells[column].str.to_lowercase().fill_null("0")
    marks = given.replace_strict(MARKS | dict.fromkeys(cells.EMPTY, "0"), default=None)
    if marks.has_nulls():
        raise table.error(
            marks.is_null(), f"'{given.filter(marks.is_null())[0]}' in {column} is unclear. Write 1 or 0."
        )
    return marks.cast(pl.Int64)


def corrected(typed: pl.Series, corrections: pl.DataFrame) -> pl.DataFrame:
    """For each typed response its `phrase`, `first` word, `Correction`, `Is_RANDOM` and `Response_Cleaned`."""
    forms = typed.unique().to_frame("typed").with_columns(phrase=phrase(pl.col("typed")))
    forms = forms.with_columns(first=first_word(pl.col("phrase")))
    listed = pl.when(pl.col("phrase").is_in(corrections["Response"].implode())).then("phrase").otherwise("first")
    forms = forms.with_columns(Response=listed).join(corrections, on="Response", how="left").drop("Response")
    forms = forms.with_columns(pl.col("Is_RANDOM").fill_null(0), Response_Cleaned=pl.coalesce("Correction", "first"))
    return typed.to_frame("typed").join(forms, "typed", "left", nulls_equal=True, maintain_order="left").drop("typed")
