"""Loading a causal language model, checking that it is one, and making it fast."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from logging import ERROR
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D
from transformers.utils import logging

from readgaze.annotation.lm.hub import ModelFiles
from readgaze.messages import ReadgazeError, first_line, listing
from readgaze.text.typography import TEXT_REVISION

type Layer = Callable[[Tensor], Tensor]

TOLERANCE = 0.01  # in log probability; rounding alone reaches a tenth of that in some models
PROBE = "The reader went on to the next page"
# Tucano's training documents start with EOS (Nkluge-correa/Tucano, gigaverbo/tokenize-gigaverbo.py).
EOS_FIRST_MODELS = re.compile(r"(^|/)tucano-", re.IGNORECASE)


@dataclass(frozen=True)
class Network:
    name: str
    tokenizer: Any
    start: int  # the token before a text
    positions: int | None
    device: torch.device
    states: Layer  # from rows of tokens to a vector for each token
    output: nn.Linear | None  # from those to logits; None where they are the logits
    size: int  # of the vocabulary

    def logits_of(self, tokens: Tensor) -> Layer:
        """From states to the logits of these tokens."""
        tokens = tokens.to(self.device)
        if self.output is None:
            return lambda states: states[:, tokens]
        return _linear(self.output.weight[tokens], None if self.output.bias is None else self.output.bias[tokens])


@lru_cache(maxsize=1)
def load_network(files: ModelFiles, device: str, revision: int = TEXT_REVISION) -> Network:
    try:
        with quiet(), torch.no_grad():
            return _network(files, torch.device(device), revision)
    except ReadgazeError:
        raise
    except Exception as error:  # Any part of a model may be unknown to transformers, or broken.
        raise ReadgazeError(
            f"Cannot run {files.name} as a causal language model on the {device}: {first_line(error)}. Name another "
            "--model or --device."
        ) from None


@contextmanager
def quiet() -> Iterator[None]:
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(ERROR)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]


def _select_start_token(tokenizer: Any, model_name: str, embedding_count: int, revision: int) -> int:
    """Return the token that preceded each document in training.

    A tokenizer that does not add its BOS token did not add it to the training data either, where EOS then separates
    the documents. Some tokenizers name a token that their model has no embedding for.
    """
    adds_bos = tokenizer.bos_token_id in tokenizer.encode(PROBE)[:1] and not EOS_FIRST_MODELS.search(model_name)
    special_tokens = [tokenizer.bos_token_id, tokenizer.eos_token_id]
    if not adds_bos and revision > 1:
        special_tokens.reverse()
    candidates = [*special_tokens, *tokenizer.encode("\n.", add_special_tokens=False)]
    return next(int(token) for token in candidates if token is not None and token < embedding_count)


def _network(files: ModelFiles, device: torch.device, revision: int) -> Network:
    tokenizer: Any = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False, split_special_tokens=True)
    model = _model(files, device)
    start = _select_start_token(tokenizer, files.name, model.get_input_embeddings().num_embeddings, revision)
    probe = torch.tensor([[start, *tokenizer.encode(PROBE, add_special_tokens=False)]], device=device)

    def logits(tokens: Tensor) -> Tensor:
        return model(tokens, use_cache=False).logits  # type: ignore[no-any-return]

    def hidden(tokens: Tensor) -> Tensor:
        return model.base_model(tokens, use_cache=False)[0]  # type: ignore[no-any-return]

    expected = logits(probe)
    other_end = torch.cat([probe[:, :3], probe[:, 3:].flip(1)], dim=1)
    if not agree(lambda: logits(other_end)[:, :3], expected[:, :3]):
        raise ReadgazeError(f"{files.name} looks at later words, so it gives no surprisal. Name a causal --model.")
    # Each shortcut is taken only if it changes nothing: some models scale their logits, or read a layer's weights.
    output = model.get_output_embeddings()
    output = output if isinstance(output, nn.Linear) and agree(lambda: output(hidden(probe)), expected) else None
    speed_up(model.base_model)
    if not agree(lambda: logits(probe), expected):
        model = _model(files, device)
    for parameter in model.parameters():  # while one of them lies in the mapped file, all of it stays in memory
        parameter.data = parameter.data.clone()
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    return Network(
        files.name, tokenizer, start, positions, device, hidden if output else logits, output, expected.shape[-1]
    )


def _model(files: ModelFiles, device: torch.device) -> Any:
    loaded: Any = AutoModelForCausalLM.from_pretrained(
        files.folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    model, report = loaded
    if report["missing_keys"]:  # transformers would fill them at random
        raise ReadgazeError(
            f"{files.name} lacks the weights {listing(report['missing_keys'], 3)}. Name another --model."
        )
    return model.to(device).eval().requires_grad_(False)


def agree(logits: Callable[[], Tensor], expected: Tensor) -> bool:
    with suppress(Exception):
        return bool((logits().log_softmax(-1) - expected.log_softmax(-1)).abs().max() < TOLERANCE)
    return False


def _linear(weight: Tensor, bias: Tensor | None) -> Layer:
    """On x86, oneDNN with weights packed once is as exact as PyTorch's default, and on AMD twice as fast."""
    if weight.is_cpu and torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability():  # type: ignore[no-untyped-call]
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 512)
        return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
    return lambda inputs: nn.functional.linear(inputs, weight, bias)


def speed_up(body: nn.Module) -> None:
    for module in body.modules():
        layer: Any = module
        if type(module) in (nn.Linear, Conv1D):
            layer.forward = _linear(layer.weight.T if type(module) is Conv1D else layer.weight, layer.bias)
            del layer.weight
        elif type(module) is NewGELUActivation:  # the same function, in one pass
            layer.forward = partial(nn.functional.gelu, approximate="tanh")
