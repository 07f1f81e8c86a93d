"""The web application of one study."""

import sqlite3
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from readgaze.cloze.paragraphs import Paragraph
from readgaze.cloze.server.course import Course
from readgaze.cloze.server.database import migrate_database, store_paragraphs, transaction
from readgaze.cloze.server.entry import Entry
from readgaze.cloze.server.erasing import keep_apart
from readgaze.cloze.server.folder import Folder
from readgaze.cloze.server.guards import Refusal, SafeHeaders
from readgaze.cloze.server.participant import ParticipantPages, format_query
from readgaze.cloze.server.researcher import ResearcherPages
from readgaze.cloze.server.settings import Settings
from readgaze.cloze.server.views import go_to, page
from readgaze.cloze.server.visits import VisitClosedError
from readgaze.cloze.server.wording import wording
from readgaze.cloze.server.writer import NotSaved, Writer

STATIC = dict.fromkeys(["page.js", "task.js", "researcher.js"], "text/javascript") | {"style.css": "text/css"}
JSON_PATHS = ("/answer", "/position")


def make_app(
    folder: Folder, paragraphs: list[Paragraph], consent: str, db: sqlite3.Connection, password: str | None
) -> FastAPI:
    settings = folder.settings
    migrate_database(db)
    with transaction(db):
        store_paragraphs(db, paragraphs, Paragraph("", " ".join(settings.practice.split())), folder.path)
    keep_apart(db, settings.personal_names)
    (study_id,) = db.execute("SELECT id FROM study").fetchone()
    routers = [
        ParticipantPages(Writer(db), Entry(db), Course(db, settings), consent, study_id).router(),
        ResearcherPages(folder, password, study_id).router(),
    ]
    # A redirect for a slash would lead past the proxy.
    app = FastAPI(openapi_url=None, redirect_slashes=False, routes=[r for router in routers for r in router.routes])
    for name, media_type in STATIC.items():
        _serve_file(app, name, media_type)

    async def refused(request: Request, error: Exception) -> Response:
        return _refusal(request, error, settings)

    for kind in (Refusal, VisitClosedError, NotSaved, HTTPException):
        app.add_exception_handler(kind, refused)
    app.add_middleware(SafeHeaders)
    return app


def _serve_file(app: FastAPI, name: str, media_type: str) -> None:
    content = (files(__package__) / "static" / name).read_bytes()

    async def send(_: Request) -> Response:
        return Response(content, media_type=media_type)

    app.add_route(f"/{name}", send, ["GET"])


def _refusal(request: Request, error: Exception, settings: Settings) -> Response:
    if isinstance(error, VisitClosedError):
        if request.url.path not in JSON_PATHS:
            # The redirect replaces the history entry, with its form data and any id in its URL.
            return go_to(f"closed{format_query(request.query_params.get('site', ''))}")
        error = Refusal(403, "closed_text")
    if isinstance(error, HTTPException):
        error = Refusal(error.status_code, "bad_link")
    status, reason = (error.status, error.reason) if isinstance(error, Refusal) else (503, "not_saved")
    problem = wording(settings.page_language)[reason]
    if request.url.path in JSON_PATHS:
        return JSONResponse({"problem": problem}, status)
    return page("problem.html", settings, status, problem=problem, again=status in (429, 503))
