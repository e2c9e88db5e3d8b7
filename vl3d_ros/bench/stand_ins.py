"""Random weights in the shapes of the hub models, to time a machine that has no network."""

from __future__ import annotations

import string
from collections.abc import Mapping

import tokenizers
import torch
import transformers

from vl3d_ros.bench.timing import Bench
from vl3d_ros.errors import InputError

_T5 = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "decoder_start_token_id": 0}
SHAPES: dict[str, tuple[str, Mapping[str, object]]] = {
    "sentence-transformers/all-MiniLM-L6-v2": (
        "BertModel",
        {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6},
    ),
    "FacebookAI/roberta-base": ("RobertaModel", {"vocab_size": 50265, "max_position_embeddings": 514}),
    "HuggingFaceTB/SmolLM2-135M-Instruct": (
        "LlamaForCausalLM",
        {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30, "vocab_size": 49152}
        | {"num_attention_heads": 9, "num_key_value_heads": 3, "tie_word_embeddings": True},
    ),
    "google/flan-t5-small": (
        "T5ForConditionalGeneration",
        {**_T5, "d_model": 512, "d_ff": 1024, "num_layers": 8, "num_heads": 6},
    ),
    "google/flan-t5-xl": (
        "T5ForConditionalGeneration",
        {**_T5, "d_model": 2048, "d_ff": 5120, "num_layers": 24, "num_heads": 32},
    ),
}


def random_model(name: str, device: torch.device) -> transformers.PreTrainedModel:
    """In bfloat16."""
    if name not in SHAPES:
        raise InputError(f"the shape of {name} is not known, so it cannot be timed with random weights")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    kind = getattr(transformers, SHAPES[name][0])
    with device:
        return kind._from_config(kind.config_class(**SHAPES[name][1]), dtype=torch.bfloat16).eval()


def stand_in(name: str, bench: Bench) -> str:
    """A folder that loads as the hub model does. Its tokenizer gives one token for each word or mark."""
    folder = bench.scratch / name.replace("/", "--")
    if not folder.exists():
        random_model(name, bench.device).save_pretrained(folder)
        vocabulary = {token: index for index, token in enumerate(["<pad>", "</s>", "<word>", *string.punctuation])}
        words = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<word>"))
        words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="</s>")
        tokenizer.save_pretrained(folder)
    return str(folder)
