"""What one sentence has in place of the other's words. Only a model that sees both can know that."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl
from rapidfuzz.distance import Indel

from readgaze.materials.complexity.sentences import ORDINARY, Sentences

KIND = pl.when("is_word").then("pos").otherwise("form")
KINDS = ["NOUN", "PROPN", "VERB", "AUX", "ADJ", "ADV", "PRON", "ADP", "DET", "SCONJ", "CCONJ", ","]
SHORT = 3  # tokens; an edit up to this size replaces words, and a larger one restructures


class Side(NamedTuple):
    forms: list[str]
    lemmas: list[str]
    kinds: list[str]
    labels: list[str]
    zipf: list[float]
    ordinary: list[bool]


class Edit(NamedTuple):
    own: range
    other: range


def sides(sentences: Sentences) -> list[Side]:
    values = [pl.col("form"), pl.col("lemma"), KIND, pl.col("dependency"), pl.col("zipf"), ORDINARY]
    return [Side(*lists) for lists in zip(*(sentences.listed(value).to_list() for value in values), strict=True)]


def edits(own: Side, other: Side) -> list[Edit]:
    """The stretches of `own` that lie outside the longest sequence of tokens that the two share."""
    found, start, other_start = [], 0, 0
    for block in Indel.opcodes(own.forms, other.forms).as_matching_blocks():
        if block.a > start:
            found.append(Edit(range(start, block.a), range(other_start, block.b)))
        start, other_start = block.a + block.size, block.b + block.size
    return found


def patterns(own: Side, other: Side, found: list[Edit]) -> Iterator[str]:
    for here, there in found:
        place = "start" if here.start == 0 else "end" if here.stop >= len(own.forms) - 1 else "middle"
        change, kinds = "replaced" if there else "extra", [own.kinds[at] for at in here]
        others = [other.kinds[at] for at in there[:SHORT]]
        yield f"{change} {place} {min(len(here), SHORT + 1)}"
        yield f"{change} {place} from {kinds[0]}"
        yield f"{change} up to {kinds[-1]}"
        yield f"{change} from word {own.forms[here.start]}"
        yield f"{change} {kinds[0]} after {own.kinds[here.start - 1] if here.start else ''}"
        yield f"{' '.join(kinds[:SHORT])} for {' '.join(others)}"
        yield f"{place} {kinds[0]} for {''.join(others[:1])}"
        yield from {f"{change} role {own.labels[at]}" for at in here}
        if max(len(here), len(there)) <= SHORT:
            for lemma in (own.lemmas[at] for at in here):
                yield f"short {lemma}"
                yield from (f"{lemma} for {other.lemmas[at]}" for at in there)


def amounts(own: Side, other: Side, found: list[Edit]) -> list[float]:
    """NaN for what describes content words that the other side lacks, if there are none."""
    forms, lemmas, nan = set(other.forms), set(other.lemmas), float("nan")
    alone = [at for at, form in enumerate(own.forms) if form not in forms]
    content = [at for at in alone if own.ordinary[at] and own.lemmas[at] not in lemmas]
    zipf, kinds = [own.zipf[at] for at in content] or [nan], Counter(own.kinds[at] for at in alone)
    return [
        *(len(alone), len(alone) / len(own.forms), sum(len(own.forms[at]) for at in alone)),
        *(len(content), sum(zipf) / len(zipf), min(zipf), max(zipf)),
        sum(len(own.forms[at]) for at in content) / len(content) if content else nan,
        max((len(edit.own) for edit in found), default=0),
        sum(not edit.other for edit in found),
        sum(len(edit.own) for edit in found[:1] if edit.own.start == 0),
        sum(len(edit.own) for edit in found[-1:] if edit.own.stop == len(own.forms)),
        *(kinds[kind] for kind in KINDS),
    ]
