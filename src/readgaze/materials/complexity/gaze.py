"""The first stage of the transfer: a sentence's reading times from features that mean the same in any language."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Floats, Ints, ratio
from readgaze.materials.complexity.reading_times import TIMES
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.models.ridge import fit_ridge
from readgaze.splits import codes
from readgaze.text.lexical import has_frequencies, lexical_properties
from readgaze.text.typography import TEXT_REVISION, normalize_typography

COMMON = 5.0  # Zipf; below it, a word takes the longer the rarer it is
USUAL = 4.5  # the mean Zipf frequency of a sentence in the right language is above this
RAREST = 1.0  # what an unlisted word counts as
LONG = 8  # letters
FOLDS = 5
FEWEST_SENTENCES = 20

_length, _zipf = pl.col("length"), pl.col("frequency").clip(lower_bound=RAREST)
PORTABLE = {
    "log_words": pl.len().log(),
    "log_letters": _length.sum().log(),
    "word_length": _length.mean(),
    "longest_word": _length.max(),
    "long_words": (_length >= LONG).mean(),
    "mean_frequency": _zipf.mean(),
    "lowest_frequency": _zipf.min(),
    "rarity": (COMMON - _zipf).clip(lower_bound=0).mean(),
    "numbers": pl.col("word").str.contains(r"\d").mean(),
    "inner_punctuation": pl.col("punctuation").head(pl.len() - 1).sum() / pl.len(),
}


def portable(
    words: pl.DataFrame, language: str, by: str, *more: pl.Expr, revision: int = TEXT_REVISION
) -> pl.DataFrame:
    """A row for each value of `by`."""
    if not has_frequencies(language):
        raise ReadgazeError(f"Sentence complexity needs word frequencies, and wordfreq has none for '{language}'.")
    words = words.with_columns(normalize_typography(pl.col("word"), revision))
    words = lexical_properties(words, language, revision).filter(_length > 0)
    return words.group_by(by, maintain_order=True).agg(*more, **PORTABLE)


@dataclass(frozen=True)
class Readings:
    """Sentences that people read. Their times are logarithms, in units of their corpus's average word."""

    features: Floats
    times: Floats
    text: Ints

    @classmethod
    def of(cls, sources: list[tuple[str, str, pl.DataFrame]], notes: Notes) -> Readings:
        """Each source is a name, a language and its words."""
        tables: list[pl.DataFrame] = []
        for name, language, words in sources:
            words = words.with_columns(pl.col(TIMES) / pl.col(TIMES).mean(), text=f"{len(tables)} " + pl.col("text"))
            tables.append(portable(words, language, "sentence", pl.col("text").first(), pl.col(TIMES).sum().log()))
            notes.say(f"Reading times: {name}, {count(tables[-1].height, 'sentence')} in '{language}'")
            if np.median(tables[-1]["mean_frequency"]) < USUAL:
                notes.warn(f"{name}: few of the words are common in '{language}'. Check the language in --gaze.")
        table = pl.concat(tables)
        if table.height < FEWEST_SENTENCES:
            raise ReadgazeError(f"--gaze has {table.height} sentences in all, and needs {FEWEST_SENTENCES}. Add some.")
        return cls(table.select(list(PORTABLE)).to_numpy(), table.select(TIMES).to_numpy(), codes(table["text"]))


@dataclass(frozen=True)
class GazeStage:
    slopes: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, readings: Readings, notes: Notes) -> GazeStage:
        centre, spread = readings.features.mean(0), readings.features.std(0)
        x, means = ratio(readings.features - centre, spread), readings.times.mean(0)
        fold = (readings.text if readings.text.max() else np.arange(len(x))) % FOLDS
        fits = [fit_ridge(x, y, np.ones(len(x)), fold) for y in (readings.times - means).T]
        slopes = ratio(np.array([fit[0] for fit in fits]), spread).T
        _report(readings, np.array([fit[1] for fit in fits]).T, notes)
        return cls(slopes, means - centre @ slopes)

    def predict(self, features: pl.DataFrame) -> pl.DataFrame:
        times = np.exp(features.select(list(PORTABLE)).to_numpy() @ self.slopes + self.intercepts)
        return pl.DataFrame(times, TIMES, orient="row")


def _report(readings: Readings, held_out: Floats, notes: Notes) -> None:
    """Length alone explains most of a sentence's time, so the time per word is the real test."""
    words = readings.features[:, 0]
    notes.say("  On held-out texts, predicted and real times correlate at (and per word):")
    for name, real, predicted in zip(TIMES, readings.times.T, held_out.T, strict=True):
        with np.errstate(invalid="ignore", divide="ignore"):
            whole, each = (np.corrcoef(real - less, predicted - less)[0, 1] for less in (0, words))
        notes.say(f"    {name}: {whole:.2f} ({each:.2f})")
