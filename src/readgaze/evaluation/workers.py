"""Running jobs in this process, on this machine's cores, or on a Dask cluster."""

import logging
import pickle
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

from readgaze.evaluation.fitting import Entry, Fit, Job
from readgaze.extras import require
from readgaze.messages import ReadgazeError, first_line, logger
from readgaze.processes import in_processes

type Work = list[tuple[Entry, Job]]
type Done = Iterator[tuple[int, list[Fit]]]  # each job's place in the work, as it finishes

MOST_JOBS = 1_024
SHARING_A_GPU = 4
TIMEOUT = 10  # seconds for the scheduler to answer
RESUME = "Run the command again: finished fits were kept."


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # None for one per core
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not (isinstance(self.jobs, Integral) and 1 <= self.jobs <= MOST_JOBS):
            raise ReadgazeError(f"--jobs must be a whole number from 1 to {MOST_JOBS:,}.")
        if self.scheduler is not None:
            require("cluster", "--scheduler", ["distributed"])

    def cores(self) -> int:
        from joblib import cpu_count

        return int(self.jobs or cpu_count(only_physical_cores=True))

    def run(self, work: Work) -> Done:
        if self.scheduler is not None:
            return _on_cluster(work, self.scheduler)
        cores = self.cores()
        processes = min(cores, len(work))
        if self.jobs is None and processes > SHARING_A_GPU and _shares_a_gpu(work):
            processes = SHARING_A_GPU
        work = [(entry, replace(job, setup=replace(job.setup, threads=cores // processes))) for entry, job in work]
        calls = (partial(job.run, entry) for entry, job in work)
        return in_processes(calls, processes, f"Give fewer --jobs. {RESUME}") if processes > 1 else here(work)


def here(work: Work) -> Done:
    return (_numbered(at, job, entry) for at, (entry, job) in enumerate(work))


def _numbered(at: int, job: Job, entry: Entry) -> tuple[int, list[Fit]]:
    return at, job.run(entry)


def _shares_a_gpu(work: Work) -> bool:
    if not (devices := [job.setup.training.device for entry, job in work if entry.candidate.kind.network]):
        return False
    from readgaze.models.neural.training import find_device

    return find_device(devices[0]).type != "cpu"


def _on_cluster(work: Work, address: str) -> Done:
    from concurrent.futures import CancelledError

    import cloudpickle
    from distributed import KilledWorker, as_completed

    with _connected(address) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        if not client.nthreads():
            logger.warning("The cluster has no workers yet. Waiting for one: `dask worker %s --nthreads 1`.", address)
        # As a task, and not as scattered data, an entry outlives the workers that held it.
        entries = {entry: client.submit(bytes, cloudpickle.dumps(entry), pure=False) for entry in dict(work)}
        futures = [
            client.submit(partial(_unpacked, at, job), entries[entry], pure=False, priority=-at)
            for at, (entry, job) in enumerate(work)
        ]
        try:
            for future in as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
                yield future.result()
        except (KilledWorker, CancelledError, OSError) as error:
            raise ReadgazeError(f"The cluster at {address} failed: {first_line(error)}. {RESUME}") from None
        except (ImportError, AttributeError) as error:
            raise ReadgazeError(
                f"The cluster at {address} cannot run the fits: {first_line(error)}. Install the same readgaze, with "
                "its extras and all that your own model imports, for the scheduler and every worker."
            ) from error


def _unpacked(at: int, job: Job, entry: bytes) -> tuple[int, list[Fit]]:
    """Unpacked within the task, a module that the worker lacks is reported by its name."""
    return _numbered(at, job, pickle.loads(entry))


def _connected(address: str) -> Any:
    from distributed import Client
    from distributed.comm.addressing import get_address_host_port

    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        get_address_host_port(address)  # a client that fails on the scheme hangs as it is deleted
        return Client(address, timeout=TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise ReadgazeError(
            f"No Dask scheduler answers at '{address}': {first_line(error)}. Start one with `dask scheduler`, and "
            "give the address that it prints."
        ) from None
