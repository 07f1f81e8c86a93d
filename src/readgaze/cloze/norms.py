"""The tables of norms: by word, by word and response, and answer by answer."""

from dataclasses import dataclass

import polars as pl

from readgaze.cloze.anova import Anova
from readgaze.cloze.columns import BY_RESPONSE, FULL, GAP, PREDICTABILITY, QUANTITY, SEMANTIC, TIMES
from readgaze.cloze.spellings import cleaned
from readgaze.text.lexical import ALPHANUMERIC

DISTINCT = [*GAP, "Response_Cleaned"]
AVERAGED = ["OrthographicMatch", "POSMatch", "InflectionMatch", *SEMANTIC[1:]]
DECIMALS = 9


@dataclass(frozen=True)
class Norms:
    """What `cloze_norms` gives. The tables are Polars frames."""

    words: pl.DataFrame  # a row per word, with the predictability columns of Table 5
    responses: pl.DataFrame  # a row per word and different response: Table 2
    full: pl.DataFrame  # every answer, also those that were excluded
    suggestions: pl.DataFrame  # responses that look misspelt or random, none of them applied
    cleaning: pl.DataFrame  # how many responses each step touched
    realigned: pl.DataFrame  # the positions that disagreed with the texts
    classes: pl.DataFrame  # how many words and responses each part of speech has
    anova: Anova | None


def word_table(words: pl.DataFrame) -> pl.DataFrame:
    """From `read_words`."""
    return words.select(
        Word_Unique_ID=pl.format("UID_{}_{}", "text", "number"),
        Text_ID="text",
        Genre="genre",
        Word_Number="number",
        Word="word",
        Word_Cleaned=cleaned(pl.col("word")),
        Word_Length=pl.col("word").str.count_matches(ALPHANUMERIC).cast(pl.Int64),
        Source="source",
    )


def spelled_as_in_text(answers: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    """In capitals and in Switzerland, ß is written ss. That is no other word than the text's."""
    targets = answers.join(words.select(*GAP, "Word_Cleaned"), on=GAP, how="left", maintain_order="left")[
        "Word_Cleaned"
    ]
    same = pl.col("Response_Cleaned").str.replace_all("ß", "ss") == targets.str.replace_all("ß", "ss")
    return answers.with_columns(Response_Cleaned=pl.when(same).then(targets).otherwise("Response_Cleaned"))


def distinct_responses(answers: pl.DataFrame) -> pl.DataFrame:
    kept = answers.filter(pl.col("Excluded").is_null())
    return kept.group_by(DISTINCT, maintain_order=True).agg(pl.col("Response_Count").sum())


def _in_order(table: pl.DataFrame, names: list[str], more: list[str]) -> pl.DataFrame:
    """These columns, of which those that were not computed are empty."""
    table = table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in names if name not in table)
    rounded = [name for name in table.select(pl.col(pl.Float64)).columns if not name.endswith(("_fpm", "Probability"))]
    return table.with_columns(pl.col(rounded).round(DECIMALS) + 0.0).select(*dict.fromkeys([*names, *more]))


def _mean(name: str) -> pl.Expr:
    weight = pl.col("Response_Count") * pl.col(name).is_not_null()
    return ((pl.col(name) * weight).sum() / weight.sum()).fill_nan(None)


def by_word(words: pl.DataFrame, responses: pl.DataFrame, answers: pl.DataFrame, more: list[str]) -> pl.DataFrame:
    number = pl.col("Response_Count")
    share = number / number.sum()
    # Of equally common responses, the word itself is modal, or else the first in the alphabet.
    ranked = responses.sort(-number, -pl.col("OrthographicMatch"), "Response_Cleaned")
    gaps = ranked.group_by(GAP).agg(
        *(_mean(name) for name in AVERAGED if name in responses),
        Total_Response_Count=number.sum(),
        Unique_Count=pl.len().cast(pl.Int64),
        IsModalResponse=pl.col("OrthographicMatch").first(),
        ModalResponse=pl.col("Response_Cleaned").first(),
        ModalResponseCount=number.first(),
        Certainty=share.first(),
        entropy=-(share * share.log(2)).sum(),
    )
    times = answers.filter(pl.col("Excluded").is_null()).group_by(GAP).agg(map(_mean, TIMES))
    table = words.join(gaps.join(times, on=GAP), on=GAP, how="left", maintain_order="left")
    cloze, entropy = pl.col("OrthographicMatch"), pl.col("entropy")
    floor = cloze.filter(cloze > 0).min() / 2
    table = table.with_columns(
        pl.col("Total_Response_Count", "Unique_Count").fill_null(0),
        Surprisal=pl.when(cloze == 0).then(floor).otherwise(cloze).log10().abs(),
        # A dash that stands alone is not the previous word.
        Entropy_reduction=entropy - entropy.shift().over("Text_ID", pl.col("Word_Cleaned").is_null()),
    )
    return _in_order(table, PREDICTABILITY, more)


def by_response(words: pl.DataFrame, responses: pl.DataFrame) -> pl.DataFrame:
    total = pl.col("Response_Count").sum().over(GAP)
    ranked = responses.sort(-pl.col("Response_Count"), "Response_Cleaned").with_columns(Total_Response_Count=total)
    table = words.with_columns(Text=pl.col("Word").str.join(" ").over("Text_ID"))
    table = table.join(ranked, on=GAP, maintain_order="left_right").with_columns(
        Word="Word_Cleaned", Response="Response_Cleaned", Response_Proportion=pl.col("Response_Count") / total
    )
    return _in_order(table, BY_RESPONSE, [])


def by_answer(
    words: pl.DataFrame, responses: pl.DataFrame, answers: pl.DataFrame, people: pl.DataFrame
) -> pl.DataFrame:
    table = (
        answers.join(words.select(*GAP, "Word_Unique_ID", "Word"), on=GAP, how="left", maintain_order="left")
        .join(responses.drop("Response_Count"), on=DISTINCT, how="left", maintain_order="left")
        .join(people, on="Participant_ID", how="left", maintain_order="left", suffix="_original")
    )
    scores = [name for name in responses.columns if name not in [*DISTINCT, "Response_Count"]]
    participant = pl.col("Participant_ID")
    answered = pl.when(participant.is_not_null()).then(pl.col("Text_ID").n_unique().over(participant))
    table = table.with_columns(
        *(pl.when(pl.col("Excluded").is_null()).then(name) for name in scores),
        (pl.col(QUANTITY) if QUANTITY in people else answered).cast(pl.Int64, strict=False).alias(QUANTITY),
    )
    fields = [f"{name}_original" if name in [*answers.columns, *scores] else name for name in people.columns[1:]]
    return _in_order(table, FULL, fields)


def class_counts(words: pl.DataFrame, responses: pl.DataFrame) -> pl.DataFrame:
    tagged = words.drop_nulls(["Word_Cleaned", "Word_POS"])
    ours = tagged.group_by(word_class="Word_POS").agg(words=pl.len().cast(pl.Int64))
    theirs = responses.group_by(word_class="Response_Class").agg(responses=pl.col("Response_Count").sum()).drop_nulls()
    table = ours.join(theirs, on="word_class", how="full", coalesce=True).fill_null(0)
    return table.sort(-pl.col("words"), "word_class")
