"""Writing that is atomic and never lands on an input, and the manifest of a stored directory."""

import errno
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from readgaze.files.atomic import STAGED, commit_transaction, create_scratch_directory, list_files, recover_directory
from readgaze.files.checksums import add_checksums, find_damaged_file, list_unchanged_files, read_file_checksums
from readgaze.files.inputs import compute_relative_paths, relocate_inputs
from readgaze.files.inputs import describe_inputs as describe_inputs
from readgaze.files.inputs import refuse_inputs as refuse_inputs
from readgaze.messages import ReadgazeError, first_line

type PathLike = str | os.PathLike[str]

VERIFIED_MANIFESTS = ["study.json", "model.json", "complexity.json"]
DISK_FULL_ERRNOS = [errno.ENOSPC, errno.EDQUOT, errno.EFBIG]
# Rust libraries and SQLite keep only the text of a system error.
DISK_FULL_MESSAGES = {f"(os error {code})": code for code in DISK_FULL_ERRNOS} | {
    "space on the disk. (os error 112)": errno.ENOSPC,
    "database or disk is full": errno.ENOSPC,
}

_output_directories: dict[Path, Path] = {}  # of each staging directory in use


def as_path(path: PathLike) -> Path:
    return Path(path).expanduser()


def paths_among(sources: Iterable[object]) -> list[Path]:
    """The sources that are files or folders, as opposed to tables in memory."""
    return [as_path(source) for source in sources if isinstance(source, str | os.PathLike)]


def get_final_path(path: Path) -> Path:
    """Return where `path` will be once the staging directories that contain it are committed."""
    for staging_directory in (path, *path.parents):
        if (output_directory := _output_directories.get(staging_directory)) is not None:
            return get_final_path(output_directory / path.relative_to(staging_directory))
    return path


def find_disk_full_reason(error: BaseException | None) -> str | None:
    """Return the system's message if `error` or a cause of it is a full disk."""
    while error is not None and not isinstance(error, ReadgazeError):
        for message, code in DISK_FULL_MESSAGES.items():
            if getattr(error, "errno", None) == code or message in str(error):
                return os.strerror(code)
        error = error.__cause__ or error.__context__
    return None


@contextmanager
def report_write_errors(target: Path) -> Iterator[None]:
    """Turn an OSError, or any library's error for a full disk, into one ReadgazeError that names `target`."""
    try:
        yield
    except Exception as error:
        if reason := find_disk_full_reason(error):
            advice = "Free disk space"
        elif isinstance(error, OSError):
            reason, advice = error.strerror or first_line(error), "Make it writable"
        else:
            raise
        raise ReadgazeError(
            f"Cannot write {get_final_path(target)}: {reason}. {advice}, or use another path."
        ) from None


@contextmanager
def _stage_output(scratch_parent: Path, output_directory: Path) -> Iterator[Path]:
    """Yield an empty staging directory below `scratch_parent`, for files that will move to `output_directory`."""
    with create_scratch_directory(scratch_parent) as scratch:
        _output_directories[scratch / STAGED] = output_directory
        try:
            yield scratch / STAGED
        finally:
            del _output_directories[scratch / STAGED]


@contextmanager
def writing_file(target: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a path to write to, which replaces `target` once the block has succeeded."""
    sources = list(inputs)
    refuse_inputs(target, sources, replacement=target)  # a copy of an input is refused once the new content is known
    if target.is_dir():
        raise ReadgazeError(f"{target} is a folder. Give -o a file name.")
    for manifest_name in VERIFIED_MANIFESTS if target.exists() else []:
        if target in read_file_checksums(target.with_name(manifest_name)):
            raise ReadgazeError(f"{target} belongs to {manifest_name}, so it is not overwritten. Give -o another name.")
    with report_write_errors(target), _stage_output(target.parent, target.parent) as staging_directory:
        yield staging_directory / target.name
        refuse_inputs(target, sources, staging_directory / target.name)
        (staging_directory / target.name).replace(target)


def _check_names(
    target: Path, marker: str, names: Iterable[PathLike], inputs: Iterable[Path], staging_directory: Path | None = None
) -> None:
    if target.exists() and not target.is_dir():
        raise ReadgazeError(f"{target} is a file. Give -o a folder name.")
    recover_directory(target)
    sources = list(inputs)
    for name in names:
        refuse_inputs(target / name, sources, (staging_directory or target) / name)
        if (target / name).is_dir() or ((target / name).exists() and not _is_ours(target / marker)):
            raise ReadgazeError(f"{target / name} exists and is not readgaze's. Give -o another folder.")


def _is_ours(marker: Path) -> bool:
    if marker.suffix != ".html" or not marker.is_file():
        return marker.exists()
    with marker.open("rb") as page:
        return b"<title>readgaze" in page.read(2_000)


def check_folder(target: Path, marker: str, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse before long work what `writing_folder` would refuse after it."""
    _check_names(target, marker, names, inputs)
    existing_directory = next(path for path in [target, *target.absolute().parents] if path.exists())
    with report_write_errors(target), create_scratch_directory(existing_directory):
        pass


@contextmanager
def writing_folder(
    target: Path, marker: str, inputs: Iterable[Path] = (), earlier_names: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield a directory to fill, whose files replace the earlier output in `target` together when the block succeeds.

    `marker` is the file by which an earlier output of the same kind is recognised. Its files are those that the block
    writes again, those that `marker` lists with their checksums, and `earlier_names`. All other files stay.
    """
    _check_names(target, marker, [], [])
    directory = target.resolve()
    exists = directory.is_dir()
    recover_directory(directory.parent)
    with report_write_errors(target), _stage_output(directory if exists else directory.parent, target) as staged:
        yield staged
        if not exists:
            staged.replace(directory)
            return
        names = list_files(staged)
        _check_names(target, marker, names, inputs, staged)
        obsolete = [directory / name for name in earlier_names if _is_ours(directory / marker)]
        for manifest_name in (name for name in names if name.suffix == ".json"):
            obsolete += list_unchanged_files(directory / manifest_name, {name.name for name in names})
        commit_transaction(staged.parent, [path.relative_to(directory) for path in obsolete if path.is_file()])


@cache
def release() -> str:
    """The version of readgaze, which stored steps record."""
    return version("readgaze")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@cache
def code_digest(*patterns: str) -> str:
    """Of these files of readgaze, so that results of other code are never reused."""
    files = sorted(file for pattern in patterns for file in Path(__file__).parents[1].glob(pattern))
    return digest(*(file.read_text(encoding="utf-8") for file in files))[:8]


def write_manifest(path: Path, version: int, content: dict[str, Any]) -> None:
    """Write `content` as JSON, with checksums of itself and of the files that are already beside `path`."""
    manifest = {"format_version": version, **content}
    if relative_paths := compute_relative_paths(content.get("steps", []), get_final_path(path.parent).resolve()):
        manifest["relative_paths"] = relative_paths
    manifest = add_checksums(
        manifest, sorted(file for file in path.parent.iterdir() if file.is_file() and file != path)
    )
    path.write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def reading_folder(folder: Path, kind: str, version: int, maker: str, called: str = "") -> Iterator[dict[str, Any]]:
    """Yield the verified manifest of a stored study or model. Any damage met in the block becomes one clear error."""
    path, kind = folder / f"{kind}.json", called or kind
    recover_directory(folder)
    if not path.is_file():
        raise ReadgazeError(f"{folder} is not a {kind}: it has no {path.name}. Make one with `{maker}`.")

    def describe_damage(cause: str) -> ReadgazeError:
        return ReadgazeError(f"The {kind} {folder} is damaged ({cause}). Make it again with `{maker}`.")

    try:
        manifest = json.loads(content := path.read_bytes())
        if manifest["format_version"] > version:
            raise ReadgazeError(
                f"{folder} has {kind} format version {manifest['format_version']}, and this readgaze "
                f"reads up to version {version}. Upgrade readgaze."
            )
        if damaged_file := find_damaged_file(path, manifest):
            problem = "does not match its checksum" if damaged_file.exists() else "is missing"
            raise describe_damage(f"{damaged_file.name} {problem}")
        if "steps" in manifest:
            manifest["steps"] = relocate_inputs(manifest["steps"], folder.resolve(), manifest.get("relative_paths", {}))
        yield manifest
        if not path.is_file() or path.read_bytes() != content:
            raise ReadgazeError(f"The {kind} {folder} was replaced while it was being read. Run the command again.")
    except ReadgazeError:
        raise
    except Exception as error:  # JSON, Parquet and safetensors each raise their own types.
        raise describe_damage(f"{type(error).__name__}: {error}".splitlines()[0]) from None
