"""The report of `cloze norms`: one offline page."""

import matplotlib
import numpy as np
import polars as pl
from matplotlib.figure import Figure

from readgaze.cloze.anova import Anova, p_value
from readgaze.cloze.columns import QUANTITY, SEMANTIC
from readgaze.cloze.norms import Norms
from readgaze.messages import shorten
from readgaze.report.drawing import BLUE, COLOURS, DASHES, GREY, ORANGE, STYLE, as_image, axes_of, filled

MOST_POSITIONS = 300
MEANS = ["OrthographicMatch", "POSMatch", "InflectionMatch", "Certainty", *SEMANTIC[1:2], "LM_Probability"]


def class_plot(classes: pl.DataFrame) -> Figure:
    figure, axes = axes_of(5, 0.9 + 0.27 * classes.height, 1.1)
    places = np.arange(classes.height)
    for name, colour, shift in (("words", BLUE, -0.2), ("responses", ORANGE, 0.2)):
        axes.barh(places + shift, 100 * classes[name] / classes[name].sum(), 0.4, color=colour, label=name)
    axes.set_yticks(places, classes["word_class"].to_list())
    axes.set(ylim=(classes.height - 0.4, -0.6), xlabel="per cent")
    axes.legend(loc="lower right")
    return figure


def predictability_plot(words: pl.DataFrame) -> Figure:
    figure, axes = axes_of(5, 4.1, 0.75)
    groups = dict(words.group_by(pl.col("Word_Content_Or_Function").fill_null("All")).agg("OrthographicMatch").rows())
    names = sorted(groups)
    colours, labels = [BLUE, "#56b4e9"][: len(names)], [f"{name.lower()} words" for name in names]
    edges = [step / 20 for step in range(21)]
    axes.hist([groups[name] for name in names], edges, stacked=True, rwidth=0.92, color=colours, label=labels)
    axes.set(xlim=(0, 1), xlabel="Cloze probability", ylabel="words")
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.legend()
    return figure


def quantile_plot(anova: Anova) -> Figure:
    from scipy.stats import probplot

    figure, axes = axes_of(4.2, 3.8, 0.7)
    expected, found = probplot(anova.residuals, fit=False)
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":")
    axes.plot(expected, found, "o", color=BLUE, markersize=3.5, alpha=0.7)
    axes.set(xlabel="normal quantile", ylabel="standardised residual")
    return figure


def means_plot(anova: Anova) -> Figure:
    from scipy.stats import t

    figure, axes = axes_of(5.8, 3.8, 0.7, right=1.7)
    levels = anova.groups["first"].unique(maintain_order=True).to_list()
    lines = anova.groups.partition_by("second")
    handles = []
    for at, line in enumerate(lines):
        half = t.ppf(0.975, line["n"].to_numpy() - 1) * (line["sd"] / line["n"].sqrt()).to_numpy()
        x = [levels.index(level) + 0.3 * ((at + 0.5) / len(lines) - 0.5) for level in line["first"]]
        lap, colour = divmod(at, len(COLOURS))
        handles.append(
            axes.errorbar(x, line["mean"], half, fmt=f"o{DASHES[lap % len(DASHES)]}", color=COLOURS[colour], capsize=3)
        )
    axes.set_xticks(range(len(levels)), [shorten(level, max(48 // len(levels), 3)) for level in levels])
    low, high = axes.get_ylim()
    axes.set(xlim=(-0.5, len(levels) - 0.5), ylim=(max(low, 0), min(high, 100)))
    axes.set(xlabel=shorten(anova.factors[0]), ylabel="per cent correct")
    labels = [shorten(line["second"][0], 15) for line in lines]
    axes.legend(
        handles, labels, title=shorten(anova.factors[1], 18), loc="upper left", bbox_to_anchor=(1, 1), fontsize=9
    )
    return figure


def _means(words: pl.DataFrame) -> pl.DataFrame:
    """Over all words, and by class."""
    means = [pl.len().alias("words"), *(pl.col(name).mean() for name in MEANS if name in words and words[name].count())]
    by_class = (
        words.drop_nulls("Word_POS").group_by("Word_POS").agg(means).sort("words", "Word_POS", descending=[True, False])
    )
    return pl.concat([words.select(pl.lit("All").alias("Word_POS"), *means), by_class])


def render(norms: Norms, fields: list[str], notes: list[str]) -> str:
    gaps, anova = norms.words.drop_nulls("OrthographicMatch"), norms.anova
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figures = {
            "classes": as_image(class_plot(norms.classes) if norms.classes.height else None),
            "predictability": as_image(predictability_plot(gaps)),
            "quantiles": as_image(quantile_plot(anova) if anova else None),
            "means": as_image(means_plot(anova) if anova else None),
        }
    counts = gaps["Total_Response_Count"]
    return filled(
        "norms.html",
        norms=norms,
        figures=figures,
        gaps=gaps.height,
        texts=gaps["Text_ID"].n_unique(),
        participants=norms.full.filter(pl.col("Excluded").is_null())["Participant_ID"].drop_nulls().n_unique(),
        counts=(counts.sum(), counts.min(), counts.max()),
        cloze=gaps["OrthographicMatch"].mean(),
        unguessed=(gaps["OrthographicMatch"] == 0).mean(),
        means=_means(gaps),
        positions=norms.realigned.head(MOST_POSITIONS).rows(),
        fields=[name for name in fields if name != QUANTITY],
        p_value=p_value,
        notes=notes,
    )
