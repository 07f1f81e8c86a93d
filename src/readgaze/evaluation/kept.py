"""Finished fits on disk, so that a run that was stopped goes on where it was.

A file is named after all that its fits depend on, and gets a line as each one finishes. It holds predictions and
feature weights, and no ids.
"""

import hashlib
import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np

from readgaze.evaluation.fitting import CODE, Entry, Fit
from readgaze.files import code_digest, digest
from readgaze.io.downloads import writable_cache
from readgaze.models.base import Setup
from readgaze.splits import Fold


def entry_key(entry: Entry) -> str | None:
    """None for a model whose fits cannot be kept."""
    import joblib

    kind, cases = entry.candidate.kind, entry.cases
    if kind.version is None:
        return None
    libraries = [version(name) for name in ["numpy", "scikit-learn", *["torch"] * kind.network]]
    tables = [table.write_csv() for table in (cases.keys, cases.readings.keys)]
    numbers = (cases.cells, cases.pages, cases.readings.features, cases.readings.fixations, cases.inputs, entry.labels)
    return digest(code_digest(*CODE), libraries, entry.candidate.spec, kind.version, tables, joblib.hash(numbers))


def fold_key(fold: Fold) -> str:
    return digest(
        fold.repeat, fold.name, *(hashlib.sha256(rows.tobytes()).digest() for rows in (fold.train, fold.test))
    )


class Shelf:
    """The fits of one entry with one setup."""

    def __init__(self, entry: str, setup: Setup, pooled: bool) -> None:
        self.path: Path = writable_cache("fits") / f"{digest(entry, setup, pooled)}.jsonl"

    def read(self) -> dict[str, Fit]:
        found = {}
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else []:
            check, _, content = line.partition(b" ")
            if check.decode(errors="replace") == digest(content):  # a kill may have cut the line short
                fold, predictions, *rest = json.loads(content)
                found[fold] = Fit(np.array(predictions), *rest)
        return found

    def add(self, fold: str, fit: Fit) -> None:
        content = json.dumps([fold, fit.predictions.tolist(), *fit[1:]]).encode()
        with suppress(OSError), self.path.open("ab", buffering=0) as file:  # a full cache only costs time
            file.write(b"\n%s %s\n" % (digest(content).encode(), content))
