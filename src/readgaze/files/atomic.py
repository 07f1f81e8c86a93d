"""Scratch directories, and replacing several files of a directory as one transaction.

A transaction keeps its state in a scratch directory inside the output directory. The earlier files move to `previous`,
`staged` is renamed to `committed`, and its files move into the output directory. Old and new files are therefore
never side by side, and `recover_directory` rolls an interrupted transaction back or forward. Where the operating system
can exchange two directories, a complete copy of the result is visible meanwhile, so other programs need no recovery.
"""

import ctypes
import errno
import hashlib
import os
import re
import shutil
import socket
import sys
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

STAGED, COMMITTED, PREVIOUS, LOCK = "staged", "committed", "previous", "lock"
SCRATCH_PREFIX = ".readgaze-"
SCRATCH_NAME = re.compile(r"\.readgaze-[0-9a-f]{32}(?:-(?P<host>[0-9a-f]{8}))?")
HOST_ID = hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]
OTHER_HOST_TIMEOUT_SECONDS = 24 * 3600  # a network file system may not share locks between hosts
MAX_SNAPSHOT_ENTRIES = 2_000


def _acquire_lock(descriptor: int, *, blocking: bool) -> None:
    """Lock an open file until it is closed or the process ends. Raise OSError on failure."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_LOCK if blocking else msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if blocking else fcntl.LOCK_NB))


@contextmanager
def create_scratch_directory(parent: Path) -> Iterator[Path]:
    """Yield a new directory in `parent`, locked while in use and then removed. It has an empty `STAGED` directory."""
    parent.mkdir(parents=True, exist_ok=True)
    recover_directory(parent)
    while True:  # another process can take the directory for abandoned before it is locked
        scratch = parent / f"{SCRATCH_PREFIX}{uuid.uuid4().hex}-{HOST_ID}"
        scratch.mkdir()
        with ExitStack() as stack:
            stack.callback(_remove_scratch_directory, scratch)
            try:
                lock = stack.enter_context((scratch / LOCK).open("ab"))
                with suppress(OSError):  # without lock support, no other process can claim the directory either
                    _acquire_lock(lock.fileno(), blocking=True)
                (scratch / LOCK).stat()
                (scratch / STAGED).mkdir()
            except FileNotFoundError:
                continue
            yield scratch
            return


def _remove_scratch_directory(scratch: Path) -> None:
    if not (scratch / PREVIOUS).exists():  # an unfinished transaction holds the only copy of some files
        _remove_tree(scratch)


def _remove_tree(directory: Path) -> None:
    """Delete as much as possible. POSIX protects the entries of a read-only directory, and Windows read-only files."""
    for root, _, names in directory.walk():
        for path in [root / name for name in names] if sys.platform == "win32" else [root]:
            with suppress(OSError):
                path.chmod(0o700)
    shutil.rmtree(directory, ignore_errors=True)


def recover_directory(directory: Path) -> None:
    """Finish the transactions that killed processes left in `directory`, and remove their scratch directories."""
    for scratch in directory.glob(f"{SCRATCH_PREFIX}*"):
        if not (match := SCRATCH_NAME.fullmatch(scratch.name)) or scratch.is_symlink():
            continue
        with suppress(OSError):  # it is in use, already removed, or read-only
            in_transaction = (scratch / PREVIOUS).exists()
            is_recent = time.time() - scratch.stat().st_mtime < OTHER_HOST_TIMEOUT_SECONDS
            if match["host"] not in (HOST_ID, None) and is_recent and not in_transaction:
                continue
            with (scratch / LOCK).open("ab") as lock:
                _acquire_lock(lock.fileno(), blocking=in_transaction)
                _finish_transaction(scratch)
                _remove_scratch_directory(scratch)
            if sys.platform == "win32":  # which does not delete the lock file while it is open
                _remove_scratch_directory(scratch)


def list_files(directory: Path) -> list[Path]:
    """Return the files and symbolic links below `directory`, relative to it."""
    return sorted((root / name).relative_to(directory) for root, _, names in directory.walk() for name in names)


def _move_file(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.replace(destination)
    except OSError as error:
        if error.errno != errno.EXDEV:  # a subdirectory can be a link to another file system
            raise
        shutil.move(source, destination)


def _finish_transaction(scratch: Path) -> None:
    """Move the new files into the parent of `scratch` if they were committed, and otherwise the earlier ones."""
    if not (scratch / PREVIOUS).exists():
        return
    source = scratch / (COMMITTED if (scratch / COMMITTED).exists() else PREVIOUS)
    for name in list_files(source):
        if not (scratch.parent / name).exists():
            _move_file(source / name, scratch.parent / name)
    _remove_tree(scratch / PREVIOUS)


def commit_transaction(scratch: Path, obsolete_names: Collection[Path]) -> None:
    """Move the staged files of `scratch` into its parent and delete `obsolete_names` there, all or nothing."""
    directory, new_names = scratch.parent, list_files(scratch / STAGED)
    for name in new_names:  # the earlier files must not be deleted before these are on the disk
        with (scratch / STAGED / name).open("ab") as file:
            os.fsync(file.fileno())
    replaced_names = sorted({*new_names, *obsolete_names})
    with _serialize_commits(directory), _show_snapshot(scratch, replaced_names) as original:
        scratch = original / scratch.name
        (scratch / PREVIOUS).mkdir()
        try:
            for name in replaced_names:
                if (original / name).exists(follow_symlinks=False):
                    _move_file(original / name, scratch / PREVIOUS / name)
            (scratch / STAGED).replace(scratch / COMMITTED)
        finally:
            _finish_transaction(scratch)


@contextmanager
def _serialize_commits(directory: Path) -> Iterator[None]:
    """Lock the parent of `directory`, which is never exchanged, where the platform can lock a directory."""
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(directory.parent, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            _acquire_lock(descriptor, blocking=True)
        yield


@contextmanager
def _show_snapshot(scratch: Path, replaced_names: Collection[Path]) -> Iterator[Path]:
    """Exchange the parent of `scratch` for a hard-linked copy of the transaction's result, if that is possible.

    Yields the current path of the original directory. It is exchanged back afterwards, so that it keeps its inode for
    the shells and programs that have it open.
    """
    directory = scratch.parent
    with ExitStack() as stack:
        original = directory
        with suppress(OSError):
            if _can_exchange(scratch):
                snapshot = stack.enter_context(create_scratch_directory(directory.parent)) / STAGED
                linked_inodes = _link_snapshot(scratch, replaced_names, snapshot)
                _exchange_directories(directory, snapshot)
                original = snapshot
                stack.callback(_restore_original, directory, snapshot, linked_inodes)
        yield original


def _can_exchange(scratch: Path) -> bool:
    """A kill must not leave the user's shell, or another writer, in the directory that was moved aside."""
    if sys.platform not in ("linux", "darwin") or Path.cwd().is_relative_to(scratch.parent):
        return False
    entries = list(islice(scratch.parent.rglob("*"), MAX_SNAPSHOT_ENTRIES))
    other_scratches = (path for path in entries if path != scratch and path.name.startswith(SCRATCH_PREFIX))
    return len(entries) < MAX_SNAPSHOT_ENTRIES and not any(other_scratches)


def _link_snapshot(scratch: Path, replaced_names: Collection[Path], snapshot: Path) -> set[int]:
    """Fill `snapshot` with hard links to the user's files and the staged files, and return their inodes."""
    excluded = {scratch, *(scratch.parent / name for name in replaced_names)}
    for source in (scratch / STAGED, scratch.parent):
        shutil.copytree(
            source,
            snapshot,
            symlinks=True,
            ignore=lambda root, names: [name for name in names if Path(root, name) in excluded],
            copy_function=os.link,
            dirs_exist_ok=True,
        )
    return {(snapshot / name).lstat().st_ino for name in list_files(snapshot)}


def _restore_original(directory: Path, snapshot: Path, linked_inodes: Collection[int]) -> None:
    _exchange_directories(directory, snapshot)
    for name in list_files(snapshot):
        if (snapshot / name).lstat().st_ino not in linked_inodes:  # another program saved it meanwhile
            _move_file(snapshot / name, directory / name)


def _exchange_directories(first: Path, second: Path) -> None:
    """Swap two paths in one system call. Raise OSError if the platform or the file system cannot."""
    library, paths = ctypes.CDLL(None, use_errno=True), (os.fsencode(first), os.fsencode(second))
    exchange_flag, current_directory = 2, -100  # RENAME_EXCHANGE or RENAME_SWAP, and AT_FDCWD
    if hasattr(library, "renamex_np"):
        status = library.renamex_np(*paths, exchange_flag)
    elif hasattr(library, "renameat2"):
        status = library.renameat2(current_directory, paths[0], current_directory, paths[1], exchange_flag)
    else:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
