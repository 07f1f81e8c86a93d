import numpy as np
import pandas as pd
import polars as pl
import pytest
from playwright.sync_api import expect
from scipy import stats

import readgaze
from readgaze.cloze.anova import two_way
from readgaze.messages import Notes

from cloze_studies import answers, plain_norms

TEXT = {"<i>t</i>": "Start " + "word " * 20}
AREAS = ["<script>arts</script>", "$science$"]


def simulated(without_a_group=False):
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"year": rng.choice(["1", "2", "10"], 70, p=[0.5, 0.3, 0.2]), "area": rng.choice(AREAS, 70)})
    people["right"] = rng.binomial(20, np.where(people["area"] == AREAS[0], 0.2, 0.4))
    people = people[~(without_a_group & (people["year"] == "10") & (people["area"] == AREAS[0]))].rename(index=str)
    rows = [
        (who, *TEXT, n + 2, "word" if n < right else "other")
        for who, right in people["right"].items()
        for n in range(20)
    ]
    table = answers(*rows, ("unknown", *TEXT, 2, "word"), **{name: people[name].to_dict() for name in ("year", "area")})
    return people.assign(score=people["right"] * 5), table


@pytest.mark.parametrize(("without_a_group", "kind"), [(False, "III"), (True, "II")])
def test_the_anova_equals_that_of_statsmodels(without_a_group, kind):
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    people, table = simulated(without_a_group)
    anova = plain_norms(table, TEXT, factor=["Year", "area"]).anova
    assert anova.sums_of_squares == kind
    cells = ols("score ~ C(year + area)", people).fit()
    if without_a_group:
        additive = ols("score ~ year + area", people).fit()
        sums = [*anova_lm(additive, typ=2)["sum_sq"][:2], additive.ssr - cells.ssr, cells.ssr]
        assert anova.table["df"].to_list() == [2, 1, 1, cells.df_resid]
    else:
        expected = anova_lm(ols("score ~ C(year, Sum) * C(area, Sum)", people).fit(), typ=3)[1:]
        sums = list(expected["sum_sq"])
        assert anova.table.select("df", "F", "p")[:3].to_numpy() == pytest.approx(expected.to_numpy()[:3, 1:])
    assert anova.table["sum_of_squares"].to_list() == pytest.approx(sums)
    assert anova.residuals == pytest.approx(cells.resid_pearson)
    groups = people.groupby(["year", "area"])["score"]
    assert anova.levene[::3] == pytest.approx(stats.f_oneway(*(abs(own - own.mean()) for _, own in groups)))
    for year, area, *found in anova.groups.rows():
        assert found == pytest.approx(groups.get_group((year, area)).agg(["mean", "std", "count"]).tolist())


def simulate_scores(rng, scores_of):
    """Return counted answers of 60 participants, a fifth of them in the group `small`, to two texts."""
    rows = []
    for participant in range(60):
        group = "small" if participant % 5 == 0 else "large"
        text, correct_count = scores_of(rng, group)
        rows += [(participant, group, participant % 2, text, 1, correct_count)]
        rows += [(participant, group, participant % 2, text, 0, 100 - correct_count)]
    names = ["Participant_ID", "group", "year", "Text_ID", "OrthographicMatch", "Response_Count"]
    return pl.DataFrame(rows, names, orient="row").with_columns(Word_Number=2, Excluded=None)


def draw_unequal_variances(rng, group):
    return "a", round(rng.normal(50, 12 if group == "small" else 3))


def draw_unequal_texts(rng, group):
    is_easy = rng.random() < (0.8 if group == "small" else 0.3)
    return str(is_easy), round(rng.normal(60 if is_easy else 30, 5))


@pytest.mark.slow
@pytest.mark.parametrize("scores_of", [draw_unequal_variances, draw_unequal_texts])
def test_the_anova_holds_its_error_rate(scores_of):
    rng = np.random.default_rng(0)
    results = [two_way(simulate_scores(rng, scores_of), ["group", "year"], Notes()) for _ in range(150)]
    assert np.mean([result.table["p_robust"][0] < 0.05 for result in results]) < 0.1


def test_the_printed_p_value_finds_a_real_difference(caplog):
    caplog.set_level("INFO")
    table = plain_norms(simulated()[1], TEXT, factor=["year", "area"]).anova.table
    assert table["p_robust"][1] < 0.001 < 0.05 < table["p_robust"][0]
    assert f"bootstrap p = {table['p_robust'][0]:.3f}" in caplog.text


def test_factors_that_allow_no_anova(caplog):
    table = simulated()[1]
    assert plain_norms(table.filter(year="1"), TEXT, factor=["year", "area"]).anova is None
    assert "year has 1 value" in caplog.text
    for factors, message in ((["year"], "two factors"), (["year", "aera"], "Did you mean area")):
        with pytest.raises(readgaze.ReadgazeError, match=message):
            plain_norms(table, TEXT, factor=factors)


@pytest.mark.network
def test_the_report_shows_everything_and_runs_nothing(browser, tmp_path):
    norms = plain_norms(simulated()[1], TEXT, tags=True, factor=["year", "area"], output=tmp_path / "n.xlsx")
    page = browser.new_page(viewport={"width": 400, "height": 800})
    page.goto((tmp_path / "n_report.html").as_uri())
    expect(page.locator("#verdict")).to_contain_text("1,401 responses of 71 participants")
    expect(page.locator("#anova tbody tr").nth(1)).to_contain_text(f"{norms.anova.table['F'][1]:.3f}")
    expect(page.locator("#groups tbody td:first-child")).to_have_text(["1", "1", "2", "2", "10", "10"])
    expect(page.locator("#groups")).to_contain_text(AREAS[0])
    expect(page.locator("#levene")).to_contain_text("F(5, 64)")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert page.locator("script").count() == 0 and page.evaluate("document.documentElement.scrollWidth") == 400
