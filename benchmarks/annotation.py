"""Prints the figures of docs/surprisal.md, and the error of the compounds' frequencies in docs/annotation.md."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from common import data_folder, print_table, sbsat

import readgaze
from readgaze.text.lexical import look_up_frequencies, zipf_frequencies

GARDEN_PATHS = {
    "While the man hunted the deer **ran** into the woods.": "While the man hunted, the deer **ran**",
    "The student forgot the solution **was** in the book.": "The student forgot that the solution **was**",
    "The florist sent the flowers **was** pleased.": "The florist who was sent the flowers **was**",
    "The old man **the** boats.": "The sailors man **the**",
    "The horse raced past the barn **fell**.": "The horse that was raced past the barn **fell**",
}
PREDICTORS = ["length", "frequency", "surprisal"]

data = data_folder()
study = sbsat(data)


def by_word(annotated):
    words = readgaze.measures(annotated).group_by("text", "page", "word_index")
    means = words.agg(pl.col("gaze_duration").mean(), pl.col(*PREDICTORS, "word").first())
    return means.drop_nulls().sort("text", "page", "word_index")


annotated = readgaze.annotate(study, features="lexical+surprisal")
words = by_word(annotated)
gaze, design = words["gaze_duration"].to_numpy(), words.select(*PREDICTORS, pl.lit(1)).to_numpy()
slopes, residual, *_ = np.linalg.lstsq(design, gaze)
errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * residual / (len(gaze) - design.shape[1]))
rows = []
for name, slope, error in zip(PREDICTORS, slopes, errors, strict=False):
    fifths = words.group_by(fifth=(pl.col(name).rank() * 5 / pl.len()).ceil()).agg(pl.col("gaze_duration").mean())
    means = [f"{mean:.0f}" for mean in fifths.sort("fifth")["gaze_duration"]]
    rows.append([f"`{name}`", *means, f"{np.corrcoef(words[name], gaze)[0, 1]:+.2f}", f"{slope:+.1f} ± {error:.1f}"])
print(f"{len(gaze):,} words")
print_table(["", "lowest fifth", "2", "3", "4", "highest", "r", "slope"], rows)

original = by_word(readgaze.annotate(study, features="lexical+surprisal", straight_quotes=False))
curly = [table.filter(pl.col("word").str.contains("[’“”]"))["surprisal"] for table in (words, original)]
print(f"{len(curly[0])} words with curly quotes have {curly[0].mean():.0f} bits, and {curly[1].mean():.0f} if kept")
print(f"With the original quotes, r is {np.corrcoef(original['surprisal'], original['gaze_duration'])[0, 1]:+.2f}\n")


def print_compound_errors():
    """Compare with WordNet's glosses. A compound's frequency there is its share of its rarest part's occurrences."""
    lines = (line for path in Path("/usr/share/wordnet").glob("data.*") for line in path.read_text().splitlines())
    tokens = [re.sub(r"^\W+|\W+$", "", token) for line in lines for token in line.partition("|")[2].lower().split()]
    part_counts, token_counts = Counter(part for token in tokens for part in re.split("[-/]+", token)), Counter(tokens)
    compounds = [token for token in tokens if re.fullmatch("[a-z]+([-/][a-z]+)+", token)]
    shares = [token_counts[word] / min(part_counts[part] for part in re.split("[-/]", word)) for word in compounds]
    raw = look_up_frequencies(compounds, "en").to_numpy()
    for name, estimate in {"wordfreq": raw, "readgaze": zipf_frequencies(compounds, "en").to_numpy()}.items():
        errors = (estimate - raw - np.log10(shares))[raw > 0]
        print(f"{name}: median error {np.median(errors):+.2f} Zipf, absolute {np.median(abs(errors)):.2f}")


print_compound_errors()


def at_mark(sentence):
    words = readgaze.annotate([sentence.replace("**", "")], language="en")
    return f"{words['syntactic_surprisal'][[word[0] for word in sentence.split()].index('*')]:.1f}"


rows = [[path, at_mark(path), control, at_mark(control)] for path, control in GARDEN_PATHS.items()]
print_table(["garden path", "bits", "control", "bits"], rows)
