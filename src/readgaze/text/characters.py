"""Interest areas that hold one character each: grouping them into words, and finding them in a known text."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np

from readgaze.text.align import Match, repaired

BLANK = "_"  # some programs label the blanks so. A fixation on one is off the text
LONGEST_WORDS = 15  # on average; where groups come out longer, the script or the areas do not show word ends
FURTHEST_SHIFT = 400
STEP, JUMP = 0.6, 1.6  # what it costs for ids and characters to fall out of step by one, and by more


def _character(label: str) -> str:
    return repaired(label).strip() or " "


def _is_mark(character: str) -> bool:
    return bool(unicodedata.combining(character[0]))


def are_characters(labels: Iterable[str]) -> bool:
    lengths = [len(unicodedata.normalize("NFC", _character(label))) for label in labels if label]
    return len(lengths) > 1 and lengths.count(1) >= 0.9 * len(lengths)


def word_groups(labels: Sequence[str], boxes: np.ndarray | None) -> list[list[int]] | None:
    """The characters that make up each word, or None if nothing shows where words end.

    A space goes with the word after it. `boxes` has each character's left, top, right and bottom.
    """
    characters = [_character(label) for label in labels]
    spaced = characters.count(" ") + characters.count(BLANK) > len(characters) / (2 * LONGEST_WORDS)
    new_line, apart = np.zeros((2, len(characters)), np.bool_) if boxes is None else _breaks(characters, boxes)
    if not spaced and not apart.any():
        return None
    breaks = new_line if spaced else new_line | apart
    groups: list[list[int]] = []
    pending: list[int] = []  # the spaces since the last letter
    ended = True
    for at, character in enumerate(characters):
        if breaks[at] and pending and groups:  # spaces at the end of a line
            pending = []
        if character in (" ", BLANK):
            pending += [at] * (character == " ")
            ended = True
        elif ended or breaks[at]:
            groups.append([*pending, at])
            pending, ended = [], False
        else:
            groups[-1].append(at)
    return groups if groups and len(characters) <= LONGEST_WORDS * len(groups) else None


def spelled(labels: Sequence[str], group: Sequence[int]) -> str:
    return unicodedata.normalize("NFC", repaired("".join(labels[at].strip() for at in group)))


def _breaks(characters: list[str], boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a new line begins, and where within a line the boxes leave room for a space."""
    left, top, right, bottom = boxes.T
    middle, width = (top + bottom) / 2, right - left
    new_line = np.append(False, (middle[1:] > bottom[:-1]) | (middle[1:] < top[:-1]))
    gap = np.append(0, np.maximum(left[1:] - right[:-1], left[:-1] - right[1:]))
    apart = (gap > np.median(gap) + 0.2 * np.median(width)) & ~new_line
    return new_line, apart if apart.any() else _shared_spaces(characters, width, new_line) & ~new_line


def _shared_spaces(characters: list[str], width: np.ndarray, new_line: np.ndarray) -> np.ndarray:
    """Experiment Builder gives half of each space to the character before it, and half to the one after."""
    widths = defaultdict(list)
    for character, size in zip(characters, width, strict=True):
        widths[character].append(size)
    narrowest = {character: min(sizes) for character, sizes in widths.items()}
    # In a monospaced font, even a character that only ever stands beside a space has a known width.
    marks = np.array([_is_mark(character) for character in characters])
    usual = np.quantile(width if marks.all() else width[~marks], 0.2)
    monospaced = np.mean(np.abs(width - usual) <= 1) > 0.3 and np.mean((width < usual - 1) & ~marks) < 0.05
    extra = width - ~marks * (usual if monospaced else np.array([narrowest[character] for character in characters]))
    wide = extra[extra > 0.12 * usual]
    starts = np.zeros(len(width), np.bool_)
    half = median(wide) if len(wide) else np.inf
    for at in range(len(width) - 1):
        margin = half if at == 0 or new_line[at] or starts[at] else 0  # what the character has on its other side
        starts[at + 1] = min(extra[at] - margin, extra[at + 1]) > 0.6 * half and not marks[at + 1]
    return starts


def align_characters(areas: Sequence[tuple[int, str]], words: Sequence[str]) -> dict[int, Match]:
    """Map (id, character) pairs, in order of id, to words. The ids may count the spaces or leave them out."""
    forms = dict.fromkeys(
        tuple(gap * (at > 0) + unicodedata.normalize(form, word) for at, word in enumerate(words))
        for gap in (" ", "")
        for form in ("NFC", "NFD")
    )
    return min((_best_shifts(areas, form) for form in forms), key=lambda found: found[0])[1]


def _best_shifts(areas: Sequence[tuple[int, str]], words: Sequence[str]) -> tuple[float, dict[int, Match]]:
    """The Viterbi path of how far each area's place in the text lies from its id, with its cost."""
    text = np.array([*map(ord, "".join(words)), -1])
    owner = np.repeat(np.arange(len(words)), [len(word) for word in words])
    shifts = np.arange(-FURTHEST_SHIFT, FURTHEST_SHIFT + 1)
    ids = np.array([area for area, _ in areas], np.int64)
    codes = [ord(_character(label).replace(BLANK, " ")[0]) for _, label in areas]
    cost, costs = np.minimum(np.abs(shifts) * STEP, JUMP) / 2 + np.abs(shifts) * 1e-6, []
    for area, code in zip(ids, codes, strict=True):
        beside = np.minimum(np.append(cost[1:], np.inf), np.append(np.inf, cost[:-1])) + STEP
        cost = np.minimum(np.minimum(cost, beside), cost.min() + JUMP)
        cost = cost + (text[np.clip(area - 1 + shifts, -1, len(text) - 1)] != code)
        costs.append(cost)
    matches, state = {}, int(cost.argmin())
    for at in reversed(range(len(areas))):
        moves = np.minimum(np.where(np.abs(shifts - shifts[state]) > 1, JUMP, STEP * (shifts != shifts[state])), JUMP)
        state = int((costs[at] + moves * (1 + 1e-9)).argmin())
        place = ids[at] - 1 + shifts[state]
        if 0 <= place < len(owner) and (areas[at][1] != BLANK or text[place] == ord(BLANK)):
            fits = text[place] == codes[at] or not areas[at][1].isalnum()
            matches[int(ids[at])] = Match(int(owner[place]), int(owner[place]), "character" if fits else "renamed")
    return float(cost.min()), dict(reversed(matches.items()))
