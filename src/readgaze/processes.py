"""Running calls in several processes of this machine."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from readgaze.messages import ReadgazeError


def in_processes[T](calls: Iterable[Callable[[], T]], processes: int, remedy: str) -> Iterator[tuple[int, T]]:
    """Each call's place and result, as it finishes. `remedy` is for a process that was killed."""
    from joblib import Parallel, delayed, parallel_config
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    numbered = (delayed(_in_child)(at, call, os.getpid()) for at, call in enumerate(calls))
    try:
        with parallel_config("loky", inner_max_num_threads=1), warnings.catch_warnings():
            # A process that has grown, as by importing PyTorch, is replaced between two calls.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            yield from Parallel(processes, return_as="generator_unordered", batch_size=1, max_nbytes=None)(numbered)
    except TerminatedWorkerError:
        raise ReadgazeError(f"A process was killed, perhaps for lack of memory. {remedy}") from None


def end_processes() -> None:
    """They otherwise wait some minutes for more calls, and keep their memory."""
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def _in_child[T](at: int, call: Callable[[], T], parent: int) -> tuple[int, T]:
    if os.getpid() != parent:  # joblib stays in a process that may have no children
        _end_with(parent)
    return at, call()


@cache
def _end_with(parent: int) -> None:
    """A run that is killed cannot stop its processes, which would go on with their work."""

    def watch() -> None:
        while os.name == "nt" or os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
