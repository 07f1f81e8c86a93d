"""Results that are kept on disk, so that nothing is worked out twice and an interrupted run goes on."""

import shutil
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import polars as pl

from readgaze.files import code_digest, digest, writing_file
from readgaze.io.downloads import cache_folder
from readgaze.messages import ReadgazeError, count, logger

type Work = Callable[[pl.DataFrame], pl.DataFrame]

PART = 50_000  # rows that are worked out, and saved, together
SMALL_FILE = 2**20  # bytes
MOST_SMALL_FILES = 4
CODE = ["annotation/**/*.py", "text/*.py"]


def stamp(files: Iterable[Path]) -> str:
    """Changes when the files do, without reading them."""
    return digest(*sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files))[:12]


def by_word(job: str, settings: object, words: pl.Series, work: Callable[[list[str]], pl.Series]) -> pl.Series:
    """A value for each word that depends on its spelling alone."""
    keys = words.cast(pl.String).fill_null("").to_frame("key")
    values = _kept(job, settings, keys.unique(maintain_order=True), lambda new: work(new["key"].to_list()).to_frame())
    return keys.join(values, on="key", how="left", maintain_order="left").to_series(1)


def by_text(job: str, settings: object, words: pl.DataFrame, work: Work) -> pl.DataFrame:
    """A row for each word that depends on its own text alone. `work` gets the texts under other names."""
    row = pl.concat_str(pl.exclude("text").cast(pl.String).fill_null(""), separator="\t")
    contents = words.group_by("text", maintain_order=True).agg(row.str.join("\n").alias("content"))
    keys = words["text"].replace_strict(contents["text"], [digest(content) for content in contents["content"]])
    words = words.with_columns(key=keys)
    once = words.filter(pl.col("text") == pl.col("text").first().over("key"))
    values = _kept(job, settings, once, work).with_columns(at=pl.int_range(pl.len()).over("key"))
    places = words.select("key", at=pl.int_range(pl.len()).over("text"))
    return places.join(values, on=["key", "at"], how="left", maintain_order="left").drop("key", "at")


def in_parts(rows: pl.DataFrame, size: int) -> list[pl.DataFrame]:
    """Of about this size, with the adjacent rows of one `key` in the same part."""
    parts = rows.with_row_index("part").with_columns(pl.col("part").first().over("key") // size)
    return parts.partition_by("part", include_key=False)


def _kept(job: str, settings: object, rows: pl.DataFrame, work: Work) -> pl.DataFrame:
    """`key`, and what `work` gives for each of the rows. Those of one key are adjacent, and stay together."""
    folder = cache_folder() / "annotations" / f"{job}-{code_digest(*CODE)}-{digest(settings)}"
    found = _read(folder, rows["key"].unique())
    new = rows.join(found[0], on="key", how="anti", maintain_order="left") if found else rows
    groups = in_parts(new, PART)
    for number, part in enumerate(groups, 1):
        if len(groups) > 1 and "text" in part.columns:
            logger.info("  %s: part %d of %d, %s", job, number, len(groups), count(part.height, "word"))
        found.append(work(part).with_columns(part["key"]).select("key", pl.exclude("key")))
        _save(found[-1], folder)
    return pl.concat(found)


def _save(table: pl.DataFrame, folder: Path) -> None:
    """Small files are merged, or each run would make all later ones slower. A full cache only costs time."""
    with suppress(ReadgazeError, OSError, pl.exceptions.PolarsError):
        small = [file for file in folder.glob("*.parquet") if file.stat().st_size < SMALL_FILE]
        merged = small if len(small) >= MOST_SMALL_FILES else []
        if merged:
            table = pl.concat([table, _scan(merged).collect().join(table, on="key", how="anti", maintain_order="left")])
        with writing_file(folder / f"{uuid.uuid4().hex}.parquet") as path:
            table.write_parquet(path, compression="lz4")
        for file in merged:
            file.unlink()


def _scan(files: list[Path], wanted: pl.Expr | bool = True) -> pl.LazyFrame:
    rows = pl.scan_parquet(files, glob=False, include_file_paths="file").filter(wanted)
    # Two runs at the same time may each have saved a key.
    return rows.filter(pl.col("file") == pl.col("file").first().over("key")).drop("file")


def _read(folder: Path, keys: pl.Series) -> list[pl.DataFrame]:
    files = list(folder.glob("*.parquet"))
    try:
        return [_scan(files, pl.col("key").is_in(keys.implode())).collect()] if files else []
    except pl.exceptions.PolarsError, OSError:
        if all(file.exists() for file in files):  # damaged, and not merged by another run meanwhile
            shutil.rmtree(folder, ignore_errors=True)
        return []
