"""A user's own folds: one row per fold and case, with the role that the case has there."""

import polars as pl

from readgaze.files import PathLike
from readgaze.io import cells, roles
from readgaze.io.tables import read_table
from readgaze.messages import Notes


def read_folds(path: PathLike, notes: Notes) -> pl.DataFrame:
    """`fold`, `role`, and whichever of `reader`, `text`, `page` and `question` the file has."""
    table = read_table(path, "folds", notes)
    found = roles.RoleFinder([]).find(table, ["fold", "role", "reader", "text", "page", "question"])
    if not {"fold", "role"} <= found.keys() or not found.keys() & {"reader", "text"}:
        raise table.error(
            table.cells[:, 0] == table.cells[0, 0],
            "a file of folds needs the columns `fold`, `role`, and `reader` or `text`. Rename its columns.",
        )
    table = cells.with_ids(table, found, list(found), notes)
    folds = pl.DataFrame({role: cells.ids(table, columns) for role, columns in found.items()})
    folds = folds.with_columns(pl.col("role").str.to_lowercase(), pl.col("fold").str.normalize("NFKC"))
    if folds["fold"].cast(pl.Float64, strict=False).is_not_null().any():
        folds = folds.with_columns(fold=cells.integers(table, found["fold"][0]).cast(pl.String)).drop_nulls("fold")
    if (bad := ~folds["role"].str.contains("^(train$|val|test)")).any():
        role = folds["role"].filter(bad)[0]
        raise table.error(bad, f"'{role}' is no role. Use `train`, `val_NAME` or `test_NAME`.")
    return folds.with_columns(page=cells.pages(table, found)) if "page" in found else folds
