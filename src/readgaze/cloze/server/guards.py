"""Limits of size and rate, and the headers that every response carries."""

import time
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 2**20  # a hundred questions, each filled to the brim in any script
MOST_FIELDS = 200
MOST_KEYS = 100_000  # for which one limit keeps count
POLICY = b"default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
HEADERS = [
    (b"cache-control", b"no-store"),
    (b"content-security-policy", POLICY),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


class Refusal(Exception):
    """A request that is not carried out. `reason` is a key of the wording."""

    def __init__(self, status: int, reason: str) -> None:
        self.status, self.reason = status, reason


class Limit:
    """Each key may act `burst` times at once, and after that `per_minute` times a minute."""

    def __init__(self, burst: int, per_minute: float) -> None:
        self._burst, self._per_second = burst, per_minute / 60
        self._left: dict[str, tuple[float, float]] = {}

    def spend(self, key: str) -> None:
        now = time.monotonic()
        left, then = self._left.pop(key, (self._burst, now))
        left = min(left + (now - then) * self._per_second, self._burst)
        self._left[key] = (left - (left >= 1), now)
        if len(self._left) > MOST_KEYS:
            del self._left[next(iter(self._left))]  # the longest idle
        if left < 1:
            raise Refusal(429, "too_fast")

    def forget(self, key: str) -> None:
        self._left.pop(key, None)


class SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        await self.app(scope, receive, with_headers)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


async def body_of(request: Request, most: int = MOST_BYTES) -> bytes:
    """What one of our own pages sent."""
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise Refusal(403, "bad_link")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise Refusal(413, "too_long")
    except ClientDisconnect:
        raise Refusal(400, "offline") from None
    return bytes(body)


async def form_of(request: Request) -> dict[str, str]:
    try:
        return dict(parse_qsl((await body_of(request)).decode(), max_num_fields=MOST_FIELDS))
    except ValueError:
        raise Refusal(400, "bad_link") from None
