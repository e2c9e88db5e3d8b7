"""Up, tilt, units and what is not a room: first without models, then through the engine and the command line."""

import json
import math
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from vl3d_ros import Box, Cloud, GivenObject, InputError, Status
from vl3d_ros.cli.main import app
from vl3d_ros.geometry.axes import exactly, to_z_up
from vl3d_ros.geometry.floor import floor_height
from vl3d_ros.perception.cloud_check import check_cloud
from vl3d_training.synth.rooms import generate_room

UPS = ["x", "y", "z", "-x", "-y", "-z"]
UTM = np.array([5e5, 4.5e6, 90])
KINDS = ["bedroom", "office", "bathroom"]


@cache
def room(kind="bedroom"):
    return generate_room(1, kind)


def turned(cloud, rotation, shift=0.0):
    return Cloud(cloud.xyz @ rotation.T + shift, cloud.rgb)


def tilt(degrees, axis="x"):
    return Rotation.from_euler(axis, degrees, degrees=True).as_matrix()


def degrees_between(a, b):
    return math.degrees(math.acos(min(a @ b, 1)))


def block(low, high, density, faces="xXyYZ"):
    """Points on some faces of a box: "x" is its low side along x, and "X" its high side."""
    rng, low, high, parts = np.random.default_rng(0), np.array(low, float), np.array(high, float), []
    for face in faces:
        axis = "xyz".index(face.lower())
        points = rng.uniform(low, high, (round(density * np.delete(high - low, axis).prod()), 3))
        points[:, axis] = (high if face.isupper() else low)[axis] + rng.normal(0, 0.003, len(points))
        parts.append(points)
    return np.vstack(parts)


def street(length=60, density=40):
    shell = block((0, 0, 0), (length, 14, 9), density, "zyY")
    cars = [block((x, y, 0), (x + 4.3, y + 1.8, 1.5), density) for x in range(2, length - 5, 7) for y in (2, 10)]
    return np.vstack([shell, *cars])


def hall(faces, height, thing):
    things = [block((x, y, 0), np.add((x, y, 0), thing), 100) for x in range(3, 27, 5) for y in range(3, 16, 4)]
    return np.vstack([block((0, 0, 0), (30, 18, height), 100, faces), *things])


def warehouse():
    shelves = [block((3, y, z - 0.1), (27, y + 1.1, z), 100) for y in range(3, 16, 4) for z in (0.2, 1.8, 3.4, 5, 6.6)]
    return np.vstack([block((0, 0, 0), (30, 18, 9), 100, "xXyYzZ"), *shelves])


def table_top():
    things = [block((x, 0.2, 0), (x + 0.1, 0.35, 0.2), 20_000) for x in (0.1, 0.5, 0.8)]
    return np.vstack([block((0, 0, 0), (1.2, 0.7, 0.5), 20_000, "zY"), *things]) + np.array([0.3, -0.4, 0.75])


NOISE = np.random.default_rng(0).normal(size=(20_000, 3))
NOT_ROOMS = {
    "noise": lambda: np.random.default_rng(0).random((20_000, 3)) * (5, 4, 2.5),
    "curved": lambda: 2 * NOISE / np.linalg.norm(NOISE, axis=1, keepdims=True),
    "street": street,
    "outdoor": lambda: street(30, 10),
    "storey": lambda: np.vstack([room().cloud.xyz, room().cloud.xyz + np.array([0, 0, 3])]),
    "flat": lambda: NOISE * (2, 2, 0),
}
UNUSUAL_ROOMS = {
    "hall": lambda: hall("xXyYzZ", 8, (1.6, 0.8, 0.75)),
    "hall without its ceiling": lambda: hall("xXyYz", 6, (1.6, 0.8, 0.75)),
    "hall of crates": lambda: hall("xXyYzZ", 8, (1.2, 1, 1.4)),
    "empty hall": lambda: block((0, 0, 0), (30, 18, 8), 30, "xXyYzZ"),
    "warehouse": warehouse,
    "corridor": lambda: block((0, 0, 0), (40, 2, 2.6), 200, "yYz"),
    "table top": table_top,
    "scanned to 1 m": lambda: room().cloud.xyz[room().cloud.xyz[:, 2] < 1],
    "UTM in float64": lambda: room().cloud.xyz + UTM,
}


def assert_untouched(xyz):
    found = check_cloud(Cloud(xyz))
    assert (found.up, found.tilt, found.notes, found.is_room) == ("z", (0, 0, 0), (), True)


@pytest.mark.parametrize("kind", KINDS)
def test_z_up_rooms_and_parts_of_them_are_left_alone(kind):
    rng = np.random.default_rng(0)
    for _ in range(4):
        xyz = turned(room(kind).cloud, tilt(rng.uniform(0, 360), "z"), rng.uniform(-9, 9, 3)).xyz
        assert_untouched(xyz)
        assert_untouched(xyz[xyz[:, 0] < np.median(xyz[:, 0])])
    assert_untouched(turned(room(kind).cloud, tilt(2)).xyz)


@pytest.mark.parametrize("name", UNUSUAL_ROOMS)
def test_unusual_rooms_raise_no_alarm(name):
    assert_untouched(UNUSUAL_ROOMS[name]())


def test_real_scans_raise_no_alarm(real_data):
    rng, paths = np.random.default_rng(0), sorted((real_data / "rooms").glob("*.ply"))
    assert paths
    for cloud in map(Cloud.read, paths):
        assert_untouched(cloud.xyz)
        assert_untouched(turned(cloud, tilt(rng.uniform(0, 360), "z"), rng.uniform(-9, 9, 3)).xyz)


def test_a_real_laser_scan_and_a_real_camera_frame(samples):
    assert_untouched(Cloud.read(samples / "room_scan1.pcd").xyz)
    found = check_cloud(Cloud.read(samples / "office1.pcd"))
    assert (found.up, found.is_room) == ("-y", True)


@pytest.mark.parametrize("up", UPS)
def test_any_axis_is_found_to_be_up(up):
    found = check_cloud(turned(room().cloud, to_z_up(up).T))
    assert (found.up, found.tilt) == (up, (0, 0, 0))
    assert len(found.notes) == (up != "z")


@pytest.mark.parametrize("degrees", [6, 10, 30, 50, 160])
def test_a_tilted_floor_is_levelled(degrees):
    rotation = tilt(degrees) @ tilt(20, "z")
    found = check_cloud(turned(room().cloud, rotation))
    assert degrees_between(found.direction, rotation[:, 2]) < 1.5
    assert "levelled" in found.notes[-1]


def test_a_named_axis_is_levelled_and_a_measured_up_is_trusted():
    rotation = to_z_up("-y").T @ tilt(25)
    cloud = turned(room().cloud, rotation)
    assert degrees_between(check_cloud(cloud, "-y").direction, rotation[:, 2]) < 1.5
    assert check_cloud(turned(room().cloud, to_z_up("y").T), "z").up == "z"
    trusted = check_cloud(turned(room().cloud, tilt(30) @ tilt(40, "z")), exactly("z"))
    assert trusted.tilt == (0, 0, 0) and "neither level nor upright" in trusted.notes[0]


@pytest.mark.parametrize(("unit", "metres"), [("ft", 0.3048), ("in", 0.0254), ("cm", 0.01), ("mm", 0.001), ("3.", 3.3)])
def test_a_wrong_unit_is_named(unit, metres):
    cloud = Cloud(room().cloud.xyz / metres)
    with pytest.raises(InputError, match=f"--units {unit}"):
        check_cloud(cloud)
    assert check_cloud(cloud, units=metres).notes == ()


@pytest.mark.parametrize("bad", [{"units": "cubits"}, {"units": 0}, {"units": "nan"}, {"up": (0, 0, 0)}, {"up": "w"}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad))} must be"):
        check_cloud(room().cloud, **bad)


@pytest.mark.parametrize("cause", NOT_ROOMS)
def test_what_is_not_a_room_is_named(cause):
    found = check_cloud(Cloud(NOT_ROOMS[cause]()))
    assert not found.is_room and cause in found.notes[-1]


@pytest.mark.parametrize("stored", [np.float32, np.float64])
def test_utm_that_has_been_through_float32_is_refused(stored):
    with pytest.raises(InputError, match="UTM"):
        check_cloud(Cloud((room().cloud.xyz + UTM).astype(np.float32).astype(stored)))


@pytest.mark.filterwarnings("error")
def test_degenerate_clouds_and_strays_get_a_verdict():
    line = np.linspace((0, 0, 0), (3, 2, 1), 5000)
    for xyz in (np.zeros((500, 3)), line, line * (1, 0, 0), np.repeat(NOISE[:3], 9000, axis=0), NOISE * 1e-12):
        assert not check_cloud(Cloud(xyz)).is_room
    strays = np.repeat([[3e30, 0, 0], [0, -900, 400]], 200, axis=0)
    assert_untouched(np.vstack([strays, room().cloud.xyz]).astype(np.float32))
    haze = 30 * NOISE[:2000]
    assert_untouched(np.vstack([haze, room().cloud.xyz[:20_000]]))


def test_the_floor_is_not_a_reflection_a_table_or_the_foot_of_a_stairwell():
    rng = np.random.default_rng(0)
    heights = np.repeat([-0.8, 0.0, 0.75], [50, 1000, 1500]) + rng.normal(0, 0.005, 2550)
    assert floor_height(heights) == pytest.approx(0, abs=0.01)
    assert floor_height(np.append(heights, np.full(3000, -1.5)), base=0.05) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("up", UPS)
def test_a_box_of_any_pose_keeps_its_corners(up):
    rotation = Rotation.random(random_state=UPS.index(up)).as_matrix()
    box = Box.posed((1, 2, 3), (1, 2, 4), rotation, up)
    np.testing.assert_allclose(np.abs((box.corners() - (1, 2, 3)) @ rotation), np.tile((0.5, 1, 2), (8, 1)))
    assert "tilt" in box.to_dict() and "tilt" not in Box.posed((1, 2, 3), (1, 2, 4), np.eye(3), up).to_dict()


def test_boxes_come_back_in_the_callers_frame_and_unit(engine):
    rotation, shift = to_z_up("y").T @ tilt(30), np.array([300.0, -80, 40])
    cloud = Cloud(100 * room().cloud.xyz @ rotation.T + shift, room().cloud.rgb)
    scene = engine.perceive(cloud, units="cm")
    result = engine.ground(scene, "the bed")
    corners = (result.matches[0].box.corners() - shift) @ rotation / 100
    (bed,) = (item for item in room().objects if item.kind == "bed")
    assert Box.of(corners.mean(0), np.ptp(corners, axis=0)).iou(bed.box) > 0.5
    assert any("levelled" in note for note in result.notes)
    assert engine.perceive(cloud.select(slice(2000, None)), previous=scene, units="cm").frame == scene.frame


def test_nothing_is_found_in_noise(engine):
    result = engine.ground(engine.perceive(Cloud(NOT_ROOMS["noise"]())), "the bed")
    assert result.status is Status.NOT_FOUND and any("noise" in note for note in result.notes)


def test_with_given_objects_a_cloud_is_taken_as_it_is(engine):
    cloud = turned(room().cloud.select(slice(5000)), 0.3 * tilt(20))
    scene = engine.perceive(cloud, objects=[GivenObject(Box.of((0, 0, 0), (1, 1, 1)), "crate")])
    assert (scene.frame.up, scene.frame.tilt, scene.notes) == ("z", (0, 0, 0), ())


def test_a_colourless_cloud_says_so_when_colour_is_asked_for(engine):
    scene = engine.perceive(Cloud(room().cloud.xyz[:8000]))
    assert any("no colour" in note for note in engine.ground(scene, "the red bed").notes)
    assert any("no colour" in note for note in engine.ask(scene, "What color is the bed?").notes)
    assert not any("no colour" in note for note in engine.ground(scene, "the bed").notes)


@pytest.fixture
def vl3d(engine, monkeypatch):
    folder = Path(__file__).resolve().parents[2] / "shared" / "faults"
    if not folder.is_dir():
        pytest.skip("the files of known faults are not beside the checkout, in ../shared/faults")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(type(engine), "load", lambda *_, **__: engine)
    return lambda *words: json.loads(CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False).stdout)


@pytest.mark.parametrize(
    ("words", "key", "right"),
    [
        (("ask", "y_up.ply", "How many sofas are there?"), "answer", "two"),
        (("ask", "tilted_30.ply", "Is there a sofa?"), "answer", "yes"),
        (("ground", "--up=-y", "camera_pitched_20.ply", "the bed"), "status", "not_found"),
        (("ask", "--units", "3.33", "unscaled_x0.3.ply", "Is there a sofa?"), "answer", "yes"),
        (("ground", "splat.ply", "the red sofa"), "status", "found"),
        (("ask", "no_final_newline.pcd", "Is there a sofa?"), "answer", "yes"),
        (("ask", "scannet_style_9_columns.npy", "Is there a sofa?"), "answer", "yes"),
        (("ask", "control.mcap", "Is there a sofa?"), "answer", "yes"),
    ],
)
def test_files_as_they_come(vl3d, words, key, right):
    assert vl3d(*words)[key] == right


def test_sixteen_bit_colour_is_the_controls(vl3d):
    cloud, control = Cloud.read("pdal_float_16bit_colour.pcd"), Cloud.read("control.ply")
    nearest = cKDTree(control.xyz).query(cloud.xyz)[1]
    assert (cloud.rgb == control.rgb[nearest]).all(1).mean() > 0.95
    assert vl3d("ask", "pdal_float_16bit_colour.pcd", "What colour is the rug?")["answer"] != "white"


def test_a_wrong_unit_is_refused_before_the_models_load(tmp_path, monkeypatch):
    np.save(tmp_path / "feet.npy", room().cloud.xyz / 0.3048)
    monkeypatch.setitem(sys.modules, "vl3d_ros.engine", None)
    with pytest.raises(InputError, match="feet"):
        CliRunner().invoke(app, ["ask", str(tmp_path / "feet.npy"), "Is there a bed?"], catch_exceptions=False)
