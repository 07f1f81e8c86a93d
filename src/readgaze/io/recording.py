"""What a tracker's own file holds, once it has been brought into the shape of a fixation report."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from readgaze.io.asc_periods import Bounds
from readgaze.io.roles import RoleFinder
from readgaze.io.screens import Condition
from readgaze.io.tables import Table


@dataclass(frozen=True)
class Options:
    """What the user said about the recordings."""

    finder: RoleFinder
    where: list[Condition]
    bounds: Bounds
    eye: str | None
    area_files: list[Path]
    encoding: str | None = None  # of the files that are not Unicode
    time_unit: str | None = None  # a key of MS_PER_UNIT

    @property
    def filtered(self) -> set[str]:
        return {condition.column for condition in self.where}


@dataclass(frozen=True)
class Recording:
    """Events and words belong to the fixations that have the same SEGMENT."""

    table: Table
    roles: dict[str, str] = field(default_factory=dict)  # the columns that play them, unless the user names others
    events: pl.DataFrame | None = None  # SEGMENT, `kind` (saccade or blink), `start`, `end`, `amplitude`, `angle`
    words: dict[str, pl.DataFrame] = field(default_factory=dict)  # per segment; equal screens share one frame
    screen: dict[str, float] = field(default_factory=dict)
