"""The optional parts of the install."""

from importlib.util import find_spec

from readgaze.messages import ReadgazeError


def require(extra: str, what: str, libraries: list[str], otherwise: str = "") -> None:
    if not all(map(find_spec, libraries)):
        raise ReadgazeError(
            f"{what} cannot be used without readgaze's `{extra}` extra. In the clone, run: pip install '.[{extra}]'. "
            f"{otherwise}".strip()
        )
