"""`view`, `plot_scanpath` and `plot_heat_map`: gaze over the text."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from readgaze.api.arguments import inputs_of, opened, several
from readgaze.api.checking import USUAL
from readgaze.api.correcting import correct, on_lines
from readgaze.files import PathLike, as_path, writing_folder
from readgaze.gaze.drift import assign_lines
from readgaze.gaze.quality import assess
from readgaze.messages import ReadgazeError, choose, count, listing, logger, shorten
from readgaze.report.scenes import Scenes
from readgaze.report.viewer import render
from readgaze.study import BOX, PAGE, TRIAL, Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAGE_NAME = "scanpaths.html"
MOST = {"fixation": 3_000_000, "trial": 100_000}  # on one page, which is then about 100 MB


def view(
    study: Study | PathLike,
    output: PathLike = "readgaze-view",
    *,
    reader: str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
) -> Path:
    """Write an offline page for browsing the scanpaths into the folder `output`, and return its path.

    `reader` and `text` each keep one id or several.
    """
    whole, folder = opened(study), as_path(output)
    whole.require_fixations("view")
    data = _chosen(whole.without_questions(), reader=reader, text=text)
    for noun, number in {"fixation": data.fixations.height, "trial": data.trials.height}.items():
        if number > MOST[noun]:
            raise ReadgazeError(
                f"{count(number, noun)} are more than the {MOST[noun]:,} that a browser opens quickly. "
                "Choose some with --reader ID or --text ID, each of which can be repeated."
            )
    with writing_folder(folder, PAGE_NAME, inputs_of(whole, study)) as scratch:
        lines = assign_lines(data)
        quality, correction = assess(data, lines.found, USUAL), "applied" if _is_corrected(data) else None
        if not correction and lines.found["line_confidence"].count():
            logger.info("The study is not corrected for drift. The page previews what `readgaze correct` would do:")
            data, correction = on_lines(data, lines), "preview"
        page = render(Scenes.of(data), quality, correction, data.is_simulated)
        (scratch / PAGE_NAME).write_bytes(page.encode())  # other line ends would break the script's hash
    return folder / PAGE_NAME


def plot_scanpath(
    study: Study | PathLike,
    reader: str,
    text: str | None = None,
    page: int | None = None,
    *,
    trial: int | None = None,
    corrected: bool | None = None,
) -> Figure:
    """One trial's fixations over its text, as a Matplotlib figure. Name as much as singles the trial out.

    `corrected` chooses positions after or before drift correction. The default is the study as it stands.
    """
    from readgaze.report.gaze_plots import scanpath_plot

    data = _single(study, TRIAL, reader=reader, text=text, page=page, trial=trial)
    scenes, corrected, title = _staged(data, corrected)
    if not scenes.fixations["x"].count():
        raise ReadgazeError("This trial has no positions and no fixation on a word, so there is no scanpath to draw.")
    return scanpath_plot(scenes, corrected, title)


def plot_heat_map(
    study: Study | PathLike,
    text: str | None = None,
    page: int | None = None,
    *,
    reader: str | Sequence[str] | None = None,
    corrected: bool | None = None,
) -> Figure:
    """The total duration on each word of a page, as a Matplotlib figure: the mean of all its readers, or of some.

    `corrected` chooses words after or before drift correction. The default is the study as it stands.
    """
    from readgaze.report.gaze_plots import heat_map_plot

    scenes, corrected, title = _staged(_single(study, PAGE, text=text, page=page, reader=reader), corrected)
    if scenes.words.drop_nulls(BOX).is_empty():
        raise ReadgazeError("No fixation on this page is on a word. Import interest areas, or --words with boxes.")
    return heat_map_plot(scenes, corrected, title)


def _chosen(study: Study, **wanted: object) -> Study:
    trials = study.trials
    for key, given in wanted.items():
        if values := several(given):
            ids = trials[key].cast(pl.String)
            known = ids.unique(maintain_order=True).to_list()
            trials = trials.filter(ids.is_in([choose(str(value), known, key) for value in values]))
    return study if trials.height == study.trials.height else study.with_trials(trials)


def _single(study: Study | PathLike, keys: list[str], **wanted: object) -> Study:
    """The chosen trials, which must agree in `keys`."""
    whole = opened(study)
    whole.require_fixations("plot")
    data = _chosen(whole, **wanted)
    for key in keys:
        if len(values := data.trials[key].unique(maintain_order=True)) > 1:
            raise ReadgazeError(f"Say which {key} to plot with {key}=…, one of: {listing(values)}.")
    return data


def _is_corrected(study: Study) -> bool:
    return "corrected_y" in study.fixations.columns


def _staged(study: Study, corrected: bool | None) -> tuple[Scenes, bool, str]:
    """What a figure shows, whether that is after correction, and its title."""
    corrected = _is_corrected(study) if corrected is None else corrected
    if corrected and not _is_corrected(study):
        study = correct(study)
    (text, page), readers = study.trials.select(PAGE).row(0), study.trials["reader"].unique()
    who = f"Reader {shorten(readers[0])}" if len(readers) == 1 else count(len(readers), "reader")
    state = ["corrected" if corrected else "as recorded", *["simulated"] * study.is_simulated]
    return Scenes.of(study), corrected, f"{who}, text {shorten(text)}, page {page}: {', '.join(state)}"
