"""The two SQLite files of a study. All that could identify a participant is in the second."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from readgaze.cloze.paragraphs import Paragraph
from readgaze.cloze.server.folder import PERSONAL, RESPONSES, TEXTS
from readgaze.cloze.server.links import normalize_link_id
from readgaze.messages import ReadgazeError, listing

FORMAT_VERSION = 2
BUSY_TIMEOUT_SECONDS = 20  # while another process holds the write lock
# `state` is 'open', 'closed' or 'left'. `expires` is set when the completion code is first displayed.
VISITS_SCHEMA = """
    CREATE TABLE visits (
        visit TEXT PRIMARY KEY, browser TEXT NOT NULL, participant TEXT, consented INTEGER NOT NULL,
        state TEXT NOT NULL DEFAULT 'open', expires REAL
    ) WITHOUT ROWID;
    CREATE INDEX visits_by_browser ON visits (browser)
"""
ANSWERS_SCHEMA = """
    CREATE TABLE answers (
        participant TEXT, place INTEGER, word_number INTEGER, response TEXT NOT NULL, start_ms REAL, typing_ms REAL,
        PRIMARY KEY (participant, place, word_number)
    ) WITHOUT ROWID
"""
# Times are in seconds since 1970. `fields` are JSON objects. A practice paragraph has no `text`, and place 0.
SCHEMAS = {
    "main": f"""
        CREATE TABLE study (id TEXT NOT NULL);
        CREATE TABLE texts (
            id INTEGER PRIMARY KEY, text TEXT UNIQUE, genre TEXT, content TEXT NOT NULL, in_use INTEGER NOT NULL,
            finished INTEGER NOT NULL DEFAULT 0
        );
        CREATE TABLE participants (
            participant TEXT PRIMARY KEY, site TEXT NOT NULL, started REAL NOT NULL, fields TEXT, finished REAL,
            code TEXT
        );
        {VISITS_SCHEMA};
        CREATE TABLE paragraphs (
            participant TEXT, place INTEGER, text_id INTEGER NOT NULL, next_word INTEGER, touched REAL NOT NULL,
            PRIMARY KEY (participant, place)
        ) WITHOUT ROWID;
        CREATE INDEX open_paragraphs ON paragraphs (touched, text_id) WHERE next_word IS NOT NULL;
        {ANSWERS_SCHEMA}
    """,
    "personal": """
        CREATE TABLE personal.consents (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
        CREATE TABLE personal.people (
            participant TEXT PRIMARY KEY, name TEXT, document TEXT, link_id TEXT, link_session TEXT,
            consented REAL NOT NULL, consent_id INTEGER NOT NULL, fields TEXT NOT NULL DEFAULT '{}',
            link_key TEXT
        );
        CREATE INDEX personal.people_by_link ON people (link_key)
    """,
}
# From format 1. Each browser keeps its participation, which it resumes by opening the link.
MIGRATIONS = {
    "main": f"""
        {VISITS_SCHEMA};
        INSERT INTO visits (visit, browser, participant, consented, expires)
            SELECT lower(hex(randomblob(16))), token, participant, 0, finished
            FROM browsers JOIN participants USING (participant);
        DROP TABLE browsers;
        ALTER TABLE answers RENAME TO answers_v1;
        {ANSWERS_SCHEMA};
        INSERT INTO answers SELECT * FROM answers_v1;
        DROP TABLE answers_v1
    """,
    "personal": """
        ALTER TABLE people ADD COLUMN link_key TEXT;
        UPDATE people SET link_key = nullif(normalize_link_id(link_id), '');
        DROP INDEX people_by_link;
        CREATE INDEX personal.people_by_link ON people (link_key)
    """,
}


@contextmanager
def opened(folder: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Both files on one connection. Without `create`, a personal file that was taken away counts as empty."""
    if not create and not (folder / RESPONSES).is_file():
        raise ReadgazeError(f"{folder} has no responses yet. Collect some with `readgaze cloze serve`.")
    try:
        for name in [RESPONSES, PERSONAL] * create:
            (folder / name).touch(0o600)
        connection = sqlite3.connect(
            folder / RESPONSES, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        with closing(connection) as db:
            db.execute("ATTACH ? AS personal", [str(folder / PERSONAL) if (folder / PERSONAL).exists() else ":memory:"])
            _prepare(db, folder)
            yield db
    except (sqlite3.Error, OSError) as error:
        raise ReadgazeError(
            f"Cannot use the database in {folder}: {getattr(error, 'strerror', error)}. Check the disk's space and "
            "permissions, or restore a backup."
        ) from None


@contextmanager
def transaction(db: sqlite3.Connection, kind: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {kind}")
    with db:
        yield


def _prepare(db: sqlite3.Connection, folder: Path) -> None:
    if (version := max(_version(db, schema) for schema in SCHEMAS)) > FORMAT_VERSION:
        raise ReadgazeError(
            f"The database in {folder} has format version {version}, and this readgaze reads up to version "
            f"{FORMAT_VERSION}. Upgrade readgaze."
        )
    # The personal file keeps no write-ahead log, in which an erased name would live on.
    pragmas = ["main.journal_mode = WAL", "main.synchronous = FULL", "personal.synchronous = EXTRA"]
    for pragma in [*pragmas, "fullfsync = ON", "secure_delete = ON", "temp_store = MEMORY"]:
        db.execute(f"PRAGMA {pragma}")
    _run_scripts(db, SCHEMAS, from_version=0)


def migrate_database(db: sqlite3.Connection) -> None:
    """Upgrade both files to `FORMAT_VERSION`. Exports read every version, and so leave the files unchanged."""
    db.create_function("normalize_link_id", 1, normalize_link_id)
    _run_scripts(db, MIGRATIONS, from_version=1)


def _run_scripts(db: sqlite3.Connection, scripts: dict[str, str], from_version: int) -> None:
    """Run the script of each file that has `from_version`, in one transaction per file."""
    for schema in (schema for schema in scripts if _version(db, schema) == from_version):
        with transaction(db):
            for statement in [*scripts[schema].split(";"), f"PRAGMA {schema}.user_version = {FORMAT_VERSION}"]:
                db.execute(statement)
            db.execute("INSERT INTO study SELECT ? WHERE NOT EXISTS (SELECT * FROM study)", [secrets.token_hex(4)])


def _version(db: sqlite3.Connection, schema: str) -> int:
    return int(db.execute(f"PRAGMA {schema}.user_version").fetchone()[0])


def stored_paragraphs(db: sqlite3.Connection) -> dict[int, Paragraph]:
    rows = db.execute("SELECT id, coalesce(text, ''), content, genre FROM texts")
    return {number: Paragraph(*rest) for number, *rest in rows}


def store_paragraphs(db: sqlite3.Connection, paragraphs: list[Paragraph], practice: Paragraph, folder: Path) -> None:
    """Make these the paragraphs in use. One that somebody has seen keeps its words, or the answers would not fit."""
    seen = dict(db.execute("SELECT text, content FROM texts WHERE id IN (SELECT text_id FROM paragraphs)"))
    if changed := [one.text for one in paragraphs if seen.get(one.text, one.content) != one.content]:
        raise ReadgazeError(
            f"{folder / TEXTS}: text {listing(changed, 5)} has changed since participants saw it. Undo that, or give "
            "the new version an id of its own."
        )
    gone = {seen[text]: text for text in seen.keys() - {None, *(one.text for one in paragraphs)}}
    if renamed := next((one for one in paragraphs if one.text not in seen and one.content in gone), None):
        raise ReadgazeError(
            f"{folder / TEXTS}: participants saw text {renamed.text} as {gone[renamed.content]}. Give it that id "
            "again. A spreadsheet may have changed it."
        )
    db.execute("UPDATE texts SET in_use = 0")
    db.executemany(
        "INSERT INTO texts (text, genre, content, in_use) VALUES (?, ?, ?, 1) "
        "ON CONFLICT (text) DO UPDATE SET genre = excluded.genre, content = excluded.content, in_use = 1",
        [(one.text, one.genre, one.content) for one in paragraphs],
    )
    known = db.execute("UPDATE texts SET in_use = 1 WHERE text IS NULL AND content = ?", [practice.content])
    if practice.gaps and not known.rowcount:
        db.execute("INSERT INTO texts (content, in_use) VALUES (?, 1)", [practice.content])
