"""Each word's vector in the context of its page: the mean of a transformer's last states for its tokens."""

from typing import Any

import numpy as np
import polars as pl
import torch
from transformers import AutoModel, AutoTokenizer

from readgaze.annotation.lm.hub import ModelFiles
from readgaze.annotation.lm.network import quiet
from readgaze.arrays import Singles
from readgaze.messages import ReadgazeError, first_line, progress
from readgaze.study import PAGE

WINDOW = 512  # tokens; a longer page is read in windows that overlap by a quarter


def contextual_vectors(words: pl.DataFrame, files: ModelFiles) -> Singles:
    """Words recovered from labels get none, as their context depends on what other readers fixated."""
    pages = words.group_by(PAGE, maintain_order=True).agg(pl.col("word").fill_null(""))["word"].to_list()
    try:
        with quiet(), torch.no_grad():
            tokenizer = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False, split_special_tokens=True)
            model = AutoModel.from_pretrained(files.folder, dtype=torch.float32, trust_remote_code=False).eval()
            values = np.concatenate([_of_page(page, tokenizer, model) for page in progress(pages, "Embedding")])
    except Exception as error:  # Any part of a model may be unknown to transformers, or broken.
        raise ReadgazeError(f"Cannot run {files.name}: {first_line(error)}. Name other --embeddings.") from None
    values[~words["complete"].to_numpy()] = np.nan
    return values


def _of_page(words: list[str], tokenizer: Any, model: Any) -> Singles:
    window = min(WINDOW, tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", WINDOW))
    options = {"truncation": True, "max_length": window, "stride": window // 4, "return_overflowing_tokens": True}
    windows = tokenizer(" ".join(words), return_offsets_mapping=True, **options)
    ends = np.cumsum([len(word) + 1 for word in words])
    total, tokens = np.zeros((len(words), model.config.hidden_size), np.float32), np.zeros(len(words), np.float32)
    for ids, offsets in zip(windows["input_ids"], windows["offset_mapping"], strict=True):
        if ids:
            start, end = np.array(offsets).T
            word = np.searchsorted(ends, end[end > start])
            np.add.at(total, word, model(torch.tensor([ids]))[0][0].numpy()[end > start])
            np.add.at(tokens, word, 1)
    return (total / np.where(tokens > 0, tokens, np.nan)[:, None]).astype(np.float32)
