import os

import pytest
import torch
from transformers import T5Config, T5ForConditionalGeneration

from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.models.compressor_qa import decoding
from vl3d_ros.models.compressor_qa.decoding import GreedyDecoder

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def tiny_t5(activation="gated-gelu"):
    """Its weights are redrawn wide enough that the tokens depend on the prompt and on their position."""
    torch.manual_seed(0)
    sizes = {"d_model": 12, "d_kv": 4, "num_heads": 2, "d_ff": 10, "num_layers": 2, "vocab_size": 200}
    model = T5ForConditionalGeneration(T5Config(**sizes, feed_forward_proj=activation, decoder_start_token_id=0))
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.8)
    return model.to(DEVICE)


def both_ways(decoder, length, real, limit):
    prompt, mask = torch.randn(1, length, 12).to(DEVICE), (torch.arange(length, device=DEVICE) < real)[None].long()
    with reference_operators():
        expected = decoder(prompt, mask, limit)
    return decoder(prompt, mask, limit), expected


@pytest.mark.parametrize("activation", ["gated-gelu", "relu"])
def test_tokens_equal_those_of_generate_call_after_call(activation):
    decoder = GreedyDecoder(tiny_t5(activation))
    results = [both_ways(decoder, *case) for case in [(32, 30, 20), (16, 3, 20), (80, 70, 70), (16, 16, 1)]]
    assert all(tokens == expected for tokens, expected in results)
    assert len({token for tokens, _ in results for token in tokens}) > 5


def test_decoding_stops_at_the_end_token():
    model = tiny_t5()
    decoder, prompt, mask = GreedyDecoder(model), torch.randn(1, 16, 12).to(DEVICE), torch.ones(1, 16).to(DEVICE)
    tokens = decoder(prompt, mask, 12)
    model.config.eos_token_id = tokens[3]
    assert decoder(prompt, mask, 12) == tokens[: tokens.index(tokens[3]) + 1]


@pytest.fixture
def kernels(monkeypatch):
    if DEVICE == "cpu" and os.environ.get("TRITON_INTERPRET") != "1":
        pytest.skip("torch has no GPU here; set TRITON_INTERPRET=1")
    monkeypatch.setattr(decoding, "kernels_for", lambda _: True)
    return pytest.importorskip("vl3d_ros.models.compressor_qa.kernels", reason="Triton is not installed")


def test_the_fused_kernels_give_the_same_tokens(kernels):
    decoder = GreedyDecoder(tiny_t5())
    tokens, expected = both_ways(decoder, 80, 70, 5)
    assert decoder._kernels is kernels
    assert tokens == expected
    assert len(set(tokens)) > 1


def test_wrong_kernels_are_dropped_with_a_warning(kernels, monkeypatch, caplog):
    monkeypatch.setattr(kernels, "feed_forward", lambda hidden, *_: hidden)
    tokens, expected = both_ways(GreedyDecoder(tiny_t5()), 16, 16, 5)
    assert tokens == expected
    assert "plain PyTorch" in caplog.text
