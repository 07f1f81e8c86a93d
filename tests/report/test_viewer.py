"""scanpaths.html in a real browser."""

from dataclasses import replace

import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError
from readgaze.api import viewing
from readgaze.api.correcting import correct
from readgaze.gaze.scanpaths import words_at
from readgaze.simulation.texts import LINE, TOP
from readgaze.study import BOX

from helpers import only, plain, run, texts

DRIFTING = (pl.col("reader") == "s002") & (pl.col("trial") == 2)


@pytest.fixture
def open_view(browser, tmp_path):
    context = browser.new_context(offline=True)
    page, requests, problems = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.message))

    def opened(study, **options):
        page.goto(readgaze.view(study, tmp_path / "view", **options).as_uri())
        return page

    yield opened
    assert set(requests) == {page.url} and not problems
    context.close()


@pytest.fixture(scope="module")
def few(study):
    """Three readers, of whom one is recorded a line too high in one trial."""
    study = only(study, pl.col("reader") < "s004")
    fixations = study.fixations.with_columns(y=pl.col("y") - LINE * DRIFTING)
    return replace(study, fixations=fixations.with_columns(words_at(fixations, study.words)))


def numbers(page, selector, attribute):
    script = "(nodes, name) => nodes.map(node => Number(node.getAttribute(name)))"
    return page.eval_on_selector_all(selector, script, attribute)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def words_on(page):
    return page.locator("#scene g > text").all_text_contents()


def test_pickers_and_keys_lead_to_the_right_fixations(open_view, few):
    page = open_view(few)
    press(page, "ArrowRight", "ArrowRight", "ArrowLeft")
    page.select_option("#reader", label="s003")
    shown = few.fixations.filter(reader="s003", trial=2)
    assert numbers(page, "circle", "cx") == pytest.approx(shown["x"].to_list())
    assert words_on(page) == few.words.filter(text=shown["text"][0], page=shown["page"][0])["word"].to_list()
    press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp")
    assert f"Fixation 2 of {shown.height} · {shown['duration'][1]:.0f} ms" in page.inner_text("#fixation")
    assert numbers(page, "circle.current", "cy") == pytest.approx([shown["y"][1]])
    page.select_option("#page", index=4)
    page.select_option("#order", "page")
    press(page, "ArrowLeft")
    assert page.inner_text("#title").startswith("s002") and page.inner_text("#title").endswith("trial 5")


@pytest.mark.parametrize("applied", [False, True])
def test_before_and_after_correction(open_view, few, applied):
    page = open_view(correct(few) if applied else few)
    page.select_option("#reader", label="s002")
    press(page, "ArrowRight")
    recorded = few.fixations.filter(DRIFTING)["y"]
    assert numbers(page, "circle", "cy") == pytest.approx(recorded.to_list(), abs=LINE / 4)
    press(page, "c")
    middles = (recorded + LINE - TOP) // LINE * LINE + TOP + LINE / 2
    assert numbers(page, "circle", "cy") == pytest.approx(middles.to_list())
    assert ("preview" in page.inner_text("#note")) != applied


def test_the_worst_trial_comes_first_and_can_be_excluded(open_view, few, tmp_path):
    page = open_view(few)
    press(page, "w", "x")
    assert page.inner_text("#title").startswith("s002") and "lines upward" in page.inner_text("#verdict")
    with page.expect_download() as download:
        page.click("#save")
    assert readgaze.exclude(few, download.value.path()).fixations.equals(few.fixations.filter(~DRIFTING))


def test_heat_maps_show_total_times(open_view, few):
    page = open_view(few)
    on_page = few.fixations.filter(trial=1)
    for rows, readers in ((on_page.filter(reader="s001"), 1), (on_page, 3)):
        press(page, "h")
        times = [float(title.split()[-2]) for title in page.locator("#scene title").all_text_contents()]
        totals = [rows.filter(word_index=at + 1)["duration"].sum() / readers for at in range(len(times))]
        assert len(times) > 20 and times == pytest.approx(totals, abs=0.5)


def test_users_text_stays_text(open_view):
    markup = "</script><img/src=x/onerror=alert(1)><!--\"{{7*7}}'"
    readers = [markup, "=1+1", "__proto__"]
    study = readgaze.import_study(plain(readers, [markup]), texts=texts(**{markup: f"one {markup} &amp;"}))
    page = open_view(study)
    page.select_option("#reader", label=markup)
    press(page, "h", "ArrowDown", "ArrowDown")
    assert words_on(page) == ["one", markup, "&amp;"]
    assert all(markup in page.inner_text(part) for part in ("#title", "#page", "#fixation"))
    assert page.locator("img").count() == 0
    press(page, "x", "ArrowRight", "x")
    with page.expect_download() as download:
        page.click("#save")
    assert "'=1+1" in download.value.path().read_text(encoding="utf-8")
    assert readgaze.exclude(study, download.value.path()).trials.height == 1


def test_right_to_left_text_without_boxes_runs_from_the_right(open_view):
    page = open_view(readgaze.import_study(plain(text_ids="a"), texts=texts(a="שלום עולם גדול.")))
    for places in (numbers(page, "#scene g[direction=rtl] text", "x"), numbers(page, "circle", "cx")):
        assert len(places) == 3 and places == sorted(places, reverse=True)
    assert page.is_disabled("#corrected")


@pytest.mark.parametrize(
    ("lacking", "note", "circles", "words"),
    [
        (["x", "y"], "no positions", True, True),
        (BOX, "not the layout", True, True),
        (["top"], "not the layout", True, True),
        ([*BOX, "word_index"], "text cannot be shown", True, False),
        ([*BOX, "x", "y", "start", "end", "word_index"], "only its durations", False, False),
    ],
)
def test_studies_that_lack_something_still_show_the_rest(open_view, few, lacking, note, circles, words):
    def emptied(table, names):
        return table.with_columns(
            pl.lit(None, table[name].dtype).alias(name) for name in names if name in table.columns
        )

    study = replace(few, fixations=emptied(few.fixations, lacking), words=emptied(few.words, set(lacking) & set(BOX)))
    page = open_view(study)
    press(page, "h", "h", "c", "ArrowDown")
    size = few.fixations.filter(reader="s001", trial=1).height
    assert note in page.inner_text("#note") and bool(words_on(page)) == words
    assert page.locator("circle").count() == size * circles
    assert page.locator("#timeline [data-step]").count() == size


def test_a_study_past_the_limit_is_shown_in_parts(open_view, few, tmp_path, monkeypatch):
    monkeypatch.setitem(viewing.MOST, "trial", 10)
    with pytest.raises(ReadgazeError, match=r"36 trials are more than the 10 .* --reader"):
        readgaze.view(few, tmp_path)
    with pytest.raises(ReadgazeError, match="no reader 's2'"):
        readgaze.view(few, tmp_path, reader="s2")
    assert open_view(few, reader=["s001", "s003"], text="bees").inner_text("#position") == "1 of 4"


@pytest.mark.slow
def test_the_command_needs_no_folder(tmp_path):
    readgaze.import_study(plain(), output=tmp_path / "study")
    assert run("view", "study", cwd=tmp_path).returncode == 0
    assert (tmp_path / "readgaze-view" / "scanpaths.html").is_file()
