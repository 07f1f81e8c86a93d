"""Picking the events and messages out of an EyeLink ASC file, nearly all of which is samples."""

import codecs
import io
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from readgaze.arrays import Ints, ranges
from readgaze.io.asc_decoding import UTF16_BOMS, normalize_bytes
from readgaze.io.decoding import open_binary, read_bytes
from readgaze.messages import ReadgazeError, progress

CHUNK = 2**21  # small enough to stay in the processor's cache
THREADS = 2
LONGEST_LINE = 2**20
MOST_EVENT_BYTES = 2**30
_CONTROLS = bytes([*range(9), *range(14, 32)])
_JUNK = re.compile(rb"^(?!MSG).*[\x00-\x08\x0e-\x1f]", re.MULTILINE)  # a message may log a key's code
_LINE = re.compile(rb"^(\*\* |MSG\s+\d|START\s+\d|[SE]FIX\s+[LR]\s)", re.MULTILINE)


class Sifted(NamedTuple):
    """The lines of a chunk that may matter."""

    numbers: Ints  # from 0
    data: bytes
    total: int  # of all its lines
    damaged: int  # the first line with bytes that are no text, or -1
    ends_whole: bool


class Scan(NamedTuple):
    numbers: Ints  # from 1
    data: bytes  # those lines, each with its line break
    total: int
    ends_whole: bool


def is_asc(path: Path, head: bytes) -> bool:
    enough = 1 if ".asc" in path.name.lower() else 3
    return len(list(islice(_LINE.finditer(head.replace(b"\0", b"")), enough))) == enough


def scan_files(paths: list[Path]) -> list[Scan]:
    """Several files are read side by side, and so are the chunks of a single one."""
    if len(paths) == 1:
        return [_scan(paths[0], alone=True)]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(progress(pool.map(_scan, paths), "Reading", len(paths)))


def _chunks(file: io.BufferedIOBase, path: Path) -> Iterator[bytes]:
    """Whole lines, but for the last."""
    while chunk := file.read(CHUNK):
        rest = b"" if chunk.endswith(b"\n") else file.readline(LONGEST_LINE)
        if len(rest) == LONGEST_LINE:
            raise ReadgazeError(f"{path} has a line of over {LONGEST_LINE:,} bytes. Convert the EDF file again.")
        yield chunk + rest


def _sift(chunk: bytes) -> Sifted:
    """Samples begin with a digit. Of the lines that begin with S, only START and SAMPLES are needed."""
    whole = chunk.endswith(b"\n")
    data = np.frombuffer(chunk if whole else chunk + b"\n", np.uint8)
    ends = np.flatnonzero(data == ord("\n")) + 1
    starts = np.append(0, ends[:-1])
    initial = data[starts]
    wanted = np.flatnonzero(initial > ord("9"))
    second = data[np.minimum(starts[wanted] + 1, len(data) - 1)]
    wanted = wanted[(initial[wanted] != ord("S")) | (second == ord("T")) | (second == ord("A"))]
    kept = data[ranges(starts[wanted], ends[wanted] - starts[wanted])].tobytes().replace(b"\r", b"")
    zero = chunk.find(b"\0")
    if zero < 0 and len(kept.translate(None, _CONTROLS)) < len(kept) and (junk := _JUNK.search(kept)):
        zero = starts[wanted[kept.count(b"\n", 0, junk.start())]]
    return Sifted(wanted, kept, len(ends), -1 if zero < 0 else int(np.searchsorted(ends, zero, side="right")), whole)


def _sifted_ahead(chunks: Iterator[bytes], path: Path) -> Iterator[Sifted]:
    with ThreadPoolExecutor(THREADS) as pool:
        waiting: deque[Future[Sifted]] = deque()
        for chunk in progress(chunks, "Reading", path.stat().st_size // CHUNK):
            waiting.append(pool.submit(_sift, chunk))
            if len(waiting) > 2 * THREADS:
                yield waiting.popleft().result()
        yield from (job.result() for job in waiting)


def _scan(path: Path, alone: bool = False) -> Scan:
    numbers, parts, total, size, whole = [np.zeros(0, np.int64)], [], 0, 0, True
    with open_binary(path) as file:
        head = file.read(4_096)
        saved_again = head.startswith((codecs.BOM_UTF8, *UTF16_BOMS)) or b"\0" in head[:2] or b"\n" not in head
        file.seek(0)
        chunks = _chunks(io.BytesIO(normalize_bytes(read_bytes(path), path)) if saved_again else file, path)
        for part in _sifted_ahead(chunks, path) if alone else map(_sift, chunks):
            if part.damaged >= 0:
                line = total + part.damaged + 1
                raise ReadgazeError(f"{path}, line {line}: the file is damaged here. Convert the EDF file again.")
            if (size := size + len(part.data)) > MOST_EVENT_BYTES:
                raise ReadgazeError(f"{path} has over 1 GB of events and messages. Convert it in several parts.")
            numbers.append(part.numbers + total + 1)
            parts.append(part.data)
            total, whole = total + part.total, part.ends_whole
    return Scan(np.concatenate(numbers), b"".join(parts), total, whole)
