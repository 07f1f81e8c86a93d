"""The passages that simulated readers read, and their layout on the screen."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files

import polars as pl

from readgaze.text.sentences import sentence_numbers

LEFT, TOP, RIGHT = 100, 120, 1180
CHARACTER, LINE = 14, 70  # pixels


def _read(name: str) -> dict[str, list[str]]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def paragraphs() -> dict[str, str]:
    """Each page of the passages as a text of its own."""
    pages = _read("passages.toml").items()
    return {f"{name}-{page}": content for name, contents in pages for page, content in enumerate(contents, 1)}


def sentence_pairs() -> pl.DataFrame:
    simpler = _read("simpler.toml")
    words = lay_out(len(simpler))
    sentences = words.group_by("text", sentence_numbers(words), maintain_order=True).agg(pl.col("word").str.join(" "))
    simple = pl.Series([sentence for name in simpler for sentence in simpler[name]])
    return sentences.select(article="text", complex="word", simple=simple)


def lay_out(texts: int) -> pl.DataFrame:
    """The words of the first `texts` passages with their boxes. Beyond the last, passages come round again."""
    passages = _read("passages.toml")
    names = list(passages)
    laps = (divmod(number, len(names)) for number in range(texts))
    return placed(
        (names[at] + (f"-{lap + 1}" if lap else ""), page, content)
        for lap, at in laps
        for page, content in enumerate(passages[names[at]], 1)
    )


def placed(pages: Iterable[tuple[str, int, str]]) -> pl.DataFrame:
    """The words of each text, page and content, with their boxes."""
    rows = []
    for text, page, content in pages:
        left, top = LEFT, TOP
        for index, word in enumerate(content.split(), 1):
            width = CHARACTER * (len(word) + 1)
            if left + width > RIGHT:
                left, top = LEFT, top + LINE
            rows.append((text, page, index, word, left, top, left + width, top + LINE))
            left += width
    return pl.DataFrame(
        rows, schema=["text", "page", "word_index", "word", "left", "top", "right", "bottom"], orient="row"
    )
