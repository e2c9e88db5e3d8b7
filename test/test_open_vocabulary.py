import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache

from vl3d_ros import Box, Cloud, InputError, ModelError
from vl3d_ros.models import open_vocabulary
from vl3d_ros.models.open_vocabulary import SIGLIP, Namer
from vl3d_ros.models.open_vocabulary_views import render_views

RED, BLUE, GREY = (220, 10, 10), (10, 10, 220), (120, 120, 120)
BOXES = [Box.of((0.3, y, 1), (0.44,) * 3) for y in (-0.6, 0.6)]
NOWHERE = Box.of((9, 9, 9), (1, 1, 1))


@pytest.fixture(scope="module")
def balls():
    """A red and a blue ball before a wall."""
    rng = np.random.default_rng(0)
    sphere = rng.normal(size=(3000, 3))
    sphere *= 0.2 / np.linalg.norm(sphere, axis=1, keepdims=True)
    wall = rng.uniform((0, -1.5, 0), (0, 1.5, 2), (20000, 3))
    xyz = np.concatenate([sphere + BOXES[0].center, sphere + BOXES[1].center, wall])
    return Cloud(xyz, np.repeat([RED, BLUE, GREY], [3000, 3000, 20000], 0))


@pytest.mark.parametrize("offset", [0, 5e6])
def test_views_show_the_object_from_its_open_side_with_and_without_surroundings(balls, offset):
    views = render_views(Cloud(balls.xyz + offset, balls.rgb), Box.of(np.add(BOXES[0].center, offset), BOXES[0].size))
    np.testing.assert_allclose(views[:, 80, 80], [RED] * 3, atol=2)
    assert [(np.abs(view - np.array(GREY)).max(2) < 3).mean() > 0.2 for view in views] == [True, False, False]


def test_odd_boxes_give_views_or_none(balls):
    assert render_views(balls, NOWHERE) is None
    assert render_views(Cloud(balls.xyz), BOXES[0]) is None
    speck = Cloud(np.zeros((50, 3)), np.zeros((50, 3), np.uint8))
    assert render_views(speck, Box.of((0, 0, 0), (0, 0, 0))).shape == (3, 160, 160, 3)


def test_the_model_loads_on_first_use_and_colour_is_required(balls, tmp_path):
    namer = Namer(torch.device("cpu"), model=str(tmp_path))
    with pytest.raises(InputError, match="colour"):
        namer.look(Cloud(balls.xyz), BOXES, "ab")
    with pytest.raises(ModelError, match="cannot load"):
        namer.look(balls, BOXES, "ab")


@pytest.mark.skipif(not try_to_load_from_cache(SIGLIP, "model.safetensors"), reason="run `vl3d download` for SigLIP")
def test_siglip_tells_the_balls_apart_and_looks_at_each_once(balls, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    namer = Namer(torch.device("cpu"), background=("red ball", "blue ball", "ladder"))
    looks = namer.look(balls, [*BOXES, NOWHERE], "abc")
    assert [[name for name, _ in best] for best in namer.names(looks, 1)] == [["red ball"], ["blue ball"], []]
    red, blue, unseen = namer.probabilities(looks, " Blue  BALL")
    assert blue > 0.8 > 0.2 > red > unseen == 0

    monkeypatch.setattr(open_vocabulary, "render_views", None)
    np.testing.assert_array_equal(namer.look(balls, BOXES[::-1], "ba").embeddings, looks.embeddings[1::-1])
    assert namer.names(namer.look(balls, [], [])) == []

    (stored,) = (tmp_path / "vl3d").iterdir()
    stored.write_bytes(stored.read_bytes()[:200])
    del namer._background
    assert namer.names(looks, 1)[0][0][0] == "red ball"
