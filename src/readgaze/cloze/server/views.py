"""What the participant's and the researcher's pages share: templates, cookies and redirects."""

from dataclasses import dataclass
from typing import Any, Literal

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from readgaze.cloze.server.settings import Settings
from readgaze.cloze.server.templates import TEMPLATES
from readgaze.cloze.server.wording import wording


def page(template: str, settings: Settings, status: int = 200, **values: Any) -> HTMLResponse:
    words = wording(settings.page_language)
    return HTMLResponse(TEMPLATES.get_template(template).render(settings=settings, words=words, **values), status)


def go_to(address: str) -> Response:
    """Addresses are relative, so that a proxy may put the study under any path."""
    return RedirectResponse(address, 303)


@dataclass(frozen=True)
class Cookie:
    name: str  # with the study's id, since all servers of one host share their cookies
    same_site: Literal["lax", "strict"]
    seconds: int | None = None  # None ends it with the browser

    def read(self, request: Request) -> str:
        return request.cookies.get(self.name, "")

    def set(self, request: Request, response: Response, value: str) -> Response:
        """Without a path, it belongs to the folder in which the browser sees the study."""
        secure = request.scope["scheme"] == "https"
        response.set_cookie(
            self.name, value, self.seconds, path=None, secure=secure, httponly=True, samesite=self.same_site
        )
        return response
