"""Import and measures on ever more simulated fixations. Prints the last table of docs/speed.md. Needs Linux."""

import tempfile
from pathlib import Path

from common import command, print_table
from recordings import write_report

import readgaze

rows = []
for thousands in (1, 3, 10):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_report(folder, thousands)
        jobs = [
            ["import", folder / "report.tsv", "--words", folder / "words.csv", "-o", folder / "study"],
            ["measures", folder / "study", "-o", folder / "measures.parquet"],
            ["measures", folder / "study", "-o", folder / "measures.csv"],
        ]
        costs = [command(list(map(str, job))) for job in jobs]
        fixations = readgaze.load_study(folder / "study").fixations.height
        rows.append([f"{fixations:,}", *(f"{seconds:.1f} s, {megabytes:,.0f} MB" for seconds, megabytes in costs)])
print_table(["fixations", "`import`", "`measures` to Parquet", "`measures` to CSV"], rows)
