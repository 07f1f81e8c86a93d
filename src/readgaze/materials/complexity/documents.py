"""Cutting documents into sentences."""

import polars as pl

from readgaze.materials.parsing import Parser
from readgaze.text.lexical import ALPHANUMERIC


def sentences_of(words: pl.DataFrame, parser: Parser) -> pl.DataFrame:
    """`text`, `paragraph`, `sentence` and `content`, cut where the parser and `annotate` cut."""
    running = parser.running(words)
    opens = parser.parse_trees(running).group_by("word", maintain_order=True).agg(pl.col("opens").any())["opens"]
    paragraph = pl.col("paragraph").rle_id().over("text").cast(pl.Int64) + 1
    running = running.with_columns(paragraph=paragraph, sentence=opens.cum_sum())
    content = pl.col("word").str.join(" ").alias("content")
    found = running.group_by("text", "paragraph", "sentence", maintain_order=True).agg(content)
    return found.with_columns(
        sentence=pl.int_range(1, pl.len() + 1).over("text"), worded=pl.col("content").str.contains(ALPHANUMERIC)
    )
