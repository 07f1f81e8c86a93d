"""Text metrics against NILC-Metrix, and the coverage of selections. Prints those figures of docs/accuracy.md."""

import logging

import polars as pl
from common import data_folder, print_table
from inputs import nilc

import readgaze
from readgaze.materials.metrics.names import METRICS

LOW = 0.6


def agreement(theirs: pl.DataFrame) -> None:
    ours = readgaze.metrics(theirs["text"], language="pt")
    rows = [
        (
            name,
            pl.select(pl.corr(ours[name], theirs[name], method="spearman")).item(),
            ours[name].mean(),
            theirs[name].mean(),
        )
        for name in METRICS
    ]
    table = pl.DataFrame(rows, ["metric", "rho", "ours", "theirs"], orient="row").fill_nan(None).sort("rho")
    rho = table["rho"]
    print(f"Median rho {rho.median():.3f} of {rho.count()}; {rho.fill_null(0).median():.3f} with the others as 0")
    print(f"{(rho >= 0.8).sum()} reach 0.8\n")
    low = table.filter(pl.col("rho").fill_null(0) < LOW).rows()
    print_table(table.columns, [[name, *("" if v is None else f"{v:.2f}" for v in values)] for name, *values in low])


def coverage(name: str, selection: readgaze.Selection) -> None:
    rows = [[pick, *(f"{value:.1%}" for value in values)] for pick, *values in selection.coverage.rows()]
    rows.append(["at random", *(f"{value:.1%}" for value in selection.random.mean().row(0)), "", ""])
    print_table([name, *selection.coverage.columns[1:]], rows)
    print(selection.clusters, selection.agreement)


if __name__ == "__main__":
    data = data_folder()
    logging.disable(logging.WARNING)
    agreement(nilc(data))
    coverage("50 of RastrOS's 100", readgaze.select(data / "portuguese/rastros100_metrics.csv", count=50))
