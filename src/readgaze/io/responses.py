"""Sheets of outcomes and covariates, at any level, and trial reports that hold answers."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from readgaze.io import answers, cells, roles, screens
from readgaze.io.fixations import answer_screens, text_ids
from readgaze.io.matching import respelled, with_study_texts
from readgaze.io.missing_values import apply_na_values
from readgaze.io.outcomes import parse_outcome, title
from readgaze.io.roles import RoleFinder, Roles
from readgaze.io.shapes import answers_in_columns, long_form
from readgaze.io.tables import ROW, Table
from readgaze.messages import Notes, ReadgazeError, listing
from readgaze.study import RESPONSE_KEYS, keys_of

KEY_ROLES = ["reader", "text", "page", "item", "condition", "question"]


def read_responses(
    table: Table, finder: RoleFinder, trials: pl.DataFrame, na_values: Sequence[str], notes: Notes
) -> tuple[list[pl.DataFrame], list[pl.DataFrame]]:
    """The levels that the file gives, and those that are summed up from its answers."""
    finder = finder.for_side_table(table)
    found = finder.find(table, [*KEY_ROLES, "session", "trial", *answers.ROLES[1:]])
    if "reader" not in found:
        raise roles.missing(table, "reader", found, trials["reader"])
    id_columns = [column for role in [*KEY_ROLES, "session", "trial"] for column in found.get(role, [])]
    table = apply_na_values(table, na_values, id_columns, [], notes)
    table = cells.drop_totals_row(table, found["reader"], set(trials["reader"]), notes)
    wide_columns = table.columns
    table, found = long_form(table, found, trials, notes)
    if "score" not in wide_columns:  # --na-value score=VALUE also names the column that a wide sheet becomes
        table = apply_na_values(table, [value for value in na_values if value.startswith("score=")], [], [], notes)
    if finder.is_named("key", table) or finder.is_named("answer", table):
        found.pop("accuracy", None)
    table = cells.with_ids(table, found, ["reader", "text" if "text" in found else "item"], notes)
    marks = screens.find_question_marks(table, found, found["reader"] + found.get("question", []))
    if _is_trial_report(table, found, marks):
        roles.report("Answers", table, found, notes)
        answers.check_accuracy_codes(table, found, na_values, notes)
        return [], answers.from_screens(_matched(answer_screens(table, found, marks, []), table, trials, notes))
    return _from_sheet(table, found, trials, na_values, notes)


def _is_trial_report(table: Table, found: Roles, marks: list[screens.Marks]) -> bool:
    """Whether rows are screens or single answers, which have no keys of their own."""
    if not answers.has_answers(found):
        return False
    keys = [column for role in KEY_ROLES for column in found.get(role, [])]
    repeated = table.cells.select(keys).is_duplicated()
    if any(mark.follows_reading for mark in marks) or ("trial" in found and repeated.any()):
        return True
    return 2 * repeated.sum() > len(repeated)


def _from_sheet(
    table: Table, found: Roles, trials: pl.DataFrame, na_values: Sequence[str], notes: Notes
) -> tuple[list[pl.DataFrame], list[pl.DataFrame]]:
    keys = {role: found[role] for role in KEY_ROLES if role in found}
    if "text" in keys:  # they are then covariates, and the trials have them already
        keys = {role: columns for role, columns in keys.items() if role not in ("item", "condition")}
    roles.report("Responses", table, keys, notes)
    columns = {"reader": cells.ids(table, keys["reader"])}
    if keys.keys() & {"text", "item"}:
        columns["text"] = text_ids(table, keys)
    if "page" in keys:
        columns["page"] = cells.pages(table, keys)
    if "question" in keys:
        columns["question"] = cells.ids(table, keys["question"])
    outcomes = [name for name in roles.unused(table, keys) if name not in RESPONSE_KEYS]
    if not outcomes:
        raise ReadgazeError(f"{table.name} has only {listing(table.columns)}. Add a column of outcomes.")
    sheet = table.cells.select(ROW, **columns).with_columns(
        parse_outcome(table, name, len(outcomes) == 1, na_values, notes).alias(title(name)) for name in outcomes
    )
    if "accuracy" not in found and answers.has_answers(found) and "correct" not in sheet.columns:
        sheet = sheet.with_columns(correct=cells.narrowed(answers.correctness(table, found)))
        found = found | {"accuracy": ["correct"]}
    elif "accuracy" in found and columns.keys() & {"page", "question"}:
        answers.check_accuracy_codes(table, found, na_values, notes)
        sheet = sheet.with_columns(cells.narrowed(answers.correctness(table, found)).alias(title(found["accuracy"][0])))
    levels = _levels(replace(table, cells=_matched(sheet, table, trials, notes)), notes)
    return levels, _summed(levels[-1], title(found["accuracy"][0]) if "accuracy" in found else "")


def _summed(finest: pl.DataFrame, accuracy: str) -> list[pl.DataFrame]:
    """The scores that a sheet's single answers add up to."""
    keys = keys_of(finest)
    if len(keys) > 2 and accuracy in finest.columns:
        return [answers.scores(finest.select(*answers.TEXT, correct=accuracy))]
    asked = answers_in_columns(finest, keys) if keys == answers.TEXT else None
    return [] if asked is None else [answers.scores(asked), asked]


def _matched(sheet: pl.DataFrame, table: Table, trials: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    sheet = sheet.with_columns(respelled(sheet["reader"], set(trials["reader"]), table.name, notes))
    return with_study_texts(sheet, trials, table.name, notes) if "text" in sheet.columns else sheet


def _levels(sheet: Table, notes: Notes) -> list[pl.DataFrame]:
    """The sheet by level, coarsest first. Rows with no question or page are about the whole text."""
    keys = keys_of(sheet.cells)
    levels = []
    present = [pl.col(key).is_not_null().alias(f"has {key}") for key in keys]
    for has, rows in sheet.cells.group_by(present, maintain_order=True):
        rows = rows.drop(key for key, given in zip(keys, has, strict=True) if not given)
        if rows.height < sheet.cells.height:
            rows = rows.select(column for column in rows if column.is_not_null().any())
        levels.append(_once_each(replace(sheet, cells=rows), notes))
    return sorted(levels, key=lambda level: len(keys_of(level)))


def _once_each(sheet: Table, notes: Notes) -> pl.DataFrame:
    keys = keys_of(sheet.cells)
    sheet = sheet.drop(
        sheet.cells.select(~pl.struct(sheet.columns).is_first_distinct()).to_series(), "repeating an earlier one", notes
    )
    again = sheet.cells.select(~pl.struct(keys).is_first_distinct()).to_series()
    if again.any():
        who = ", ".join(
            f"{key} '{value}'" for key, value in sheet.cells.filter(again).select(keys).row(0, named=True).items()
        )
        raise sheet.error(
            again,
            f"{who} has other values in an earlier row. Keep one row, or name the column that tells them "
            f"apart with --column {'question' if 'text' in keys else 'text'}=NAME.",
        )
    return sheet.cells.drop(ROW)
