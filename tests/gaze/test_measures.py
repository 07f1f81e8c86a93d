import math
from itertools import groupby, pairwise, takewhile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import readgaze
from readgaze import ReadgazeError

from helpers import only, report, texts

WORDS = 11
TEXT = texts(t=" ".join("w" * (at + 1) for at in range(WORDS)))


def study_of(*paths, texts=TEXT):
    rows = [("r", "t", trial, word, duration) for trial, path in enumerate(paths) for word, duration in path]
    schema = {"reader": pl.String, "text": pl.String, "trial": pl.Int64, "word_index": pl.Int64, "duration": pl.Int64}
    return readgaze.import_study(pl.DataFrame(rows, schema=schema, orient="row"), texts=texts)


def by_definition(path, word):
    """The measures of docs/measures.md, one fixation at a time."""
    words = [at for at, _ in path]
    saccades = [(i, a, b) for i, (a, b) in enumerate(pairwise(words)) if a and b]
    back = [(i, a, b) for i, a, b in saccades if b < a]
    ahead = [a for _, a, b in saccades if b > a]
    early = sum(a == word and max(filter(None, words[: i + 1])) == word for i, a, _ in back)
    measures = {
        "total_duration": sum(duration for at, duration in path if at == word),
        "fixation_count": words.count(word),
        "run_count": sum(b == word != a for a, b in pairwise([None, *words])),
        "skipped": word not in words,
        "first_pass_skip": next((at for at in words if at and at >= word), None) != word,
        "regression_in_count": sum(b == word for _, _, b in back),
        "regression_out_count": early,
        "regression_out_full_count": sum(a == word for _, a, _ in back),
        "progression_out_count": ahead.count(word),
        "regression_in_share": sum(b == word for _, _, b in back) / max(len(back), 1),
        "regression_out_share": sum(a == word for _, a, _ in back) / max(len(back), 1),
        "progression_out_share": ahead.count(word) / max(len(ahead), 1),
    }
    if not any(words):
        return dict.fromkeys(measures)
    if word not in words:
        return measures | dict.fromkeys(["first_fixation_duration", "gaze_duration", "go_past_duration"])
    first = words.index(word)
    run = [duration for _, duration in takewhile(lambda fixation: fixation[0] == word, path[first:])]
    until_past = list(takewhile(lambda fixation: (fixation[0] or 0) <= word, path[first:]))
    bounded = [duration for at, duration in takewhile(lambda fixation: (fixation[0] or 0) <= word, path) if at == word]
    runs = [
        [duration for _, duration in same] for at, same in groupby(path, lambda fixation: fixation[0]) if at == word
    ]
    own = [duration for run in runs for duration in run]
    return measures | {
        "single_fixation_duration": run[0] if len(run) == 1 else None,
        "selective_go_past_duration": sum(duration for at, duration in until_past if at == word),
        "right_bounded_duration": sum(bounded) or None,
        "second_pass_duration": sum(runs[1]) if runs[1:] else None,
        "third_run_fixation_count": len(runs[2]) if runs[2:] else None,
        "last_run_duration": sum(runs[-1]),
        "second_fixation_duration": own[1] if own[1:] else None,
        "last_fixation_run": len(runs),
        "rereading_duration": sum(map(sum, runs[1:])),
        "first_fixation_index": first + 1,
        "first_fixation_run_index": len(list(groupby(words[: first + 1]))),
        "first_fixation_progressive": bool(bounded),
        "visited_before_count": len(set(words[:first]) - {None}),
        "launch_index": words[first - 1] if first else None,
        "first_run_fixation_share": pytest.approx(len(run) / len(path), abs=1e-4),
        "first_fixation_duration": run[0],
        "gaze_duration": sum(run),
        "go_past_duration": sum(duration for at, duration in until_past if at),
        "first_run_fixation_count": len(run),
        "first_pass_regression": any(i == first + len(run) - 1 for i, _, _ in back),
        "regression_in": measures["regression_in_count"] > 0,
        "regression_out": early > 0,
    }


fixation = st.tuples(st.one_of(st.integers(1, WORDS), st.integers(3, 5), st.none()), st.integers(50, 900))


@pytest.mark.slow
@given(st.lists(st.lists(fixation, min_size=1, max_size=30), min_size=1, max_size=3))
def test_measures_follow_their_definitions(paths):
    paths = [[(1, 100)], *paths]
    measures = readgaze.measures(study_of(*paths), measure="all")
    assert measures.height == len(paths) * WORDS
    for row in measures.iter_rows(named=True):
        expected = by_definition(paths[row["trial"]], row["word_index"])
        assert {name: row[name] for name in expected} == expected


@pytest.mark.slow
@given(st.lists(fixation, min_size=1, max_size=30))
def test_cleaning_leaves_each_measure_as_recorded_or_null(path):
    path = [(1, 100), *path]
    cleaned = readgaze.clean(study_of(path), stage1_ms=0, stage2_ms=0, stage3_ms=0, max_duration=700)
    kept_path = [(word, duration) for word, duration in path if 80 < duration < 700]
    recorded_path = [(word, duration if 80 < duration < 700 else math.nan) for word, duration in path]
    for row in readgaze.measures(cleaned, measure="all").iter_rows(named=True):
        recorded, kept = (by_definition(fixations, row["word_index"]) for fixations in (recorded_path, kept_path))
        for name, value in recorded.items():
            if not name.endswith(("_share", "_index", "before_count")):  # these count the kept fixations
                is_determined = value == kept.get(name) and recorded["skipped"] == kept["skipped"]
                assert row[name] == (value if is_determined else None), name


@pytest.mark.slow
@given(st.lists(fixation, min_size=1, max_size=30), st.sets(st.integers(2, WORDS), min_size=1))
def test_a_region_is_measured_as_one_word(path, starts):
    path = [(1, 100), *path]
    marked = texts(t=" ".join("|" * (at in starts) + "word" for at in range(1, WORDS + 1)))
    regions = readgaze.measures(study_of(path, texts=marked), by="region", measure="all")
    assert regions["word_count"].to_list() == [b - a for a, b in pairwise([1, *sorted(starts), WORDS + 1])]
    in_regions = [(word and 1 + sum(start <= word for start in starts), duration) for word, duration in path]
    for row in regions.iter_rows(named=True):
        expected = by_definition(in_regions, row["region"])
        assert {name: row[name] for name in expected} == expected


def test_strict_measures_are_empty_after_a_first_pass_skip():
    study = study_of([(1, 100), (3, 110), (2, 120), (1, 130)])
    columns = ["gaze_duration", "go_past_duration", "first_pass_regression", "total_duration"]
    assert readgaze.measures(study, measure=columns).select(columns).row(1) == (120, 250, 1, 120)
    strict = readgaze.measures(study, measure=columns, strict=True).select(columns)
    assert strict.rows()[:3] == [(100, 100, 0, 230), (None, None, None, 120), (110, 360, 1, 110)]


def test_data_viewers_names_and_its_empty_counts():
    table = readgaze.measures(
        study_of([(3, 110), (1, 130)]), names="dataviewer", measure="ia_regression_in_count,skipped"
    )
    assert table.columns[:6] == ["RECORDING_SESSION_LABEL", "text", "page", "TRIAL_INDEX", "IA_ID", "IA_LABEL"]
    assert table["IA_REGRESSION_IN_COUNT"].to_list()[:3] == [1, None, 0]
    with pytest.raises(ReadgazeError, match="Did you mean gaze_duration"):
        readgaze.measures(study_of([(1, 100)]), measure="gazeduration")


def test_named_regions_with_item_and_condition():
    words = pl.DataFrame(
        {"item": 1, "condition": "a", "word": list("vwxyz"), "Region": [None, "verb", "verb", None, "end"]}
    )
    fixations = pl.DataFrame(
        {"reader": "r", "item": 1, "condition": "a", "word_index": [2, 1, 3, 4, 2], "duration": 100}
    )
    study = readgaze.import_study(fixations, words=words)
    columns = ["reader", "item", "condition", "region", "words", "go_past_duration", "total_duration"]
    assert readgaze.measures(study, by="region").select(columns).rows() == [
        ("r", "1", "a", "verb", "w x", 300, 300),
        ("r", "1", "a", "end", "z", None, 0),
    ]
    with pytest.raises(ReadgazeError, match="no regions"):
        readgaze.measures(study_of([(1, 100)]), by="region")


@pytest.mark.parametrize(
    "given", [{}, {"texts": texts(t="The old man the boats at dawn.")}], ids=["alone", "with texts"]
)
def test_a_reports_multiword_areas_are_regions(given):
    areas = [(1, "The old"), (2, "man the boats"), (1, "The old"), (3, "at dawn.")]
    regions = readgaze.measures(readgaze.import_study(report(areas), **given), by="region")
    assert regions.select("region", "words", "go_past_duration").rows() == [
        (1, "The old", 200),
        (2, "man the boats", 403),
        (3, "at dawn.", 203),
    ]


@pytest.mark.parametrize("labels", [[None] * 3, ["pre", "critical", "spillover"]])
def test_area_ids_that_number_the_regions(labels):
    areas = [(at, labels[at - 1]) for at in (1, 2, 1, 3)]
    study = readgaze.import_study(report(areas), texts=texts(t="The old | man the boats | at dawn."))
    assert readgaze.measures(study, by="region")["go_past_duration"].to_list() == [200, 403, 203]


def test_sentences_run_over_titles_initials_and_page_breaks():
    content = ["Dr. J. Lee said: “Stop!” Was it 3 p.m. or later? Nobody", "knew. So do I. Good."]
    fixations = pl.DataFrame({"reader": "r", "text": "t", "page": [1, 2], "word_index": 1, "duration": 100})
    study = readgaze.import_study(fixations, texts=pl.DataFrame({"text": "t", "page": [1, 2], "content": content}))
    assert readgaze.measures(study, by="sentence").select("sentence", "words").rows() == [
        (1, "Dr. J. Lee said: “Stop!”"),
        (2, "Was it 3 p.m. or later?"),
        (3, "Nobody"),
        (3, "knew."),
        (4, "So do I."),
        (5, "Good."),
    ]


def test_the_measures_of_a_trial():
    row = readgaze.measures(study_of([(1, 100), (3, 200), (3, 100), (2, 200), (None, 500)]), by="trial").row(
        0, named=True
    )
    expected = {"total_duration": 1100, "fixation_count": 5, "off_text_duration": 500, "regression_count": 1}
    expected |= {"fixated_count": 3, "mean_gaze_duration": 200, "mean_skipped": 0.7273, "words_per_minute": 600}
    assert {name: row[name] for name in expected} == expected


def test_a_mirrored_hebrew_page_gives_the_same_measures():
    def measured(words, mirror):
        edges = [sorted(map(mirror, (100 * at, 100 * at + 100))) for at in range(3)]
        boxes = pl.DataFrame(edges, schema=["left", "right"], orient="row").with_columns(
            top=0, bottom=50, text=pl.lit("t")
        )
        path = pl.DataFrame({"reader": "r", "text": "t", "x": map(mirror, (20, 260, 130)), "y": 25, "duration": 200})
        study = readgaze.import_study(path, words=boxes.with_columns(word=pl.Series(words)))
        return readgaze.measures(study).drop("word", "first_fixation_x")

    english = measured(["Owls", "hunt", "well"], lambda x: x)
    assert english.select("landing_position", "landing_characters", "launch_site", "regression_in").rows() == [
        (20, 1, None, 0),
        (30, 1.5, -160, 1),
        (60, 3, 180, 0),
    ]
    assert measured(["שלום", "עולם", "גדול"], lambda x: 1_000 - x).equals(english)


def test_a_fixation_in_two_areas_counts_for_both():
    lists = pl.Series("CURRENT_FIX_INTEREST_AREAS", ["[ 1]", "[ 2, 3]", "[ ]"])
    study = readgaze.import_study(
        report([(1, "Owls"), (2, "hunt"), None]).with_columns(lists), texts=texts(t="Owls hunt well")
    )
    assert readgaze.measures(study).select("total_duration", "first_fixation_index", "skipped").rows() == [
        (200, 1, 0),
        (201, 2, 0),
        (201, 2, 0),
    ]


@pytest.mark.parametrize("by", ["word", "sentence", "trial", "fixation"])
@pytest.mark.parametrize("name", ["m.csv.gz", "m.parquet"])
def test_a_table_written_in_batches_is_the_same(study, by, name, tmp_path, monkeypatch):
    study = only(study, pl.col("reader") < "s003")
    whole = readgaze.measures(study, by=by, measure="all")
    monkeypatch.setattr("readgaze.gaze.measure_tables.BATCH_ROWS", 700)
    assert readgaze.write_measures(study, tmp_path / name, by=by, measure="all") == whole.height
    read = pl.read_parquet if name.endswith("parquet") else lambda path: pl.read_csv(path, schema=whole.schema)
    assert read(tmp_path / name).equals(whole)


def test_a_fixation_off_the_text_ends_a_run_but_not_the_go_past_time():
    word = readgaze.measures(study_of([(3, 100), (None, 999), (3, 20), (None, 999), (1, 4), (4, 50)])).row(
        2, named=True
    )
    assert (word["gaze_duration"], word["go_past_duration"], word["regression_out"]) == (100, 124, 0)


def test_the_scanpath_of_the_thesis_table_3():
    study = study_of([(word, 200) for word in (1, 3, 5, 3, 2, 4, 7, 9, 11, None)])
    table = readgaze.measures(study, by="fixation")
    assert table["run"].to_list() == [1, 1, 1, 2, 1, 1, 1, 1, 1, None]
    assert table["first_pass_regression"].to_list() == [0, 0, 1, 0, 0, 0, 0, 0, 0, None]
    assert table["outgoing_progression"].to_list() == [1, 1, 0, 0, 1, 1, 1, 1, 0, None]
    assert table["outgoing_regression"].to_list() == [0, 0, 1, 1, 0, 0, 0, 0, 0, None]
    assert table["incoming_regression"].to_list() == [0, 0, 0, 1, 1, 0, 0, 0, 0, None]
    assert table["total_duration"].to_list() == [200, 400, 200, 400, *[200] * 5, None]
