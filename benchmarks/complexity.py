"""Pair accuracy on PorSimplesSent, and what reading times add to it."""

import logging

import polars as pl
from common import data_folder, print_table

import readgaze


def accuracy() -> None:
    gaze = {"en": data / "provo/word_means.csv", "da": data / "copco/word_measures.csv.gz"}
    result = readgaze.complexity_evaluate(pairs, language="pt", group="article", gaze=gaze)
    print_table(["model", "pair accuracy", "gain over length", "gain from gaze"], list(map(list, result.table())))
    own = result.predictions.filter(pl.col("group").cast(int) % 2 == 0, model="default", features="text")
    print(f"In the {own.height:,} pairs of even articles: {own['correct'].mean():.1%}")
    for encoder in ("none", "FacebookAI/xlm-roberta-base"):
        other = readgaze.complexity_evaluate(pairs, language="pt", group="article", encoder=encoder)
        print(f"With --encoder {encoder}:", other.table()[-1][1], flush=True)


if __name__ == "__main__":
    data = data_folder()
    pairs = data / "portuguese/sentence_pairs.csv"
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    logging.getLogger("readgaze").addFilter(lambda record: "_duration" in record.getMessage())
    accuracy()
