"""From what was typed to the responses that count. No row is removed: `Excluded` says why one does not count."""

import re
from dataclasses import dataclass

import polars as pl

from readgaze.cloze.corrections import corrected
from readgaze.io.names import plain
from readgaze.messages import Notes, ReadgazeError, count, listing

AGE_COLUMN = r"(age|alter|idade)((in|em)?(years|yrs|jahren?|anos))?"
OLDEST = 120  # a larger number is a year of birth, and would hide the real outliers
MISPLACED, NO_WORD, RANDOM_PARAGRAPH, AGE = "position", "no word", "random paragraph", "age"
SITTING = ["Participant_ID", "Text_ID"]


@dataclass(frozen=True)
class Criteria:
    max_random: float
    age_sd: float

    def __post_init__(self) -> None:
        if not 0 <= self.max_random <= 1:
            raise ReadgazeError(f"--max-random is a share from 0 to 1, such as 0.1, not {self.max_random:g}.")
        if not self.age_sd > 0:
            raise ReadgazeError("--age-sd must be above 0. To keep every age, give --age-sd inf.")


def too_random(answers: pl.DataFrame, random: pl.Expr, most: float) -> pl.Series:
    """Where an answer is part of one participant's paragraph with too many random ones, or ones that are no word."""
    bad = random | pl.col("first").is_null()
    over = bad.sum().over(SITTING) > most * pl.len().over(SITTING) + 1e-9
    return answers.select(over & pl.col("Participant_ID").is_not_null()).to_series()


def clean(
    answers: pl.DataFrame, people: pl.DataFrame, corrections: pl.DataFrame, criteria: Criteria, notes: Notes
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The answers with their cleaned form, and each step with the number of responses that it touched."""
    answers = answers.hstack(corrected(answers["Response"], corrections))
    careless = too_random(answers, pl.col("Is_RANDOM") == 1, criteria.max_random)
    outliers, ages = _age_outliers(people, criteria.age_sd, notes)
    reasons = {
        MISPLACED: pl.col("Word_Number").is_null(),
        NO_WORD: pl.col("first").is_null(),
        RANDOM_PARAGRAPH: pl.lit(careless),
        AGE: pl.col("Participant_ID").is_in(outliers.implode()),
    }
    answers = answers.with_columns(Excluded=pl.coalesce(pl.when(w).then(pl.lit(why)) for why, w in reasons.items()))
    paragraphs = answers.filter(careless).n_unique(SITTING) if careless.any() else 0
    by_paragraph = count(paragraphs, "paragraph") if people.height else "no participant ids"
    excluded = pl.col("Excluded")
    steps = {
        "read": pl.lit(True),
        "case or punctuation removed": pl.col("phrase") != pl.col("Response"),
        "cut to their first word": pl.col("first") != pl.col("phrase"),
        "corrected": pl.col("Correction").is_not_null(),
        "marked as random": pl.col("Is_RANDOM") == 1,
        "dropped: for no word of the texts": excluded == MISPLACED,
        "dropped: empty, or only punctuation": excluded == NO_WORD,
        f"dropped: paragraph over {criteria.max_random * 100:g}% random ({by_paragraph})": excluded == RANDOM_PARAGRAPH,
        f"dropped: age beyond {criteria.age_sd:g} SD ({ages})": excluded == AGE,
        "kept": excluded.is_null(),
    }
    counts = answers.select((pl.col("Response_Count") * where).sum().alias(step) for step, where in steps.items())
    notes.say("Cleaning:")
    for step, number in counts.row(0, named=True).items():
        notes.say(f"  {number:>9,}  {step}")
    if not counts["kept"].item():
        raise ReadgazeError("No response is left after cleaning. Check the corrections, --max-random and --age-sd.")
    return answers, counts.unpivot(variable_name="step", value_name="responses")


def _age_outliers(people: pl.DataFrame, limit: float, notes: Notes) -> tuple[pl.Series, str]:
    """The participants to drop, and that in words. One who gave no age stays."""
    column = next((name for name in people.columns if re.fullmatch(AGE_COLUMN, plain(name))), None)
    if not column:
        return people["Participant_ID"].clear(), "no `age` column" if people.height else "no participant ids"
    ages = (
        people[column].str.replace(",", ".").str.extract(r"^(\d+(\.\d+)?)\s*\p{L}*\.?$").cast(pl.Float64, strict=False)
    )
    ages = ages.set((ages > OLDEST).fill_null(False), None)
    if len(unclear := people[column].filter(ages.is_null()).drop_nulls().unique(maintain_order=True)):
        notes.warn(f"{column} is no age in {listing(unclear, 5)}. Those participants are kept.")
    age = pl.lit(ages)
    beyond = people.filter((age - age.mean()).abs() > limit * age.std())
    aged = f", aged {listing(beyond[column].unique().sort(), 6)}" * bool(beyond.height)
    return beyond["Participant_ID"], count(beyond.height, "participant") + aged
