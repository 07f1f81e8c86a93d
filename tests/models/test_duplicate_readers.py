"""One person under several reader ids."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import readgaze
from readgaze import ReadgazeError
from readgaze.models.duplicate_readers import find_respelled_ids, find_shared_stems

from helpers import with_outcomes

PERSONS = range(24)
CLASSES = "ABCDEF"


def rename_readers(study, names):
    renamed = pl.col("reader").replace(names)
    return replace(study, fixations=study.fixations.with_columns(renamed), trials=study.trials.with_columns(renamed))


@pytest.mark.parametrize(
    "pattern",
    [
        "s{person:03}_day{index}",
        "P{person}{letter}",
        "p{person}s{index}",
        "visit{index}-{person}",
        "{person}.{index}",
        "sub-{person}_ses-{letter}_eye",
        "{name} {letter}",
    ],
)
@pytest.mark.parametrize("value_count", [2, 100])
def test_shared_stems_with_identical_outcomes_are_found(pattern, value_count):
    values = np.random.default_rng(0).integers(0, value_count, len(PERSONS))
    expected = [
        [
            pattern.format(person=person, index=index, letter="ab"[index], name=f"x{chr(97 + person)}")
            for index in (0, 1)
        ]
        for person in PERSONS
    ]
    rows = [(reader, value) for readers, value in zip(expected, values, strict=True) for reader in readers]
    assert sorted(find_shared_stems(pl.DataFrame(rows, ["reader", "value"], orient="row"))) == sorted(expected)


def test_retests_with_the_same_scores_per_text_are_found():
    scores = np.random.default_rng(0).integers(0, 6, (len(PERSONS), 4))
    rows = [(f"s{person}", text, scores[person, text]) for person in PERSONS for text in range(4)]
    rows += [(f"{reader}_retest", text, score) for reader, text, score in rows[:8]]
    outcome = pl.DataFrame(rows, ["reader", "text", "value"], orient="row")
    assert find_shared_stems(outcome) == [["s0", "s0_retest"], ["s1", "s1_retest"]]


@pytest.mark.parametrize(
    "readers",
    [
        [f"s{number:03}" for number in range(1, 96)],
        [str(number) for number in range(75)],
        [f"class{name}_{number:02}" for name in CLASSES for number in range(12)],
        [f"{language}_{number}" for language in ("en", "ge", "sp") for number in range(30)],
        [f"s{person}_day{day}" for person in PERSONS for day in (1, 2)],
    ],
)
@pytest.mark.parametrize("positive_rate", [0.05, 0.5])
def test_independent_outcomes_are_accepted(readers, positive_rate):
    for seed in range(10):
        values = np.random.default_rng(seed).random(len(readers)) < positive_rate
        assert find_shared_stems(pl.DataFrame({"reader": readers, "value": values})) == []


@pytest.mark.parametrize("labels", [["dyslexic", "control"], [f"grade{grade}" for grade in range(6)]])
def test_ids_that_name_the_outcome_are_accepted(labels):
    rows = [(f"{label}_{number:02}", label) for label in labels for number in range(15)]
    assert find_shared_stems(pl.DataFrame(rows, ["reader", "value"], orient="row")) == []


@pytest.fixture(scope="module")
def two_sessions(study):
    readers = study.trials["reader"].unique().sort()
    names = [f"p{index // 2}_day{index % 2 + 1}" for index in range(len(readers))]
    person = np.arange(len(names)) // 2
    responses = pl.DataFrame({"reader": names, "person": person, "label": person % 2})
    return with_outcomes(rename_readers(study, dict(zip(readers, names, strict=True))), responses)


@pytest.mark.parametrize("command", [readgaze.evaluate, readgaze.train])
def test_commands_stop_and_name_both_options(two_sessions, command):
    with pytest.raises(ReadgazeError, match=r"20 sets .* p0_day1, p0_day2.*--group person.*--group reader"):
        command(two_sessions, "label")


@pytest.mark.slow
def test_either_option_gives_its_folds(two_sessions):
    def count_person_folds(group):
        predictions = readgaze.evaluate(two_sessions, "label", group=group).predictions
        return predictions.join(two_sessions.responses, on="reader").n_unique(["person", "fold"])

    assert count_person_folds("person") == 20
    assert count_person_folds("reader") > 30


@pytest.mark.slow
@pytest.mark.parametrize("word_level", [False, True])
def test_copied_data_is_found_whatever_its_id_and_outcome(study, word_level):
    def append_copy(table):
        return pl.concat([table, table.filter(reader="s003").with_columns(reader=pl.lit("other"))])

    copied = replace(study, fixations=append_copy(study.fixations), trials=append_copy(study.trials))
    if word_level:
        copied = readgaze.import_study(readgaze.measures(copied), language="en")
    responses = copied.trials.select("reader").unique(maintain_order=True).with_row_index("label")
    copied = with_outcomes(copied, responses.with_columns(person=pl.col("reader").replace("other", "s003")))
    for group in (None, "label"):
        with pytest.raises(ReadgazeError, match=r"1 pair of readers .*\(other = s003\)"):
            readgaze.evaluate(copied, "label", group=group)
    predictions = readgaze.evaluate(copied, "label", group="person").predictions
    assert predictions.filter(pl.col("reader").is_in(["other", "s003"]))["fold"].n_unique() == 1


@pytest.mark.parametrize(("age", "is_one_person"), [(21, True), (35, False)])
def test_ids_that_differ_in_leading_zeros_are_one_person_unless_their_outcomes_differ(age, is_one_person):
    outcome = pl.DataFrame({"reader": ["s001", "S1", "s10", "s100"], "value": [21, age, 21, 21]})
    assert find_respelled_ids(outcome) == [["S1", "s001"]] * is_one_person
