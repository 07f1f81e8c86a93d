"""The researcher's page: progress, exports and erasing, behind a password."""

import asyncio
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Request, Response

from readgaze.cloze.server import exports
from readgaze.cloze.server.erasing import erase
from readgaze.cloze.server.folder import Folder
from readgaze.cloze.server.guards import Limit, Refusal, address_of, body_of, form_of
from readgaze.cloze.server.overview import overview
from readgaze.cloze.server.views import Cookie, go_to, page
from readgaze.messages import ReadgazeError

HOME = "researcher"
SESSION_SECONDS = 8 * 3600
TABLES = {"responses": exports.responses, "personal": exports.people}
MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
STALE_FORM_MESSAGE = "That form was already submitted or is out of date, so it was ignored."


@dataclass
class Session:
    expires: float
    form_token: str = field(default_factory=secrets.token_hex)  # valid for one erase request
    messages: list[tuple[str, str]] = field(default_factory=list)  # CSS class and text, for the next page
    erase_lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class ResearcherPages:
    def __init__(self, folder: Folder, password: str | None, study_id: str) -> None:
        self.folder, self.password = folder, password
        self.cookie = Cookie(f"researcher_{study_id}", "strict")
        self.sessions: dict[str, Session] = {}
        self.guesses = Limit(10, 2)

    def router(self) -> APIRouter:
        router = APIRouter()
        router.add_route(f"/{HOME}", self.show, ["GET"])
        router.add_route(f"/{HOME}", self.log_in, ["POST"])
        router.add_route(f"/{HOME}-out", self.log_out, ["POST"])
        router.add_route(f"/{HOME}-erase", self.erase, ["POST"])
        router.add_route(f"/{HOME}-{{table}}.{{ending}}", self.download, ["GET"])
        return router

    def _get_session(self, request: Request) -> Session | None:
        session = self.sessions.get(self.cookie.read(request))
        return session if session and session.expires > time.time() else None

    def _door(self, status: int = 401, problem: str = "") -> Response:
        status = status if self.password else 403
        return page("login.html", self.folder.settings, status, enabled=bool(self.password), problem=problem)

    async def _render_overview(self, session: Session, status: int = 200) -> Response:
        values = await asyncio.to_thread(overview, self.folder)
        messages, session.messages = session.messages, []
        return page(
            "researcher.html", self.folder.settings, status, **values, messages=messages, form_token=session.form_token
        )

    async def show(self, request: Request) -> Response:
        session = self._get_session(request)
        return await self._render_overview(session) if session else self._door()

    async def log_in(self, request: Request) -> Response:
        given = (await form_of(request)).get("password", "")
        try:
            self.guesses.spend(address_of(request))
        except Refusal:
            return self._door(429, "Too many wrong passwords. Wait a minute.")
        if not self.password or not secrets.compare_digest(given.encode(), self.password.encode()):
            return self._door(problem="That is not the password.")
        self.guesses.forget(address_of(request))
        self.sessions[token := secrets.token_hex(32)] = Session(time.time() + SESSION_SECONDS)
        return self.cookie.set(request, go_to(HOME), token)

    async def log_out(self, request: Request) -> Response:
        await body_of(request)
        self.sessions.pop(self.cookie.read(request), None)
        return go_to(HOME)

    async def erase(self, request: Request) -> Response:
        """Erase once per form token, and redirect, so that neither a reload nor a resubmission erases newer data."""
        if not (session := self._get_session(request)):
            return self._door()
        form = await form_of(request)
        async with session.erase_lock:  # the second request of a double click waits for the result of the first
            if form.get("_form_token") != session.form_token:
                session.messages.append(("problem", STALE_FORM_MESSAGE))
                return go_to(HOME)
            session.form_token = secrets.token_hex()
            try:
                summary = await asyncio.to_thread(erase, self.folder, form.get("participant", ""), "answers" in form)
                session.messages.append(("notice", summary))
            except ReadgazeError as error:
                session.messages.append(("problem", str(error)))
        return go_to(HOME)

    async def download(self, request: Request) -> Response:
        if not (session := self._get_session(request)):
            return self._door()
        table, ending = request.path_params["table"], request.path_params["ending"]
        if table not in TABLES or ending not in MEDIA_TYPES:
            raise Refusal(404, "bad_link")
        try:
            content = await asyncio.to_thread(self._exported, table, ending)
        except ReadgazeError as error:
            session.messages.append(("problem", str(error)))
            return await self._render_overview(session, 500)
        headers = {"content-disposition": f'attachment; filename="{table}.{ending}"'}
        return Response(content, media_type=MEDIA_TYPES[ending], headers=headers)

    def _exported(self, table: str, ending: str) -> bytes:
        with TemporaryDirectory() as scratch:
            path = Path(scratch, f"{table}.{ending}")
            exports.write_export(TABLES[table](self.folder), path, self.folder, table == "personal")
            return path.read_bytes()
