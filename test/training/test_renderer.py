"""Ray-cast rooms: depth, colour and labels agree with the geometry."""

import json
from dataclasses import replace

import numpy as np
import pytest

from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, to_matrix
from vl3d_training.synth.bags import SMALL_THINGS, robot_camera, write_room_bag
from vl3d_training.synth.mesh_rooms import generate_mesh_room
from vl3d_training.synth.mesh_workshop import MeshWorkshop
from vl3d_training.synth.renderer import NOTHING, TEXTURE_SIDE, Mesh, Renderer
from vl3d_training.synth.shapes import BUILDERS

CAMERA = robot_camera(160)
MIDDLE = (60, 80)


def shifted(*offset):
    return to_matrix(offset, (0, 0, 0, 1))


def cube(x, colour):
    """One metre wide, centred on the x axis."""
    workshop = MeshWorkshop(np.random.default_rng(0))
    workshop.block((x, 0, -0.5), (1, 1, 1), colour)
    surface = workshop.finish()
    return Mesh(surface.xyz, surface.normal, surface.rgb)


def test_a_moved_mesh_uncovers_what_was_behind_it():
    renderer = Renderer([cube(2.5, (1, 0, 0)), cube(5.5, (0, 0, 1))])

    def middle():
        view = renderer.render(CAMERA, BODY_FROM_OPTICAL)
        assert view.mesh[0, 0] == NOTHING and view.depth[0, 0] == 0
        return view.mesh[MIDDLE], round(float(view.depth[MIDDLE]), 2), view.colour[MIDDLE].argmax()

    assert middle() == (0, 2.0, 0)
    renderer.move(0, shifted(1, 0, 0))
    assert middle() == (0, 3.0, 0)
    renderer.move(0, shifted(6, 0, 0))
    assert middle() == (1, 5.0, 2)
    renderer.move(1, None)
    assert middle() == (0, 8.0, 0)


def test_a_texture_lies_where_its_coordinates_say():
    mesh, texture = cube(2.5, (1, 1, 1)), np.zeros((TEXTURE_SIDE, TEXTURE_SIDE, 3))
    texture[:, : TEXTURE_SIDE // 2, 0] = texture[:, TEXTURE_SIDE // 2 :, 1] = 1
    view = Renderer([replace(mesh, texture=texture, uv=mesh.xyz[:, 1:] + 0.5)]).render(CAMERA, BODY_FROM_OPTICAL)
    assert view.colour[60, 90].argmax() == 0 and view.colour[60, 70].argmax() == 1  # The image's right is -y.


@pytest.mark.parametrize("shape", BUILDERS)
def test_every_shape_builds_as_whole_triangles(shape):
    for seed in range(2):
        workshop = MeshWorkshop(np.random.default_rng(seed))
        BUILDERS[shape](workshop)
        triangles = workshop.finish().xyz.reshape(-1, 3, 3)
        sides = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2)
        assert np.isfinite(sides).all() and sides.min(1).max() < 0.25  # Unrelated points would make wide ones.


def test_what_a_pixel_shows_lies_in_that_objects_box():
    scene = generate_mesh_room(1, "office")
    objects, renderer, shown = scene.room.objects, Renderer(scene.meshes), set()
    assert {"mug", "book", "bottle", "backpack"} <= {objects[index].name for index in scene.colours}
    middle = np.append(np.reshape(scene.room.extent, (2, 2)).mean(0), 1.5)
    for yaw in range(6):
        pose = to_matrix(middle, (0, 0, np.sin(yaw / 2), np.cos(yaw / 2))) @ BODY_FROM_OPTICAL
        view = renderer.render(CAMERA, pose)
        assert (view.mesh != NOTHING).mean() > 0.999
        xyz, owners = CAMERA.unproject(view.depth).transformed(pose).xyz, view.mesh[view.depth > 0]
        for index in np.unique(owners[owners < len(objects)]):
            assert objects[index].box.contains(xyz[owners == index], 0.005).all()
            shown.add(index)
    assert len(shown) > 10


def test_a_bag_has_cases_for_small_things_by_colour(tmp_path):
    bag = write_room_bag(tmp_path, seed=5, kind="living room", texts=0, width=160)
    cases = [json.loads(line) for line in (bag / "cases.jsonl").read_text().splitlines()]
    small = [case["text"] for case in cases if case.get("group") == SMALL_THINGS]
    assert len(small) >= 4 and all(len(text.split()) >= 3 for text in small)
    assert [path.name for path in tmp_path.iterdir()] == [bag.name]
