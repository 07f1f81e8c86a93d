"""From a model's predictions for tokens to surprisal and entropy for the words on the screen, in bits."""

from itertools import pairwise

import numpy as np
import polars as pl

from readgaze.annotation.lm.network import Network
from readgaze.annotation.lm.scoring import Predictions, predict
from readgaze.annotation.lm.settings import USUAL_WINDOW, Settings
from readgaze.annotation.lm.vocabulary import token_classes, word_starts
from readgaze.annotation.word_classes import WordClasses
from readgaze.arrays import Flags, Floats, Ints, ratio
from readgaze.messages import ReadgazeError, logger, shorten

BIT = np.log(2)


def score(
    pieces: pl.DataFrame, network: Network, settings: Settings, spaced: bool, classes: WordClasses | None
) -> pl.DataFrame:
    """A row for each piece. They have `piece`, `space`, `word`, and `opens` where the context starts afresh."""
    starts = word_starts(network)
    if settings.whitespace_correction and not starts.any():
        logger.warning("Warning: %s marks no leading spaces, so there are none to correct for.", network.name)
    table = np.zeros((network.size, 0))
    if classes:
        words, weights, shares = classes.common()
        table = token_classes(network, starts, words, weights, shares)
    pieces = pieces.with_columns(pl.col("space") & ~pl.col("opens"))
    texts, token_ends, piece_ends = _tokenised(network, pieces)
    predicted = predict(network, texts, _window(network, settings), starts, table)

    # After a text's last token comes the space before a further word.
    at_space = np.concatenate([np.append(starts[text], starts.any() and spaced) for text in texts])
    is_token = np.concatenate([np.arange(len(text) + 1) < len(text) for text in texts])
    at_space &= settings.whitespace_correction
    rows = np.flatnonzero(is_token)
    first = rows[np.searchsorted(token_ends, np.append(0, piece_ends[:-1]), side="right")]
    reach = token_ends[np.searchsorted(token_ends, piece_ends)]  # a token may run on into the next piece
    last = rows[np.searchsorted(token_ends, reach, side="right") - 1]
    entropy = np.where(at_space, predicted.start_entropy, predicted.entropy) / BIT
    values = {
        "surprisal": _shared(_token_surprisal(predicted, at_space)[rows], token_ends, piece_ends),
        "entropy": entropy[first],
        "next_entropy": entropy[last + 1],
    }
    if classes:
        after_space, at_start = np.hsplit(predicted.classes[first], 2)
        expected = np.where(pieces["space"].to_numpy()[:, None], after_space, at_start)
        values["syntactic_surprisal"] = _syntactic(expected, classes.of(pieces["word"]), weights @ shares)
    return pl.DataFrame(values)


def _window(network: Network, settings: Settings) -> int:
    most = network.positions or settings.window or USUAL_WINDOW
    if settings.window and settings.window > most:
        raise ReadgazeError(f"{network.name} takes at most {most:,} tokens. Lower --window, or leave it out.")
    return settings.window or min(most, USUAL_WINDOW)


def _tokenised(network: Network, pieces: pl.DataFrame) -> tuple[list[Ints], Ints, Ints]:
    """Each context's tokens, and where tokens and pieces end, counting characters through all contexts."""
    written = pieces.select(pl.when("space").then(" " + pl.col("piece")).otherwise("piece")).to_series()
    piece_ends = written.str.len_chars().cast(pl.Int64).cum_sum().to_numpy()
    cuts = np.append(0, piece_ends)[np.append(np.flatnonzero(pieces["opens"]), pieces.height)]
    whole = "".join(written)
    contexts = [whole[start:end] for start, end in pairwise(cuts)]
    encoded = network.tokenizer(contexts, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    ends = []
    for context, start, tokens, offsets in zip(
        contexts, cuts, encoded["input_ids"], encoded["offset_mapping"], strict=False
    ):
        if not tokens or max(tokens) >= network.size:
            raise ReadgazeError(f"{network.name} lacks tokens for '{shorten(context)}'. Name another --model.")
        own = np.maximum.accumulate([max(end, 1) for _, end in offsets])
        ends.append(start + np.append(own[:-1], len(context)))
    return [np.array(tokens) for tokens in encoded["input_ids"]], np.concatenate(ends), piece_ends


def _token_surprisal(predicted: Predictions, at_space: Flags) -> Floats:
    """A space tells that the word before it has ended, so its surprisal moves to that word (Oh and Schuler 2024)."""
    space = np.where(at_space, predicted.log_start, 0)
    bits: Floats = (space - predicted.log_probability - np.roll(space, -1)) / BIT
    return bits


def _shared(values: Floats, token_ends: Ints, piece_ends: Ints) -> Floats:
    """The sum over each piece's tokens. A token that spans two pieces is shared out by its characters."""
    last = np.append(np.diff(token_ends) > 0, True)  # the bytes of one character all end with it
    so_far = np.interp(piece_ends, np.append(0, token_ends[last]), np.append(0, np.cumsum(values)[last]))
    sums: Floats = np.diff(so_far, prepend=0)
    return sums.clip(0)


def _syntactic(expected: Floats, own: Floats, usual: Floats) -> Floats:
    """The surprisal of each class, weighted by how likely the word is to have it, given the words up to it."""
    expected = ratio(expected, expected.sum(axis=1, keepdims=True)).clip(1e-12)
    likely = own * expected / usual
    bits: Floats = -(likely * np.log2(expected)).sum(axis=1) / likely.sum(axis=1)
    return bits
