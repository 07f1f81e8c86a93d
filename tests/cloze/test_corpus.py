import re

import polars as pl
import pytest

import readgaze

from cloze_studies import answers, plain_norms
from helpers import numbered, report

# Leal et al. (2022), Table 5.
TABLE_5 = """
RECORDING_SESSION_LABEL Word_Unique_ID Text_ID Genre Word_Number Sentence_Number Word_In_Sentence_Number
Word_Place_In_Sent Word Word_Cleaned Word_Length Total_Response_Count Unique_Count OrthographicMatch IsModalResponse
ModalResponse ModalResponseCount Certainty POS Word_Content_Or_Function Word_POS POSMatch Word_Inflection
InflectionMatch Semantic_Word_Context_Score Semantic_Response_Match_Score Semantic_Response_Context_Score
Freq_brWaC_fpm Freq_Brasileiro_fpm Freq_brWaC_log Freq_Brasileiro_log Surprisal Entropy_reduction Time_to_Start
Typing_Time Total_time IA_ID IA_LABEL TRIAL_INDEX IA_LEFT IA_RIGHT IA_TOP IA_BOTTOM IA_AREA IA_FIRST_FIXATION_DURATION
IA_FIRST_FIXATION_INDEX IA_FIRST_FIXATION_VISITED_IA_COUNT IA_FIRST_FIXATION_X IA_FIRST_FIXATION_Y
IA_FIRST_FIX_PROGRESSIVE IA_FIRST_FIXATION_RUN_INDEX IA_FIRST_FIXATION_TIME IA_FIRST_RUN_DWELL_TIME
IA_FIRST_RUN_FIXATION_COUNT IA_FIRST_RUN_START_TIME IA_FIRST_RUN_END_TIME IA_FIRST_RUN_FIXATION_% IA_DWELL_TIME
IA_FIXATION_COUNT IA_RUN_COUNT IA_SKIP IA_REGRESSION_IN IA_REGRESSION_IN_COUNT IA_REGRESSION_OUT
IA_REGRESSION_OUT_COUNT IA_REGRESSION_OUT_FULL IA_REGRESSION_OUT_FULL_COUNT IA_REGRESSION_PATH_DURATION
IA_FIRST_SACCADE_AMPLITUDE IA_FIRST_SACCADE_ANGLE IA_FIRST_SACCADE_START_TIME IA_FIRST_SACCADE_END_TIME
"""
TEXTS = {"a": "Owls hunt — by moonlight and sleep all day.", "b": "Tides follow the moon."}
TYPED = [("a", 2, "hnut"), ("a", 4, "+1+1"), ("a", 5, "moonlight"), ("a", 9, "day"), ("b", 4, "Moon")]
CORRECTIONS = pl.DataFrame({"Response": ["hnut", "unused"], "Correction": ["hunt", "x"]})


def make_norms(**options):
    table = answers(*(("007", *one) for one in TYPED), year={"007": "2"})
    return plain_norms(table, TEXTS, corrections=CORRECTIONS, **options)


def study_of(*pages):
    reports = [
        report(numbered(content), text=text, trial=trial, page=page)
        for trial, (text, page, content) in enumerate(pages)
    ]
    texts = pl.DataFrame(pages, ["text", "page", "content"], orient="row")
    return readgaze.import_study(pl.concat(reports), texts=texts, language="en")


STUDY = [("a", 1, "Owls hunt by moon- light"), ("a", 2, "and sleeps all day."), ("slide7", 1, TEXTS["b"])]


@pytest.mark.slow
def test_each_word_on_the_screen_gets_its_own_norms(caplog):
    study = study_of(*STUDY, ("filler", 1, "Not normed"))
    table = readgaze.corpus(study, norms=make_norms())["Eyetracking_Data"]
    assert table.columns[:72] == TABLE_5.split()
    assert table.select("IA_LABEL", "Text_ID", "Word_Number", "OrthographicMatch", "IA_DWELL_TIME").rows() == [
        *[("Owls", "a", 1, None, 200), ("hunt", "a", 2, 1, 201), ("by", "a", 4, 0, 202), ("moon-", "a", 5, 1, 203)],
        *[("light", "a", 5, 1, 204), ("and", "a", 6, None, 200), ("sleeps", "a", None, None, 201)],
        *[("all", "a", 8, None, 202), ("day.", "a", 9, 1, 203), ("Tides", "b", 1, None, 200)],
        *[("follow", "b", 2, None, 201), ("the", "b", 3, None, 202), ("moon.", "b", 4, 1, 203)],
        *[("Not", "filler", None, None, 200), ("normed", "filler", None, None, 201)],
    ]
    assert "'sleeps' in a" in caplog.text and "1 text of the study: filler" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "tsv.gz"])
def test_the_files_are_the_same_from_any_format_of_norms(tmp_path, ending):
    study, norms = study_of(*STUDY), make_norms(output=tmp_path / f"n.{ending}")
    readgaze.corpus(study, norms=norms, include_column="year", name="Own", output=tmp_path / "direct")
    readgaze.corpus(study, norms=tmp_path / f"n.{ending}", include_column="year", name="Own", output=tmp_path / "read")
    direct, read = ({p.name: p.read_text("utf-8") for p in (tmp_path / one).iterdir()} for one in ("direct", "read"))
    assert direct == read and len(read) == 5
    assert read["Own_Response_Annotation.tsv"] == "Response\tCorrection\tIs_RANDOM\nhnut\thunt\t0\n"
    assert "\n007\tUID_a_4\ta\t4\tby\t'+1+1\t" in read["Own_Cloze_FULL.tsv"]
    described = pl.read_csv(tmp_path / "read" / "Own_Data_Dictionary.tsv", separator="\t")
    headers = [
        (name, column) for name in read if "Dict" not in name for column in read[name].split("\n")[0].split("\t")
    ]
    assert sorted(described.select("File", "Column").rows()) == sorted(headers)
    assert described.filter(pl.col("Description").str.contains("Added to|this question"))["Column"].to_list() == [
        "year"
    ]


def read_all_files(directory):
    return "\n".join(path.read_text("utf-8") for path in directory.iterdir())


def build_private_study(readers):
    fixations = pl.DataFrame({"reader": readers, "text": "b", "trial": [3, 4], "word_index": 1, "duration": 200})
    return readgaze.import_study(
        fixations.with_columns(teacher=pl.lit("SECRET trial")),
        words=pl.DataFrame({"text": "b", "word": TEXTS["b"].split(), "editor": "SECRET word"}),
        responses=pl.DataFrame({"reader": readers, "village": ["SECRET 1", "SECRET 2"]}),
    )


@pytest.mark.slow
def test_only_known_and_named_columns_are_published(tmp_path, caplog):
    caplog.set_level("INFO")
    make_norms(output=tmp_path / "n.csv")
    for suffix, column in {"": "rater", "_responses": "note", "_full": "Q7"}.items():
        path = tmp_path / f"n{suffix}.csv"
        pl.read_csv(path, infer_schema=False).with_columns(pl.lit("SECRET").alias(column)).write_csv(path)
    study = build_private_study(["a", "b"])
    readgaze.corpus(study, norms=tmp_path / "n.csv", output=tmp_path / "default")
    assert not re.search(r"SECRET|\byear\b", read_all_files(tmp_path / "default"))
    withheld = re.search(r"Withheld: (.*?)\. ", caplog.text)[1].split(", ")
    assert {"rater", "note", "year", "Q7", "teacher", "editor", "village"} <= set(withheld)

    names = ["rater", "Year", "teacher", "editor", "village"]
    tables = readgaze.corpus(study, norms=tmp_path / "n.csv", include_column=names)
    assert tables["Cloze_FULL"].columns[-1] == "year" and "Q7" not in tables["Cloze_FULL"]
    rows = tables["Eyetracking_Data"].select("RECORDING_SESSION_LABEL", "rater", "teacher", "editor", "village")
    assert rows.unique(maintain_order=True).rows() == [
        ("a", "SECRET", "SECRET trial", "SECRET word", "SECRET 1"),
        ("b", "SECRET", "SECRET trial", "SECRET word", "SECRET 2"),
    ]
    with pytest.raises(readgaze.ReadgazeError, match="Did you mean village"):
        readgaze.corpus(study, norms=tmp_path / "n.csv", include_column="vilage")


@pytest.mark.slow
@pytest.mark.parametrize("external_id", ["5f3c9a1b2d4e6f7a8b9c0d1e", "A2XK7Q9ZP4LM1B_2", "ann@example.org"])
def test_external_ids_are_replaced_unless_they_are_kept(tmp_path, external_id):
    study = build_private_study([external_id, "pilot"])
    table = answers((external_id, "b", 2, "follow"), ("pilot", "b", 2, "hit"))
    plain_norms(table, TEXTS, output=tmp_path / "norms" / "n.csv")
    assert external_id not in read_all_files(tmp_path / "norms")

    norms = plain_norms(table, TEXTS, replace_ids=False)
    tables = readgaze.corpus(study, norms=norms, output=tmp_path / "corpus")
    assert external_id not in read_all_files(tmp_path / "corpus")
    assert tables["Cloze_FULL"].select("Participant_ID", "Response").rows() == [("P1", "follow"), ("P2", "hit")]
    assert set(tables["Eyetracking_Data"]["RECORDING_SESSION_LABEL"]) == {"R1", "R2"}
    kept = readgaze.corpus(study, norms=norms, replace_ids=False)
    assert kept["Cloze_FULL"]["Participant_ID"][0] == external_id


def test_other_ids_are_replaced_on_request():
    tables = readgaze.corpus(build_private_study(["Ann", "Bo"]), norms=make_norms(), replace_ids=True)
    assert set(tables["Eyetracking_Data"]["RECORDING_SESSION_LABEL"]) == {"R1", "R2"}
    assert set(tables["Cloze_FULL"]["Participant_ID"]) == {"P1"}


def test_the_norms_drop_identifying_columns_and_ids_that_repeat_them():
    fields = {name: {"90001": "x"} for name in ["WorkerId", "DOB", "LocationLatitude", "zip_code", "year"]}
    full = plain_norms(answers(("90001", "b", 2, "follow"), StudentID={"90001": "90001"}, **fields), TEXTS).full
    assert [name for name in [*fields, "StudentID"] if name in full] == ["year"]
    assert full["Participant_ID"].to_list() == ["P1"]


@pytest.mark.slow
def test_the_released_files_give_the_same_norms_again():
    norms = make_norms()
    files = readgaze.corpus(study_of(*STUDY), norms=norms)
    assert plain_norms(files["Cloze_FULL"], TEXTS, corrections=files["Response_Annotation"]).words.equals(norms.words)


def test_norms_of_other_texts_are_not_joined_by_their_ids():
    with pytest.raises(readgaze.ReadgazeError, match="None of the study's texts"):
        readgaze.corpus(study_of(("a", 1, "Something quite different stands here")), norms=make_norms())


@pytest.mark.slow
def test_the_measures_are_those_of_the_study(study):
    texts = study.words.group_by("text", "page", maintain_order=True).agg(content=pl.col("word").str.join(" "))
    norms = plain_norms(answers(("p", texts["text"][0], 2, "the")), texts)
    table, measures = readgaze.corpus(study, norms=norms)["Eyetracking_Data"], readgaze.measures(study)
    ours = table.select("RECORDING_SESSION_LABEL", "Text_ID", "Word", "IA_FIRST_RUN_DWELL_TIME", "IA_SKIP")
    assert ours.rows() == measures.select("reader", "text", "word", "gaze_duration", "first_pass_skip").rows()
    assert not table["Word_Number"].has_nulls()
