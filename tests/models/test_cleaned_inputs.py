"""What models get from a cleaned study."""

import polars as pl
import pytest

import readgaze
from readgaze.models.features import FEATURES, describe

from helpers import texts, value


def test_a_dropped_fixation_is_no_skip_and_no_saccade():
    fixations = pl.DataFrame({"reader": "r", "text": "t", "word_index": [1, 2, 3, 4], "duration": [200, 900, 210, 220]})
    cleaned = readgaze.clean(readgaze.import_study(fixations, texts=texts(t="Owls hunt very well.")))
    features = dict(zip(FEATURES, describe(cleaned, None).features[0], strict=True))
    assert [features[name] for name in ("skip_rate", "forward_words", "rereading")] == pytest.approx([0, 0, 0])


@pytest.mark.slow
def test_a_cleaned_study_is_evaluated(study):
    cleaned = readgaze.clean(study, max_duration=450)
    assert value(readgaze.evaluate(cleaned, "score", above="text-median", split="new-reader"), "new-reader") > 0.65
