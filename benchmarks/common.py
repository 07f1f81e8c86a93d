"""What the benchmarks share: where the corpora are, how a command is timed, and how tables are printed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import readgaze
from readgaze.io.downloads import writable_cache


def data_folder() -> Path:
    if len(sys.argv) < 2:
        sys.exit(f"Usage: python {sys.argv[0]} FOLDER, where FOLDER holds sbsat/, ucl/, provo/, portuguese/ and drift/")
    return Path(sys.argv[1]).resolve()


def sbsat(data: Path, with_words: bool = True) -> readgaze.Study:
    return readgaze.import_study(
        data / "sbsat/fixations.csv.gz",
        column={"text": "book_name"},
        language="en",
        words=data / "sbsat/words.csv" if with_words else None,
        responses=data / "sbsat/responses.csv",
    )


def ucl(data: Path) -> readgaze.Study:
    tables = {name: data / f"ucl/{name}.csv" for name in ("words", "responses")}
    return readgaze.import_study(data / "ucl/fixations.csv.gz", **tables, language="en")


def annotated_sbsat(data: Path) -> readgaze.Study:
    genres = {"dickens": "fiction", "northpole": "fiction", "flytrap": "scientific", "genome": "scientific"}
    return readgaze.annotate(sbsat(data), genre=genres)


def forget_results(scratch: Path) -> None:
    """Go on with a cache that has only the downloads."""
    cache = Path(tempfile.mkdtemp(dir=scratch))
    (cache / "pipelines").symlink_to(writable_cache("pipelines").resolve())
    os.environ["READGAZE_CACHE"] = str(cache)


# A fresh interpreter starts the command, since a child's peak memory counts that of its parent.
STARTER = """
import resource, subprocess, sys, threading, time, psutil
peak = 0
def watch():
    global peak
    while not time.sleep(0.5):
        try:
            peak = max(peak, sum(one.memory_info().rss for one in psutil.Process().children(True)) / 1024)
        except psutil.Error:
            pass
threading.Thread(target=watch, daemon=True).start()
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, max(peak, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024)
"""


def command(arguments: list[str]) -> tuple[float, float]:
    """Seconds, and the peak megabytes of all its processes together."""
    line = [sys.executable, "-c", STARTER, sys.executable, "-m", "readgaze", *arguments]
    seconds, megabytes = map(float, subprocess.check_output(line).split())
    return seconds, megabytes


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
