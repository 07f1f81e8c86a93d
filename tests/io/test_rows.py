"""Only fixations of reading count as such, in milliseconds and on the right word."""

import numpy as np
import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError

from helpers import notes, numbered, plain, report, texts

DURATIONS = np.random.default_rng(0).integers(120, 400, 30)
STARTS = 5_000 + np.cumsum(DURATIONS + 30) - DURATIONS
FIXATIONS = pl.DataFrame(
    {"reader": "r", "text": "t", "start": STARTS, "end": STARTS + DURATIONS, "duration": DURATIONS}
)
SENTENCE = "Small birds sing at dawn"


def get_times(table, **options):
    return readgaze.import_study(table, **options).fixations.select("start", "duration").rows()


EXPECTED_TIMES = FIXATIONS.select("start", "duration").rows()


@pytest.mark.parametrize("factor", [1e-3, 1e3, 1e6])
@pytest.mark.parametrize("dropped", [[], ["end"]])
def test_timestamps_in_another_unit_than_the_durations_are_converted(factor, dropped):
    table = FIXATIONS.with_columns(pl.col("start", "end") * factor).drop(dropped)
    assert get_times(table) == EXPECTED_TIMES
    assert get_times(table, time_unit={1e-3: "s", 1e3: "us", 1e6: "ns"}[factor]) == EXPECTED_TIMES


@pytest.mark.parametrize(("factor", "unit"), [(1e3, "us"), (1e6, "ns")])
@pytest.mark.parametrize("dropped", [[], ["duration"]])
def test_durations_in_small_units_need_the_option(factor, unit, dropped):
    table = FIXATIONS.with_columns(pl.col("start", "end", "duration") * factor).drop(dropped)
    with pytest.raises(ReadgazeError, match=f"add --time-unit {unit}"):
        readgaze.import_study(table)
    assert get_times(table, time_unit=unit) == EXPECTED_TIMES


def test_a_unit_in_the_name_of_the_column_counts():
    table = FIXATIONS.with_columns(pl.col("start", "duration") * 1e6).drop("end").rename({"duration": "length [ns]"})
    assert get_times(table, column={"duration": "length [ns]"}) == EXPECTED_TIMES


def test_word_measures_in_seconds_become_milliseconds():
    table = plain(["r"], ["t"]).drop("duration").with_columns(gaze_duration=pl.Series([0.2, 0.25, 1.1]))
    assert readgaze.import_study(table).word_measures["gaze_duration"].to_list() == [200, 250, 1100]


def test_overlapping_fixations_are_refused():
    table = FIXATIONS.drop("end").with_columns(start=pl.int_range(pl.len()) * 7)
    with pytest.raises(ReadgazeError, match=r"start before.*--column start="):
        readgaze.import_study(table)
    assert readgaze.import_study(table, column=["start=", "end="]).fixations["duration"].to_list() == list(DURATIONS)


def test_a_lost_position_is_empty():
    table = plain(["r"], ["t"]).with_columns(x=pl.Series([1e8, -32768, -20]), y=pl.Series([1e8, 300, 300]))
    assert readgaze.import_study(table).fixations.select("x", "y").rows() == [(None, None), (None, None), (-20, 300)]


@pytest.mark.parametrize(("fixation", "other"), [("Fixation", "Saccade"), ("FIX", "SACC"), ("F", "S"), ("1", "2")])
def test_other_events_are_never_counted_as_fixations(fixation, other):
    saccades = FIXATIONS.with_columns(
        start="end", end=pl.col("end") + 30, duration=pl.lit(30, pl.Int64), kind=pl.lit(other)
    )
    events = pl.concat([FIXATIONS.with_columns(kind=pl.lit(fixation)), saccades]).sort("start")
    with pytest.raises(ReadgazeError, match=f"row 2: kind holds.*--where kind={fixation}\\."):
        readgaze.import_study(events)
    assert get_times(events, where=f"kind={fixation}") == EXPECTED_TIMES


def test_a_file_of_blinks_is_refused():
    with pytest.raises(ReadgazeError, match="lists no fixations: event is blink"):
        readgaze.import_study(FIXATIONS.with_columns(event=pl.lit("blink")))


def test_gaze_samples_are_refused_whatever_the_options():
    samples = pl.DataFrame(
        {"reader": "r", "text": "t", "time": np.arange(200) * 16.7, "step": 16.7, "x": 1.0, "y": 2.0}
    )
    for column in (None, "duration=time", "duration=step"):
        with pytest.raises(ReadgazeError, match="gaze samples") as error:
            readgaze.import_study(samples, column=column)
        assert "duration=time" not in str(error.value)


@pytest.mark.parametrize("kept", [["start"], ["fixation_id"], []])
def test_a_fixation_per_video_frame_is_refused(kept):
    frames = FIXATIONS.with_row_index("fixation_id")[np.repeat(np.arange(30), DURATIONS // 33)]
    frames = frames.select("reader", "text", "duration", *kept, x=pl.int_range(pl.len()) / 10)
    with pytest.raises(ReadgazeError, match="repeats over consecutive rows"):
        readgaze.import_study(frames)


@pytest.mark.parametrize(
    ("name", "reading", "other"),
    [("task", "reading", "question"), ("phase", "read", "test"), ("trial_type", "text", "Q"), ("mode", "text", "quiz")],
)
def test_a_condition_is_not_deleted_as_question_screens(name, reading, other):
    table = plain().with_columns(pl.col("text").replace({"a": reading, "b": other}).alias(name))
    with pytest.raises(ReadgazeError, match=f"--where '{name}=\\*'"):
        readgaze.import_study(table)
    assert readgaze.import_study(table, where=f"{name}=*").fixations.height == 12


def test_a_second_reading_of_the_same_words_is_not_deleted():
    readings = [report(numbered(SENTENCE), trial=trial, phase=phase) for trial, phase in enumerate(["reading", "test"])]
    with pytest.raises(ReadgazeError, match="may mark question screens"):
        readgaze.import_study(pl.concat(readings))


def test_keeping_a_condition_still_drops_the_question_screens():
    screens = [("a", "reading", "reading"), ("b", "test", "reading"), ("b", "test", "question")]
    table = pl.concat(
        plain(["r"], [text]).with_columns(task=pl.lit(task), type=pl.lit(kind)) for text, task, kind in screens
    )
    assert readgaze.import_study(table, where="task=*").fixations.height == 6


def test_a_fixated_word_is_no_mark_of_a_question_screen():
    words = ["Read", "the", "text", "and", "answer", "every", "question"]
    table = pl.DataFrame({"reader": "r", "text": "t", "duration": 200, "word_index": range(1, 8), "looked_at": words})
    assert readgaze.import_study(table).fixations.height == 7


def map_unlabelled(ids_by_text, **options):
    reports = [report([(area, None) for area in ids], text=text, trial=text) for text, ids in ids_by_text.items()]
    words = texts(**dict.fromkeys(ids_by_text, SENTENCE))
    return readgaze.import_study(pl.concat(reports), texts=words, **options).fixations["word_index"].to_list()


def test_an_offset_that_the_range_of_ids_settles_holds_on_every_page():
    assert map_unlabelled({"a": [3, 5, 7], "b": [4, 5]}) == [1, 3, 5, 2, 3]
    assert map_unlabelled({"a": [3, 5], "b": [4, 7]}) == [1, 3, 2, 5]
    assert map_unlabelled({"a": [1, 5], "b": [6, 10]}) == [1, 5, 1, 5]


@pytest.mark.parametrize(("ids", "offset", "expected"), [([4, 7], 2, [2, 5]), ([1, 5, 6], 0, [1, 5, None])])
def test_an_offset_that_nothing_settles_needs_the_option(ids, offset, expected):
    with pytest.raises(ReadgazeError, match="--area-offset"):
        map_unlabelled({"a": ids})
    assert map_unlabelled({"a": ids}, area_offset=offset) == expected


def test_a_zero_that_may_be_the_first_word_needs_the_option():
    with pytest.raises(ReadgazeError, match="--area-offset -1"):
        map_unlabelled({"a": [0, 1, 2]})
    assert map_unlabelled({"a": [0, 1, 2]}, area_offset=-1) == [1, 2, 3]
    assert map_unlabelled({"a": [0, 1, 2]}, area_offset=0) == [None, 1, 2]


def test_a_last_word_that_names_a_button_stays_a_word():
    sentences = {"a": "They soon came back.", "b": "We all went back.", "c": "Birds sing", "d": "Rain fell"}
    study = readgaze.import_study(pl.concat(report(numbered(words), text=text) for text, words in sentences.items()))
    assert study.words.filter(word="back.").height == 2


def test_an_option_for_the_fixations_leaves_the_word_list_alone():
    fixations = plain(["r"], ["t"]).rename({"word_index": "word"}).with_columns(wordID=pl.Series(["a", "b", "c"]))
    words = pl.DataFrame({"text": "t", "word": ["a", "b", "c"]})
    with pytest.raises(ReadgazeError, match="Add --column word_index=word --column word=wordID"):
        readgaze.import_study(fixations, words=words)
    study = readgaze.import_study(fixations, words=words, column=["word_index=word", "word=wordID"])
    assert study.fixations["word_index"].to_list() == [1, 2, 3]


def test_readers_of_a_word_report_may_differ_in_their_word_numbers():
    usual, deviating = (
        numbered(SENTENCE),
        [(1, "Small"), (2, None), (2, "birds"), (3, "si-"), (4, "ng"), (5, "at"), (6, "dawn")],
    )
    rows = [
        (reader, "t", number, word, 100 * len(word or "x"))
        for reader, words in (("r1", deviating), ("r2", usual), ("r3", usual))
        for number, word in words
    ]
    study = readgaze.import_study(
        pl.DataFrame(rows, schema=["reader", "text", "word_index", "word", "total_duration"], orient="row")
    )
    assert " ".join(study.words["word"]) == SENTENCE
    assert study.word_measures.filter(reader="r1")["total_duration"].to_list() == [500, 500, 500, 200, 400]
    assert "dropped 1 row with no word and another word's number" in notes(study)


def test_only_columns_whose_values_fit_are_suggested():
    table = FIXATIONS.drop("reader").with_columns(
        outsideText=pl.int_range(pl.len()) // 20,
        MappedPointX=pl.col("start") / 7,
        pupil_area=pl.col("duration") + 900,
        sub=pl.int_range(pl.len()) // 10,
    )
    with pytest.raises(ReadgazeError, match=r"Likely candidates: sub \(0, 1, …\)\. Name it.*--column reader=sub"):
        readgaze.import_study(table)
    table = FIXATIONS.select("reader", "text", trial_time=9_000, elapsed_ms="start", dwell_ms="duration")
    with pytest.raises(ReadgazeError, match=r"Likely candidates: dwell_ms [^;]*--column duration=dwell_ms"):
        readgaze.import_study(table)


@pytest.mark.parametrize("slip", ["T", "t."])
def test_a_text_id_has_one_spelling_within_a_trial(slip):
    table = FIXATIONS.with_columns(text=pl.Series([slip, *"t" * 29]))
    for fixations in (table, table.head(3).with_columns(trial=1)):
        assert readgaze.import_study(fixations).trials["text"].to_list() == ["t"]
    assert readgaze.import_study(plain(["r"], ["t", slip])).trials["text"].to_list() == ["t", slip]


def test_an_unknown_kind_of_screen_beside_each_reading_needs_a_decision():
    table = pl.concat(plain().with_columns(screen_type=pl.lit(kind)) for kind in ("text", "kysymys"))
    with pytest.raises(ReadgazeError, match="--where 'screen_type!=kysymys'"):
        readgaze.import_study(table)
    assert readgaze.import_study(table, where="screen_type!=kysymys").fixations.height == 12


def test_blinks_are_read_from_emreadings_columns():
    table = plain(["r"], ["t"]).with_columns(prev_blink=pl.Series([0, 0, 1]), after_blink=pl.Series([0, 1, 0]))
    fixations = readgaze.import_study(table).fixations
    assert fixations.select("blink_before", "blink_after").rows() == [(False, False), (False, True), (True, False)]


def test_a_second_period_in_each_trial_needs_a_decision_and_a_region_does_not():
    table = FIXATIONS.with_columns(IP_LABEL=pl.Series(["Reading"] * 20 + ["Answering"] * 10))
    with pytest.raises(ReadgazeError, match="--where 'IP_LABEL!=Answering'"):
        readgaze.import_study(table)
    assert readgaze.import_study(table, where="IP_LABEL!=Answering").fixations.height == 20
    regions = pl.Series((["text"] * 7 + ["picture"] * 3) * 3)
    assert readgaze.import_study(FIXATIONS.with_columns(looked_at=regions)).fixations.height == 30


def test_one_reader_in_seconds_among_others_in_milliseconds_is_refused():
    table = pl.concat(FIXATIONS.select("text", "duration", reader=pl.lit(reader)) for reader in "abc")
    table = table.with_columns(pl.col("duration") / pl.when(reader="b").then(1000).otherwise(1))
    with pytest.raises(ReadgazeError, match="row 31: this trial's durations are in another unit"):
        readgaze.import_study(table)


def test_a_webcams_samples_are_refused():
    with pytest.raises(ReadgazeError, match="gaze samples"):
        readgaze.import_study(FIXATIONS.select("reader", "text", duration=66 + pl.int_range(pl.len()) % 2))


@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_the_boxes_settle_an_offset_that_stays_within_the_words(offset):
    words = pl.DataFrame({"text": "t", "word": SENTENCE.split(), "left": range(0, 500, 100), "top": 0, "bottom": 50})
    words = words.with_columns(right=pl.col("left") + 100)
    numbers = np.tile([1, 2, 3, 4], 3)
    table = pl.DataFrame(
        {"reader": "r", "text": "t", "duration": 200, "x": numbers * 100 - 50, "y": 25, "word_index": numbers + offset}
    )
    off_text = table.head(1).with_columns(y=pl.lit(700), word_index=pl.lit(min(offset, 0), pl.Int64))
    study = readgaze.import_study(pl.concat([off_text, table]), words=words)
    assert study.fixations["word_index"].to_list() == [None, *numbers]


def test_durations_in_rising_order_are_no_timestamps():
    table = FIXATIONS.select("reader", "text", pl.col("duration").sort() / 1000)
    assert readgaze.import_study(table).fixations["duration"].to_list() == sorted(DURATIONS)
