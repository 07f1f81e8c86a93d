"""Drift correction beside eyekit's `slice`. Prints the tables of docs/drift.md."""

import logging
import os
import time
from dataclasses import replace

os.environ.setdefault("POLARS_MAX_THREADS", "1")  # eyekit uses one core, so readgaze gets one too

import numpy as np
import polars as pl
from common import data_folder, print_table, sbsat
from eyekit import _snap  # the public wrapper wants a TextBlock, which it lays out itself from a font

import readgaze
from readgaze.gaze.lines import find_lines
from readgaze.simulation.drift import Condition, simulate_drift
from readgaze.study import PAGE, TRIAL

TRIALS, SEED = 100, 1
MIXED = Condition(noise=0.1, offset=0.3, slope=0.5, bend=0.2, stretch=0.3, wander=0.12)
CONDITIONS = {
    "clean": Condition(),
    "clean, with rereading, glances and skipped lines": Condition(rereading=0.3, glancing=0.05, skipping=0.2),
    "clean, starting late and stopping early": Condition(late=0.4, early=0.4),
    "noise 0.3": Condition(noise=0.3),
    "offset 0.5": Condition(offset=0.5),
    "offset 2": Condition(offset=2),
    "slope 1.5": Condition(slope=1.5),
    "stretch 2": Condition(stretch=2),
    "sudden slip 0.8": Condition(slip=0.8),
    "mixed": MIXED,
    "mixed, a child's short saccades": replace(MIXED, saccade=3.5),
    "mixed, rereading lines": replace(MIXED, rereading=0.3),
    "mixed, reading the page twice": replace(MIXED, passes=2),
    "mixed, glancing back": replace(MIXED, glancing=0.04),
    "mixed, skipping 20% of lines": replace(MIXED, skipping=0.2),
    "mixed, stopping early": replace(MIXED, early=0.5),
    "mixed, starting late": replace(MIXED, late=0.4),
    "mixed, 30% of the trial lost": replace(MIXED, lost=0.3),
    "mixed, a cross first and a button last": replace(MIXED, looks_away=True),
    "mixed, 2 lines": replace(MIXED, lines=2),
    "mixed, 20 lines": replace(MIXED, lines=20),
    "mixed, paragraphs and tight boxes": replace(MIXED, paragraphs=0.25, box=0.4),
    "mixed, right to left": replace(MIXED, leftward=True),
    "twice the mixed drift, half the spacing": Condition(
        spacing=30, noise=0.2, offset=0.6, slope=1, bend=0.4, stretch=0.6, wander=0.24
    ),
}


class Block:
    """What `slice` reads of an eyekit TextBlock."""

    def __init__(self, middles, spacing):
        self.midlines, self.line_height = middles, spacing


def peer_inputs(study):
    lines = find_lines(study.words)
    pages = zip(
        study.words[PAGE].unique(maintain_order=True).rows(), lines.first, lines.size, lines.spacing, strict=True
    )
    blocks = {key: Block(lines.middle[first : first + size].astype(int), gap) for key, first, size, gap in pages}
    trials = study.fixations.partition_by(TRIAL)
    return [(trial["x", "y"].to_numpy().round().astype(int), blocks[trial[PAGE].row(0)]) for trial in trials]


def sliced(inputs):
    return [_snap.slice(points.copy(), block) for points, block in inputs]


def nearest(heights, inputs):
    lines = [
        np.abs(y[:, None] - block.midlines).argmin(axis=1) + 1 for y, (_, block) in zip(heights, inputs, strict=True)
    ]
    return np.concatenate(lines)


def scored(study, truth):
    """Per fixation with a true line, whether each method is wrong."""
    inputs = peer_inputs(study)
    fixations = readgaze.correct(study).fixations.with_columns(
        readgaze="line", slice=nearest(sliced(inputs), inputs), none=nearest([xy[:, 1] for xy, _ in inputs], inputs)
    )
    return fixations.with_columns(pl.col("readgaze", "slice", "none").ne_missing(truth)).filter(truth.is_not_null())


def errors(name, wrong):
    rates = wrong.group_by(TRIAL).agg(pl.col("readgaze", "slice", "none").mean()).drop(TRIAL)
    return [name, *(f"{rate.mean():.2%} ({rate.max():.1%})" for rate in rates)]


def calibration(wrong):
    for low, high in [(0, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1)]:
        part = wrong.filter(pl.col("line_confidence").is_between(low, high, closed="right"))
        stated, right = part["line_confidence"].mean() or 0, (~part["readgaze"]).mean() or 0
        yield f"{low} to {high}", f"{stated:.1%} / {right:.1%} ({part.height:,})"


def seconds(runs, job, given):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job(given)
        times.append(time.perf_counter() - start)
    return min(times)


def speed(name, studies, runs):
    size = sum(study.fixations.height for study in studies)
    ours = sum(seconds(runs, readgaze.correct, study) for study in studies)
    theirs = sum(seconds(runs, sliced, peer_inputs(study)) for study in studies)
    return [name, f"{size / ours:,.0f}", f"{size / theirs:,.0f}", f"{theirs / ours:.1f}×"]


def alone(study, trial):
    return replace(study.with_trials(trial), words=study.words.filter(text=trial["text"][0]))


logging.disable()
data, methods = data_folder(), ["readgaze", "eyekit `slice`", "nearest line"]
carr, keys = (
    readgaze.import_study(data / "drift/fixations.csv", words=data / "drift/words.csv"),
    ["reader", "text", "start"],
)
gold = pl.read_csv(data / "drift/gold.csv", schema_overrides=carr.fixations[keys].schema)
real = scored(carr, carr.fixations.join(gold, on=keys, how="left", maintain_order="left")["line"])
held_out = pl.col("reader").cast(int).rank("dense") % 2 == 0
halves = {"development half": real.filter(~held_out), "held-out half": real.filter(held_out), "all 24": real}
print_table(["trials", *methods], [errors(*half) for half in halves.items()])

simulated = {}
for name, condition in CONDITIONS.items():
    fixations, words = simulate_drift(condition, TRIALS, SEED)
    simulated[name] = scored(
        readgaze.import_study(fixations.drop("true_line", "true_y"), words=words), fixations["true_line"]
    )
print_table(["simulated", *methods], [errors(*one) for one in simulated.items()])

columns = [dict(calibration(wrong)) for wrong in (real, pl.concat(simulated.values()))]
print_table(["confidence", "real", "simulated"], [[band, *(column[band] for column in columns)] for band in columns[0]])

rows = [
    speed("the 24 trials, one call each", [alone(carr, trial) for trial in carr.trials.iter_slices(1)], 5),
    speed("the 24 trials", [carr], 5),
    speed("SB-SAT", [sbsat(data)], 1),
]
print_table(["fixations per second", *methods[:2], "ratio"], rows)
