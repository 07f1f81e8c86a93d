"""Visits: the binding of each page to one participation.

The cookie identifies only the browser. Opening a study link creates a visit, whose id is part of the URL of every
later page and request. `Visits.resolve` is the only way from a request to a participant, and it needs both values.

- A visit is pending until it is bound. It is not stored, and its id is signed with the browser's state, so it is
  invalidated as soon as any other visit of that browser is bound or closed.
- A visit is bound once, by consent or by resumption. Binding closes the browser's visits of other participants.
- A closed visit never opens again.
"""

import hashlib
import hmac
import secrets
import sqlite3
import time
from dataclasses import dataclass
from typing import NamedTuple

VISIT_PARAMETER = "_visit"
NONCE_LENGTH = 16
CODE_TIMEOUT_SECONDS = 3600  # from the first display of the completion code until its visits are closed


class VisitClosedError(Exception):
    """The request's visit is closed, expired or unknown, or belongs to another browser."""


class Visit(NamedTuple):
    id: str
    browser: str  # the hash of the cookie
    participant: str | None = None  # None while the visit is pending
    consented: bool = False  # consent was given in this visit, whose PDF may therefore show the name


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@dataclass(frozen=True)
class Visits:
    db: sqlite3.Connection

    def create(self, browser: str) -> Visit:
        """Return a new pending visit."""
        return Visit(self._sign_nonce(browser, secrets.token_hex(NONCE_LENGTH // 2)), browser)

    def _sign_nonce(self, browser: str, nonce: str) -> str:
        # Rows are never deleted or reopened, so each binding and each closing increases `generation`.
        query = "SELECT count(*) + total(state != 'open') FROM visits WHERE browser = ?"
        (generation,) = self.db.execute(query, [browser]).fetchone()
        return nonce + hmac.digest(browser.encode(), f"{nonce} {generation:.0f}".encode(), "sha256").hex()[:16]

    def resolve(self, browser: str, visit_id: str) -> Visit:
        """Return the open or pending visit `visit_id` of `browser`, or raise `VisitClosedError`."""
        row = self.db.execute(
            "SELECT participant, consented FROM visits WHERE visit = ? AND browser = ? AND state = 'open' "
            "AND (expires IS NULL OR expires > ?)",
            [visit_id, browser, time.time()],
        ).fetchone()
        if not row and visit_id != self._sign_nonce(browser, visit_id[:NONCE_LENGTH]):
            raise VisitClosedError
        return Visit(visit_id, browser, *row or ())

    def bind(self, visit: Visit, participant: str, consented: bool = False) -> None:
        """Bind the pending `visit` to `participant`."""
        self.db.execute(
            "UPDATE visits SET state = 'closed' WHERE browser = ? AND state = 'open' AND participant != ?",
            [visit.browser, participant],
        )
        self.db.execute(
            "INSERT INTO visits (visit, browser, participant, consented) VALUES (?, ?, ?, ?)",
            [visit.id, visit.browser, participant, consented],
        )

    def resume(self, browser: str, participant: str) -> Visit:
        """Return a visit of `participant` without access to the name. One is reused, to bound the row count."""
        row = self.db.execute(
            "SELECT visit FROM visits WHERE browser = ? AND participant = ? AND state = 'open' AND NOT consented",
            [browser, participant],
        ).fetchone()
        if row:
            return Visit(row[0], browser, participant)
        self.bind(visit := self.create(browser), participant)
        return visit._replace(participant=participant)

    def get_unfinished_participant(self, browser: str) -> str | None:
        """Return the participant of `browser`, unless their completion code has been displayed."""
        query = "SELECT participant FROM visits WHERE browser = ? AND state = 'open' AND expires IS NULL"
        row = self.db.execute(query, [browser]).fetchone()
        return row[0] if row else None

    def start_code_timeout(self, visit: Visit) -> None:
        self.db.execute(
            "UPDATE visits SET expires = ? WHERE browser = ? AND state = 'open' AND expires IS NULL",
            [time.time() + CODE_TIMEOUT_SECONDS, visit.browser],
        )

    def close_finished(self, browser: str) -> None:
        """Close the visits of `browser` whose completion code has been displayed."""
        self.db.execute(
            "UPDATE visits SET state = 'closed' WHERE browser = ? AND state = 'open' AND expires IS NOT NULL", [browser]
        )

    def leave(self, visit: Visit) -> None:
        """Close the participation that is open in the browser of `visit`, and bar its link from that browser."""
        self.db.execute("UPDATE visits SET state = 'left' WHERE browser = ? AND state = 'open'", [visit.browser])

    def has_left(self, browser: str, participant: str) -> bool:
        query = "SELECT 1 FROM visits WHERE browser = ? AND participant = ? AND state = 'left'"
        return bool(self.db.execute(query, [browser, participant]).fetchone())

    def erase_participant(self, participant: str) -> None:
        self.db.execute("UPDATE visits SET participant = NULL, state = 'closed' WHERE participant = ?", [participant])
