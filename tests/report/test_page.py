"""report.html in a real browser."""

import re

import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import readgaze
from readgaze.simulation.study import simulate

from helpers import only, sentences, value


@pytest.fixture
def open_report(browser, tmp_path):
    context = browser.new_context(offline=True, viewport={"width": 390, "height": 800})
    page, requests, problems = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))

    def opened():
        page.goto((tmp_path / "report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not problems
        return page

    yield opened
    context.close()


def test_the_report_has_every_part(open_report, tmp_path):
    evaluation = readgaze.demo(tmp_path, readers=30)
    page = open_report()
    assert "simulated" in page.inner_text("h1")
    assert page.inner_text("#verdict") == evaluation.verdict
    auc = f"{value(evaluation, 'new-both'):.3f}"
    assert auc in page.inner_text("#results")
    for alt, number in (("ROC", 3), ("Calibration", 3), ("Gain over", 1), ("weights", 1)):
        assert page.locator(f"img[alt*='{alt}']").count() == number
    assert "30 readers" in page.inner_text("#summary")
    assert all(part in page.inner_text("#methods") for part in ("30 readers on 6 texts", "new-both: 25 folds", auc))


def test_users_text_stays_text_in_a_report_of_a_graded_outcome(open_report, tmp_path):
    markup = "<img src=x onerror=alert(1)>$\\oops$ 読"
    data = simulate(20, 3)
    renamed = pl.col("text").replace({"bees": markup})
    responses = data.responses.with_columns(renamed).rename({"score": markup})
    study = readgaze.import_study(data.report.with_columns(renamed), responses=responses)
    role = pl.when(pl.col("reader") < "s011").then(pl.lit("train")).otherwise(pl.lit(f"test{markup}"))
    responses.select("reader", fold=0, role=role).write_csv(tmp_path / "folds.csv")
    readgaze.evaluate(study, markup, split=tmp_path / "folds.csv", output=tmp_path)
    page = open_report()
    assert all(markup in page.inner_text(part) for part in ("h1", "#texts", "#results", "#methods"))
    assert page.locator("img[alt*=ROC], img[onerror]").count() == 0
    assert "RMSE" in page.inner_text("#results")


def test_the_ablation_has_the_thesiss_tables_and_figure(open_report, tmp_path, annotated, no_kept_fits):
    first_pages = only(annotated, pl.col("page") == 1)
    result = readgaze.ablation(first_pages, "score", above=4, split="new-text", epochs=1, jobs=1, output=tmp_path)
    page = open_report()
    assert [table.locator("tbody tr").count() - 3 for table in page.locator("table.ablation").all()] == [6, 4, 6]
    for features in ("all", "no-linguistic", "reduced", "scanpath", "measures", "linguistic"):
        auc = result.evaluation.results.filter(model="linguistic-eye-lstm", features=features, metric="auc")["value"]
        assert re.search(rf"Table 9.*lstm +{features} +{auc.item():.3f}", str(result), re.DOTALL)
    assert page.locator("img[alt*='each feature set']").count() == 1
    assert (tmp_path / "figure12.png").read_bytes().startswith(b"\x89PNG")
    assert all(part in page.inner_text("#methods") for part in ("Reich et al.", "best weights were restored"))

    readgaze.evaluate(first_pages, "score", split="new-text", output=tmp_path)
    assert not any((tmp_path / name).exists() for name in ("figure12.png", "comparisons.csv"))


@pytest.mark.parametrize(("test", "pair_count", "header"), [(None, 7, "alternative"), ("wilcoxon", 15, "better in")])
def test_a_report_compares_models(open_report, tmp_path, no_kept_fits, test, pair_count, header):
    own = readgaze.OwnModel(LogisticRegression(), "<b>$\\mine$")
    options = {"model": ["duan-lr", own], "split": "leave-one-out", "jobs": 1, "test": test}
    readgaze.evaluate(sentences(6, 6), "correct", **options, output=tmp_path)
    page = open_report()
    assert header in page.inner_text("table.pairs thead")
    assert "<b>$\\mine$" in page.inner_text("#results")
    assert (
        page.locator("table.pairs tbody tr").count() == pl.read_csv(tmp_path / "comparisons.csv").height == pair_count
    )
