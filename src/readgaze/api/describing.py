"""`metrics`: a row of text metrics for each text."""

from collections.abc import Mapping, Sequence

import polars as pl

from readgaze.files import PathLike, paths_among, refuse_inputs
from readgaze.io.roles import Pairs
from readgaze.io.tables import Source
from readgaze.io.writing import table_path, write_table
from readgaze.materials.parsing import Parser
from readgaze.materials.selection.candidates import read_candidates
from readgaze.materials.selection.values import text_metrics
from readgaze.messages import Notes, ReadgazeError, count


def metrics(
    texts: Source | Mapping[str, str] | Sequence[str],
    *,
    language: str,
    pipeline: PathLike | None = None,
    column: Pairs = None,
    output: PathLike | None = None,
) -> pl.DataFrame:
    """A row per text: its id, genre and source, the 58 metrics of RastrOS, its own numbers, and its content."""
    notes, inputs = Notes(), paths_among([texts])
    if output is not None:
        refuse_inputs(table_path(output), inputs)
    found = read_candidates(texts, None, column, notes)
    if found.words is None:
        raise ReadgazeError(f"{found.name} has no `content` column. Name it with --column content=NAME.")
    values = text_metrics(found.words, Parser.of(language, pipeline, notes), notes)
    table = found.texts.select("text", "genre", "source").join(values, on="text", maintain_order="left")
    own = [name for name in found.given if name not in [*values.columns, *found.faults]]
    table = table.hstack(found.texts.select(*own, "content"))
    notes.say(f"Computed {values.width - 1} metrics for {count(table.height, 'text')}.")
    if output is not None:
        write_table(table, output, inputs)
    return table
