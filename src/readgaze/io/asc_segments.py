"""Dividing ASC recordings into segments: the periods that become a study's trials, with their words."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from readgaze.io.area_words import area_words
from readgaze.io.areas import MOST_AREAS
from readgaze.io.asc import PER_FILE, Lines
from readgaze.io.asc_periods import Bounds, asks_unseen, assign_periods
from readgaze.io.asc_trials import LOST_MESSAGES, Screen, Trial, read_trials, trial_lines
from readgaze.io.eyetrack import add_design
from readgaze.io.names import is_answer
from readgaze.io.tables import SEGMENT
from readgaze.study.keys import CLOCK, QUESTION
from readgaze.text.characters import are_characters

READER, INDEX, PERIOD = "RECORDING_SESSION_LABEL", "TRIAL_INDEX", "period"


@dataclass
class Segments:
    bounds: Bounds
    area_files: dict[tuple[Path, str], pl.DataFrame]  # by the recording's folder and the name that it gives
    trials: list[Trial] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)  # each segment's keys and variables
    words: dict[str, pl.DataFrame] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # area files
    unbounded: list[str] = field(default_factory=list)  # trials
    questions: Counter[str] = field(default_factory=Counter)  # the messages that mark them
    _screens: dict[tuple[int, ...], pl.DataFrame] = field(default_factory=dict)

    def divide(self, lines: Lines, events: pl.DataFrame, readers: list[str], answer_names: set[str]) -> pl.DataFrame:
        """The events that lie in a period, each with its SEGMENT."""
        starts = trial_lines(lines)
        events = events.with_columns(trial=np.searchsorted(starts, events["line"].to_numpy(), side="right") - 1)
        self.trials = read_trials(lines, starts, events.filter(kind="EFIX"), answer_names)
        assign_periods(self.trials, self.bounds)
        blocks = events.group_by("trial").agg(line=pl.col("block").min()).join(lines.blocks, on="line")
        clocks, spans = dict(blocks.select("trial", "time").iter_rows()), []
        for file, group in groupby(enumerate(self.trials), lambda numbered: numbered[1].line // PER_FILE):
            numbered = list(group)
            index = int(len(numbered) == 1)  # what comes before the first named trial is trial 0
            add_design([trial for _, trial in numbered])
            for at, trial in numbered:
                if trial.onsets and not trial.periods:
                    self.unbounded.append(f"{readers[file]} {index}")
                keys = {READER: readers[file], INDEX: index, CLOCK: clocks.get(at)}
                keys[LOST_MESSAGES] = sum(trial.losses.values())
                segments, taken = self._add(trial, keys, lines.paths[file].parent)
                spans += [
                    (at, one.start, one.end, one.opens, name) for one, name in zip(trial.periods, segments, strict=True)
                ]
                index += taken
        schema = {"trial": pl.Int64, "since": pl.Float64, "until": pl.Float64, "opens": pl.Boolean, SEGMENT: pl.String}
        return _within(events, pl.DataFrame(spans, schema=schema, orient="row"))

    def _add(self, trial: Trial, keys: dict[str, Any], folder: Path) -> tuple[list[str], int]:
        """The names of a trial's segments, and how many trial numbers they take. A question has that of its text."""
        names, counts, numbers = [], [0, 0], dict[object, int]()
        for period in trial.periods:
            name, asks = f"asc:{len(self.rows)}", int(period.question is not None)
            words = self._words(period.screen, folder, sum(trial.losses.values())) if period.screen else None
            # A page that is shown again gets its number again.
            number = (
                counts[asks] + 1 if asks else numbers.setdefault(name if words is None else id(words), len(numbers) + 1)
            )
            self._row(trial, keys | {INDEX: keys[INDEX] + counts[asks], PERIOD: number, QUESTION: asks})
            self.words |= {} if words is None else {name: words}
            self.questions.update([period.question] if period.question else [])
            counts[asks] += 1
            names.append(name)
        if any(map(is_answer, trial.variables)) and (not trial.periods or asks_unseen(trial)):
            self._row(trial, keys | {PERIOD: 1, QUESTION: 0})  # no fixations, but the answer counts
        return names, max(*counts, 1)

    def _row(self, trial: Trial, own: dict[str, Any]) -> None:
        own[SEGMENT] = f"asc:{len(self.rows)}"
        self.rows.append({f"{k}_original" if k in own else k: v or None for k, v in trial.variables.items()} | own)

    def _words(self, screen: Screen, folder: Path, lost_count: int) -> pl.DataFrame | None:
        files = {name: self.area_files.get((folder, name)) for name in screen.files}
        self.missing += [name for name, areas in files.items() if areas is None]
        parts = {id(areas): areas for areas in files.values() if areas is not None and areas.height} | screen.areas
        key = (lost_count, *parts)
        if parts and key not in self._screens:
            areas = pl.concat(parts.values())
            self._screens[key] = area_words(_insert_lost_areas(areas, lost_count) if lost_count else areas)
        return self._screens.get(key)


def _insert_lost_areas(areas: pl.DataFrame, lost_count: int) -> pl.DataFrame:
    """Add an area with no label and no box for each id that `lost_count` lost messages explain.

    The words after a gap then keep their numbers. Ids start at 1, or at 0 if there is such an area.
    """
    ids = areas["area"].unique().sort()
    if are_characters(areas["word"]):
        return areas
    for first_id in (min(ids[0], 1), ids[0]):
        if ids[-1] - first_id + 1 - len(ids) <= min(lost_count, MOST_AREAS):
            all_ids = pl.int_range(first_id, ids[-1] + 1, eager=True).to_frame("area")
            return all_ids.join(areas, on="area", how="left", maintain_order="left_right")
    return areas


def _within(events: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """A fixation counts with the part of it that lies inside its period."""
    start, end, since, until = (pl.col(name) for name in ("start", "end", "since", "until"))
    found = events.join(spans, on="trial", maintain_order="left_right")
    found = found.filter(start < until, (start >= since) | (pl.col("opens") & (end > since)))
    cut = (since - start).clip(lower_bound=0) + (end - until).clip(lower_bound=0)
    return found.with_columns(duration=pl.col("duration") - cut, start=start.clip(since), end=end.clip(None, until))
