"""The participant's pages in each language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

PAGE_LANGUAGES = ["en", "de", "pt"]


@cache
def wording(language: str) -> dict[str, Any]:
    words: dict[str, Any] = tomllib.loads((files(__package__) / "wording.toml").read_text(encoding="utf-8"))[language]
    return words
