"""A participant's way from the questionnaire through the paragraphs to the completion code.

The database alone knows where someone is, so every kind of interruption resumes in the same way.
"""

import json
import secrets
import sqlite3
import time
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from readgaze.cloze.paragraphs import Paragraph
from readgaze.cloze.server.assignment import least_answered
from readgaze.cloze.server.database import stored_paragraphs
from readgaze.cloze.server.guards import Refusal
from readgaze.cloze.server.settings import Settings

PRACTICE = 0
CODE_LETTERS = "ACDEFHJKLMNPRTUVWXY"  # none that looks like a digit or another letter


class Position(NamedTuple):
    """All that a browser learns of a paragraph."""

    participant: str
    place: int
    word: int | None  # the number of the word to guess, or None after the last
    shown: str
    length: int


class Finished(NamedTuple):
    site: str
    code: str


@dataclass(frozen=True)
class Course:
    db: sqlite3.Connection
    settings: Settings

    @cached_property
    def paragraphs(self) -> dict[int, Paragraph]:
        return stored_paragraphs(self.db)

    @cached_property
    def practice(self) -> int | None:
        row = self.db.execute("SELECT id FROM texts WHERE text IS NULL AND in_use").fetchone()
        return row[0] if row else None

    @cached_property
    def total(self) -> int:
        in_use: int = self.db.execute("SELECT count(text) FROM texts WHERE in_use").fetchone()[0]
        return min(self.settings.paragraphs, in_use)

    def stage(self, participant: str) -> Position | Finished | None:
        """None before the questionnaire."""
        site, fields, code = self.db.execute(
            "SELECT site, fields, code FROM participants WHERE participant = ?", [participant]
        ).fetchone()
        if code:
            return Finished(site, code)
        if fields is None:
            return None if self.settings.questions else self.begin(participant, {})
        last = self.db.execute("SELECT max(place) FROM paragraphs WHERE participant = ?", [participant])
        return self.position(participant, last.fetchone()[0])

    def begin(self, participant: str, fields: dict[str, str]) -> Position | Finished | None:
        if self.db.execute(
            "UPDATE participants SET fields = ? WHERE participant = ? AND fields IS NULL",
            [json.dumps(fields, ensure_ascii=False), participant],
        ).rowcount:
            self._open(participant, PRACTICE if self.practice else 1)
        return self.stage(participant)

    def position(self, participant: str, place: int) -> Position:
        return self._position(participant, place, *self._row(participant, place))

    def answer(
        self, participant: str, place: int, word: int, response: str, start_ms: float | None, typing_ms: float | None
    ) -> tuple[bool, Position]:
        """Whether this is the stored response to that word, and the position in its paragraph."""
        text_id, expected = self._row(participant, place)
        if word != expected:
            same = "SELECT 1 FROM answers WHERE participant = ? AND place = ? AND word_number = ? AND response = ?"
            stored = self.db.execute(same, [participant, place, word, response]).fetchone()
            return bool(stored), self._position(participant, place, text_id, expected)
        following = self.paragraphs[text_id].gap_after(word)
        self.db.execute(
            "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", [participant, place, word, response, start_ms, typing_ms]
        )
        self.db.execute(
            "UPDATE paragraphs SET next_word = ?, touched = ? WHERE participant = ? AND place = ?",
            [following, time.time(), participant, place],
        )
        if following is None:
            self.db.execute("UPDATE texts SET finished = finished + 1 WHERE id = ?", [text_id])
            self._open(participant, place + 1)
        return True, self._position(participant, place, text_id, following)

    def _row(self, participant: str, place: int) -> tuple[int, int | None]:
        row: tuple[int, int | None] | None = self.db.execute(
            "SELECT text_id, next_word FROM paragraphs WHERE participant = ? AND place = ?", [participant, place]
        ).fetchone()
        if not row:
            raise Refusal(403, "bad_link")
        return row

    def _position(self, participant: str, place: int, text_id: int, word: int | None) -> Position:
        words = self.paragraphs[text_id].words
        return Position(participant, place, word, " ".join(words[: word - 1] if word else words), len(words))

    def _open(self, participant: str, place: int) -> None:
        now = time.time()
        text_id = self.practice if place == PRACTICE else None
        if PRACTICE < place <= self.total:
            text_id = least_answered(self.db, participant, now - 60 * self.settings.hold_minutes)
        if text_id is None:
            self._finish(participant, now)
        else:
            first = self.paragraphs[text_id].gaps[0]
            self.db.execute("INSERT INTO paragraphs VALUES (?, ?, ?, ?, ?)", [participant, place, text_id, first, now])

    def _finish(self, participant: str, now: float) -> None:
        (site,) = self.db.execute("SELECT site FROM participants WHERE participant = ?", [participant]).fetchone()
        code = self.settings.ending(site).completion_code or "".join(secrets.choice(CODE_LETTERS) for _ in range(8))
        self.db.execute(
            "UPDATE participants SET finished = ?, code = ? WHERE participant = ?", [now, code, participant]
        )
