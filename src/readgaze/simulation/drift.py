"""Simulated trials with vertical drift and known lines, on many layouts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Floats

CHARACTER, MARGIN, SCREEN = 14, 150, 1920  # pixels
Place = tuple[int, float]  # a line from 0, and x


@dataclass(frozen=True)
class Condition:
    """A layout, a way of reading and a tracker. Distortions are in line spacings, and have either sign."""

    lines: int = 10
    spacing: int = 60  # pixels
    box: float = 1.0  # height, as a share of the spacing
    characters: int = 75  # per line
    paragraphs: float = 0.0  # the chance that a line ends one: it is short, and a gap and an indent follow
    leftward: bool = False

    saccade: float = 8.0  # characters
    rereading: float = 0.0  # per line, the chance of going back to it or an earlier one
    glancing: float = 0.0  # per fixation, the chance of a brief look at an earlier line
    skipping: float = 0.0  # per line
    passes: int = 1
    late: float = 0.0  # the most of the page that is left unread at the top
    early: float = 0.0  # and at the bottom
    looks_away: bool = False  # at a fixation cross first, and at a button last
    lost: float = 0.0  # the share of the trial that is missing, in one stretch

    noise: float = 0.06  # the standard deviation of each fixation
    offset: float = 0.0
    slope: float = 0.0  # from the start of a line to its end
    bend: float = 0.0  # from the ends of a line to its middle
    stretch: float = 0.0  # from the top of the page to its bottom
    wander: float = 0.0  # the standard deviation of a drift that comes and goes
    slip: float = 0.0  # sudden, and lasting


def simulate_drift(condition: Condition, trials: int = 20, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Fixations with their `true_line` (empty off the text) and `true_y`, and words. Each trial has its own text."""
    rng = np.random.default_rng(seed)
    fixations, words = [], []
    for number in range(trials):
        page, text = _lay_out(condition, rng), pl.lit(f"t{number:04}").alias("text")
        fixations.append(_record(page, condition, rng).with_columns(text, reader=pl.lit("simulated")))
        words.append(page.drop("line", "middle").with_columns(text))
    recorded, boxes = pl.concat(fixations), pl.concat(words)
    if condition.leftward:
        recorded = recorded.with_columns(x=SCREEN - pl.col("x"))
        boxes = boxes.with_columns(left=SCREEN - pl.col("right"), right=SCREEN - pl.col("left"))
    return recorded, boxes


def _lay_out(condition: Condition, rng: np.random.Generator) -> pl.DataFrame:
    rows, middle, indent = [], MARGIN, 0
    half = condition.box * condition.spacing / 2
    for line in range(condition.lines):
        closes = rng.random() < condition.paragraphs or 0 < line == condition.lines - 1
        ends = indent + np.cumsum(rng.integers(3, 10, condition.characters))
        ends = ends[ends <= max(condition.characters * (rng.uniform(0.15, 1) if closes else 1), ends[0])]
        for start, end in zip([indent, *ends], ends, strict=False):
            box = (MARGIN + CHARACTER * start, middle - half, MARGIN + CHARACTER * end, middle + half)
            rows.append(("x" * (end - start - 1), line, middle, *map(float, box)))
        middle, indent = middle + condition.spacing * (1 + closes), 4 * closes
    names = ["word", "line", "middle", "left", "top", "right", "bottom"]
    return pl.DataFrame(rows, schema=names, orient="row").with_row_index("word_index", 1)


def _route(condition: Condition, rng: np.random.Generator) -> list[int]:
    """The lines in the order of reading."""
    first, unread = (
        int(np.ceil(rng.random() * share * condition.lines)) for share in (condition.late, condition.early)
    )
    route = []
    for line in [*range(first, condition.lines - unread)] * condition.passes:
        if rng.random() >= condition.skipping:
            route.append(line)
        if rng.random() < condition.rereading:
            route.extend(range(max(line + 1 - rng.geometric(0.6), 0), line + 1))
    return route or [0]


def _read(left: Floats, right: Floats, condition: Condition, rng: np.random.Generator) -> list[Place]:
    places: list[Place] = []
    saccade = CHARACTER * condition.saccade
    for line in _route(condition, rng):
        x = left[line] + rng.uniform(0.1, 0.8) * min(saccade, right[line] - left[line])
        if places and rng.random() < 0.4:  # the return sweep falls short
            places.append((line, min(x + CHARACTER * rng.gamma(2, 4), right[line] - 1)))
        while x < right[line]:
            places.append((line, x))
            if line and rng.random() < condition.glancing:
                above = max(line - rng.geometric(0.5), 0)
                there = rng.uniform(left[above], right[above]) + saccade * np.arange(rng.integers(1, 4))
                places.extend((above, one) for one in there[there < right[above]])
            step = -rng.exponential(0.7) if rng.random() < 0.14 else rng.gamma(7, 1 / 7)
            x = max(x + saccade * step, left[line] + 1)
    return places


def _record(page: pl.DataFrame, condition: Condition, rng: np.random.Generator) -> pl.DataFrame:
    lines = page.group_by("line", maintain_order=True).agg(pl.min("left"), pl.max("right"), pl.first("middle"))
    left, right, middle = (lines[name].to_numpy() for name in ("left", "right", "middle"))
    line, x = map(np.array, zip(*_read(left, right, condition, rng), strict=True))
    y, line = middle[line].astype(float), line + 1
    if condition.looks_away:
        looks = rng.integers(1, 5)
        button = rng.normal([right.max(), middle[-1] + rng.uniform(2.5, 4) * condition.spacing], 8, (looks, 2))
        x = np.concatenate([[right.max() / 2], x, button[:, 0]])
        y = np.concatenate([[rng.uniform(0, middle[-1])], y, button[:, 1]])
        line = np.concatenate([[0], line, np.zeros(looks, int)])
    across, down = (x - MARGIN) / (CHARACTER * condition.characters), (y - MARGIN) / max(middle[-1] - MARGIN, 1)
    seen = y + condition.spacing * _drift(across, down, condition, rng)
    start = 250 * np.arange(len(x))
    fixations = pl.DataFrame({"start": start, "end": start + 220, "x": x, "y": seen, "true_y": y, "true_line": line})
    lost = int(condition.lost * len(x))
    gap = rng.integers(len(x) - lost)
    return pl.concat([fixations[:gap], fixations[gap + lost :]]).with_columns(pl.col("true_line").replace(0, None))


def _drift(across: Floats, down: Floats, condition: Condition, rng: np.random.Generator) -> Floats:
    size = len(across)
    memory = 0.9 ** np.arange(40)
    wander = np.convolve(rng.normal(size=size + len(memory) - 1), memory / np.linalg.norm(memory), "valid")
    shapes = [
        (condition.noise, rng.normal(size=size)),
        (condition.offset, np.ones(size)),
        (condition.slope, across),
        (condition.bend, 4 * across * (1 - across)),
        (condition.stretch, down),
        (condition.wander, wander),
        (condition.slip, np.arange(size) > rng.uniform(0.2, 0.8) * size),
    ]
    return np.asarray(sum(rng.choice([-1, 1]) * amount * shape for amount, shape in shapes))
