"""Downloading a file once, and only keeping it if it is the very file that was meant."""

import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryFile
from urllib.error import HTTPError
from urllib.request import urlopen

from platformdirs import user_cache_path

from readgaze.files import find_disk_full_reason, writing_file
from readgaze.messages import Notes, ReadgazeError, progress

BLOCK = 2**20
MOST_BLOCKS = 2_048
TIMEOUT = 60  # seconds of silence


class Unavailable(ReadgazeError):
    """Something that is not on this machine, and cannot be downloaded now."""


def cache_folder() -> Path:
    return Path(os.environ.get("READGAZE_CACHE") or user_cache_path("readgaze"))


def writable_cache(name: str) -> Path:
    folder = cache_folder() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ReadgazeError(f"Cannot write {folder}: {error.strerror}. Set READGAZE_CACHE to another folder.") from None
    return folder


def _checksum(path: Path, like: str) -> str:
    is_blob_id = len(like) == 40
    digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size) if is_blob_id else hashlib.sha256()
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()


def download(address: str, target: Path, checksum: str | None, remedy: str, notes: Notes) -> Path:
    """`checksum` is the file's SHA-256 or its Git blob id."""
    if checksum and target.is_file() and _checksum(target, checksum) == checksum:
        return target
    with writing_file(target) as path:
        try:
            _copy(address, path, notes)
        except (OSError, HTTPException, ValueError) as error:
            if find_disk_full_reason(error):
                raise
            if isinstance(error, HTTPError):  # it holds the open response
                error.close()
            raise Unavailable(f"Cannot download {address}: {getattr(error, 'reason', error)}. {remedy}") from None
        if checksum and (found := _checksum(path, checksum)) != checksum:
            raise Unavailable(
                f"{address} is not the authors' file: its checksum is {found}, and should be {checksum}. "
                f"It may have been cut off or changed on the way. {remedy}"
            )
    return target


def _copy(address: str, path: Path, notes: Notes) -> None:
    with urlopen(address, timeout=TIMEOUT) as response, path.open("wb") as file:
        notes.say(f"Downloading {address}")
        blocks = iter(lambda: response.read(BLOCK), b"")
        size = int(response.headers.get("Content-Length", 0)) // BLOCK
        for number, block in enumerate(progress(blocks, f"Downloading {path.name}", size)):
            if max(number, size) >= MOST_BLOCKS:
                raise ValueError("it is over 2 GB")
            file.write(block)
