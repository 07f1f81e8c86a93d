import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import readgaze
from readgaze.annotation import trees
from readgaze.materials.metrics.names import METRICS
from readgaze.materials.metrics.phrases import frazier_scores, yngve_depths
from readgaze.materials.metrics.syllables import syllables

from helpers import run, write

# The same in each language: a passive with a relative clause, then a fronted clause and an apposition.
PARALLEL = {
    "en": "The letter that she found was written by a friend. When he came, Tom, my brother, laughed and cried.",
    "de": "Der Brief, den sie fand, wurde von einem Freund geschrieben. Als er kam, sang und weinte Tom, mein Bruder.",
    "pt": "A carta que ela achou foi escrita por um amigo. Quando ele chegou, nosso presidente Lula cantou e chorou.",
}


def of(text, language="en"):
    return readgaze.metrics([text], language=language).row(0, named=True)


@pytest.mark.network
@pytest.mark.parametrize("language", PARALLEL)
def test_clauses_are_counted_alike_in_each_language(language):
    expected = {
        **{"words": 19, "sentences": 2, "words_per_sentence": 9.5, "sentence_length_standard_deviation": 0.5},
        **{"clauses_per_sentence": 2.5, "sentences_with_two_clauses": 0.5, "sentences_with_three_clauses": 0.5},
        **{"passive_ratio": 0.2, "relative_clauses": 0.2, "subordinate_clauses": 0.4, "apposition_per_clause": 0.2},
        **{"coordinate_conjunctions_per_clauses": 0.2, "infinite_subordinate_clauses": 0, "verbs": 6 / 19},
        **{"noun_ratio": 4 / 19, "nouns_max": 2 / 9, "nouns_min": 0.2, "pronoun_ratio": 4 / 19},
    }
    found = of(PARALLEL[language], language)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.network
def test_a_worked_example_of_structure():
    found = of("The old dog chased a cat. Yesterday he wanted to sleep in the sun!")
    expected = {
        **{"words_before_main_verb": 2.5, "clauses_per_sentence": 1.5, "infinite_subordinate_clauses": 1 / 3},
        **{"non_svo_ratio": 1 / 3, "punctuation_ratio": 2 / 14, "punctuation_diversity": 1, "adjective_ratio": 1 / 14},
        **{"dep_distance": ((2 + 1 + 1 + 1 + 2) + (2 + 1 + 1 + 2 + 1 + 1 + 2)) / 2, "verbal_time_moods_diversity": 1},
        **{"adjectives_standard_deviation": 1 / 12, "syllables_per_content_word": 11 / 8, "preposition_diversity": 1},
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.network
def test_a_worked_example_of_cohesion():
    found = of("The dogs saw a cat and some birds. They chased the cat. It sees a dog.")
    expected = {
        **{"adj_arg_ovl": 1 / 2, "arg_ovl": 1 / 3, "adj_cw_ovl": 1 / 2, "adj_stem_ovl": 1 / 2, "stem_ovl": 3 / 3},
        **{"adjacent_refs": (2 + 1) / 2, "anaphoric_refs": (2 + 2) / 2, "coreference_pronoum_ratio": (2 + 1) / 2},
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert of("A menina viu o gato e a casa. Ela correu.", "pt")["adjacent_refs"] == 2


@st.composite
def projective_trees(draw, start=0, stop=None):
    """Nested (head, children) over the places from start to stop."""
    stop = draw(st.integers(1, 12)) if stop is None else stop
    head, children = draw(st.integers(start, stop - 1)), []
    for low, high in ((start, head), (head + 1, stop)):
        while low < high:
            cut = draw(st.integers(low + 1, high))
            children.append(draw(projective_trees(low, cut)))
            low = cut
    return head, children


@given(projective_trees())
def test_yngve_and_frazier_equal_a_walk_through_the_derived_tree(tree):
    heads, depths, scores = {}, {}, {}

    def walk(node, parent, waiting, opened):
        head, children = node
        heads[head] = head if parent is None else parent
        members = sorted([*children, (head, None)], key=lambda member: member[0])
        for at, member in enumerate(members):
            own = (waiting + len(members) - 1 - at, (opened + bool(children) * (1.5 - head % 2 / 2)) * (at == 0))
            if member[1] is None:
                depths[head], scores[head] = own
            else:
                walk(member, head, *own)

    walk(tree, None, 0, 0)
    head = np.array([heads[at] for at in range(len(heads))])
    assert yngve_depths(head).tolist() == [depths[at] for at in range(len(head))]
    assert frazier_scores(head, np.arange(len(head)) % 2 == 0).tolist() == [scores[at] for at in range(len(head))]


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", {"cat": 1, "chased": 1, "wanted": 2, "table": 2, "make": 1, "boxes": 2, "being": 2, "radio": 3}),
        ("de", {"haus": 1, "liebe": 2, "quelle": 2, "theater": 3, "häuser": 2, "universität": 5}),
        ("pt", {"pão": 1, "queijo": 2, "saúde": 3, "rainha": 3, "coração": 3, "dia": 2, "água": 2}),
    ],
)
def test_syllables(language, words):
    assert pl.select(syllables(pl.lit(pl.Series(list(words))), language)).to_series().to_list() == [*words.values()]


@pytest.mark.network
@pytest.mark.slow
def test_a_text_has_the_same_metrics_alone_and_among_others_and_in_workers(monkeypatch, tmp_path):
    texts = {"a": "Yes", "b": PARALLEL["en"], "c": "A title\n\nIt's late — very late. 42!", "d": "— ?", "e": "Yes"}
    alone = pl.concat(readgaze.metrics({name: texts[name]}, language="en") for name in "abce")
    monkeypatch.setattr(trees, "LEAST_SHARED", 1)
    monkeypatch.setattr("readgaze.annotation.cache.cache_folder", lambda: tmp_path)
    together = readgaze.metrics(texts, language="en")
    assert together.equals(alone) and together.columns == ["text", "genre", "source", *METRICS, "content"]
    assert len(METRICS) == 58 and np.isfinite(together.select(METRICS).to_numpy()).all()
    assert together["words", "sentences"].row(2) == (7, 3)


@pytest.mark.network
def test_a_lists_items_are_sentences_and_stay_so_in_the_output():
    first = readgaze.metrics(["Do this:\n1. Open the door\n2. Close the window\n\n- a cat\n- a dog"], language="en")
    assert first["sentences"][0] == 5 and readgaze.metrics(first["content"], language="en").equals(first)


@pytest.mark.network
@pytest.mark.slow
def test_the_command_warns_of_another_language(tmp_path):
    write(tmp_path, "t.txt", PARALLEL["de"] * 3, "cp1252")
    result = run("metrics", "t.txt", "--language", "pt", "-o", "m.csv", cwd=tmp_path)
    assert "Check --language" in result.stdout and pl.read_csv(tmp_path / "m.csv").height == 1
