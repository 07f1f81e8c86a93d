"""Choosing the rows that are reading: the user's --where, and question screens found by their marks."""

import re
import shlex
from dataclasses import dataclass, replace

import polars as pl

from readgaze.io.columns import among, as_text, distinct
from readgaze.io.names import plain
from readgaze.io.roles import Pairs, Roles, columns_named, is_per_fixation, pairs
from readgaze.io.tables import SEGMENT, Table
from readgaze.messages import Notes, ReadgazeError, count, listing, shorten

# A mark is a short value such as `question`, `question-2` or `Comprehension question`.
_MARK = r"(?i)^(comprehension[\W_]?)?({})(s|n|screen|page|trial)?([\W\d_]\S{{0,40}}| \w+)?$"
_IMAGE = r"|^\S*[\W_]question[\W\d_]*(png|jpe?g|bmp)$"
QUESTION = _MARK.format("question|quest|quiz|frage|pergunta|questão|pregunta|vraag") + _IMAGE
# These mean a question screen only in a column whose other values mean reading.
WEAK_QUESTION = _MARK.format("q|qa|cq|mcq|answer|probe|response|rating|test|comprehension")
READING = _MARK.format(
    "r|t|read|reading|text|passage|story|stimulus|sentence|paragraph|page|lesen|leitura|texto|lectura"
)
FLAGS = {"isquestion", "questionscreen", "isquestionscreen"}
KIND_COLUMNS = {"type", "screen", "screentype", "trialtype", "pagetype", "phase", "task"}
MOST_MARKS = 5_000
MIN_FOLLOWING_SHARE = 0.9  # of the reader × text pairs with marked rows, that have unmarked rows too
MIN_SINGLE_BLOCK_SHARE = 0.8
MAX_SHARED_AREAS = 0.2  # the share of its labelled areas that another screen has in common with the text by chance


@dataclass(frozen=True)
class Condition:
    column: str
    values: tuple[str, ...]
    negated: bool

    def __str__(self) -> str:
        return f"--where {self.column}{'!=' if self.negated else '='}{' or '.join(self.values)}"

    def passes(self, table: Table) -> pl.Series:
        found = columns_named(table, self.column)
        if not found:
            names = listing((name for name in table.columns if name != SEGMENT), 40)
            raise ReadgazeError(f"{self}: {table.name} has no such column. It has {names}.")
        cells = table.cells[found[0]]
        values = distinct(cells).append(pl.Series([""]))
        wanted = _comparable(pl.Series(self.values, dtype=pl.String))
        pattern = "|".join(".*".join(map(pl.escape_regex, value.split("*"))) for value in wanted)
        hits = values.filter(_comparable(values).str.contains(f"(?s)^({pattern})$"))
        return (among(cells, hits) | (cells.is_null() & ("" in hits))) != self.negated


def _comparable(values: pl.Series) -> pl.Series:
    return values.str.normalize("NFKC").str.to_lowercase().str.replace(r"^(\d+)\.0+$", "$1")


def conditions(where: Pairs) -> list[Condition]:
    """Values given for one column are alternatives; conditions on different columns must all hold."""
    values: dict[str, list[str]] = {}
    for column, value in pairs(where, "--where", "COLUMN=VALUE or COLUMN!=VALUE"):
        values.setdefault(column, []).append(value)
    return [Condition(name.rstrip("! "), tuple(given), name.endswith("!")) for name, given in values.items()]


@dataclass(frozen=True)
class Marks:
    """The values by which one column marks question screens."""

    column: str
    values: list[str]
    others: list[str]
    certain: bool
    reason: str = ""
    follows_reading: bool = False  # each reader who has marked rows for a text also has others

    def rows(self, table: Table) -> pl.Series:
        return among(table.cells[self.column], self.values)


def _find_marks(table: Table, column: str, found: Roles) -> Marks | None:
    cells = table.cells[column]
    if cells.dtype.is_numeric() and plain(column) not in FLAGS:
        return None
    values = distinct(cells)
    if len(values) > MOST_MARKS:
        return None
    values = values.sort()
    forms = values.str.normalize("NFKC")
    if plain(column) in FLAGS:
        marks = _split_values(column, values, forms.str.contains(r"(?i)^(1(\.0)?|true|yes)$"))
        return marks and replace(marks, certain=True, follows_reading=bool(marks.others))
    is_reading, is_marked = forms.str.contains(READING), _match_question_words(column, forms)
    if not (is_marked | is_reading).all() and _changes_every_row(cells):
        return None
    if marks := _split_values(column, values, is_marked):
        return _weigh_evidence(table, marks, found) if is_reading.any() else marks
    # Another kind of screen beside each reading may be a question under any name.
    if plain(column) in KIND_COLUMNS:
        marks = _split_values(column, values, ~is_reading) if is_reading.any() else None
        return marks if marks and _follows_reading(table, marks, found) else None
    marks = _split_values(column, values, ~is_reading) if (is_reading & (forms.str.len_chars() > 1)).any() else None
    return marks if marks and _follows_reading(table, marks, found) and _forms_screens(table, marks, found) else None


def _forms_screens(table: Table, marks: Marks, found: Roles) -> bool:
    """Return whether the marked rows are one block in most trials that have them, unlike the fixations on a region."""
    keys = list(
        dict.fromkeys(name for role in ("reader", "text", "item", "page", "trial") for name in found.get(role, []))
    )
    is_marked = pl.col("__marked")
    trials = table.cells.select(*keys, __marked=marks.rows(table)).group_by(keys)
    blocks = trials.agg(__count=(is_marked & ~is_marked.shift(fill_value=False)).sum(), __size=is_marked.sum())
    blocks = blocks.filter(pl.col("__count") > 0)
    is_screen = (blocks["__count"] == 1) & (blocks["__size"] > 1)
    return marks.column not in keys and bool(is_screen.sum() >= MIN_SINGLE_BLOCK_SHARE * blocks.height)


def _match_question_words(column: str, values: pl.Series) -> pl.Series:
    is_question = values.str.contains(QUESTION)
    if values.str.contains(READING).any() and (is_question.any() or not _names_texts(column)):
        return is_question | values.str.contains(WEAK_QUESTION)
    if is_question.all():  # a file of questions alone, or else the name of the question asked in each trial
        return is_question & (plain(column) in KIND_COLUMNS)
    return is_question & (not plain(column).startswith("quest"))


def _weigh_evidence(table: Table, marks: Marks, found: Roles) -> Marks:
    """Return `marks` as certain if their rows can be neither a condition nor a second reading."""
    if not _follows_reading(table, marks, found):
        return marks
    is_explicit = pl.Series(marks.values).str.normalize("NFKC").str.contains(QUESTION).all()
    shared_areas = _measure_shared_areas(table, marks, found)
    if shared_areas is None:
        certain = is_explicit and not re.search("task|cond", plain(marks.column))
    else:
        certain = shared_areas <= MAX_SHARED_AREAS or (is_explicit and _is_screen_type(marks.column))
    return replace(marks, certain=certain, follows_reading=True)


def _is_screen_type(column: str) -> bool:
    return plain(column) in KIND_COLUMNS - {"phase", "task"}


def _split_values(column: str, values: pl.Series, is_marked: pl.Series) -> Marks | None:
    marked, others = values.filter(is_marked).to_list(), values.filter(~is_marked).to_list()
    return Marks(column, marked, others, certain=False) if marked else None


def _changes_every_row(cells: pl.Series) -> bool:
    """Return whether `cells` change as the fixated word does, and so cannot describe screens."""
    filled = cells.drop_nulls().to_physical()
    return 2 * filled.ne_missing(filled.shift()).sum() > len(filled)


def _follows_reading(table: Table, marks: Marks, found: Roles) -> bool:
    """Return whether a reader's marked rows come with unmarked rows of the same text, which a condition's do not."""
    text_columns = found.get("text") or [*found.get("item", []), *found.get("condition", [])]
    keys = list(dict.fromkeys([*found["reader"], *text_columns]))
    readings = table.cells.select(*keys, __marked=marks.rows(table)).group_by(keys)
    counts = readings.agg(__any=pl.col("__marked").any(), __all=pl.col("__marked").all()).filter("__any")
    return bool((~counts["__all"]).sum() >= MIN_FOLLOWING_SHARE * counts.height)


def _measure_shared_areas(table: Table, marks: Marks, found: Roles) -> float | None:
    """Return the share of the marked rows' labelled areas that the unmarked rows have too, or None without labels."""
    if "word" not in found:
        return None
    keys = list(
        dict.fromkeys(column for role in ("text", "item", "word_index", "word") for column in found.get(role, []))
    )
    areas = table.cells.select(*keys, __marked=marks.rows(table)).unique().cast(dict.fromkeys(keys, pl.String))
    areas = areas.filter(pl.col(found["word"][0]).str.contains(r"\p{L}"))
    marked, unmarked = areas.filter("__marked"), areas.filter(~pl.col("__marked"))
    if marked.is_empty() or unmarked.is_empty():
        return None
    return marked.join(unmarked, on=keys, how="semi").height / marked.height


def _names_texts(column: str) -> bool:
    """Whether values like `q` and `r` are more likely ids, conditions or keys than kinds of screen."""
    return not any(part in plain(column) for part in ("type", "screen", "phase", "task", "kind", "page"))


def find_question_marks(table: Table, found: Roles, skipped_columns: list[str]) -> list[Marks]:
    columns = [column for column in table.columns if column not in skipped_columns and not is_per_fixation(column)]
    return [marks for column in columns if (marks := _find_marks(table, column, found))]


def answer_marks(table: Table, column: str, trials: pl.DataFrame) -> list[Marks]:
    """Trials that hold an answer, where other trials of the same reading do not.

    They are question screens, or else last pages. `trials` has each row's `reader`, `text`, whether it
    is `answered` and whether it is `in_area`.
    """
    readings = trials.group_by("reader", "text").agg(some=pl.col("answered").any(), every=pl.col("answered").all())
    if (readings["some"] & ~readings["every"]).sum() * 2 <= readings["some"].sum():
        return []
    answered, in_area = trials["answered"], trials["in_area"]
    values = as_text(table.cells[column]).fill_null("")
    marked, others = (values.filter(rows).unique().sort().to_list() for rows in (answered, ~answered))
    certain = (in_area & ~answered).any() and not (in_area & answered).any()
    return [Marks(column, marked, others, certain, f"{column} is filled in only some of a text's trials")]


def every(table: Table, masks: list[pl.Series]) -> pl.Series:
    rows = pl.repeat(True, table.cells.height, eager=True)
    for mask in masks:
        rows &= mask
    return rows


def question_rows(table: Table, marks: list[Marks]) -> pl.Series:
    return ~every(table, [~found.rows(table) for found in marks if found.certain or found.follows_reading])


def reading_rows(table: Table, where: list[Condition], marks: list[Marks], pages: list[str], notes: Notes) -> pl.Series:
    """The rows that pass --where and are no question screens. What goes is counted."""
    keep = every(table, [])
    for condition in where:
        passing = keep & condition.passes(table)
        notes.say(f"  {condition} dropped {count(int((keep & ~passing).sum()), 'row')}")
        keep = passing
    requested = [keep & found.rows(table) for found in marks if _asked_for(found, table, where)]
    for found in sorted(marks, key=lambda found: (not found.certain, len(found.values))):
        questions = keep & found.rows(table)
        # Another column may mark the very rows that --where asks for.
        if not questions.any() or any((questions == (rows & keep)).all() for rows in requested):
            continue
        if not found.certain:
            raise _unclear(table, found)
        dropped = count(int(questions.sum()), "row")
        reason = (
            f"{found.reason}, which have no areas" if found.reason else f"{found.column} is {listing(found.values, 3)}"
        )
        notes.say(f"  dropped {dropped} on question screens ({reason})")
        keep &= ~questions
    _mention_kinds(table, keep, [*pages, *(condition.column for condition in where)], notes)
    return keep


def _asked_for(marks: Marks, table: Table, where: list[Condition]) -> bool:
    """Whether the user's --where names these very screens as wanted."""
    on_column = (c for c in where if not c.negated and marks.column in columns_named(table, c.column))
    return any((condition.passes(table) & marks.rows(table)).any() for condition in on_column)


def _unclear(table: Table, marks: Marks) -> ReadgazeError:
    def options(values: list[str], sign: str) -> str:
        return " ".join(f"--where {shlex.quote(f'{marks.column}{sign}{value}')}" for value in values)

    drop = options(marks.others, "=") if len(marks.others) < len(marks.values) else options(marks.values, "!=")
    reason = marks.reason or f"{marks.column} is '{marks.values[0]}'"
    return table.error(
        marks.rows(table),
        f"{reason}, which may mark question screens. To leave those rows out, add {shorten(drop, 300)}. "
        f"If they are reading, keep them with {options(['*'], '=')}.",
    )


def _mention_kinds(table: Table, keep: pl.Series, explained: list[str], notes: Notes) -> None:
    for column in table.columns:
        if plain(column) in KIND_COLUMNS - set(map(plain, explained)):
            kinds = distinct(table.cells[column].filter(keep)).sort()
            if len(kinds) > 1 and not kinds.str.contains(READING).all():
                notes.warn(
                    f"every {column} was taken as reading: {listing(kinds, 6)}. "
                    f"If some are question screens or practice, add --where {column}=VALUE."
                )
