"""`check`: which trials and readers to look at, and why."""

import shutil
from dataclasses import asdict
from pathlib import Path

from readgaze.api.arguments import inputs_of, opened
from readgaze.files import PathLike, as_path, write_manifest, writing_folder
from readgaze.files.checksums import compute_checksum
from readgaze.gaze.drift import assign_lines
from readgaze.gaze.faults import Limits
from readgaze.gaze.quality import Quality, assess
from readgaze.io.writing import write_table
from readgaze.messages import logger
from readgaze.study import Study

MARKER = "check.json"
USUAL = Limits(max_drift=0.5, max_data_loss=0.2, max_gap=2000, max_off_text=0.2, max_implausible=0.2)


def check(
    study: Study | PathLike,
    *,
    max_drift: float = USUAL.max_drift,
    max_data_loss: float = USUAL.max_data_loss,
    max_gap: float = USUAL.max_gap,
    max_off_text: float = USUAL.max_off_text,
    max_implausible: float = USUAL.max_implausible,
    output: PathLike | None = None,
) -> Quality:
    """Rank trials and readers by drift, data loss, fixations off the text and implausible durations.

    A trial is flagged beyond any limit: drift is in lines, a gap in ms, and the others are shares. The
    folder `output` gets trials.csv and readers.csv, which `exclude` takes. The study is not changed.
    """
    limits = Limits(max_drift, max_data_loss, max_gap, max_off_text, max_implausible)
    data = opened(study)
    data.require_fixations("check")
    data = data.without_questions()
    quality = assess(data, assign_lines(data).found, limits)
    if output is not None:
        _write(quality, limits, as_path(output), inputs_of(data, study))
    return quality


def _write(quality: Quality, limits: Limits, folder: Path, inputs: list[Path]) -> None:
    tables = {"trials.csv": quality.trials, "readers.csv": quality.readers}
    with writing_folder(folder, MARKER, inputs) as scratch:
        for name, table in tables.items():
            write_table(table, scratch / name)
        about = {"limits": {name: float(limit) for name, limit in asdict(limits).items()}, "caveats": quality.caveats}
        write_manifest(scratch / MARKER, 1, about)
        for name in tables:  # after the manifest, so that the copies count as the user's files
            _keep_if_edited(folder / name, scratch)


def _keep_if_edited(table: Path, scratch: Path) -> None:
    """Marks made by hand can be hours of work, so a second check must not wipe them out."""
    marker = table.with_name(MARKER)
    if table.is_file() and marker.is_file() and (digest := compute_checksum(table)).encode() not in marker.read_bytes():
        copy = shutil.copyfile(table, scratch / f"{table.stem}-edited-{digest[:6]}.csv")
        logger.warning("Warning: %s had been edited. That version is kept as %s.", table, Path(copy).name)
