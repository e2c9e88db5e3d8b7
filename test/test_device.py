import torch

from vl3d_ros.models.device import quick_dtype


def test_a_torch_that_cannot_tell_whether_bfloat16_is_native_gets_float32(monkeypatch):
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported", raising=False)
    assert quick_dtype(torch.device("cpu")) == torch.float32
