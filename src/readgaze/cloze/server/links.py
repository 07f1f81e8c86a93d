"""Parsing of a study link: its site, and the participant's id from a recruitment platform."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from unicodedata import category, normalize

from readgaze.cloze.server.forms import one_line
from readgaze.cloze.server.guards import Refusal
from readgaze.cloze.server.settings import Settings

MAX_ID_LENGTH = 200
# Template syntax, as in {{%PROLIFIC_PID%}}, ${e://Field/id} or %SURVEY_CODE%, and the null values of scripts.
PLACEHOLDER = re.compile(r".*[][{}<>].*|[%$#@*].*|[\W_]*|null|none|undefined|nan")


class Link(NamedTuple):
    site: str = ""
    id: str = ""
    session: str = ""
    has_unfilled_id: bool = False  # an id parameter is present, but is empty or holds a placeholder


def normalize_link_id(link_id: str | None) -> str:
    """Return the key by which ids are compared. It ignores case, character width and invisible characters."""
    characters = normalize("NFKC", link_id or "").casefold()
    return "".join(character for character in characters if category(character) != "Cf").strip()


def parse_link(query: Mapping[str, str], settings: Settings) -> Link:
    """Parse the `query` parameters of a link. A site that `settings` does not list is returned as an empty string."""
    parameters = {name.casefold(): one_line(value) for name, value in query.items()}
    site_key = parameters.get("site", "").casefold()
    site = next((name for name in settings.sites if one_line(name).casefold() == site_key), "")
    id_names = [name for name in map(str.casefold, settings.id_parameters) if name in parameters]
    link_id = next(filter(None, (_get_filled_value(parameters, name) for name in id_names)), "")
    session = _get_filled_value(parameters, "session_id") if link_id else ""
    if max(len(link_id), len(session)) > MAX_ID_LENGTH:
        raise Refusal(400, "bad_link")
    return Link(site, link_id, session, has_unfilled_id=bool(id_names) and not link_id)


def _get_filled_value(parameters: dict[str, str], name: str) -> str:
    """Return parameter `name`, or an empty string if it holds a placeholder or its own name."""
    key = normalize_link_id(parameters.get(name))
    return "" if key == name or PLACEHOLDER.fullmatch(key) else parameters[name]
