"""The columns that `annotate` writes, by the feature set that they belong to."""

import polars as pl

FEATURES = {
    "lexical": ["length", "frequency", "broken_word"],
    "surprisal": ["surprisal", "entropy", "next_entropy"],
    "syntactic-surprisal": ["syntactic_surprisal"],
    "syntax": [
        *("lemma", "lemma_frequency", "pos", "pos_parts", "simple_pos", "content_word", "morphology", "entity_type"),
        *("tagger_uncertainty", "dependency", "head", "head_distance", "left_dependents", "right_dependents"),
        *("tf_idf", "sentence", "word_in_sentence", "sentence_length", "sentence_cut_off", "mean_word_length"),
        *("sentence_lexical_density", "voice", "passive_agent", "pronoun_noun_ratio", "determiner_noun_ratio"),
        *("lexical_overlap", "semantic_similarity", "text_words", "text_sentences", "text_lexical_density"),
        *("lemma_ttr", "content_lemma_ttr", "function_lemma_ttr"),
    ],
    "synonyms": ["more_frequent_synonym"],
    "homonyms": ["more_frequent_homonym"],
}
OF_PREVIOUS_SENTENCE = ["lexical_overlap", "semantic_similarity"]
_TEXTUAL = ["lemma", "pos", "pos_parts", "simple_pos", "morphology", "entity_type", "dependency", "voice"]
_WHOLE = [
    *("length", "broken_word", "content_word", "head", "head_distance", "left_dependents", "right_dependents"),
    *("sentence", "word_in_sentence", "sentence_length", "sentence_cut_off", "passive_agent", "text_words"),
    *("text_sentences", "more_frequent_synonym", "more_frequent_homonym"),
]
TYPES = {
    name: pl.String if name in _TEXTUAL else pl.Int32 if name in _WHOLE else pl.Float64
    for names in FEATURES.values()
    for name in names
}

# Table 1 of Stahlhut (2023). Every other tag marks a function word.
SIMPLE_POS = {"NOUN": "N", "PROPN": "N", "VERB": "V", "ADJ": "A", "ADV": "A"}
FUNCTION = "FUNC"
