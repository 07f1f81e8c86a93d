"""How a text's sentences refer to each other: repeated words, and pronouns with their possible antecedents."""

import polars as pl

from readgaze.materials.metrics.roles import feature

FAR = 5  # sentences
_KEYS = ["text", "sentence"]


def cohesion(tokens: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """The coreference metrics for the `texts`, which have their number of `sentences`."""
    arguments, content = tokens.filter(pl.col("noun") | pl.col("pronoun")), tokens.filter("content")
    candidates = _candidates(tokens)
    adjacent = {
        "adjacent_refs": candidates.filter(back=1),
        "anaphoric_refs": candidates,
        "coreference_pronoum_ratio": candidates.filter("subject", back=1),
        "adj_arg_ovl": _adjacent(arguments, "form"),
        "adj_stem_ovl": _adjacent(content, "lemma"),
        "adj_cw_ovl": _adjacent(content, "form"),
    }
    anywhere = {"arg_ovl": _anywhere(arguments, "form"), "stem_ovl": _anywhere(content, "lemma")}
    for name, matches in (adjacent | anywhere).items():
        sums = matches.group_by("text").agg(pl.col("n").sum().alias(name))
        texts = texts.join(sums, on="text", how="left", maintain_order="left")
    steps = pl.col("sentences") - 1
    pairs = steps * pl.col("sentences") / 2
    return texts.select(pl.col(*adjacent) / steps, pl.col(*anywhere) / pairs).fill_null(0).fill_nan(0)


def _counted(tokens: pl.DataFrame, *by: str) -> pl.DataFrame:
    return tokens.group_by(*_KEYS, *by).agg(n=pl.len().cast(pl.Int64))


def _adjacent(tokens: pl.DataFrame, spelling: str) -> pl.DataFrame:
    counts = _counted(tokens, spelling)
    both = counts.join(counts.with_columns(pl.col("sentence") + 1), on=[*_KEYS, spelling])
    return both.select("text", n=pl.col("n") * pl.col("n_right"))


def _anywhere(tokens: pl.DataFrame, spelling: str) -> pl.DataFrame:
    """All pairs of a word's uses, less those inside one sentence."""
    n = pl.col("n")
    return _counted(tokens, spelling).group_by("text", spelling).agg((n.sum() ** 2 - (n**2).sum()) // 2)


def _candidates(tokens: pl.DataFrame) -> pl.DataFrame:
    """The nouns that agree with a pronoun and stand `back` sentences before it. An unmarked gender agrees with any."""
    tokens = tokens.filter(pl.col("pronoun") | pl.col("verb") | (pl.col("pos") == "NOUN"))
    tokens = tokens.with_columns(gender=feature("Gender"), number=feature("Number"), case=feature("Case"))
    # In Portuguese, a verb has the morphology of the pronoun that is attached to it.
    personal = (pl.col("pronoun_type") == "Prs") & (feature("Person") == "3") & (pl.col("pos") != "DET")
    own = feature("Reflex").is_null() & feature("Poss").is_null() & ~pl.col("form").str.contains("(^|-)se$")
    pronouns = tokens.filter(personal, own).select(*_KEYS, "gender", "number", subject=pl.col("case") == "Nom")
    reach = pronouns.join(pl.DataFrame({"back": range(1, FAR + 1)}), how="cross")
    nouns = _counted(tokens.filter(pos="NOUN"), "gender", "number")
    earlier = (pl.col("sentence") - pl.col("back")).cast(pl.Int64)
    met = reach.with_columns(sentence=earlier).join(nouns.cast({"sentence": pl.Int64}), on=[*_KEYS, "number"])
    return met.filter((pl.col("gender") == pl.col("gender_right")).fill_null(True))
