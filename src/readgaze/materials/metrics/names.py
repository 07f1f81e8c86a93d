"""The metrics under their names in NILC-Metrix, in the groups of Leal et al. (2022)."""

CLAUSE_COUNTS = [
    *(f"sentences_with_{number}_clause" for number in ("zero", "one")),
    *(f"sentences_with_{number}_clauses" for number in ("two", "three", "four", "five", "six", "seven_more")),
]
SPREAD = ["adverb", "noun", "pronoun", "verb"]

GROUPS = {
    "structure": [
        *("words", "sentences", "words_per_sentence", "sentence_length_max", "sentence_length_min"),
        *("sentence_length_standard_deviation", "yngve", "frazier", "dep_distance", "words_before_main_verb"),
        *("clauses_per_sentence", *CLAUSE_COUNTS, "punctuation_diversity", "punctuation_ratio", "non_svo_ratio"),
    ],
    "sentence-type": [
        *("passive_ratio", "relative_clauses", "relative_pronouns_diversity_ratio", "subordinate_clauses"),
        *("infinite_subordinate_clauses", "coordinate_conjunctions_per_clauses", "apposition_per_clause"),
    ],
    "coreference": [
        *("adjacent_refs", "anaphoric_refs", "coreference_pronoum_ratio"),
        *("adj_arg_ovl", "arg_ovl", "adj_stem_ovl", "stem_ovl", "adj_cw_ovl"),
    ],
    "morphosyntax": [
        *("adjective_ratio", "adverbs", "noun_ratio", "verbs", "pronoun_ratio", "adjectives_standard_deviation"),
        *(f"{kind}s_{summary}" for kind in SPREAD for summary in ("max", "min", "standard_deviation")),
        *("verbal_time_moods_diversity", "preposition_diversity", "syllables_per_content_word"),
    ],
}
METRICS = [name for names in GROUPS.values() for name in names]
