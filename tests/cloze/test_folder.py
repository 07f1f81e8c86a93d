import hashlib
import shutil
import sqlite3
from contextlib import closing
from string import Formatter

import polars as pl
import pytest

import readgaze
from readgaze.cloze.server.folder import Folder
from readgaze.cloze.server.links import parse_link
from readgaze.cloze.server.settings import Question
from readgaze.cloze.server.wording import wording

from cloze_studies import TEXTS, Participant, Server, make_study
from helpers import ROOT

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("paragraphs = 5", "paragraph = 5", "paragraph is no setting. Did you mean paragraphs?"),
        ("paragraphs = 5", "paragraphs = 0", "paragraphs: Input should be greater than or equal to 1"),
        ('contact = ""', "contact = “me”", r"line 7.*straight quotes"),
        ('return_url = ""', 'return_url = "javascript:alert(1)"', "return_url: it must be an address"),
        ("personal = true", "personal = true\nhold_minutes = 3", "hold_minutes stands below a line in"),
        ('name = "gender"', 'name = "Age"', "the name 'Age' is taken"),
        ('name = "gender"', 'name = "response"', "the name 'response' is taken"),
        ('kind = "text"', 'kind = "choice"', "question 4: kind"),
        ('label = "Age"', "", "question 1 label is missing"),
        ('return_url = ""', 'return_url = "https://example.org/{CODE}"', "{CODE} would not be filled in"),
        ('\nlanguage = "en"', '\nlanguage = "English"', "not a language code"),
        ("min = 5", "options = 5", "question 1 options is no setting. There are: name, label, kind, choices"),
        ('id_parameters = ["PROLIFIC_PID", "id"]', "require_id = true", "id_parameters is empty"),
        ("format_version = 1", "format_version = 2", "Upgrade readgaze"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, old, new, message):
    settings = make_study(tmp_path) / "settings.toml"
    settings.write_text(settings.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(readgaze.ReadgazeError, match=f"settings.toml.*{message}"):
        readgaze.cloze_serve(tmp_path, port=0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_by_a_windows_editor_mean_the_same(tmp_path, encoding):
    clean = Folder.open(make_study(tmp_path, language="pt"))
    consent = clean.consent()
    for path in (tmp_path / "settings.toml", tmp_path / "consent.txt"):
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert Folder.open(tmp_path) == clean and clean.consent() == consent


@pytest.mark.parametrize(
    ("kind", "personal"),
    [
        ({}, True),
        ({"kind": "number"}, True),
        ({"kind": "number", "max": 24}, False),
        ({"kind": "choice", "choices": ["a"]}, False),
    ],
)
def test_what_could_hold_contact_details_is_personal_without_being_marked(kind, personal):
    assert Question(name="q", label="?", **kind).is_personal == personal
    assert Question(name="q", label="?", personal=not personal, **kind).is_personal != personal


def test_an_unquoted_code_keeps_its_spelling(tmp_path):
    path = make_study(tmp_path, hold_minutes=2.5) / "settings.toml"
    path.write_text(path.read_text("utf-8").replace('completion_code = ""', "completion_code = 123E45"), "utf-8")
    settings = Folder.open(tmp_path).settings
    assert (settings.completion_code, settings.hold_minutes) == ("123E45", 2.5)


def test_a_site_name_with_decomposed_accents_matches_its_link(tmp_path):
    settings = Folder.open(make_study(tmp_path, site="Sa\u0303o Paulo")).settings
    assert parse_link({"site": "Sa\u0303o Paulo"}, settings).site == "Sa\u0303o Paulo"


def test_spellings_of_a_genre_are_one_genre(tmp_path):
    make_study(tmp_path, TEXTS.with_columns(genre=pl.Series(["story", "Story.", "ｓｔｏｒｙ", "1.1", "11", "STORY"])))
    genres = pl.read_csv(tmp_path / "texts.csv")["genre"].to_list()
    assert genres == ["story", "story", "story", "1.1", "11", "story"]


def test_init_replaces_nothing_and_refuses_texts_with_no_gap(tmp_path):
    with pytest.raises(readgaze.ReadgazeError, match="no responses yet"):
        readgaze.cloze_export(make_study(tmp_path))
    with pytest.raises(readgaze.ReadgazeError, match="would be lost"):
        readgaze.cloze_init(TEXTS, language="en", output=tmp_path)
    with pytest.raises(readgaze.ReadgazeError, match="Text b has no word to guess"):
        readgaze.cloze_init({"a": "Two words", "b": "— One"}, language="en", output=tmp_path / "new")


@pytest.mark.parametrize("language", ["de", "pt"])
def test_each_language_has_all_the_wording(language):
    def shape(words):
        return {
            key: shape(value)
            if isinstance(value, dict)
            else {part[1] for part in Formatter().parse(str(value))} - {None}
            for key, value in words.items()
        }

    assert shape(wording(language)) == shape(wording("en"))


def assert_stored_exports_match(folder, version):
    for name, personal in (("responses", False), ("personal", True)):
        readgaze.cloze_export(folder, personal=personal, output=folder.parent / "actual.csv")
        expected = pl.read_csv(STORED / f"cloze-v{version}-{name}.csv")
        assert pl.read_csv(folder.parent / "actual.csv").select(expected.columns).equals(expected)


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_study_opens_whole_and_goes_on(tmp_path, version):
    folder = shutil.copytree(STORED / f"cloze-v{version}", tmp_path / "study")
    assert_stored_exports_match(folder, version)
    with Server(folder) as server:
        assert_stored_exports_match(folder, version)  # after the migration
        assert Participant(server, "site=panel&id=SIMULATED-2").page().status_code == 409
        returning = Participant(server, "site=panel&id=simulated-2&SESSION_ID=0123456789abcdef")
        returning.page()
        assert (returning.position()["place"], returning.position()["word"]) == (2, 2) and returning.finish()
    with pytest.raises(readgaze.ReadgazeError, match="is an input"):
        readgaze.cloze_export(folder, output=folder / "texts.csv")


@pytest.mark.slow
def test_the_cookies_of_format_1_resume_unfinished_participations_only(tmp_path):
    folder = shutil.copytree(STORED / "cloze-v1", tmp_path / "study")
    tokens = {"P0fd7220ee592": "a" * 64, "P15c3527a199e": "b" * 64, "P3d9649eeaf3e": "c" * 64}
    with closing(sqlite3.connect(folder / "responses.sqlite")) as db, db:
        rows = [(hashlib.sha256(token.encode()).hexdigest(), participant) for participant, token in tokens.items()]
        db.executemany("UPDATE browsers SET token = ? WHERE participant = ?", rows)
    with Server(folder) as server:
        tabs = [Participant(server, link) for link in ("site=campus", "site=panel&id=simulated-2", "site=campus")]
        for tab, token in zip(tabs, tokens.values(), strict=True):
            tab.web.cookies.set("cloze_5e6a6aad", token, "127.0.0.1")
        finished, with_id, without_id = tabs
        assert "_agree" in finished.page().text
        assert "Paragraph 2 of 5" in with_id.page().text and with_id.finish()
        assert "That was me" in without_id.page().text and "About you" in without_id.request("POST", "resume").text
        assert without_id.describe() and without_id.finish()
    assert readgaze.cloze_export(folder, personal=True).drop_nulls("Completion_Code")["Participant_ID"].to_list() == [
        *tokens
    ]


def test_erasing_in_format_1_names_participants_whose_ids_differ_in_case(tmp_path):
    folder = shutil.copytree(STORED / "cloze-v1", tmp_path / "study")
    with closing(sqlite3.connect(folder / "personal.sqlite")) as db, db:
        db.execute("UPDATE people SET link_id = 'SIMULATED-2' WHERE participant = 'P3d9649eeaf3e'")
    with pytest.raises(readgaze.ReadgazeError, match=r"matches participants P15c3527a199e.*P3d9649eeaf3e"):
        readgaze.cloze_erase(folder, "simulated-2")
    readgaze.cloze_erase(folder, "P15c3527a199e", answers=True)
    assert readgaze.cloze_export(folder, personal=True)["Link_ID"].to_list() == [None, "SIMULATED-2"]


def test_a_later_or_damaged_database_is_refused(tmp_path):
    folder = shutil.copytree(STORED / "cloze-v1", tmp_path / "study")
    (folder / "personal.sqlite").unlink()  # as in a copy for a colleague
    assert readgaze.cloze_export(folder).height and readgaze.cloze_export(folder, personal=True).is_empty()
    with closing(sqlite3.connect(folder / "responses.sqlite")) as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(readgaze.ReadgazeError, match="format version 3"):
        readgaze.cloze_export(folder)
    (folder / "responses.sqlite").write_bytes(b"no database" * 100)
    with pytest.raises(readgaze.ReadgazeError, match="restore a backup"):
        readgaze.cloze_export(folder)
