"""Reading a file's bytes within a size limit, and decoding them."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from readgaze.messages import Notes, ReadgazeError, listing

MAX_BYTES = 4 * 2**30
CHUNK_BYTES = 2**24
# Above this size, a gzip file is measured before it is kept, so that one past MAX_BYTES is refused in little memory.
MAX_UNMEASURED_BYTES = 2**28


@contextmanager
def open_binary(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open `path` for reading, and decompress it if it is gzipped."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise ReadgazeError(f"{path} is a damaged or incomplete gzip file. Copy it again.") from None
    except OSError as error:
        raise ReadgazeError(f"Cannot read {path}: {error.strerror}. Check the name and directory.") from None


def read_bytes(path: Path) -> bytes:
    """Return the decompressed content of `path`, which may have at most MAX_BYTES."""
    with open_binary(path) as file:
        if not isinstance(file, gzip.GzipFile):
            _check_size(os.fstat(file.fileno()).st_size, path)
            return file.read()
        data = file.read(min(MAX_UNMEASURED_BYTES, MAX_BYTES + 1))
        size = _check_size(len(data), path)
        while chunk := file.read(CHUNK_BYTES):
            size = _check_size(size + len(chunk), path)
        if size == len(data):
            return data
        del data
        file.seek(0)
        return file.read(size)


def _check_size(byte_count: int, path: Path) -> int:
    if byte_count > MAX_BYTES:
        raise ReadgazeError(f"{path} holds over {MAX_BYTES // 2**30} GB. Export it in several files.")
    return byte_count


def validate_encoding(encoding: str | None) -> str | None:
    try:
        return encoding and io.TextIOWrapper(io.BytesIO(), encoding).encoding
    except LookupError:
        raise ReadgazeError(f"There is no --encoding '{encoding}'. Give a name such as cp1252 or mac-roman.") from None


def detect_encoding(data: bytes, name: object, notes: Notes | None = None, encoding: str | None = None) -> str:
    """Return the encoding of `data`, and log it unless it is Unicode.

    `encoding` is the user's --encoding. It applies to every file that is not Unicode, since one import may mix both.
    """
    import chardet  # unlike charset-normalizer, it never takes UTF-8 with garbled labels for a code page

    eras = chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME  # EBCDIC would change the ASCII characters too
    detected = chardet.detect(data, encoding_era=eras, prefer_superset=False, max_bytes=len(data) + 1)["encoding"]
    if detected and codecs.lookup(detected).name.startswith(("utf", "ascii")):
        return detected
    if not (chosen := encoding or detected):
        raise _make_decoding_error(name)
    (notes or Notes()).say(
        f"{name} is not Unicode. It was read as {chosen}, which gives {_list_examples(data, chosen)}."
        + ("" if encoding else " If that is wrong, save it as UTF-8, or import it with --encoding NAME.")
    )
    return chosen


def _list_examples(data: bytes, encoding: str) -> str:
    """Return the first few words that depend on `encoding`, by which a user can check it."""
    start = match.start() if (match := re.search(rb"[\x80-\xff]", data)) else 0
    sample = data[max(start - 20, 0) : start + 2_000].decode(encoding, "ignore")
    words = (word for word in re.split(r"""[\s,;|"]+""", sample) if not word.isascii())
    return listing([f"'{word}'" for word in dict.fromkeys(words)][:3])


def _make_decoding_error(name: object, encoding: str | None = None) -> ReadgazeError:
    return ReadgazeError(f"{name} is not text in {encoding or 'a known encoding'}. Save it as UTF-8 CSV or as xlsx.")


@contextmanager
def open_text(data: bytes, name: object, notes: Notes | None = None, encoding: str | None = None) -> Iterator[TextIO]:
    """Open `data` as a text stream with universal newlines."""
    encoding = detect_encoding(data, name, notes, encoding)
    try:
        yield io.TextIOWrapper(io.BytesIO(data), encoding)
    except UnicodeError:
        raise _make_decoding_error(name, encoding) from None


def decode_text(data: bytes, name: object, notes: Notes | None = None, encoding: str | None = None) -> str:
    """Return `data` as text, with every kind of line ending as a newline."""
    with open_text(data, name, notes, encoding) as text:
        return text.read()
