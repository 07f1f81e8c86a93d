"""Cloze norms against Provo's published ones, and sentence completion."""

import logging
import tempfile
import time
from pathlib import Path

import polars as pl
from common import command, data_folder, forget_results, print_table

import readgaze

PUBLISHED = {
    "OrthographicMatch": "cp",
    "POSMatch": "pos_cp",
    "Semantic_Word_Context_Score": "lsa_context_score",
    "Semantic_Response_Match_Score": "lsa_response_match_score",
}


def keyed(table: pl.DataFrame, text: str, word: str) -> pl.DataFrame:
    """The published words are numbered in a third way, so they are matched by spelling."""
    table = table.with_columns(text=pl.col(text).cast(pl.String), key=pl.col(word).str.replace_all(r"\W", ""))
    return table.with_columns(nth=pl.int_range(pl.len()).over("text", "key"))


def agreement(norms: Path) -> None:
    published = keyed(pl.read_csv(data / "provo/cloze_published.csv"), "text_id", "word")
    both = keyed(pl.read_csv(norms), "Text_ID", "Word").join(published, on=["text", "key", "nth"])
    pairs = [both.select(ours, theirs).drop_nulls() for ours, theirs in PUBLISHED.items()]
    rows = [[*pair.columns, f"{pair.height:,}", f"{pair.select(pl.corr(*pair.columns)).item():.3f}"] for pair in pairs]
    print_table(["readgaze", "Provo", "words", "r"], rows)


data = data_folder()
provo = data / "provo/cloze_responses.csv", data / "provo/texts.csv"
logging.disable(logging.WARNING)
with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    forget_results(scratch)
    whole = ["cloze", "norms", str(provo[0]), "--texts", str(provo[1]), "--language", "en", "-o", f"{scratch}/all.csv"]
    for run in ("first", "second"):
        print("Provo with semantic scores, {} run: {:.0f} s, {:,.0f} MB".format(run, *command(whole)))
    agreement(scratch / "all.csv")
    items = {"answers": data / "portuguese/completion_answers.tsv", "language": "pt"}
    for masked in ("FacebookAI/xlm-roberta-base", "google-bert/bert-base-multilingual-cased"):
        start = time.perf_counter()
        accuracy = readgaze.cloze_complete(data / "portuguese/completion.tsv", masked_model=masked, **items).accuracy
        print(f"{masked}, {time.perf_counter() - start:.0f} s", accuracy)
