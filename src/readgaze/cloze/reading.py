"""Reading responses: one row for each answer, as `cloze export` writes them, or counted, as Provo publishes them."""

from collections.abc import Callable

import polars as pl

from readgaze.cloze.columns import EXPORTED, FULL, GAP, PREDICTABILITY, QUANTITY, TIMES
from readgaze.cloze.privacy import is_personal_column, pseudonymize_ids
from readgaze.cloze.tables import read_named, typed_text
from readgaze.io import cells
from readgaze.io.names import plain
from readgaze.io.tables import Source, Table
from readgaze.messages import Notes, ReadgazeError, count, listing

NAMES = {
    "Text_ID": "textid text paragraphid paragraph",
    "Word_Number": "wordnumber wordindex wordn wordnr",
    "Response": "response",
    "Response_Count": "responsecount count",
    "Word": "word",
    "Participant_ID": "participantid participant subjectid subject subjid subj",
    **{name: plain(name) for name in TIMES[:2]},
}
MOST_ROWS = 20_000_000
_OURS = {plain(name) for name in [*EXPORTED, *FULL, *PREDICTABILITY]} - {"site", plain(QUANTITY)}


def read_responses(source: Source, replace_ids: bool | None, notes: Notes) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The responses, and each participant's questionnaire. See `pseudonymize_ids` for `replace_ids`."""
    table, found = read_named(source, "responses", NAMES, [*GAP, "Response"], notes)
    if table.cells.height > MOST_ROWS:
        raise ReadgazeError(f"{table.name} has over {MOST_ROWS:,} rows. Count equal responses in Response_Count.")
    keys = [name for name in ("Participant_ID", *GAP) if name in found]
    table = cells.with_ids(table, {name: [found[name]] for name in keys}, keys, notes)
    table = table.drop(cells.integers(table, found["Word_Number"]).is_null(), "with no word number", notes)
    if "Response_Count" in found:
        table = table.drop(
            _counts(table, found["Response_Count"]).fill_null(0) == 0, "with a count that is empty or 0", notes
        )
    if "Participant_ID" in found:
        repeated = table.cells.select(~pl.struct(found[name] for name in keys).is_first_distinct()).to_series()
        table = table.drop(repeated, "that repeat a participant's answer to a word", notes)
    answers = _answers(table, found)
    answers = answers.with_columns(pseudonymize_ids(answers["Participant_ID"], "P", table.cells, replace_ids, notes))
    who = f" of {count(answers['Participant_ID'].n_unique(), 'participant')}" * ("Participant_ID" in found)
    notes.say(f"Responses: {table.name}, {count(int(answers['Response_Count'].sum()), 'response')}{who}")
    return answers, _questionnaires(table, found, answers["Participant_ID"], notes)


def _counts(table: Table, column: str) -> pl.Series:
    counts = cells.integers(table, column)
    if (counts < 0).any():
        raise table.error((counts < 0).fill_null(False), f"{column} is negative. Correct it.")
    return counts


def _seconds(table: Table, column: str) -> pl.Series:
    seconds = cells.numbers(table, column)
    if (seconds < 0).any():
        raise table.error((seconds < 0).fill_null(False), f"{column} is negative. Correct it, or leave the cell empty.")
    return seconds


def _answers(table: Table, found: dict[str, str]) -> pl.DataFrame:
    def optional(name: str, read: Callable[[Table, str], pl.Series], absent: pl.Expr) -> pl.Expr:
        return (pl.lit(read(table, found[name])) if name in found else absent).alias(name)

    return pl.select(
        optional("Participant_ID", cells.text, pl.lit(None, pl.String)),
        cells.text(table, found["Text_ID"]).alias("Text_ID"),
        cells.integers(table, found["Word_Number"]).alias("Word_Number"),
        optional("Word", typed_text, pl.lit(None, pl.String)),
        typed_text(table, found["Response"]).alias("Response"),
        optional("Response_Count", _counts, pl.lit(1, pl.Int64)),
        *(optional(name, _seconds, pl.lit(None, pl.Float64)) for name in TIMES[:2]),
    ).with_columns(Total_time=(pl.col(TIMES[0]) + pl.col(TIMES[1])).round(6))


def _questionnaires(table: Table, found: dict[str, str], participants: pl.Series, notes: Notes) -> pl.DataFrame:
    """The other columns that have one value for each participant."""
    others = [name for name in table.columns if name not in found.values() and plain(name) not in _OURS]
    if "Participant_ID" not in found:
        others = []
    if personal := [name for name in others if is_personal_column(name)]:
        notes.say(f"  Left out, as their names suggest personal data: {listing(personal)}")
    frame = pl.select(participants, *(typed_text(table, name) for name in others if name not in personal))
    frame = frame.drop_nulls("Participant_ID")
    people, varying = frame.select("Participant_ID").unique(maintain_order=True), []
    for name in frame.columns[1:]:
        values = frame.drop_nulls(name).group_by("Participant_ID", name, maintain_order=True).len("__rows")
        torn = values.filter(pl.col("Participant_ID").is_duplicated())
        if 2 * torn["Participant_ID"].n_unique() > values["Participant_ID"].n_unique():
            varying.append(name)
            continue
        for who, given in torn.group_by("Participant_ID", maintain_order=True).agg(name).head(5).rows():
            notes.warn(f"{table.name}: participant {who} has {name} {listing(given, 4)}. The most frequent counts.")
        usual = values.sort("__rows", descending=True, maintain_order=True).unique("Participant_ID", keep="first")
        people = people.join(usual.drop("__rows"), on="Participant_ID", how="left", maintain_order="left")
    if varying:
        notes.say(f"  Left out, as they vary within a participant: {listing(varying)}")
    return people
