"""Counting syllables by spelling."""

import polars as pl

# Each match is one nucleus.
NUCLEI = {
    "de": "ei|ai|au|eu|äu|ie|aa|ee|oo|[aeiouyäöüé]",
    "pt": "ão|ãe|õe|[aeoáéóâêô][iu]|iu|ui|[aeiouyáéíóúâêôãõà]",
}
OTHERS = "[aeiouyà-æè-ïò-öø-ýœ]+"
# What looks like a nucleus and is none, and what hides a second one.
RESPELLED = {
    "de": [("qu", "q")],
    "pt": [("([qg])[uü]([aeioáéíóâêôã])", "$1$2"), ("([aou])i(nh|nd|[rz]$)", "$1-i$2")],
    "en": [
        ("([^aeiouy])le([sd]?)$", "${1}il$2"),
        ("([aeiouy].*[^aeiouytd])ed$", "${1}d"),
        ("([aeiouy].*[^aeiouyscgzxh])es$", "${1}s"),
        ("([aeiouy].*[^aeiouy])e(ly|ful|less|ments?|ness)?$", "$1$2"),
        ("([^cstgln])i([aou])", "${1}i-$2"),
        ("([aeiouy])ing", "$1-ing"),
    ],
}


def syllables(form: pl.Expr, language: str) -> pl.Expr:
    """Of a word in lower case."""
    for pattern, spelling in RESPELLED.get(language, []):
        form = form.str.replace_all(pattern, spelling)
    return form.str.count_matches(NUCLEI.get(language, OTHERS)).clip(lower_bound=1)
