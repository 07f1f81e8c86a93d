"""Which word of its text each response is for. Numbers often drift where a dash was counted, or not."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.cloze.columns import GAP
from readgaze.cloze.spellings import cleaned
from readgaze.io.matching import respelled
from readgaze.messages import Notes, ReadgazeError, count, listing
from readgaze.text.align import Match, align, letters

FEWEST_FITTING = 0.5  # of a text's labelled positions; with fewer, it is another text
SPOILT = r"^\W*$|\d|^#|[?\ufffdÃÂ]\w|^(?:WAHR|FALSCH|VERDADEIRO|FALSO)$"  # another plain word is another text
# For responses that do not name their word. Scores are log odds.
GUESSED = 0.55  # the share of words that participants guess
LEAST_SHARE = 0.04  # of the responses to a gap; one in forty just types the previous word
NEARBY = 0.05  # the least chance that a word is given for a gap near its own
PER_SHARE = 3.0
REACH = 6  # words
SHIFT_COST = 10.0
NO_WORD_COST = 3.0
POSITION = ["Text_ID", "given", "label"]
CHANGES = {"Text_ID": pl.String, "given": pl.Int64, "label": pl.String, "number": pl.Int64, "word": pl.String}


class Gap(NamedTuple):
    given: int
    label: str | None
    guesses: list[str]
    shares: list[float]


def placed(answers: pl.DataFrame, words: pl.DataFrame, notes: Notes) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The answers with the text's own `Word_Number`, which is empty where none fits, and the positions that differ."""
    ids = respelled(answers["Text_ID"], words["Text_ID"].unique(), "The responses", notes, "the texts'")
    answers = answers.with_columns(ids).rename({"Word_Number": "given", "Word": "label"})
    texts = words.group_by("Text_ID", maintain_order=True).agg("Word", "Word_Cleaned")
    _check_ids(ids.unique(maintain_order=True), texts["Text_ID"], notes)
    gaps = _guesses(answers)
    of_text = gaps.sort("given", "label").partition_by("Text_ID", as_dict=True, include_key=False)
    usual = Counter(gaps["guess"].explode().to_list())
    chance = {word: times / (gaps.height + 20) for word, times in usual.items()}
    rows = []
    for text, shown, targets in (row for row in texts.rows() if row[:1] in of_text):
        own = [Gap(*row) for row in of_text[text,].rows()]
        labelled = 2 * sum(gap.label is not None for gap in own) > len(own)
        numbers = _by_labels(own, shown) if labelled else _by_guesses(own, targets, chance)
        for gap, number in zip(own, numbers, strict=True):
            fits = number is not None and targets[number - 1] is not None
            rows.append((text, *gap[:2], *((number, shown[number - 1]) if number and fits else (None, None))))
    found = pl.DataFrame(rows, CHANGES, orient="row")
    if not found["number"].count():
        raise ReadgazeError("The responses' words and word numbers fit none of the texts. Check --texts.")
    changes = _changes(found)
    _report(changes, notes)
    answers = answers.join(found.drop("word"), on=POSITION, how="left", nulls_equal=True, maintain_order="left")
    return answers.drop("given", "label").rename({"number": GAP[1]}), changes


def _guesses(answers: pl.DataFrame) -> pl.DataFrame:
    """For each position, its usual responses and their shares."""
    number, share = pl.col("Response_Count"), pl.col("share")
    counts = answers.group_by(*POSITION, "Response").agg(number.sum())
    counts = counts.group_by(*POSITION, guess=cleaned(pl.col("Response"))).agg(number.sum())
    counts = counts.with_columns(share=number / number.sum().over(POSITION))
    return counts.group_by(POSITION).agg(pl.col("guess", "share").filter(share >= LEAST_SHARE))


def _check_ids(theirs: pl.Series, ours: pl.Series, notes: Notes) -> None:
    unknown, unanswered = (a.filter(~a.is_in(b.implode())) for a, b in ((theirs, ours), (ours, theirs)))
    if len(unknown) == len(theirs):
        raise ReadgazeError(
            f"No Text_ID of the responses is among the texts. They have {listing(theirs, 5)}, and the texts "
            f"{listing(ours, 5)}. Use the same ids in both."
        )
    if len(unknown):
        notes.warn(f"the texts lack {listing(unknown)}, so those responses are left out.")
    if len(unanswered):
        notes.warn(f"no responses to {count(len(unanswered), 'text')}: {listing(unanswered)}.")


def _by_labels(gaps: list[Gap], words: list[str]) -> list[int | None]:
    keys = [letters(word) for word in words]

    def distance(gap: Gap) -> float:
        key = letters(gap.label or "")
        return min((abs(at - gap.given) for at, own in enumerate(keys, 1) if own == key), default=math.inf)

    # Where one number has several labels, the one that fits takes part in the alignment.
    groups = [list(group) for _, group in groupby(gaps, lambda gap: gap.given)]
    chief = {group[0].given: min(group, key=distance) if group[1:] else group[0] for group in groups}
    matches = align([(given, gap.label or "") for given, gap in chief.items()], words)
    sure = {given: m.first + 1 for given, m in matches.items() if _fits(chief[given].label or "", keys[m.first], m)}
    if len(sure) < FEWEST_FITTING * len(chief):
        return [None] * len(gaps)
    for given, match in matches.items():  # a label that a spreadsheet has spoilt, between two that fit
        around = [matches[near].kind for near in (given - 1, given + 1) if near in matches]
        if match.kind == "renamed" and "renamed" not in around and re.search(SPOILT, chief[given].label or ""):
            sure[given] = match.first + 1
    taken = set(sure.values())
    free = [(key, at) for at, key in enumerate(keys, 1) if at not in taken and at > 1]

    def number(gap: Gap) -> int | None:
        key = letters(gap.label or "")
        if gap.label is None or key == letters(chief[gap.given].label or ""):
            return sure.get(gap.given)
        places = [at for own, at in free if own == key]
        return places[0] if len(places) == 1 else None

    return [number(gap) for gap in gaps]


def _fits(label: str, key: str, match: Match) -> bool:
    """Garbling leaves odd characters. A plain word that only resembles the text's is another word."""
    other = match.kind == "garbled" and letters(label) != key and re.fullmatch(r"\W*[A-Za-z]+\W*", label)
    return match.starts_word and match.kind != "renamed" and not other


def _by_guesses(gaps: list[Gap], targets: Sequence[str | None], chance: dict[str, float]) -> list[int | None]:
    """Many words are guessed, so the responses themselves show where the numbers slip (Viterbi)."""
    shifts = np.array(sorted(range(-REACH, REACH + 1), key=abs))
    apart = np.abs(shifts[:, None] - shifts)
    moving = np.where(apart > 0, SHIFT_COST + apart, 0)

    def evidence(gap: Gap, number: int) -> float:
        if not 1 < number <= len(targets) or (target := targets[number - 1]) is None:
            return -NO_WORD_COST
        anywhere = min(max(chance.get(target, 0), NEARBY), GUESSED)
        if target not in gap.guesses:
            return math.log((1 - GUESSED) / (1 - anywhere))
        return math.log(GUESSED / anywhere) + PER_SHARE * gap.shares[gap.guesses.index(target)]

    best, came_from = -moving[0], []
    for gap in gaps:
        came_from.append((best - moving).argmax(1))
        best = (best - moving).max(1) + [evidence(gap, gap.given + shift) for shift in shifts]
    path = [int(best.argmax())]
    for back in came_from[:0:-1]:
        path.append(back[path[-1]])
    numbers = [gap.given + int(shifts[state]) for gap, state in zip(gaps, reversed(path), strict=True)]
    # Where the numbers ran ahead, two gaps claim one word. The earlier is its start.
    first = {number: gap.given for gap, number in reversed(list(zip(gaps, numbers, strict=True)))}
    return [
        n if 1 <= n <= len(targets) and first[n] == gap.given else None for gap, n in zip(gaps, numbers, strict=True)
    ]


def _changes(found: pl.DataFrame) -> pl.DataFrame:
    other = [bool(label and word) and letters(label) != letters(word) for label, word in found["label", "word"].rows()]
    change = (
        pl.when(pl.col("number").is_null())
        .then(pl.lit("left out"))
        .when(pl.col("number") != pl.col("given"))
        .then(pl.lit("moved"))
        .when(pl.lit(pl.Series(other)))
        .then(pl.lit("spelled differently"))
    )
    return found.with_columns(change=change).drop_nulls("change")


def _report(changes: pl.DataFrame, notes: Notes) -> None:
    remarks = {
        "moved": "numbered differently from the text, and realigned",
        "spelled differently": "in the right place, with the word spelled differently",
        "left out": "matching no word of the text, and left out",
    }
    for change, remark in remarks.items():
        if (rows := changes.filter(change=change)).height:
            texts = rows.group_by("Text_ID", maintain_order=True).agg(pl.len(), pl.col("given").min()).rows()
            where = listing((f"text {text} ({many} from word {first})" for text, many, first in texts), 6)
            notes.warn(f"{count(rows.height, 'position')} {remark}: {where}.")
