from copy import deepcopy

import pytest
import torch
from torch import nn

from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.detector.masked_encoder import MaskedEncoder
from vl3d_ros.models.inference import for_inference, inference, multiply_with_onednn
from vl3d_ros.models.layers import Attention
from vl3d_ros.models.point_layers import AbstractionConfig, SetAbstraction

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
PRECISIONS = pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 2e-2)])


def error(model, call, dtype):
    """The relative distance of the quick model's result from the plain one's."""
    with reference_operators(), torch.no_grad():
        expected = call(deepcopy(model).to(DEVICE).eval())
    multiply_with_onednn(for_inference(model, DEVICE, dtype))
    with inference(DEVICE, dtype):
        return (call(model) - expected).norm() / expected.norm()


@PRECISIONS
def test_set_abstraction_with_folded_norms(dtype, tolerance):
    torch.manual_seed(0)
    model = SetAbstraction(4, AbstractionConfig(600, 0.2, 16, (8, 12)))
    xyz, features = torch.rand(2, 900, 3), torch.randn(2, 900, 4) + 1
    for _ in range(5):  # Moves the norms' statistics away from zero and one.
        model(model.group(xyz[:, :600], xyz), features)
    xyz, features = xyz.to(DEVICE), features.to(DEVICE)
    assert error(model, lambda model: model(model.group(xyz[:, :600], xyz), features), dtype) < tolerance
    assert not any(isinstance(module, nn.BatchNorm1d) for module in model.modules())


@PRECISIONS
@pytest.mark.parametrize("mask_shape", [None, (1, 300), (1, 300, 300)])
def test_attention(dtype, tolerance, mask_shape):
    torch.manual_seed(0)
    x, mask = torch.randn(1, 300, 32).to(DEVICE), mask_shape and torch.rand(mask_shape).to(DEVICE) < 0.1
    assert error(Attention(32, 4), lambda model: model(x, mask=mask) - x, dtype) < tolerance


@PRECISIONS
@pytest.mark.parametrize("count", [160, 2800])
def test_the_encoder_in_patches_gives_each_token_its_own_result(dtype, tolerance, count):
    torch.manual_seed(0)
    config = DetectorConfig(
        ("chair",), downsampling=AbstractionConfig(1024, 0.35, 16, (32,)), mask_radii=(0.7, None, 1.5)
    )
    xyz, tokens = 5 * torch.rand(1, count, 3).to(DEVICE), torch.randn(1, count, 128).to(DEVICE)
    assert error(MaskedEncoder(config), lambda model: model(xyz, tokens)[1], dtype) < tolerance
