"""A Cloze study's folder: its settings, consent text and paragraphs."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from readgaze.cloze.paragraphs import Paragraph, as_paragraphs, read_words
from readgaze.cloze.server.settings import FORMAT_VERSION, Settings, read_settings
from readgaze.cloze.server.templates import TEMPLATES
from readgaze.cloze.server.wording import PAGE_LANGUAGES, wording
from readgaze.files import writing_folder
from readgaze.io.decoding import decode_text, read_bytes
from readgaze.io.writing import write_table
from readgaze.messages import Notes, ReadgazeError, count, listing

SETTINGS, CONSENT, TEXTS = "settings.toml", "consent.txt", "texts.csv"
RESPONSES, PERSONAL = "responses.sqlite", "personal.sqlite"
FILES = [SETTINGS, CONSENT, TEXTS, RESPONSES, PERSONAL]
MOST_WORDS = 2_000  # in a paragraph
MOST_PARAGRAPHS = 20_000
MOST_CONSENT = 100_000  # characters


@dataclass(frozen=True)
class Folder:
    path: Path
    settings: Settings

    @classmethod
    def open(cls, path: Path) -> Folder:
        if not (path / SETTINGS).is_file():
            raise ReadgazeError(
                f"{path} is not a Cloze study: it has no {SETTINGS}. Make one with `readgaze cloze init`."
            )
        return cls(path, read_settings(path / SETTINGS))

    @property
    def texts(self) -> Path:
        return self.path / TEXTS

    @property
    def files(self) -> list[Path]:
        return [self.path / name for name in FILES]

    def consent(self) -> str:
        path = self.path / CONSENT
        text = decode_text(read_bytes(path), path).strip()
        if not 0 < len(text) <= MOST_CONSENT:
            raise ReadgazeError(f"{path} must hold the consent text, in at most {MOST_CONSENT:,} characters.")
        return text

    def paragraphs(self, notes: Notes) -> list[Paragraph]:
        return _checked(as_paragraphs(read_words(self.texts, None, notes)))


def passages(text: str) -> list[str]:
    """The parts of a consent text, which empty lines divide."""
    return re.split(r"\n\s*\n", text)


def _checked(paragraphs: list[Paragraph]) -> list[Paragraph]:
    if len(paragraphs) > MOST_PARAGRAPHS:
        raise ReadgazeError(f"A Cloze study has at most {MOST_PARAGRAPHS:,} texts. Split them over several studies.")
    if short := [one.text for one in paragraphs if not one.gaps]:
        raise ReadgazeError(f"Text {listing(short, 5)} has no word to guess after its first. Put spaces between words.")
    if long := [one.text for one in paragraphs if len(one.words) > MOST_WORDS]:
        raise ReadgazeError(f"Text {listing(long, 5)} has over {MOST_WORDS:,} words. Split it into paragraphs.")
    return paragraphs


def make_folder(path: Path, words: pl.DataFrame, language: str, each: int, sites: list[str], notes: Notes) -> None:
    if taken := [name for name in FILES if (path / name).exists()]:
        raise ReadgazeError(f"{path} already has {listing(taken)}, which would be lost. Give -o another folder.")
    paragraphs = _checked(as_paragraphs(words))
    page_language = language if language in PAGE_LANGUAGES else "en"
    start = wording(page_language)["start"]
    if language != page_language:
        notes.warn(f"the pages are in English. Put a practice paragraph in '{language}' into {SETTINGS}.")
    settings = TEMPLATES.get_template("settings.toml.jinja").render(
        version=FORMAT_VERSION,
        start=start,
        language=language,
        page_language=page_language,
        paragraphs=each,
        sites=sites,
    )
    table = pl.DataFrame(paragraphs, schema=dict.fromkeys(["text", "content", "genre", "source"], pl.String))
    with writing_folder(path, SETTINGS) as scratch:
        (scratch / SETTINGS).write_text(settings, encoding="utf-8")
        (scratch / CONSENT).write_text(start["consent"], encoding="utf-8")
        write_table(table, scratch / TEXTS)
    genres = table["genre"].drop_nulls().value_counts(sort=True)
    by_genre = f" ({listing(f'{number} {genre}' for genre, number in genres.rows())})" * bool(genres.height)
    notes.say(f"{count(len(paragraphs), 'paragraph')}{by_genre}. Each participant gets {min(each, len(paragraphs))}.")
    if repeated := table.filter(pl.col("content").is_duplicated())["text"].to_list():
        notes.warn(f"texts {listing(repeated, 6)} have the same words, so a participant may see a paragraph twice.")
