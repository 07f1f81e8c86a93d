"""Joining a study's reading measures with the norms, word by word."""

import polars as pl

from readgaze.cloze.columns import AREAS, CORRECTIONS, GAP, MEASURES, PREDICTABILITY
from readgaze.cloze.spellings import phrase
from readgaze.gaze.measure_tables import measure_batches
from readgaze.gaze.selection import Selection
from readgaze.io.matching import respelled
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.study import TRIAL, WORD, Study
from readgaze.study.keys import BOX
from readgaze.text.align import Match, align, letters

READER = "RECORDING_SESSION_LABEL"
STUDY_KEYS = {
    "reader": READER,
    "text": "Study_Text",
    "page": "Study_Page",
    "trial": "TRIAL_INDEX",
    "word_index": "IA_ID",
}
FEWEST_FITTING = 0.5  # of a text's words; with fewer, the norms are for another text


def eye_tracking(study: Study, norms: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Table 5: a row per trial and word."""
    if norms.select(pl.struct(GAP).is_duplicated().any()).item():
        raise ReadgazeError("The norms list a word several times. Give --norms the file with one row per word.")
    norms = norms.sort("Word_Number", maintain_order=True)
    study = study.without_questions()
    words = study.words.join(study.trials.select("text").unique(), on="text", maintain_order="left").sort(WORD)
    links = _links(words, norms, notes).join(norms, on=GAP, how="left", maintain_order="left")
    keys = [READER, "text", "page", *AREAS, *MEASURES]
    batches = measure_batches(study, "word", Selection.of(MEASURES, "dataviewer", strict=False))
    measures = pl.concat(batch.select(name for name in keys if name in batch) for batch in batches)
    table = measures.join(
        links.rename({"word_index": "IA_ID"}), on=["text", "page", "IA_ID"], how="left", maintain_order="left"
    )
    if empty := [name for name in [*AREAS, *MEASURES] if name not in table or not table[name].count()]:
        notes.say(f"The study gives no values for {listing(empty, 40)}.")
    names = [READER, *PREDICTABILITY, *AREAS, *MEASURES]
    table = table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in names if name not in table)
    more = [name for name in norms.columns if name not in names]
    return table.with_columns(Text_ID=pl.coalesce("Text_ID", "text"), Word=pl.coalesce("Word", "IA_LABEL")).select(
        *names, *more, Study_Text="text", Study_Page="page"
    )


def list_study_columns(study: Study) -> list[str]:
    """Return the study's trial variables, response columns and word columns that Table 5 does not hold."""
    tables = [study.trials.drop(TRIAL), study.words.drop(*WORD, "word", *BOX, strict=False)]
    variables = [column.name for table in tables for column in table if column.count()]
    return list(dict.fromkeys([*variables, *study.outcomes.columns]))


def join_study_column(table: pl.DataFrame, study: Study, name: str) -> pl.DataFrame:
    """Return `table` from `eye_tracking` with the column `name`, one of `list_study_columns`."""
    if name in study.outcomes.columns:
        values = study.outcomes.column(name)
    else:
        values = study.trials.select(*TRIAL, name) if name in study.trials else study.words.select(*WORD, name)
    if "question" in values.columns[:-1]:
        raise ReadgazeError(f"--include-column {name} has a value per question, and the corpus has no such rows.")
    keys = values.columns[:-1]
    values = values.rename({key: STUDY_KEYS[key] for key in keys})
    return table.join(values, on=values.columns[:-1], how="left", maintain_order="left", suffix="_study")


def _links(words: pl.DataFrame, norms: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """For each word on the screen, its `Text_ID` and `Word_Number` in the norms, where it has them."""
    normed = {text: rest for text, *rest in norms.group_by("Text_ID").agg("Word", "Word_Number").rows()}
    shown = dict(words.group_by("text", maintain_order=True).agg(pl.col("word").fill_null("")).rows())
    by_content = {"".join(map(letters, own[0])): text for text, own in sorted(normed.items())}
    by_id = respelled(pl.Series("text", list(shown), pl.String), normed, "The study", notes, "the norms'")
    rows: list[tuple[str | None, int | None]] = []
    lacking = []
    for (text, labels), same_id in zip(shown.items(), by_id, strict=True):
        names = [name for name in (same_id, by_content.get("".join(map(letters, labels)))) if name in normed]
        fits = {name: _places(labels, normed[name][0]) for name in names}
        best = max(fits, key=lambda name: len(fits[name]), default=None)
        if best is None or len(fits[best]) < FEWEST_FITTING * sum(map(bool, labels)):
            lacking.append(text)
            rows += [(None, None)] * len(labels)
        else:
            rows += [(best, normed[best][1][fits[best][at]] if at in fits[best] else None) for at in range(len(labels))]
    links = words.select(*WORD, "word").hstack(pl.DataFrame(rows, {GAP[0]: pl.String, GAP[1]: pl.Int64}, orient="row"))
    _report(links, lacking, list(normed), notes)
    return links.drop("word")


def _places(labels: list[str], words: list[str]) -> dict[int, int]:
    """Both from 0. Both parts of a broken word get it, and an area of several words gets none."""

    def is_same(label: str, match: Match) -> bool:
        word = words[match.first]
        spoilt = not (label + word).replace("?", "\ufffd").isascii()  # in a wrong encoding
        spelled_alike = letters(label) == letters(word) or match.kind == "split" or (match.kind == "garbled" and spoilt)
        return spelled_alike and not any(map(letters, words[match.first + 1 : match.last + 1]))

    matches = align([(at + 1, label) for at, label in enumerate(labels) if label], words)
    return {area - 1: match.first for area, match in matches.items() if is_same(labels[area - 1], match)}


def _report(links: pl.DataFrame, lacking: list[str], normed: list[str], notes: Notes) -> None:
    if not links["Word_Number"].count():
        raise ReadgazeError(
            f"None of the study's texts ({listing(lacking, 5)}) has the id and words of one in the norms "
            f"({listing(sorted(normed), 5)}). Make the norms from the same texts, and import with --words or --texts."
        )
    if lacking:
        notes.warn(f"no norms for {count(len(lacking), 'text')} of the study: {listing(lacking)}.")
    linked = links.drop_nulls("Text_ID")
    renamed = linked.filter(pl.col("text") != pl.col("Text_ID")).select("text", "Text_ID").unique(maintain_order=True)
    if renamed.height:
        notes.say(f"Texts whose id in the norms differs: {listing(f'{a} is {b}' for a, b in renamed.rows())}.")
    if (apart := linked.filter(pl.col("Word_Number").is_null() & pl.col("word").str.contains(r"\w"))).height:
        where = listing((f"'{word}' in {text}" for text, word in apart.select("text", "word").rows()), 6)
        notes.warn(f"no norms for {count(apart.height, 'word')} that the Cloze texts lack or spell otherwise: {where}.")
    notes.say(f"Joined norms to {links['Word_Number'].count():,} of the study's {count(links.height, 'word')}.")


def response_annotation(full: pl.DataFrame) -> pl.DataFrame:
    """The corrections and marks that were applied, as a table that `cloze norms` takes again."""
    judged = full.filter(pl.col("Correction").is_not_null() | (pl.col("Is_RANDOM") == 1))
    return judged.with_columns(phrase(pl.col("Response"))).select(CORRECTIONS).unique().sort("Response")
