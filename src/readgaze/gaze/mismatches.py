"""Trials whose interest areas show that they are not what their text and page say."""

from collections import defaultdict
from itertools import pairwise

import polars as pl

from readgaze.gaze.layouts import Aligned, Page
from readgaze.io.roles import option
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.study import PAGE, READING, TRIAL
from readgaze.text.align import letters
from readgaze.text.characters import are_characters

MOST_STRAY_TRIALS = 0.1
FEWEST_WITNESSES = 4  # with fewer trials, a variable may line up with the versions by chance
MOST_VARYING_PAGES = 0.25  # a few pages may differ by a typo that was mended midway


def stray_visits(aligned: list[Aligned], trials: pl.DataFrame, fixations: pl.DataFrame, notes: Notes) -> list[int]:
    """The trials that showed something else than their page. Many of them mean a mistake in the ids."""
    strays = [one for one in aligned if one.is_stray]
    if not strays:
        return []
    visits = sorted(visit for one in strays for visit in one.layout.visits)
    first = strays[0]
    reader, trial = trials.select("reader", "trial").row(first.layout.visits[0])
    labels = " ".join(label for _, label in first.layout.areas()[:6])
    example = (
        f"In trial {trial} of reader '{reader}' they read \"{labels} …\", but text '{first.page[0]}', page "
        f'{first.page[1]} reads "{" ".join(filter(None, first.words[:8]))} …".'
    )
    fitting = {one.page for one in aligned if not one.is_stray}
    if len(visits) > MOST_STRAY_TRIALS * trials.height or any(one.page not in fitting for one in strays):
        raise ReadgazeError(
            f"The interest areas of {count(len(visits), 'trial')} do not match the words of their page. {example} "
            "Leave out question screens with --where COLUMN=VALUE; tell pages and versions apart with --column "
            "page=NAME or --column condition=NAME; or, if the areas are not words, map by x and y with "
            "--column word_index="
        )
    dropped = count(int(fixations["visit"].is_in(visits).sum()), "fixation")
    notes.warn(f"dropped {count(len(visits), 'trial')} ({dropped}) whose areas show another text. {example}")
    return visits


def check_blank_trials(aligned: list[Aligned], trials: pl.DataFrame, strays: list[int]) -> None:
    """Many extra trials with no areas, on pages that have them, are question screens."""
    with_areas = pl.int_range(pl.len()).is_in([*strays, *(visit for one in aligned for visit in one.layout.visits)])
    blank = trials.select(*TRIAL, seen=with_areas).filter(~pl.col("seen") & pl.col("seen").any().over(READING))
    if blank.height > max(MOST_STRAY_TRIALS * trials.height, 2):
        reader, text, page, trial, _ = blank.row(0)
        raise ReadgazeError(
            f"{count(blank.height, 'trial')} have no interest areas, though the reader has another trial of that page "
            f"with areas. One is trial {trial} of reader '{reader}', on text '{text}', page {page}. If they are "
            "question screens, leave them out with --where COLUMN=VALUE. If they are reading, map every trial "
            "by x and y with --column word_index="
        )


def check_characters(aligned: list[Aligned], notes: Notes) -> None:
    ungrouped = {one.page for one in aligned if one.layout.by_character and are_characters(filter(None, one.words))}
    if ungrouped:
        names = listing((f"{text} p. {page}" for text, page in sorted(ungrouped)), 4)
        notes.warn(
            f"the areas of {count(len(ungrouped), 'page')} ({names}) are single characters, and nothing shows where "
            "words end, so each counts as a word. To group them, give their --texts, or their .ias files as --words."
        )


def check_versions(aligned: list[Aligned], trials: pl.DataFrame, notes: Notes) -> None:
    """Readers who saw other words under one text id may be in different conditions."""
    pages: dict[Page, list[Aligned]] = defaultdict(list)
    for one in aligned:
        pages[one.page].append(one)
    varying = {page: words for page, versions in pages.items() if (words := _difference(versions))}
    if not varying:
        return
    (text, page), words = next(iter(varying.items()))
    example = f"text '{text}', page {page} has {words}"
    problem = f"the words of {count(len(varying), 'page')} differ between readers: {example}."
    column = _telling_apart(trials, [[one.layout.visits for one in pages[page]] for page in varying])
    if column and len(varying) >= MOST_VARYING_PAGES * len(pages):
        raise ReadgazeError(
            f"Depending on {column}, {problem} Each version needs its own text id, so add "
            f"{option('condition', column)}, and also --column item=NAME if the items' column was read as `text`. "
            f"If there is a condition already, join the two: condition=NAME+{column}"
        )
    notes.warn(f"{problem} They were taken as one text. If they are conditions, add --column condition=NAME.")


def _difference(versions: list[Aligned]) -> str | None:
    """A word that the layouts disagree on. Other line breaks, which only split or join words, are none."""
    labels: dict[int, str] = {}
    for one in versions if len(versions) > 1 else []:
        whole = {at: match for at, match in one.matches.items() if match.kind not in ("split", "joined", "character")}
        for area, label in one.layout.areas():
            if area in whole and letters(seen := labels.setdefault(whole[area].first, label)) != letters(label):
                return f"'{seen}' or '{label}'"
            if area not in one.matches and min(whole, default=area) < area < max(whole, default=area):
                return f"'{label}' or not"
        for area, following in pairwise(sorted(whole)):
            left_out = one.words[whole[area].last + 1 : whole[following].first]
            if following == area + 1 and letters("".join(filter(None, left_out))):
                return f"'{left_out[0]}' or not"
    return None


def _telling_apart(trials: pl.DataFrame, pages: list[list[list[int]]]) -> str | None:
    """The simplest trial variable that differs on each page, and never within one of its versions.

    A page's earliest layout tells nothing: it also took the trials that skipped the differing word.
    """
    versions = [visits for layouts in pages for visits in sorted(layouts)[1:]]
    rows = [visit for visits in versions for visit in visits]
    if len(rows) - len(versions) < FEWEST_WITNESSES:
        return None
    version = pl.Series([at for at, visits in enumerate(versions) for _ in visits])
    on_pages = trials[[visit for layouts in pages for visits in layouts for visit in visits]]
    deciding = [
        name
        for name in trials.columns
        if name not in [*TRIAL, "session"]
        and pl.DataFrame({"version": version, "value": trials[name][rows]}).n_unique() == len(versions)
        and on_pages.n_unique([*PAGE, name]) >= 2 * len(pages)
    ]
    return min(deciding, key=lambda name: trials[name].n_unique(), default=None)
