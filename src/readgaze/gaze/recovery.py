"""Words for pages that have no word list, recovered from the labels of their interest areas."""

import re
from bisect import bisect
from collections import Counter

import polars as pl

from readgaze.gaze.layouts import Layout, Page
from readgaze.text.align import Match, repaired
from readgaze.text.characters import spelled, word_groups

NAVIGATION = {
    *("next", "prev", "previous", "back", "continue", "button", "btn", "go", "done", "page", "question"),
    *("questions", "weiter", "zurück", "seite", "próxima", "próximo", "anterior", "voltar", "continuar"),
}
FEW_AREAS = 10  # a page whose first id is this close to the study's first is numbered from there too
MOSTLY_SEEN = 0.95
UNSEEN = "\N{REPLACEMENT CHARACTER}"
LONGEST_GAP = 1_000  # ids further apart than this are separate series, with no unseen words between


def _is_button(label: str, on_every_page: bool) -> bool:
    """`next_PAGE` or `[Next]`, or a plain `Next` that has the same id on every page."""
    tokens = re.findall(r"[^\W\d_]+", label.casefold())
    marked = bool(re.search(r"[_<>\[\]←→]", label))
    return (
        bool(NAVIGATION.intersection(tokens))
        and len(tokens) <= 3
        and (marked or (on_every_page and label[-1] not in ".,!?"))
    )


def word_areas(layouts: dict[Page, list[Layout]]) -> dict[Page, dict[int, str]]:
    """Each page's areas with their labels, less the buttons before and after the words."""
    pages = {page: _pooled(known) for page, known in layouts.items()}
    texts = {text for text, _ in pages}
    seen = Counter(area for labels in pages.values() for area in labels.items())
    ids = Counter(at for labels in pages.values() for at in labels)
    for labels in pages.values():
        for edge in (sorted(labels), sorted(labels, reverse=True)):
            for at in edge:
                label = labels.get(at, "")
                everywhere = seen[at, label] == ids[at] > len(pages) / 2 and len(pages) > 2 <= len(texts)
                if not _is_button(label, everywhere):
                    break
                del labels[at]
    return {page: labels for page, labels in pages.items() if labels}


def _pooled(layouts: list[Layout]) -> dict[int, str]:
    """The commonest layout, filled in from the others wherever the areas on both sides agree with it."""
    main, *others = layouts
    if not main.is_labelled:
        return {at: "" for layout in layouts for at in layout.labels if at > 0}
    labels = dict(main.labels)
    for layout in others:
        shared = sorted(layout.labels.keys() & main.labels.keys())
        for at in layout.labels.keys() - labels.keys():
            place = bisect(shared, at)
            if not main.conflicts({near: layout.labels[near] for near in shared[max(place - 1, 0) : place + 1]}):
                labels[at] = layout.labels[at]
    return {at: label for at, label in labels.items() if label or at > 0}


def recover(labels: dict[int, str], lowest: int, ids_count_words: bool) -> tuple[list[str | None], dict[int, Match]]:
    """A page's words, None where nobody fixated the area, and the words of each area.

    `lowest` is the id of a page's first word, unless this page's ids carry on from another's.
    """
    words: list[str | None] = []
    matches = {}
    previous = (lowest if min(labels) - lowest <= FEW_AREAS else min(labels)) - 1
    if ids_count_words and lowest > 0:
        previous = 0
    for at, label in sorted(labels.items()):
        unseen = at - previous - 1
        words += [None] * (unseen if unseen <= LONGEST_GAP else 0)
        parts: list[str | None] = [*repaired(label).split()] or [None]
        matches[at] = Match(len(words), len(words) + len(parts) - 1, "exact" if len(parts) == 1 else "joined")
        words += parts
        previous = at
    return words, matches


def from_characters(labels: dict[int, str]) -> tuple[list[str | None], dict[int, Match]] | None:
    """The words that character areas spell, if enough were fixated to trust that no unseen one is a space."""
    size = max(labels)
    if len(labels) < MOSTLY_SEEN * size:
        return None
    characters = [labels.get(at, UNSEEN) for at in range(1, size + 1)]
    groups = word_groups(characters, None)
    if groups is None or len(groups) < 2:
        return None
    matches = {at + 1: Match(word, word, "character") for word, group in enumerate(groups) for at in group}
    return [spelled(characters, group) for group in groups], matches


def words_table(pages: dict[Page, list[str | None]]) -> pl.DataFrame:
    rows = [(*page, at, word, True) for page, words in pages.items() for at, word in enumerate(words, 1)]
    schema = {"text": pl.String, "page": pl.Int64, "word_index": pl.Int64, "word": pl.String}
    return pl.DataFrame(rows, schema={**schema, "recovered": pl.Boolean}, orient="row")
