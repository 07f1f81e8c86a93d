"""`export` and `measures`: a study's tables, for use elsewhere."""

from collections.abc import Iterator, Sequence

import polars as pl

from readgaze.api.arguments import inputs_of, opened, several
from readgaze.files import PathLike
from readgaze.gaze.measure_tables import LEVELS, measure_batches
from readgaze.gaze.selection import Selection
from readgaze.io.writing import table_path, write_batches, write_table
from readgaze.messages import ReadgazeError, choose
from readgaze.study import TRIAL, Study
from readgaze.study.keys import OWN_LAYOUT, QUESTION

# Each table, and what to do if a study lacks it.
TABLES = {
    "fixations": "It was made from a word-level report. Use `readgaze measures`.",
    "words": "Import it again with --words FILE.",
    "trials": "Import it again.",
    "responses": "Import it again with --responses FILE.",
    **dict.fromkeys(["saccades", "blinks"], "They come from ASC files and from exports that list them."),
}


def export(study: Study | PathLike, table: str, *, output: PathLike | None = None) -> pl.DataFrame:
    """One of the study's tables: `fixations`, `words`, `trials`, `responses`, `saccades` or `blinks`."""
    data = opened(study)
    table = choose(table, list(TABLES), "table")
    frame: pl.DataFrame = getattr(data, table)
    if frame.is_empty():
        raise ReadgazeError(f"The study has no {table}. {TABLES[table]}")
    if table == "fixations":
        frame = _with_design(frame, data.trials)
    if output is not None:
        write_table(frame, output, inputs_of(data, study))
    return frame


def _with_design(fixations: pl.DataFrame, trials: pl.DataFrame) -> pl.DataFrame:
    """Without these, a study that is imported again would split one item's texts over folds."""
    design = [
        name for name in ("session", "condition", QUESTION, OWN_LAYOUT) if name in trials and trials[name].count()
    ]
    design += [] if (trials["item"] == trials["text"]).all() else ["item"]
    return (
        fixations.join(trials.select(*TRIAL, *design), on=TRIAL, how="left", maintain_order="left")
        if design
        else fixations
    )


def measures(
    study: Study | PathLike,
    *,
    by: str = "word",
    measure: str | Sequence[str] | None = None,
    names: str = "plain",
    strict: bool = False,
    output: PathLike | None = None,
) -> pl.DataFrame:
    """Reading measures, with one row per trial and `word`, `region` or `sentence`, or per `trial` or `fixation`.

    `measure` names the measures, or is `all`. `names="dataviewer"` gives Data Viewer's columns, and
    `strict` empties the first-pass measures after a first-pass skip.
    """
    target = None if output is None else table_path(output)
    data = opened(study)
    frame = pl.concat(_batches(data, by, Selection.of(several(measure), names, strict)))
    if target:
        write_table(frame, target, inputs_of(data, study))
    return frame


def write_measures(
    study: Study | PathLike,
    output: PathLike,
    *,
    by: str = "word",
    measure: str | Sequence[str] | None = None,
    names: str = "plain",
    strict: bool = False,
) -> int:
    """Write what `measures` gives, without ever holding all of it in memory. Returns the number of rows."""
    target, data = table_path(output), opened(study)
    batches = _batches(data, by, Selection.of(several(measure), names, strict))
    return write_batches(batches, target, inputs_of(data, study))


def _batches(study: Study, by: str, selection: Selection) -> Iterator[pl.DataFrame]:
    by = choose(by, LEVELS, "--by unit")
    if by == "fixation":
        study.require_fixations("list")
    if study.fixations.height and by != "trial" and study.fixations["word_index"].is_null().all():
        raise ReadgazeError(
            "No fixation of this study is on a word. Import it with interest areas, or with x, y and "
            "--words that has left, top, right and bottom. --by trial needs neither."
        )
    return measure_batches(study, by, selection)
