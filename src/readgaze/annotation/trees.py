"""Dependency trees over tokens, for work on many texts that needs more than `parse` says about a word."""

from functools import partial

import polars as pl
from joblib import cpu_count

from readgaze.annotation.cache import by_text, in_parts
from readgaze.annotation.clitics import without_clitics
from readgaze.annotation.parsing import with_voice
from readgaze.annotation.pipelines import Pipeline
from readgaze.annotation.tokens import syntax_only
from readgaze.processes import end_processes, in_processes

FIELDS = ["token", "lemma", "pos", "morphology", "dependency", "to_head", "opens", "is_word", "passive", "agent"]
MOST_WORKERS = 3  # each holds a pipeline of half a gigabyte
LEAST_SHARED = 40_000  # words; for fewer, starting the workers costs more than they save


def trees(pipeline: Pipeline, words: pl.DataFrame) -> pl.DataFrame:
    """A row per token of the words, which have `text`, `word` and `opens`. `word` and `head` are row numbers."""
    workers = 1

    def work(new: pl.DataFrame) -> pl.DataFrame:
        nonlocal workers
        workers = min(cpu_count(), MOST_WORKERS) if new.height >= LEAST_SHARED else workers
        calls = [partial(_by_word, pipeline, share) for share in in_parts(new, new.height // workers + 1)]
        done = dict(in_processes(calls, workers, "Run the command again: what was parsed is kept."))
        return pl.concat(done[at] for at in range(len(calls)))

    found = by_text("trees", pipeline, words.select("text", "word", "opens"), work)
    if workers > 1:
        end_processes()
    tokens = found.with_columns(words["text"]).with_row_index("word").explode(FIELDS)
    return tokens.with_columns(head=pl.int_range(pl.len()) + pl.col("to_head")).drop("to_head")


def _by_word(pipeline: Pipeline, words: pl.DataFrame) -> pl.DataFrame:
    nlp = pipeline.load()
    tokens = with_voice(without_clitics(nlp, syntax_only(nlp, words)))
    tokens = tokens.with_columns(to_head=pl.col("head") - pl.int_range(pl.len()))
    return tokens.group_by("word", maintain_order=True).agg(FIELDS).drop("word")
