"""How readgaze talks to its user: one error type, notes on what it did, and progress."""

import difflib
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field

SILENCE = 60  # seconds

logger = logging.getLogger("readgaze")


class ReadgazeError(ValueError):
    """Something the user can fix. The message says what, where and how."""


@dataclass
class Notes:
    """The account of one operation. Each line is also logged as it is written."""

    lines: list[str] = field(default_factory=list)

    def say(self, line: str) -> None:
        self.lines.append(line)
        logger.info(line)

    def warn(self, line: str) -> None:
        self.lines.append(f"Warning: {line}")
        logger.warning("Warning: %s", line)


def count(number: int, noun: str) -> str:
    """`count(1200, "row")` is "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(values: Iterable[object], most: int = 12) -> str:
    """Values in a line, cut short so that a message stays readable."""
    names = [shorten(str(value)) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def shorten(value: str, width: int = 60) -> str:
    return value if len(value) <= width else value[: width - 1] + "…"


def first_line(error: BaseException) -> str:
    """A library's error as a clause of one of ours."""
    return shorten((str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".:"), 200)


def choose(value: str, choices: Sequence[str], what: str) -> str:
    """The choice that `value` names in any letter case, or an error that lists the choices."""
    if value in choices:
        return value
    folded = {choice.casefold(): choice for choice in choices}
    if value.strip().casefold() in folded:
        return folded[value.strip().casefold()]
    close = difflib.get_close_matches(value.casefold(), folded, n=1)
    hint = f" Did you mean {folded[close[0]]}?" if close else ""
    raise ReadgazeError(f"There is no {what} '{value}'.{hint} Choose from: {listing(choices, 30)}.")


def _logged[T](steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    """In a log file or a notebook, long work gets a line now and then."""
    last = time.monotonic()
    for number, step in enumerate(steps, 1):
        yield step
        if number < total and time.monotonic() - last > SILENCE:
            last = time.monotonic()
            print(f"{description}: {number:,} of {total:,}", file=sys.stderr, flush=True)


def progress[T](steps: Iterable[T], description: str, total: int = 0) -> Iterator[T]:
    """The steps, with a progress bar where someone is watching. `total` is for steps that have no length."""
    total = len(steps) if isinstance(steps, Sized) else total
    if total < 2 or not sys.stderr.isatty():
        yield from _logged(steps, description, total)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # Rich would otherwise pull output that is meant for a file onto the terminal.
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(steps, total, description=description)
