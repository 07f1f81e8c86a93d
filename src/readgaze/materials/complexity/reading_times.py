"""How long people took to read each sentence, from a study's measures or a corpus file."""

import polars as pl

from readgaze.cloze.tables import read_named
from readgaze.io import cells
from readgaze.io.roles import RoleFinder
from readgaze.io.tables import Source
from readgaze.io.word_reports import measure_columns
from readgaze.messages import Notes, ReadgazeError, listing
from readgaze.text.lexical import ALPHANUMERIC
from readgaze.text.sentences import sentence_numbers

TIMES = ["gaze_duration", "go_past_duration", "total_duration"]
NAMES = {
    "text": "textid text item",
    "page": "page",
    "word_index": "wordnumber wordindex iaid",
    "word": "word ialabel",
}
PLACE = ["text", "page", "word_index"]
LONGEST = 80  # words; more are several sentences whose punctuation is lost


def read_times(source: Source, notes: Notes) -> tuple[str, pl.DataFrame]:
    """The table's name, and a row per word with its `sentence` and its mean times. A skip takes no time."""
    table, found = read_named(source, "reading times", NAMES, ["text", "word_index", "word"], notes)
    measures = measure_columns(table, RoleFinder([]))
    if lacking := [name for name in TIMES if name not in measures]:
        raise ReadgazeError(
            f"{table.name} has no column for {listing(lacking)}. Give a study, or word measures under readgaze's or "
            "Data Viewer's names."
        )
    rows = pl.DataFrame(
        {
            "text": cells.ids(table, [found["text"]]),
            "page": cells.pages(table, {"page": [found["page"]]} if "page" in found else {}),
            "word_index": cells.integers(table, found["word_index"]),
            "word": cells.text(table, found["word"]),
            **{name: cells.numbers(table, measures[name]).fill_null(0) for name in TIMES},
        }
    )
    # Where a skip is written as 0, an empty total is unknown.
    totals = cells.numbers(table, measures["total_duration"])
    if (totals == 0).any():
        table, rows = (
            table.drop(totals.is_null(), "with an unknown total time", notes),
            rows.filter(totals.is_not_null()),
        )
    if (negative := rows.select(pl.min_horizontal(TIMES) < 0).to_series()).any():
        raise table.error(negative, "a reading time is negative. Correct it, or leave the cell empty.")
    whole = rows.select(pl.all_horizontal(pl.col(*PLACE, "word").is_not_null())).to_series()
    table.drop(~whole, "with no word, or no place in a text", notes)
    words = rows.filter(whole).group_by(PLACE).agg(pl.col("word").min(), pl.col(TIMES).mean()).sort(PLACE)
    words = words.with_columns(sentence=pl.struct("text", sentence_numbers(words)).rle_id())
    return table.name, _read_sentences(words.filter(pl.col("word").str.contains(ALPHANUMERIC)), table.name, notes)


def _read_sentences(words: pl.DataFrame, name: str, notes: Notes) -> pl.DataFrame:
    usable = ((pl.len() <= LONGEST) & (pl.min_horizontal(pl.col(TIMES).sum()) > 0)).over("sentence")
    if left := words.filter(~usable)["sentence"].n_unique():
        notes.warn(f"{name}: left out {left:,} of the sentences, which nobody read or which have over {LONGEST} words.")
    if words.filter(usable).is_empty():
        raise ReadgazeError(f"{name} has no sentence with reading times. Check that its words keep their punctuation.")
    return words.filter(usable)
