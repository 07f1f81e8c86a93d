"""Giving each fixation its word: by the tracker's interest areas where it has them, otherwise by boxes."""

from collections import defaultdict

import numpy as np
import polars as pl

from readgaze.gaze import recovery
from readgaze.gaze.area_offsets import counts_from_zero, find_box_offset, resolve_offsets, shift_area_ids
from readgaze.gaze.enriching import areas_as_regions, with_area_regions, with_boxes
from readgaze.gaze.layouts import Aligned, Layout, Page, find_layouts
from readgaze.gaze.mismatches import check_blank_trials, check_characters, check_versions, stray_visits
from readgaze.gaze.paging import paginate
from readgaze.gaze.scanpaths import words_at
from readgaze.io.words import LISTED
from readgaze.messages import Notes, count, listing, progress
from readgaze.study import BOX, PAGE, TRIAL, WORD
from readgaze.study.keys import QUESTION, SHARED_AREA, flagged
from readgaze.text.align import Match, letters
from readgaze.text.characters import BLANK

REPAIRS = {
    "character": "one character of a word",
    "split": "part of a word",
    "joined": "several words in one",
    "garbled": "garbled or respelled label",
    "renamed": "another label, placed by its neighbours",
    "no word": "no word, so its fixations are off the text",
}


def with_keys(rows: pl.DataFrame, trials: pl.DataFrame) -> pl.DataFrame:
    """Rows with the keys of the trial that is their `visit`."""
    return trials.select(TRIAL)[rows["visit"]].hstack(rows)


def map_words(
    fixations: pl.DataFrame,
    trials: pl.DataFrame,
    words: pl.DataFrame | None,
    shown: pl.DataFrame | None,
    ids_count_words: bool,
    area_offset: int | None,
    notes: Notes,
) -> tuple[pl.DataFrame, list[int], pl.DataFrame]:
    """Fixations with `word_index` in place of `area` and `label`, the visits that are to go, and all words.

    `words` are the user's, and `shown` those that the recording lists. `ids_count_words` says that the
    area ids are already word numbers, as in a plain table.
    """
    if area_offset is None and (area_offset := find_box_offset(fixations, trials, words)):
        notes.say(f"By the word boxes, an area's id is its word's number {area_offset:+}")
    if area_offset is None and counts_from_zero(fixations, trials, words):
        notes.say("The word numbers of the fixations start at 0, so 1 was added to them")
        fixations = shift_area_ids(fixations, -1)
    elif area_offset is not None:
        fixations = shift_area_ids(fixations, area_offset)
        ids_count_words |= fixations["label"].is_null().all()
    layouts = find_layouts(fixations, trials)
    if words is not None:
        words = paginate(words, trials, layouts, notes)
        words = words if shown is None else with_boxes(words, shown)
    else:
        schema = recovery.words_table({}).drop("recovered").schema
        none = pl.DataFrame(schema={**schema, **dict.fromkeys(BOX, pl.Float64), LISTED: pl.Int64})
        words = none if shown is None else shown
    aligned = _align_listed(fixations, trials, words, layouts, ids_count_words, area_offset is not None, notes)
    recovered, words = _with_recovered(words, layouts, aligned, ids_count_words, notes)
    strays = stray_visits([*aligned, *recovered], trials, fixations, notes)
    kept = [one for one in [*aligned, *recovered] if not one.is_stray]
    check_versions(kept, trials, notes)
    check_blank_trials(kept, trials, strays)
    check_characters(kept, notes)
    _report_repairs(kept, notes)
    fixations = _assign(fixations, trials, kept, words, notes)
    if strays:
        fixations = fixations.filter(~pl.col("visit").is_in(strays))
    _report_coverage(fixations, trials, notes)
    if fixations["duration"].count():
        words = _mark_shared_areas(words, kept, has_positions=fixations["x"].count() > 0)
    return fixations, strays, with_area_regions(words, kept, notes)


def _mark_shared_areas(words: pl.DataFrame, aligned: list[Aligned], has_positions: bool) -> pl.DataFrame:
    """Add SHARED_AREA where a page's commonest layout has several words in one area, and no boxes separate them."""
    commonest = {one.page: one for one in reversed(aligned)}
    rows = [
        (*page, index + 1, match.first + 1)
        for page, one in commonest.items()
        for match in one.matches.values()
        if match.last > match.first
        and sum(bool(letters(word or "")) for word in one.words[match.first : match.last + 1]) > 1
        for index in range(match.first, match.last + 1)
    ]
    schema = {"text": pl.String, "page": pl.Int64, "word_index": pl.Int64, SHARED_AREA: pl.Int64}
    shared = pl.DataFrame(rows, schema=schema, orient="row").unique(WORD, keep="first")
    if has_positions:
        shared = shared.join(words.filter(pl.col("left").is_null()), on=WORD, how="semi")
    if shared.is_empty():
        return words
    return words.drop(SHARED_AREA, strict=False).join(shared, on=WORD, how="left", maintain_order="left")


def _usual_offset(layouts: dict[Page, list[Layout]], words: pl.DataFrame) -> int:
    """How far area ids most often run ahead of their words."""
    rows = [(*page, *area) for page, known in layouts.items() for area in known[0].areas()[:20]]
    schema = {"text": pl.String, "page": pl.Int64, "area": pl.Int64, "word": pl.String}
    pairs = pl.DataFrame(rows, schema=schema, orient="row").join(words.select(*WORD, "word"), on=[*PAGE, "word"])
    return int(min((pairs["area"] - pairs["word_index"]).mode(), key=lambda n: (abs(n), n), default=0))


def _align_listed(
    fixations: pl.DataFrame,
    trials: pl.DataFrame,
    words: pl.DataFrame,
    layouts: dict[Page, list[Layout]],
    ids_count_words: bool,
    is_offset_known: bool,
    notes: Notes,
) -> list[Aligned]:
    offset = _usual_offset(layouts, words)
    pages = words.group_by(PAGE, maintain_order=True).agg("word", LISTED).rows()
    aligned, regions = [], {} if ids_count_words else areas_as_regions(words, layouts, notes)
    offsets = {} if regions or is_offset_known else resolve_offsets(fixations, trials, words, layouts)
    for text, page, page_words, numbers in progress(pages, "Aligning"):
        for layout in layouts.get((text, page), []):
            if regions:
                matches = {area: regions[text, page][area - 1] for area in layout.labels}
            elif layout.is_labelled:
                matches = layout.align([word or "" for word in page_words], offset)
            else:
                matches = _match_by_number(layout, numbers, offsets.get((text, page), 0))
            aligned.append(Aligned((text, page), layout, page_words, matches))
    return aligned


def _match_by_number(layout: Layout, numbers: list[int], offset: int) -> dict[int, Match]:
    """Match unlabelled ids to the words whose `numbers` in the word list are `offset` lower."""
    return {
        number + offset: Match(index, index, "exact")
        for index, number in enumerate(numbers)
        if number + offset in layout.labels
    }


def _with_recovered(
    words: pl.DataFrame, layouts: dict[Page, list[Layout]], aligned: list[Aligned], ids_count_words: bool, notes: Notes
) -> tuple[list[Aligned], pl.DataFrame]:
    """Recover the words of the pages that have areas and no word list."""
    listed = {one.page for one in aligned}
    areas = recovery.word_areas({page: known for page, known in layouts.items() if page not in listed})
    words = words.drop(LISTED)
    if not areas:
        return [], words
    lowest = min(map(min, areas.values()))
    recovered, pages = [], {}
    for page, labels in areas.items():
        main, *others = layouts[page]
        spelt = recovery.from_characters(labels) if main.by_character else None
        labels = {at: label for at, label in labels.items() if label != BLANK or not main.by_character} or {1: ""}
        pages[page], matches = spelt or recovery.recover(labels, lowest, ids_count_words or main.by_character)
        known = [word or "" for word in pages[page]]
        recovered.append(Aligned(page, main, pages[page], matches))
        recovered += [Aligned(page, one, pages[page], one.align(known, lowest - 1)) for one in others]
    table = recovery.words_table(pages)
    unknown = table["word"].null_count()
    notes.say(
        f"Recovered {count(table.height - unknown, 'word')} of {count(len(pages), 'page')} from the area labels"
        + (f"; {unknown:,} more were never fixated or have no label, and stay empty" if unknown else "")
    )
    words = pl.concat([words, table], how="diagonal_relaxed").sort(WORD)
    return recovered, words.with_columns(pl.col("recovered").fill_null(False))


def _report_repairs(aligned: list[Aligned], notes: Notes) -> None:
    repairs = defaultdict(list)
    shifted = set()
    for one in aligned:
        for area, label in one.layout.areas():
            match = one.matches.get(area)
            if match is None:
                repairs["no word"].append(repr(label) if label else f"id {area}")
            elif match.kind != "exact" and label and one.words[match.first]:
                words = " ".join(word or "?" for word in one.words[match.first : match.last + 1])
                repairs[match.kind].append(f"{label!r} → {words!r}")
            if match and match.first + 1 != area:
                shifted.add(one.page)
    if aligned:
        areas = sum(len(one.layout.labels) for one in aligned)
        notes.say(
            f"Aligned {count(areas, 'interest area')} to words"
            + (", with these repairs:" if repairs or shifted else "")
        )
    if shifted:
        notes.say(f"  ids offset from the word numbers: {count(len(shifted), 'page')}")
    for kind, meaning in REPAIRS.items():
        if examples := repairs.get(kind):
            notes.say(
                f"  {meaning}: {count(len(examples), 'area')}, such as {listing(list(dict.fromkeys(examples))[:3])}"
            )


def _assign(
    fixations: pl.DataFrame, trials: pl.DataFrame, aligned: list[Aligned], words: pl.DataFrame, notes: Notes
) -> pl.DataFrame:
    layout_of = np.full(trials.height, -1, np.int32)
    for at, one in enumerate(aligned):
        layout_of[one.layout.visits] = at
    layout = pl.Series(layout_of).gather(fixations["visit"])
    rows = [(at, area, m.first + 1, m.last + 1) for at, one in enumerate(aligned) for area, m in one.matches.items()]
    spans = pl.DataFrame(rows, schema=dict.fromkeys(["layout", "area", "first", "last"], pl.Int64), orient="row")

    def span(area: str) -> pl.Series:
        """Each fixation's row in `spans`. One key is quicker to look up than two."""
        key = pl.col("layout").cast(pl.Int64) * 2**32 + pl.col("area")
        keys = fixations.select(area=area, layout=layout).select(key).to_series()
        places = pl.int_range(spans.height, dtype=pl.UInt32, eager=True)
        return keys.replace_strict(spans.select(key).to_series(), places, default=None, return_dtype=pl.UInt32)

    found = span("area")
    index = spans["first"].gather(found)
    unsure = (layout < 0) | (spans["last"] > spans["first"]).gather(found).fill_null(False)
    if unsure.any() and words["left"].is_not_null().any():
        part = fixations.select("visit", "x", "y", first=index, last=spans["last"].gather(found)).filter(unsure)
        boxed = pl.concat(words_at(with_keys(piece, trials), words) for piece in part.iter_slices(2_000_000))
        part = part.with_columns(boxed=boxed, bare=layout.filter(unsure) < 0)
        # Within an area of several words, the position says which one it was.
        fits = pl.col("bare") | pl.col("boxed").is_between("first", "last")
        index = index.scatter(
            unsure.arg_true(), part.select(pl.when(fits).then("boxed").otherwise("first")).to_series()
        )
        if placed := part["visit"].filter(part["bare"] & boxed.is_not_null()).n_unique():
            notes.say(f"In {count(placed, 'trial')} with no interest areas, x and y were mapped to the word boxes")
    fixations = fixations.with_columns(word_index=index)
    if "other_area" in fixations.columns:
        other = spans["first"].gather(span("other_area"))
        other = other.set((other == index).fill_null(False), None)
        fixations = fixations.with_columns(other_word_index=other) if other.count() else fixations
    return fixations.drop("area", "label", "other_area", strict=False)


def _report_coverage(fixations: pl.DataFrame, trials: pl.DataFrame, notes: Notes) -> None:
    off, rows = fixations["word_index"].null_count(), "fixations" if fixations["duration"].count() else "rows"
    notes.say(f"{fixations.height - off:,} {rows} are on a word, and {off:,} ({off / fixations.height:.1%}) are not")
    visits = fixations.group_by("visit").agg(on=pl.col("word_index").count())
    visits = visits.filter(~flagged(trials, QUESTION).gather(visits["visit"]))
    bare = with_keys(visits, trials).group_by(PAGE).agg(pl.col("on").sum()).filter(on=0)
    if bare.height:
        notes.warn(
            f"no fixation has a word on {count(bare.height, 'page')} of {listing(bare['text'].unique().sort())}, "
            "so only durations and positions can be used there. That takes interest-area ids, or x and y "
            "with --words that has left, top, right and bottom."
        )
