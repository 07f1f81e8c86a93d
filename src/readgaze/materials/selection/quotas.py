"""How many paragraphs to take from each genre."""

import math
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.arrays import Ints
from readgaze.io.roles import Pairs, pairs
from readgaze.messages import ReadgazeError, choose, count, listing


class Stratum(NamedTuple):
    genre: str | None  # None for all texts
    rows: Ints
    wanted: int


def read_quotas(given: Pairs, genres: pl.Series, total: int) -> dict[str, int]:
    """Numbers that add up to the total are counts. Otherwise they are per cents, or shares of 1."""
    listed = [given] if isinstance(given, str) else given
    if isinstance(listed, list | tuple):  # news=40,science=40 in one option
        listed = [part for one in listed for part in re.split(r"(?<=[\d%])\s*[,;/ ]\s*(?=[^\W\d])", one)]
    if not listed:
        return {}
    known = genres.drop_nulls().unique(maintain_order=True).to_list()
    if not known:
        raise ReadgazeError("--quota needs each text's genre. Give a table with a `genre` column.")
    named = pairs(listed, "--quota", f"GENRE=NUMBER for each of {listing(known, 8)}")
    amounts = {choose(genre, known, "genre"): _amount(genre, amount) for genre, amount in named}
    if len(amounts) < len(named):
        raise ReadgazeError("--quota names a genre twice. Give each one number.")
    whole = sum(amounts.values())
    are_counts = whole == total and not any("%" in amount for _, amount in named)
    if not are_counts and not any(math.isclose(whole, usual, rel_tol=0.011) for usual in (100, 1)):
        raise ReadgazeError(f"The quotas add up to {whole:g}. Make that 100 (per cent), or {total} as in --count.")
    counts = dict(zip(amounts, _apportioned(list(amounts.values()), total), strict=True))
    for genre in (genre for genre in counts if amounts[genre] and not counts[genre]):
        raise ReadgazeError(f"The quota of {genre} comes to less than one text. Raise it or --count, or leave it out.")
    return counts


def _amount(genre: str, written: str) -> float:
    if not re.fullmatch(r"(\d+|\d*[.,]\d+)\s*%?", written):
        raise ReadgazeError(f"--quota {genre}={written} has no number. Write it as {genre}=40.")
    return float(written.rstrip("% ").replace(",", "."))


def _apportioned(amounts: list[float], total: int) -> list[int]:
    """Whole numbers that add up to the total, by the largest remainders."""
    exact = np.round(np.array(amounts) * total / sum(amounts), 9)
    counts = np.floor(exact).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return [int(number) for number in counts]


def strata(genres: pl.Series, quotas: dict[str, int], total: int, limited: bool) -> list[Stratum]:
    """`limited` says that length limits have thinned the texts out."""
    found = [Stratum(genre, np.flatnonzero((genres == genre).fill_null(False)), n) for genre, n in quotas.items() if n]
    for genre, rows, wanted in (found := found or [Stratum(None, np.arange(len(genres)), total)]):
        if len(rows) < wanted:
            option, kind = ("--quota", f" of the genre {genre}") if genre else ("--count", "")
            raise ReadgazeError(
                f"{option} asks for {count(wanted, 'text')}{kind}, of only {len(rows):,}"
                f"{' within the length limits' * limited}. Lower it{', widen the limits,' * limited} or add texts."
            )
    return found
