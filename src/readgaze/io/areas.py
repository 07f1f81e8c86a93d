"""Interest areas as Data Viewer defines them in .ias files and messages, and as EyeTrack does."""

import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath

import numpy as np
import polars as pl

from readgaze.io.asc_decoding import decode_lines, normalize_bytes
from readgaze.io.decoding import read_bytes
from readgaze.messages import Notes, ReadgazeError, shorten
from readgaze.study import BOX

MOST_AREAS = 100_000  # of one screen
_EDGES = "".join(rf"\s+(?<{side}>[-+]?[0-9]+(?:[.,][0-9]+)?)" for side in BOX)
_START = r"^\s*(?:-?[0-9]+\s+){0,2}(?:!V\s+IAREA\s+)?"
_ID, _LABEL = r"\s+(?<area>[0-9]{1,9})", r"(?:\s(?<word>.*))?$"
_BOX = rf"{_START}(?i:RECTANGLE|ELLIPSE){_ID}{_EDGES}{_LABEL}"
_FREEHAND = rf"{_START}(?i:FREEHAND){_ID}(?<corners>(?:\s+-?[0-9.]+\s*,\s*-?[0-9.]+)+){_LABEL}"
_CHARACTER = rf"^REGION CHAR{_ID} [0-9]+ (?<word>.*?){_EDGES}\s*$"


def parse_areas(lines: pl.Series) -> pl.DataFrame:
    """`area`, `word` and box of each line, all empty if it is no area. Any shape is taken as the box around it."""
    distinct = lines.unique(maintain_order=True).to_frame("line")
    line = pl.col("line")
    corners = pl.col("corners").str.extract_all(r"-?[0-9.]+").cast(pl.List(pl.Float64), strict=False)
    xs, ys = (corners.list.gather_every(2, offset) for offset in (0, 1))
    outline = {"left": xs.list.min(), "top": ys.list.min(), "right": xs.list.max(), "bottom": ys.list.max()}

    def fields(pattern: str, rows: pl.Expr) -> pl.DataFrame:
        return distinct.filter(rows).with_columns(line.str.extract_groups(pattern).struct.unnest())

    free, character = line.str.contains(f"{_START}(?i:FREEHAND)"), line.str.starts_with("REGION")
    parts = [fields(_BOX, ~free & ~character), fields(_CHARACTER, character)]
    parts = [part.with_columns(pl.col(BOX).str.replace(",", ".", literal=True).cast(pl.Float64)) for part in parts]
    parts.append(fields(_FREEHAND, free).with_columns(**outline).drop("corners"))
    areas = pl.concat(parts, how="diagonal").select(
        "line",
        pl.col("area").cast(pl.Int64),
        pl.col("word").str.strip_chars().fill_null(""),
        left=pl.min_horizontal("left", "right"),
        top=pl.min_horizontal("top", "bottom"),
        right=pl.max_horizontal("left", "right"),
        bottom=pl.max_horizontal("top", "bottom"),
    )
    return lines.to_frame("line").join(areas, on="line", how="left", maintain_order="left").drop("line")


def read_areas(paths: list[Path], notes: Notes | None = None, encoding: str | None = None) -> dict[Path, pl.DataFrame]:
    """The areas of each .ias file. Files with the same content share one frame."""
    contents = {path: read_bytes(path) for path in paths}
    first = {data: path for path, data in reversed(contents.items())}
    paths = list(first.values())
    normalized = [normalize_bytes(data, path) + b"\n" for data, path in first.items()]
    line_counts = np.array([data.count(b"\n") for data in normalized], np.int64)
    lines = pl.DataFrame({"file": np.repeat(np.arange(len(paths)), line_counts)})
    lines = lines.with_columns(line=pl.int_range(1, pl.len() + 1).over("file"))
    texts = decode_lines(
        b"".join(normalized), lambda row: f"{paths[lines['file'][row]]}, line {lines['line'][row]}", notes, encoding
    )
    lines = lines.select("file", pl.Series("text", texts, pl.String), "line")
    lines = lines.filter(~pl.col("text").str.contains(r"^\s*([#;/]|$)"))
    areas = parse_areas(lines["text"])
    for file, text, line in lines.filter(areas["area"].is_null()).head(1).rows():
        raise ReadgazeError(
            f"{paths[file]}, line {line}: '{shorten(text.strip())}' is no interest area. Write it as "
            "RECTANGLE, an id, left, top, right, bottom and a label, or delete the line."
        )
    files = areas.with_columns(lines["file"]).partition_by("file", as_dict=True, include_key=False)
    for (file,), table in files.items():
        if table.height > MOST_AREAS:
            raise ReadgazeError(f"{paths[file]} has over {MOST_AREAS:,} areas. Give each screen its own file.")
    tables = {data: files.get((at,), areas.clear()) for at, data in enumerate(first)}
    return {path: tables[data] for path, data in contents.items()}


def find_area_files(named: set[tuple[Path, str]], given: list[Path]) -> dict[tuple[Path, str], Path]:
    """The file for each name that a recording in some folder gives: where it says, or else the most like it."""
    by_name = defaultdict(list)
    for path in given:
        by_name[path.name.casefold()].append(path)
    exact, alike, meanings = {}, {}, defaultdict(set)
    for folder, name in named:
        parts = PureWindowsPath(name.strip('"')).parts
        if os.path.isfile(folder.joinpath(*parts)):  # noqa: PTH113, as Path raises for an impossible name
            exact[folder, name] = folder.joinpath(*parts).resolve()
        elif parts and (found := _most_like(parts, folder, by_name[parts[-1].casefold()])):
            alike[folder, name] = found
        meanings[exact.get((folder, name)) or alike.get((folder, name))].add(parts)
    # Experiment Builder numbers each reader's files from 1, so one file must not stand in for two.
    return exact | {key: path for key, path in alike.items() if len(meanings[path]) == 1}


def _most_like(parts: tuple[str, ...], folder: Path, given: list[Path]) -> Path | None:
    def shared(path: Path) -> int:
        pairs = zip(reversed(path.parts), reversed(parts), strict=False)
        return next((at for at, (a, b) in enumerate(pairs) if a.casefold() != b.casefold()), len(parts))

    nearby = filter(os.path.isfile, (folder.joinpath(*parts[at:]) for at in range(1, len(parts))))
    fits = {path.resolve(): shared(path.resolve()) for path in [*given, *nearby]}
    most = max(fits.values(), default=0)
    best = [path for path, fit in fits.items() if fit == most]
    return best[0] if len(best) == 1 else None
