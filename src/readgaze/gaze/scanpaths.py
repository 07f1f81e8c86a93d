"""Fixations and words as flat arrays, for the code that has to be fast."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Flags, Floats, Ints, ranges
from readgaze.gaze.boxes import locate
from readgaze.study import BOX, PAGE, TRIAL


def trial_starts(fixations: pl.DataFrame) -> Flags:
    """Where a fixation is the first of its trial."""
    changed = pl.any_horizontal(pl.col(TRIAL).ne_missing(pl.col(TRIAL).shift()))
    return fixations.select(changed).to_series().to_numpy()


def word_rows(pages: pl.DataFrame, words: pl.DataFrame) -> tuple[Ints, Ints]:
    """For each row's page, where its words start in `words` and how many there are."""
    spans = words.select(PAGE).with_row_index().group_by(PAGE).agg(start=pl.col("index").min(), size=pl.len())
    found = pages.select(PAGE).join(spans, on=PAGE, how="left", maintain_order="left")
    start, size = (found[name].fill_null(0).cast(pl.Int64).to_numpy() for name in ("start", "size"))
    return start, size


def words_at(fixations: pl.DataFrame, words: pl.DataFrame) -> pl.Series:
    """The `word_index` of the box that holds each fixation's x and y."""
    first = trial_starts(fixations)
    start, size = word_rows(fixations.filter(first), words)
    page = np.where(size > 0, start, -1)[np.cumsum(first) - 1]
    boxes = words.select(pl.col(BOX).cast(pl.Float64)).to_numpy()
    x, y = (fixations[name].to_numpy() for name in "xy")
    row = locate(word_rows(words, words)[0], boxes, page, x, y)
    return pl.Series("word_index", row - page + 1).set(pl.Series(row < 0), None)


@dataclass(frozen=True)
class Scanpaths:
    """Each scanpath has one slot per word of its page, so slots rise from word to word and path to path."""

    keys: pl.DataFrame  # one row per scanpath
    fixations: pl.DataFrame  # scanpath by scanpath
    path: Ints  # each fixation's scanpath
    slot: Ints  # each fixation's slot, or -1 off the text
    follows: Flags  # whether a saccade led here from the fixation before
    first_word: Ints  # each scanpath's first row in the words table
    size: Ints  # and its number of words

    @classmethod
    def of(cls, fixations: pl.DataFrame, words: pl.DataFrame, keys: list[str]) -> Scanpaths:
        """One scanpath per value of `keys`. Where that spans several trials, they are laid end to end."""
        first = trial_starts(fixations)
        trials = fixations.select(keys).filter(first).with_row_index()
        path_of_trial = trials.select(pl.col("index").min().over(keys).rank("dense") - 1).to_series()
        path = path_of_trial.cast(pl.Int64).to_numpy()[np.cumsum(first) - 1]
        if not path_of_trial.is_sorted():
            order = np.argsort(path, kind="stable")
            fixations, path, first = fixations[order], path[order], first[order]
        paths = trials.drop("index").unique(maintain_order=True)
        first_word, size = word_rows(paths, words)
        index = fixations["word_index"].fill_null(0).to_numpy()
        on_text = (index >= 1) & (index <= size[path])
        slot = np.where(on_text, (np.cumsum(size) - size - 1)[path] + index, -1)
        return cls(paths, fixations, path, slot, ~first, first_word, size)

    @property
    def durations(self) -> Floats:
        return self.fixations["duration"].cast(pl.Float64).to_numpy()

    def count_fixations(self, mask: Flags) -> Ints:
        """Return, per scanpath, the number of its fixations that `mask` selects."""
        return np.bincount(self.path[mask], minlength=len(self.size))

    def slot_paths(self) -> Ints:
        return np.repeat(np.arange(len(self.size)), self.size)

    def slot_words(self) -> Ints:
        """Each slot's row in the words table."""
        return ranges(self.first_word, self.size)
