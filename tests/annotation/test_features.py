import logging
import math

import polars as pl
import pytest
import wordfreq
from hypothesis import given, settings
from hypothesis import strategies as st

import readgaze
from readgaze.annotation.pipelines import find_pipeline
from readgaze.messages import Notes

from helpers import plain

PARSED = "lexical+syntax+synonyms+homonyms"


def parsed(texts, language="en", **options):
    texts = [texts] if isinstance(texts, str) else texts
    return readgaze.annotate(texts, language=language, features=PARSED, **options)


def sentences(words):
    return words.group_by("text", "sentence", maintain_order=True).agg(pl.col("word").str.join(" "))["word"].to_list()


@pytest.mark.network
@pytest.mark.slow
def test_the_tree_is_over_the_words_on_the_screen():
    words = parsed("“The old dog didn’t chase Anna’s well-known cats,” he said.")
    assert words["lemma"].to_list() == ["the", "old", "dog", "do", "chase", "Anna", "know", "cat", "he", "say"]
    assert words["pos_parts"].gather([3, 5, 6]).to_list() == ["AUX+PART", "PROPN+PART", "ADV+VERB"]
    assert words["simple_pos"].to_list() == ["FUNC", "A", "N", "FUNC", "V", "N", "V", "N", "FUNC", "V"]
    assert words["content_word"].to_list() == [0, 1, 1, 0, 1, 1, 1, 1, 0, 1]
    assert words["head"].to_list() == [3, 3, 5, 5, 10, 8, 8, 5, 10, 0]
    assert words["head_distance"].to_list() == [2, 1, 2, 1, 5, 2, 1, 3, 1, 0]
    assert words["left_dependents"].to_list() == [0, 0, 2, 0, 2, 0, 0, 2, 0, 2]
    assert words["right_dependents"].to_list() == [0, 0, 0, 0, 1, 0, 0, 0, 0, 0]
    assert words["length"].to_list() == [3, 3, 3, 5, 5, 5, 9, 4, 2, 4]
    cats = words.row(7, named=True)
    assert (cats["dependency"], cats["morphology"], cats["entity_type"]) == ("dobj", "Number=Plur", "none")
    assert [cats["frequency"], cats["lemma_frequency"]] == [wordfreq.zipf_frequency(w, "en") for w in ("cats", "cat")]
    assert words["entity_type"][5] == "PERSON"


@pytest.mark.network
@pytest.mark.slow
def test_sentence_and_text_features_by_hand():
    words = parsed({"a": "The dogs saw a cat. It saw them — and the dog ran.", "b": "The birds sang."})
    first, second = (words.filter(text="a", sentence=number).row(0, named=True) for number in (1, 2))
    names = ["sentence_length", "mean_word_length", "sentence_lexical_density", "pronoun_noun_ratio"]
    names += ["determiner_noun_ratio", "lexical_overlap"]
    assert [first[name] for name in names] == pytest.approx([5, 14 / 5, 3 / 5, 0, 1, None])
    assert [second[name] for name in names] == pytest.approx([7, 21 / 7, 3 / 7, 2, 1, 3 / 7], abs=1e-5)
    names = ["text_words", "text_sentences", "text_lexical_density", "lemma_ttr", "content_lemma_ttr"]
    assert [first[name] for name in [*names, "function_lemma_ttr"]] == pytest.approx(
        [12, 2, 6 / 12, 9 / 12, 4 / 6, 5 / 6], abs=1e-5
    )
    assert words["tf_idf"].head(5).to_list() == pytest.approx([n / 12 * math.log(2) for n in (0, 2, 2, 1, 1)], abs=1e-5)


@pytest.mark.network
@pytest.mark.slow
def test_similarity_and_tagger_uncertainty_are_spacys():
    texts = ["The dogs saw a cat.", "Prices can rise."]
    words, nlp = parsed(" ".join(texts)), find_pipeline("en_core_web_md", Notes()).load()
    assert words["semantic_similarity"].to_list() == pytest.approx(
        [None] * 5 + [nlp(texts[0])[:-1].similarity(nlp(texts[1])[:-1])] * 3, abs=1e-5
    )
    assert parsed("Blorx wugz. Zxqv plimbor.")["semantic_similarity"].count() == 0
    logits = nlp.get_pipe("tagger").model.predict([nlp(texts[1])])[0][:3].astype(float)
    expected = [-math.log2(math.exp(max(row)) / sum(map(math.exp, row))) for row in logits]
    assert words["tagger_uncertainty"].tail(3).to_list() == pytest.approx(expected, abs=1e-4)


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "active", "agentless", "with_agent"),
    [
        ("en", "The dog has chased the cat.", "The cat was chased.", "The cat was chased by the dog."),
        ("de", "Der Hund wird die Katze jagen.", "Die Katze wird gejagt.", "Die Katze ist vom Hund gejagt worden."),
        ("de", "Er hat sie gesehen.", "Hier wurde getanzt.", "Das muss durch den Arzt geprüft werden."),
        ("pt", "Ele tinha comido o bolo.", "O bolo será comido.", "O livro foi escrito pela mãe."),
    ],
)
def test_voice(language, active, agentless, with_agent):
    words = parsed([active, agentless, with_agent], language).filter(word_index=1)
    assert words.select("voice", "passive_agent").rows() == [("active", 0), ("passive", 0), ("passive", 1)]


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["Dr. Smith met J. Doe in the U.S. last year.", "“Why?” she asked.", "Look: The horse fell; It rose."]),
        ("de", ["Am 3. Oktober gibt es z. B. Kuchen.", "Das war 1990.", "„Wirklich?“", "Danach wurde es still."]),
        (
            "pt",
            [
                "O Sr. Silva chegou às 9h.",
                "— Que bom! — disse ela.",
                "A casa da Dra. Ana e do Prof. João fica na Av. Brasil.",
            ],
        ),
    ],
)
def test_sentences(language, expected):
    assert sentences(parsed(" ".join(expected), language)) == expected


@pytest.mark.network
@pytest.mark.slow
def test_a_paragraph_or_the_users_column_sets_the_sentences():
    assert sentences(parsed("On owls\r\n\r\nOwls hunt\nby night.")) == ["On owls", "Owls hunt by night."]
    assert sentences(parsed("Owls\nOwls hunt at night in the\nBlack Forest.")) == [
        "Owls",
        "Owls hunt at night in the Black Forest.",
    ]
    study = readgaze.import_study(
        plain(text_ids="a"), texts=pl.DataFrame({"text": "a", "content": ["On owls\n\nThey hunt."]})
    )
    assert sentences(readgaze.annotate(study, language="en", features="syntax").words) == ["On owls", "They hunt."]
    texts = pl.DataFrame({"text": "a", "sentence": [7, 9], "content": ["No. Owls hunt", "they sleep"]})
    words = parsed(texts)
    assert words["sentence"].to_list() == [7, 7, 7, 9, 9]
    assert words["sentence_length"].to_list() == [3, 3, 3, 2, 2]
    by_page = pl.DataFrame({"text": "a", "page": [1, 2], "sentence": 1, "content": ["Owls hunt.", "They sleep."]})
    assert parsed(by_page)["sentence_length"].to_list() == [2] * 4


@pytest.mark.network
@pytest.mark.slow
def test_a_sentence_over_a_page_break_is_parsed_whole_and_flagged():
    pages = ["It rained. The cat that we", "fed was chased. It hid."]
    paged = parsed(pl.DataFrame({"text": "a", "page": [2, 1], "content": pages[::-1]}))
    assert paged["sentence_cut_off"].to_list() == [0] * 2 + [1] * 7 + [0] * 2
    others = pl.exclude("text", "page", "word_index", "sentence_cut_off")
    assert paged.select(others).equals(parsed(" ".join(pages)).select(others))


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "broken", "whole"),
    [
        ("en", "an exam- ple of it", "an example of it"),
        ("en", "we saw some- one there", "we saw someone there"),
        ("en", "a long- term plan", "a long-term plan"),
        ("en", "it is some- what odd", "it is somewhat odd"),
        ("en", "as said here- in, no", "as said herein, no"),
        ("de", "sie kam den- noch mit", "sie kam dennoch mit"),
        ("en", "a follow- up study", "a follow-up study"),
        ("en", "his mother- in-law left", "his mother-in-law left"),
        ("de", "sie wer- den kommen", "sie werden kommen"),
        ("pt", "isto trata- se assim", "isto trata-se assim"),
        ("en", "the Dio\u00ad naea plant", "the Dionaea plant"),
        ("de", "die Mond- schafwiese ist grün", "die Mondschafwiese ist grün"),
        ("de", "die E- Mail ist da", "die E-Mail ist da"),
        ("pt", "ele disse- -lhe que sim", "ele disse-lhe que sim"),
        ("pt", "uma pala- vra nova", "uma palavra nova"),
    ],
)
def test_both_parts_of_a_broken_word_have_the_whole_words_features(language, broken, whole):
    parts, expected = parsed(broken, language), parsed(whole, language)
    at, _ = (parts["broken_word"] == 1).arg_true()
    same = pl.exclude("word_index", "word", "length", "broken_word")
    assert parts["word"].to_list() == broken.split()
    assert parts.select(same).equals(expected.select(same)[[*range(at + 1), *range(at, expected.height)]])


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "pre- and post-war"),
        ("de", "Ein- bzw. Ausgang"),
        ("de", "vom Ein- zum Ausgang"),
        ("da", "klima- og miljø"),
    ],
)
def test_a_hyphen_before_a_conjunction_joins_nothing(language, text):
    assert readgaze.annotate([text], language=language, features="lexical")["broken_word"].sum() == 0


@pytest.mark.network
def test_a_hyphen_within_a_line_stays():
    def lemmas(tops):
        boxes = {"left": [0, 50, 100], "right": [50, 100, 150], "top": tops, "bottom": [top + 30 for top in tops]}
        words = pl.DataFrame({"text": "a", "word": ["They", "re-", "sign."], **boxes})
        study = readgaze.import_study(plain(text_ids="a"), words=words, language="en")
        return readgaze.annotate(study, features="syntax").words["lemma"].to_list()

    assert lemmas([0, 0, 30]) == ["they", "resign", "resign"]
    assert "resign" not in lemmas([0, 0, 0])


@pytest.mark.network
@pytest.mark.slow
def test_clitics_and_contractions():
    words = parsed("Ele disse-lhe que ia fazê-lo na casa do guarda-chuva, e deslocava-se.", "pt")
    assert words["lemma"].gather([1, 4, 5, 7, 8, 10]).to_list() == [
        "dizer",
        "fazer",
        "em",
        "de",
        "guarda-chuva",
        "deslocar",
    ]
    assert words["pos_parts"].gather([1, 4, 8]).to_list() == ["VERB+PRON", "VERB+PRON", "NOUN"]
    words = parsed(["Far-se-á tudo.", "Dir-lhe-ei isso.", "Vendem-se casas."], "pt").filter(word_index=1)
    assert words.select("lemma", "pos").rows() == [("fazer", "VERB"), ("dizer", "VERB"), ("vender", "VERB")]
    assert parsed("Heute gibt’s Kuchen.", "de").select("lemma", "pos_parts").row(1) == ("geben", "VERB+PRON")


@pytest.mark.network
@pytest.mark.slow
def test_an_area_of_several_words_has_their_sums(tiny):
    words = pl.DataFrame({"text": "a", "word": ["The old owls", "hunt", "by night."]})
    study = readgaze.import_study(plain(text_ids="a"), words=words, language="en")
    areas = readgaze.annotate(study, features="lexical+syntax+surprisal", model=tiny()).words
    bits = readgaze.annotate(["The old owls hunt by night."], language="en", features="surprisal", model=tiny())[
        "surprisal"
    ]
    assert areas["frequency"][2] == pytest.approx(sum(wordfreq.zipf_frequency(w, "en") for w in ("by", "night")) / 2)
    assert areas["surprisal"].to_list() == pytest.approx([bits[:3].sum(), bits[3], bits[4:].sum()], abs=1e-4)
    assert areas.select("lemma", "length", "sentence_length").rows() == [
        ("owl", 10, 6),
        ("hunt", 4, 6),
        ("night", 7, 6),
    ]


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "The automobile and the car.", {"automobile": 1, "car.": 0, "The": 0}),
        ("de", "Das Automobil und das Auto.", {"Automobil": 1, "und": 0}),
        ("pt", "Vamos encetar o que faremos.", {"encetar": 1, "que": 0}),
    ],
)
def test_more_frequent_synonyms(language, text, expected):
    found = dict(parsed(text, language).select("word", "more_frequent_synonym").rows())
    assert {word: found[word] for word in expected} == expected


@pytest.mark.network
@pytest.mark.slow
def test_more_frequent_homonyms():
    words = parsed(["The sailors will man the boat.", "The man will sail."])
    assert words.filter(word="man")["more_frequent_homonym"].to_list() == [1, 0]


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ["Owls hunt by night — or so it’s said. Few are seen by people.", "Prices rose 5% in 2020. Why?"]),
        ("de", ["Der Leuchtturm wurde 1887 erbaut. Heute – so heißt’s – steht er leer.", "Es regnet. Wir bleiben."]),
        ("pt", ["O farol foi construído em 1887. Hoje — dizem-no todos — está vazio.", "Chove muito. Nós ficamos."]),
    ],
)
def test_every_language_gets_every_feature_and_each_gap_its_reason(tiny, language, texts, caplog):
    caplog.set_level(logging.INFO, "readgaze")
    words = readgaze.annotate(texts, language=language, model=tiny("llama" if language == "pt" else "gpt2"))
    ordinary = words.filter(pl.col("length") > 0, pl.col("sentence") > 1)
    assert words.width == 46
    assert ordinary.null_count().sum_horizontal().item() == 0
    assert ordinary.select(pl.col(pl.Float64).is_finite().all()).to_numpy().all()
    assert [column.name for column in words if column.has_nulls() and column.name not in caplog.text] == []
    assert "no such component" not in caplog.text


PIECES = [
    "the",
    "Owls",
    "exam-",
    "ple",
    "-",
    "—",
    "a—b",
    "didn’t",
    "“Go!”",
    "end.",
    "3.",
    "Dr.",
    "…",
    "😀",
    "e\u0301",
    "\u200b",
    "(",
    "x\u00ad",
]


@pytest.mark.network
@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map(lambda words: [*words, "it"]), min_size=1, max_size=3)
)
def test_any_words_stay_as_they_are_and_no_text_affects_another(tiny, texts):
    def annotated(contents):
        words = readgaze.annotate([" ".join(text) for text in contents], language="en", model=tiny())
        return words.drop("text", "tf_idf")

    words = annotated(texts)
    assert words["word"].to_list() == [word.replace("e\u0301", "é") for text in texts for word in text]
    visible = words.filter(pl.col("word") != "\u200b")
    assert (
        visible.select("pos", "head", "surprisal", "entropy", "sentence_length").null_count().sum_horizontal()[0] == 0
    )
    assert visible.filter(head=0).height == visible.filter(word_in_sentence=1).height
    assert words.tail(len(texts[-1])).equals(annotated(texts[-1:]))
