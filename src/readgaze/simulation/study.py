"""A simulated reading study, in the files that a lab would have."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from readgaze.arrays import Floats, Ints
from readgaze.gaze.scanpaths import word_rows, words_at
from readgaze.messages import ReadgazeError
from readgaze.simulation.gaze import Styles, read_pages
from readgaze.simulation.texts import lay_out
from readgaze.study import PAGE
from readgaze.text.lexical import lexical_properties

QUESTIONS = 8
BUTTONS = 2  # the first interest areas of every page
MOST_READINGS = 200_000


@dataclass(frozen=True)
class Simulated:
    report: pl.DataFrame  # a Data Viewer fixation report
    words: pl.DataFrame
    responses: pl.DataFrame  # per reader and text
    answers: pl.DataFrame = field(default_factory=pl.DataFrame)  # `correct` per question


def check_size(readers: int, texts: int, effect: float, seed: int) -> None:
    if not (0 <= effect <= 1 and readers > 0 and texts > 0 and readers * texts <= MOST_READINGS and seed >= 0):
        raise ReadgazeError(
            f"A simulation takes an --effect from 0 to 1, a --seed from 0, and from 1 to {MOST_READINGS:,} "
            "readings (readers × texts)."
        )


def simulate(readers: int = 80, texts: int = 6, effect: float = 0.7, seed: int = 0) -> Simulated:
    """Readers who differ in style, and whose understanding of a text shows in their gaze.

    `effect` is the correlation between how well a text was understood and how fluently it was read.
    At 0, gaze says nothing about the scores.
    """
    check_size(readers, texts, effect, seed)
    rng = np.random.default_rng(seed)

    def trait(stable: float) -> Floats:
        """A value per reader and text, of which this share of the variance belongs to the reader."""
        mixed = np.sqrt(stable) * rng.normal(size=(readers, 1)) + np.sqrt(1 - stable) * rng.normal(
            size=(readers, texts)
        )
        return np.asarray(mixed).ravel()

    words = lay_out(texts)
    names = pl.DataFrame({"reader": [f"s{number:03}" for number in range(1, readers + 1)]})
    readings = names.join(words.select("text").unique(maintain_order=True), how="cross", maintain_order="left_right")
    understanding = trait(0.5)
    fluency = effect * understanding + np.sqrt(1 - effect**2) * trait(0.5)
    loadings = {"slowness": -0.5, "skipping": 0.3, "regressing": -0.7, "sensitivity": 0.7, "erratic": -0.9}
    styles = {name: load * fluency + np.sqrt(1 - load**2) * trait(0.85) for name, load in loadings.items()}
    pages = words.select(PAGE).unique(maintain_order=True)
    trials = readings.with_columns(**styles).join(pages, on="text", maintain_order="left_right")
    answers = _answers(readings, understanding, texts, rng)
    scores = answers.group_by("reader", "text", maintain_order=True).agg(score=pl.col("correct").sum())
    return Simulated(fixation_report(trials, words, rng), words, scores, answers)


def _answers(readings: pl.DataFrame, understanding: Floats, texts: int, rng: np.random.Generator) -> pl.DataFrame:
    ease = rng.normal(0.4, 0.4, (texts, 1)) + rng.normal(0, 0.6, (texts, QUESTIONS))
    logit = 1.7 * understanding[:, None] + np.tile(ease, (readings.height // texts, 1))
    asked = readings.join(pl.DataFrame({"question": range(1, QUESTIONS + 1)}), how="cross", maintain_order="left_right")
    return asked.with_columns(correct=(rng.logistic(size=logit.shape) < logit).ravel().astype(np.int64))


def fixation_report(
    trials: pl.DataFrame, words: pl.DataFrame, rng: np.random.Generator, met: tuple[pl.DataFrame, Ints] | None = None
) -> pl.DataFrame:
    """`met` has the words' properties as readers find them, if not as printed, and each trial's first row there."""
    styles = Styles(*(trials[name].to_numpy() for name in Styles.__dataclass_fields__))
    first, size = word_rows(trials, words)
    fixations = read_pages(*(met or (lexical_properties(words, "en"), first)), size, styles, rng)
    trial = fixations["trial"].to_numpy()
    keys = trials.select("reader", *PAGE, index=pl.int_range(1, pl.len() + 1).over("reader"))
    # The tracker is a little off in each trial, so some fixations land on a neighbour or on nothing.
    fixations = fixations.with_columns(*keys[trial], y=(pl.col("y") + rng.normal(0, 7, trials.height)[trial]).round(1))
    index = words_at(fixations, words)
    pupil = rng.lognormal(7, 0.15, keys["reader"].n_unique()).repeat(keys.height // keys["reader"].n_unique())
    fixations = fixations.with_columns(saccade=rng.integers(20, 45, fixations.height))
    end = (pl.col("duration") + pl.col("saccade")).cum_sum().over("trial").cast(pl.Int64)
    return fixations.select(
        RECORDING_SESSION_LABEL="reader",
        TRIAL_INDEX="index",
        CURRENT_FIX_START=end - pl.col("duration").cast(pl.Int64) + 1,
        CURRENT_FIX_END=end,
        CURRENT_FIX_DURATION=pl.col("duration").cast(pl.Int64),
        CURRENT_FIX_X="x",
        CURRENT_FIX_Y="y",
        CURRENT_FIX_PUPIL=(pupil[trial] * rng.lognormal(0, 0.03, len(trial))).round().astype(np.int64),
        CURRENT_FIX_INTEREST_AREA_ID=index + BUTTONS,
        CURRENT_FIX_INTEREST_AREA_LABEL=words["word"].gather(index + pl.Series(first[trial] - 1)),
        text="text",
        page="page",
    )
