"""Recognising a model's training readers and recordings in another study, from hashes alone."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from readgaze.arrays import Ints
from readgaze.study import READING, Study

NEW_READER, TRAINING_ID, TRAINING_RECORDING = "new", "training id", "training recording"
WINDOW_SIZE = 6  # consecutive fixations per hash. Many such windows survive `clean`, and all survive `correct`
HASHES_PER_READING = 4
MIN_MATCHING_HASHES = 2
HASH_MULTIPLIER = 0x5851F42D4C957F2D  # saved models depend on this and on WINDOW_SIZE


@dataclass(frozen=True)
class TrainingHashes:
    reader_ids: Ints
    recordings: Ints

    @classmethod
    def from_study(cls, study: Study, readings: pl.DataFrame) -> TrainingHashes:
        """Hash the reader ids of `readings`, and keep the smallest window hashes of each of them."""
        windows = _hash_windows(study).join(readings, on=READING, how="semi")
        smallest = windows.filter(pl.col("hash").rank("dense").over(READING) <= HASHES_PER_READING)
        return cls(np.sort(_hash_ids(readings["reader"].unique())), np.unique(smallest["hash"].to_numpy()))

    def classify_readers(self, study: Study, ignore_ids: bool) -> dict[str, str]:
        """Map each reader of `study` to TRAINING_RECORDING, TRAINING_ID or NEW_READER, the first that applies."""
        matches = _hash_windows(study).filter(pl.col("hash").is_in(pl.Series(self.recordings).implode()))
        recorded = set(matches.filter(pl.n_unique("hash").over("reader") >= MIN_MATCHING_HASHES)["reader"].unique())
        readers = study.trials["reader"].unique().to_list()
        has_training_id = np.isin(_hash_ids(readers), self.reader_ids) & (not ignore_ids)
        statuses = dict(zip(readers, np.where(has_training_id, TRAINING_ID, NEW_READER).tolist(), strict=True))
        return statuses | dict.fromkeys(recorded, TRAINING_RECORDING)


def _hash_ids(reader_ids: Iterable[str]) -> Ints:
    digests = (hashlib.sha256(reader_id.casefold().encode()).digest()[:8] for reader_id in reader_ids)
    return np.frombuffer(b"".join(digests), "<i8").astype(np.int64)


def _hash_windows(study: Study) -> pl.DataFrame:
    """Return the keys of a reading and a `hash` for each window of its fixations, or else of its fixated words."""
    if study.fixations.height:
        rows = study.fixations.select(*READING, "duration", position=pl.coalesce("x", "word_index"))
    else:
        duration = pl.coalesce(pl.col("^(total|gaze|first_fixation)_duration$"), pl.lit(None, pl.Float64))
        rows = study.word_measures.select(*READING, duration=duration, position="word_index")
        rows = rows.filter(pl.col("duration") > 0)
    values = rows.select(pl.col("duration", "position").round().cast(pl.Int64, strict=False).fill_null(0)).to_numpy()
    hashes = np.zeros(max(rows.height - WINDOW_SIZE + 1, 0), np.int64)
    for offset in range(WINDOW_SIZE):
        for column in values.T:
            hashes = (hashes + column[offset : offset + len(hashes)]) * HASH_MULTIPLIER  # wraps around at 64 bits
    reading_id = pl.struct(READING).rle_id()
    is_within_reading = rows.select(reading_id == reading_id.shift(1 - WINDOW_SIZE)).to_series().head(len(hashes))
    return rows.select(READING).head(len(hashes)).with_columns(hash=hashes).filter(is_within_reading)
