"""Running the web application."""

import ipaddress
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import uvicorn

from readgaze.cloze.server.app import make_app
from readgaze.cloze.server.database import opened
from readgaze.cloze.server.entry import Entry
from readgaze.cloze.server.folder import CONSENT, Folder
from readgaze.cloze.server.researcher import HOME
from readgaze.cloze.server.wording import wording
from readgaze.messages import Notes, ReadgazeError, listing

SHORTEST_PASSWORD = 8
BACKLOG = 4_096
OPEN_FILES = 10_240  # each connection is one


def serve(folder: Folder, host: str, port: int, password: str | None, notes: Notes) -> None:
    if password and len(password) < SHORTEST_PASSWORD:
        raise ReadgazeError(f"The password is too short. Choose one of at least {SHORTEST_PASSWORD} characters.")
    paragraphs, consent = folder.paragraphs(notes), folder.consent()
    _allow_connections()
    with _listening(host, port) as listener, opened(folder.path, create=True) as db:
        app = make_app(folder, paragraphs, consent, db, password)
        if consent == wording(folder.settings.page_language)["start"]["consent"].strip():
            notes.warn(f"{folder.path / CONSENT} is still the sample. Put in what your ethics board approved.")
        _announce(folder, Entry(db), listener, bool(password), notes)
        # No access log: the addresses hold participants' ids.
        config = uvicorn.Config(
            app,
            backlog=BACKLOG,
            access_log=False,
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=5,
        )
        with suppress(KeyboardInterrupt), _ending_gently():
            uvicorn.Server(config).run([listener])


@contextmanager
def _ending_gently() -> Iterator[None]:
    """A service manager's signal acts like Ctrl+C, so that the database is closed and its log merged."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _allow_connections() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
        raise ReadgazeError(f"Cannot listen on {host}, port {port}: {reason}. Give another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(folder: Folder, entry: Entry, listener: socket.socket, has_password: bool, notes: Notes) -> None:
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    name = socket.gethostname() if address.is_unspecified else f"[{host}]" if ":" in host else host
    home = f"http://{name}:{port}/"
    if not address.is_loopback:
        notes.warn("other computers can connect, and nothing is encrypted. Put an HTTPS proxy in front of the server.")
    if apart := folder.settings.personal_names:
        notes.say(f"Kept apart from the responses, as personal: {listing(apart)}")
    for site in folder.settings.sites:
        notes.say(f"Participants at {site}: {home}?{urlencode({'site': site})}")
    if not folder.settings.sites:
        notes.say(f"Participants: {home}")
    for site in folder.settings.sites or [""]:
        if entry.requires_id(site, folder.settings):
            link_name = f"The link of {site}" if site else "The link"
            notes.say(f"{link_name} needs an id, as in {folder.settings.id_parameters[0]}=... (setting: require_id).")
    off = "off. To use it, set READGAZE_PASSWORD and start again."
    notes.say(f"Researcher's page: {home + HOME if has_password else off}")
    notes.say("Stop the server with Ctrl+C.")
