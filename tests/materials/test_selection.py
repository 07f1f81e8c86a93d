from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

import readgaze
from readgaze.simulation.texts import paragraphs

from helpers import run, write

GENRES = ["news"] * 40 + ["science"] * 40 + ["story"] * 20


def table(rows=100, metrics=6, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, metrics))
    return pl.DataFrame(values, [f"m{n}" for n in range(metrics)]).with_row_index("id")


def blobs():
    """Four clear clusters of 40, 30, 20 and 10, in metrics of very different scales."""
    corners = 12 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    truth = np.repeat(range(4), [40, 30, 20, 10])
    values = (corners[truth] + np.random.default_rng(0).normal(size=(100, 3))) * [1, 1_000, 0.001]
    return pl.DataFrame(values, ["a", "b", "c"]).with_row_index("id"), truth


def coverage(values, rows):
    shares = []
    for column in values.T:
        low, high = np.quantile(column, [0.01, 0.99])
        steps = [min(max(int((value - low) / (high - low) * len(rows)), 0), len(rows) - 1) for value in column]
        reached = {steps[row] for row in rows}
        shares.append(0.8 * len(reached) / len(set(steps)) + 0.1 * len(reached & {0, len(rows) - 1}))
    return np.mean(shares)


def chosen(selection):
    return selection.texts["text"].cast(int).to_list()


@pytest.mark.slow
@settings(max_examples=6)
@given(st.integers(0, 10**6))
def test_the_default_reports_its_true_coverage_and_no_single_swap_improves_it(seed):
    data = table(14, 5, seed)
    selection, values = readgaze.select(data, count=4), data.drop("id").to_numpy()
    rows, reported = chosen(selection), selection.coverage.filter(pick="coverage")["coverage"].item()
    assert reported == pytest.approx(coverage(values, rows))
    near = [other for other in combinations(range(14), 4) if len(set(other) & set(rows)) == 3]
    assert max(coverage(values, other) for other in near) <= reported + 1e-9


@pytest.mark.slow
def test_the_default_beats_random_selections_and_every_other_pick():
    selection = readgaze.select(table(300, 20), count=20)
    assert selection.random.height == 1_000 and selection.coverage["coverage"].arg_max() == 0
    assert selection.coverage["coverage_beats"][0] == 1 and selection.coverage["span_beats"][0] > 0.95
    assert selection.texts.equals(readgaze.select(table(300, 20), count=20).texts)


@pytest.mark.parametrize("clustering", ["k-means", "agglomerative", "DBSCAN"])
def test_each_method_finds_clear_clusters_whatever_the_scales(clustering):
    data, truth = blobs()
    selection = readgaze.select(data, count=8, pick="random", clustering=clustering)
    found = selection.candidates["cluster"].to_numpy()
    assert (found == truth + 1)[found > 0].all() and (found == 0).sum() <= 5 * (clustering == "DBSCAN")
    assert sorted(Counter(found[chosen(selection)]).values()) in ([2, 2, 2, 2], [1, 1, 2, 2, 2])
    assert selection.clusters["silhouette"].min() > 0.85 and selection.agreement["v_measure"].min() > 0.9


@pytest.mark.slow
def test_picking_by_centrality_and_by_length():
    data, truth = blobs()
    scaled = data.drop("id").to_numpy() / data.drop("id").to_numpy().std(0)
    members = [np.flatnonzero(truth == n) for n in range(4)]
    central = [own[np.linalg.norm(scaled[own] - scaled[own].mean(0), axis=1).argmin()] for own in members]
    assert chosen(readgaze.select(data, count=4, pick="central")) == central
    data = data.with_columns(Words=pl.col("id") + 10)
    options = {"count": 4, "metric": ["a", "b,c"], "clusters": 4}
    assert chosen(readgaze.select(data, pick="longest", **options)) == [39, 69, 89, 99]
    assert chosen(readgaze.select(data, pick="shortest", min_words=15, max_words=104, **options)) == [5, 40, 70, 90]


@pytest.mark.parametrize("pick", ["coverage", "central"])
@pytest.mark.parametrize(
    ("quota", "expected"),
    [
        (["News=40", "science=40%", "story=20"], {"news": 5, "science": 5, "story": 2}),
        ("news=0,25, story=0,75", {"news": 3, "story": 9}),
        ({"science": 1, "story": 11, "news": 0}, {"science": 1, "story": 11}),
    ],
)
def test_quotas_are_kept(quota, expected, pick):
    data = table().with_columns(Genre=pl.Series(GENRES)).sample(fraction=1, shuffle=True, seed=0)
    selection = readgaze.select(data, count=12, quota=quota, pick=pick)
    assert Counter(GENRES[row] for row in chosen(selection)) == expected == Counter(selection.texts["genre"])
    assert selection.candidates["selected"].sum() == 12 and set(selection.candidates["genre"]) == set(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 101}, "--count asks for 101 texts, of only 100"),
        ({"count": 0}, "--count must be from 1"),
        ({"count": 60, "quota": "news=50,story=50"}, "--quota asks for 30 texts of the genre story, of only 20"),
        ({"quota": "news=40,story=40"}, "add up to 80"),
        ({"quota": "news=6%,story=4%"}, "add up to 10"),
        ({"quota": "news=99,story=1"}, "story comes to less than one text"),
        ({"quota": "nwes=100"}, "Did you mean news"),
        ({"quota": "40/40/20"}, "GENRE=NUMBER for each of news, science, story"),
        ({"metric": "yngve"}, "no --metric 'yngve'"),
        ({"min_words": 5}, "does not say how long"),
    ],
)
def test_what_is_impossible_gets_one_clear_error(options, message, tmp_path):
    with pytest.raises(readgaze.ReadgazeError, match=message):
        readgaze.select(table().with_columns(genre=pl.Series(GENRES)), **{"count": 10} | options, output=tmp_path / "o")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("rows", "count"), [(2, 1), (2, 2), (3, 2), (7, 7)])
def test_tiny_sets_with_one_metric(rows, count, tmp_path):
    assert readgaze.select(table(rows, 1), count=count, output=tmp_path).texts.height == count


@pytest.mark.slow
def test_a_messy_table_of_metrics_gives_the_clean_selection(tmp_path, caplog):
    data = table(40, 10).with_columns(pl.exclude("id").round(4))
    body = pl.concat([data, data.head(1).with_columns(pl.col("id") + 40)]).write_csv(separator=";", decimal_comma=True)
    messy = write(tmp_path, "m.csv", f"My metrics\n\n{body.replace('id', 'ID')};;\n", "utf-16")
    assert readgaze.select(messy, count=6).texts.equals(readgaze.select(data, count=6).texts)
    assert "1 text with the same metrics as an earlier one: 40" in caplog.text
    with pytest.raises(readgaze.ReadgazeError, match="row 2: 'many' in yngve is not a number"):
        readgaze.select(write(tmp_path, "b.csv", "id,yngve,x\n1,many,1\n2,3,4"), count=1)


@pytest.mark.slow
def test_a_table_from_pandas_keeps_its_ids_and_a_bad_cell_matters_only_where_it_is_used(tmp_path):
    frame = pd.DataFrame(table(12, 3).drop("id").to_dict(as_series=False), index=[f"p{n}" for n in range(12, 0, -1)])
    frame.to_csv(tmp_path / "m.csv")
    direct = readgaze.select(frame, count=3)
    assert direct.candidates["text"].to_list() == list(frame.index) and direct.metrics == ["m0", "m1", "m2"]
    assert readgaze.select(tmp_path / "m.csv", count=3).texts.equals(direct.texts)
    with pytest.raises(readgaze.ReadgazeError, match="no ids to find its --texts by"):
        readgaze.select(frame.reset_index(drop=True), texts={"1": "One text", "2": "Another"}, count=1)
    frame.loc["p10", "m1"] = np.inf
    assert readgaze.select(frame, count=3, metric="m0").texts.height == 3
    with pytest.raises(readgaze.ReadgazeError, match="row 3: 'inf' in m1"):
        readgaze.select(frame, count=3)


@pytest.mark.network
def test_a_folder_of_texts_leads_to_a_cloze_study(tmp_path, browser):
    (tmp_path / "in").mkdir()
    odd = {"zcopy": paragraphs()["bees-1"].upper(), "empty": " ", "dash": "—", "=1+1": "<script>x</script> is a tag."}
    for name, content in (paragraphs() | odd).items():
        write(tmp_path / "in", f"{name}.txt", content)
    result = run("select", "in", "--count", "13", "--language", "en", "-o", "out", cwd=tmp_path)
    assert all(said in result.stdout for said in ("earlier one: zcopy", "left out empty", "with no word: dash"))
    for name, source in (("a", "out"), ("b", "out/selection.csv")):
        texts = pl.read_csv(readgaze.cloze_init(tmp_path / source, language="en", output=tmp_path / name) / "texts.csv")
        assert (
            texts.height == 13 and texts.filter(text="maps-2")["content"][0].split() == paragraphs()["maps-2"].split()
        )
    page = browser.new_page()
    page.goto((tmp_path / "out" / "report.html").as_uri())
    expect(page.locator("#texts tbody tr")).to_have_count(13)
    expect(page.locator("#texts")).to_contain_text("<script>x</script> is a tag.")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3


@pytest.mark.network
@pytest.mark.slow
def test_ready_metrics_give_the_selection_of_their_texts(tmp_path):
    direct = readgaze.select(paragraphs(), count=4, language="en", metric="structure")
    metrics = readgaze.metrics(paragraphs(), language="en", output=tmp_path / "m.csv")
    assert len(direct.metrics) <= 22 and "yngve" in direct.metrics
    assert readgaze.select(tmp_path / "m.csv", count=4, metric="structure").texts.equals(direct.texts)
    apart = readgaze.select(metrics.drop("content"), texts=paragraphs(), count=4, metric="structure")
    assert apart.texts.equals(direct.texts)
    readgaze.select(tmp_path / "m.csv", count=4, output=tmp_path / "o")
    with pytest.raises(readgaze.ReadgazeError, match="is an input"):
        readgaze.select(tmp_path / "o", count=2, language="en", output=tmp_path / "o")


@pytest.mark.network
@pytest.mark.slow
def test_subfolders_are_genres_and_a_cloze_study_gives_its_texts(tmp_path):
    for at, (name, content) in enumerate(paragraphs().items()):
        (folder := tmp_path / "in" / ["fact", "tale"][at % 2]).mkdir(parents=True, exist_ok=True)
        write(folder, f"{name}.TXT", content)
    selection = readgaze.select(tmp_path / "in", count=3, language="en", quota="fact=1,tale=2")
    study = readgaze.cloze_init(selection.texts, language="en", output=tmp_path / "study")
    assert readgaze.metrics(study, language="en")["genre"].to_list() == ["fact", "tale", "tale"]
