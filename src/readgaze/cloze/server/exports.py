"""The tables that leave the database: responses without anything personal, and the people apart from them."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from readgaze.cloze.columns import EXPORTED, PERSONAL_EXPORT, QUANTITY, TIMES
from readgaze.cloze.server.database import opened, stored_paragraphs, transaction
from readgaze.cloze.server.folder import Folder
from readgaze.io.writing import write_table

BATCH = 100_000


def moment(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _frame(rows: sqlite3.Cursor, **schema: Any) -> pl.DataFrame:
    batches: Iterator[list[Any]] = iter(lambda: rows.fetchmany(BATCH), [])
    return pl.concat([pl.DataFrame(schema=schema), *(pl.DataFrame(part, schema, orient="row") for part in batches)])


def _spread(fields: Sequence[str | None], names: list[str], without: Sequence[str] = ()) -> list[pl.Series]:
    """A column for each question, also for one that has since left the settings."""
    answers = [json.loads(own or "{}") for own in fields]
    every = dict.fromkeys([*names, *(name for own in answers for name in own)])
    return [pl.Series(name, [own.get(name) for own in answers], pl.String) for name in every if name not in without]


def responses(folder: Folder) -> pl.DataFrame:
    """A row for each answer outside the practice."""
    with opened(folder.path) as db, transaction(db, "DEFERRED"):
        people = _frame(
            db.execute("SELECT participant, nullif(site, ''), fields FROM participants ORDER BY started"),
            Participant_ID=pl.String,
            Site=pl.String,
            __fields=pl.String,
        )
        keys = {"Participant_ID": pl.String, "Paragraph_Order": pl.Int64}
        paragraphs = _frame(
            db.execute("SELECT participant, place, text_id, next_word IS NULL FROM paragraphs WHERE place"),
            **keys,
            __text=pl.Int64,
            Paragraph_Finished=pl.Int64,
        )
        answers = _frame(
            db.execute("SELECT * FROM answers WHERE place"),
            **keys,
            Word_Number=pl.Int64,
            Response=pl.String,
            **dict.fromkeys(TIMES[:2], pl.Float64),
        )
        words = _words(db)
    names = [question.name for question in folder.settings.questions]
    fields = _spread(people["__fields"].to_list(), names, folder.settings.personal_names)
    seconds = [(pl.col(name) / 1000).round(3) for name in TIMES[:2]]
    paragraphs = paragraphs.with_columns(pl.col("Paragraph_Finished").sum().over("Participant_ID").alias(QUANTITY))
    return (
        people.with_columns(fields)
        .join(
            paragraphs.join(answers, on=list(keys), maintain_order="right"),
            "Participant_ID",
            maintain_order="left_right",
        )
        .join(words, on=["__text", "Word_Number"], maintain_order="left")
        .with_columns(*seconds, Total_time=(seconds[0] + seconds[1]).round(3))
        .select(*EXPORTED, *(field.name for field in fields))
    )


def _words(db: sqlite3.Connection) -> pl.DataFrame:
    rows = [
        (key, one.text, one.genre, number, word)
        for key, one in stored_paragraphs(db).items()
        for number, word in enumerate(one.words, 1)
    ]
    schema = {"__text": pl.Int64, "Text_ID": pl.String, "Genre": pl.String, "Word_Number": pl.Int64, "Word": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def people(folder: Folder) -> pl.DataFrame:
    """A row for each person who consented, and whose personal data has not been erased."""
    with opened(folder.path) as db:
        rows = db.execute(
            "SELECT participant, nullif(site, ''), name, document, link_id, link_session, code, consented, finished, "
            "people.fields FROM people LEFT JOIN participants USING (participant) ORDER BY consented"
        ).fetchall()
    known = [(*row[:7], moment(row[7]), moment(row[8])) for row in rows]
    table = pl.DataFrame(known, dict.fromkeys(PERSONAL_EXPORT, pl.String), orient="row")
    return table.with_columns(_spread([row[9] for row in rows], folder.settings.personal_names))


def write_export(table: pl.DataFrame, output: Path, folder: Folder, personal: bool) -> None:
    write_table(table, output, folder.files, typed_by_others=True)
    if personal:
        output.chmod(0o600)
