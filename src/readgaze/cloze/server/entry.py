"""Admission to the study: which link may start or resume a participation, and the consent record."""

import json
import sqlite3
import time
from dataclasses import dataclass
from typing import NamedTuple

from readgaze.cloze.server.guards import Refusal
from readgaze.cloze.server.links import Link, normalize_link_id
from readgaze.cloze.server.settings import Settings
from readgaze.cloze.server.visits import Visit, Visits, hash_token

MIN_SECRET_SESSION_LENGTH = 16  # a shorter session id could be guessed


class Participation(NamedTuple):
    participant: str
    site: str
    link_id: str = ""
    link_session: str = ""


class Person(NamedTuple):
    name: str | None
    document: str | None
    consented: float
    consent: str


def derive_participant_id(form_id: str) -> str:
    """Derive the id from the consent form's `form_id`, so that a form submitted twice creates one participant."""
    return "P" + hash_token(f"participant {form_id}")[:12]


@dataclass(frozen=True)
class Entry:
    db: sqlite3.Connection

    @property
    def visits(self) -> Visits:
        return Visits(self.db)

    def open_link(self, browser: str, link: Link) -> Visit:
        """Return a bound visit if `link` identifies a participant who may resume, and otherwise a pending one."""
        self.visits.close_finished(browser)
        if not (owners := self._find_participations(link)):
            return self.visits.create(browser)
        unfinished_participant = self.visits.get_unfinished_participant(browser)
        for owner in owners:
            # Other people may know an id. Only the participant also has its session id.
            has_secret = len(link.session) >= MIN_SECRET_SESSION_LENGTH and link.session == owner.link_session
            if owner.participant == unfinished_participant or (
                has_secret and not self.visits.has_left(browser, owner.participant)
            ):
                return self.visits.resume(browser, owner.participant)
        raise Refusal(409, "id_taken")

    def _find_participations(self, link: Link) -> list[Participation]:
        """Return those with the id of `link`. A database from format 1 may hold several that differ in case."""
        rows = self.db.execute(
            "SELECT participant, site, link_id, coalesce(link_session, '') FROM people "
            "JOIN participants USING (participant) WHERE link_key = ?",
            [normalize_link_id(link.id) or None],
        )
        return [Participation(*row) for row in rows]

    def get_participation(self, participant: str) -> Participation:
        row = self.db.execute(
            "SELECT participant, site, coalesce(link_id, ''), coalesce(link_session, '') FROM participants "
            "LEFT JOIN people USING (participant) WHERE participant = ?",
            [participant],
        ).fetchone()
        return Participation(*row)

    def find_resumable(self, browser: str, link: Link) -> Participation | None:
        """Return the unfinished participation of `browser` if, like `link`, it has no id and is of the same site."""
        if link.id or not (participant := self.visits.get_unfinished_participant(browser)):
            return None
        participation = self.get_participation(participant)
        return participation if not participation.link_id and link.site in ("", participation.site) else None

    def validate_link(self, link: Link, settings: Settings) -> None:
        """Raise a `Refusal` if `link` cannot start a participation."""
        if settings.sites and not link.site:
            raise Refusal(404, "bad_link")
        if not link.id and (link.has_unfilled_id or self.requires_id(link.site, settings)):
            raise Refusal(400, "id_missing")
        if self._find_participations(link):
            raise Refusal(409, "id_taken")

    def can_start_without_id(self, site: str, settings: Settings) -> bool:
        return bool(site or not settings.sites) and not self.requires_id(site, settings)

    def requires_id(self, site: str, settings: Settings) -> bool:
        """Return the `require_id` setting of `site`. By default it is true where a platform recruits and pays."""
        ending = settings.ending(site)
        if ending.require_id is not None:
            return ending.require_id
        if not settings.id_parameters:
            return False
        if "prolific" in f"{site} {ending.return_url}".casefold() or "{id}" in ending.return_url:
            return True
        query = "SELECT 1 FROM people JOIN participants USING (participant) WHERE link_key > '' AND site = ?"
        return bool((ending.completion_code or ending.return_url) and self.db.execute(query, [site]).fetchone())

    def record_consent(self, form_id: str, link: Link, name: str | None, document: str | None, consent: str) -> None:
        """This is committed before `enrol`, since two files cannot be committed as one."""
        self.db.execute("INSERT OR IGNORE INTO consents (text) VALUES (?)", [consent])
        link_values = [value or None for value in (link.id, link.session, normalize_link_id(link.id))]
        self.db.execute(
            "INSERT OR REPLACE INTO people (participant, name, document, link_id, link_session, link_key, consented, "
            "consent_id) SELECT ?, ?, ?, ?, ?, ?, ?, id FROM consents WHERE text = ?",
            [derive_participant_id(form_id), name, document, *link_values, time.time(), consent],
        )

    def enrol(self, form_id: str, link: Link) -> Participation:
        participant = derive_participant_id(form_id)
        self.db.execute(
            "INSERT INTO participants (participant, site, started) VALUES (?, ?, ?)",
            [participant, link.site, time.time()],
        )
        return Participation(participant, link.site, link.id, link.session)

    def record_personal(self, participant: str, fields: dict[str, str]) -> None:
        self.db.execute(
            "UPDATE people SET fields = ?2 WHERE participant = ?1 AND EXISTS "
            "(SELECT * FROM participants WHERE participant = ?1 AND fields IS NULL)",
            [participant, json.dumps(fields, ensure_ascii=False)],
        )

    def person(self, participant: str) -> Person | None:
        row = self.db.execute(
            "SELECT name, document, consented, text FROM people JOIN consents ON id = consent_id WHERE participant = ?",
            [participant],
        ).fetchone()
        return Person(*row) if row else None
