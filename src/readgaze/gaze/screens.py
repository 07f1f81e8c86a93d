"""Words that come with the recording or in .ias files, as the words of a study's pages."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from readgaze.gaze.boxes import locate
from readgaze.gaze.layouts import Layout, Page, find_layouts
from readgaze.io.area_words import area_words
from readgaze.io.areas import read_areas
from readgaze.io.asc_trials import LOST_MESSAGES
from readgaze.io.tables import SEGMENT
from readgaze.io.words import LISTED
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.study import BOX, PAGE, WORD
from readgaze.study.keys import OWN_LAYOUT
from readgaze.text.align import letters

SAME_PLACE = 2  # pixels
FITTING = 0.6  # the share of a page's labels that an area file must have under the same ids


def page_words(pages: dict[Page, pl.DataFrame]) -> pl.DataFrame:
    words = pl.concat(pages.values(), how="diagonal_relaxed")
    keys = pl.DataFrame(list(pages), schema={"text": pl.String, "page": pl.Int64}, orient="row")
    words = keys[np.repeat(np.arange(len(pages)), [frame.height for frame in pages.values()])].hstack(words)
    words = words.with_columns(word_index=pl.int_range(1, pl.len() + 1).over(PAGE))
    return words.select(*WORD, pl.exclude(WORD), pl.col("word_index").alias(LISTED)).sort(WORD)


def on_screens(
    rows: pl.DataFrame, trials: pl.DataFrame, screens: dict[str, pl.DataFrame], notes: Notes
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame | None]:
    """The fixations with their own screen's `area` and `label`, the trials, and each page's usual words."""
    shown = _restore_lost_areas([screens.get(segment) for segment in trials[SEGMENT]], trials, notes)
    frames = {id(frame): frame for frame in shown if frame is not None}
    if not frames:
        return rows, trials, None
    number = {key: at for at, key in enumerate(frames)}
    sizes = np.array([frame.height for frame in frames.values()])
    words = pl.concat([frame.select("word", *BOX) for frame in frames.values()])
    screen = np.array([number.get(id(frame), -1) for frame in shown])[rows["visit"].to_numpy()]
    x, y = (rows[name].to_numpy() for name in "xy")
    found = locate(np.repeat(np.arange(len(sizes)), sizes), words.select(BOX).to_numpy(), screen, x, y)
    row = pl.Series(found).set(pl.Series(found < 0), None)
    rows = rows.with_columns(
        area=(row - pl.Series((np.cumsum(sizes) - sizes - 1)[screen])).fill_null(rows["area"]),
        label=words["word"].cast(pl.Categorical).gather(row).fill_null(rows["label"]),
    )
    pages = list(trials.select(PAGE).iter_rows())
    seen: dict[Page, Counter[int]] = defaultdict(Counter)
    for page, frame in zip(pages, shown, strict=True):
        seen[page].update([] if frame is None else [id(frame)])
    usual = {page: frames[times.most_common(1)[0][0]] for page, times in seen.items() if times}
    others = [(page, frames[key]) for page, times in seen.items() for key in times if frames[key] is not usual[page]]
    _warn_of_other_words(others, usual, notes)
    moved = {(page, id(frame)) for page, frame in others if not _same_boxes(frame, usual[page])}
    if moved:
        own = pl.Series(OWN_LAYOUT, [(page, id(frame)) in moved for page, frame in zip(pages, shown, strict=True)])
        trials = trials.with_columns(own.cast(pl.Int64))
        notes.warn(
            f"in {count(int(own.sum()), 'trial')}, the text lay elsewhere on the screen than in most. They have "
            f"{OWN_LAYOUT} 1: their fixations have the right words, but get no landing positions or drift correction."
        )
    return rows, trials, page_words(usual)


def _restore_lost_areas(
    shown: list[pl.DataFrame | None], trials: pl.DataFrame, notes: Notes
) -> list[pl.DataFrame | None]:
    """Give each trial with LOST_MESSAGES the words of an intact trial of its page that has most of its own boxes."""
    if LOST_MESSAGES not in trials.columns:
        return shown
    pages, is_damaged = trials.select(PAGE).rows(), (trials[LOST_MESSAGES].cast(pl.String) != "0").fill_null(False)
    intact: dict[Page, dict[int, pl.DataFrame]] = defaultdict(dict)
    for page, frame, damaged in zip(pages, shown, is_damaged, strict=True):
        intact[page] |= {} if damaged or frame is None else {id(frame): frame}
    restored = list(shown)
    for index in is_damaged.arg_true():
        if (frame := shown[index]) is not None:
            restored[index] = _find_superset(frame, list(intact[pages[index]].values()))
    if restored_count := sum(before is not after for before, after in zip(shown, restored, strict=True)):
        notes.say(f"{count(restored_count, 'trial')} with lost messages got the areas of another trial of the page")
    return restored


def _find_superset(damaged: pl.DataFrame, candidates: list[pl.DataFrame]) -> pl.DataFrame:
    """Return the candidate that shares most words and boxes with `damaged`, if over half of them, else `damaged`."""
    known = damaged.select("word", *BOX).drop_nulls(BOX)
    shared_counts = [known.join(frame, on=known.columns, how="semi", nulls_equal=True).height for frame in candidates]
    return candidates[np.argmax(shared_counts)] if 2 * max(shared_counts, default=0) > known.height else damaged


def _same_boxes(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    return one.height == other.height and np.allclose(
        one.select(BOX), other.select(BOX), rtol=0, atol=SAME_PLACE, equal_nan=True
    )


def _warn_of_other_words(
    others: list[tuple[Page, pl.DataFrame]], usual: dict[Page, pl.DataFrame], notes: Notes
) -> None:
    for (text, page), frame in others:
        pairs = zip(usual[text, page]["word"], frame["word"], strict=False)
        if differing := next((pair for pair in pairs if pair[0] != pair[1]), None):
            notes.warn(
                f"text '{text}', page {page} has '{differing[0]}' in some trials and '{differing[1]}' in others. If "
                "these are conditions, name their variable with --column condition=NAME, or several as NAME+NAME."
            )
            return


def from_area_files(
    paths: list[Path], rows: pl.DataFrame, trials: pl.DataFrame, notes: Notes, encoding: str | None = None
) -> pl.DataFrame:
    """A file belongs to the page that it is named after, whose labels it has, or whose trial number it bears."""
    files = {path: areas for path, areas in read_areas(paths, notes, encoding).items() if areas.height}
    labels = {
        path: {at: letters(word) for at, word in table.select("area", "word").rows()} for path, table in files.items()
    }
    layouts = find_layouts(rows, trials)
    pages = {}
    # A number says which page a file is for only if that trial was this page, and no other, for all readers.
    shown = trials.select(*PAGE, "trial").unique().sort(PAGE)
    only = pl.when(pl.col("trial").is_unique() & pl.struct(PAGE).is_unique()).then("trial")
    for text, page, trial in shown.with_columns(only).unique(PAGE, maintain_order=True).rows():
        layout = layouts.get((text, page), [Layout()])[0]
        if path := _file_of(labels, layout, [f"{text}_{page}", text], trial):
            pages[text, page] = path
    if not pages and len(paths) == len(files) == trials.n_unique(PAGE) == 1:
        pages[trials.select(PAGE).row(0)] = paths[0]
    if not pages:
        raise ReadgazeError(
            "No interest-area file fits a page. Name each after its text, as "
            f"{trials['text'][0]}.ias or {trials['text'][0]}_{trials['page'][0]}.ias."
        )
    notes.say(f"Words: {count(len(set(pages.values())), 'interest-area file')} of {len(paths):,} fit a page")
    words = {path: area_words(files[path]) for path in set(pages.values())}
    return page_words({page: words[path] for page, path in pages.items()})


def _file_of(labels: dict[Path, dict[int, str]], layout: Layout, names: list[str], trial: int | None) -> Path | None:
    for name in names:
        named = [path for path in labels if letters(path.stem) in (letters(name), letters(Path(name).stem))]
        if len(named) == 1:
            return named[0]
    numbers = {path: int(match[1]) for path in labels if (match := re.fullmatch(r"(?i)IA_(\d+)", path.stem))}
    if not layout.is_labelled:
        numbered = [path for path, number in numbers.items() if number == trial]
        return numbered[0] if len(numbered) == 1 else None
    if not labels:
        return None
    seen = [(at, letters(label)) for at, label in layout.areas() if label]
    # Ids past a file's last may be those of another screen in the same trial.
    fit = {path: [own[at] == label for at, label in seen if at in own] for path, own in labels.items()}
    best = max(
        labels, key=lambda path: (2 * sum(fit[path]) - len(fit[path]), -abs(numbers.get(path, 0) - (trial or 0)))
    )
    return best if sum(fit[best]) >= max(FITTING * len(fit[best]), 1) else None
