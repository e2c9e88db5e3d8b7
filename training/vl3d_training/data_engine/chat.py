"""A chat model, with or without sight, that answers prompts in batches."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import transformers

from vl3d_ros import ModelError
from vl3d_ros.models.pretrained import from_hub
from vl3d_training.data_engine.views import View


@dataclass(frozen=True)
class Prompt:
    """`turns` alternate between user and assistant, and end with the user's. The reply begins with `opening`."""

    turns: tuple[str, ...]
    view: View | None = None
    opening: str = ""


class ChatModel:
    """The weights are loaded at the first prompt, so a stage that is already done costs nothing."""

    def __init__(self, name: str, sees: bool, device: torch.device, temperature: float) -> None:
        self.name, self.sees, self.device, self.temperature = name, sees, device, temperature
        self.processor = from_hub(transformers.AutoProcessor if sees else transformers.AutoTokenizer, name)
        if sees and not hasattr(self.processor, "image_processor"):
            raise ModelError(f"{name} does not take images")
        if sees and hasattr(self.processor.image_processor, "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False  # A scan's frames are too small to gain by it.
        self.tokenizer = self.processor.tokenizer if sees else self.processor
        self.tokenizer.padding_side = "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token

    @cached_property
    def network(self) -> transformers.PreTrainedModel:
        auto = transformers.AutoModelForImageTextToText if self.sees else transformers.AutoModelForCausalLM
        dtype = "float32" if self.device.type == "cpu" else "auto"
        return from_hub(auto, self.name, use_safetensors=True, dtype=dtype).to(self.device).eval()

    def unload(self) -> None:
        vars(self).pop("network", None)
        torch.cuda.empty_cache()

    def write(self, prompts: Sequence[Prompt], max_tokens: int) -> list[str]:
        inputs = self._inputs(prompts)
        sampling = {"do_sample": True, "temperature": self.temperature} if self.temperature else {"do_sample": False}
        tokens = self._generate(inputs, max_new_tokens=max_tokens, repetition_penalty=1.05, **sampling)
        replies = self.tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return [(prompt.opening + reply).strip() for prompt, reply in zip(prompts, replies, strict=True)]

    def agree(self, prompts: Sequence[Prompt]) -> list[float]:
        """For each prompt, the probability of "yes" against "no" as the first word of the reply."""
        options = {"max_new_tokens": 1, "do_sample": False, "output_logits": True, "return_dict_in_generate": True}
        logits = self._generate(self._inputs(prompts), **options).logits[0].float()
        yes, no = (logits[:, self._spellings(word)].logsumexp(1) for word in ("yes", "no"))
        return (yes - no).sigmoid().tolist()

    def _spellings(self, word: str) -> list[int]:
        forms = [space + form for space in ("", " ") for form in (word, word.title())]
        return sorted({self.tokenizer.encode(form, add_special_tokens=False)[-1] for form in forms})

    def _generate(
        self, inputs: transformers.BatchEncoding, **options: object
    ) -> transformers.generation.utils.GenerateOutput:
        with torch.inference_mode():
            return self.network.generate(**inputs, pad_token_id=self.tokenizer.pad_token_id, **options)

    def _inputs(self, prompts: Sequence[Prompt]) -> transformers.BatchEncoding:
        texts = [self._render(prompt) + prompt.opening for prompt in prompts]
        begun = bool(self.tokenizer.bos_token) and texts[0].startswith(self.tokenizer.bos_token)
        options = {"padding": True, "return_tensors": "pt", "add_special_tokens": not begun}
        if not self.sees:
            return self.tokenizer(texts, return_token_type_ids=False, **options).to(self.device)
        images = [[prompt.view.image()] for prompt in prompts if prompt.view]
        return self.processor(text=texts, images=images, **options).to(self.device, self.network.dtype)

    def _render(self, prompt: Prompt) -> str:
        # A reply that spells out a marker such as <image> would be taken for one when it is quoted in a later prompt.
        turns = [(("user", "assistant")[i % 2], re.sub(r"<\S+?>", "", text)) for i, text in enumerate(prompt.turns)]
        if self.sees:
            image = [{"type": "image"}]
            messages: list[dict[str, object]] = [
                {"role": role, "content": [*([] if index else image), {"type": "text", "text": text}]}
                for index, (role, text) in enumerate(turns)
            ]
        elif self.processor.chat_template:
            messages = [{"role": role, "content": text} for role, text in turns]
        else:  # Vicuna ships no template. This is its format.
            ends = {"user": " ", "assistant": self.tokenizer.eos_token}
            return "".join(f"{role.upper()}: {text}{ends[role]}" for role, text in turns) + "ASSISTANT:"
        return self.processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
