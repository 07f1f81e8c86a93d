import gzip

import openpyxl
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import readgaze
from readgaze import ReadgazeError

from helpers import notes, plain, write

CLEAN = """\
reader,text,duration,x,word_index,word
007,Müller,210,100.5,1,“Süße
NA,null,1250,1200.25,1,café
true,null,90,,2,naïve
"""
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SPELLINGS = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1250", "1.250").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1250", '"1,250"').replace("1200.25", '"1,200.25"'),
    "thousands spaces": EUROPEAN.replace("1250", "1\u00a0250"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a title": "Spring study\nExported by,the lab\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\nNA", "\n\n,,,,,\n  \nNA") + "\n\n",
    "capitals and spaces": CLEAN.replace("reader,text,duration,x,word_index", "Reader , TEXT,Duration,X,Word Index"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "a dot for missing": CLEAN.replace(",,", ",.,"),
    "all quoted": "\n".join(",".join(f'"{cell}"' for cell in row.split(",")) for row in CLEAN.splitlines()),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "a row of totals": CLEAN + "Total,,1550,,,\n",
}


@pytest.fixture
def clean(tmp_path):
    return readgaze.import_study(write(tmp_path, "clean.csv", CLEAN))


def assert_same(study, clean):
    assert_frame_equal(study.fixations, clean.fixations)
    assert_frame_equal(study.words, clean.words)


def test_ids_stay_what_they_are(clean):
    rows = clean.fixations.select("reader", "text", "duration", "x").rows()
    assert rows == [("007", "Müller", 210, 100.5), ("NA", "null", 1250, 1200.25), ("true", "null", 90, None)]
    assert clean.words["word"].to_list() == ["“Süße", "café", "naïve"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_give_the_clean_result(spelling, clean, tmp_path):
    assert_same(readgaze.import_study(write(tmp_path, "f.csv", SPELLINGS[spelling])), clean)


@pytest.mark.parametrize("spelling", ["tabs", "thousands points", "empty rows", "all quoted", "Windows line ends"])
def test_a_file_read_in_pieces_gives_the_same(spelling, clean, tmp_path, monkeypatch):
    monkeypatch.setattr("readgaze.io.delimited.PIECE", 9)
    assert_same(readgaze.import_study(write(tmp_path, "f.csv", SPELLINGS[spelling])), clean)


def test_a_piece_never_ends_inside_a_cell_and_rows_keep_their_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr("readgaze.io.delimited.PIECE", 5)
    rows = 'reader,text,duration,note\na,t,200,"two\nlines"\n\n\nb,t,210,x\nc,t,soon,y\n'
    with pytest.raises(ReadgazeError, match="row 6: 'soon'"):
        readgaze.import_study(write(tmp_path, "f.csv", rows))


@pytest.mark.parametrize("leak", ["3 MSG 4103170", '"3MSG\t4103170', "3MSG\t4103170", "3\nMSG\t4103170"])
def test_a_leaked_log_message_gives_both_variables_back(leak, tmp_path):
    cell = f"{leak} !V TRIAL_VAR PARTICIPANT_ALCOHOL_TODAY n" + '"' * leak.startswith('"')
    rows = f"reader\tduration\tREADING_ID\tALCOHOL_TODAY\na\t200\t1\ty\na\t210\t{cell}\tUNDEFINEDnull\n"
    study = readgaze.import_study(write(tmp_path, "f.xls", rows, "utf-16"), column={"text": "READING_ID"})
    assert study.trials.select("text", "ALCOHOL_TODAY").rows() == [("1", "y"), ("3", "n")]
    assert "removed log messages from 1 cell of READING_ID" in notes(study)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(encoding, clean, tmp_path):
    assert_same(readgaze.import_study(write(tmp_path, "f.xls", CLEAN, encoding)), clean)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_formats(ending, zipped, clean, tmp_path):
    path = tmp_path / f"f [1].{ending}"
    frame = pl.read_csv(CLEAN.encode(), schema_overrides={"reader": pl.String})
    getattr(frame, {"xlsx": "write_excel"}.get(ending, f"write_{ending}"))(path)
    if zipped:
        path.write_bytes(gzip.compress(path.read_bytes()))
    assert_same(readgaze.import_study(path), clean)


@pytest.mark.parametrize("word", ["didn\x92t", "€5", "\ufffd", "読む", "שלום"])
def test_utf8_is_never_taken_for_a_code_page(word, tmp_path):
    rows = "reader,text,duration\n" + f"r,{word},200\n" * 50
    assert readgaze.import_study(write(tmp_path, "f.csv", rows)).trials["text"].to_list() == [word]


def test_a_pandas_frame_with_an_index_and_float_ids():
    frame = pd.DataFrame({"reader": [7.0, 7.0], "text": ["a", "a"], "duration": [200, 210], "word_index": [1, None]})
    study = readgaze.import_study(frame.set_index("reader"))
    assert study.fixations.select("reader", "word_index").rows() == [("7", 1), ("7", None)]


def test_bare_quotation_marks_swallow_no_rows(tmp_path):
    rows = [f"r\tt\t200\t{at}\t{word}\n" for at, word in enumerate(['"Stop', "right", 'there,"', "she", "said"], 1)]
    study = readgaze.import_study(
        write(tmp_path, "f.txt", "reader\ttext\tduration\tword_index\tword\n" + "".join(rows))
    )
    assert study.words["word"].to_list() == ['"Stop', "right", 'there,"', "she", "said"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1250", "long"), r"f.csv, row 3: 'long' in duration is not a number"),
        ("Title\n\n" + CLEAN.replace("1250", "inf"), r"row 5: 'inf'"),
        (CLEAN.replace("1250", "-4"), "row 3: the duration is negative"),
        (CLEAN.replace(",café", ",café,extra"), "row 3 cannot be read .it has 7 cells"),
        (CLEAN[:-12], "row 4: the last row .* cut off"),
        ('reader,text,duration\nr,t,200\nr,t,"1,250"\n', "row 3: '1,250'.*thousands separator"),
        ("reader,text,duration,duration\nr,t,1,2\n", "two different columns named 'duration'"),
        ("reader,text,duration\n", "no rows of data"),
        ("", "is empty"),
    ],
)
def test_bad_input_names_the_place_and_writes_nothing(content, message, tmp_path):
    with pytest.raises(ReadgazeError, match=message):
        readgaze.import_study(write(tmp_path, "f.csv", content), output=tmp_path / "study")
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize("start", [b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\x89PNG"])
def test_broken_binary_files(start, tmp_path):
    (tmp_path / "f").write_bytes(start + bytes(range(256)))
    with pytest.raises(ReadgazeError, match=r"/f\b"):
        readgaze.import_study(tmp_path / "f")


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("readgaze.io.decoding.MAX_BYTES", 10_000)
    (tmp_path / "f.gz").write_bytes(gzip.compress(CLEAN.encode() * 1_000))
    with pytest.raises(ReadgazeError, match="several files"):
        readgaze.import_study(tmp_path / "f.gz")


def test_dropped_rows_are_counted(tmp_path):
    study = readgaze.import_study(write(tmp_path, "f.csv", CLEAN + ",null,200,,,\nNA,null,,,,\nNA,null,0,,,\n"))
    assert study.fixations.height == 3
    assert "dropped 1 row with an empty reader cell (row 5)" in notes(study)
    assert "dropped 2 rows with no duration (row 6, 7)" in notes(study)


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "parquet", "xlsx"])
def test_exports_import_again_unchanged(ending, tmp_path):
    study = readgaze.import_study(plain(["007", "=1+1", "-x", "{=A1}"]))
    readgaze.export(study, "fixations", output=tmp_path / f"f.{ending}")
    assert_frame_equal(readgaze.import_study(tmp_path / f"f.{ending}").fixations, study.fixations)


def test_text_never_becomes_a_formula(tmp_path):
    study = readgaze.import_study(plain(["=1+1", "@SUM(A1)", "{=A1}", "-zeiten"], ["https://example.org"]))
    readgaze.export(study, "trials", output=tmp_path / "t.xlsx")
    readgaze.export(study, "trials", output=tmp_path / "t.csv")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_rows() for cell in row]
    assert "=1+1" in [cell.value for cell in cells]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert set(pl.read_csv(tmp_path / "t.csv")["reader"]) == {"'=1+1", "'@SUM(A1)", "{=A1}", "-zeiten"}
