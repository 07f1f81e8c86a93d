import io

import numpy as np
import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError
from readgaze.simulation.texts import LINE, TOP

from helpers import plain, texts


def drawn(figure, label):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return next(marks for marks in figure.axes[0].collections if marks.get_label() == label)


@pytest.mark.slow
def test_a_scanpath_has_its_words_and_fixations(study):
    rows = study.fixations.filter(reader="s002", text="bees", page=2)
    figure = readgaze.plot_scanpath(study, "s002", "bees", 2)
    assert np.allclose(drawn(figure, "fixations").get_offsets(), rows.select("x", "y"))
    assert [text.get_text() for text in figure.axes[0].texts] == list(study.words.filter(text="bees", page=2)["word"])
    corrected = readgaze.plot_scanpath(study, "s002", trial=rows["trial"][0], corrected=True)
    assert np.allclose((drawn(corrected, "fixations").get_offsets()[:, 1] - TOP) % LINE, LINE / 2)
    assert "corrected" in corrected.axes[0].get_title()


@pytest.mark.parametrize("reader", [None, "s002"])
def test_a_heat_map_shows_the_mean_total_duration(study, reader):
    measures = readgaze.measures(study).filter(text="bees", page=1, **({"reader": reader} if reader else {}))
    means = measures.group_by("word_index").agg(pl.mean("total_duration")).sort("word_index")["total_duration"]
    assert np.allclose(drawn(readgaze.plot_heat_map(study, "bees", 1, reader=reader), "words").get_array(), means)


def test_words_without_boxes_and_with_dollar_signs():
    study = readgaze.import_study(plain(text_ids=[r"$\no$"]), texts=texts(**{r"$\no$": r"$5 $\oops$ x"}))
    assert len(drawn(readgaze.plot_scanpath(study, "r1"), "fixations").get_offsets()) == 3
    assert list(drawn(readgaze.plot_heat_map(study), "words").get_array()) == [201, 202, 203]


def test_an_unclear_choice_lists_the_options(study):
    with pytest.raises(ReadgazeError, match=r"which page .* 1, 2"):
        readgaze.plot_scanpath(study, "s001", "bees")
    with pytest.raises(ReadgazeError, match="Did you mean bees"):
        readgaze.plot_heat_map(study, "bee")
    bare = readgaze.import_study(plain().drop("word_index"))
    with pytest.raises(ReadgazeError, match="no scanpath"):
        readgaze.plot_scanpath(bare, "r1", "a")
    with pytest.raises(ReadgazeError, match="No fixation on this page"):
        readgaze.plot_heat_map(bare, "a")


def test_a_notebook_can_show_a_figure(study):
    assert readgaze.plot_scanpath(study, "s001", "bees", 1)._repr_png_().startswith(b"\x89PNG")
