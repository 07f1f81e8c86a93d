import polars as pl
import pytest

import readgaze
from readgaze.text.sentences import sentence_numbers
from readgaze.text.spacing import find_attached_words, join_attached_words

CHARACTER_WIDTH = 12


def reconstruct_text(words, language="en"):
    return " ".join(join_attached_words(words, find_attached_words(words, language))[0]["word"])


def build_boxes(marked_text, padding=0):
    """Return a row per token of `marked_text`, in which | separates two rows that have no space between them."""
    rows, left = [], 0
    for word in marked_text.split():
        for token in word.split("|"):
            rows.append((token, left, left + CHARACTER_WIDTH * len(token)))
            left = rows[-1][2]
        rows[-1] = (*rows[-1][:2], left + padding)
        left += CHARACTER_WIDTH
    words = pl.DataFrame(rows, ["word", "left", "right"], orient="row")
    return words.with_columns(text=pl.lit("t"), page=1, top=0, bottom=30)


@pytest.mark.parametrize(
    ("language", "marked_text"),
    [
        ("en", "She said|, “|I do|n’t know|.|” Then (|sadly|) he left - fast|!"),
        ("en", 'He said "|no|"|, and "|yes|" for $|5|, or 3|%|.'),
        ("en", "\"Well|, no|\" said the owl|'|s mate|'s son"),
        ("en", "He said '|hi there|' ... and ‘|bye|’"),
        ("en", "The boys|' hats"),
        ("de", "Er sagte|: „|Hallo|“ und »|Tschüss|«|, zu 5 %|."),
        ("fr", "Il dit : « Bonjour »|, non ?"),
        ("es", "Dijo|: ¿|Qué|? ¡|Sí|!"),
    ],
)
def test_punctuation_attaches_with_and_without_boxes(language, marked_text):
    with_gaps, without_gaps = build_boxes(marked_text), build_boxes(marked_text, padding=CHARACTER_WIDTH)
    right_to_left = with_gaps.with_columns(left=-pl.col("right"), right=-pl.col("left"))
    for words in (with_gaps, without_gaps, right_to_left, with_gaps.select("text", "word")):
        assert reconstruct_text(words, language) == marked_text.replace("|", "")


def test_boxes_with_gaps_override_the_orthography():
    marked_text = "It is a well|-|known fact , and they knew it—|or so we think"
    assert reconstruct_text(build_boxes(marked_text)) == marked_text.replace("|", "")


def test_words_whose_boxes_touch_stay_apart():
    assert (
        reconstruct_text(build_boxes("It was a wet|day,|and we all stayed in"))
        == "It was a wet day, and we all stayed in"
    )


def test_nothing_attaches_across_texts():
    words = pl.DataFrame({"text": ["a", "a", "b", "b"], "word": ["Owls", "(", ",", "hunt"]})
    assert not find_attached_words(words).any()


@pytest.mark.parametrize("with_parser", [False, pytest.param(True, marks=pytest.mark.network)])
def test_a_punctuation_row_belongs_to_the_sentence_of_its_word(with_parser):
    text = 'Mr . Smith said , " Go home . " ( We went . ) " Good , " he said .'
    if with_parser:
        numbers = readgaze.annotate([text], language="en", features="syntax")["sentence"]
    else:
        numbers = sentence_numbers(pl.DataFrame({"text": "t", "word": text.split()}))
    assert numbers.to_list() == [1] * 10 + [2] * 5 + [3] * 7
