"""Tobii's fixation points in screen and in image pixels, and which of the two the user's word boxes are in."""

import re
from pathlib import PurePath

import polars as pl

from readgaze.io import cells
from readgaze.io.names import plain
from readgaze.io.roles import RoleFinder
from readgaze.io.tables import Table
from readgaze.messages import ReadgazeError
from readgaze.study import BOX

SYSTEMS = ("screen", "image")
POSITIONS = [f"{system}_{axis}" for system in SYSTEMS for axis in "xy"]
MAX_TESTED_FIXATIONS = 2_000
MIN_HIT_MARGIN = 0.25  # the difference in the share of fixations on words that settles the coordinate system
_UNIT = re.compile(r"(?i)\s*[\[(](ms|[µμu]s|mm|px|(DA|AD|R)CS ?px)[\])]$")


def find_column(table: Table, *names: str) -> str | None:
    """Return the first of `names` that `table` has, with or without a unit of time or of the screen in brackets."""
    columns = {plain(_UNIT.sub("", column)): column for column in reversed(table.columns)}
    return next((columns[key] for key in map(plain, names) if key in columns), None)


def read_numbers(table: Table, *names: str) -> pl.Expr:
    """Return the values of `find_column`'s column, or null if there is none."""
    column = find_column(table, *names)
    return pl.lit(cells.numbers(table, column) if column else None).cast(pl.Float64)


def _read_geometry(table: Table, axis: str) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    """Return the image's offset on the screen, its presented size and its original size along `axis`."""
    side = "width" if axis == "x" else "height"
    presented_size = read_numbers(table, f"Presented Media {side}", f"Media{side}")
    original_size = read_numbers(table, f"Original Media {side}")
    offset = read_numbers(table, f"Presented Media position {axis}", f"MediaPos{axis}")
    return offset, presented_size, original_size.fill_null(presented_size)


def compute_positions(table: Table) -> pl.DataFrame:
    """Return POSITIONS for each row. Where a row determines only one coordinate system, both have that one."""
    positions = {}
    for axis in "xy":
        offset, presented_size, original_size = _read_geometry(table, axis)
        scale = pl.when(presented_size > 0, original_size > 0).then(presented_size / original_size).otherwise(1)
        name = f"Fixation point {axis}"
        screen = read_numbers(table, name)
        image = pl.coalesce(
            read_numbers(table, f"{name} MCS px"),
            ((screen - offset) / scale).round(2),
            (read_numbers(table, f"{name} MCS norm") * original_size).round(2),
        )
        positions[f"screen_{axis}"] = pl.coalesce(screen, image * scale + offset, image)
        positions[f"image_{axis}"] = pl.coalesce(image, screen)
    return table.cells.with_columns(**positions).select(POSITIONS)


def read_boxes(tables: list[Table], finder: RoleFinder) -> pl.DataFrame | None:
    """Return the word boxes of the first of `tables` that has any, with `text` if it has that."""
    for table in tables:
        if (found := finder.find(table, BOX)).keys() == set(BOX):
            boxes = pl.DataFrame({side: cells.numbers(table, found[side][0]) for side in BOX})
            keys = finder.find(table, ["text", "item"])
            return boxes.with_columns(text=cells.ids(table, next(iter(keys.values())))) if keys else boxes
    return None


def select_system(fixations: Table, texts: pl.Series, boxes: pl.DataFrame) -> str:
    """Return the one of SYSTEMS that `boxes` are in. `fixations` have POSITIONS, and `texts` has the text of each.

    A word lies within its image, and most fixations lie on words. Raise if neither fact settles it.
    """
    rows = fixations.cells.select(*POSITIONS, text=texts)
    for axis in "xy":
        names = [f"offset_{axis}", f"presented_{axis}", f"original_{axis}"]
        rows = rows.with_columns(**dict(zip(names, _read_geometry(fixations, axis), strict=True)))
    rows = rows.filter((pl.col("screen_x") != pl.col("image_x")) | (pl.col("screen_y") != pl.col("image_y")))
    pairs = _join_boxes(rows, boxes)
    if pairs.is_empty():
        return "screen"
    hit_shares = {system: _compute_hit_share(pairs, system) for system in SYSTEMS}
    best = max(SYSTEMS, key=hit_shares.__getitem__)
    fitting = [system for system in SYSTEMS if _lie_within_image(pairs, system)]
    if len(fitting) == 1 and hit_shares[fitting[0]] == hit_shares[best]:
        return fitting[0]
    if hit_shares[best] - min(hit_shares.values()) >= MIN_HIT_MARGIN:
        return best
    raise ReadgazeError(
        f"{fixations.name}: the image of '{pairs['text'][0]}' is shifted or scaled on the screen, and the word boxes "
        "could be in the pixels of either. If they are the image's, add --column x=image_x --column y=image_y. "
        "If they are the screen's, add --column x=screen_x --column y=screen_y."
    )


def _join_boxes(rows: pl.DataFrame, boxes: pl.DataFrame) -> pl.DataFrame:
    """Return a sample of `rows`, numbered by `fixation`, each joined to every box of its text."""
    rows = rows.gather_every(rows.height // MAX_TESTED_FIXATIONS + 1).with_row_index("fixation")
    if "text" not in boxes.columns:
        return rows.join(boxes, how="cross")
    names = pl.concat([rows["text"], boxes["text"]]).drop_nulls().unique()
    stems = {name: plain(PurePath(name).stem if re.search(r"\.[A-Za-z]{3,4}$", name) else name) for name in names}
    key = pl.col("text").replace_strict(stems, default=None, return_dtype=pl.String)
    return rows.with_columns(key=key).join(boxes.select(*BOX, key=key), on="key", maintain_order="left")


def _compute_hit_share(pairs: pl.DataFrame, system: str) -> float:
    is_hit = pl.col(f"{system}_x").is_between("left", "right") & pl.col(f"{system}_y").is_between("top", "bottom")
    return pairs.filter(is_hit)["fixation"].n_unique() / pairs["fixation"].n_unique()


def _lie_within_image(pairs: pl.DataFrame, system: str) -> bool:
    """Whether the centre of every box lies within its image, if the boxes are in `system`."""
    conditions = []
    for axis, low, high in (("x", "left", "right"), ("y", "top", "bottom")):
        offset, size = (
            (pl.col(f"offset_{axis}"), f"presented_{axis}") if system == "screen" else (0, f"original_{axis}")
        )
        conditions.append(((pl.col(low) + pl.col(high)) / 2 - offset).is_between(0, size).all())
    return bool(pairs.select(pl.all_horizontal(conditions)).item())
