"""Checking what a participant typed."""

import math
import re
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import BaseModel, Field

from readgaze.cloze.server.settings import Question, Settings

LONGEST_RESPONSE = 100  # characters
LONGEST_FIELD = 1_000

Milliseconds = Annotated[float, Field(ge=0, le=1e10)] | None  # None if typing began before the gap appeared


class Answer(BaseModel):
    place: Annotated[int, Field(ge=0, le=10**6)]
    word: Annotated[int, Field(ge=1, le=10**6)]
    response: Annotated[str, Field(max_length=LONGEST_RESPONSE)]
    start_ms: Milliseconds
    typing_ms: Milliseconds


def one_line(typed: str) -> str:
    """Accents in one form, and nothing that could break a row or steer a terminal."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", normalize("NFC", typed)).split())


def consent_questions(settings: Settings, words: dict[str, Any]) -> list[Question]:
    asked = {"name": settings.ask_name, "document": settings.ask_document}
    return [Question(name=name, label=words[name], required=True) for name in asked if asked[name]]


def checked(
    questions: list[Question], form: dict[str, str], words: dict[str, Any]
) -> tuple[dict[str, str], dict[str, str]]:
    """The answers that were given, and what is wrong with any, by question."""
    values, faults = {}, {}
    for question in questions:
        if value := one_line(form.get(question.name, "")):
            values[question.name] = value.replace(",", ".") if question.kind == "number" else value
        if fault := _fault(question, values.get(question.name, ""), words):
            faults[question.name] = fault
    return values, faults


def _fault(question: Question, value: str, words: dict[str, Any]) -> str | None:
    if not value:
        return words["required"] if question.required else None
    if question.kind == "choice":
        return None if value in map(one_line, question.choices) else words["required"]
    if len(value) > LONGEST_FIELD:
        return str(words["too_long"])
    if question.kind == "text":
        return None
    if not re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", value):
        return str(words["not_a_number"])
    low, high = -math.inf if question.min is None else question.min, math.inf if question.max is None else question.max
    bounds = {name: f"{bound:g}".replace("inf", "∞") for name, bound in (("low", low), ("high", high))}
    return None if low <= float(value) <= high else words["out_of_range"].format(**bounds)
