"""The target words that a user marked in the words table, and their higher-frequency neighbours."""

import re

import polars as pl
from rapidfuzz.distance import OSA

from readgaze.io.names import plain
from readgaze.messages import ReadgazeError, count, listing, logger
from readgaze.study import PAGE
from readgaze.text.lexical import zipf_frequencies
from readgaze.text.neighbours import neighbour
from readgaze.text.typography import TEXT_REVISION

MARKS = ["target", "istarget", "targetword", "criticalword"]
NEIGHBOURS = ["neighbour", "neighbor", "hfn"]
YES = ["1", "true", "yes", "y", "t", "x", "target", "wahr", "ja", "verdadeiro", "sim"]
NO = ["", "0", "false", "no", "n", "f", "na", "falsch", "nein", "falso", "não"]
SIGNS = dict.fromkeys("*+✓✔", "1") | dict.fromkeys(["-1", "-1.0"], "0")


def _bare(cell: object) -> str:
    text = "" if cell is None else str(cell).strip().lower()
    return SIGNS.get(text) or re.sub(r"^[\W_]+|[\W_]+$|\.0$", "", text)


def _column(words: pl.DataFrame, names: list[str]) -> str | None:
    return next((column for name in names for column in words.columns if plain(column) == name), None)


def _by_word(words: list[str], marks: list[str]) -> list[int]:
    pairs = list(zip(words, marks, strict=True))
    if strange := [mark for word, mark in pairs if mark not in [word, *YES, *NO]]:
        raise ValueError(f"holds '{strange[0]}'. Mark a target with 1 or with the word itself")
    return [at for at, (_, mark) in enumerate(pairs) if mark not in NO]


def _by_text(words: list[str], cell: str, numbered: bool) -> list[int]:
    """A column of the texts has one value for many words: the targets, or their numbers in the text."""
    if numbered:
        numbers = re.split(r"[;\s]+", cell)
        if beyond := [number for number in numbers if not 1 <= int(number) <= len(words)]:
            raise ValueError(f"names the word '{beyond[0]}', and there are {len(words)}")
        return [int(number) - 1 for number in numbers]
    if cell in YES and cell not in words:
        raise ValueError("marks every word. Give it the target or its number, or rename it if it means another thing")
    places: list[int] = []
    for target in cell.split(";"):
        phrase = [_bare(part) for part in target.split()]
        starts = [at for at in range(len(words)) if words[at : at + len(phrase)] == phrase]
        if not starts:
            raise ValueError(f"names the word '{target.strip()}', which is not there. Put ; between several targets")
        if len(starts) > 1:
            raise ValueError(f"holds '{target}', which is there {len(starts)} times. Give each target's number, from 1")
        places += range(starts[0], starts[0] + len(phrase))
    return places


def _marked_rows(words: pl.DataFrame, column: str) -> list[int]:
    cells = words.select(*PAGE).with_row_index()
    cells = cells.with_columns(
        pl.Series(name, map(_bare, words[own]), pl.String) for name, own in (("word", "word"), ("mark", column))
    )
    used = set(cells["mark"]) - set(NO)
    numbered = used != {"1"} and all(re.fullmatch(r"\d+([;\s]+\d+)*", mark) for mark in used)
    whole = ((pl.n_unique("mark") == 1) & (pl.len() > 1)).over(PAGE) & ~pl.col("mark").is_in(NO)
    rows = set()
    for (text,), own in cells.with_columns(whole=whole).group_by("text", maintain_order=True):
        single, first = own.filter(~pl.col("whole")), own["index"][0]
        try:
            rows |= {single["index"][at] for at in _by_word(single["word"].to_list(), single["mark"].to_list())}
            for mark in own.filter("whole")["mark"].unique(maintain_order=True):
                among = own["word"].set(own["mark"] != mark, "").to_list()
                rows |= {first + at for at in _by_text(among, mark, numbered)}
        except ValueError as error:
            raise ReadgazeError(f"in text '{text}', the column `{column}` {error}.") from None
    return sorted(rows)


def _is_named(word: str, other: str) -> bool:
    """`none` is the neighbour of `nine`, and otherwise means that none is given."""
    return other not in [*NO, "none", "n/a", "nan", "null"] or (bool(other) and OSA.distance(word, other) == 1)


def find_targets(
    words: pl.DataFrame, properties: pl.DataFrame, language: str | None, revision: int = TEXT_REVISION
) -> pl.DataFrame:
    """A row per target, with its `row` in the words and the properties that it and its neighbour have."""
    mark, given = _column(words, MARKS), _column(words, NEIGHBOURS)
    marked = pl.Series("row", _marked_rows(words, mark) if mark else [], pl.Int64)
    own = [_bare(word) for word in words["word"].gather(marked)]
    named = map(_bare, words[given].gather(marked)) if given else [""] * len(own)
    others = [
        other if _is_named(word, other) else neighbour(word, language) for word, other in zip(own, named, strict=True)
    ]
    if own:
        pairs = (f"{word} → {other or 'none'}" for word, other in zip(own, others, strict=True))
        texts = count(words["text"].gather(marked).n_unique(), "text")
        logger.info("%s in %s, with their neighbours: %s", count(len(own), "target"), texts, listing(pairs, 4))
    found = pl.Series([other is not None for other in others], dtype=pl.Boolean)
    frequency = pl.when(found).then(zipf_frequencies([other or "" for other in others], language, revision))
    swapped = [other and sorted(word) == sorted(other) for word, other in zip(own, others, strict=True)]
    return marked.to_frame().with_columns(
        pl.Series("word", own, pl.String),
        pl.Series("neighbour", others, pl.String),
        *words.select(position=pl.col("word_index") / pl.len().over(PAGE))[marked],
        *properties.select(name for name in ("length", "frequency", "surprisal") if name in properties)[marked],
        has_neighbour=found,
        neighbour_frequency=frequency,
        # By one measure for both, since `frequency` may come from the user's own list.
        neighbour_advantage=frequency - zipf_frequencies(own, language, revision),
        transposed=pl.Series(swapped, dtype=pl.Boolean),
    )
