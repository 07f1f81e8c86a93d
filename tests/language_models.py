"""Tiny language models with random weights, and the plain way to score with them."""

import math

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

CORPUS = [
    "Die Katze wird gejagt, und der Hund schläft im Garten.",
    "O gato foi visto pela menina, que quis fazê-lo dormir.",
    "The owls hunt by night, and nobody sees them fly over the fields.",
]
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}
LLAMA = SMALL | {"intermediate_size": 48, "num_key_value_heads": 2, "max_position_embeddings": 64}
CONFIGS = {
    "gpt2": SMALL | {"n_positions": 64},
    "llama": LLAMA,
    "cohere": LLAMA | {"logit_scale": 0.5},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 1, "initializer_range": 0.3},  # reads its layers' weights itself
    "bert": SMALL | {"intermediate_size": 48},
}


def save_model(folder, kind):
    """Llama gets a tokenizer in the style of SentencePiece, and the others one of bytes."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    by_bytes = kind != "llama"
    tokenizer.pre_tokenizer = (
        pre_tokenizers.ByteLevel(add_prefix_space=False) if by_bytes else pre_tokenizers.Metaspace()
    )
    tokenizer.decoder = decoders.ByteLevel() if by_bytes else decoders.Metaspace()
    alphabet = pre_tokenizers.ByteLevel.alphabet() if by_bytes else []
    trainer = trainers.BpeTrainer(
        vocab_size=len(alphabet) + 110, special_tokens=["<unk>", "<s>"], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(CORPUS, trainer)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>").save_pretrained(folder)
    torch.manual_seed(0)
    ids = {"vocab_size": tokenizer.get_vocab_size(), "bos_token_id": 1, "eos_token_id": 1}
    config = transformers.AutoConfig.for_model(kind, **ids, **CONFIGS[kind])
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def save_masked_model(folder, words):
    """A BERT that knows these words, and any other letter by letter."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,", *words, *letters, *(f"##{one}" for one in letters)]
    vocabulary = {token: at for at, token in enumerate(dict.fromkeys(tokens))}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **CONFIGS["bert"])
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder


def masked_chances(folder, text):
    """The log probability of each token at the first [MASK], by a plain pass."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    encoded = tokenizer(text, return_tensors="pt")
    with torch.no_grad():
        logits = transformers.AutoModelForMaskedLM.from_pretrained(folder).eval()(**encoded).logits[0]
    chances = logits[encoded["input_ids"][0].tolist().index(tokenizer.mask_token_id)].log_softmax(0)
    return dict(zip(tokenizer.convert_ids_to_tokens(range(len(chances))), chances.tolist(), strict=True))


class Reference:
    """One word at a time, straight from the definitions."""

    def __init__(self, folder):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(folder).eval()
        tokens = self.tokenizer.convert_ids_to_tokens(range(self.model.config.vocab_size))
        self.starts = torch.tensor([token[0] in "Ġ▁" for token in tokens])

    def tokens(self, words):
        return self.tokenizer.encode(" ".join(words), add_special_tokens=False)

    def after(self, tokens):
        with torch.no_grad():
            return self.model(torch.tensor([[self.tokenizer.bos_token_id, *tokens]])).logits[0, -1].double().softmax(0)

    def scores(self, words, corrected):
        """Each word's surprisal and entropy."""
        rows = []
        for at in range(len(words)):
            before, tokens = self.tokens(words[:at]), self.tokens(words[: at + 1])
            chance = math.prod(self.after(tokens[:n])[tokens[n]] for n in range(len(before), len(tokens)))
            first = self.after(before)
            if corrected:
                chance *= self.after(tokens)[self.starts].sum()
                if self.starts[tokens[len(before)]]:
                    chance /= first[self.starts].sum()
                    first = first[self.starts] / first[self.starts].sum()
            rows.append((-math.log2(chance), float(-(first * first.log2()).sum())))
        return rows
