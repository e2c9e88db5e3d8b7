"""A generated scan must show only what a real one could, or the detector learns the difference."""

import io
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image

from vl3d_training.synth.library import Library, finish_model
from vl3d_training.synth.plan import Area, Plan
from vl3d_training.synth.reconstruction import reconstruct
from vl3d_training.synth.scanning import scan
from vl3d_training.synth.shell import build_shell
from vl3d_training.synth.surface import Surface, Workshop
from vl3d_training.synth.textures import Textures
from vl3d_training.synth.writing import open_library


def block(rng, size):
    workshop = Workshop(rng)
    workshop.block((0, 0, 0), size, (0.5, 0.5, 0.5))
    return workshop


@pytest.mark.parametrize("depth, gap", [(0.02, 0), (0.6, 0.15)], ids=["picture", "wardrobe"])
def test_the_wall_behind_a_thing_is_not_seen(depth, gap):
    behind = beside = 0
    for seed in range(6):
        plan = Plan(np.random.default_rng(seed), [Area("bedroom", (0, 0), (4, 4))], 2.5, Textures())
        thing = plan.put(finish_model("wardrobe", block(plan.rng, (2, depth, 2.4))), (2, gap + depth / 2, 0), 0)
        shell = build_shell(plan)
        kept = scan(plan, Surface.join([shell, thing.surface]), "handheld")[0]
        x, y, z = shell.xyz[kept[kept < len(shell)]].T
        middle = (np.abs(x - 2) < 0.6) & (z > 0.3) & (z < 1.5)
        behind, beside = behind + (middle & (y < 0.05)).sum(), beside + (middle & (y > 3.95)).sum()
    assert behind < 0.05 * beside


@pytest.mark.parametrize("seed", range(4))
def test_reconstruction_keeps_a_shape_and_forgets_how_it_was_sampled(seed):
    rng = np.random.default_rng(seed)
    cube = block(rng, (1, 1, 1)).finish()
    uneven = Surface.join([cube, *[cube[cube.xyz[:, 0] > 0]] * 2])
    nearest, fused = reconstruct(rng, uneven)
    assert np.quantile(np.abs(np.abs(fused.xyz - (0, 0, 0.5)).max(1) - 0.5), 0.9) < 0.015
    assert np.linalg.norm(fused.xyz - uneven.xyz[nearest], axis=1).max() < 0.1
    assert (fused.xyz[:, 0] > 0).mean() == pytest.approx(0.5, abs=0.07)


def red_and_blue():
    return Image.fromarray(np.repeat(np.repeat(np.uint8([[(255, 0, 0), (0, 0, 255)]]), 32, 0), 16, 1))


def test_a_meshs_texture_colours_its_points(tmp_path):
    mesh = trimesh.creation.box((1, 0.5, 0.5))
    mesh.visual = trimesh.visual.TextureVisuals((mesh.vertices[:, :2] + 0.5) * 0.99, image=red_and_blue())
    (tmp_path / "crate").mkdir()
    mesh.export(tmp_path / "crate" / "crate.obj")
    surface = open_library((str(tmp_path),)).models[0].surface
    assert surface.rgb[surface.xyz[:, 0] < -0.1].mean(0) == pytest.approx([1, 0, 0], abs=0.02)
    assert surface.rgb[surface.xyz[:, 0] > 0.1].mean(0) == pytest.approx([0, 0, 1], abs=0.02)


def test_a_catalogues_photographs_are_saved_and_cover_parametric_shapes(tmp_path):
    red_and_blue().save(photograph := io.BytesIO(), "JPEG")
    with zipfile.ZipFile(tmp_path / "some.sh3f", "w") as catalogue:
        catalogue.writestr("PluginFurnitureCatalog.properties", "")
        catalogue.writestr("table/American_Oak.jpg", photograph.getvalue())
    (tmp_path / "crate").mkdir()
    trimesh.creation.box((0.5, 0.5, 0.5)).export(tmp_path / "crate" / "crate.obj")
    open_library((str(tmp_path),)).save(tmp_path / "shapes.npz")
    library, rng = Library.load(tmp_path / "shapes.npz"), np.random.default_rng(0)

    def is_blue(shape):
        return any((library.make(rng, shape).surface.rgb @ (-1, -1, 1) > 0.9).any() for _ in range(30))

    assert is_blue("table") and not is_blue("toilet")
