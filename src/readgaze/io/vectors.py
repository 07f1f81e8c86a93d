"""Word vectors in word2vec's text or binary format, with or without a header, as GloVe and fastText save them."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mode
from unicodedata import normalize

import numpy as np

from readgaze.arrays import Singles
from readgaze.io.decoding import detect_encoding, open_binary
from readgaze.messages import ReadgazeError, shorten

SAMPLE = 2**20  # bytes from which the encoding is told; the files run to gigabytes
SEPARATORS = " \t;,"
MOST_DIMENSIONS = 10_000
REMEDY = "Give a file with a word and its numbers on each line, or word2vec's binary format ending in .bin."


def read_vectors(path: Path, wanted: set[str]) -> dict[str, Singles]:
    """The vectors of these words. The file is streamed, and the others are never parsed."""
    with open_binary(path) as file:
        entries = _binary if ".bin" in map(str.lower, path.suffixes) else _lines
        found: dict[str, Singles] = {}
        for place, word, vector in entries(file, path, wanted):
            size = len(next(iter(found.values()), vector))
            if len(vector) != size or not 0 < size <= MOST_DIMENSIONS or not np.isfinite(vector).all():
                raise ReadgazeError(f"{path}, {place}: '{shorten(word)}' does not have {size} proper numbers. {REMEDY}")
            found.setdefault(word, vector)
    return found


def _lines(file: io.BufferedIOBase, path: Path, wanted: set[str]) -> Iterator[tuple[str, str, Singles]]:
    encoding = detect_encoding(sample := file.read(SAMPLE) + file.readline(SAMPLE), path)  # not cut within a letter
    sample_text = sample.decode(encoding, "replace")
    separator = max(SEPARATORS, key=lambda mark: _regularity(sample_text, mark))
    dimension = mode(len(line.replace(separator, " ").split()) - 1 for line in sample_text.splitlines() or [""])
    file.seek(0)
    with io.TextIOWrapper(file, "utf-8" if encoding == "ascii" else encoding, errors="replace") as lines:  # type: ignore[type-var]
        for number, line in enumerate(lines, 1):
            word, _, rest = line.lstrip(" ").partition(separator)
            if (word := normalize("NFC", word.strip().strip('"'))) not in wanted:
                continue
            cells = [cell.strip('"').replace(",", ".") for cell in rest.replace(separator, " ").split()]
            is_number = [bool(re.match(r"[-+.]?\d", cell)) for cell in cells]
            is_phrase = not all(is_number[:1]) and len(cells) != dimension
            if not any(is_number) or is_phrase or (number == 1 and _is_header(word, cells)):
                continue  # a title, a header, or an entry of several words
            try:
                yield f"line {number}", word, np.array(cells, np.float32)
            except ValueError:
                raise ReadgazeError(
                    f"{path}, line {number}: '{shorten(word)}' has text among its numbers. {REMEDY}"
                ) from None


def _regularity(sample: str, mark: str) -> int:
    """How many lines have a word, and then this mark before a number."""
    return len(re.findall(rf"""^ *[^\s,;]+ *{mark} *"?[-+.]?\d""", sample.replace("\r", "\n"), re.MULTILINE))


def _is_header(word: str, cells: list[str]) -> bool:
    """The numbers of words and dimensions, or numbered columns."""
    numbered = ([str(at + start) for at in range(len(cells))] for start in (0, 1))
    return (word.isdecimal() and len(cells) == 1) or (len(cells) > 2 and cells in numbered)


def _binary(file: io.BufferedIOBase, path: Path, wanted: set[str]) -> Iterator[tuple[str, str, Singles]]:
    header = re.fullmatch(rb"(\d+) (\d{1,4})\s*", file.readline(100))
    if not header:
        raise ReadgazeError(f"{path} does not start with the numbers of words and dimensions. {REMEDY}")
    size, data, at = 4 * int(header[2]), b"", 0
    for number in range(1, int(header[1]) + 1):
        if len(data) - at < SAMPLE // 2:
            data, at = data[at:] + file.read(SAMPLE), 0
        end = data.find(b" ", at)
        if end < 0 or end + size >= len(data):
            raise ReadgazeError(f"{path} ends at word {number:,} of {int(header[1]):,}. Copy it again.")
        word, at = data[at:end].strip().decode(errors="replace"), end + 1 + size
        if word in wanted:
            yield f"word {number}", word, np.frombuffer(data[end + 1 : at], "<f4")
