"""Stored cleaned studies. Both fixtures come from one simulated trial, cleaned under format 2 and under format 3.

Its fixations were on words 1, 1 (merged), 2 (too long), 3, 4 and 3 (both next to a blink), and 6.
"""

from pathlib import Path

from polars.testing import assert_frame_equal

import readgaze

STORED = Path(__file__).parents[1] / "stored"


def test_a_version_3_study_opens_with_its_removed_fixations(tmp_path, caplog):
    study = readgaze.load_study(STORED / "study-v3-cleaned")
    assert study.fixations["duration"].to_list() == [250, 210, 240]
    assert study.removed_fixations["removal_reason"].to_list() == ["merged", "long", "blink", "blink"]
    measures = readgaze.measures(study)
    assert measures["skipped"].to_list() == [0, None, 0, None, 1, 0]
    assert measures["total_duration"].to_list() == [250, None, None, None, 0, 240]
    assert measures["any_blink"].to_list() == [0, 0, 1, 1, 0, 0]
    study.save(tmp_path / "copy")
    assert_frame_equal(readgaze.load_study(tmp_path / "copy").removed_fixations, study.removed_fixations)
    assert "format 2" not in caplog.text


def test_a_study_cleaned_under_version_2_reports_no_skips(tmp_path, caplog):
    study = readgaze.load_study(STORED / "study-v2-cleaned")
    assert study.fixations["duration"].to_list() == [250, 210, 240]
    assert "cleaned under study format 2" in caplog.text
    readgaze.clean(study, output=tmp_path / "again")
    for source in (study, tmp_path / "again"):
        measures = readgaze.measures(source)
        assert measures["skipped"].to_list() == [0, None, 0, None, None, 0]
        assert measures["any_blink"].null_count() == 6
        assert readgaze.measures(source, by="trial")["mean_skipped"].item() is None
