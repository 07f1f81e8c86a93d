import shutil
import subprocess
from dataclasses import replace

import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError
from readgaze.io.corpora import CORPORA

from helpers import DATA, needs_data, numbered, report, run

FIXATIONS, TRIALS, LABELS = "18sat_fixfinal.csv", "18sat_trialfinal.csv", "18sat_labels.csv"


def blob_id(path):
    return subprocess.check_output(["git", "hash-object", "--no-filters", path], text=True).strip()


@pytest.fixture
def corpus(server, monkeypatch):
    """Made-up files in the layout of SB-SAT's, in place of the real ones."""
    screens = [("reading", 1, -99), ("question", 2, 2), ("question", 3, 1)]
    fixations = pl.concat(
        report(numbered("Owls hunt by night"), reader, "owls", trial, type=kind, answer=answer, correct_answer=key)
        for reader in ("m1", "m2")
        for trial, (kind, answer, key) in enumerate(screens, 1)
    ).rename({"text": "book_name"})
    fixations.with_columns(book=1).write_csv(server.folder / FIXATIONS)
    fixations.select(pl.exclude("^CURRENT.*$")).unique(maintain_order=True).write_csv(server.folder / TRIALS)
    pl.DataFrame({"subj": ["m1", "m2"], "book": "owls", "acc": 0.5, "native": [0, 1]}).write_csv(server.folder / LABELS)
    ids = {path.name: blob_id(path) for path in server.folder.iterdir()}
    changes = {"address": server.address, "recordings": {FIXATIONS: ids.pop(FIXATIONS)}, "responses": ids}
    monkeypatch.setitem(CORPORA, "sbsat", replace(CORPORA["sbsat"], **changes))


def test_the_files_are_downloaded_once_and_imported_without_question_screens(server, corpus, tmp_path):
    readgaze.fetch("SBSAT", output=tmp_path / "study")
    study = readgaze.fetch("sbsat")
    assert sorted(server.asked) == sorted(f"/{name}" for name in (FIXATIONS, TRIALS, LABELS))
    assert readgaze.load_study(tmp_path / "study").fixations.height == 8
    assert study.responses.select("reader", "score", "native").rows() == [("m1", 1, 0), ("m2", 1, 1)]


def test_a_changed_file_is_refused_and_leaves_nothing(server, corpus, tmp_path):
    with (server.folder / FIXATIONS).open("a") as file:
        file.write("\n")
    with pytest.raises(ReadgazeError, match="checksum"):
        readgaze.fetch("sbsat", output=tmp_path / "study")
    assert not (tmp_path / "study").exists()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


@pytest.mark.slow
def test_a_damaged_copy_is_downloaded_again(server, corpus, tmp_path):
    readgaze.fetch("sbsat")
    (tmp_path / "cache" / "sbsat" / LABELS).write_text("subj\n")
    assert "native" in readgaze.fetch("sbsat").responses.columns


@pytest.mark.slow
def test_a_missing_file_gets_one_line(server, tmp_path):
    result = run("fetch", "sbsat", "--mirror", server.address, "-o", tmp_path / "study")
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: Cannot download {server.address}/{FIXATIONS}: File not found.")


@pytest.mark.slow
@needs_data
def test_the_authors_labels_and_trial_report_pass_their_pinned_checksums(server, monkeypatch):
    original = DATA / "sbsat" / "original"
    for name in (TRIALS, LABELS):
        shutil.copy(original / name, server.folder)
    shutil.copy(original / "18sat_fixfinal_excerpt.csv", server.folder / FIXATIONS)
    excerpt = {FIXATIONS: blob_id(server.folder / FIXATIONS)}
    monkeypatch.setitem(CORPORA, "sbsat", replace(CORPORA["sbsat"], recordings=excerpt))
    study = readgaze.fetch("sbsat", mirror=server.address)
    assert study.fixations.height == 112
    assert study.responses.filter(reader="msd001", text="dickens").select("score", "acc").rows() == [(3, 0.6)]


def test_sentence_pairs_come_as_one_table_without_the_unchanged_ones(server, monkeypatch, tmp_path):
    header = "production_id\tlevel\tchanged\tsplit\tsentence_text_from\tsentence_text_to\n"
    files = {
        "a.tsv": header + '1\tORI->NAT\tS\tN\t"Ele é árduo", disse.\tÉ "duro.\n1\tORI->NAT\tN\tN\tSim.\tSim.\n',
        "b.tsv": header + "2\tNAT->STR\tS\tS\t-- Vem e fica.\t-- Vem.\n",
    }
    for name, content in files.items():
        (server.folder / name).write_text(content, "utf-8")
    blob_ids = {name: blob_id(server.folder / name) for name in files}
    monkeypatch.setitem(CORPORA, "porsimplessent", replace(CORPORA["porsimplessent"], files=blob_ids))
    (server.folder / "b.tsv").write_text(files["b.tsv"].replace("fica", "foge"), "utf-8")
    with pytest.raises(ReadgazeError, match="checksum"):
        readgaze.fetch("porsimplessent", mirror=server.address)
    (server.folder / "b.tsv").write_text(files["b.tsv"], "utf-8")
    readgaze.fetch("PorSimplesSent", mirror=server.address, output=tmp_path / "pairs.csv")
    assert pl.read_csv(tmp_path / "pairs.csv").to_dict(as_series=False) == {
        "article": [1, 2],
        "complex": ['"Ele é árduo", disse.', "-- Vem e fica."],
        "simple": ['É "duro.', "-- Vem."],
    }
