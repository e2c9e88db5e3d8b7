"""Greedy decoding of one T5 answer, with a cache of fixed size so that a step can be a CUDA graph."""

from __future__ import annotations

import logging
from collections import OrderedDict
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor

from vl3d_ros.geometry.operators import cause, kernels_for, use_reference
from vl3d_ros.models.graphs import Graphed, capture, exclusive
from vl3d_ros.models.pretrained import HubModel

if TYPE_CHECKING:
    from transformers.models.t5.modeling_t5 import T5Attention, T5DenseGatedActDense, T5LayerNorm


_log = logging.getLogger(__name__)
_BUCKET = 64
_KEPT_SHAPES = 8


class GreedyDecoder:
    """`generate` without sampling or beams, for a `T5ForConditionalGeneration` that is already on its device."""

    def __init__(self, model: HubModel) -> None:
        self._model = model.eval()
        self._encode = Graphed(self._cross_keys_and_values)
        self._steps: OrderedDict[tuple[int, int], _Step] = OrderedDict()

    @torch.inference_mode()
    def __call__(self, inputs_embeds: Tensor, attention_mask: Tensor, max_new_tokens: int) -> list[int]:
        """The tokens for a (1, L, D) prompt and its (1, L) mask, with the end token if it was reached."""
        model, prompt = self._model, inputs_embeds.to(self._model.dtype)
        if use_reference():
            options = {"max_new_tokens": max_new_tokens, "do_sample": False, "num_beams": 1}
            return model.generate(inputs_embeds=prompt, attention_mask=attention_mask, **options)[0, 1:].tolist()
        with torch.autocast(prompt.device.type, enabled=False):
            padding = torch.zeros_like(prompt[..., 0]).masked_fill(attention_mask == 0, -torch.inf)
            step = self._step_for(prompt.shape[1], max_new_tokens)
            step.reset(self._encode(prompt, padding), padding)
            tokens: list[int] = []
            while len(tokens) < max_new_tokens and model.config.eos_token_id not in tokens[-1:]:
                tokens.append(step.next_token())
        return tokens

    @cached_property
    def _kernels(self) -> ModuleType | None:
        """The fused sublayers, if they fit this model and agree with the plain ones on its first block."""
        if not kernels_for(self._model.lm_head.weight):
            return None
        from vl3d_ros.models.compressor_qa import kernels

        if not kernels.supports(self._model):
            return None
        try:
            _probe(self._model, kernels)
        except Exception as error:  # Triton passes on whatever its compiler or the driver raises.
            _log.warning("The decoder's Triton kernels do not work (%s); using plain PyTorch", cause(error))
            return None
        return kernels

    def _step_for(self, prompt_length: int, answer_length: int) -> _Step:
        key = prompt_length + -prompt_length % _BUCKET, answer_length + -answer_length % _BUCKET
        if key not in self._steps:
            self._steps[key] = _Step(self._model, self._kernels, *key)
        self._steps.move_to_end(key)
        if len(self._steps) > _KEPT_SHAPES:
            self._steps.popitem(last=False)
        return self._steps[key]

    def _cross_keys_and_values(self, hidden: Tensor, padding: Tensor) -> Tensor:
        """(layers, 2, heads, L, width)."""
        hidden = encode(self._model, hidden, padding)
        crosses = [block.layer[1].EncDecAttention for block in self._model.decoder.block]
        projected = [_heads(layer(hidden), cross) for cross in crosses for layer in (cross.k, cross.v)]
        return torch.cat(projected).unflatten(0, (-1, 2))


def encode(model: HubModel, hidden: Tensor, padding: Tensor) -> Tensor:
    """T5's encoder, whose own `forward` reads the mask on the host. `padding` (B, L) is 0, or -inf to leave out."""
    encoder, length = model.encoder, hidden.shape[1]
    bias = encoder.block[0].layer[0].SelfAttention.compute_bias(length, length)
    bias = (bias + padding[:, None, None]).contiguous()
    for block in encoder.block:
        own, dense = block.layer
        attention, normed = own.SelfAttention, _norm(hidden, own.layer_norm)
        query, key, value = (_heads(layer(normed), attention) for layer in (attention.q, attention.k, attention.v))
        mixed = F.scaled_dot_product_attention(query, key, value, attn_mask=bias, scale=1.0)
        hidden = hidden + attention.o(mixed.transpose(1, 2).flatten(2))
        hidden = _feed_forward(hidden, dense.layer_norm, dense.DenseReluDense)
    return _norm(hidden, encoder.final_layer_norm)


class _Step:
    """The decoder's state for prompts and answers up to given lengths, and the step that advances it in place."""

    def __init__(self, model: HubModel, kernels: ModuleType | None, prompt_length: int, answer_length: int) -> None:
        self._model, config, like = model, model.config, model.lm_head.weight
        self._own, self._cross = (
            like.new_zeros(config.num_decoder_layers, 2, config.num_heads, length, config.d_kv)
            for length in (answer_length, prompt_length)
        )
        self._padding = like.new_zeros(config.num_heads, prompt_length)
        bias = model.decoder.block[0].layer[0].SelfAttention.compute_bias(answer_length, answer_length)[0]
        self._causal_bias = (bias + torch.full_like(bias, -torch.inf).triu(1)).transpose(0, 1).contiguous()
        self._token, self._position = (like.new_zeros(1, dtype=torch.int64) for _ in range(2))
        self._attend, self._feed_forward, self._dtype = _attend, _feed_forward, like.dtype
        if kernels:
            self._attend, self._feed_forward, self._dtype = kernels.attend, kernels.feed_forward, torch.float32
        self._captured = capture(self._advance, like.device) if like.is_cuda else None

    def reset(self, cross: Tensor, padding: Tensor) -> None:
        length = padding.shape[1]
        self._own.zero_()
        self._cross.zero_()[..., :length, :] = cross
        self._padding.fill_(-torch.inf)[:, :length] = padding
        self._token.fill_(self._model.generation_config.decoder_start_token_id)
        self._position.zero_()

    def next_token(self) -> int:
        if self._captured is None:
            self._advance()
        else:
            with exclusive:
                self._captured[0].replay()
        return int(self._token)

    def _advance(self) -> None:
        decoder = self._model.decoder
        hidden, bias = decoder.embed_tokens(self._token).to(self._dtype), self._causal_bias[self._position][0]
        for block, own_cache, cross_cache in zip(decoder.block, self._own, self._cross, strict=True):
            own, cross, dense = block.layer
            hidden = self._attend(hidden, own.layer_norm, own.SelfAttention, own_cache, bias, self._position)
            hidden = self._attend(hidden, cross.layer_norm, cross.EncDecAttention, cross_cache, self._padding, None)
            hidden = self._feed_forward(hidden, dense.layer_norm, dense.DenseReluDense)
        # The first T5 scales its output here, which cannot change the best token.
        logits = self._model.lm_head(_norm(hidden.to(bias.dtype), decoder.final_layer_norm))
        torch.argmax(logits, 1, out=self._token)
        self._position += 1


def _probe(model: HubModel, kernels: ModuleType) -> None:
    (own, _, dense), config, like = model.decoder.block[0].layer, model.config, model.lm_head.weight
    shapes = (1, config.d_model), (2, config.num_heads, _BUCKET, config.d_kv), (config.num_heads, _BUCKET)
    generator, position = torch.Generator().manual_seed(0), like.new_ones(1, dtype=torch.int64)
    hidden, cache, bias = (0.1 * torch.randn(shape, generator=generator).to(like) for shape in shapes)
    for plain, fused, arguments in (
        (_attend, kernels.attend, (own.layer_norm, own.SelfAttention, cache, bias, position)),
        (_feed_forward, kernels.feed_forward, (dense.layer_norm, dense.DenseReluDense)),
    ):
        result, expected = fused(hidden.float().clone(), *arguments), plain(hidden, *arguments).float()
        if not (result - expected).norm() < 0.1 * expected.norm():
            raise RuntimeError(f"{fused.__name__} gave a wrong result")


def _norm(hidden: Tensor, norm: T5LayerNorm) -> Tensor:
    return F.rms_norm(hidden, norm.weight.shape, norm.weight, norm.variance_epsilon)


def _heads(projected: Tensor, attention: T5Attention) -> Tensor:
    """(1, L, heads * width) to (1, heads, L, width)."""
    return projected.unflatten(2, (attention.n_heads, -1)).transpose(1, 2)


def _attend(
    hidden: Tensor, norm: T5LayerNorm, attention: T5Attention, cache: Tensor, bias: Tensor, position: Tensor | None
) -> Tensor:
    """Adds attention over a (2, heads, L, width) cache. Given a position, this token's key and value go there first."""
    normed, shape = _norm(hidden, norm), (attention.n_heads, 1, -1)
    if position is not None:
        cache.index_copy_(2, position, torch.cat([attention.k(normed), attention.v(normed)]).view(2, *shape))
    scores = torch.baddbmm(bias[:, None], attention.q(normed).view(shape), cache[0].mT)
    return hidden + attention.o(scores.softmax(2).bmm(cache[1]).view(1, -1))


def _feed_forward(hidden: Tensor, norm: T5LayerNorm, dense: T5DenseGatedActDense) -> Tensor:
    return hidden + dense(_norm(hidden, norm)).to(hidden.dtype)
