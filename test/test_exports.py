"""The ONNX exports: they agree with PyTorch at sizes that they were not made with, and PyTorch stands in for them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from given_rooms import STUDY, floor_of, scene_of
from table_top import TableTop
from torch import Tensor, nn

import vl3d_ros
from vl3d_ros import ModelError, Turn, Viewer
from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.models.image_text import SIGLIP, OwlVit, Siglip
from vl3d_ros.models.onnx_export import export
from vl3d_ros.models.onnx_runtime import OnnxExports
from vl3d_ros.models.pretrained import hub_tokenizer
from vl3d_ros.models.text import Request
from vl3d_ros.models.tokenizer import Tokenizer

TEXTS = (
    "sofa",
    "the chair closest to the door",
    "i am at the desk, facing the lamp. " + "the shelf, the sofa and the toilet are not meant. " * 4 + "the red chair",
)


@pytest.fixture(scope="module")
def plain():
    with reference_operators():
        return vl3d_ros.load(device="cpu")


@pytest.mark.parametrize("objects", [1, 9, 180])
@pytest.mark.parametrize("viewer", [None, Viewer.at(3, 3, np.pi)])
def test_the_exports_score_as_pytorch_does(engine, plain, objects, viewer):
    scene = scene_of(engine, STUDY[:objects]) if objects <= len(STUDY) else floor_of(engine, objects // len(STUDY))
    for text in TEXTS:
        request = Request.of(text, viewer, [Turn("the desk", "")])
        exported, wanted = (each.grounder.read(scene, request, False) for each in (engine, plain))
        np.testing.assert_allclose(exported.matches.chances, wanted.matches.chances, atol=1e-3)
        np.testing.assert_allclose(exported.fit, wanted.fit, atol=0.06)
        exported, wanted = (each.grounder.rank(scene, request, wanted.matches.chances) for each in (engine, plain))
        np.testing.assert_allclose(exported.scores[:3], wanted.scores[:3], atol=0.1)


def test_the_cameras_exports_see_what_pytorch_does(engine):
    image, exported = TableTop(("mug", "red", 0, 0, 0)).look(0)[0].colour, engine.camera.get()
    seen = []
    for owl_vit, siglip in ((exported.owl_vit, exported.siglip), (OwlVit(engine.device), Siglip(engine.device))):
        regions = owl_vit.propose(image)
        logits = regions.embeddings @ owl_vit.embed_text("red mug with a handle")
        crop = siglip.embed_crop(image[180:280, 270:370])
        seen.append((regions.boxes[logits.argmax()], logits.max(), crop @ siglip.embed_text("red mug")))
    for got, wanted, tolerance in zip(*seen, (3, 0.4, 1.0), strict=True):
        np.testing.assert_allclose(got, wanted, atol=tolerance)


def test_a_damaged_export_is_named(engine, tmp_path):
    (tmp_path / "by_length.onnx").write_bytes(b"cut short")
    with pytest.raises(ModelError, match=r"is damaged\. Delete it"):
        OnnxExports(tmp_path, 1)(engine.grounder.network, by_length)


def test_a_request_does_not_import_transformers(engine):
    program = (
        "import sys, vl3d_ros, given_rooms as rooms; engine = vl3d_ros.load(device='cpu');"
        "scene = rooms.scene_of(engine, rooms.STUDY); engine.ground(scene, 'the sofa');"
        "print(engine.ask(scene, 'What colour is the desk?').answer, 'transformers' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.stdout.split() == ["brown", "False"], done.stderr


def test_an_export_that_fails_leaves_the_work_to_pytorch(caplog):
    assert OnnxExports.of("no such group", torch.device("cpu"), (), (), 1) is None
    assert "cannot be exported (KeyError: 'no such group')" in caplog.text


def by_length(model: nn.Module, values: Tensor) -> Tensor:
    return values / len(values)  # Tracing takes `len` for a constant.


@pytest.mark.filterwarnings("ignore")
def test_an_export_that_holds_for_one_size_only_is_refused(tmp_path):
    with pytest.raises(ModelError, match="by_length computes something else"):
        export(nn.Identity(), by_length, [(torch.ones(2),), (torch.ones(3),)], tmp_path / "wrong.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["sentence-transformers/all-MiniLM-L6-v2", "google/flan-t5-small", SIGLIP])
def test_a_kept_tokenizer_cuts_and_marks_text_as_the_hubs_does(name):
    Tokenizer.of(name)
    kept, original = Tokenizer.of(name), hub_tokenizer(name)
    for text in ("", "a mug", "Die grüne Tür, 椅子 and a well-worn armchair " * 3):
        for special in (True, False):
            wanted = original(text, truncation=True, max_length=12, add_special_tokens=special).encodings[0]
            got = kept.encode(text, 12, special)
            assert (got.ids, got.offsets) == (wanted.ids, wanted.offsets)
