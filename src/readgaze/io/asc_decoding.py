"""Decoding ASC and .ias files. EyeLink stores each message's bytes as sent, so one file may mix encodings."""

import codecs
import re
from collections import Counter
from collections.abc import Callable

from readgaze.io.decoding import decode_text, detect_encoding
from readgaze.messages import Notes, ReadgazeError

UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# A stimulus list's BOM ends up inside a message, either intact or as its three bytes read as Latin-1.
_INNER_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF8.decode("latin-1").encode())
_MESSAGE_TYPE = re.compile(rb"(?:MSG\s+[\d.]+\s+)?[-\d\s]*((?:!V\s+)?(?:(?:TRIAL_VAR|var)\s+)?\S*)")


def normalize_bytes(data: bytes, name: object) -> bytes:
    """Return a whole file's `data` with ASCII as single bytes and LF line endings."""
    if data.startswith(UTF16_BOMS) or b"\0" in data[:2]:
        return decode_text(data, name).encode()
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def decode_lines(
    data: bytes, locate_line: Callable[[int], str], notes: Notes | None, encoding: str | None
) -> list[str]:
    """Decode the LF-terminated lines of `data`. `locate_line` gives the file and line number of a line's index.

    The lines that are not UTF-8 share one encoding: `encoding`, or else the one detected in their non-ASCII words.
    """
    if not data.isascii():
        for bom in _INNER_BOMS:
            data = data.replace(bom, b"")
    try:
        return data.decode().split("\n")[:-1]
    except UnicodeDecodeError:
        raw_lines = data.split(b"\n")[:-1]
    texts = {index: _decode_utf8(line) for index, line in enumerate(raw_lines) if not line.isascii()}
    if legacy_indexes := [index for index, text in texts.items() if text is None]:
        words = dict.fromkeys(word for index in legacy_indexes for word in raw_lines[index].split())
        sample = b" ".join(word for word in words if not word.isascii())
        encoding = detect_encoding(sample, locate_line(legacy_indexes[0]), notes, encoding)
        if len(sample.decode(encoding, "replace")) < len(sample):
            legacy_indexes += _find_chance_utf8(raw_lines, texts)
        for index in legacy_indexes:
            try:
                texts[index] = raw_lines[index].decode(encoding)
            except UnicodeDecodeError:
                raise ReadgazeError(f"{locate_line(index)} is not text in {encoding}. Add --encoding NAME.") from None
    return [texts.get(index) or line.decode() for index, line in enumerate(raw_lines)]


def _decode_utf8(line: bytes) -> str | None:
    """Return the text of a non-ASCII `line`, or None unless it is UTF-8, whose last character may be truncated."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(line)
    except UnicodeDecodeError:
        return None
    return None if text.isascii() else text


def _find_chance_utf8(raw_lines: list[bytes], texts: dict[int, str | None]) -> list[int]:
    """Return the indexes of the UTF-8 `texts` whose type of message is mostly not UTF-8.

    In a double-byte encoding such as GBK, many a short label is valid UTF-8 by chance.
    """
    types = {index: match[1] for index in texts if (match := _MESSAGE_TYPE.match(raw_lines[index]))}
    counts = Counter((types[index], text is None) for index, text in texts.items())
    return [index for index, name in types.items() if texts[index] and counts[name, True] >= counts[name, False]]
