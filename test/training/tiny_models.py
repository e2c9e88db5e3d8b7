"""Random language models of a few thousand weights, with the architectures that the papers use."""

import string

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

SPECIAL = ["<pad>", "</s>", "<unk>", "<s>", "<image>"]
WORDS = "yes no Yes No the a is are there of in on to room chair table bed one two three what how many".split()
LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
IDS = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 3}


def tokenizer(template="<s> $A"):
    letters = string.ascii_letters + string.digits + string.punctuation
    pieces = [*SPECIAL, "▁", *letters, *(f"▁{word}" for word in dict.fromkeys([*WORDS, *string.ascii_lowercase]))]
    core = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    core.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 3), ("</s>", 1)])
    names = dict(zip(("pad_token", "eos_token", "unk_token", "bos_token"), SPECIAL, strict=False))
    return hf.PreTrainedTokenizerFast(tokenizer_object=core, extra_special_tokens={"image_token": "<image>"}, **names)


def save(folder, model, words):
    model.save_pretrained(folder)
    words.save_pretrained(folder)
    return str(folder)


def llama(folder):
    torch.manual_seed(0)
    config = hf.LlamaConfig(vocab_size=len(tokenizer()), initializer_range=0.2, **LAYERS, **IDS)
    return save(folder, hf.LlamaForCausalLM(config), tokenizer())


def llava(folder):
    torch.manual_seed(0)
    text = hf.LlamaConfig(vocab_size=len(tokenizer()), initializer_range=0.2, **LAYERS, **IDS)
    vision = hf.CLIPVisionConfig(image_size=16, patch_size=8, **LAYERS)
    model = hf.LlavaForConditionalGeneration(
        hf.LlavaConfig(vision_config=vision, text_config=text, image_token_index=4)
    )
    processor = hf.LlavaProcessor(
        hf.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16),
        tokenizer(),
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template="USER: <image> {{ messages[0].content[1].text }} ASSISTANT:",
    )
    return save(folder, model, processor)


def t5(folder):
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2, "feed_forward_proj": "gated-gelu"}
    config = hf.T5Config(vocab_size=len(tokenizer()), decoder_start_token_id=0, **sizes)
    return save(folder, hf.T5ForConditionalGeneration(config), tokenizer("$A </s>"))


def deberta(folder):
    torch.manual_seed(0)
    relative = {"relative_attention": True, "pos_att_type": ["c2p", "p2c"], "position_biased_input": False}
    config = hf.DebertaConfig(vocab_size=len(tokenizer()), **relative, **LAYERS | {"num_hidden_layers": 4})
    return save(folder, hf.DebertaModel(config), tokenizer("<s> $A </s>"))
