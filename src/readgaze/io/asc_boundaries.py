"""Messages at which an ASC trial may change from a text to a question, and the options that say whether it does."""

import re
import shlex
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from readgaze.io.asc import line_error
from readgaze.io.asc_periods import (
    END_OF_TRIAL,
    GLANCES,
    Bounds,
    asks_unseen,
    classify_message,
    resembles_question,
)
from readgaze.io.asc_trials import Trial
from readgaze.messages import Notes, count, listing, shorten
from readgaze.study.keys import QUESTION

MIN_FIXATIONS_PER_SIDE = 2  # a single fixation before or after a message may be on a cross or a blank screen
MAX_SUGGESTIONS = 4


@dataclass(frozen=True)
class Boundary:
    """A message within a period that may mark a change of screen."""

    trial: Trial
    time: float
    message: str
    is_in_question: bool

    @property
    def template(self) -> str:
        """The message's first words, with a wildcard for each number."""
        return re.sub(r"\d+", "*", " ".join(self.message.split()[:2]))


def check_boundaries(trials: list[Trial], bounds: Bounds, filtered: set[str], paths: list[Path], notes: Notes) -> None:
    """Raise if a question may count as reading, or the reverse. `filtered` are the columns of --where."""
    recorded = [trial for trial in trials if trial.onsets]
    unclear, unexplained = [], []
    for trial in recorded:
        # A question after the text explains the trial's answer.
        is_settled = bounds.end or asks_unseen(trial) or any(period.question for period in trial.periods[-1:])
        for boundary in _find_boundaries(trial):
            if boundary.is_in_question:
                unclear += [boundary] if not bounds.start and QUESTION not in filtered else []
            elif not is_settled and (trial.has_answer or resembles_question(boundary.message)):
                unclear.append(boundary)
            elif resembles_question(boundary.message) or not is_settled:
                unexplained.append(boundary)
    if unclear:
        raise line_error(paths, unclear[0].trial.line, _describe_unclear(unclear, recorded, bounds))
    messages = [
        group[0].message
        for group in _group_by_template(unexplained)
        if 2 * len(group) >= len(recorded)
        or resembles_question(group[0].message)
        or "quest" in group[0].template.lower()
    ]
    if messages:
        notes.warn(
            f"all fixations before and after {listing(messages, 5)} were taken as reading. If a question appears "
            "then, name that message with --end-message."
        )


def _find_boundaries(trial: Trial) -> Iterator[Boundary]:
    """Yield the boundaries in `trial`'s reading periods, or in its questions if it has nothing else."""
    periods = [period for period in trial.periods if not period.question] or trial.periods
    for period in periods if trial.key is None else []:
        first_index, end_index = bisect_left(trial.onsets, period.start), bisect_left(trial.onsets, period.end)
        for time, message in trial.messages:
            index = bisect_left(trial.onsets, time)
            before_count, after_count = index - first_index, end_index - index
            min_before_count = GLANCES + 1 if classify_message(message) == "text" else MIN_FIXATIONS_PER_SIDE
            divides = before_count >= min_before_count and after_count >= MIN_FIXATIONS_PER_SIDE
            precedes_fixation = time >= period.start and after_count > 0
            if divides or (precedes_fixation and not period.question and resembles_question(message)):
                yield Boundary(trial, time, " ".join(message.split()), period.question is not None)


def _group_by_template(boundaries: list[Boundary]) -> list[list[Boundary]]:
    """Group `boundaries`, one per trial and template. Those that resemble a question, then the commonest, lead."""
    groups: dict[str, dict[int, Boundary]] = defaultdict(dict)
    for boundary in boundaries:
        groups[boundary.template].setdefault(boundary.trial.line, boundary)
    return sorted(
        (list(group.values()) for group in groups.values()),
        key=lambda group: (not resembles_question(group[0].message), -len(group)),
    )


def _describe_unclear(unclear: list[Boundary], trials: list[Trial], bounds: Bounds) -> str:
    first = unclear[0]
    groups = _group_by_template([boundary for boundary in unclear if boundary.is_in_question == first.is_in_question])
    groups = groups[:MAX_SUGGESTIONS]
    examples = ", ".join(f"'{shorten(group[0].message)}' ({count(len(group), 'trial')})" for group in groups)
    problem = f"the screen may change at {examples}, so it is unclear which fixations are reading."
    if first.is_in_question:
        return (
            f"these trials show nothing but the question '{shorten(first.trial.periods[0].question or '')}', but "
            f"{problem} If the text appears then, add --start-message {shlex.quote(groups[0][0].template)}. "
            f"If not, add --where '{QUESTION}=*'."
        )
    end_options = " or ".join(dict.fromkeys(_suggest_end_options(group, trials, bounds) for group in groups))
    has_answer = any(group[0].trial.has_answer for group in groups)
    return (
        f"{'the trials hold answers, and ' if has_answer else ''}{problem} If a question appears then, add "
        f"{end_options}. If all is reading, add --end-message {END_OF_TRIAL}. If reading follows a question, also name "
        "the text's --start-message."
    )


def _suggest_end_options(group: list[Boundary], trials: list[Trial], bounds: Bounds) -> str:
    """Return options that end the reading at each boundary of `group`, checked against all `trials`."""
    end_times = {boundary.trial.line: boundary.time for boundary in group}
    message, template = group[0].message, group[0].template
    fallback = [] if len(group) == len(trials) else [END_OF_TRIAL]
    names = [template.split()[0], template, message] if message[0] != "!" else [template, message]
    names = [message, *names] if all(boundary.message == message for boundary in group) else names
    # The last candidate is for a message that is sent for the text too.
    for start, end in [*(([], [name, *fallback]) for name in names), ([template], [template])]:
        candidate = Bounds(bounds.start or Bounds.of(start, []).start, Bounds.of([], end).end)
        if all(_ends_at(candidate, trial, end_times.get(trial.line)) for trial in trials):
            options = [("--start-message", name) for name in start] + [("--end-message", name) for name in end]
            return " ".join(map(shlex.join, options))
    return "--end-message with a text that only that message has"


def _ends_at(bounds: Bounds, trial: Trial, end_time: float | None) -> bool:
    """Whether `bounds` end `trial`'s reading at `end_time`, or, if that is None, keep some of the trial."""
    windows = bounds.windows(trial.messages)
    if end_time is None:
        return not trial.periods or any(until > trial.onsets[0] for _, until in windows)
    return [until for _, until in windows] == [end_time]
