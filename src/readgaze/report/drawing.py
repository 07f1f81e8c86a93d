"""What all reports share: colours, axes, and figures inside a page."""

import base64
import io
import warnings
from typing import Any

import jinja2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"
COLOURS = [BLUE, "#cc79a7", "#56b4e9", ORANGE, "#000000"]
DASHES = ["-", "--", "-.", ":"]  # tell apart lines of one colour
STYLE = {
    "font.size": 10,
    "font.family": ["DejaVu Sans", "sans-serif"],
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "readgaze",
}


def axes_of(
    width: float, height: float, left: float, top: float = 0.15, bottom: float = 0.55, right: float = 0.2
) -> tuple[Figure, Axes]:
    """Margins are fixed, in inches: a layout engine would double the time to draw."""
    figure = Figure((width, height))
    return figure, figure.add_axes(
        (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    )


def saved(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, **options)
    return buffer.getvalue()


def as_address(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def as_image(figure: Figure | None) -> str | None:
    if figure is None:
        return None
    return as_address(saved(figure, format="svg", metadata={"Date": None, "Creator": None}), "svg+xml")


def filled(template: str, **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template(template).render(**values)
