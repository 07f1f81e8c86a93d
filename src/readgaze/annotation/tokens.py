"""Running a spaCy pipeline over words, and tying each of its tokens to a word by character offsets."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from readgaze.arrays import Ints
from readgaze.messages import ReadgazeError, progress, shorten
from readgaze.text.lexical import ALPHANUMERIC
from readgaze.text.sentences import may_end_sentence, surely_ends_sentence
from readgaze.text.typography import CURLY_QUOTES

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

BATCH_WORDS = 2_000
MOST_SENTENCE_CHARACTERS = 500_000
LABELS = {"lemma": "LEMMA", "pos": "POS", "morphology": "MORPH", "entity_type": "ENT_TYPE", "dependency": "DEP"}


def for_parser(word: pl.Expr, language: str | None) -> pl.Expr:
    """The pipelines know plain quotes best, and miss a dash or an ellipsis between two words."""
    word = word.str.replace_many(CURLY_QUOTES).str.replace_all(r"(\D)(–)", "$1 $2 ")
    word = word.str.replace_all(r"(—+|--+|…|\.{3,})", " $1 ")
    word = word.str.replace(r"(\d{3})\.(\W*)$", "$1 .$2")  # a year, and no German ordinal
    if language == "de":
        word = word.str.replace(r"(\p{Ll}t)'s\b", "$1 es")  # gibt's
    return word.str.replace_all(" +", " ").str.strip_chars(" ")


def parsed(nlp: Language, words: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray[Any, Any]]:
    """A row per token, with its `word` and `head` as row numbers, and each sentence's sum of word vectors."""
    tables = []
    vectors: list[np.ndarray[Any, Any]] = []
    for docs, table in _batches(nlp, words, []):
        entities = pl.when(nlp.has_pipe("ner") or any(doc.ents for doc in docs)).then("entity_type")
        tables.append(table.with_columns(entity_type=entities, tagger_uncertainty=_uncertainty(nlp, docs)))
        vectors += _vectors(docs)
    return _joined(tables), np.array(vectors)


def syntax_only(nlp: Language, words: pl.DataFrame) -> pl.DataFrame:
    """The tokens of `parsed` without entities and uncertainty, which take a third of its time."""
    return _joined([table for _, table in _batches(nlp, words, ["ner"])]).drop("entity_type")


def _joined(tables: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables).with_columns(head=pl.col("head") + pl.int_range(pl.len()))


def _batches(nlp: Language, words: pl.DataFrame, skipped: list[str]) -> Iterator[tuple[list[Doc], pl.DataFrame]]:
    words = _with_boundaries(nlp, words.with_columns(form=for_parser(pl.col("word"), nlp.lang)))
    cuts = np.append(np.flatnonzero(words["opens"].fill_null(False)), words.height)
    forms, opens = words["form"].to_list(), words["opens"].cast(pl.Int64).replace(0, -1).fill_null(0).to_numpy()
    size = words["form"].str.len_chars().to_numpy().astype(np.int64) + 1
    spans = list(pairwise(cuts))
    batches = np.split(np.arange(len(spans)), np.flatnonzero(np.diff(cuts[:-1] // BATCH_WORDS)) + 1)
    for batch in progress(batches, "Parsing"):
        made = [_document(nlp, forms[a:b], size[a:b], opens[a:b], a) for a, b in (spans[at] for at in batch)]
        docs = list(nlp.pipe((doc for doc, _ in made), batch_size=len(made), disable=skipped))
        yield docs, _table(nlp, docs, np.concatenate([owners for _, owners in made]))


def _with_boundaries(nlp: Language, words: pl.DataFrame) -> pl.DataFrame:
    """A sentence opens only after closing punctuation. After an abbreviation or an ordinal, the parser decides."""
    ends = words.filter(surely_ends_sentence())["form"].unique()
    kept = [form for form in ends if any(t.text[-1] == "." and not t.is_punct for t in nlp.tokenizer(form))]
    sure = surely_ends_sentence() & ~pl.col("form").is_in(kept)
    opens = pl.when(sure).then(True).when(~may_end_sentence()).then(False).shift()
    return words.with_columns(pl.col("opens").fill_null(opens))


def _document(nlp: Language, forms: list[str], size: Ints, opens: Ints, first: int) -> tuple[Doc, Ints]:
    """The tokens of some words, ready for the pipeline, and each token's word."""
    text = " ".join(forms)
    if len(text) > MOST_SENTENCE_CHARACTERS:
        raise ReadgazeError(
            f"The sentence '{shorten(text)}' runs for over {MOST_SENTENCE_CHARACTERS:,} characters. Add its "
            "punctuation, or leave out the parser with --features lexical+surprisal."
        )
    doc = nlp.make_doc(text)
    owner = np.searchsorted(np.cumsum(size), doc.to_array("IDX").astype(np.int64), side="right")
    starts: Any = np.where(np.diff(owner, prepend=-1) > 0, opens[owner], -1)
    return doc.from_array(["SENT_START"], starts.astype(np.uint64)), owner + first


def _table(nlp: Language, docs: list[Doc], owners: Ints) -> pl.DataFrame:
    names = {"token": "ORTH", **LABELS}
    array = np.concatenate([doc.to_array([*names.values(), "HEAD", "SENT_START"]) for doc in docs])
    columns = {}
    for name, codes in zip(names, array.T, strict=False):
        seen, place = np.unique(codes, return_inverse=True)
        columns[name] = pl.Series([nlp.vocab.strings[int(code)] for code in seen], dtype=pl.String).gather(place)
    head, opens = array[:, -2:].astype(np.int64).T
    return pl.DataFrame(columns | {"word": owners, "head": head, "opens": opens == 1}).with_columns(
        is_word=pl.col("token").str.contains(ALPHANUMERIC)
    )


def _uncertainty(nlp: Language, docs: list[Doc]) -> pl.Series | pl.Expr:
    """The surprisal of the tag that the tagger chose, with the whole sentence in view."""
    name = next((name for name in ("tagger", "morphologizer") if nlp.has_pipe(name)), None)
    if name is None:
        return pl.lit(None, pl.Float64)
    tagger: Any = nlp.get_pipe(name)
    scores = np.concatenate(tagger.model.predict(docs)).astype(np.float64)
    if scores.min() >= 0:  # probabilities, where other taggers give logits
        return pl.Series(np.log2(1 / scores.max(axis=1)))
    return pl.Series(np.log2(np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)))


def _vectors(docs: list[Doc]) -> Iterator[np.ndarray[Any, Any]]:
    for doc in docs:
        for sentence in doc.sents:
            words: list[Any] = [
                token.vector for token in sentence if doc.vocab.vectors.size and token.has_vector and not token.is_punct
            ]
            yield np.sum(words, axis=0) if words else np.zeros(doc.vocab.vectors_length)
