"""readgaze beside pymovements, eyekit, TextDescriptives and transformers. `speed.py` runs it."""

import logging
import tempfile
import time
import warnings
from importlib.metadata import version
from pathlib import Path

import eyekit
import polars as pl
import pymovements
import spacy
import textdescriptives
import transformers
from common import data_folder, forget_results, print_table, sbsat
from inputs import made_up, nilc
from pymovements.measure.reading import compute_reading_measures
from recordings import write_asc

import readgaze
from readgaze.annotation.lm.hub import find_model
from readgaze.annotation.lm.masked import load_masked
from readgaze.annotation.pipelines import find_pipeline
from readgaze.gaze.scanpaths import words_at
from readgaze.messages import Notes

PEER_FIXATIONS = 10_000  # pymovements maps one fixation at a time, so it gets a sample
PYMOVEMENTS, EYEKIT = f"pymovements {pymovements.__version__}", f"eyekit {eyekit.__version__}"
# A counterpart of each of pymovements' measures, but for those that are sums or differences of others.
SAME_MEASURES = [
    *("first_fixation_duration", "single_fixation_duration", "gaze_duration", "first_run_fixation_count"),
    *("total_duration", "rereading_duration", "go_past_duration", "selective_go_past_duration"),
    *("right_bounded_duration", "skipped", "first_pass_skip", "first_pass_regression", "run_count"),
    *("regression_out_full_count", "regression_in_count", "fixation_count", "landing_characters", "launch_index"),
]


def best_of(runs, job):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def row(job, ours, peer, theirs):
    return [job, f"{ours:,.0f}", peer, f"{theirs:,.0f}", f"{ours / theirs:,.1f}×"]


def mapping(study, fixations):
    boxes = {"start_x_column": "left", "start_y_column": "top", "end_x_column": "right", "end_y_column": "bottom"}
    screen = pl.concat_str("text", "page", separator="-").alias("screen")
    areas = study.words.with_columns(screen).drop("text", "page")
    stimulus = pymovements.stimulus.TextStimulus(areas, aoi_column="word", page_column="screen", **boxes)

    def with_peer():
        sample = fixations.head(PEER_FIXATIONS)
        events = pymovements.Events(
            sample.select("name", "onset", screen, offset=pl.col("onset") + 200, location_x="x", location_y="y")
        )
        events.map_to_aois(stimulus, verbose=False)
        return events.frame

    theirs, their_words = best_of(1, with_peer)
    ours, our_words = best_of(5, lambda: words_at(study.fixations, study.words))
    assert our_words.head(PEER_FIXATIONS).eq_missing(their_words["word_index"]).all()
    yield row("map to words, fixations/s", fixations.height / ours, PYMOVEMENTS, PEER_FIXATIONS / theirs)


def measures(study, fixations):
    visit = pl.concat_str("reader", "trial", separator="-").alias("visit")
    rows = fixations.select(visit, "name", "onset", "duration", word_idx="word_index")
    areas = study.trials.join(study.words, on=["text", "page"]).select(visit, "word", word_idx="word_index")
    theirs, their_table = best_of(7, lambda: compute_reading_measures(rows, areas, group_columns=["visit"]))
    for job, measure in (("the same word measures", SAME_MEASURES), ("all the usual word measures", None)):
        ours, our_table = best_of(7, lambda measure=measure: readgaze.measures(study, measure=measure))
        assert our_table["fixation_count"].sum() == their_table["TFC"].sum()
        yield row(f"{job}, fixations/s", fixations.height / ours, PYMOVEMENTS, fixations.height / theirs)


def asc(job, paths):
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    theirs, trials = best_of(3, lambda: [trial for path in paths for trial in eyekit.io.import_asc(path)])
    ours, study = best_of(3, lambda: readgaze.import_study(paths))
    assert study.fixations.height == sum(len(trial["fixations"]) for trial in trials)
    yield row(f"{job}, MB/s", megabytes / ours, EYEKIT, megabytes / theirs)


def text_metrics(contents, scratch):
    """Both load the pipeline. The peer does without entities too, and gets the faster of one and two processes."""

    def with_peer(processes):
        nlp = spacy.load(find_pipeline("pt_core_news_md", Notes()).folder, exclude=["ner"])
        for part in ("descriptive_stats", "dependency_distance", "pos_proportions"):
            nlp.add_pipe(f"textdescriptives/{part}")
        return textdescriptives.extract_df(nlp.pipe(contents, n_process=processes, batch_size=50))

    theirs = min(best_of(1, lambda processes=processes: with_peer(processes))[0] for processes in (1, 2))
    forget_results(scratch)
    ours, _ = best_of(1, lambda: readgaze.metrics(contents, language="pt"))
    words = sum(len(content.split()) for content in contents)
    yield row("text metrics, words/s", words / ours, f"TextDescriptives {version('textdescriptives')}", words / theirs)


def masked_passes(texts):
    """The model's part of the semantic scores, with both loaded. The peer gets sorted batches."""
    contexts = sorted((" ".join(words[:at]) for words in map(str.split, texts) for at in range(1, len(words))), key=len)
    files = find_model("google-bert/bert-base-uncased", Notes())
    model, peer = load_masked(files), transformers.pipeline("fill-mask", str(files.folder), device="cpu")
    end = [model.tokenizer.mask_token_id] * 2 + model.tokens(["."])[0]
    ours, _ = best_of(
        1, lambda: list(model.expectations(model.states([model.gapped(t, end) for t in model.tokens(contexts)])))
    )
    theirs, _ = best_of(1, lambda: peer([f"{context} [MASK] [MASK] [MASK]." for context in contexts], batch_size=16))
    name = f"transformers {transformers.__version__}, `fill-mask`"
    yield row("BERT, Cloze gaps/s", len(contexts) / ours, name, len(contexts) / theirs)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    data = data_folder()
    study = sbsat(data)
    fixations = study.fixations.with_columns(name=pl.lit("fixation"), onset=pl.int_range(pl.len()) * 1_000)
    with tempfile.TemporaryDirectory() as scratch:
        of_texts = list(text_metrics(made_up(nilc(data)["text"], 3_000)["content"].to_list(), Path(scratch)))
        rows = [*mapping(study, fixations), *measures(study, fixations)]
        for job, files, size in (("one ASC file of 500 MB", 1, 500), ("20 of 25 MB", 20, 25), ("40 of 3 MB", 40, 3)):
            paths = [Path(scratch, f"{size}-{number}.asc") for number in range(files)]
            for number, path in enumerate(paths):
                write_asc(path, size, seed=40 + number)
            rows += asc(job, paths)
        rows += [*of_texts, *masked_passes(pl.read_csv(data / "provo/texts.csv")["content"][-6:])]
    print_table(["job", "readgaze", "peer", "its speed", "ratio"], rows)
