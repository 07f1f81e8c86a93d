"""The events, messages and recordings of EyeLink ASC files, with their fields."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from readgaze.io.asc_decoding import decode_lines
from readgaze.io.asc_scan import Scan, scan_files
from readgaze.messages import Notes, ReadgazeError, shorten

PER_FILE = 2**32  # the lines of all files are numbered in one series, with room for this many in each
FIELDS = {
    "EFIX": ["start", "end", "duration", "x", "y", "pupil"],
    "ESACC": ["start", "end", "duration", "x", "y", "to_x", "to_y", "amplitude"],
    "EBLINK": ["start", "end", "duration"],
}
KINDS = [*FIELDS, "MSG", "START", "END", "INPUT", "BUTTON", "FIXUPDATE", "EVENTS", "SAMPLES"]
HREF_FIELD_COUNTS = {"EFIX": 3, "ESACC": 6}  # under EVENTS HREF, so many fields precede the same ones in pixels
MAX_MEASURED_VALUE = 1e7  # the EDF API's floating-point code for a lost value is 1e8
LOST_INTEGER = -32768  # and this is its integer code


@dataclass(frozen=True)
class Lines:
    """Each table has a `line` number."""

    paths: list[Path]
    events: pl.DataFrame  # `kind` (a key of FIELDS), `eye` (L or R), `block` (its START's line) and the fields
    messages: pl.DataFrame  # `time`, with any offset applied, and `text`
    blocks: pl.DataFrame  # recordings: `time`, `last_line`, and the `resolution` in pixels per degree


def format_location(paths: list[Path], line: int) -> str:
    return f"{paths[line // PER_FILE]}, line {line % PER_FILE}"


def line_error(paths: list[Path], line: int, problem: str) -> ReadgazeError:
    return ReadgazeError(f"{format_location(paths, line)}: {problem}")


def read_lines(paths: list[Path], notes: Notes, encoding: str | None) -> Lines:
    scans = scan_files(paths)
    numbers = np.concatenate([scan.numbers + at * PER_FILE for at, scan in enumerate(scans)])
    data = b"".join(scan.data for scan in scans)
    text = pl.Series(
        decode_lines(data, lambda index: format_location(paths, numbers[index]), notes, encoding), dtype=pl.String
    )
    lines = pl.DataFrame({"line": numbers, "text": text, "kind": text.str.extract(r"^([A-Z]+)[ \t]")})
    line = pl.col("line")
    lines = lines.with_columns(block=pl.when(kind="START").then(line).otherwise(line - line % PER_FILE).cum_max())
    _check_whole(paths, scans, lines)
    for path, scan in zip(paths, scans, strict=True):
        if not scan.ends_whole and scan.numbers[-1] == scan.total and b"TRIAL_VAR" in scan.data.rsplit(b"\n", 2)[-2]:
            notes.warn(f"{path}, line {scan.total} has no line break at its end, so its value may be cut off.")
    return Lines(paths, _events(paths, lines), _messages(lines), _blocks(lines))


def _check_whole(paths: list[Path], scans: list[Scan], lines: pl.DataFrame) -> None:
    unknown = lines.filter(~pl.col("kind").is_in(KINDS).fill_null(False))
    for line, text in (
        unknown.filter(pl.col("text").str.contains(r"^[^>].*\s\d+\s+\d+\s+\d+\s")).select("line", "text").head(1).rows()
    ):
        raise line_error(
            paths, line, f"'{shorten(' '.join(text.split()))}' is no known event. Convert the EDF file again."
        )
    lines = lines.select("line", "kind", file=pl.col("line") // PER_FILE)
    bounds = lines.filter(pl.col("kind").is_in(["START", "END"])).unique("file", keep="last", maintain_order=True)
    for line, _, file in bounds.filter(kind="START").rows():
        raise ReadgazeError(
            f"{paths[file]}, line {scans[file].total}: the file ends inside the recording that starts in line "
            f"{line % PER_FILE}, so it is cut off. Convert or copy it again, or delete all from that line on."
        )
    for file in sorted(set(range(len(paths))) - set(lines.filter(kind="EFIX")["file"].unique())):
        raise ReadgazeError(f"{paths[file]} has no fixations. Convert it again with its events, or leave it out.")


def _events(paths: list[Path], lines: pl.DataFrame) -> pl.DataFrame:
    href_blocks = lines.filter(kind="EVENTS").filter(pl.col("text").str.contains(r"\sHREF\b"))["block"].implode()
    parts = [_parse_events(paths, lines.filter(kind=kind), kind, href_blocks) for kind in FIELDS]
    measured = pl.col("x", "y", "to_x", "to_y", "pupil", "amplitude")
    is_measured = (measured.abs() < MAX_MEASURED_VALUE) & (measured != LOST_INTEGER)
    events = pl.concat(parts, how="diagonal").with_columns(pl.when(is_measured).then(measured))
    # The tracker computes an amplitude from the code for a lost position too, and gives a lost pupil the size 0.
    return events.with_columns(
        pl.when(pl.all_horizontal(pl.col("x", "y", "to_x", "to_y").is_not_null())).then("amplitude"),
        pl.when(pl.col("pupil") > 0).then("pupil"),
    ).sort("line")


def _parse_events(paths: list[Path], rows: pl.DataFrame, kind: str, href_blocks: pl.Series) -> pl.DataFrame:
    """Return the FIELDS of `rows`, which are lines of one `kind`. `href_blocks` declare EVENTS HREF."""
    names, skip = FIELDS[kind], pl.col("block").is_in(href_blocks) * HREF_FIELD_COUNTS.get(kind, 0)
    rows = rows.with_columns(cells=pl.col("text").str.extract_all(r"[^ \t]+"), skip=skip)
    offset = pl.col("skip") if rows["skip"].sum() else 0  # a constant index is faster
    cells = rows.select(
        pl.col("cells").list.get(index + offset if index > 4 else index, null_on_oob=True).alias(name)
        for index, name in enumerate(["eye", *names], 1)
    )
    values = cells.select("eye", pl.col(names).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    # An event with no samples ends one sample interval before its start.
    values = values.with_columns(end=pl.when(pl.col("duration") == 0).then("start").otherwise("end"))
    is_valid = pl.all_horizontal(
        pl.col("eye").is_in(["L", "R"]),
        pl.col("end") >= pl.col("start"),
        pl.col(names[:3]).is_finite(),
        *(pl.col(name).is_not_null() | (cells[name] == ".") for name in names[3:]),
    )
    rows = rows.select("line", "text", "skip", "kind", "block").hstack(values).with_columns(is_valid=is_valid)
    for line, text, skip, *_ in rows.filter(pl.col("is_valid").ne_missing(True)).head(1).rows():
        problem = f"'{shorten(' '.join(text.split()), 80)}' is no complete {kind} event"
        if skip:
            raise line_error(paths, line, f"{problem} with HREF and screen positions. Convert with GAZE events.")
        raise line_error(paths, line, f"{problem}. Convert the EDF file again, or delete that line.")
    return rows.drop("text", "skip", "is_valid")


def _messages(lines: pl.DataFrame) -> pl.DataFrame:
    """A whole number before a message's text says how long ago the thing happened."""
    parts = pl.col("text").str.extract_groups(r"^MSG\s+(?<time>[\d.]+)\s+(?:(?<offset>-?\d{1,7})\s+)?(?<text>\S.*)")
    messages = lines.filter(kind="MSG").select("line", parts).unnest("text")
    time, offset = (pl.col(name).cast(pl.Float64, strict=False) for name in ("time", "offset"))
    return messages.select("line", "text", time=time - offset.fill_null(0)).drop_nulls()


def _blocks(lines: pl.DataFrame) -> pl.DataFrame:
    def number(pattern: str) -> pl.Expr:
        return pl.col("text").str.extract(pattern).cast(pl.Float64, strict=False).drop_nulls().first()

    # END gives the resolution in the units of the samples, or of the events where there are no samples.
    units = pl.col("text").str.extract(r"^(?:EVENTS|SAMPLES)\s+(GAZE|HREF|PUPIL)").sort_by("kind").drop_nulls().last()
    headers = lines.filter(pl.col("kind").is_in(["START", "END", "EVENTS", "SAMPLES"]), pl.col("block") % PER_FILE > 0)
    return (
        headers.group_by("block")
        .agg(
            last_line=pl.col("line").max(),
            time=number(r"^START\s+([\d.]+)"),
            resolution=pl.when(units.fill_null("GAZE") == "GAZE").then(number(r"^END.*\sRES\s+([\d.]+)")),
        )
        .rename({"block": "line"})
        .sort("line")
    )
