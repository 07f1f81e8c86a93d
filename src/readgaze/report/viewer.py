"""scanpaths.html: one offline page for browsing a study's trials."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import polars as pl

from readgaze.gaze.blinks import LONGEST_SACCADE
from readgaze.gaze.quality import Quality
from readgaze.io.cells import FORMULA
from readgaze.report.scenes import LINE_COLOURS, Scenes
from readgaze.study import BOX, PAGE, TRIAL

# One fixation, as viewer.js reads it. 24 bytes are 32 characters of base64, so the page decodes only
# the trial that it shows. In the whole numbers, 0 stands for none.
RECORD = np.dtype(
    [
        *((name, "<f4") for name in ("x", "y", "corrected_y", "duration")),
        *((name, "<u2") for name in ("gap", "word_index", "corrected_word_index")),
        *((name, "u1") for name in ("line", "line_confidence")),
    ]
)
SCRIPTS = ["viewer_drawing.js", "viewer.js"]


def render(scenes: Scenes, quality: Quality, correction: str | None, simulated: bool) -> str:
    """`correction` is `applied`, `preview`, or None where the study cannot be corrected."""
    script = "\n".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in SCRIPTS)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("viewer.html").render(
        study=_described(scenes, quality) | {"correction": correction},
        fixations=_packed(scenes.fixations),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        caveats=quality.caveats,
        correction=correction,
        simulated=simulated,
    )


def _packed(fixations: pl.DataFrame) -> str:
    fixations = fixations.with_columns(line_confidence=(100 * pl.col("line_confidence")).round() + 1)
    records = np.empty(fixations.height, RECORD)
    for name in RECORD.names or ():
        values = fixations[name].cast(pl.Float64)
        if RECORD[name].kind == "u":
            records[name] = values.fill_nan(None).fill_null(0).clip(0, np.iinfo(RECORD[name]).max).to_numpy()
        else:
            records[name] = values.clip(-1e30, 1e30).to_numpy()
    return base64.b64encode(records.tobytes()).decode()


def _described(scenes: Scenes, quality: Quality) -> dict[str, Any]:
    words = scenes.words.group_by(PAGE).agg(pl.col("word"), box=pl.concat_list(pl.col(BOX).fill_nan(None)))
    pages = scenes.trials.select(PAGE).unique().sort(PAGE)
    for table in (scenes.pages, words):
        pages = pages.join(table, on=PAGE, how="left", maintain_order="left")
    verdicts = quality.trials.select(*TRIAL, "rank", "exclude", "advice", "reason", "drift", "data_loss", "off_text")
    trials = scenes.trials.join(verdicts, on=TRIAL, how="left", maintain_order="left")
    trials = trials.join(pages.select(PAGE).with_row_index("sheet"), on=PAGE, how="left", maintain_order="left")
    trials = trials.with_columns(first=pl.col("size").cum_sum() - pl.col("size")).drop(PAGE)
    return {
        "pages": pages.with_columns(pl.col("word", "box").fill_null([])).to_dicts(),
        "trials": trials.fill_nan(None).to_dict(as_series=False),
        "colours": LINE_COLOURS,
        "longest_saccade": LONGEST_SACCADE,
        "formula": FORMULA.removeprefix("(?s)"),
    }
