"""`correct`: vertical drift taken out of a study."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from readgaze.api.arguments import inputs_of, opened
from readgaze.arrays import Flags, Floats, Ints, ratio
from readgaze.files import PathLike
from readgaze.gaze.drift.assigning import Assignment, Trials, assign_lines
from readgaze.gaze.drift.remapping import on_own_line, words_on_lines
from readgaze.gaze.overlaps import SECOND
from readgaze.gaze.removals import restore_removed, split_removed
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.study import PAGE, Study
from readgaze.text.script import is_vertical

DOUBTFUL = 0.9  # a trial's mean confidence


def correct(study: Study | PathLike, *, output: PathLike | None = None) -> Study:
    """Assign each fixation to a line of its page, and map it to a word again. The recorded x and y stay."""
    data = opened(study)
    data.require_fixations("correct")
    # The fixations that `clean` removed are mapped too, since their words decide which measures are empty.
    recorded = replace(data, fixations=restore_removed(data.fixations, data.removed_fixations))
    corrected = on_lines(recorded, assign_lines(recorded))
    tables: dict[str, Any] = split_removed(corrected.fixations)
    corrected = replace(corrected, **tables)
    if output is not None:
        corrected.save(output, inputs_of(data, study))
    return corrected


def on_lines(study: Study, assignment: Assignment) -> Study:
    """The study with its words mapped again."""
    (found, trials, lines), fixations, notes = assignment, study.fixations, Notes()
    confidence = found["line_confidence"].to_numpy()
    line, assigned = found["line"].fill_null(0).to_numpy(), np.isfinite(confidence)
    on_vertical_page = _find_vertical_fixations(study, trials)
    if not (assigned | on_vertical_page).any():
        raise ReadgazeError(
            "No fixation of this study has both a position and a page with word boxes. Import it with x and y, "
            "and with the .ias files or a table of left, top, right and bottom as --words. --texts has no boxes."
        )
    recorded = fixations.get_column("recorded_word_index", default=fixations["word_index"])
    before, page = recorded.fill_null(0).to_numpy(), np.repeat(trials.page, np.diff(trials.edges))
    # The tracker's own areas may differ a little from the boxes, so a word that was on the right line stands.
    again = assigned & ~on_own_line(before, line, page, lines)
    word = before.astype(np.int64)
    word[again] = words_on_lines(fixations["x"].to_numpy()[again], line[again], page[again], lines)

    _tell_changes(trials, line, before, word, again, notes)
    _tell_gaps(line, assigned, page < 0, on_vertical_page, notes)
    _tell_doubts(fixations, trials, confidence, notes)
    mapped = pl.Series("word_index", np.where(word > 0, word, np.nan), nan_to_null=True).cast(pl.Int64)
    fixations = fixations.with_columns(*found.drop("drift"), mapped, recorded.alias("recorded_word_index"))
    if SECOND in fixations.columns:  # a fixation that has moved is no longer in its second area
        fixations = fixations.with_columns(pl.when(pl.Series(word == before)).then(SECOND))
    return study.after("correct", notes, fixations=fixations)


def _find_vertical_fixations(study: Study, trials: Trials) -> Flags:
    """Return whether each fixation is on a page of vertical text."""
    pages = study.words.group_by(PAGE).agg(vertical=is_vertical())
    shown = study.fixations.select(PAGE)[trials.edges[:-1]].join(pages, on=PAGE, how="left", maintain_order="left")
    return np.repeat(shown["vertical"].fill_null(False).to_numpy(), np.diff(trials.edges))


def _tell_changes(trials: Trials, line: Ints, before: Ints, word: Ints, again: Flags, notes: Notes) -> None:
    with_lines = int((trials.sums(line) > 0).sum())
    notes.say(f"Assigned {count(int((line > 0).sum()), 'fixation')} in {count(with_lines, 'trial')} to lines")
    changed, moved = word != before, again & (before > 0) & (line > 0)
    notes.say(
        f"{count(int(changed.sum()), 'fixation')} changed word ({changed.mean():.1%}): {moved.sum():,} moved to "
        f"another line, {(changed & (before == 0)).sum():,} had no word before, "
        f"{(changed & (word == 0)).sum():,} have none now"
    )


def _tell_gaps(line: Ints, assigned: Flags, unboxed: Flags, on_vertical_page: Flags, notes: Notes) -> None:
    for tell, what, which in (
        (notes.say, "Off the text, with no line or word", assigned & (line == 0)),
        (notes.warn, "Left as recorded, with no word boxes on the page", unboxed & ~on_vertical_page),
        (notes.warn, "Left as recorded, on a page of vertical text", on_vertical_page),
        (
            notes.warn,
            "Left as recorded, with no x or y, a y that never varies, or another layout than the page's",
            ~assigned & ~unboxed,
        ),
    ):
        if number := int(which.sum()):
            tell(f"{what}: {count(number, 'fixation')}")


def _tell_doubts(fixations: pl.DataFrame, trials: Trials, confidence: Floats, notes: Notes) -> None:
    mean = ratio(trials.sums(np.nan_to_num(confidence)), trials.sums(np.isfinite(confidence)), otherwise=1.0)
    doubtful = np.argsort(mean, kind="stable")[: (mean < DOUBTFUL).sum()]
    if len(doubtful):
        keys = fixations["reader", "text", "trial"][trials.edges[doubtful]]
        names = (f"{reader} on {text} (trial {trial})" for reader, text, trial in keys.iter_rows())
        notes.warn(
            f"Mean line_confidence is below {DOUBTFUL} in {count(len(doubtful), 'trial')}, lowest first: "
            f"{listing(names, 5)}. Look at them, or leave them out."
        )
