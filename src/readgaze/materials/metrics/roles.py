"""What each token does in its sentence, in the same terms for all three label sets.

English pipelines have ClearNLP's labels, German ones TIGER's, and most others those of Universal Dependencies.
"""

import numpy as np
import polars as pl

from readgaze.arrays import path_ends

AUXILIARY = ["aux", "auxpass", "aux:pass"]
SUBJECT = ["nsubj", "nsubjpass", "nsubj:pass", "csubj", "csubjpass", "csubj:pass", "sb"]
OBJECT = ["obj", "dobj", "oa"]
ADVERBIAL = ["advmod", "advcl", "obl", "npadvmod", "prep", "mo"]
APPOSITION = ["appos", "app"]
RELATIVE = ["relcl", "acl:relcl", "rc"]
INDEPENDENT = ["ROOT", "conj", "cj", "cd", "parataxis", "par"]
# The Portuguese treebank has these govern an infinitive as full verbs, where its grammars see one verb phrase.
MODALS = ["poder", "dever", "ir", "vir", "começar", "continuar", "acabar", "passar", "voltar", "deixar", "costumar"]
WH_WORDS = ["who", "whom", "whose", "which", "that", "where", "when", "why"]  # the English tagger leaves them unmarked

_label, _pos, _here = pl.col("dependency"), pl.col("pos"), pl.int_range(pl.len())


def feature(name: str) -> pl.Expr:
    """A value of a token's morphology, or null."""
    return pl.col("morphology").str.extract(rf"(?:^|\|){name}=([^|]+)")


def of(value: pl.Expr, pointer: str) -> pl.Expr:
    return value.gather(pl.col(pointer))


def with_roles(tokens: pl.DataFrame) -> pl.DataFrame:
    tokens = tokens.with_columns(
        sentence=(pl.col("opens") | pl.col("text").is_first_distinct()).cum_sum(),
        form=pl.col("token").str.to_lowercase(),
        lemma=pl.col("lemma").str.to_lowercase(),
        verb=_pos.is_in(["VERB", "AUX"]) & pl.col("is_word"),
        verb_form=feature("VerbForm").fill_null(""),
        pronoun_type=feature("PronType").fill_null(""),
    )
    tokens = _with_clauses(tokens)
    kind, word = pl.col("pronoun_type"), pl.col("is_word")
    unmarked = pl.col("form").is_in(WH_WORDS) & (_label != "mark") & _in_relative_clause(tokens)
    return tokens.with_columns(
        noun=word & _pos.is_in(["NOUN", "PROPN"]),
        adjective=word & (_pos == "ADJ"),
        adverb=word & (_pos == "ADV"),
        pronoun=word & ((_pos == "PRON") | (_pos == "DET") & (kind != "Art")),
        preposition=word & (_pos == "ADP"),
        conjunction=word & (_pos == "CCONJ"),
        punctuation=~word & ~_pos.is_in(["SYM", "SPACE"]),
        apposition=word & _label.is_in(APPOSITION),
        relative=(kind == "Rel") | unmarked,
        passive=pl.col("passive") & pl.col("verb") & ~_label.is_in(SUBJECT) & ~pl.col("agent"),
    ).with_columns(content=pl.any_horizontal("noun", "adjective", "adverb", "verb"), reordered=_reordered())


def _with_clauses(tokens: pl.DataFrame) -> pl.DataFrame:
    """A clause is counted at its main verb. `top` leads from each of its verbs to the token that heads it."""
    verb, finite = pl.col("verb"), pl.col("verb_form") == "Fin"
    governor = of(verb & ((_pos == "AUX") | pl.col("lemma").is_in(MODALS)), "head")
    governed = verb & ~finite & _label.is_in(["oc", "xcomp"]) & governor
    helps = verb & _label.is_in(AUXILIARY)
    up = tokens.select(pl.when(governed | helps | (_label == "cop")).then("head").otherwise(_here)).to_series()
    governors = tokens.filter(governed)["head"].implode()
    tokens = tokens.with_columns(top=path_ends(up.to_numpy()), clause=verb & ~helps & ~_here.is_in(governors))
    subordinate = pl.col("clause") & ~of(_label, "top").is_in(INDEPENDENT)
    return tokens.with_columns(
        subordinate=subordinate,
        non_finite=subordinate & ~(verb & finite).any().over("top"),
        first_verb=pl.when(verb).then(_here),
    ).with_columns(pl.col("first_verb").min().over("top"))


def _in_relative_clause(tokens: pl.DataFrame) -> pl.Series:
    head = tokens["head"].to_numpy()
    clause = path_ends(np.where(tokens["first_verb"].is_null(), head, np.arange(len(head))))
    return tokens["dependency"].is_in(RELATIVE).gather(clause)


def _reordered() -> pl.Expr:
    """At a clause's main verb, whether its subject follows the verb, or an object or adverbial precedes it."""
    verb = of(pl.col("first_verb"), "head")
    fronted = _label.is_in([*OBJECT, *ADVERBIAL]) & (_here < verb) & ~(pl.col("pronoun") & _label.is_in(OBJECT))
    odd = (_label.is_in(SUBJECT) & (_here > verb) | fronted).fill_null(False)
    return pl.col("clause") & pl.col("top").is_in(of(pl.col("top"), "head").filter(odd).implode())
