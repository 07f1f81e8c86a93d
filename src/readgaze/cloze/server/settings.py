"""settings.toml: what a researcher may set, and what is said when a setting is wrong."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from readgaze.cloze.columns import EXPORTED, PERSONAL_EXPORT
from readgaze.io.decoding import decode_text, read_bytes
from readgaze.io.names import plain
from readgaze.messages import Notes, ReadgazeError
from readgaze.text.lexical import language_code

FORMAT_VERSION = 1
MOST_QUESTIONS = 100


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


class Question(_Part):
    name: Annotated[str, Field(min_length=1, max_length=64)]
    label: Annotated[str, Field(min_length=1)]
    kind: Literal["text", "number", "choice"] = "text"
    choices: list[Annotated[str, Field(min_length=1)]] = []
    min: float | None = None
    max: float | None = None
    required: bool = False
    personal: bool | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if (self.kind == "choice") != bool(self.choices):
            raise ValueError('kind = "choice" and a list of choices go together')
        if not re.fullmatch(r"[^\W\d_][\w -]*", self.name):
            raise ValueError("a name starts with a letter, and has only letters, digits, spaces, - and _")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self

    @property
    def is_personal(self) -> bool:
        """Unless the researcher has decided, it is if a name or an account number could be typed."""
        bounded = self.kind == "choice" or (self.kind == "number" and self.max is not None)
        return not bounded if self.personal is None else self.personal


class Ending(_Part):
    completion_code: str = ""
    return_url: str = ""
    require_id: bool | None = None  # None selects the default of `Entry.requires_id`

    @field_validator("return_url")
    @classmethod
    def _is_web_address(cls, address: str) -> str:
        if address and not re.fullmatch(r"https?://[^\s/{]+(/\S*)?", address):
            raise ValueError("it must be an address that starts with https://")
        if unknown := re.search(r"\{(?!(code|id)\}).*?\}", address):
            raise ValueError(f"{unknown[0]} would not be filled in; there are {{code}} and {{id}}")
        return address


class Settings(Ending):
    format_version: int
    title: str
    language: str
    page_language: Literal["en", "de", "pt"]
    contact: str = ""
    instructions: str = ""
    practice: str = ""
    paragraphs: Annotated[int, Field(ge=1)] = 5
    hold_minutes: Annotated[float, Field(gt=0)] = 10
    ask_name: bool = True
    ask_document: bool = False
    id_parameters: list[str] = []
    sites: dict[Annotated[str, Field(min_length=1)], Ending] = {}
    questions: Annotated[list[Question], Field(max_length=MOST_QUESTIONS)] = []

    @field_validator("language")
    @classmethod
    def _is_code(cls, language: str) -> str:
        return language_code(language, Notes()) or ""

    @field_validator("questions")
    @classmethod
    def _have_own_names(cls, questions: list[Question]) -> list[Question]:
        taken = {plain(name) for name in [*EXPORTED, *PERSONAL_EXPORT]}
        for question in questions:
            if plain(question.name) in taken:
                raise ValueError(f"the name '{question.name}' is taken, by another question or a column of the export")
            taken.add(plain(question.name))
        return questions

    @property
    def personal_names(self) -> list[str]:
        return [question.name for question in self.questions if question.is_personal]

    def ending(self, site: str) -> Ending:
        own = self.sites.get(site, Ending())
        return Ending(
            completion_code=own.completion_code or self.completion_code,
            return_url=own.return_url or self.return_url,
            require_id=self.require_id if own.require_id is None else own.require_id,
        )


def read_settings(path: Path) -> Settings:
    try:
        # Floats stay strings until validation, so an unquoted code such as 123E45 keeps its spelling.
        given = tomllib.loads(decode_text(read_bytes(path), path), parse_float=str)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ReadgazeError(
            f"{path}: {error}. Text goes in straight quotes on one line, true and false are in lower case, each "
            "question starts with [[questions]], and each site is listed once."
        ) from None
    if isinstance(version := given.get("format_version"), int) and version > FORMAT_VERSION:
        raise ReadgazeError(
            f"{path} has format version {version}, and this readgaze reads up to {FORMAT_VERSION}. Upgrade readgaze."
        )
    try:
        settings = Settings.model_validate(given)
    except ValidationError as error:
        unknown_first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise ReadgazeError(f"{path}: {_explained(unknown_first)}") from None
    if not settings.id_parameters and any(settings.ending(site).require_id for site in settings.sites or [""]):
        raise ReadgazeError(f"{path}: require_id is true, but id_parameters is empty. List the id's parameter there.")
    return settings


def _explained(fault: Any) -> str:
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    place, name = re.sub(r"^questions (?=\d)", "question ", place), str(fault["loc"][-1])
    if fault["type"] == "missing":
        return f"{place} is missing. Add a line for it."
    if fault["type"] != "extra_forbidden":
        return f"{place}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}. Correct it."
    if name in Settings.model_fields:
        return f"{name} stands below a line in [brackets], and so belongs to that. Move it above the first of them."
    parts: dict[str, type[_Part]] = {"questions": Question, "sites": Ending}
    known = list(parts.get(fault["loc"][0], Settings).model_fields)
    close = difflib.get_close_matches(name, known, n=1)
    return f"{place} is no setting. " + (f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known)}.")
