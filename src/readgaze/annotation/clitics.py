"""Portuguese verbs with a pronoun attached, which the pipeline takes as one token and often cannot lemmatise."""

import re
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from spacy.language import Language

_PRONOUN = "(?:me|te|se|lhes?|nos|vos|(?:[lnmt]|lh)?[oa]s?)"
_TENSE = "(?:ei|ás|á|emos|eis|ão|ias?|íamos|íeis|iam)"  # in dar-te-ei, the pronoun stands before it
CLITIC = rf"(?i)^(\w+)((?:-{_PRONOUN})+)(-{_TENSE})?$"
_SURE = r"(?i)-(me|se|lhes?)($|-)|[áêíô]-l[oa]s?$"  # no other class of word ends like this
# Before -lo and -la, a verb loses its last letter.
RESTORED = {"á": "ar", "ê": "er", "í": "ir", "i": "ir", "ô": "or"}
IRREGULAR = {
    **dict.fromkeys(["fê", "fi", "fá", "far"], "fazer"),
    **dict.fromkeys(["di", "dir"], "dizer"),
    **dict.fromkeys(["trá", "trar"], "trazer"),
    **dict.fromkeys(["pô", "pu"], "pôr"),
}


def without_clitics(nlp: Language, tokens: pl.DataFrame) -> pl.DataFrame:
    """The tokens with the verb's own lemma, and `pos_parts`, which names the pronoun too."""
    # The lemma of a contraction is that of both words, "de o", and the first one heads it.
    tokens = tokens.with_columns(pl.col("lemma").str.replace(r"^(\S+) .*", "$1"), pos_parts="pos")
    if nlp.lang != "pt":
        return tokens
    token, is_verb = pl.col("token"), pl.col("pos").is_in(["VERB", "AUX"])
    attached = token.str.contains(CLITIC) & (is_verb | token.str.contains(_SURE))
    forms = tokens.filter(attached)["token"].unique().to_list()
    docs = nlp.pipe((f"ele o {_verb(form)}" for form in forms), disable=["parser", "ner"])
    lemmas = token.replace(forms, [doc[-1].lemma_.split()[0] for doc in docs])
    pos = pl.when(attached & ~is_verb).then(pl.lit("VERB")).otherwise("pos")
    return tokens.with_columns(
        lemma=pl.when(attached).then(lemmas).otherwise("lemma"),
        pos=pos,
        pos_parts=pl.when(attached).then(pos + "+PRON").otherwise(pos),
    )


def _verb(form: str) -> str:
    verb, pronouns, _ = map(str, re.findall(CLITIC, form.lower())[0])
    if verb in IRREGULAR:
        return IRREGULAR[verb]
    if verb.endswith("mo"):  # vamo-nos, temo-lo
        return f"{verb}s"
    if re.match("-l[oa]s?($|-)", pronouns):
        return verb[:-1] + RESTORED.get(verb[-1], verb[-1])
    return verb
