"""Running the lower half of a transformer encoder."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from readgaze.annotation.lm.hub import ModelFiles
from readgaze.annotation.lm.masked import LONGEST, of_one_length
from readgaze.annotation.lm.network import PROBE, agree, quiet, speed_up
from readgaze.arrays import Singles
from readgaze.messages import ReadgazeError, first_line, listing, progress


def encode(sentences: list[str], files: ModelFiles) -> Singles:
    """For each sentence, its mean state in the middle and at the end of those layers, side by side."""
    try:
        with quiet(), torch.no_grad():
            tokenizer, model = _loaded(files)
            room = min(LONGEST, getattr(model.config, "max_position_embeddings", LONGEST + 2) - 2)
            tokens = tokenizer(sentences, truncation=True, max_length=room)["input_ids"]
            parts, batches = [], list(of_one_length(tokens))
            for batch in progress(batches, "Encoding"):
                states = model(torch.tensor([tokens[at] for at in batch]), output_hidden_states=True).hidden_states
                parts.append(torch.cat([states[len(states) // 2].mean(1), states[-1].mean(1)], 1).numpy())
    except ReadgazeError:
        raise
    except Exception as error:  # Any part of a model may be unknown to transformers, or broken.
        raise ReadgazeError(f"Cannot run {files.name}: {first_line(error)}. Name another --encoder, or none.") from None
    return np.concatenate(parts)[np.argsort(np.concatenate(batches))]


@lru_cache(maxsize=1)
def _loaded(files: ModelFiles) -> tuple[Any, Any]:
    tokenizer = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False, split_special_tokens=True)
    model, probe = _lower_half(files), torch.tensor([tokenizer(PROBE)["input_ids"]])
    expected = model(probe)[0]
    speed_up(model)
    return tokenizer, model if agree(lambda: model(probe)[0], expected) else _lower_half(files)


def _lower_half(files: ModelFiles) -> Any:
    config = AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
    config.num_hidden_layers = max(config.num_hidden_layers // 2, 1)
    loaded: Any = AutoModel.from_pretrained(
        files.folder, config=config, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    if lacking := [name for name in loaded[1]["missing_keys"] if "pooler" not in name]:  # filled at random
        raise ReadgazeError(f"{files.name} lacks the weights {listing(lacking, 3)}. Name another --encoder.")
    return loaded[0].eval().requires_grad_(False)
