"""Simulated responses to a Cloze study, with the faults that real ones have."""

import numpy as np
import polars as pl

from readgaze.cloze.spellings import cleaned

PARTICIPANTS, EACH, MOST_TEXTS = 60, 3, 60
RIVALS = 5  # wrong guesses that a gap draws
TYPING_ERRORS = 0.01
CARELESS, OLD = 7, 11  # two of the participants


def as_texts(words: pl.DataFrame) -> pl.DataFrame:
    return words.group_by("text", "page", maintain_order=True).agg(content=pl.col("word").str.join(" "))


def simulate_cloze(words: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Short words are guessed more often. The questionnaire has no effect."""
    rng, texts = np.random.default_rng(seed), words["text"].unique(maintain_order=True).head(MOST_TEXTS)
    gaps = words.select(
        Text_ID="text",
        Word_Number=pl.int_range(1, pl.len() + 1).over("text"),
        Word="word",
        target=cleaned(pl.col("word")),
    ).filter(pl.col("Word_Number") > 1, pl.col("Text_ID").is_in(texts.implode()))
    gaps = gaps.with_columns(chance=rng.beta(0.6, 0.1 * gaps["target"].str.len_chars().to_numpy() ** 2))
    people = pl.DataFrame(
        {
            "Participant_ID": [f"simulated{number:02}" for number in range(PARTICIPANTS)],
            "age": np.where(np.arange(PARTICIPANTS) == OLD, 67, rng.integers(18, 30, PARTICIPANTS)),
            "year": rng.integers(1, 4, PARTICIPANTS),
            "area": rng.choice(["humanities", "sciences"], PARTICIPANTS),
        }
    ).with_row_index("person")
    turn = (pl.col("person") * EACH + pl.col("turn")) % len(texts)
    read = people.join(pl.DataFrame({"turn": range(min(EACH, len(texts)))}), how="cross")
    rows = read.with_columns(Text_ID=pl.lit(texts).gather(turn)).join(
        gaps.with_row_index("gap"), on="Text_ID", maintain_order="left_right"
    )

    def draw() -> pl.Expr:
        return pl.lit(pl.Series(rng.random(rows.height)))

    rival = rng.geometric(0.4, rows.height).clip(max=RIVALS) - 1
    wrong = gaps["target"].gather(rng.integers(gaps.height, size=(gaps.height, RIVALS))[rows["gap"].to_numpy(), rival])
    meant = pl.when(draw() < pl.col("chance")).then("target").otherwise(wrong)
    typed = pl.when(draw() < TYPING_ERRORS).then(meant.str.replace(r"^(\w{3})(\w)(\w)", "$1$3$2")).otherwise(meant)
    start, typing = (pl.Series(rng.lognormal(mean, 0.4, rows.height)).round(3) for mean in (0.7, 0))
    return rows.select(
        *("Participant_ID", "Text_ID", "Word_Number", "Word"),
        pl.when((pl.col("person") == CARELESS) & (draw() < 0.4))
        .then(pl.lit("asdf"))
        .otherwise(typed)
        .alias("Response"),
        *(start.alias("Time_to_Start"), typing.alias("Typing_Time"), "age", "year", "area"),
    )
