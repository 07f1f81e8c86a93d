"""The checksums in a manifest: one for each file beside it, and one for its own content."""

import hashlib
import json
from pathlib import Path
from typing import Any

FILE_CHECKSUMS, OWN_CHECKSUM = "sha256", "manifest_sha256"


def compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _compute_content_checksum(manifest: dict[str, Any]) -> str:
    """The parsed content is hashed, so that other line endings, as from Git on Windows, are no damage."""
    content = {key: value for key, value in manifest.items() if key != OWN_CHECKSUM}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def add_checksums(manifest: dict[str, Any], files: list[Path]) -> dict[str, Any]:
    parsed: dict[str, Any] = json.loads(json.dumps(manifest))  # as a reader will see it, with strings for keys
    parsed[FILE_CHECKSUMS] = {path.name: compute_checksum(path) for path in files}
    return parsed | {OWN_CHECKSUM: _compute_content_checksum(parsed)}


def find_damaged_file(manifest_path: Path, manifest: dict[str, Any]) -> Path | None:
    """Return the first file that does not match its checksum. Manifests of release 0.6 and earlier have none."""
    if FILE_CHECKSUMS not in manifest and OWN_CHECKSUM not in manifest:
        return None
    if manifest.get(OWN_CHECKSUM) != _compute_content_checksum(manifest):
        return manifest_path
    expected = {manifest_path.with_name(name): checksum for name, checksum in manifest[FILE_CHECKSUMS].items()}
    return next((path for path in expected if not path.is_file() or compute_checksum(path) != expected[path]), None)


def read_file_checksums(manifest_path: Path) -> dict[Path, str]:
    """Return the checksum of each file that `manifest_path` lists, or nothing if it is not a readable manifest."""
    try:
        checksums = json.loads(manifest_path.read_bytes())[FILE_CHECKSUMS]
        return {manifest_path.with_name(name): checksum for name, checksum in checksums.items()}
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return {}


def list_unchanged_files(manifest_path: Path, ignored_names: set[str]) -> list[Path]:
    """Return the files that `manifest_path` lists and that the user has not edited, except `ignored_names`."""
    return [
        path
        for path, checksum in read_file_checksums(manifest_path).items()
        if path.name not in ignored_names and path.is_file() and compute_checksum(path) == checksum
    ]
