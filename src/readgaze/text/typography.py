"""Normalisation of typographic variants, so that a word's features do not depend on how it was typeset."""

import polars as pl

# The version of the rules by which text becomes features. A saved model needs features of its own revision.
# 1: words joined by spaces, wordfreq's raw values, `CURLY_QUOTES` only. 2: the current rules.
TEXT_REVISION = 2

CURLY_QUOTES = dict.fromkeys("’ʼ´‘‚", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("\u2010\u2011", "-")
LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
INVISIBLE = "\u00ad\u200b\u2060\ufeff"
_REPLACEMENTS = {
    **dict.fromkeys(["``", "''"], '"'),  # TeX and Penn Treebank quotes
    **CURLY_QUOTES,
    **LIGATURES,
    **dict.fromkeys("`‛′‹›＇", "'"),
    **dict.fromkeys("«»‟″", '"'),
    **dict.fromkeys("\u00a0\u2009\u202f", " "),
    "\u2212": "-",
    "\u2012": "–",
    "\u2015": "—",
    "…": "...",
}


def normalize_typography(text: pl.Expr, revision: int = TEXT_REVISION) -> pl.Expr:
    """Return `text` in NFC with ASCII quotes, apostrophes, hyphens and ellipses, and no ligatures.

    En and em dashes stay: they mark a clause boundary, which a hyphen does not. Revision 1 returns `text` unchanged.
    """
    if revision == 1:
        return text
    visible = text.str.normalize("NFC").str.replace_all(f"[{INVISIBLE}]", "")
    return visible.str.replace_many(_REPLACEMENTS, leftmost=True)


def normalize_strings(texts: list[str]) -> list[str]:
    """Apply `normalize_typography` to each of `texts`."""
    return pl.select(normalize_typography(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series().to_list()
