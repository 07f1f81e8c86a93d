import polars as pl
import pytest
from wordfreq import zipf_frequency

import readgaze


def annotate_frequencies(text, language="en", **options):
    return readgaze.annotate([text], language=language, features="lexical", **options)["frequency"].to_list()


def test_a_compound_is_rarer_than_its_parts_and_than_a_common_word():
    compounds = "by-and-by to-and-fro and/or him—and it--the so…and 1/2 10–12 12:30 R&D one\u2011to\u2011one"
    assert all(2 < zipf <= 3.5 for zipf in annotate_frequencies(compounds))
    assert annotate_frequencies("barn-owl") == [
        pytest.approx(1 + 0.6 * (zipf_frequency("barn-owl", "en") - 1), abs=0.01)
    ]
    assert annotate_frequencies("barn-qxzvk") == [0]


@pytest.mark.parametrize(
    ("language", "text"),
    [("en", "house “house,” don't o'clock U.S. 1990 12 3.14 007"), ("fr", "l'homme"), ("pt", "fazê-lo d'água")],
)
def test_other_words_keep_the_value_of_wordfreq(language, text):
    expected = [zipf_frequency(word, language) for word in text.split()]
    assert annotate_frequencies(text, language) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(
    ("language", "numbers", "words", "uneven"),
    [("en", "100 1,000 1000 10,000", "thousand", "13,579"), ("de", "100 1.000 1000 10.000", "tausend", "13.579")],
)
def test_a_round_number_is_about_as_frequent_as_a_number_word(language, numbers, words, uneven):
    assert annotate_frequencies(numbers, language) == pytest.approx([zipf_frequency(words, language)] * 4, abs=1)
    assert annotate_frequencies(uneven, language)[0] < 2


def test_a_suffix_does_not_make_a_number_rarer():
    twentieth, twenty_first = annotate_frequencies("19th 21st")
    assert twenty_first == pytest.approx(twentieth, abs=0.3)


@pytest.mark.parametrize("uses_own_list", [False, True])
def test_typography_does_not_change_a_frequency(uses_own_list):
    own_list = pl.DataFrame({"word": ["l‘homme", "cafe\u0301", "fin"], "zipf": [5.0, 4.0, 3.0]})
    options = {"frequencies": own_list} if uses_own_list else {}
    expected = annotate_frequencies("l'homme l'homme l'homme café fin", "fr", **options)
    assert min(expected) >= 3
    assert annotate_frequencies("l’homme l´homme l`homme cafe\u0301 ﬁn", "fr", **options) == expected


def test_revision_1_has_the_values_of_wordfreq():
    text = "by-and-by 10,000 don´t"
    assert annotate_frequencies(text, revision=1) == [zipf_frequency(word, "en") for word in text.split()]
