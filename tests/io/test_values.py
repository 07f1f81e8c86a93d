"""Values stay as they were written, unless the file or an option says otherwise."""

import gzip

import openpyxl
import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError

from helpers import notes, plain, run, write

READERS = ["a", "b", "c", "d"]


def import_column(tmp_path, values, name="value", **options):
    rows = "".join(
        f"{reader};{value};{index}\n" for index, (reader, value) in enumerate(zip(READERS, values, strict=True))
    )
    sheet = write(tmp_path, "sheet.csv", f"reader;{name};other\n{rows}")
    return readgaze.import_study(plain(READERS), responses=sheet, **options).responses[name].to_list()


@pytest.mark.parametrize(
    "values",
    [
        ["right", "right", "right", "left"],
        ["right"] * 4,
        ["ja", "ja", "ja", "en"],
        ["ja", "no", "ja", "no"],
        ["none", "none", "none", "yes"],
        ["none", "mild", "null", "?"],
        ["+", "-", "+", "-"],
    ],
)
def test_categories_stay_text(values, tmp_path):
    assert import_column(tmp_path, values) == values


@pytest.mark.parametrize(("true", "false"), [("Yes", "no"), ("ja", "nein"), ("right", "wrong"), ("TRUE", "0")])
def test_a_pair_of_truth_words_becomes_numbers(true, false, tmp_path):
    assert import_column(tmp_path, [true, false, "NA", true]) == [1, 0, None, 1]


def test_none_among_numbers_is_missing_only_on_request(tmp_path):
    assert import_column(tmp_path, [1, 2, "None", 3]) == ["1", "2", "None", "3"]
    assert import_column(tmp_path, [1, 2, "None", 3], na_value="none") == [1, 2, None, 3]


@pytest.mark.parametrize("code", [99, -99, 999, -9999])
def test_a_number_that_resembles_a_code_stays(code, tmp_path):
    assert import_column(tmp_path, [3, 12, code, 20]) == [3, 12, code, 20]
    assert import_column(tmp_path, [3, 12, f"{code},0", 20], na_value=code) == [3, 12, None, 20]


def test_a_code_among_counts_of_right_answers_stops_the_import(tmp_path):
    values = ["2,5", -99, "NA", 0]
    with pytest.raises(ReadgazeError, match=r"row 3: score holds -99.*--na-value score=-99.*--na-value score=\."):
        import_column(tmp_path, values, "score")
    assert import_column(tmp_path, values, "score", na_value="score=-99") == [2.5, None, None, 0]
    assert import_column(tmp_path, values, "score", na_value="score=") == [2.5, -99, None, 0]
    fixations = plain(READERS, "t").with_columns(accuracy=pl.col("reader").replace_strict({"a": 0, "b": 99}, default=1))
    with pytest.raises(ReadgazeError, match="--na-value accuracy=99"):
        readgaze.import_study(fixations)
    assert readgaze.import_study(fixations, na_value="accuracy=99").responses["score"].to_list() == [0, 1, 1]


def test_a_code_for_the_responses_spares_ids_words_and_measurements():
    fixations = pl.DataFrame(
        {"reader": "99", "text": "t", "duration": [99, 180, 240], "x": [99, 9999, 400], "word_index": [98, 99, -1]}
    )
    responses = pl.DataFrame({"reader": ["99"], "age": [99]})
    study = readgaze.import_study(fixations, responses=responses, na_value=[99, 9999, -1])
    assert study.fixations.select("duration", "x", "word_index").rows() == [
        (99, 99, 98),
        (180, None, 99),
        (240, 400, None),
    ]
    assert study.responses.rows() == [("99", None)]


@pytest.mark.parametrize(
    "sheet",
    [
        'reader,seconds,remark\na,7.125,"1,4"\nb,8.375,\nc,9.625,\n',
        'reader,seconds,missed\na,7.125,"1,4"\nb,8.375,"2,5"\nc,9.625,"1,2"\n',
        "reader;seconds;remark\na;7.125;1,4\nb;8.375;\nc;9.625;\n",
        "reader;seconds;height\na;7,125;1,4\nb;8,375;1,5\nc;9,625;1,6\n",
    ],
)
def test_another_column_does_not_multiply_values_by_1000(sheet, tmp_path):
    study = readgaze.import_study(plain("abc"), responses=write(tmp_path, "sheet.csv", sheet))
    assert study.responses["seconds"].to_list() == [7.125, 8.375, 9.625]


@pytest.mark.parametrize(("written", "other"), [("7.125", "1,4"), ("7,125", "1.4")])
def test_contradictory_decimal_marks_need_the_option(written, other, tmp_path):
    sheet = write(tmp_path, "sheet.csv", f"reader;time;height\na;{written};{other}\n")
    with pytest.raises(ReadgazeError, match=r"row 2.*--decimal point or --decimal comma"):
        readgaze.import_study(plain("a"), responses=sheet)
    for decimal in ".,":
        study = readgaze.import_study(plain("a"), responses=sheet, decimal=decimal)
        assert study.responses["time"].item() == (7.125 if decimal in written else 7125)


def test_trial_variables_that_are_lists_or_codes_stay_text(tmp_path):
    rows = 'reader,text,duration,x,missed,version\na,t,200,10.5,"2,3",1.1\nb,t,200,11.5,"1,4",1.10\n'
    trials = readgaze.import_study(write(tmp_path, "f.csv", rows)).trials
    assert trials.select("missed", "version").rows() == [("2,3", "1.1"), ("1,4", "1.10")]


def test_a_last_row_is_a_total_only_if_no_reader_has_its_id():
    responses = pl.DataFrame({"reader": ["a", "b", "Sum"], "age": [9, 11, 20]})
    assert readgaze.import_study(plain("ab"), responses=responses).responses.height == 2
    assert readgaze.import_study(plain(["a", "b", "Sum"]), responses=responses).responses.height == 3


def test_a_key_of_minus_one_is_an_answer_where_there_are_two_buttons():
    answers = pl.DataFrame(
        {"reader": "a", "text": "t", "question": [1, 2, 3], "answer": [-1, 1, -1], "key": [-1, 1, 1]}
    )
    assert readgaze.import_study(plain("a", "t"), responses=answers).outcomes.column("score")["score"].item() == 2


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("cp1250", "Příliš žluťoučký kůň běží přes řeku a děti čtou knížky"),
        ("cp1253", "Η γάτα κοιμάται στον κήπο και το παιδί διαβάζει ένα βιβλίο"),
        ("mac-roman", "Die Mädchen hören über der Straße schöne Vögel früh singen"),
    ],
)
def test_a_code_page_is_detected_and_printed(encoding, sentence, tmp_path):
    rows = "".join(f"r,t,200,{index},{word}\n" for index, word in enumerate(sentence.split(), 1))
    study = readgaze.import_study(write(tmp_path, "f.csv", f"reader,text,duration,word_index,word\n{rows}", encoding))
    assert " ".join(study.words["word"]) == sentence
    assert "f.csv is not Unicode. It was read as" in notes(study)


@pytest.mark.slow
def test_the_command_applies_each_option_to_the_file_that_needs_it(tmp_path):
    write(tmp_path, "f.txt", "reader:text:duration\nŁa:t:200000\nŁb:t:250000\n", "utf-16")
    write(tmp_path, "r.csv", "reader;age;rt\nŁa;-1;1.250\nŁb;9;2.500\n", "cp1250")
    options = ["--encoding", "cp1250", "--delimiter", ":", "--decimal", ",", "--time-unit", "us", "--na-value", "-1"]
    result = run("import", "f.txt", "--responses", "r.csv", *options, "-o", "study", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    study = readgaze.load_study(tmp_path / "study")
    assert study.fixations["duration"].to_list() == [200, 250]
    assert study.responses.rows() == [("Ła", None, 1250), ("Łb", 9, 2500)]


@pytest.mark.parametrize(
    "option", [{"encoding": "klingon"}, {"delimiter": "::"}, {"decimal": ";"}, {"time_unit": "minutes"}]
)
def test_an_invalid_option_is_named(option):
    with pytest.raises(ReadgazeError, match=f"--{next(iter(option)).replace('_', '-')}"):
        readgaze.import_study(plain(), **option)


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def test_the_sheet_is_the_only_table_or_the_named_one(tmp_path):
    scores, pilot = [["reader", "score"], ["r1", 3]], [["reader", "score"], ["r1", 1], ["r2", 1]]
    path = write_workbook(tmp_path / "one.xlsx", Remarks=[["a", "long", "remark"]] * 9, Scores=scores)
    assert readgaze.import_study(plain(), responses=path).responses.rows() == [("r1", 3)]
    path = write_workbook(tmp_path / "two.xlsx", Pilot=pilot, Scores=scores)
    for sheet in (None, "Scroes"):
        with pytest.raises(ReadgazeError, match=r"sheets Pilot, Scores.*--sheet responses=NAME"):
            readgaze.import_study(plain(), responses=path, sheet=sheet)
    assert readgaze.import_study(plain(), responses=path, sheet="scores").responses.rows() == [("r1", 3)]


def test_one_workbook_can_hold_several_inputs(tmp_path):
    path = write_workbook(
        tmp_path / "all.xlsx", Gaze=[plain().columns, *plain().rows()], Test=[["reader", "age"], ["r1", 9]]
    )
    study = readgaze.import_study(path, responses=path, sheet=["fixations=Gaze", "responses=Test"])
    assert (study.fixations.height, study.responses.rows()) == (12, [("r1", 9)])


def test_a_stray_cell_is_refused_before_its_sheet_is_allocated(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["reader", "score"])
    workbook.active.append(["r1", 3])
    workbook.active["WAA900000"].number_format = "0.0"
    workbook.save(tmp_path / "formatted.xlsx")
    assert readgaze.import_study(plain(), responses=tmp_path / "formatted.xlsx").responses.height == 1
    workbook.active["WAA900000"] = "x"
    workbook.save(tmp_path / "stray.xlsx")
    with pytest.raises(ReadgazeError, match="column WAA and row 900,000"):
        readgaze.import_study(plain(), responses=tmp_path / "stray.xlsx")


@pytest.mark.parametrize(
    ("header", "body", "message"),
    [
        ("", "r,t,200\n" * 40 + ";" * 2**25, "row 42: a line has over"),
        ("", "," * 200_000 + "x\nr,t,200\n", "row 2 cannot be read"),
        (",".join(["", *(f"c{index}" for index in range(2_000))]), "\n" * 10**6 + "r,t,200\n", "far fewer"),
    ],
    ids=["long line", "many cells", "many short rows"],
)
def test_a_small_file_that_would_fill_the_memory_is_refused(header, body, message, tmp_path):
    (tmp_path / "f.gz").write_bytes(gzip.compress(f"reader,text,duration{header}\n{body}".encode(), 1))
    with pytest.raises(ReadgazeError, match=message):
        readgaze.import_study(tmp_path / "f.gz")


def test_a_gzip_file_that_is_measured_first_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("readgaze.io.decoding.MAX_UNMEASURED_BYTES", 20)
    (tmp_path / "f.gz").write_bytes(gzip.compress(plain().write_csv().encode()))
    assert readgaze.import_study(tmp_path / "f.gz").fixations.height == 12


def test_each_code_in_a_sheet_with_a_column_per_text_needs_its_option():
    responses = pl.DataFrame({"reader": ["r1", "r2"], "a": [-99, 2], "b": [0, 99]})
    with pytest.raises(ReadgazeError, match="--na-value score=99"):
        readgaze.import_study(plain(), responses=responses, na_value="score=-99")
    study = readgaze.import_study(plain(), responses=responses, na_value=["score=-99", "score=99"])
    assert study.responses["score"].to_list() == [None, 0, 2, None]


def test_a_9_among_right_and_wrong_answers_is_not_added_to_the_score():
    answers = pl.DataFrame({"reader": "r1", "text": "a", "question": [1, 2, 3], "correct": [1, 0, 9]})
    with pytest.raises(ReadgazeError, match="--na-value correct=9"):
        readgaze.import_study(plain(), responses=answers)
    study = readgaze.import_study(plain(), responses=answers, na_value="correct=9")
    assert study.outcomes.column("score")["score"].item() == 1


def test_classes_that_would_be_one_number_stay_apart(tmp_path):
    assert import_column(tmp_path, ["1.1", "1.10", "1.2", "1.1"]) == ["1.1", "1.10", "1.2", "1.1"]


def test_a_table_from_r_has_row_names_without_a_header(tmp_path):
    path = write(tmp_path, "f.txt", '"reader"\t"text"\t"duration"\n"1"\t"a"\t"t"\t200\n"2"\t"b"\t"t"\t210\n')
    assert readgaze.import_study(path).fixations.select("reader", "duration").rows() == [("a", 200), ("b", 210)]


def test_a_table_with_spaces_between_cells_needs_the_delimiter(tmp_path):
    path = write(tmp_path, "f.txt", "reader text duration\na t 200\n")
    with pytest.raises(ReadgazeError, match="--delimiter space"):
        readgaze.import_study(path)
    assert readgaze.import_study(path, delimiter="space").fixations["duration"].item() == 200
