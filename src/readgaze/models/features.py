"""Describing one reader's reading of one page by numbers. Nothing here looks beyond that reading."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from readgaze.arrays import Floats
from readgaze.gaze.scanpaths import Scanpaths
from readgaze.messages import choose
from readgaze.models.annotations import PROPERTIES
from readgaze.models.material import Material
from readgaze.study import PAGE, Study
from readgaze.text.sentences import has_closing_mark
from readgaze.text.typography import TEXT_REVISION

type Parts = list[tuple[pl.DataFrame, dict[str, pl.Expr]]]  # rows with a `path`, and what is summed up from them

FAMILIES = ["speed", "scanpath", "measures", "lexical", "linguistic"]
UNIONS = {"no-linguistic": FAMILIES[:-2]}
TEXT_PROPERTIES = ["words", "length", "frequency", "punctuation", *PROPERTIES]
SLOPE_PRIOR_WORDS = 20  # a slope is shrunk as if this many more words had shown none


class Predictor(NamedTuple):
    family: str
    meaning: str
    spread: float  # its standard deviation in ordinary texts


PREDICTORS = {
    "length": Predictor("lexical", "word length", 2.5),
    "frequency": Predictor("lexical", "word frequency", 1.3),
    "punctuation": Predictor("lexical", "punctuation", 0.33),
    "surprisal": Predictor("linguistic", "surprisal", 4.5),
    "syntactic_surprisal": Predictor("linguistic", "syntactic surprisal", 1.3),
    "content_word": Predictor("linguistic", "content words", 0.5),
    "head_distance": Predictor("linguistic", "distance to the head", 2.0),
}


class Feature(NamedTuple):
    family: str
    meaning: str
    value: pl.Expr
    is_slope: bool = False


def _log(value: pl.Expr) -> pl.Expr:
    return pl.when(value > 0).then(value.log())


def _excess(value: pl.Expr, where: pl.Expr) -> pl.Expr:
    return pl.when(where).then(value).mean() - value.mean()


_duration, _step, _jump, _pupil = pl.col("log_duration"), pl.col("step"), pl.col("jump"), pl.col("pupil")
_next_step = pl.col("next_step")
_forward = pl.when(_step > 0).then(_step)
_rightward, _leftward = pl.when(_jump > 0).then(_jump.log()), pl.when(_jump < 0).then((-_jump).log())
_time = pl.col("duration").sum()
# From the first to the last word that this reader fixated, which is known without a word list too.
_span = pl.col("word_index").max() - pl.col("word_index").min() + 1
_page_word_count = pl.col("page_word_count").first()

FROM_FIXATIONS = {
    "reading_time": Feature("speed", "reading time", _time.log()),
    "time_per_page_word": Feature("speed", "reading time per word of the page", (_time / _page_word_count).log()),
    "time_per_word": Feature("measures", "reading time per word", (_time / _span).log()),
    "fixation_count": Feature("scanpath", "number of fixations", pl.len().log()),
    "fixation_mean": Feature("scanpath", "mean fixation duration", _duration.mean()),
    "fixation_median": Feature("scanpath", "median fixation duration", _duration.median()),
    "fixation_spread": Feature("scanpath", "spread of fixation durations", _duration.std()),
    "fixation_short": Feature("scanpath", "10th percentile of fixation durations", _duration.quantile(0.1, "linear")),
    "fixation_long": Feature("scanpath", "90th percentile of fixation durations", _duration.quantile(0.9, "linear")),
    "rightward_length": Feature("scanpath", "length of rightward saccades", _rightward.mean()),
    "rightward_spread": Feature("scanpath", "spread of rightward saccades", _rightward.std()),
    "leftward_length": Feature("scanpath", "length of leftward saccades", _leftward.median()),
    "leftward_rate": Feature("scanpath", "share of leftward saccades", (_jump < 0).mean()),
    "pupil_spread": Feature("scanpath", "variation in pupil size", _pupil.std()),
    "pupil_trend": Feature("scanpath", "rise in pupil size over the page", pl.corr(_pupil, pl.col("position"))),
    "pupil_jitter": Feature("scanpath", "change in pupil size between fixations", _pupil.diff().abs().median()),
    "pupil_start": Feature("scanpath", "pupil size at the start of the page", _pupil.head(5).mean() - _pupil.mean()),
    "duration_by_launch": Feature(
        "scanpath", "effect of a saccade's length on the next fixation", pl.corr(_duration, _rightward)
    ),
    "before_skip": Feature("measures", "fixation duration before a skip", _excess(_duration, _next_step > 1)),
    "before_regression": Feature(
        "measures", "fixation duration before a regression", _excess(_duration, _next_step < 0)
    ),
    "after_regression": Feature("measures", "fixation duration after a regression", _excess(_duration, _step < 0)),
    "refixation_duration": Feature("measures", "duration of refixations", _excess(_duration, _step == 0)),
    "forward_words": Feature("measures", "words moved per forward saccade", _forward.log().mean()),
    "regression_rate": Feature("measures", "share of saccades that are regressions", (_step < 0).mean()),
    "long_regression_rate": Feature("measures", "share of regressions over 3 words", (_step < -3).mean()),
    "within_word_rate": Feature("measures", "share of saccades within a word", (_step == 0).mean()),
    "off_text": Feature(
        "measures", "share of fixations off the text", pl.when(_span > 0).then(pl.col("word_index").is_null().mean())
    ),
}

_gaze, _total = pl.col("gaze"), pl.col("total")
_PER_WORD = {
    "gaze": ("gaze duration", pl.col("gaze_duration").log()),
    "total": ("total duration", _log(pl.col("total_duration"))),
    "skip": ("skipping", pl.when("complete").then(pl.col("skipped"))),
    "refixation": ("refixating", pl.col("first_run_fixation_count") > 1),
    "regression": ("regressing", pl.col("first_pass_regression")),
}

# `spent` counts skipped words too. The 100 ms keep their logarithm from outweighing all others.
_SPENT = pl.when("complete").then((pl.col("total_duration") + 100).log())
_AT_PLACES = {"gaze": "gaze duration", "spent": "time spent", "regression": "regressing"}
_BANDS = {"rare": (0, 4), "ordinary": (4, 5.7), "frequent": (5.7, 9)}  # Zipf


def _slope(measure: str, predictor: str) -> Feature:
    y = pl.col(measure)
    x = pl.when(y.is_not_null()).then(pl.col(predictor))
    n, (family, meaning, typical) = x.count(), PREDICTORS[predictor]
    spread = (x * x).sum() - x.sum() ** 2 / n + SLOPE_PRIOR_WORDS * typical**2
    covariation = (x * y).sum() - x.sum() * pl.when(x.is_not_null()).then(y).sum() / n
    return Feature(family, f"effect of {meaning} on {_PER_WORD[measure][0]}", covariation / spread, True)


_fixated = pl.when(pl.col("skipped") == 0).then(pl.col("row").cast(pl.Int64))
_reach = _fixated.max() - _fixated.min() + 1
# Within the reach, words whose `skipped` is null count neither as fixated nor as skipped.
_unknown_count = (pl.col("skipped").is_null() & pl.col("row").is_between(_fixated.min(), _fixated.max())).sum()
_gaze_with_total = pl.when(pl.col("total_duration").is_not_null()).then("gaze_duration")

FROM_WORDS = {
    "skip_rate": Feature("measures", "share of words skipped", 1 - _fixated.count() / (_reach - _unknown_count)),
    "first_fixation_mean": Feature(
        "measures", "mean first-fixation duration", pl.col("first_fixation_duration").log().mean()
    ),
    "gaze_mean": Feature("measures", "mean gaze duration", _gaze.mean()),
    "gaze_spread": Feature("measures", "spread of gaze durations", _gaze.std()),
    "gaze_long": Feature("measures", "90th percentile of gaze durations", _gaze.quantile(0.9, "linear")),
    "go_past_mean": Feature("measures", "mean go-past duration", pl.col("go_past_duration").log().mean()),
    "total_mean": Feature("measures", "mean total duration", _total.mean()),
    "total_spread": Feature("measures", "spread of total durations", _total.std()),
    "refixation_rate": Feature("measures", "share of words refixated", pl.col("refixation").mean()),
    "first_pass_regression_rate": Feature(
        "measures", "share of words left by a regression", pl.col("regression").mean()
    ),
    "rereading": Feature(
        "measures", "share of time spent rereading", 1 - _gaze_with_total.sum() / pl.col("total_duration").sum()
    ),
    **{f"{measure}_by_{predictor}": _slope(measure, predictor) for measure in _PER_WORD for predictor in PREDICTORS},
    **{
        f"{name}_wrap_up": Feature("lexical", f"{meaning} at sentence ends", _excess(pl.col(name), pl.col("closes")))
        for name, meaning in _AT_PLACES.items()
    },
    **{
        f"{name}_on_{band}": Feature(
            "lexical",
            f"{meaning} on {band} words",
            pl.when(pl.col("frequency").is_between(*ends, "left")).then(name).mean(),
        )
        for name, meaning in _AT_PLACES.items()
        for band, ends in _BANDS.items()
    },
}
FEATURES = FROM_FIXATIONS | FROM_WORDS
WORD_MEASURES = [
    *("first_fixation_duration", "gaze_duration", "go_past_duration", "total_duration"),
    *("skipped", "first_run_fixation_count", "first_pass_regression"),
]

# What word measures tell of the features that otherwise come from fixations. Those off the text are missing.
_summed = pl.col("total_duration").sum()
WITHOUT_FIXATIONS = {
    "reading_time": _summed.log(),
    "time_per_page_word": (_summed / _page_word_count).log(),
    "time_per_word": (_summed / _reach).log(),
    "fixation_count": pl.col("fixation_count").sum().log(),
}


def feature_set(name: str) -> tuple[str, list[str]]:
    """The proper name and the features of `all`, of a family, or of families joined by +."""
    chosen = [choose(part, ["all", *FAMILIES, *UNIONS], "feature set") for part in name.split("+")]
    families = FAMILIES if "all" in chosen else [family for part in chosen for family in UNIONS.get(part, [part])]
    names = [name for name, feature in FEATURES.items() if feature.family in families]
    if "time_per_word" in names:  # nearly collinear with time_per_page_word, and defined without a word list too
        names = [name for name in names if name != "time_per_page_word"]
    return "+".join(chosen), names


@dataclass(frozen=True)
class Readings:
    """Every reader × page of a study. NaN marks what the study does not tell."""

    keys: pl.DataFrame
    features: Floats  # in the order of FEATURES
    fixations: Floats  # how many the features rest on
    pages: pl.DataFrame  # text, page, condition and TEXT_PROPERTIES


def describe(study: Study, language: str | None, revision: int = TEXT_REVISION) -> Readings:
    material = Material(study, language, revision=revision)
    keys, words, study = material.keys, material.words, material.study
    parts = _from_fixations(material) if material.has_fixations else _from_word_measures(material)
    table = pl.DataFrame({"path": np.arange(keys.height)})
    for rows, features in parts:
        known = {name: value for name, value in features.items() if {*value.meta.root_names()} <= {*rows.columns}}
        values = rows.group_by("path").agg(**{name: value.cast(pl.Float64) for name, value in known.items()})
        table = table.join(values, on="path", how="left", maintain_order="left")
    table = table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in FEATURES if name not in table.columns)
    # Rounding hides the order in which threads added things up.
    matrix = table.select(list(FEATURES)).to_numpy(order="c").round(9)
    matrix[~np.isfinite(matrix)] = np.nan
    condition = pl.when(pl.col("condition").n_unique() == 1).then(pl.col("condition").first())
    pages = study.trials.group_by(PAGE).agg(condition).sort(PAGE)
    properties = (
        words.with_columns(pl.lit(None, pl.Float64).alias(name) for name in PROPERTIES if name not in words)
        .filter("complete")
        .group_by(PAGE)
        .agg(pl.len().alias("words"), pl.col(TEXT_PROPERTIES[1:]).mean().round(9))
    )
    pages = pages.join(properties, on=PAGE, how="left", maintain_order="left")
    return Readings(keys, matrix, table["amount"].cast(pl.Float64).to_numpy(), pages)


def _fixation_rows(paths: Scanpaths) -> pl.DataFrame:
    follows = pl.Series(paths.follows)
    return paths.fixations.select(
        "duration",
        "word_index",
        path=paths.path,
        position=pl.int_range(pl.len()) - np.searchsorted(paths.path, paths.path),
        log_duration=pl.col("duration").log(),
        pupil=_log(pl.col("pupil")),
        step=pl.when(follows).then(pl.col("word_index").diff()),
        jump=pl.when(follows).then(pl.col("x").diff()),
    ).with_columns(next_step=pl.col("step").shift(-1))


def _word_rows(measures: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    properties = words.select("complete", *(name for name in PREDICTORS if name in words), closes=has_closing_mark())
    rows = measures.with_columns(*properties[measures["row"]])
    return rows.with_columns(spent=_SPENT, **{name: value.cast(pl.Float64) for name, (_, value) in _PER_WORD.items()})


def _values(features: dict[str, Feature]) -> dict[str, pl.Expr]:
    return {name: feature.value for name, feature in features.items()}


def _add_page_word_count(rows: pl.DataFrame, material: Material) -> pl.DataFrame:
    """Add `page_word_count` by `path`. It is null for a word list recovered from labels, which depends on gaze."""
    counts = material.words.filter("complete").group_by(PAGE).len("page_word_count")
    counts = material.keys.join(counts, on=PAGE, how="left", maintain_order="left")
    return rows.with_columns(counts["page_word_count"].gather(rows["path"]))


def _from_fixations(material: Material) -> Parts:
    fixation_rows = _add_page_word_count(_fixation_rows(material.paths), material)
    return [
        (fixation_rows, _values(FROM_FIXATIONS) | {"amount": pl.len()}),
        (_word_rows(material.measures(WORD_MEASURES), material.words), _values(FROM_WORDS)),
    ]


def _from_word_measures(material: Material) -> Parts:
    rows = material.measures([*WORD_MEASURES, "fixation_count"])
    # Where the report has no count of a first run's fixations, a gaze longer than the first one shows a second.
    runs = 1 + (pl.col("gaze_duration") > pl.col("first_fixation_duration")).cast(pl.Int32)
    rows = rows.with_columns(pl.col("first_run_fixation_count").fill_null(runs))
    amount = pl.max_horizontal(pl.col("fixation_count").sum(), _fixated.count())
    features = _values(FROM_WORDS) | WITHOUT_FIXATIONS | {"amount": amount}
    return [(_add_page_word_count(_word_rows(rows, material.words), material), features)]
