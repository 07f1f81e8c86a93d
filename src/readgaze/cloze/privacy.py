"""Which columns and ids of participants may be written to files that others see."""

import re
from collections.abc import Iterable

import polars as pl

from readgaze.cloze.columns import BY_RESPONSE, FULL, IDENTIFYING, PREDICTABILITY, SOURCE
from readgaze.messages import Notes

PUBLIC_COLUMNS = {
    "words": [*PREDICTABILITY, SOURCE, "LM_Probability", "LM_Surprisal"],
    "responses": BY_RESPONSE,
    "full": FULL,
}
_FREQUENCY_COLUMN = re.compile(r"Freq_\w+_(fpm|log)")
# Names of columns that hold an id by which someone else knows the participant.
_EXTERNAL_ID_COLUMN = re.compile(
    r"(?i)worker|turk|prolific|\bsona\b|student.?(id|n[ou]|nr)|matr[ií](kel|cula)|mail|phone|passport|\b(cpf|ssn)\b|"
    r"(first|last|full|sur).?name"
)
_OTHER_PERSONAL_COLUMN = re.compile(
    r"(?i)latitude|longitude|post(al)?.?code|assignment|user.?agent|\b(dob|lat|lon|lng|gps|zip(code)?|plz|cep)\b"
)
_EXTERNAL_ID = re.compile(
    r"(?i:[0-9a-f]{24})"  # Prolific
    r"|(?<![^\W_])A[0-9A-Z]{9,20}(?![^\W_])"  # Mechanical Turk
    r"|\S@\S+\.\w"  # email address
    r"|^\d{1,3}(\.\d{1,3}){3}$"  # IP address
    r"|^\+\d[\d -]{7,}$"  # telephone number
)


def is_public_column(name: str, table_kind: str) -> bool:
    """Return whether `cloze norms` computes the column `name` of the table `table_kind`, a key of `PUBLIC_COLUMNS`."""
    return name in PUBLIC_COLUMNS[table_kind] or (table_kind == "words" and bool(_FREQUENCY_COLUMN.fullmatch(name)))


def is_personal_column(name: str) -> bool:
    """Return whether `name` suggests data that identifies a participant."""
    return any(
        pattern.search(_split_words(name)) for pattern in (IDENTIFYING, _EXTERNAL_ID_COLUMN, _OTHER_PERSONAL_COLUMN)
    )


def pseudonymize_ids(
    ids: pl.Series, prefix: str, other_columns: Iterable[pl.Series], replace_ids: bool | None, notes: Notes
) -> pl.Series:
    """Return `ids` as `prefix` and a number, in order of first appearance, or unchanged.

    With `replace_ids=None`, all are replaced if one has the form of an external id, or also occurs in one of
    `other_columns` whose name says that it holds such ids.
    """
    distinct_ids = ids.drop_nulls().unique(maintain_order=True)
    if replace_ids is None:
        replace_ids = any(map(_EXTERNAL_ID.search, distinct_ids)) or any(
            distinct_ids.is_in(column.cast(pl.String).implode()).any()
            for column in other_columns
            if _EXTERNAL_ID_COLUMN.search(_split_words(column.name))
        )
    if not replace_ids or distinct_ids.is_empty():
        return ids
    width = len(str(len(distinct_ids)))
    pseudonyms = [f"{prefix}{number:0{width}}" for number in range(1, len(distinct_ids) + 1)]
    notes.say(
        f"Replaced {ids.name} by {pseudonyms[0]} to {pseudonyms[-1]}, in order of first appearance, since the ids may "
        "identify people. --keep-ids keeps them."
    )
    return ids.replace(distinct_ids, pseudonyms)


def _split_words(name: str) -> str:
    """Return `WorkerId` and `Worker_Id` as `Worker Id`."""
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name)
