"""Made-up files with the columns of the exports of Tobii, SMI, Gazepoint and Pupil Labs."""

import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError

from helpers import write

WORDS = pl.DataFrame(
    {"text": "owls", "word": ["Owls", "hunt"], "left": [0, 100], "top": 0, "right": [100, 200], "bottom": 50}
)


def tobii(ticks=1, units=False):
    """Samples at 100 Hz."""
    events = [
        ("Eyetracker Calibration", "Fixation", 1, 100, 500),
        ("owls", "Fixation", 2, 200, 50),
        ("owls", "Saccade", 1, 30, None),
        ("owls", "Fixation", 3, 150, 150),
        ("owls", "EyesNotFound", 1, 100, None),
        ("owls", "Fixation", 4, 150, 150),
    ]
    rows = [event for event in events for _ in range(event[3] // 10)]
    names = ["Presented Stimulus name", "Eye movement type", "Eye movement type index", "Gaze event duration"]
    samples = pl.DataFrame(rows, schema=[*names, "Fixation point X"], orient="row").with_columns(
        (pl.int_range(pl.len()) * 10 * ticks).alias("Recording timestamp"),
        **{"Sensor": pl.lit("Eye Tracker"), "Participant name": pl.lit("007"), "Recording name": pl.lit("Recording1")},
        **{"Fixation point Y": 25, "Pupil diameter left": 3.0, "Pupil diameter right": 3.5},
        **{"Fixation point X (MCSnorm)": 0.5, "Recording resolution width": 1920},
    )
    key_press = samples[15].with_columns(pl.lit(None, pl.String).alias(name) for name in ("Sensor", names[0]))
    samples = pl.concat([samples[:15], key_press, samples[15:]])
    unit = {"Recording timestamp": "ms" if ticks == 1 else "μs", "Gaze event duration": "ms"}
    unit |= {"Fixation point X": "DACS px", "Fixation point Y": "DACS px"}
    return samples.rename({name: f"{name} [{unit[name]}]" for name in unit if units})


@pytest.mark.parametrize("units", [False, True])
@pytest.mark.parametrize("ticks", [1, 1_000])
def test_tobii_samples_become_one_row_per_fixation(tmp_path, ticks, units):
    tobii(ticks, units).write_csv(tmp_path / "export.tsv", separator="\t", decimal_comma=True)
    study = readgaze.import_study(tmp_path / "export.tsv", words=WORDS)
    assert study.fixations.select("reader", "text", "start", "duration", "pupil", "word_index").rows() == [
        ("007", "owls", 100, 200, 3.25, 1),
        ("007", "owls", 330, 150, 3.25, 2),
        ("007", "owls", 580, 150, 3.25, 2),
    ]
    assert study.saccades.select("start", "end").rows() == [(300, 330)]
    assert study.screen == {"width": 1920}


def test_a_tobii_fixation_over_a_change_of_stimulus_is_not_counted_twice():
    later = pl.col("Recording timestamp") >= 630
    stimulus = pl.when(later).then(pl.lit("bats")).otherwise("Presented Stimulus name")
    study = readgaze.import_study(tobii().with_columns(stimulus.alias("Presented Stimulus name")))
    assert study.fixations.select("text", "duration").rows()[-2:] == [("owls", 50), ("bats", 100)]


def make_image_export(offset, scale=1):
    """Return `tobii()` with `owls` as an image of 1,000 × 500 pixels, shown at x = `offset` and scaled by `scale`."""
    geometry = {"Presented Media position X [DACS px]": offset, "Presented Media position Y [DACS px]": 0}
    geometry |= {"Presented Media width": 1_000 * scale, "Presented Media height": 500 * scale}
    geometry |= {"Original Media width": 1_000, "Original Media height": 500}
    return tobii().with_columns(
        pl.col("Fixation point X") * scale + offset, pl.col("Fixation point Y") * scale, **geometry
    )


def shift_words(offset):
    return WORDS.with_columns(pl.col("left", "right") + offset)


@pytest.mark.parametrize(("offset", "scale"), [(200, 1), (100, 1), (0, 2), (300, 0.5)])
def test_tobii_positions_are_converted_to_the_image_that_the_boxes_are_in(offset, scale):
    study = readgaze.import_study(make_image_export(offset, scale), words=WORDS)
    assert study.fixations.select("x", "y", "word_index").rows() == [(50, 25, 1), (150, 25, 2), (150, 25, 2)]


def test_tobii_positions_stay_on_the_screen_that_the_boxes_are_in():
    study = readgaze.import_study(make_image_export(200), words=shift_words(200))
    assert study.fixations.select("x", "word_index").rows() == [(250, 1), (350, 2), (350, 2)]


def test_boxes_that_fit_both_the_image_and_the_screen_need_a_decision():
    export, words = make_image_export(40), WORDS.with_columns(left=pl.Series([0, 80]), right=pl.Series([80, 200]))
    with pytest.raises(ReadgazeError, match=r"--column x=image_x.*--column x=screen_x"):
        readgaze.import_study(export, words=words)
    for system, expected in (("image", [1, 2, 2]), ("screen", [2, 2, 2])):
        study = readgaze.import_study(export, words=words, column={"x": f"{system}_x", "y": f"{system}_y"})
        assert study.fixations["word_index"].to_list() == expected


def test_any_tobii_column_can_be_named_and_one_per_sample_is_averaged():
    jitter = pl.int_range(pl.len()) % 2 * 2 - 1
    export = tobii(1_000).rename({"Recording timestamp": "Eyetracker timestamp"})
    export = export.with_columns((200 - pl.col("Fixation point X") + jitter).alias("Mapped gaze X [owls]"))
    column = {"x": "Mapped gaze X [owls]", "start": "Eyetracker timestamp"}
    fixations = readgaze.import_study(export, words=WORDS, column=column, where="Eye movement type index!=4").fixations
    assert fixations.select("start", "duration", pl.col("x").round(), "word_index").rows() == [
        (100, 200, 150, 2),
        (330, 150, 50, 1),
    ]


@pytest.mark.parametrize("options", [{"column": {"x": "zzz"}}, {"where": "zzz=1"}, {"column": {"text": ""}}], ids=str)
def test_errors_list_no_internal_columns(options):
    with pytest.raises(ReadgazeError) as error:
        readgaze.import_study(tobii(), **options)
    assert "__" not in str(error.value)


def test_the_suggested_na_value_applies_to_tobii_samples():
    export = tobii().with_columns(pl.lit("lost").alias("Pupil diameter left"))
    with pytest.raises(ReadgazeError, match="--na-value 'Pupil diameter left=lost'"):
        readgaze.import_study(export)
    assert set(readgaze.import_study(export, na_value="Pupil diameter left=lost").fixations["pupil"]) == {3.5}


def test_tobii_durations_in_an_unstated_unit_need_the_option():
    export = tobii(1_000).with_columns(pl.col("Gaze event duration") * 1_000)
    with pytest.raises(ReadgazeError, match="--time-unit us"):
        readgaze.import_study(export)
    for table in (export, tobii(1_000)):
        fixations = readgaze.import_study(table, time_unit="us").fixations
        assert fixations.select("start", "duration").rows() == [(100, 200), (330, 150), (580, 150)]


@pytest.mark.parametrize("column", [{}, {"duration": "GazeEventDuration", "x": "FixationPointX (MCSpx)"}], ids=str)
def test_tobii_studio_3_samples_become_one_row_per_fixation(column):
    names = {"Participant name": "ParticipantName", "Presented Stimulus name": "MediaName"}
    names |= {"Eye movement type": "GazeEventType", "Eye movement type index": "FixationIndex"}
    names |= {"Gaze event duration": "GazeEventDuration", "Recording timestamp": "RecordingTimestamp"}
    names |= {"Fixation point X": "FixationPointX (MCSpx)", "Fixation point Y": "FixationPointY (MCSpx)"}
    export = tobii().drop_nulls("Sensor").select(list(names)).rename(names)
    fixations = readgaze.import_study(export, words=WORDS, column=column).fixations
    assert fixations.select("reader", "duration", "word_index").rows() == [("007", 200, 1), *[("007", 150, 2)] * 2]


def test_tobii_studio_2_needs_ids_and_a_row_per_fixation():
    export = pl.DataFrame({"FixationIndex": [1, 2], "Timestamp": [0, 230], "FixationDuration": [200, 150]})
    export = export.with_columns(MappedFixationPointX=pl.Series([50, 150]), MappedFixationPointY=25)
    with_ids = export.with_columns(reader=pl.lit("r1"), text=pl.lit("owls"))
    for table in (export, with_ids[[0, 0, 0, 1, 1]]):
        with pytest.raises(ReadgazeError, match="Tobii Studio 2"):
            readgaze.import_study(table)
    fixations = readgaze.import_study(with_ids, words=WORDS).fixations
    assert fixations.select("start", "duration", "word_index").rows() == [(0, 200, 1), (230, 150, 2)]


def test_the_tobii_metrics_export():
    events = {"Event_type": ["Fixation", "Saccade", "Fixation"], "EventIndex": [1, 1, 2], "Start": [0, 200, 230]}
    events |= {"Stop": [200, 230, 380], "Duration": [200, 30, 150], "FixationPointX": [50, None, 150]}
    table = pl.DataFrame({"Participant": "p", "TOI": "owls", "Media": "owls", **events, "FixationPointY": 25})
    assert readgaze.import_study(table, words=WORDS).fixations.select("duration", "word_index").rows() == [
        (200, 1),
        (150, 2),
    ]
    with pytest.raises(ReadgazeError, match="come twice"):
        readgaze.import_study(pl.concat([table, table.with_columns(TOI=pl.lit("Entire Recording"))]))


SMI = """Trial,Stimulus,Participant,Category Group,Category,Eye L/R,Index,Event Start Trial Time [ms],\
Event End Trial Time [ms],Event Duration [ms],Fixation Position X [px],Fixation Position Y [px],\
Fixation Average Pupil Diameter [mm],Saccade Amplitude [°],AOI Name
Trial001,owls.png,P01,Information,Separator,-,-,0.0,-,-,-,-,-,-,-
Trial001,owls.png,P01,Eye,Fixation,Left,1,2.1,200.1,198.0,48.0,25.0,3.1,-,Owls
Trial001,owls.png,P01,Eye,Fixation,Right,1,0.1,200.1,200.0,50.0,25.0,3.2,-,Owls
Trial001,owls.png,P01,Eye,Saccade,Left,1,200.1,230.1,30.0,-,-,-,2.4,-
Trial001,owls.png,P01,Eye,Saccade,Right,1,200.1,230.1,30.0,-,-,-,2.5,-
Trial001,owls.png,P01,Eye,Fixation,Left,2,230.1,380.1,150.0,148.0,25.0,3.1,-,hunt
Trial001,owls.png,P01,Eye,Fixation,Right,2,230.1,380.1,150.0,150.0,25.0,3.2,-,hunt
Trial001,owls.png,P01,Eye,Blink,Right,1,380.1,500.1,120.0,-,-,-,-,-
"""


@pytest.mark.parametrize("fixation", ["Fixation", "Visual Intake"])
def test_smi_events_of_one_eye(tmp_path, fixation):
    path = write(tmp_path, "Event Statistics - Single.txt", SMI.replace("Fixation", fixation))
    study = readgaze.import_study(path, words=WORDS)
    columns = ["reader", "trial", "duration", "x", "pupil", "word_index", "saccade_amplitude", "blink_after"]
    assert study.fixations.select(columns).rows() == [
        ("P01", 1, 200, 50, 3.2, 1, None, False),
        ("P01", 1, 150, 150, 3.2, 2, 2.5, True),
    ]
    assert (study.saccades.height, study.blinks.height) == (1, 1)


def test_smi_fixation_details():
    times = {"Start Time [ms]": 0, "End Time [ms]": 9_000, "Fixation Start [ms]": [0, 230]}
    times |= {"Fixation Duration [ms]": [200, 150], "Fixation End [ms]": [200, 380]}
    table = pl.DataFrame({"Subject": "P01", "Stimulus": "owls", **times, "Position X": [50, 150], "Position Y": 25})
    assert readgaze.import_study(table, words=WORDS).fixations.select("start", "word_index").rows() == [
        (0, 1),
        (230, 2),
    ]


def test_smi_events_without_their_category_are_refused(tmp_path):
    table = pl.read_csv(SMI.encode(), infer_schema=False).drop("Category", "Category Group")
    with pytest.raises(ReadgazeError, match="Export it with Category"):
        readgaze.import_study(table)


@pytest.mark.parametrize("head", ["[BeGaze]\nSubject:\tr1\n", "## [iView]\n## Sample Rate:\t250\n"])
def test_smi_text_files_are_refused_by_name(tmp_path, head):
    with pytest.raises(ReadgazeError, match=r"SMI.*BeGaze.*Event Statistics - Single"):
        readgaze.import_study(write(tmp_path, "r1.txt", head + "Fixation L,1,1,9000000,9200000,200000\n"))


@pytest.mark.parametrize("column", [{}, {"duration": "FPOGD", "start": "FPOGS", "order": "FPOGID"}], ids=str)
def test_a_gazepoint_fixation_is_its_last_valid_row(column):
    rows = [(1, 5.0, 0.1, 48, 1), (1, 5.0, 0.2, 50, 1), (1, 5.0, 0.22, 90, 0), (2, 5.25, 0.1, 149, 1)]
    rows.append((2, 5.25, 0.15, 150, 1))
    log = pl.DataFrame(rows, schema=["FPOGID", "FPOGS", "FPOGD", "FPOGX", "FPOGV"], orient="row")
    log = log.with_columns(reader=pl.lit("r1"), MEDIA_NAME=pl.lit("owls"), FPOGY=25)
    fixations = readgaze.import_study(log, words=WORDS, column=column).fixations
    assert fixations.select("start", "duration", "x").rows() == [(5_000, 200, 50), (5_250, 150, 150)]


@pytest.mark.parametrize("column", [{}, {"reader": "text", "x": "x_scaled"}], ids=str)
def test_a_pupil_surface_export_is_refused_by_name(column):
    export = pl.DataFrame({"fixation_id": [1, 1, 2], "start_timestamp": [8.0, 8.0, 8.3], "x_scaled": [50, 51, 150]})
    with pytest.raises(ReadgazeError, match="Pupil Labs surface export"):
        readgaze.import_study(export.with_columns(text=pl.lit("owls"), duration=200, on_surf=True), column=column)
