"""Sequence alignment of a page's interest areas to its words.

A fixation report names only the areas that someone looked at, so the sequence has gaps. Each label is
looked up in the page's letters, which finds whole words, parts of a word and runs of words alike. A
beam search then chains the matches that agree best with the order and spacing of the area ids.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

Kind = Literal["exact", "garbled", "split", "joined", "renamed", "character"]

GENERIC = re.compile(r"(?i)(ia|aoi|roi|w|word|area|region)?[\W_]*\d+|\w*interest_?area\W*\d*")

# Costs are relative to leaving an area without a word.
UNMATCHED = 1.0
MATCH_COST: dict[Kind, float] = {"exact": 0.0, "garbled": 0.05, "joined": 0.1, "split": 0.25}
SHIFT = 0.4  # ids and words fall out of step
SHIFT_PER_WORD = 0.05
LARGEST_SHIFT = 1.5
TIE_BREAK = 0.002  # among equals, prefer the offset that the other pages have
SIMILAR = 65  # RapidFuzz ratio from which a label may be a garbled word
BEAM_WIDTH = 24
BEAM_MARGIN = 4.0


class Match(NamedTuple):
    """The words, counted from 0, that one area covers."""

    first: int
    last: int
    kind: Kind
    cost: float = 0.0
    starts_word: bool = True
    ends_word: bool = True


class _Chain(NamedTuple):
    cost: float
    area: int = 0
    match: Match | None = None
    before: _Chain | None = None


def are_words(labels: Iterable[str]) -> bool:
    """Whether labels name words, and not merely their areas, as `IA_12` or `RECTANGLE_INTERESTAREA` do."""
    worded = [bool(label) and not GENERIC.fullmatch(label) for label in labels]
    return sum(worded) > 0.2 * len(worded)


@lru_cache(maxsize=100_000)
def repaired(label: str) -> str:
    """The label with wrongly decoded characters restored."""
    if label.isascii():
        return label
    import ftfy

    return ftfy.fix_text(label, uncurl_quotes=False, unescape_html=False)


@lru_cache(maxsize=100_000)
def letters(word: str) -> str:
    """What survives garbling: letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", repaired(word).casefold())))


class _Page:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.keys = [letters(word) for word in words]
        self.letters = "".join(self.keys)
        self.starts = [0, *accumulate(map(len, self.keys))]

    def matches(self, label: str) -> list[Match]:
        key = letters(label)
        if not key:
            return [Match(at, at, "exact") for at, word in enumerate(self.words) if word == repaired(label)]
        found = list(self._occurrences(label, key))
        # A label that ends in a hyphen is whole once it begins a word, however much it resembles another.
        if any(match.starts_word and (match.ends_word or label.endswith("-")) for match in found):
            return found
        similar = process.extract(key, self.keys, scorer=fuzz.ratio, score_cutoff=SIMILAR, limit=None)
        return found + [Match(at, at, "garbled", 0.3 + (100 - score) / 100) for _, score, at in similar]

    def _occurrences(self, label: str, key: str) -> Iterator[Match]:
        start = self.letters.find(key)
        while start >= 0:
            end = start + len(key)
            first, last = bisect_right(self.starts, start) - 1, bisect_right(self.starts, end - 1) - 1
            starts_word, ends_word = start == self.starts[first], end == self.starts[last + 1]
            if first == last or starts_word or ends_word:
                first -= starts_word and self._holds_sign(label, first, -1)
                last += ends_word and self._holds_sign(label, last, 1)
                whole = starts_word and ends_word
                kind: Kind = "exact" if label == self.words[first] else "garbled"
                kind = "joined" if first < last else kind if whole else "split"
                yield Match(first, last, kind, MATCH_COST[kind if whole else "split"], starts_word, ends_word)
            start = self.letters.find(key, start + 1)

    def _holds_sign(self, label: str, at: int, side: int) -> bool:
        """Whether the label takes in a neighbour with no letters, such as a dash or an ampersand."""
        if not 0 <= at + side < len(self.words) or self.keys[at + side] or not self.words[at + side]:
            return False
        has = str.startswith if side < 0 else str.endswith
        return has(repaired(label), self.words[at + side]) and not has(self.words[at], self.words[at + side])


def _step_cost(chain: _Chain, area: int, match: Match, offset: int) -> float | None:
    """What it costs to add a match to a chain, or None if that would go backwards."""
    before = chain.match
    if before is None:
        return min(TIE_BREAK * abs(area - offset - 1 - match.first), SHIFT)
    unseen_areas, words_between = area - chain.area - 1, match.first - before.last - 1
    cut_ends = (not before.ends_word) + (not match.starts_word)
    if words_between == -1 and cut_ends == 2:
        return SHIFT_PER_WORD * unseen_areas
    if words_between < 0:
        return None
    # The rest of a split word is in an area that nobody fixated.
    shift = abs(words_between + cut_ends - unseen_areas)
    return min(SHIFT + SHIFT_PER_WORD * shift, LARGEST_SHIFT) if shift else 0.0


def _in_step(areas: Sequence[tuple[int, str]], page: _Page, offset: int) -> dict[int, Match] | None:
    """The chain that costs nothing, which most pages have. It spares them the search."""
    matched = {}
    for area, label in areas:
        at = area - offset - 1
        if 0 <= at < len(page.words) and page.keys[at] == letters(label):
            matched[area] = Match(at, at, "exact" if label == page.words[at] else "garbled")
        elif 0 <= at < len(page.words) or letters(label) in page.letters:
            return None
    return matched


def _best_chain(areas: Sequence[tuple[int, str]], page: _Page, offset: int) -> dict[int, Match]:
    beam = [_Chain(0.0)]
    for area, label in areas:
        grown = [chain._replace(cost=chain.cost + UNMATCHED) for chain in beam]
        for match in page.matches(label):
            steps = ((chain, _step_cost(chain, area, match, offset)) for chain in beam)
            options = [(chain.cost + cost + match.cost, chain) for chain, cost in steps if cost is not None]
            if options:
                cost, before = min(options, key=lambda option: option[0])
                grown.append(_Chain(cost, area, match, before))
        grown.sort(key=lambda chain: chain.cost)
        beam = [chain for chain in grown[:BEAM_WIDTH] if chain.cost <= grown[0].cost + BEAM_MARGIN]
    matched: dict[int, Match] = {}
    link: _Chain | None = beam[0]
    while link and link.match:
        matched[link.area] = link.match
        link = link.before
    return dict(reversed(matched.items()))


def _by_position(area: int, ids: list[int], matched: dict[int, Match], page: _Page) -> Match | None:
    """The word of an area whose label says nothing, if its neighbours leave one free for it."""
    after = bisect_right(ids, area)
    left, right = ids[after - 1] if after else None, ids[after] if after < len(ids) else None
    low = matched[left].last + 1 if left is not None else 0
    high = matched[right].first if right is not None else len(page.words)
    if left is not None:
        word = low + (area - left - 1) - (not matched[left].ends_word)
        if right is not None and low < high:
            word = min(word, high - 1)
    elif right is not None:
        word = high - (right - area)
    else:
        return None
    return Match(word, word, "renamed") if low <= word < high else None


def align(areas: Sequence[tuple[int, str]], words: Sequence[str], offset: int = 0) -> dict[int, Match]:
    """Map (id, label) pairs, in order of id, to words. An area that is no word is left out.

    `offset` is how far the ids are thought to run ahead of the words. It only breaks ties.
    """
    page = _Page(words)
    matched = _in_step(areas, page, offset) or _best_chain(areas, page, offset)
    ids = list(matched)
    rest = {area: _by_position(area, ids, matched, page) for area, _ in areas if area not in matched}
    return matched | {area: match for area, match in rest.items() if match}
