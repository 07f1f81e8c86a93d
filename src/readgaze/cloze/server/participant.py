"""The participant's pages. A visit's URL always shows its current stage, and all its requests use `run_in_visit`."""

import asyncio
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from readgaze.cloze.server.course import Course, Finished, Position
from readgaze.cloze.server.entry import Entry, Person, derive_participant_id
from readgaze.cloze.server.folder import passages
from readgaze.cloze.server.forms import (
    LONGEST_FIELD,
    LONGEST_RESPONSE,
    Answer,
    checked,
    consent_questions,
    one_line,
)
from readgaze.cloze.server.guards import Limit, Refusal, address_of, body_of, form_of
from readgaze.cloze.server.links import Link, parse_link
from readgaze.cloze.server.pdf import consent_pdf
from readgaze.cloze.server.views import Cookie, go_to, page
from readgaze.cloze.server.visits import VISIT_PARAMETER, Visit, VisitClosedError, hash_token
from readgaze.cloze.server.wording import wording
from readgaze.cloze.server.writer import NotSaved, Writer
from readgaze.files import digest

COOKIE_SECONDS = 60 * 24 * 3600
ANSWER_BYTES = 4_096


class View(NamedTuple):
    template: str
    values: dict[str, Any]


def format_query(site: str, visit_id: str = "") -> str:
    """Return a query string without the link's id and session, which must not stay in the address bar."""
    query = urlencode({name: value for name, value in (("site", site), (VISIT_PARAMETER, visit_id)) if value})
    return f"?{query}" if query else ""


def require_participant(visit: Visit) -> str:
    if not visit.participant:
        raise VisitClosedError
    return visit.participant


class ParticipantPages:
    def __init__(self, writer: Writer, entry: Entry, course: Course, consent: str, study_id: str) -> None:
        self.do, self.entry, self.visits, self.course, self.consent = writer.do, entry, entry.visits, course, consent
        self.settings, self.words = course.settings, wording(course.settings.page_language)
        self.cookie = Cookie(f"cloze_{study_id}", "lax", COOKIE_SECONDS)
        self.signature = consent_questions(self.settings, self.words)
        # Only joining is counted by address, and generously: a whole school may share one.
        self.joining, self.requests, self.downloads = Limit(2_000, 120), Limit(1_000, 600), Limit(10, 2)

    def router(self) -> APIRouter:
        router = APIRouter()
        router.add_route("/answer", self.answer, ["POST"])
        router.add_route("/", self.show, ["GET"])
        router.add_route("/", self.submit, ["POST"])
        router.add_route("/position", self.position, ["GET"])
        router.add_route("/consent.pdf", self.download, ["GET"])
        router.add_route("/resume", self.resume_participation, ["POST"])
        router.add_route("/leave", self.leave, ["POST"])
        router.add_route("/closed", self.show_closed_page, ["GET"])
        return router

    def _read_token(self, request: Request) -> str:
        token = self.cookie.read(request)
        return token if re.fullmatch("[0-9a-f]{64}", token) else ""

    def _parse_link(self, request: Request) -> Link:
        return parse_link(request.query_params, self.settings)

    async def run_in_visit[T](self, request: Request, action: Callable[[Visit], T]) -> T:
        """Resolve the visit of `request` and pass it to `action`, in one transaction."""
        if not (token := self._read_token(request)):
            raise VisitClosedError
        self.requests.spend(token)
        visit_id = request.query_params.get(VISIT_PARAMETER, "")
        return await self.do(lambda: action(self.visits.resolve(hash_token(token), visit_id)))

    async def show(self, request: Request) -> Response:
        link = self._parse_link(request)
        if VISIT_PARAMETER not in request.query_params:
            return await self._open_link(request, link)
        view = await self.run_in_visit(request, lambda visit: self._build_view(visit, link))
        return page(view.template, self.settings, **view.values)

    async def _open_link(self, request: Request, link: Link) -> Response:
        """Redirect to a visit. The link itself then has no history entry, so Back cannot open it again."""
        token = self._read_token(request) or secrets.token_hex(32)
        self.requests.spend(token)

        def get_visit_query() -> str:
            visit = self.entry.open_link(hash_token(token), link)
            if visit.participant:
                return format_query(self.entry.get_participation(visit.participant).site, visit.id)
            return "?" + urlencode({**request.query_params, VISIT_PARAMETER: visit.id})

        return self.cookie.set(request, go_to(f"./{await self.do(get_visit_query)}"), token)

    def _build_view(self, visit: Visit, link: Link) -> View:
        values: dict[str, Any] = {"query": format_query(link.site, visit.id)}
        if not visit.participant:
            if self.entry.find_resumable(visit.browser, link):
                return View("resume.html", values)
            self.entry.validate_link(link, self.settings)
            return View("form.html", values | self._build_form("consent"))
        values |= {"joined": True, "has_pdf": bool(self.entry.person(visit.participant))}
        stage = self.course.stage(visit.participant)
        if stage is None:
            return View("form.html", values | self._build_form("questionnaire"))
        if isinstance(stage, Finished):
            self.visits.start_code_timeout(visit)
            return_url = self._format_return_url(visit.participant, stage)
            return View("thanks.html", values | {"code": stage.code, "return_url": return_url})
        total = max(self.course.total, stage.place)
        return View("task.html", values | {"position": stage._asdict(), "total": total, "longest": LONGEST_RESPONSE})

    def _build_form(self, step: str) -> dict[str, Any]:
        """`nonce` tells duplicated tabs of one visit apart, and `consent_digest` detects an edited consent text."""
        is_consent = step == "consent"
        return {
            "step": step,
            "nonce": secrets.token_hex(8),
            "consent_digest": digest(self.consent),
            "passages": passages(self.consent) if is_consent else [],
            "questions": self.signature if is_consent else self.settings.questions,
            "longest": LONGEST_FIELD,
            "values": {},
            "faults": {},
        }

    def _format_return_url(self, participant: str, finished: Finished) -> str:
        values = {"code": finished.code, "id": self.entry.get_participation(participant).link_id}
        template = self.settings.ending(finished.site).return_url
        return re.sub(r"\{(code|id)\}", lambda match: quote(values[match[1]], safe=""), template)

    async def submit(self, request: Request) -> Response:
        """Store a form. An invalid one is rendered again with its values, but only while it is the current stage."""
        form, link = await form_of(request), self._parse_link(request)
        step, nonce = form.get("_step"), form.get("_nonce", "")
        visit, view = await self.run_in_visit(request, lambda visit: (visit, self._build_view(visit, link)))
        form_id, redirect = f"{visit.id} {nonce}", go_to(f"./{view.values['query']}")
        if step == "consent" and not self._needs_consent(visit, form_id):
            return redirect
        if not step or step != view.values.get("step"):
            return redirect
        if step == "consent" and form.get("_consent_digest") != view.values["consent_digest"]:
            return page("form.html", self.settings, 409, **view.values, problem=self.words["new_consent"])
        values, faults = checked(view.values["questions"], form, self.words)
        if step == "consent" and "_agree" not in form:
            faults["_agree"] = self.words["required"]
        filled_form = view.values | {"values": form, "faults": faults, "nonce": nonce}
        if faults:
            return page("form.html", self.settings, 400, **filled_form)
        try:
            if step == "consent":
                await self._save_consent(request, form_id, link, values)
            else:
                await self._save_questionnaire(request, values)
        except NotSaved:
            return page("form.html", self.settings, 503, **filled_form, problem=self.words["not_saved"])
        return redirect

    def _needs_consent(self, visit: Visit, form_id: str) -> bool:
        """Return False for a repeated submission. Raise `VisitClosedError` if another form has bound `visit`."""
        if visit.participant not in (None, derive_participant_id(form_id)):
            raise VisitClosedError
        return not visit.participant

    async def _save_consent(self, request: Request, form_id: str, link: Link, values: dict[str, str]) -> None:
        def record_consent(visit: Visit) -> None:
            if self._needs_consent(visit, form_id):
                self.entry.validate_link(link, self.settings)
                self.entry.record_consent(form_id, link, values.get("name"), values.get("document"), self.consent)

        def enrol_participant(visit: Visit) -> None:
            if self._needs_consent(visit, form_id):
                self.entry.validate_link(link, self.settings)
                self.visits.bind(visit, self.entry.enrol(form_id, link).participant, consented=True)

        self.joining.spend(address_of(request))
        await self.run_in_visit(request, record_consent)
        await self.run_in_visit(request, enrol_participant)

    async def _save_questionnaire(self, request: Request, values: dict[str, str]) -> None:
        personal = {name: values.pop(name) for name in self.settings.personal_names if name in values}
        if personal:
            await self.run_in_visit(
                request, lambda visit: self.entry.record_personal(require_participant(visit), personal)
            )
        await self.run_in_visit(request, lambda visit: self.course.begin(require_participant(visit), values))

    async def answer(self, request: Request) -> Response:
        try:
            answer = Answer.model_validate_json(await body_of(request, ANSWER_BYTES))
        except ValidationError as error:
            raise Refusal(400, "too_long" if error.errors()[0]["type"] == "string_too_long" else "no_word") from None
        if not any(map(str.isalnum, response := one_line(answer.response))):
            raise Refusal(400, "no_word")

        def store_answer(visit: Visit) -> tuple[bool, Position]:
            times = answer.start_ms, answer.typing_ms
            return self.course.answer(require_participant(visit), answer.place, answer.word, response, *times)

        is_stored, position = await self.run_in_visit(request, store_answer)
        return JSONResponse(position._asdict(), 200 if is_stored else 409)

    async def position(self, request: Request) -> Response:
        stage = await self.run_in_visit(
            request, lambda visit: visit.participant and self.course.stage(visit.participant)
        )
        return JSONResponse(stage._asdict() if isinstance(stage, Position) else {})

    async def download(self, request: Request) -> Response:
        def get_consent_record(visit: Visit) -> tuple[str, Person]:
            if not (person := self.entry.person(participant := require_participant(visit))):
                raise Refusal(404, "bad_link")
            return participant, person if visit.consented else person._replace(name=None, document=None)

        participant, person = await self.run_in_visit(request, get_consent_record)
        self.downloads.spend(participant)
        pdf = await asyncio.to_thread(consent_pdf, participant, person, self.settings, self.words)
        headers = {"content-disposition": 'attachment; filename="consent.pdf"'}
        return Response(pdf, media_type="application/pdf", headers=headers)

    async def resume_participation(self, request: Request) -> Response:
        await body_of(request)
        link = self._parse_link(request)

        def bind_visit(visit: Visit) -> str:
            if not visit.participant and (participation := self.entry.find_resumable(visit.browser, link)):
                self.visits.bind(visit, participation.participant)
                return format_query(participation.site, visit.id)
            return format_query(link.site, visit.id)

        return go_to(f"./{await self.run_in_visit(request, bind_visit)}")

    async def leave(self, request: Request) -> Response:
        """End the page's participation and start a visit. From a closed visit, as on a double tap, nothing ends."""
        await body_of(request)
        site, token = self._parse_link(request).site, self._read_token(request) or secrets.token_hex(32)
        with suppress(VisitClosedError):
            await self.run_in_visit(request, self.visits.leave)

        def get_next_url() -> str:
            if not self.entry.can_start_without_id(site, self.settings):
                return f"closed{format_query(site)}"
            return f"./{format_query(site, self.visits.create(hash_token(token)).id)}"

        return self.cookie.set(request, go_to(await self.do(get_next_url)), token)

    async def show_closed_page(self, request: Request) -> Response:
        site, has_cookie = self._parse_link(request).site, bool(self._read_token(request))
        can_start = await self.do(lambda: self.entry.can_start_without_id(site, self.settings))
        return page("closed.html", self.settings, query=format_query(site), can_start=can_start, has_cookie=has_cookie)
