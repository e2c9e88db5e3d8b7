import argparse
import os

import numpy as np
import pytest
import torch
from torch import nn

from vl3d_ros import ModelError
from vl3d_ros.models.checkpoint import Checkpoint

WIDTH = 16
ARGS = {"dataset_name": "scannet", "preenc_npoints": 32, "nqueries": 8, "mlp_dropout": 0.3} | {
    f"{side}_{name}": value
    for side in ("enc", "dec")
    for name, value in {"dim": WIDTH, "nhead": 2, "ffn_dim": 8, "dropout": 0.1, "nlayers": 3}.items()
}


def upstream_tensors(masked):
    """Random tensors under the names and shapes that a published checkpoint has."""
    modules = {"decoder.norm": nn.LayerNorm(WIDTH)}
    abstractions = {"pre_encoder": (3, 64, 128, WIDTH)}
    if masked:
        abstractions["encoder.interim_downsampling"] = (WIDTH + 3, 256, 256, WIDTH)
    for name, widths in abstractions.items():
        for i in range(3):
            modules[f"{name}.mlp_module.layer{i}.conv"] = nn.Conv2d(widths[i], widths[i + 1], 1, bias=False)
            modules[f"{name}.mlp_module.layer{i}.bn.bn"] = nn.BatchNorm2d(widths[i + 1])
    for i in range(3):
        modules[f"encoder.layers.{i}"] = nn.TransformerEncoderLayer(WIDTH, 2, 8)
        modules[f"decoder.layers.{i}"] = nn.TransformerDecoderLayer(WIDTH, 2, 8)

    def blocks(count, *extra):
        block = lambda: [nn.Conv1d(WIDTH, WIDTH, 1, bias=False), nn.BatchNorm1d(WIDTH), nn.ReLU(), *extra]  # noqa: E731
        return [module for _ in range(count) for module in block()]

    modules["encoder_to_decoder_projection.layers"] = nn.Sequential(*blocks(2 if masked else 3))
    modules["query_projection.layers"] = nn.Sequential(
        nn.Conv1d(WIDTH, WIDTH, 1), nn.ReLU(), nn.Conv1d(WIDTH, WIDTH, 1)
    )
    for head, size in {"sem_cls": 19, "center": 3, "size": 3, "angle_cls": 1}.items():
        modules[f"mlp_heads.{head}_head.layers"] = nn.Sequential(*blocks(2, nn.Dropout()), nn.Conv1d(WIDTH, size, 1))
    tensors = {f"{name}.{key}": value for name, module in modules.items() for key, value in module.state_dict().items()}
    return tensors | {"pos_embedding.gauss_B": torch.randn(3, WIDTH // 2)}


def published(path, masked=True, extra=None, **changes):
    tensors = upstream_tensors(masked)
    args = argparse.Namespace(**ARGS | {"enc_type": "masked" if masked else "vanilla"} | changes)
    torch.save({"model": tensors, "args": args, "best_val_metrics": {0.25: np.float64(0.6)}, "extra": extra}, path)
    return tensors


@pytest.mark.parametrize("masked", [True, False])
def test_both_published_variants_convert(vl3d, tmp_path, masked):
    theirs = published(tmp_path / "a.pth", masked)
    vl3d("convert", tmp_path / "a.pth", tmp_path / "out", "--points", 4000)
    ours = Checkpoint.open(tmp_path / "out").build()
    assert ours.config.sampling.points == 4000 and ours.config.classes[2] == "chair"
    assert ours.decoder.to_memory[2].value.weight.equal(theirs["decoder.layers.2.multihead_attn.in_proj_weight"][32:])
    assert ours.queries.size[8].weight.equal(theirs["mlp_heads.size_head.layers.8.weight"][..., 0])


def test_other_files_are_refused_by_name(vl3d, tmp_path):
    published(tmp_path / "code.pth", extra=os.getcwd)
    published(tmp_path / "sun.pth", dataset_name="sunrgbd")
    torch.save({"weights": torch.ones(1)}, tmp_path / "other.pth")
    (tmp_path / "cut.pth").write_bytes((tmp_path / "sun.pth").read_bytes()[:5000])
    reasons = {"code": "more than tensors", "sun": "sunrgbd", "other": "not a ScanNet checkpoint", "cut": "cannot read"}
    for name, reason in reasons.items():
        with pytest.raises(ModelError, match=reason):
            vl3d("convert", tmp_path / f"{name}.pth", tmp_path / "out")
    assert not (tmp_path / "out").exists()
