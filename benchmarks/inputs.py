"""Inputs of any size for timing the commands that work on texts."""

from pathlib import Path

import numpy as np
import polars as pl

import readgaze
from readgaze.cloze.paragraphs import Paragraph
from readgaze.cloze.server.course import Course, Position
from readgaze.cloze.server.database import opened, store_paragraphs, transaction
from readgaze.cloze.server.entry import Entry, Link
from readgaze.cloze.server.folder import Folder
from readgaze.messages import Notes


def nilc(data: Path) -> pl.DataFrame:
    table = pl.read_csv(
        data / "portuguese/nilc_metrix.tsv.gz", separator="\t", quote_char=None, infer_schema_length=None
    )
    return table.with_columns(pl.col("text").str.replace_all("<br>", "\n\n"))


def made_up(texts: pl.Series, number: int) -> pl.DataFrame:
    """Paragraphs of three to seven sentences drawn from the texts."""
    sentences, rng = texts.str.extract_all(r"\p{Lu}[^.\n]{20,}\.").explode().unique().sort(), np.random.default_rng(0)
    contents = [" ".join(sentences.gather(rng.integers(len(sentences), size=n))) for n in rng.integers(3, 8, number)]
    return pl.DataFrame({"content": contents}).with_row_index("text")


def provo(data: Path, number: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """So many of its texts, and their responses. Each further lap changes every third word, so no context recurs."""
    responses, texts = (
        pl.read_csv(data / f"provo/{name}.csv", infer_schema=False) for name in ("cloze_responses", "texts")
    )
    laps = range(number // texts.height + 1)
    changed = (
        texts.with_columns(
            pl.col("text") + f"-{n}", pl.col("content").str.replace_all(r"(\S+ \S+ \S+)", f"${{1}}{'x' * n}")
        )
        for n in laps
    )
    texts = pl.concat(changed).head(number)
    responses = pl.concat(responses.drop("Word").with_columns(pl.col("Text_ID") + f"-{n}") for n in laps)
    return texts, responses.filter(pl.col("Text_ID").is_in(texts["text"].implode()))


def answered_study(folder: Path, texts: pl.DataFrame, participants: int) -> None:
    """A Cloze study that simulated participants have finished."""
    study = Folder.open(readgaze.cloze_init(texts, language="en", output=folder))
    with opened(folder, create=True) as db, transaction(db):
        store_paragraphs(db, study.paragraphs(Notes()), Paragraph("", ""), folder)
        entry, course = Entry(db), Course(db, study.settings)
        for token in map(str, range(participants)):
            entry.record_consent(token, Link(id=token), "Simulated", None, "Consent")
            who = entry.enrol(token, Link(id=token)).participant
            course.begin(who, {"age": "20"})
            while isinstance(at := course.stage(who), Position):
                course.answer(who, at.place, at.word, "the", 900, 300)
