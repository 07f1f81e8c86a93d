"""The trials of an ASC file: their variables, messages and interest areas."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import inf

import numpy as np
import polars as pl

from readgaze.io.areas import MOST_AREAS, parse_areas
from readgaze.io.asc import PER_FILE, Lines, line_error
from readgaze.io.names import is_answer, plain
from readgaze.messages import shorten

# What the tracker and the display software log of their own accord.
_ROUTINE = (
    r"^(!|RECCFG|ELCL|GAZE_COORDS|THRESHOLDS|PUPIL_DATA|CAMERA_LENS|VALIDATE|DRIFTCORRECT|DELAY |REGION |TRIAL_VAR"
    r"|TRIALID|DISPLAY.COORDS|RETRACE|FRAMERATE|QUESTION_ANSWER|ERROR )"
)
_TELLING = r"^(TRIALID\b|!V\s+(TRIAL_VAR|IMGLOAD|DRAW_LIST|CLEAR)|TRIAL_VAR_LABELS|QUESTION_ANSWER )"
ABORTED = "aborted"
LOST_MESSAGES = "lost_messages"  # in the trials: how many messages the tracker could not store
LOSS_MESSAGE = r"^ERROR MESSAGES LOST\b\s*(\d{1,9})?"
TEXT_VARIABLES = ("item", "itemid", "text", "textid")
UNDEFINED_VALUES = ("", ".", "NA", "None", "UNDEFINED", "UNDEFINEDnull")  # of Experiment Builder and OpenSesame
_ANSWER_MESSAGE = re.compile(r"(?i)(answer|response|correct|accuracy)[\s=:_]+(?!on|off|start|end|screen)\w")
_ANSWER_NAME = re.compile(r"(?i)correct|accura|answer|respons|(?<![a-z])(acc|resp|score|corr|key)(?![a-z])")
AREA_FILE = r"^!V\s+IAREA\s+FILE\s+(.*\S)"


@dataclass
class Screen:
    """Interest areas that were loaded together."""

    time: float
    areas: dict[int, pl.DataFrame] = field(default_factory=dict)  # as they came in messages, under their hash
    highest: int = -1  # of their ids
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Period:
    start: float
    end: float = inf
    screen: Screen | None = None
    question: str | None = None  # the message that says that one is shown
    opens: bool = False  # whether a bounding message begins it


@dataclass
class Trial:
    line: int
    variables: dict[str, str] = field(default_factory=dict)
    screens: list[Screen] = field(default_factory=list)
    messages: list[tuple[float, str]] = field(default_factory=list)  # the experiment's own
    onsets: list[float] = field(default_factory=list)  # of its fixations
    key: str | None = None  # EyeTrack's right button, on a question screen
    pressed: str | None = None
    has_answer: bool = False
    losses: dict[int, int] = field(default_factory=dict)  # the count of lost messages, by the line that reports it
    periods: list[Period] = field(default_factory=list)


def trial_lines(lines: Lines) -> list[int]:
    """The line at which each trial begins. A file's first, at its line 0, takes what comes before any other."""
    marks = lines.messages.filter(pl.col("text").str.contains(r"^TRIALID\b"))["line"].to_list()
    starts, ends = lines.blocks["line"].to_list(), lines.blocks["last_line"].to_list()
    for at, mark in enumerate(marks):
        block = bisect_right(starts, mark) - 1
        # Some programs name a trial only once it is being recorded.
        if block >= 0 and mark < ends[block] and (at == 0 or marks[at - 1] < _gap_before(block, starts, ends)):
            marks[at] = starts[block]
    named = {mark // PER_FILE for mark in marks}
    marks += [line for line in _between_recordings(lines, starts, ends) if line // PER_FILE not in named]
    return sorted([*range(0, len(lines.paths) * PER_FILE, PER_FILE), *marks])


def _between_recordings(lines: Lines, starts: list[int], ends: list[int]) -> Iterator[int]:
    """With no TRIALID, each recording is a trial. Its variables follow it, unless a file's first precede it."""
    variables = lines.messages.filter(pl.col("text").str.contains(r"^(!V\s+TRIAL_VAR|TRIAL_RESULT|var )"))[
        "line"
    ].to_list()
    for at, start in enumerate(starts):
        file = start - start % PER_FILE
        precede = bisect_left(variables, file) < bisect_left(variables, starts[bisect_left(starts, file)])
        latest = bisect_left(variables, start)
        yield max(_gap_before(at, starts, ends), variables[latest - 1] + 1 if latest and not precede else 0)


def _gap_before(block: int, starts: list[int], ends: list[int]) -> int:
    """The line at which the recording before this one ended, or else the file began."""
    return max(ends[block - 1] if block else 0, starts[block] - starts[block] % PER_FILE)


def read_trials(lines: Lines, starts: list[int], fixations: pl.DataFrame, answer_names: set[str]) -> list[Trial]:
    """`fixations` have their `trial`, an index into `starts`. `answer_names` are --column's, in `plain` form."""
    trials = [Trial(line) for line in starts]
    for at, onsets in fixations.group_by("trial").agg(pl.col("start").sort()).iter_rows():
        trials[at].onsets = onsets
    text = pl.col("text")
    owners = np.searchsorted(starts, lines.messages["line"].to_numpy(), side="right") - 1
    messages = lines.messages.with_columns(trial=owners)
    labels: list[str] = []
    for _, message, time, at in messages.filter(text.str.contains(_TELLING) | ~text.str.contains(_ROUTINE)).iter_rows():
        if message.startswith("TRIAL_VAR_LABELS"):
            labels = message.split()[1:]
        else:
            _note(trials[at], message.strip(), time, labels)
    areas = messages.filter(text.str.contains(rf"^(REGION CHAR |!V\s+IAREA)|{LOSS_MESSAGE}"))
    areas = _with_early_areas(areas, starts, fixations)
    is_loss, loss_count = text.str.contains(LOSS_MESSAGE), text.str.extract(LOSS_MESSAGE).cast(pl.Int64).fill_null(1)
    for at, line, message_count in areas.filter(is_loss).select("trial", "line", loss_count).iter_rows():
        trials[at].losses[line] = message_count
    _add_screens(trials, areas.filter(~is_loss), fixations, lines)
    _check_last_trials(trials, lines)
    for _, own in groupby(trials, lambda trial: trial.line // PER_FILE):
        _hand_down(list(own))
    _join_answers(trials)
    names = {name for trial in trials for name in trial.variables}
    answers = {name for name in names if is_answer(name) or _ANSWER_NAME.search(name) or plain(name) in answer_names}
    for trial in trials:
        trial.has_answer = any(trial.variables.get(name, "") not in UNDEFINED_VALUES for name in answers)
        trial.has_answer |= any(_ANSWER_MESSAGE.match(message) for _, message in trial.messages)
    return trials


def _with_early_areas(areas: pl.DataFrame, starts: list[int], fixations: pl.DataFrame) -> pl.DataFrame:
    """Where a file's first areas come before its first TRIALID, those after a trial's fixations are the next one's."""
    line, trial = pl.col("line"), pl.col("trial")
    ends = fixations.group_by("trial").agg(last=line.max())
    areas = areas.join(ends, on="trial", how="left", maintain_order="left")
    before_any = (pl.lit(pl.Series(starts)).gather(trial) % PER_FILE == 0) & pl.col("last").is_null()
    moves = (before_any & ~pl.col("text").str.contains(LOSS_MESSAGE)).any().over(line // PER_FILE) & (
        before_any | (line > pl.col("last")).fill_null(False)
    )
    return areas.with_columns(trial + moves).filter(trial < len(starts)).drop("last")


def _note(trial: Trial, message: str, time: float, labels: list[str]) -> None:
    word, value = [*message.removeprefix("!V").split(None, 1), "", ""][:2]
    if word in ("TRIALID", "TRIAL_RESULT"):
        trial.variables[word] = value
        trial.messages += [(time, word)] * (word == "TRIAL_RESULT")
    elif word == "TRIAL" and value in ("ABORTED", "REPEATED", "ERROR"):
        trial.variables[ABORTED] = "1"
    elif word in ("TRIAL_VAR", "var") and value:  # `var` is OpenSesame's
        name, value = [*value.split(None, 1), ""][:2]
        is_undefined = word == "var" and value in UNDEFINED_VALUES and plain(name) in TEXT_VARIABLES
        trial.variables[name] = "" if is_undefined else value
    elif word == "TRIAL_VAR_DATA":
        trial.variables |= dict(zip(labels, value.split(), strict=False))
    elif word == "QUESTION_ANSWER":
        trial.key = value
    else:
        trial.pressed = value if word == "ENDBUTTON" else trial.pressed
        trial.messages.append((time, message))


def _add_screens(trials: list[Trial], messages: pl.DataFrame, fixations: pl.DataFrame, lines: Lines) -> None:
    """Areas whose ids start again, once there have been fixations, are those of another screen."""
    areas = parse_areas(messages["text"])
    file_start = pl.col("line") - pl.col("line") % PER_FILE  # a tracker's clock stays below that number too
    onsets = fixations.select((file_start + pl.col("start")).sort()).to_series()
    seen = onsets.search_sorted(messages.select(file_start + pl.col("time")).to_series())
    messages = messages.with_columns(areas["area"], file=pl.col("text").str.extract(AREA_FILE), seen=seen)
    for line, text in (
        messages.filter(pl.col("area").is_null(), pl.col("file").is_null()).select("line", "text").head(1).rows()
    ):
        raise line_error(
            lines.paths, line, f"'{shorten(text)}' is no complete interest area. Mend or delete that line."
        )
    batches = messages.with_row_index().group_by(batch=pl.struct("trial", "seen", "file").rle_id(), maintain_order=True)
    for batch in batches.agg(
        pl.first("index", "line", "trial", "time", "file"),
        pl.len(),
        low=pl.min("area"),
        high=pl.max("area"),
        hash=pl.col("text").implode().hash(),
    ).iter_rows(named=True):
        trial, time, file = trials[batch["trial"]], batch["time"], batch["file"]
        screen = trial.screens[-1] if trial.screens else None
        looked_at = screen is not None and bisect_left(trial.onsets, time) > bisect_left(trial.onsets, screen.time)
        if screen is None or (looked_at and (file or batch["low"] <= screen.highest)):
            trial.screens.append(screen := Screen(time))
        if file:
            screen.files.append(file)
            trial.messages.append((time, f"!V IAREA FILE {file}"))
        elif batch["len"] > MOST_AREAS:
            raise line_error(
                lines.paths, batch["line"], f"over {MOST_AREAS:,} areas follow. Give each screen its own TRIALID."
            )
        else:
            screen.areas[batch["hash"]] = areas.slice(batch["index"], batch["len"])
            screen.highest = max(screen.highest, batch["high"])


def _hand_down(trials: list[Trial]) -> None:
    """A variable from before a file's first trial holds for all, or else each of its values is the next trial's."""
    head, *named = trials
    for name, value in head.variables.items() if named and not head.onsets else ():
        values = [trial.variables.get(name) for trial in named]
        if not any(values):
            values = [value] * len(named)
        elif values[-1] is None and None not in values[:-1]:
            values = [value, *values[:-1]]
        for trial, own in zip(named, values, strict=True):
            trial.variables |= {} if own is None else {name: own}
    head.variables = head.variables if head.onsets else {}


def _join_answers(trials: list[Trial]) -> None:
    """A trial with no recording that names the item of the one before it only logs the answer."""
    for before, trial in pairwise(trials):
        if trial.onsets or not before.onsets or before.line // PER_FILE != trial.line // PER_FILE:
            continue
        keys = [name for name, value in trial.variables.items() if value and plain(name) in TEXT_VARIABLES]
        same = all(before.variables.get(name) == trial.variables[name] for name in keys)
        answered = any(is_answer(name) and value not in ("", ".") for name, value in before.variables.items())
        if keys and same and not answered:
            before.variables = trial.variables | {k: v for k, v in before.variables.items() if v not in ("", ".")}
            trial.variables = {}


def _check_last_trials(trials: list[Trial], lines: Lines) -> None:
    """A file that is cut off just after a recording lacks that trial's variables."""
    for _, group in groupby(trials, lambda trial: trial.line // PER_FILE):
        *others, last = group
        recorded = [trial for trial in others if trial.onsets and "TRIALID" in trial.variables]
        complete = all(len(trial.variables) > 2 and "TRIAL_RESULT" in trial.variables for trial in recorded)
        if recorded and complete and last.onsets and len(last.variables) == 1:
            problem = "the file ends before the variables of the trial that starts here, so it is cut off. "
            raise line_error(
                lines.paths, last.line, problem + "Convert or copy it again, or delete all from this line on."
            )
