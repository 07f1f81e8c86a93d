"""The periods of an ASC trial: between bounding messages, and cut where a question or other areas appear."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf

from readgaze.io.asc_trials import Period, Screen, Trial
from readgaze.io.names import plain

ScreenChange = tuple[float, str, str]  # a time, a key of _CHANGES, and the message

END_OF_TRIAL = "END_OF_TRIAL"  # an --end-message that every trial has, after its last event
_SHOWING = r"(?:show(?:n|ing)?|disp(?:lay(?:ed)?)?|present(?:ed)?|draw|start|begin|onset|on|sync|screen|phase|preview)"
_QUESTION = r"(?:(?:comprehension|comp)?questions?(?:text|page)?|frage|pergunta|pregunta|vraag)"
_TEXT = r"(?:text|sentence|sent|page|para(?:g|graph)?|passage|story|reading|stim(?:ulus)?|satz)"
_HIDING = r"(?:end|stop|hide|off|offset|done)"
# Each must match a whole message, less its digits, punctuation and case.
_CHANGES = {
    "question off": re.compile(rf"{_HIDING}{_QUESTION}|{_QUESTION}{_HIDING}"),
    "question": re.compile(rf"{_SHOWING}+{_QUESTION}{_SHOWING}*|{_QUESTION}{_SHOWING}+"),
    "question name": re.compile(_QUESTION),
    "text": re.compile(rf"{_SHOWING}*{_TEXT}{_SHOWING}*"),
}
_QUESTION_FILE = re.compile(rf"(?i)[\s/\\]{_QUESTION}[\d_-]*\.\w+(\s[\d\s]*)?$")
# These may name a question or something else, so they only ever stop the import.
_SIMILAR = rf"(?:{_QUESTION}|quest|comprehension|compq|quiz|probe)"
_SIMILAR_MESSAGE = re.compile(rf"{_SHOWING}*{_SIMILAR}{_SHOWING}*|{_SHOWING}+q|q{_SHOWING}+")
_SIMILAR_FILE = re.compile(r"(?i)(?<![a-z])(quest(ion)?s?(?![a-z])[^/\\]*|q[_-]?\d*\.\w+( [\d ]*)?)$")
TOGETHER = 100  # ms within which a message and a set of areas are about the same change of screen
GLANCES = 2  # so many fixations before a question may be on a cross, and not yet on a text


@dataclass(frozen=True)
class Bounds:
    start: re.Pattern[str] | None
    end: re.Pattern[str] | None

    @classmethod
    def of(cls, start: Sequence[str], end: Sequence[str]) -> Bounds:
        return cls(_pattern(start), _pattern(end))

    def __bool__(self) -> bool:
        return bool(self.start or self.end)

    def is_start(self, message: str) -> bool:
        return bool(self.start and self.start.fullmatch(" ".join(message.split())))

    def windows(self, messages: list[tuple[float, str]]) -> list[tuple[float, float]]:
        """The times of each pair of bounding messages."""
        found, since = [], None if self.start else -inf
        for time, message in sorted(messages, key=lambda message: message[0]) if self else []:
            text = " ".join(message.split())
            if since is not None and (bound := self.end or self.start) and bound.fullmatch(text):
                found.append((since, time))
                since = None
            if since is None and self.is_start(text):
                since = time
        if since is not None and (self.end is None or self.end.fullmatch(END_OF_TRIAL)):
            found.append((since, inf))
        return found


def _pattern(messages: Sequence[str]) -> re.Pattern[str] | None:
    """A message is named by its text or its first words, in any letter case. A * stands for any text."""
    choices = (".*".join(map(re.escape, " ".join(message.split()).split("*"))) for message in messages)
    return re.compile(rf"(?i)({'|'.join(choices)})( .*)?") if messages else None


def _normalize_message(message: str) -> str:
    return re.sub(r"\d+", "", plain(message))[:100]


@lru_cache(maxsize=10_000)
def classify_message(message: str) -> str | None:
    """Return the key of _CHANGES that `message` states and nothing else, if any."""
    if message.startswith("!V"):  # an image or an area file is loaded
        return "question" if _QUESTION_FILE.search(message) else None
    name = _normalize_message(message)
    return next((change for change, pattern in _CHANGES.items() if pattern.fullmatch(name)), None)


@lru_cache(maxsize=10_000)
def resembles_question(message: str) -> bool:
    """Whether the first words of `message`, or its file's name, may mean that a question appears."""
    if message.startswith("!V"):
        return bool(_SIMILAR_FILE.search(message))
    prefixes = (_normalize_message("".join(message.split()[:word_count])) for word_count in (1, 2, 3))
    return classify_message(message) != "question off" and any(map(_SIMILAR_MESSAGE.fullmatch, prefixes))


def find_screen_changes(trial: Trial) -> Iterator[ScreenChange]:
    """Yield the changes of screen that `trial`'s messages state.

    Before any fixation, `show_question 1` may log a variable. A bare `QUESTION` also needs an answer in the trial.
    """
    for time, message in trial.messages:
        change, follows_fixation = classify_message(message), bisect_left(trial.onsets, time) > 0
        if change == "question name":
            change = "question" if follows_fixation and trial.has_answer else None
        elif change == "question" and not follows_fixation and re.fullmatch(r"[^!]+[\s=:][01]", message):
            change = None
        if change:
            yield time, change, message


def assign_periods(trials: list[Trial], bounds: Bounds) -> None:
    """Set the `periods` of each trial that has fixations."""
    for trial in (trial for trial in trials if trial.onsets):
        windows = bounds.windows(trial.messages)
        starts = [since for since, _ in windows if bounds.start]
        # The user's --start-message begins a text, whatever it says.
        changes = [change for change in find_screen_changes(trial) if not bounds.is_start(change[2])]
        phases = _phases(trial, [*changes, *((time, "start", "") for time in starts)])
        trial.periods = [period for window in windows for period in _within(phases, trial.onsets, *window)]


def asks_unseen(trial: Trial) -> bool:
    """Whether a question was shown, and no fixation on it was recorded."""
    is_shown = any(change == "question" for _, change, _ in find_screen_changes(trial))
    return is_shown and not any(period.question for period in trial.periods)


def _phases(trial: Trial, signs: list[ScreenChange]) -> list[Period]:
    """What was on the screen from when on."""
    first = trial.screens[0] if trial.screens else None
    if trial.key is not None:
        return [Period(-inf, screen=first, question="QUESTION_ANSWER")]
    marks = [time for time, _, _ in signs]
    changes: list[tuple[float, int, str | Screen, str]] = [(time, 0, sign, text) for time, sign, text in signs]
    for screen in trial.screens:
        changes.append(
            (next((mark for mark in marks if abs(mark - screen.time) <= TOGETHER), screen.time), 1, screen, "")
        )
    phases, text_screen = [Period(-inf, screen=first)], first
    for time, _, change, message in sorted(changes, key=lambda change: change[:2]):
        now = phases[-1]
        before = bisect_left(trial.onsets, now.start)
        answered = bisect_left(trial.onsets, time) > before and time - now.start > 5 * TOGETHER
        if isinstance(change, Screen) and now.question and not answered:
            phases[-1] = replace(now, screen=change)
        elif isinstance(change, Screen) and (now.question or change is not now.screen):
            phases.append(Period(time, screen=(text_screen := change)))
        elif change == "question" and not now.question:
            phases.append(Period(time, screen=None if bisect_left(trial.onsets, time) else first, question=message))
        elif now.question and _ends_question(change, answered, preview=before <= GLANCES):
            phases.append(Period(time, screen=text_screen))
    return phases


def _ends_question(sign: object, answered: bool, preview: bool) -> bool:
    """What follows a question after the text may be feedback, so only the start of a text ends that one."""
    if sign == "start":  # a question screen may send the --start-message too, before it is looked at
        return answered and preview
    return (sign == "text" and (answered or preview)) or (sign == "question off" and preview)


def _within(phases: list[Period], onsets: list[float], since: float, until: float) -> Iterator[Period]:
    """The phases in which a fixation starts, stretched to cover the window."""
    edges = [min(max(time, since), until) for time in [*(phase.start for phase in phases), inf]]
    seen = [at for at in range(len(phases)) if bisect_left(onsets, edges[at + 1]) > bisect_left(onsets, edges[at])]
    seen = seen or [max(at for at in range(len(phases)) if edges[at] <= since)]
    for at, following in zip(seen, [*seen[1:], len(phases)], strict=True):
        start = since if at == seen[0] else edges[at]
        yield replace(phases[at], start=start, end=edges[following], opens=at == seen[0])
