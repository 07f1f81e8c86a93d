"""The forms in which responses and words are compared."""

import polars as pl

_SIGN = r"[^\p{L}\p{N}\p{M}]"
_BREAK = r"\s|[—–…]|--|\.\.|[;!?()\[\]]"
_MARKS = dict.fromkeys("’‘ʼ´`", "'") | dict.fromkeys("\u2010\u2011", "-") | {"\u00ad": "", "\u200b": ""}


def phrase(typed: pl.Expr) -> pl.Expr:
    """In lower case, without the punctuation around it. Empty if it has no letter or digit."""
    plain = typed.str.replace_many(_MARKS).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return plain.str.replace_all(f"^{_SIGN}+|{_SIGN}+$", "").replace("", None)


def first_word(of_phrase: pl.Expr) -> pl.Expr:
    """Hyphens, apostrophes and the comma of 1,000 stay within a word."""
    cut = of_phrase.str.replace(f"({_BREAK}).*", "").str.replace(r"(\D),.*|,\D.*", "$1")
    return cut.str.replace(f"{_SIGN}+$", "")


def cleaned(typed: pl.Expr) -> pl.Expr:
    return first_word(phrase(typed))
