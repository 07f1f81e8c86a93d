import hashlib
import logging
import math
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace

import polars as pl
import pytest
import wordfreq

import readgaze
from readgaze import ReadgazeError
from readgaze.annotation import languages
from readgaze.annotation.cache import by_text
from readgaze.annotation.pipelines import find_pipeline
from readgaze.messages import Notes

from helpers import run, texts, write

WORDNET = (
    "  1 licence\n00000001 06 n 02 owl 0 bird 0 000 | a gloss\n00000002 06 n 02 night 0 evening_time 0 000 | a gloss\n"
)
THESAURI = {
    "data.noun": WORDNET,
    "list.txt": "# a remark; time\nowl;bird (informal)\nnight;the dark\n",
    "list.csv": '"Owl",bird,\r\nnight,nighttime,\r\n',
    "th.dat": "UTF-8\nowl|1\n(noun)|hooter|bird\nnight|1\n(noun)|nighttime|time (generic term)|day (antonym)\n",
}


@pytest.fixture(scope="module")
def english():
    return find_pipeline("en_core_web_md", Notes()).folder


def synonyms(**options):
    words = readgaze.annotate(["The owls love the night."], language="en", features="synonyms", **options)
    return words["more_frequent_synonym"].to_list()


@pytest.mark.network
@pytest.mark.parametrize("name", THESAURI)
def test_a_thesaurus_of_each_format(tmp_path, name):
    file = write(tmp_path, name, THESAURI[name])
    assert synonyms(thesaurus=tmp_path if name == "data.noun" else file) == [0, 1, 0, 0, 0]


@pytest.mark.network
def test_a_file_without_synonyms_gives_no_column_of_zeros(tmp_path):
    with pytest.raises(ReadgazeError, match="lists no synonyms"):
        synonyms(thesaurus=write(tmp_path, "words.txt", "owl\nbird\n"))


def with_thesaurus(monkeypatch, address, sha256=None):
    english = languages.language_of("en")
    source = replace(english.thesaurus, installed="absent", address=address, sha256=sha256)
    monkeypatch.setattr(languages, "_KNOWN", [replace(english, thesaurus=source)])


@pytest.mark.network
@pytest.mark.parametrize("name", ["wordnet.tar.gz", "text.zip", "th.dat"])
def test_a_thesaurus_is_downloaded_once(english, server, monkeypatch, tmp_path, name):
    served = write(server.folder, name, THESAURI["th.dat"])
    if name.endswith(".zip"):
        with zipfile.ZipFile(served, "w") as archive:
            archive.writestr("openthesaurus.txt", THESAURI["list.txt"])
    elif name.endswith(".gz"):
        with tarfile.open(served, "w:gz") as archive:
            archive.add(write(tmp_path, "data.noun", WORDNET), "dict/data.noun")
    with_thesaurus(monkeypatch, f"{server.address}/{name}", hashlib.sha256(served.read_bytes()).hexdigest())
    assert synonyms(pipeline=english) == synonyms(pipeline=english) == [0, 1, 0, 0, 0]
    assert server.asked == [f"/{name}"]


@pytest.mark.network
@pytest.mark.parametrize(("name", "sha256"), [("absent.zip", None), ("page.zip", None), ("page.zip", "0" * 64)])
def test_a_failed_download_says_what_to_do_and_leaves_nothing(english, server, monkeypatch, tmp_path, name, sha256):
    write(server.folder, "page.zip", "<html>Please log in</html>")
    with_thesaurus(monkeypatch, f"{server.address}/{name}", sha256)
    with pytest.raises(ReadgazeError, match=r"apt install wordnet-base.*--thesaurus"):
        synonyms(pipeline=english)
    assert list((tmp_path / "cache/thesauri").iterdir()) == []


@pytest.mark.network
@pytest.mark.slow
def test_offline_a_default_model_leaves_empty_columns_and_a_named_one_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    texts(a="Die Katze schläft.").write_csv(tmp_path / "texts.csv")
    arguments = ["annotate", "texts.csv", "--language", "de", "-o", "words.csv"]
    for more in (["--model", "some/model"], ["--features", "surprisal"]):
        result = run(*arguments, *more, cwd=tmp_path)
        assert (result.returncode, (tmp_path / "words.csv").exists()) == (1, False)
        assert "--model FOLDER" in result.stderr
        assert "Traceback" not in result.stderr
    result = run(*arguments, cwd=tmp_path)
    assert "benjamin/gerpt2" in result.stdout.splitlines()[-2]
    words = pl.read_csv(tmp_path / "words.csv")
    assert words.select("lemma", "surprisal").rows() == [("der", None), ("Katze", None), ("schlafen", None)]


@pytest.mark.network
def test_another_language_gets_length_and_frequency_and_no_other_languages_model(tiny, caplog):
    caplog.set_level(logging.INFO, "readgaze")
    words = readgaze.annotate(["Uglen jager."], language="da")
    assert words.columns == ["text", "page", "word_index", "word", "length", "frequency", "broken_word"]
    assert words["frequency"].to_list() == [wordfreq.zipf_frequency(word, "da") for word in ("uglen", "jager")]
    assert "Give --model for surprisal" in caplog.text
    assert readgaze.annotate(["Uglen jager."], language="da", model=tiny())["surprisal"].min() > 0
    with pytest.raises(ReadgazeError, match="no default language model"):
        readgaze.annotate(["Uglen jager."], language="da", features="surprisal")
    with pytest.raises(ReadgazeError, match="is for 'en'"):
        readgaze.annotate(["Uglen jager."], language="da", pipeline="en_core_web_md")


def test_a_language_without_frequencies_has_none(caplog):
    caplog.set_level(logging.INFO, "readgaze")
    assert readgaze.annotate(["Mae'r dylluan"], language="cy")["frequency"].to_list() == [None, None]
    assert "a language that wordfreq lacks" in caplog.text


def test_a_text_in_another_language_is_noticed(caplog):
    text = "Der alte Leuchtturm steht seit vielen Jahren leer, weil niemand mehr dort wohnen möchte. " * 3
    readgaze.annotate([text], language="de", features="lexical")
    assert not caplog.text
    readgaze.annotate([text], language="en", features="lexical")
    assert "Check --language" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "word,count\nOwls,4\nowls,6\nhunt,990\n",
        "Word\tFREQcount\tCDcount\nowls\t10\t1\nhunt\t990\t1\n",
        "owls 10\nhunt 990\n",
        "word;count\nowls;1.000\nhunt;99.000\n",
        "word,count\nowls,10\nhunt,990\nTotal,1000\n",
        "hunt\t990\nowls\t10\n",
        "word;per million\nowls;10000,0\nhunt;990000,0\n",
        f"word,Zipf-value,count\nowls,7,1\nhunt,{math.log10(0.99e9)},1\n",
    ],
)
def test_the_users_own_frequencies(tmp_path, content):
    listed = write(tmp_path, "list.txt", content)
    words = readgaze.annotate(["“Owls hunt, mice"], language="cy", frequencies=listed)
    assert words["frequency"].to_list() == pytest.approx([7, math.log10(0.99e9), None], abs=1e-5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,frequency\nowls,4.25\n", "row 2: 4.25 in frequency is no count"),
        ("word;frequency\nowls;900\nhunt;2.000\n", "row 3: '2.000' in frequency is unclear"),
        ("word,zipf\nowls,3\nhunt,300\n", "row 3: 300 in zipf is no zipf"),
        ("word,count\nowls,many\n", "row 2: 'many'"),
        ("word,rank\nowls,1\n", "`count`, `per_million` or `zipf`"),
    ],
)
def test_an_unclear_frequency_list_is_refused(tmp_path, content, message):
    with pytest.raises(ReadgazeError, match=message):
        readgaze.annotate(["Owls"], language="cy", frequencies=write(tmp_path, "list.csv", content))


@pytest.mark.network
@pytest.mark.slow
def test_unchanged_texts_load_no_model_and_changed_ones_are_done_anew(tiny, tmp_path):
    model = shutil.copytree(tiny(), tmp_path / "model")
    first = readgaze.annotate({"a": "Owls hunt.", "b": "Mice hide."}, language="en", model=model)
    script = (
        "import readgaze, sys; readgaze.annotate({'a': 'Owls hunt.', 'b': 'Mice hide.'}, language='en',"
        "model='model', output='again.parquet'); print({'torch', 'spacy', 'wordfreq'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "set()\n"
    assert pl.read_parquet(tmp_path / "again.parquet").equals(first)

    changed = readgaze.annotate({"b": "Mice run.", "a": "Owls hunt."}, language="en", model=model)
    assert changed["lemma"].to_list() == ["mouse", "run", "owl", "hunt"]
    assert changed["surprisal"].tail(2).equals(first["surprisal"].head(2))
    shutil.copytree(tiny("cohere"), model, dirs_exist_ok=True)
    assert readgaze.annotate(["Owls hunt."], language="en", model=model)["surprisal"][0] != first["surprisal"][0]


def test_a_damaged_or_unwritable_cache_only_costs_time(tmp_path, monkeypatch):
    def frequencies(cache):
        monkeypatch.setenv("READGAZE_CACHE", os.fspath(cache))
        return readgaze.annotate(["Uglen jager"], language="da")["frequency"].to_list()

    expected = frequencies(tmp_path)
    files = list(tmp_path.glob("**/*.parquet"))
    assert files
    for file in files:
        file.write_bytes(b"broken")
    assert frequencies(tmp_path) == frequencies(write(tmp_path, "file", "")) == expected


def test_many_runs_leave_few_files_and_lose_nothing(tmp_path, monkeypatch):
    def lengths(new):
        done.extend(new["text"].unique())
        return new.select(size=pl.col("word").str.len_chars())

    monkeypatch.setenv("READGAZE_CACHE", str(tmp_path))
    done = []
    tables = [pl.DataFrame({"text": f"t{n}", "word": ["a" * n, "b", "c" * 2 * n]}) for n in range(1, 21)]
    for table in tables:
        by_text("test", (), table, lengths)
    everything = pl.concat(tables)
    assert by_text("test", (), everything, lengths)["size"].to_list() == list(map(len, everything["word"]))
    assert len(done) == 20
    assert len(list(tmp_path.glob("**/*.parquet"))) <= 4
