"""Responses that look misspelt or random, for the researcher to judge. Nothing here changes a response."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from readgaze.cloze.columns import GAP
from readgaze.cloze.corrections import SCHEMA
from readgaze.messages import progress
from readgaze.text.align import letters
from readgaze.text.lexical import has_frequencies, look_up_frequencies

KNOWN_WORDS = 50_000
# On the Zipf scale. wordfreq counts the web's typing errors too, so being listed does not make a word.
RARE, DOUBTFUL = 2.0, 3.3
GAIN_IF_RARE, GAIN_IF_LONG, GAIN_IF_DOUBTFUL, GAIN_FOR_ACCENTS = 1.5, 1.8, 2.5, 1.0
GIVEN_BY_OTHERS, SAME_START, PER_EDIT = 2.0, 1.0, 3.5  # what a candidate's score gains and loses
LONG = 7  # letters
UNSEEN_TRIPLES = 0.25
KEY_ROWS = "qwertyuiop qwertzuiopü azertyuiop asdfghjklöä asdfghjklç qsdfghjklm zxcvbnm yxcvbnm abcdefgh"
BLOCK = 500


class _Speller:
    def __init__(self, language: str, of_texts: list[str]) -> None:
        import wordfreq

        self.words = list(dict.fromkeys([*wordfreq.top_n_list(language, KNOWN_WORDS), *of_texts]))
        self.listed, self.of_texts = wordfreq.get_frequency_dict(language), set(of_texts)

    def zipf(self, word: str) -> float:
        """The texts' own words are no errors, however rare."""
        listed = np.log10(self.listed.get(word.casefold(), 1e-9)) + 9
        return float(max(listed, DOUBTFUL) if word in self.of_texts else listed)

    @cached_property
    def by_letters(self) -> dict[str, str]:
        """The commonest word with these letters, whatever its accents and apostrophes."""
        umlauts = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
        return {letters(form): word for word in reversed(self.words) for form in (word, word.translate(umlauts))}

    @cached_property
    def triples(self) -> set[str]:
        return {triple for word in self.words for triple in _triples(word)}

    def with_accents(self, word: str) -> str | None:
        meant = self.by_letters.get(letters(word), word)
        return (
            meant if not meant.encode().isalpha() and self.zipf(meant) - self.zipf(word) >= GAIN_FOR_ACCENTS else None
        )

    def near(self, words: list[str]) -> Iterator[list[tuple[str, int]]]:
        """For each word, the known ones within an edit or two."""
        for start in progress(range(0, len(words), BLOCK), "Checking spelling"):
            block = words[start : start + BLOCK]
            edits = process.cdist(block, self.words, scorer=OSA.distance, score_cutoff=2, dtype=np.uint8, workers=-1)
            for word, row in zip(block, edits, strict=True):
                yield [(self.words[at], int(row[at])) for at in np.flatnonzero(row <= 1 + (len(word) >= LONG))]

    def meant(self, word: str, zipf: float, near: list[tuple[str, int]], of_others: set[str]) -> str | None:
        def plausible(other: str, edits: int) -> bool:
            gain = self.zipf(other) - zipf
            if zipf < RARE:
                # A rare plural is no misspelt singular.
                return gain >= GAIN_IF_RARE and word != f"{other}s" and (edits == 1 or _is_slip(word, other))
            if edits > 1 or len(word) >= LONG:  # few long words are one edit apart
                return edits == 1 and gain >= GAIN_IF_LONG and _sound_alike(word, other)
            return gain >= GAIN_IF_DOUBTFUL and (other in of_others or sorted(other) == sorted(word))

        scores = {
            other: self.zipf(other)
            + GIVEN_BY_OTHERS * (other in of_others)
            + SAME_START * (other[0] == word[0])
            - PER_EDIT * edits
            for other, edits in near
            if plausible(other, edits)
        }
        return max(scores, key=scores.__getitem__, default=None)

    def is_unpronounceable(self, word: str) -> bool:
        triples = _triples(word)
        return sum(triple not in self.triples for triple in triples) >= UNSEEN_TRIPLES * len(triples)


def _triples(word: str) -> list[str]:
    return [f" {word} "[at : at + 3] for at in range(len(word))]


def _is_slip(word: str, other: str) -> bool:
    """Two edits lead to many other words. Slips keep the start, and nearly the same letters."""
    return word[:2] == other[:2] and len(set(word) ^ set(other)) <= 2


def _sound_alike(word: str, other: str) -> bool:
    """The same consonants: "seperate" and "commited", but not "primate" for "private"."""
    first, second = (re.sub(r"(.)\1", r"\1", re.sub("[aeiouyh]", "", letters(one))) for one in (word, other))
    return first == second and word[-1] == other[-1]


def _is_keyboard_run(word: str) -> bool:
    along_a_row = word in KEY_ROWS or word[::-1] in KEY_ROWS or re.fullmatch("[asdfghjklçöä]{4,}", word)
    return len(word) > 2 and bool(along_a_row or re.fullmatch(r"(.{1,2})\1{2,}", word))


def suggest(answers: pl.DataFrame, words: pl.DataFrame, judged: pl.Series, language: str) -> pl.DataFrame:
    """`Response`, `Correction` and `Is_RANDOM`, and to help with judging, the `Count` and an `Example`."""
    table = pl.DataFrame(schema=SCHEMA)
    answers = answers.drop_nulls([*GAP, "first"]).filter(~pl.col("phrase").is_in(judged.implode()))
    given = answers.group_by(*GAP, "first", maintain_order=True).agg(pl.col("Response_Count").sum())
    if has_frequencies(language):
        open_ = given.filter(~pl.col("first").is_in(judged.implode()) & ~pl.col("first").str.contains(r"^\d"))
        table = _judge(
            open_, pl.concat([given.select(*GAP, "first"), words.select(*GAP, first="Word_Cleaned")]), words, language
        )
    before = [pl.col("Word").shift(steps).over("Text_ID") for steps in (4, 3, 2, 1)]
    contexts = words.select(*GAP, Example=pl.concat_str(*before, pl.lit("___"), separator=" ", ignore_nulls=True))
    seen = given.join(contexts, on=GAP, maintain_order="left").group_by(Response="first")
    table = table.join(seen.agg(Count=pl.col("Response_Count").sum(), Example=pl.col("Example").first()), on="Response")
    return table.sort(-pl.col("Is_RANDOM"), pl.col("Correction").is_null(), -pl.col("Count"), "Response")


def _judge(given: pl.DataFrame, at_gaps: pl.DataFrame, words: pl.DataFrame, language: str) -> pl.DataFrame:
    speller = _Speller(language, words["Word_Cleaned"].drop_nulls().unique(maintain_order=True).to_list())
    types = [word for word in given["first"].unique().sort() if word not in speller.of_texts]
    # Uncorrected, since a compound is spelled correctly if its parts are.
    zipfs = dict(zip(types, look_up_frequencies(types, language), strict=True))
    accented = {word: meant for word in types if (meant := speller.with_accents(word))}
    suspects = [word for word in types if zipfs[word] < DOUBTFUL and word not in accented]
    beside = given.filter(pl.col("first").is_in(suspects)).join(at_gaps, on=GAP).group_by("first").agg("first_right")
    of_others = dict(beside.rows())
    rows: list[tuple[str, str | None, int]] = [(word, meant, 0) for word, meant in accented.items()]
    for word, near in zip(suspects, speller.near(suspects), strict=True):
        if _is_keyboard_run(word) and (zipfs[word] < RARE or word in KEY_ROWS or len(set(word)) == 1):
            rows.append((word, None, 1))
        elif meant := speller.meant(word, zipfs[word], near, set(of_others[word])):
            rows.append((word, meant, 0))
        elif zipfs[word] < RARE and (odd := speller.is_unpronounceable(word)) | (zipfs[word] == 0):
            rows.append((word, None, int(odd)))
    return pl.DataFrame(rows, SCHEMA, orient="row")
