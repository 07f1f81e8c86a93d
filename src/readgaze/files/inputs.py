"""Recording input files, and recognising them after their project directory was moved or copied."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from readgaze.messages import ReadgazeError

FINGERPRINT_BLOCK_BYTES = 2**20
MAX_PROJECT_DEPTH = 3  # the parents of a study that are searched for a moved input with no recorded relative path

type Steps = Iterable[Mapping[str, Any]]


class Fingerprint(Path):
    """An entry of an `inputs` list that stands for every file with this `compute_fingerprint` result as its name."""


def compute_fingerprint(path: Path) -> str:
    """Return the size of `path` and a digest of its first and last block, which identify it after a move or copy."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(FINGERPRINT_BLOCK_BYTES)
        file.seek(max(len(head), size - FINGERPRINT_BLOCK_BYTES))
        return f"{size}:{hashlib.sha256(head + file.read()).hexdigest()[:32]}"


def _fingerprint_files(paths: Iterable[Path]) -> list[str]:
    fingerprints = []
    for path in paths:
        with suppress(OSError):
            if path.is_file():
                fingerprints.append(compute_fingerprint(path))
    return fingerprints


def describe_inputs(paths: Iterable[Path]) -> dict[str, list[str]]:
    """Return the fields with which a study's step records its input files, so that no later output replaces one."""
    resolved = [path.resolve() for path in paths]
    return {"files": [str(path) for path in resolved], "fingerprints": _fingerprint_files(resolved)}


def list_input_files(steps: Steps) -> list[Path]:
    return [Path(file) for step in steps for file in step.get("files", [])]


def list_input_fingerprints(steps: Steps) -> list[str]:
    """Return the recorded fingerprints. For a step that has none, they are computed from the files that still exist."""
    by_step = (step.get("fingerprints") or _fingerprint_files(list_input_files([step])) for step in steps)
    return [fingerprint for fingerprints in by_step for fingerprint in fingerprints]


def compute_relative_paths(steps: Steps, directory: Path) -> dict[str, str]:
    """Map each input file of `steps` to its path from `directory`."""
    relative_paths = {}
    for path in list_input_files(steps):
        with suppress(ValueError):  # it is on another drive, or was recorded on another operating system
            relative_paths[str(path)] = path.relative_to(directory, walk_up=True).as_posix()
    return relative_paths


def relocate_inputs(steps: Steps, directory: Path, relative_paths: Mapping[str, str]) -> list[dict[str, Any]]:
    """Return `steps` with the current path of each input file that was moved or copied along with `directory`."""

    def locate_file(recorded: str) -> str:
        if recorded in relative_paths:
            candidates = [directory / relative_paths[recorded]]
        else:
            parts = recorded.replace("\\", "/").split("/")
            roots = [directory, *directory.parents[:MAX_PROJECT_DEPTH]]
            suffixes = (parts[start:] for start in range(1, len(parts)))
            candidates = [Path(recorded), *(root.joinpath(*suffix) for suffix in suffixes for root in roots)]
        return next((os.path.normpath(path) for path in candidates if path.is_file()), recorded)

    return [{**step, "files": list(map(locate_file, step["files"]))} if "files" in step else {**step} for step in steps]


def refuse_inputs(target: Path, inputs: Iterable[Path], replacement: Path | None = None) -> None:
    """Raise if `target` is one of `inputs`, or a copy of one whose content differs from the file `replacement`."""
    if not target.exists():
        return
    fingerprints = set()
    for source in inputs:
        if isinstance(source, Fingerprint):
            fingerprints.add(str(source))
        elif source.exists() and target.samefile(source):
            raise ReadgazeError(f"{target} is an input, so it is not overwritten. Give -o another name.")
    matches = fingerprints.intersection(_fingerprint_files([target])) if fingerprints else set()
    if matches.difference(_fingerprint_files([replacement] if replacement else [])):
        raise ReadgazeError(f"{target} is an input or a copy of one, so it is not overwritten. Give -o another name.")
