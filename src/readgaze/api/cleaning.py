"""`clean` and `exclude`: a study without its bad fixations, trials or readers."""

from collections.abc import Sequence

import polars as pl

from readgaze.api.arguments import inputs_of, opened, several
from readgaze.files import PathLike, paths_among
from readgaze.gaze.cleaning import Rules, clean_fixations
from readgaze.gaze.removals import split_removed
from readgaze.gaze.scanpaths import trial_starts
from readgaze.io.exclusions import read_exclusions
from readgaze.io.tables import Source
from readgaze.messages import Notes, ReadgazeError, choose, count, listing
from readgaze.study import TRIAL, Responses, Study
from readgaze.study.study import REMOVED_COUNT


def clean(
    study: Study | PathLike,
    *,
    stage1_ms: float = 80,
    stage1_degrees: float = 0.5,
    stage2_ms: float = 40,
    stage2_degrees: float = 1.25,
    stage3_ms: float = 140,
    min_duration: float = 80,
    max_duration: float = 800,
    blinks: str = "drop",
    pixels_per_degree: float | None = None,
    output: PathLike | None = None,
) -> Study:
    """Drop fixations next to a blink, merge short ones, and drop those still too short or too long.

    A duration of 0 switches its stage off, and so does `blinks="keep"`. The counts are logged to the
    `readgaze` logger and kept in `study.steps`. The merged and dropped fixations move to `study.removed_fixations`,
    and `measures` leaves empty what depends on them.
    """
    rules = Rules(
        stage1_ms, stage1_degrees, stage2_ms, stage2_degrees, stage3_ms, min_duration, max_duration, pixels_per_degree
    )
    drop_blinks = choose(str(blinks), ["drop", "keep"], "--blinks choice") == "drop"
    data, notes = opened(study), Notes()
    data.require_fixations("clean")
    tables = split_removed(clean_fixations(data, rules, drop_blinks, notes))
    fixations = tables["fixations"]
    before, after = (table.select(TRIAL).filter(trial_starts(table)) for table in (data.fixations, fixations))
    emptied = before.join(after, on=TRIAL, how="anti", maintain_order="left")
    if emptied.height:
        named = listing((f"{reader} trial {trial}" for reader, trial in emptied.select("reader", "trial").rows()), 5)
        notes.warn(f"dropped {count(emptied.height, 'trial')} with no fixation left: {named}.")
    record = {REMOVED_COUNT: data.fixations.height - fixations.height}
    result = _without(data.after("clean", notes, record, **tables), emptied)
    notes.say(f"Study: {result}")
    if output is not None:
        result.save(output, inputs_of(data, study))
    return result


def exclude(study: Study | PathLike, table: Source | Sequence[Source], *, output: PathLike | None = None) -> Study:
    """Leave out the readers, texts or trials that one or more tables name.

    A table is a path or a frame with `reader` or `text`, and perhaps `page` and `trial`. If it has an
    `exclude` column, as the tables of `check` do, only the rows marked there count.
    """
    data, notes, sources = opened(study), Notes(), several(table)
    if not sources:
        raise ReadgazeError("Name a table of the readers or trials to exclude.")
    thinned = any(step["name"] in ("clean", "exclude") for step in data.steps)
    named = pl.concat([read_exclusions(source, data.trials, thinned, notes) for source in sources]).unique()
    if named.height == data.trials.height:
        raise ReadgazeError("That would exclude every trial. Mark only those that should go in an `exclude` column.")
    kept = _without(data, named)
    readers = sorted(set(data.trials["reader"]) - set(kept.trials["reader"]))
    _account(data, kept, readers, notes)
    levels = tuple(level.filter(~pl.col("reader").is_in(readers)) for level in data.outcomes.levels)
    result = kept.after("exclude", notes, outcomes=Responses(levels))
    if output is not None:
        result.save(output, [*inputs_of(data, study), *paths_among(sources)])
    return result


def _without(study: Study, trials: pl.DataFrame) -> Study:
    return study.with_trials(study.trials.join(trials, on=TRIAL, how="anti")) if trials.height else study


def _account(before: Study, after: Study, readers: list[str], notes: Notes) -> None:
    trials = before.trials.height - after.trials.height
    if not trials:
        notes.warn("nothing was excluded. To mark a row, write yes in its `exclude` cell.")
        return
    table, noun = ("fixations", "fixation") if before.fixations.height else ("word_measures", "measured word")
    rows = getattr(before, table).height - getattr(after, table).height
    notes.say(
        f"Excluded {trials:,} of {count(before.trials.height, 'trial')} ({trials / before.trials.height:.1%}), "
        f"with {count(rows, noun)}."
    )
    if readers:
        notes.say(f"{count(len(readers), 'reader')} left the study, with any responses: {listing(readers, 40)}.")
    notes.say(f"Study: {after}")
