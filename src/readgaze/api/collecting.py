"""`cloze init`, `serve`, `export` and `erase`: running a Cloze study online."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from readgaze.api.arguments import several
from readgaze.cloze.paragraphs import read_words
from readgaze.extras import require
from readgaze.files import PathLike, as_path
from readgaze.io.roles import Pairs
from readgaze.io.tables import Source
from readgaze.io.writing import table_path
from readgaze.messages import Notes, ReadgazeError, count
from readgaze.text.lexical import language_code

if TYPE_CHECKING:
    from readgaze.cloze.server.folder import Folder


def _require_extra() -> None:
    require("cloze", "A Cloze study", ["fastapi", "uvicorn", "reportlab", "pydantic"])


def cloze_folder(study: PathLike) -> Folder:
    _require_extra()
    from readgaze.cloze.server.folder import Folder

    return Folder.open(as_path(study))


def cloze_init(
    texts: Source | Mapping[str, str] | Sequence[str],
    *,
    language: str,
    output: PathLike,
    paragraphs: int = 5,
    site: str | Sequence[str] | None = None,
    column: Pairs = None,
) -> Path:
    """Make a study folder with the texts, a consent form and a settings file to edit. Returns the folder."""
    _require_extra()
    from readgaze.cloze.server.folder import make_folder

    notes, folder = Notes(), as_path(output)
    if paragraphs < 1:
        raise ReadgazeError("--paragraphs must be at least 1.")
    sites = {name.strip().casefold(): name.strip() for name in several(site) if name.strip()}
    code = language_code(language or "", notes) or ""
    make_folder(folder, read_words(texts, column, notes), code, paragraphs, list(sites.values()), notes)
    return folder


def cloze_serve(study: PathLike, *, host: str = "127.0.0.1", port: int = 8000, password: str | None = None) -> None:
    """Serve a study until the process is stopped.

    The researcher's page needs `password` or the variable READGAZE_PASSWORD, and is off without one.
    """
    folder = cloze_folder(study)
    from readgaze.cloze.server.serving import serve

    serve(folder, host.strip() or "127.0.0.1", port, password or os.environ.get("READGAZE_PASSWORD"), Notes())


def cloze_export(study: PathLike, *, personal: bool = False, output: PathLike | None = None) -> pl.DataFrame:
    """A row per answer, with nothing personal or, with `personal`, a row per person. The server may be running."""
    folder, target = cloze_folder(study), None if output is None else table_path(output)
    from readgaze.cloze.server import exports

    table = exports.people(folder) if personal else exports.responses(folder)
    who = count(table["Participant_ID"].n_unique(), "participant")
    Notes().say(f"The personal data of {who}." if personal else f"{count(table.height, 'response')} of {who}.")
    if target:
        exports.write_export(table, target, folder, personal)
    return table


def cloze_erase(study: PathLike, participant: str, *, answers: bool = False) -> None:
    """Erase a participant's name, contact details, consent record and link id, and with `answers` everything else."""
    folder = cloze_folder(study)
    from readgaze.cloze.server.erasing import erase

    Notes().say(f"{erase(folder, participant, answers)} Earlier exports still hold what was erased.")
