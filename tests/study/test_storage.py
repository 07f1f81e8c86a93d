import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.svm import SVC

import readgaze
from readgaze import ReadgazeError
from readgaze.materials.complexity.trained import load_complexity

from helpers import plain

STORED = Path(__file__).parents[1] / "stored"


def test_a_saved_study_opens_whole(study, tmp_path):
    study.save(tmp_path / "study")
    again = readgaze.load_study(tmp_path / "study")
    for table in ("fixations", "words", "trials", "responses"):
        assert_frame_equal(getattr(again, table), getattr(study, table))
    assert (again.language, again.steps) == (study.language, study.steps)


def test_version_1_study_and_model_still_open_and_predict_the_same():
    study = readgaze.load_study(STORED / "study-v1")
    assert study.summary()["reader"] == 6
    assert study.responses.columns == ["reader", "text", "question", "score", "correct"]
    expected = pl.read_csv(STORED / "predictions-v1.csv")
    assert_frame_equal(
        readgaze.predict(STORED / "model-v1", study).select(expected.columns),
        expected,
        abs_tol=1e-6,
        check_dtypes=False,
    )


def test_version_2_studies_still_open_whole():
    recorded, by_word = (readgaze.load_study(STORED / name) for name in ("study-v2", "study-v2-words"))
    assert (recorded.fixations.height, recorded.saccades.height, recorded.blinks.height) == (4, 3, 1)
    assert recorded.screen == {"width": 1024, "height": 768, "pixels_per_degree": 40}
    assert recorded.fixations["line"].to_list() == [1] * 4
    for study in (recorded, by_word):
        assert readgaze.measures(study)["total_duration"].to_list() == [200, 400, 0, 200]


@pytest.mark.parametrize("version", ["v1-conditions", "v2", "v4", "v5"])
def test_stored_models_predict_the_same_for_an_annotated_study_with_a_new_text(version):
    found = readgaze.predict(STORED / f"model-{version}", STORED / "study-v2-annotated")
    expected = pl.read_csv(STORED / f"predictions-{version}.csv")
    assert not found["known_text"].all()
    assert_frame_equal(found.select(expected.columns), expected, abs_tol=1e-6, check_dtypes=False)


@pytest.mark.parametrize("model", ["weighted-subnets", "beyelstm", "duan-lr"])
def test_stored_published_models_predict_the_same(model):
    study = readgaze.load_study(STORED / "study-v2-annotated")
    study = replace(study, words=study.words.with_columns(target=pl.col("word_index") == 4))
    expected = pl.read_csv(STORED / "predictions-v3.csv").filter(model=model).drop("model")
    found = readgaze.predict(STORED / f"model-v3-{model}", study).select(expected.columns)
    assert_frame_equal(found, expected, abs_tol=1e-6, check_dtypes=False)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_users_estimator_saved_with_an_older_scikit_learn_predicts_the_same():
    """The stored pipeline has an imputer, a logistic regression, a random forest and gradient boosting."""
    expected = pl.read_csv(STORED / "predictions-v4-sklearn-1.7.csv")
    predictions = readgaze.predict(STORED / "model-v4-sklearn-1.7", STORED / "study-v2-annotated", code=SVC())
    assert_frame_equal(predictions.select(expected.columns), expected, abs_tol=1e-6)


def test_a_stored_model_still_recognises_its_training_recordings():
    predictions = readgaze.predict(STORED / "model-v5", STORED / "study-v2-annotated")
    statuses = dict(predictions.select("reader", "reader_status").iter_rows())
    assert statuses == {f"s00{number}": "training recording" for number in range(1, 6)} | {"s006": "new"}


def test_a_later_format_asks_for_an_upgrade(study, tmp_path):
    study.save(tmp_path)
    manifest = json.loads((tmp_path / "study.json").read_text(encoding="utf-8"))
    (tmp_path / "study.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(ReadgazeError, match=r"version 99.*Upgrade"):
        readgaze.load_study(tmp_path)


@pytest.mark.parametrize("name", ["study.json", "words.parquet"])
def test_damage_is_named(study, tmp_path, name):
    study.save(tmp_path)
    (tmp_path / name).write_bytes(b"{ broken")
    with pytest.raises(ReadgazeError, match="damaged"):
        readgaze.load_study(tmp_path)


def test_importing_again_replaces_the_study_and_keeps_other_files(tmp_path):
    readgaze.import_study(plain(), responses=pl.DataFrame({"reader": ["r1"], "age": [9]}), output=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    readgaze.import_study(plain(["x"]), output=tmp_path)
    again = readgaze.load_study(tmp_path)
    assert again.trials["reader"].unique().to_list() == ["x"]
    assert again.responses.is_empty()
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_inputs_and_other_peoples_files_are_never_overwritten(tmp_path):
    source = tmp_path / "fixations.parquet"
    plain().write_parquet(source)
    before = source.read_bytes()
    with pytest.raises(ReadgazeError, match="is an input"):
        readgaze.import_study(source, output=tmp_path)
    with pytest.raises(ReadgazeError, match="not readgaze's"):
        readgaze.import_study(plain(), output=tmp_path)
    assert source.read_bytes() == before
    assert list(tmp_path.iterdir()) == [source]


def test_an_export_cannot_replace_a_table_of_its_study(tmp_path):
    readgaze.import_study(plain(), output=tmp_path)
    with pytest.raises(ReadgazeError, match="is an input"):
        readgaze.export(tmp_path, "words", output=tmp_path / "fixations.parquet")
    readgaze.measures(tmp_path, output=tmp_path / "measures.parquet")
    assert readgaze.measures(tmp_path, output=tmp_path / "measures.parquet").height == 12


def test_a_failed_write_leaves_the_old_study(study, tmp_path, monkeypatch):
    readgaze.import_study(plain(), output=tmp_path / "study")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("readgaze.study.study.write_manifest", full_disk)
    for name in ("study", "new"):
        with pytest.raises(ReadgazeError, match="No space left"):
            study.save(tmp_path / name)
    assert readgaze.load_study(tmp_path / "study").fixations.height == 12
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_no_later_output_replaces_a_file_that_the_study_came_from(tmp_path):
    plain().write_csv(tmp_path / "raw.csv")
    readgaze.import_study(tmp_path / "raw.csv", output=tmp_path / "study")
    with pytest.raises(ReadgazeError, match="is an input"):
        readgaze.measures(tmp_path / "study", output=tmp_path / "raw.csv")


def flip_bit(path, position):
    content = bytearray(path.read_bytes())
    content[position // 8] ^= 1 << position % 8
    path.write_bytes(content)


@pytest.mark.parametrize("pattern", ["*.json", "*.[ps]*"])
@pytest.mark.parametrize(
    ("name", "load"),
    [("study-v1", readgaze.load_study), ("model-v4", readgaze.load_model), ("complexity-v1", load_complexity)],
)
def test_no_flipped_bit_loads_as_other_data(tmp_path, name, load, pattern):
    load(STORED / name).save(tmp_path)
    rng, paths = random.Random(0), sorted(tmp_path.glob(pattern))
    for _ in range(100):
        path = rng.choice(paths)
        original, position = path.read_bytes(), rng.randrange(8 * path.stat().st_size)
        flip_bit(path, position)
        try:
            load(tmp_path)
        except ReadgazeError:
            pass
        else:  # as when 1e-05 becomes 1E-05
            assert json.loads(path.read_bytes()) == json.loads(original)
        path.write_bytes(original)
    load(tmp_path)


def test_a_table_of_another_study_is_refused_and_other_line_endings_are_not(tmp_path):
    for reader in ("first", "second"):
        readgaze.import_study(plain([reader]), output=tmp_path / reader)
    manifest = tmp_path / "first" / "study.json"
    manifest.write_text(manifest.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    readgaze.load_study(tmp_path / "first")
    shutil.copy(tmp_path / "second" / "fixations.parquet", tmp_path / "first")
    with pytest.raises(ReadgazeError, match=r"fixations\.parquet does not match its checksum"):
        readgaze.load_study(tmp_path / "first")


def test_an_export_cannot_replace_a_table_of_another_study(tmp_path):
    readgaze.import_study(plain(), output=tmp_path)
    with pytest.raises(ReadgazeError, match=r"belongs to study\.json"):
        readgaze.export(readgaze.import_study(plain(["x"])), "trials", output=tmp_path / "trials.parquet")


def create_project(directory):
    (directory / "data").mkdir(parents=True)
    plain().write_csv(directory / "data" / "raw.csv")
    readgaze.import_study(directory / "data" / "raw.csv", output=directory / "study")
    return directory


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("is_edited", [False, True])
def test_inputs_stay_protected_in_a_moved_or_copied_project(tmp_path, relocate, is_edited):
    project = Path(relocate(create_project(tmp_path / "first"), tmp_path / "second"))
    if is_edited:
        plain(["x"]).write_csv(project / "data" / "raw.csv")
    readgaze.clean(project / "study", output=project / "derived" / "cleaned")
    project = Path(relocate(project, tmp_path / "third"))
    for study in (project / "study", project / "derived" / "cleaned"):
        with pytest.raises(ReadgazeError, match="is an input"):
            readgaze.measures(study, output=project / "data" / "raw.csv")
        readgaze.measures(study, output=project / "raw.csv")


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_inputs_of_a_study_with_only_absolute_paths_stay_protected(tmp_path, relocate):
    manifest_path = create_project(tmp_path / "first") / "study" / "study.json"
    manifest = json.loads(manifest_path.read_text(encoding="utf-8"))
    del manifest["sha256"], manifest["manifest_sha256"], manifest["relative_paths"]
    del manifest["steps"][0]["fingerprints"]
    manifest_path.write_text(json.dumps(manifest))
    project = Path(relocate(tmp_path / "first", tmp_path / "second"))
    with pytest.raises(ReadgazeError, match="is an input"):
        readgaze.measures(project / "study", output=project / "data" / "raw.csv")


def test_a_renamed_input_stays_protected_and_an_identical_export_can_be_repeated(tmp_path):
    readgaze.export(readgaze.import_study(plain()), "fixations", output=tmp_path / "raw.csv")
    study = readgaze.import_study(tmp_path / "raw.csv")
    for _ in range(2):
        readgaze.export(study, "fixations", output=tmp_path / "exported.csv")
    assert (tmp_path / "exported.csv").read_bytes() == (tmp_path / "raw.csv").read_bytes()
    with pytest.raises(ReadgazeError, match="is an input"):
        readgaze.measures(study, output=(tmp_path / "raw.csv").rename(tmp_path / "renamed.csv"))
