"""Scores from a report's own answers: an accuracy column, or an answer and its key, summed per text."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from readgaze.io import cells
from readgaze.io.missing_values import check_missing_codes
from readgaze.io.roles import Roles
from readgaze.io.tables import ROW, Table
from readgaze.messages import Notes, listing

ROLES = ["question", "accuracy", "answer", "key"]
NO_KEY = r"^-(1|9+)$"  # what experiment software stores for a screen with no right answer
TEXT = ["reader", "text"]


def has_answers(found: Roles) -> bool:
    return "accuracy" in found or {"answer", "key"} <= found.keys()


def _choice(table: Table, column: str) -> pl.Series:
    values = cells.text(table, column).str.to_lowercase().str.replace(r"^(-?\d+)[.,]0+$", "$1")
    return values.set(values.is_in([".", "undefined", "undefinednull"]).fill_null(False), None)


def check_accuracy_codes(table: Table, found: Roles, na_values: Sequence[str], notes: Notes) -> None:
    """Stop at an accuracy such as 99, which would be added to the score. A negative one means no question."""
    if "accuracy" in found:
        column = found["accuracy"][0]
        table = cells.with_truth_as_numbers(replace(table, cells=table.cells.select(ROW, column)), column)
        is_asked = (cells.numbers(table, column) >= 0).fill_null(False)
        check_missing_codes(replace(table, cells=table.cells.filter(is_asked)), column, True, na_values, notes)


def correctness(table: Table, found: Roles) -> pl.Series:
    """How right each row's answer is. It is empty where nothing was asked; no answer is a wrong one."""
    if "accuracy" in found:
        column = found["accuracy"][0]
        values = cells.numbers(cells.with_truth_as_numbers(table, column), column)
        values = values.set((values < 0).fill_null(False), None)
        if set(values.unique().drop_nulls()) == {1, 2}:
            problem = (
                f"{column} holds 1 and 2, so it is unclear which is right. Recode it as 1 for right and 0 for wrong."
            )
            raise table.error((values == 2).fill_null(False), problem)
        return values
    answer, key = _choice(table, found["answer"][0]), _choice(table, found["key"][0])
    no_key = key.str.contains(NO_KEY).fill_null(True) | key.is_in(["na", "n/a", "nan"]).fill_null(True)
    if set(key.drop_nulls()) == {"-1", "1"}:  # two buttons, since a key is not always the same
        no_key = key.is_null()
    given, keys = (set(values.filter(~no_key).unique().drop_nulls()) for values in (answer, key))
    if len(given) > 1 and len(keys) > 1 and given.isdisjoint(keys):
        raise table.error(
            ~no_key,
            f"the answers in {found['answer'][0]} ({listing(sorted(given), 4)}) and the keys in {found['key'][0]} "
            f"({listing(sorted(keys), 4)}) have no value in common. Give both the same codes.",
        )
    return answer.eq_missing(key).cast(pl.Float64).set(no_key, None)


def scores(answers: pl.DataFrame) -> pl.DataFrame:
    """Per reader and text, the sum and the share of right answers."""
    correct = pl.col("correct")
    totals = answers.drop_nulls("correct").group_by(TEXT, maintain_order=True)
    summed = totals.agg(score=correct.sum().cast(pl.Float64), share_correct=correct.mean())
    return summed.with_columns(cells.narrowed(summed["score"]))


def from_screens(screens: pl.DataFrame) -> list[pl.DataFrame]:
    """Response levels from one row per screen: its keys, `correct`, `is_question` and `wanted`."""
    answers = screens.drop_nulls([*TEXT, "correct"])
    if answers["is_question"].any():  # on a reading screen, the variable holds a default or an old value
        answers = answers.filter("is_question")
    answers = answers.filter(pl.col("wanted") | ~pl.col("wanted").any().over(TEXT))
    if answers.is_empty():
        return []
    if "question" in answers.columns and not answers["question"].has_nulls():
        last = answers.unique([*TEXT, "question"], keep="last", maintain_order=True)
        return [scores(last), last.select(*TEXT, "question", cells.narrowed(last["correct"]))]
    if not answers["is_question"].any() and _repeats_one_value(answers):
        answers = answers.unique(TEXT, maintain_order=True)
    return [scores(answers)]


def of_kept_questions(screens: pl.DataFrame, asks: pl.Series, untracked: pl.Series) -> pl.DataFrame:
    """Each question screen of a recording is one answer, and so is an untracked trial beside them.

    A text that has none counts as in `from_screens`.
    """
    screens = screens.with_columns(is_question=asks & pl.col("correct").is_not_null())
    asked = pl.col("is_question") | (untracked & pl.col("is_question").any().over(TEXT))
    once = pl.struct(*TEXT, "correct").is_first_distinct() | (pl.col("correct").drop_nulls().n_unique().over(TEXT) > 1)
    screens = screens.with_columns(is_question=asked)
    return screens.filter(pl.col("is_question") | (~pl.col("is_question").any().over(TEXT) & once)).with_columns(
        is_question=True
    )


def _repeats_one_value(answers: pl.DataFrame) -> bool:
    """Whether each text's one result was merely copied to all its pages."""
    return answers.n_unique([*TEXT, "correct"]) == answers.n_unique(TEXT)
