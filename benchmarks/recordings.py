"""Large simulated recordings for the benchmarks: an ASC file with samples, and a fixation report."""

from pathlib import Path

import polars as pl

from readgaze.simulation.study import simulate

BYTES_PER_READER = 19_000_000  # of an ASC file at 1,000 Hz, for 24 texts


def _lines(*parts: pl.Expr | str) -> pl.Expr:
    return pl.concat_str(pl.lit(part) if isinstance(part, str) else part for part in parts).alias("line")


def write_asc(path: Path, megabytes: int, seed: int = 21) -> None:
    """One long recording with a sample per millisecond, word areas and trial variables."""
    data = simulate(readers=megabytes * 10**6 // BYTES_PER_READER + 2, texts=24, seed=seed)
    start, end, length, x, y, pupil = (
        pl.col(f"CURRENT_FIX_{name}") for name in ("START", "END", "DURATION", "X", "Y", "PUPIL")
    )
    boxes = data.words.partition_by("text", "page", as_dict=True)
    clock = 1_000_000
    with path.open("w", encoding="utf-8") as file:
        file.write(f"** Simulated\n** DATE: none\n\nMSG\t{clock} DISPLAY_COORDS 0 0 1279 1023\n")
        for number, trial in enumerate(data.report.partition_by("RECORDING_SESSION_LABEL", "TRIAL_INDEX")):
            text, page = trial.select("text", "page").row(0)
            file.write(f"MSG\t{clock} TRIALID {number}\nSTART\t{clock} \tRIGHT\tSAMPLES\tEVENTS\n")
            for at, word, *box in boxes[text, page].drop("text", "page").rows():
                file.write(f"MSG\t{clock} !V IAREA RECTANGLE {at} {' '.join(map(str, box))} {word}\n")
            trial = trial.with_columns(start + clock, end + clock)
            times = trial.with_columns(time=pl.int_ranges(end.shift(fill_value=clock) + 1, end + 1)).explode("time")
            move = ["\t", x.shift(), "\t", y.shift(), "\t", x, "\t", y, "\t   2.00\t    150"]
            parts = [
                times.select("time", _lines(pl.col("time"), "\t  ", x, "\t  ", y, "\t ", pupil, ".0\t  127.0\t...")),
                trial.select(_lines("SFIX R   ", start), time=start),
                trial.select(
                    _lines("EFIX R   ", start, "\t", end, "\t", length, "\t  ", x, "\t  ", y, "\t  ", pupil), time=end
                ),
                trial.select(_lines("SSACC R  ", end + 1), time=end).head(-1),
                trial.select(
                    _lines("ESACC R  ", end.shift() + 1, "\t", start - 1, "\t", start - end.shift() - 1, *move),
                    time=start - 1,
                ),
            ]
            file.write(
                "\n".join(pl.concat(parts, how="diagonal").drop_nulls().sort("time", maintain_order=True)["line"])
            )
            clock = trial.select(end.max()).item() + 1
            file.write(f"\nEND\t{clock} \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00\n")
            file.write(f"MSG\t{clock} !V TRIAL_VAR text {text}\nMSG\t{clock} !V TRIAL_VAR page {page}\n")
            if file.tell() >= megabytes * 10**6:
                return


def write_report(folder: Path, thousands_of_readers: int) -> None:
    """report.tsv, with 2.6 million fixations per thousand readers, and its words.csv."""
    with (folder / "report.tsv").open("wb") as file:
        for part in range(thousands_of_readers):
            data = simulate(readers=1_000, texts=24, seed=30 + part)
            report = data.report.with_columns(pl.col("RECORDING_SESSION_LABEL") + f"-{part}")
            report.write_csv(file, separator="\t", include_header=part == 0, null_value=".", quote_style="never")
    data.words.write_csv(folder / "words.csv")
