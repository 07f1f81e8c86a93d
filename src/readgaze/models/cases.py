"""What a model is asked about. Cases hold no outcome, so a model cannot see a test label."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.arrays import Floats, Ints, ranges
from readgaze.models.features import TEXT_PROPERTIES, Readings
from readgaze.models.inputs.blocks import Inputs
from readgaze.splits import codes
from readgaze.study import PAGE, READING


class Cells(NamedTuple):
    """Rows sorted into named cells, such as pages or questions, with the properties of their text."""

    code: Ints  # each row's cell
    names: list[str]
    properties: Floats  # one row per cell
    conditions: list[str | None]

    def take(self, rows: Ints) -> Cells:
        return self._replace(code=self.code[rows])

    def predictors(self, conditions: list[str]) -> Floats:
        """The properties, and a column for each of these conditions."""
        own = np.array(self.conditions, dtype=object)
        return np.column_stack([self.properties, *(own == condition for condition in conditions)])


def _cells(keys: pl.DataFrame, pages: pl.DataFrame) -> Cells:
    """One cell per distinct row of `keys`, whose first column is the text."""
    names = keys.select(pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator="\t")).to_series()
    cells = keys.with_columns(name=names).unique("name").sort("name")
    on = PAGE if "page" in keys.columns else ["text"]
    properties = pages.group_by(on).agg(
        pl.col("words").sum().replace(0, None).log(),
        pl.col(TEXT_PROPERTIES[1:]).mean().round(9),
        pl.col("condition").min(),
    )
    cells = cells.join(properties, on=on, how="left", maintain_order="left")
    numbers = cells.select(TEXT_PROPERTIES).cast(pl.Float64).to_numpy()
    return Cells(codes(names), cells["name"].to_list(), numbers, cells["condition"].to_list())


@dataclass(frozen=True)
class Cases:
    """One row per prediction, each made from one or more readings of a page."""

    keys: pl.DataFrame  # reader, text, page, question, item and group; null where they do not apply
    reader: Ints
    cells: Cells  # the text or question whose base rate applies to each case
    readings: Readings
    pages: Cells  # each reading's page
    first: Ints  # where each case's readings start in `members`
    size: Ints
    members: Ints
    inputs: Inputs = field(default_factory=Inputs)  # what one model needs beyond `readings`
    all_read: bool = False  # a prediction may draw on the reader's other readings too

    @classmethod
    def of(cls, keys: pl.DataFrame, readings: Readings, level: list[str], all_read: bool) -> Cases:
        """`level` lists the keys of the outcome, which say what a base rate belongs to."""
        on = [key for key in READING if not keys[key].has_nulls()]
        links = keys.select(on).with_row_index("case").join(readings.keys.with_row_index(), on=on)
        links = links.sort("case", "text", "page")
        size = np.bincount(links["case"].to_numpy(), minlength=keys.height)
        base = ["text", *(key for key in ("page", "question") if key in level)]
        return cls(
            keys,
            codes(keys["reader"]),
            _cells(keys.select(base), readings.pages),
            readings,
            _cells(readings.keys.select(PAGE), readings.pages),
            np.cumsum(size) - size,
            size,
            links["index"].cast(pl.Int64).to_numpy(),
            all_read=all_read,
        )

    def __len__(self) -> int:
        return len(self.size)

    def take(self, rows: Ints) -> Cases:
        keys, reader, cells = self.keys[rows], self.reader[rows], self.cells.take(rows)
        return replace(self, keys=keys, reader=reader, cells=cells, first=self.first[rows], size=self.size[rows])

    def with_unseen_texts(self) -> Cases:
        """Return the cases under cell names that no fit has seen, so that no text's own norms apply."""
        cells, pages = (
            cells._replace(names=[f"\n{name}" for name in cells.names]) for cells in (self.cells, self.pages)
        )
        return replace(self, cells=cells, pages=pages)

    def reading_rows(self) -> Ints:
        """The readings of each case in turn."""
        return self.members[ranges(self.first, self.size)]

    def means(self, values: Floats) -> Floats:
        """Each case's mean of the rows that `values` has for its readings, as `reading_rows` lists them."""
        if len(values) == len(self):
            return values
        means: Floats = np.add.reduceat(values, np.cumsum(self.size) - self.size) / self.size[:, None]
        return means


class Labels(NamedTuple):
    value: Floats  # the outcome as it was measured
    truth: Floats  # what is predicted: 0 or 1 for a binary task, and otherwise the value
    unit: Ints  # the measurement that a case's label comes from; a text's pages share one
    binary: bool

    def take(self, rows: Ints) -> Labels:
        return Labels(self.value[rows], self.truth[rows], self.unit[rows], self.binary)

    def weights(self) -> Floats:
        """One per measurement, shared among its cases."""
        return 1 / np.bincount(self.unit)[self.unit]
