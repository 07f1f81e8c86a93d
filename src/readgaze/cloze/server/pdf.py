"""A participant's copy of the consent that they gave."""

import io
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distribution
from threading import Lock
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, HRFlowable, Paragraph, SimpleDocTemplate

from readgaze.cloze.server.entry import Person
from readgaze.cloze.server.folder import passages
from readgaze.cloze.server.settings import Settings

FONT = "DejaVuSans"
# PDF viewers bring these along, for the characters of each encoding.
ASIAN_FONTS = {"gbk": "STSong-Light", "euc-kr": "HYSMyeongJo-Medium"}
BODY = ParagraphStyle("body", fontName=FONT, fontSize=10.5, leading=15, spaceAfter=8)
HEADING = ParagraphStyle("heading", BODY, fontSize=16, leading=21, spaceAfter=12)

_one_at_a_time = Lock()  # ReportLab's fonts are shared


@cache
def _letters() -> set[int]:
    """Registers the fonts, and tells what the main one covers. Matplotlib ships it."""
    font = TTFont(FONT, str(distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{FONT}.ttf")))
    for one in (font, *map(UnicodeCIDFont, ASIAN_FONTS.values())):
        pdfmetrics.registerFont(one)
    return {code for code in font.face.charToGlyph if code <= 0xFFFF}


def _marked_up(character: str) -> str:
    if character.isspace() or ord(character) in _letters():
        return "<br/>" if character == "\n" else escape(character)
    font = next((font for encoding, font in ASIAN_FONTS.items() if character.encode(encoding, "ignore")), None)
    return f'<font name="{font}">{character}</font>' if font else f"[U+{ord(character):04X}]"


def _text(text: str, style: ParagraphStyle = BODY) -> Paragraph:
    return Paragraph("".join(map(_marked_up, text)), style)


def consent_pdf(participant: str, person: Person, settings: Settings, words: dict[str, Any]) -> bytes:
    facts = {
        "name": person.name,
        "document": person.document,
        "signed": datetime.fromtimestamp(person.consented, UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "participant": participant,
        "contact": settings.contact,
    }
    buffer = io.BytesIO()
    with _one_at_a_time:
        _letters()
        story: list[Flowable] = [
            _text(f"{words['consent']}: {settings.title}", HEADING),
            *map(_text, passages(person.consent)),
            HRFlowable(width="100%", spaceBefore=6, spaceAfter=12),
            _text(words["agree"]),
            *(_text(f"{words[name]}: {fact}") for name, fact in facts.items() if fact),
        ]
        SimpleDocTemplate(buffer, pagesize=A4, title=words["consent"], lang=settings.page_language).build(story)
    return buffer.getvalue()
