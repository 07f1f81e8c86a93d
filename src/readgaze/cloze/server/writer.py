"""The one way to the database while serving: no result comes out before its transaction is on disk."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from readgaze.messages import logger

MOST_AT_ONCE = 200
WARNING_PAUSE = 30  # seconds


class NotSaved(Exception):
    """The disk is full or failing."""


class Writer:
    """Requests that arrive during one commit share the next, so a slow disk does not limit their number."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._task: asyncio.Task[None] | None = None
        self._warned = -float("inf")

    async def do[T](self, work: Callable[[], T]) -> T:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, future))
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MOST_AT_ONCE], self._waiting[MOST_AT_ONCE:]
            try:
                self._db.execute("BEGIN IMMEDIATE")
                # The statements take microseconds. In a thread, each would queue for the interpreter's lock.
                outcomes = [self._tried(work) for work, _ in batch]
                await asyncio.to_thread(self._db.commit)
            except sqlite3.Error as error:
                self._give_up(error)
                outcomes = [NotSaved() for _ in batch]
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                if not future.done():
                    (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)

    def _tried(self, work: Callable[[], Any]) -> Any:
        """One request's fault undoes only its own changes."""
        self._db.execute("SAVEPOINT request")
        try:
            outcome = work()
        except sqlite3.OperationalError:
            raise
        except Exception as error:
            self._db.execute("ROLLBACK TO request")
            outcome = error
        self._db.execute("RELEASE request")
        return outcome

    def _give_up(self, error: sqlite3.Error) -> None:
        with suppress(sqlite3.Error):
            self._db.rollback()
        if time.monotonic() - self._warned > WARNING_PAUSE:
            self._warned = time.monotonic()
            with suppress(OSError):  # the log may be on the same disk
                logger.warning("Warning: cannot save (%s). Participants are asked to try again. Check the disk.", error)
