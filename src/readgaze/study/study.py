"""A study in memory and on disk."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from readgaze.files import PathLike, as_path, reading_folder, release, write_manifest, writing_folder
from readgaze.messages import Notes, ReadgazeError, choose, count
from readgaze.study.keys import READING, TRIAL, WORD, of_reading
from readgaze.study.responses import Responses, keys_of

FORMAT_VERSION = 3
MANIFEST = "study.json"
REQUIRED = {
    "fixations": [*TRIAL, "duration", "start", "end", "x", "y", "pupil", "word_index"],
    "words": [*WORD, "word", "left", "top", "right", "bottom"],
    "trials": [*TRIAL, "session", "item", "condition"],
}
OPTIONAL = ["saccades", "blinks", "word_measures", "removed_fixations"]  # empty where the study has none
REMOVED_COUNT = "removed_count"  # in a `clean` step, from format version 3


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """Fixations, words, trials and responses, as Polars frames. Operations return a new study.

    A trial's fixations are adjacent and in time order, and the trials are in the order of `trials`.
    A study made from a word-level report has `word_measures` and no fixations.
    `removed_fixations` has those that `clean` merged or dropped.
    """

    fixations: pl.DataFrame
    words: pl.DataFrame
    trials: pl.DataFrame
    outcomes: Responses = field(default_factory=Responses)
    language: str | None = None
    steps: tuple[dict[str, Any], ...] = ()
    saccades: pl.DataFrame = field(default_factory=pl.DataFrame)
    blinks: pl.DataFrame = field(default_factory=pl.DataFrame)
    word_measures: pl.DataFrame = field(default_factory=pl.DataFrame)
    screen: dict[str, float] = field(default_factory=dict)  # width, height and pixels_per_degree, as far as known
    removed_fixations: pl.DataFrame = field(default_factory=pl.DataFrame)

    def __post_init__(self) -> None:
        for name, columns in REQUIRED.items():
            if missing := [column for column in columns if column not in getattr(self, name).columns]:
                raise ReadgazeError(f"The study's {name} lack {', '.join(missing)}. Use import_study.")

    @property
    def responses(self) -> pl.DataFrame:
        """All outcomes and covariates in one table, at the finest level given."""
        return self.outcomes.joined()

    @property
    def is_simulated(self) -> bool:
        return any(step["name"] == "simulate" for step in self.steps)

    @property
    def has_unrecorded_removals(self) -> bool:
        """Whether the study was cleaned before format version 3, so that `removed_fixations` is incomplete."""
        return any(step["name"] == "clean" and REMOVED_COUNT not in step for step in self.steps)

    @property
    def annotations(self) -> dict[str, dict[str, Any]]:
        """For each column of the words that `annotate` wrote, the step that last did."""
        steps = (step for step in self.steps if step["name"] == "annotate")
        return {name: step for step in steps for name in step["columns"] if name in self.words}

    def column(self, name: str) -> pl.DataFrame:
        """The keys and values of a response column or else a trial variable, at its own level."""
        variables = [column for column in self.trials.columns if column not in TRIAL and self.trials[column].count()]
        name = choose(
            name, list(dict.fromkeys([*self.outcomes.columns, *variables])), "response column or trial variable"
        )
        if name in self.outcomes.columns:
            return self.outcomes.column(name)
        for keys in (READING[:1], READING[:2], READING):
            values = self.trials.select(*keys, name).drop_nulls().unique(maintain_order=True)
            if values.n_unique(keys) == values.height:
                return values
        raise ReadgazeError(f"`{name}` differs between a reader's visits to one page. Give it with --responses.")

    def after(self, step: str, notes: Notes, record: dict[str, Any] | None = None, **changes: Any) -> Study:
        """A new study with these tables replaced, which remembers the step, its account and `record`."""
        done = {"name": step, "version": release(), "notes": notes.lines, **(record or {})}
        return replace(self, steps=(*self.steps, done), **changes)

    def with_trials(self, keep: pl.DataFrame) -> Study:
        """The study with only the trials whose keys are in `keep`. Words and responses stay."""
        tables = {name: getattr(self, name) for name in ("fixations", "trials", *OPTIONAL)}
        kept: dict[str, Any] = {
            name: table.join(keep.select(TRIAL), on=TRIAL, how="semi", maintain_order="left")
            for name, table in tables.items()
            if table.height
        }
        return replace(self, **kept)

    def without_questions(self) -> Study:
        reading = of_reading(self.trials)
        return self if reading.height == self.trials.height else self.with_trials(reading)

    def require_fixations(self, job: str) -> None:
        if self.fixations.is_empty():
            raise ReadgazeError(f"This study has word measures and no fixations to {job}. Import a fixation report.")

    def summary(self) -> dict[str, int]:
        return {
            "reader": self.trials["reader"].n_unique(),
            "text": self.trials["text"].n_unique(),
            "page": self.trials.n_unique(["text", "page"]),
            "word": self.words.height,
            "trial": self.trials.height,
            "fixation": self.fixations.height,
        } | ({"measured word": self.word_measures.height} if self.word_measures.height else {})

    def __str__(self) -> str:
        return ", ".join(count(number, noun) for noun, number in self.summary().items())

    def __repr__(self) -> str:
        return f"<Study: {self}>"

    def save(self, folder: PathLike, inputs: Iterable[Path] = ()) -> None:
        """Write the study as Parquet files and a study.json, never over one of `inputs`."""
        target = as_path(folder)
        levels = {"_".join(["responses", *keys_of(table)]): table for table in self.outcomes.levels}
        optional = [name for name in OPTIONAL if getattr(self, name).height]
        tables = {name: getattr(self, name) for name in [*REQUIRED, *optional]} | levels
        manifest = {
            "language": self.language,
            "screen": self.screen,
            "tables": optional,
            "responses": list(levels),
            "steps": self.steps,
        }
        with writing_folder(target, MANIFEST, inputs) as scratch:
            for name, table in tables.items():
                table.write_parquet(scratch / f"{name}.parquet", compression="lz4")
            write_manifest(scratch / MANIFEST, FORMAT_VERSION, manifest)


def load_study(folder: PathLike) -> Study:
    """Open a study that `import_study` or `Study.save` wrote."""
    path = as_path(folder)

    def table(name: str) -> pl.DataFrame:
        return pl.read_parquet(path / f"{Path(name).name}.parquet", glob=False)

    with reading_folder(path, "study", FORMAT_VERSION, "readgaze import") as manifest:
        study = Study(
            table("fixations"),
            table("words"),
            table("trials"),
            Responses(tuple(map(table, manifest["responses"]))),
            manifest["language"],
            tuple(manifest["steps"]),
            screen=manifest.get("screen", {}),  # version 1 has neither this nor the optional tables
            **{name: table(name) for name in OPTIONAL if name in manifest.get("tables", [])},
        )
    if study.has_unrecorded_removals:
        Notes().warn(
            f"{path} was cleaned under study format 2, which did not store the removed fixations, so a skipped word "
            "cannot be told from one whose fixation was removed. `measures` leaves skipped words empty, and models "
            "count them as skipped. Run `readgaze clean` on the uncleaned study again."
        )
    return study
