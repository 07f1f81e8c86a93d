"""A masked language model: what it expects in a gap."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer

from readgaze.annotation.lm.hub import ModelFiles
from readgaze.annotation.lm.network import PROBE, agree, quiet, speed_up
from readgaze.arrays import Singles
from readgaze.messages import ReadgazeError, first_line, listing, progress

LONGEST = 512  # tokens
BATCH_TOKENS = 1_024
BLOCK = 128  # gaps whose logits are held at once


class Gapped(NamedTuple):
    tokens: tuple[int, ...]
    gap: int


@dataclass(frozen=True)
class MaskedModel:
    tokenizer: Any
    model: Any

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        encoded: list[list[int]] = self.tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]
        return encoded

    def own_tokens(self, words: Sequence[str]) -> list[list[int]]:
        """For each word, the single tokens that spell it, with or without a capital. None is outside the vocabulary."""
        spellings = [self.tokens([f" {form(word)}" for word in words]) for form in (str, str.lower, str.capitalize)]
        return [
            sorted({tokens[0] for tokens in own if len(tokens) == 1 and tokens[0] != self.tokenizer.unk_token_id})
            for own in zip(*spellings, strict=True)
        ]

    def gapped(self, before: list[int], after: list[int]) -> Gapped:
        """The text around a mask, cut to what the model takes."""
        start, end, room = self._frame
        after = after[: max(room // 2, room - len(before))]
        before = before[max(len(before) + len(after) - room, 0) :]
        return Gapped((*start, *before, self.tokenizer.mask_token_id, *after, *end), len(start) + len(before))

    @cached_property
    def _frame(self) -> tuple[list[int], list[int], int]:
        """The special tokens around a text, and the room for others beside them and the mask."""
        special = self.tokenizer("")["input_ids"]
        positions = getattr(self.model.config, "max_position_embeddings", LONGEST + 2) - 2  # RoBERTa reserves two
        return special[:1], special[1:], min(LONGEST, positions, self.tokenizer.model_max_length) - len(special) - 1

    @cached_property
    def _words(self) -> Tensor:
        """The tokens that are words, as opposed to punctuation and endings."""
        spelled = self.tokenizer.convert_ids_to_tokens(range(min(len(self.tokenizer), self.model.config.vocab_size)))
        mark = self.tokenizer.tokenize(" a")[0].removesuffix("a")  # of a word's start, where the vocabulary has one
        is_word = [bool(one) and one.startswith(mark) and one.removeprefix(mark)[:1].isalnum() for one in spelled]
        return torch.tensor(np.flatnonzero(is_word))

    @torch.no_grad()
    def states(self, texts: Sequence[Gapped]) -> Singles:
        """The last layer at each gap. This is the one pass through the model that a gap costs."""
        parts, batches = [], list(of_one_length([text.tokens for text in texts]))
        for batch in progress(batches, "Masked model"):
            hidden = self.model.base_model(torch.tensor([texts[at].tokens for at in batch]))[0]
            parts.append(hidden[range(len(batch)), [texts[at].gap for at in batch]].numpy())
        return np.concatenate(parts)[np.argsort(np.concatenate(batches))]

    def expectations(self, states: Singles) -> Iterator[tuple[Singles, float]]:
        """For each gap, the log probability of every token, and that of the likeliest word."""
        for start in range(0, len(states), BLOCK):
            chances = self._head(torch.tensor(states[start : start + BLOCK])).log_softmax(-1)
            yield from zip(chances.numpy(), chances[:, self._words].amax(1).tolist(), strict=True)

    @torch.no_grad()
    def _head(self, states: Tensor) -> Tensor:
        """Each architecture names its last layers differently, so the states are slipped into an empty pass."""

        def swap(_module: object, _inputs: object, output: Any) -> None:
            output["last_hidden_state"] = states[None]

        with self.model.base_model.register_forward_hook(swap):
            logits: Tensor = self.model(torch.tensor([self.gapped([], []).tokens])).logits[0]
        return logits


def of_one_length(texts: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Batches of places in which no text needs padding."""
    by_length: dict[int, list[int]] = {}
    for at, text in enumerate(texts):
        by_length.setdefault(len(text), []).append(at)
    for length, group in by_length.items():
        size = max(BATCH_TOKENS // length, 1)
        yield from (group[start : start + size] for start in range(0, len(group), size))


@lru_cache(maxsize=1)
def load_masked(files: ModelFiles) -> MaskedModel:
    try:
        with quiet(), torch.no_grad():
            return _checked(files, lambda: _loaded(files))
    except ReadgazeError:
        raise
    except Exception as error:  # Any part of a model may be unknown to transformers, or broken.
        raise ReadgazeError(
            f"Cannot run {files.name} as a masked language model: {first_line(error)}. Name another --masked-model, "
            "such as a BERT."
        ) from None


def _loaded(files: ModelFiles) -> MaskedModel:
    tokenizer = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False, split_special_tokens=True)
    loaded: Any = AutoModelForMaskedLM.from_pretrained(
        files.folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    if lacking := loaded[1]["missing_keys"]:  # transformers would fill them at random
        raise ReadgazeError(f"{files.name} lacks the weights {listing(lacking, 3)}. Name another --masked-model.")
    return MaskedModel(tokenizer, loaded[0].eval().requires_grad_(False))


def _checked(files: ModelFiles, load: Callable[[], MaskedModel]) -> MaskedModel:
    """The model at full speed, if that gives the logits of a plain pass."""
    masked = load()
    probe = masked.gapped(masked.tokens([PROBE])[0], [])
    expected = masked.model(torch.tensor([probe.tokens])).logits[:, probe.gap]

    def logits() -> Tensor:
        return masked._head(torch.tensor(masked.states([probe])))

    speed_up(masked.model.base_model)
    if not agree(logits, expected):
        masked = load()
    if not agree(logits, expected):
        raise ReadgazeError(f"readgaze cannot run the architecture of {files.name}. Name another --masked-model.")
    return masked
