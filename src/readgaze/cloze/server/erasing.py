"""Erasing a participant, so that nothing of them is left in the files."""

import json
import sqlite3

from readgaze.cloze.server.database import migrate_database, opened, transaction
from readgaze.cloze.server.folder import Folder
from readgaze.cloze.server.links import normalize_link_id
from readgaze.cloze.server.visits import Visits
from readgaze.messages import ReadgazeError, listing, shorten


def erase(folder: Folder, who: str, answers: bool) -> str:
    """`who` is a participant's id, or the id from their link. Returns what was done."""
    with opened(folder.path) as db:
        migrate_database(db)
        keep_apart(db, folder.settings.personal_names)
        with transaction(db):
            participant = _find_participant(db, who)
            db.execute("DELETE FROM people WHERE participant = ?", [participant])
            if answers:
                _withdraw(db, participant)
        _wipe(db, ["personal", "main"] if answers else ["personal"])
    if answers:
        return f"Erased all data of {participant}."
    return f"Erased the personal data of {participant}. The answers stay, and can be erased under that id."


def _find_participant(db: sqlite3.Connection, identifier: str) -> str:
    rows = db.execute(
        "SELECT participant FROM participants WHERE participant = ?1 COLLATE NOCASE "
        "UNION SELECT participant FROM people WHERE participant = ?1 COLLATE NOCASE OR link_key = ?2",
        [identifier.strip(), normalize_link_id(identifier)],
    )
    participants: list[str] = [participant for (participant,) in rows]
    if not participants:
        raise ReadgazeError(f"There is no participant '{shorten(identifier)}'. Look the id up in the personal export.")
    if len(participants) > 1:
        raise ReadgazeError(
            f"The id '{shorten(identifier)}' matches participants {listing(participants)}. Erase each by its "
            "Participant_ID."
        )
    return participants[0]


def _withdraw(db: sqlite3.Connection, participant: str) -> None:
    db.execute(
        "UPDATE texts SET finished = finished - 1 "
        "WHERE id IN (SELECT text_id FROM paragraphs WHERE participant = ? AND next_word IS NULL)",
        [participant],
    )
    Visits(db).erase_participant(participant)
    for table in ("answers", "paragraphs", "participants"):
        db.execute(f"DELETE FROM {table} WHERE participant = ?", [participant])


def _wipe(db: sqlite3.Connection, schemas: list[str]) -> None:
    """SQLite leaves old copies of rows in the gaps of its pages, and in its log."""
    for schema in schemas:
        db.execute(f"VACUUM {schema}")
    db.execute("PRAGMA main.wal_checkpoint(TRUNCATE)")


def keep_apart(db: sqlite3.Connection, personal_names: list[str]) -> None:
    """Move the earlier answers to a question that has only now been marked personal."""
    rows = db.execute("SELECT participant, fields FROM participants WHERE fields IS NOT NULL").fetchall()
    moves = [
        (json.dumps(found, ensure_ascii=False), json.dumps(dict.fromkeys(found)), participant)
        for participant, fields in rows
        if (found := {name: value for name, value in json.loads(fields).items() if name in personal_names})
    ]
    if not moves:
        return
    for table, patch in (("people", "?1"), ("participants", "?2")):  # copied for good before they are removed
        with transaction(db):
            db.executemany(f"UPDATE {table} SET fields = json_patch(fields, {patch}) WHERE participant = ?3", moves)
    _wipe(db, ["main"])
