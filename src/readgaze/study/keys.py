"""The columns that identify a row in each table, and those that say what kind of trial it is."""

import polars as pl

PAGE = ["text", "page"]
WORD = [*PAGE, "word_index"]
READING = ["reader", *PAGE]  # one reader on one page, over all visits
TRIAL = [*READING, "trial"]
RESPONSE_KEYS = [*READING, "question"]
CLOCK = "recording_start"  # in the trials: when the recording began, where times are the tracker's own
QUESTION = "shows_question"  # in the trials: 1 for a question screen that was kept
OWN_LAYOUT = "own_layout"  # in the trials: 1 where the text was not laid out as the page's boxes say
SHARED_AREA = "shared_area"  # in the words: the first word of an area whose fixations cannot be told apart by word
BOX = ["left", "top", "right", "bottom"]


def flagged(trials: pl.DataFrame, flag: str) -> pl.Series:
    marks = trials.get_column(flag, default=pl.zeros(trials.height, pl.Int8, eager=True))
    return (marks.cast(pl.String) == "1").fill_null(False)


def of_reading(trials: pl.DataFrame) -> pl.DataFrame:
    """The trials less the question screens that were kept."""
    return trials.filter(~flagged(trials, QUESTION))
