"""Part of speech and inflection, of the words in their sentences and of each response in its context."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import polars as pl

from readgaze.annotation.columns import SIMPLE_POS
from readgaze.annotation.parsing import parse
from readgaze.annotation.pipelines import Pipeline
from readgaze.annotation.tokens import for_parser
from readgaze.cloze.columns import GAP
from readgaze.messages import progress
from readgaze.text.sentences import sentence_numbers
from readgaze.text.spacing import find_attached_words
from readgaze.text.typography import normalize_typography

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

CLASSES = {
    **{"ADJ": "Adjective", "ADV": "Adverb", "ADP": "Preposition", "INTJ": "Interjection", "NUM": "Number"},
    **dict.fromkeys(["NOUN", "PROPN"], "Noun"),
    **dict.fromkeys(["VERB", "AUX"], "Verb"),
    **dict.fromkeys(["CCONJ", "SCONJ"], "Conjunction"),
    **dict.fromkeys(["PRON", "DET"], "Pronoun"),
    "PART": "Particle",
}
INFLECTED = ["Noun", "Verb", "Adjective", "Pronoun", "Article"]
INFLECTION = r"\b(Case|Degree|Gender|Mood|Number|Person|Tense|VerbForm)=[^|]+"
# A response is typed without capitals and nothing follows it, which is what tells these apart.
ALIKE = {"PROPN": "NOUN", "AUX": "VERB"}
CONTEXT = 6  # words; spaCy's usual taggers see four tokens to each side
OPEN_END = " ..."  # or the tagger would take every response for the end of a sentence
BEFORE_NOUN = ["DET", "ADJ", "ADP"]
UNNEEDED = ["parser", "ner", "lemmatizer", "senter"]


def word_class(pos: pl.Expr, morphology: pl.Expr) -> pl.Expr:
    article = (pos == "DET") & morphology.str.contains("PronType=Art")
    named = pl.when(article).then(pl.lit("Article")).otherwise(pos.replace_strict(CLASSES, default="Other"))
    return pl.when(pos.is_not_null()).then(named)


def inflection(pos: pl.Expr, morphology: pl.Expr) -> pl.Expr:
    features = morphology.str.extract_all(INFLECTION).list.join("|").replace("", "none")
    return pl.when(word_class(pos, morphology).is_in(INFLECTED)).then(features)


def tagged_words(words: pl.DataFrame, pipeline: Pipeline | None) -> pl.DataFrame:
    """The words with their sentences, and with empty tags if there is no pipeline."""
    plain = words.select(text="Text_ID", word=normalize_typography(pl.col("Word")))
    if pipeline:
        is_attached = find_attached_words(plain, pipeline.language)
        opens = pl.when(pl.col("text").is_first_distinct()).then(True).when(is_attached).then(False)
        parsed = parse(pipeline, plain.with_columns(opens=opens))
        words = words.with_columns(parsed["morphology"], POS=parsed["pos"], Sentence_Number=parsed["opens"])
        words = words.with_columns(pl.col("Sentence_Number").cum_sum().over("Text_ID").cast(pl.Int64))
    else:
        unknown = pl.lit(None, pl.String)
        words = words.with_columns(morphology=unknown, POS=unknown, Sentence_Number=sentence_numbers(plain))
    pos, morphology, own = pl.col("POS"), pl.col("morphology"), ["Text_ID", "Sentence_Number"]
    place = pl.int_range(1, pl.len() + 1)
    return words.with_columns(
        Word_In_Sentence_Number=place.over(own),
        Word_Place_In_Sent=((4 * place + pl.len() - 1) // pl.len()).over(own),
        Word_Content_Or_Function=pos.is_in(list(SIMPLE_POS)).replace_strict(
            {True: "Content", False: "Function"}, default=None
        ),
        Word_POS=word_class(pos, morphology),
        Word_Inflection=inflection(pos, morphology),
    )


def tagged_responses(responses: pl.DataFrame, words: pl.DataFrame, pipeline: Pipeline | None) -> pl.DataFrame:
    """The distinct responses to each gap, with their tags and whether those match the word's.

    A response is tagged after the words that the participant saw, never before those that they did not.
    """
    own = ["Text_ID", "Sentence_Number"]
    form = for_parser(normalize_typography(pl.col("Word")), pipeline.language if pipeline else None)
    before = [form.shift(steps).over(own) for steps in range(CONTEXT, 0, -1)]
    gaps = words.select(
        *GAP,
        *("Word_Cleaned", "POS", "morphology", "Word_Inflection"),
        context=pl.concat_str(before, separator=" ", ignore_nulls=True),
        noun_likely=pl.col("POS").shift().over(own).is_in(BEFORE_NOUN).fill_null(False),
    )
    table = responses.join(gaps, on=GAP, maintain_order="left")
    asked = ["context", "noun_likely", "Response_Cleaned"]
    right = pl.col("Response_Cleaned") == pl.col("Word_Cleaned")
    distinct = table.filter(~right).select(asked).unique(maintain_order=True)
    tags = _tags(pipeline.load(), distinct.rows()) if pipeline else [(None, None)] * distinct.height
    distinct = distinct.hstack(pl.DataFrame(tags, {"pos": pl.String, "features": pl.String}, orient="row"))
    table = table.join(distinct, on=asked, how="left", maintain_order="left")
    pos = pl.when(right).then("POS").otherwise("pos")
    features = inflection(pos, pl.when(right).then("morphology").otherwise("features"))
    same = pos.replace(ALIKE) == pl.col("POS").replace(ALIKE)
    inflected = pl.when(pl.col("Word_Inflection").is_not_null()).then(
        same & features.eq_missing(pl.col("Word_Inflection"))
    )
    return table.select(
        *responses.columns,
        OrthographicMatch=right.cast(pl.Int64),
        Response_POS=pos,
        Response_Class=word_class(pos, pl.when(right).then("morphology").otherwise("features")),
        POSMatch=same.cast(pl.Int64),
        Response_Inflection=features,
        InflectionMatch=inflected.cast(pl.Int64),
    )


def _tags(nlp: Language, asked: list[tuple[str, bool, str]]) -> list[tuple[str, str]]:
    spelled = _with_capitals(nlp)
    starts = [f"{context} ".lstrip() for context, _, _ in asked]
    texts = (
        start + (spelled(response, noun_likely) if start else response.capitalize()) + OPEN_END
        for start, (_, noun_likely, response) in zip(starts, asked, strict=True)
    )
    docs = nlp.pipe(texts, disable=[name for name in UNNEEDED if name in nlp.pipe_names], batch_size=256)
    return [_tag(doc, len(start)) for start, doc in zip(progress(starts, "Tagging responses"), docs, strict=True)]


def _tag(doc: Doc, start: int) -> tuple[str, str]:
    """The "did" of "didn't" lends it its tag, and the "known" of "well-known"."""
    tokens = [token for token in doc[:-1] if token.idx >= start] or [doc[-1]]
    token = tokens[-1] if any(token.text == "-" for token in tokens) else tokens[0]
    return token.pos_, str(token.morph)


def _with_capitals(nlp: Language) -> Callable[[str, bool], str]:
    """Taggers lean on the capitals of German nouns, and on that of the English I."""
    if nlp.lang != "de" or not nlp.vocab.vectors.size:
        return lambda word, _: word.capitalize() if nlp.lang == "en" and word.partition("'")[0] == "i" else word
    ranks = {key: rank for rank, key in enumerate(nlp.vocab.vectors.key2row, 1)}  # the commonest come first

    def spelled(word: str, noun_likely: bool) -> str:
        small, capital = (ranks.get(nlp.vocab.strings[form], float("inf")) for form in (word, word.capitalize()))
        return word.capitalize() if capital * (1 if noun_likely else 4) <= small else word

    return spelled
