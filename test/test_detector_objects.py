"""Each detected object has its own points, and a box that is turned to fit them."""

import math

import numpy as np
import pytest
import torch
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from vl3d_ros import Box, Cloud
from vl3d_ros.geometry.box_fit import fit_box
from vl3d_ros.geometry.overlap import iou, pairwise_iou
from vl3d_ros.perception.scene import SURE_SCORE
from vl3d_training.synth.library import Library
from vl3d_training.synth.rooms import generate_room

SOFA_YAW = math.radians(30)


def yaw_error(yaw, wanted):
    return abs(math.degrees(math.remainder(yaw - wanted, math.pi / 2)))


def sure(scene):
    return [item for item in scene.map if item.score >= SURE_SCORE]


@pytest.fixture(scope="module")
def room_with_a_diagonal_sofa():
    """The middle of a generated room is cleared for a sofa that stands at 30 degrees to the walls."""
    room = generate_room(3, "living room")
    middle = np.append(np.reshape(room.extent, (2, 2)).mean(0), 0)
    sofa = Library().make(np.random.default_rng(0), "sofa").surface.moved(middle, SOFA_YAW)
    sofa = sofa[sofa.normal[:, 2] > -0.5]
    kept = (np.linalg.norm(room.cloud.xyz[:, :2] - middle[:2], axis=1) > 1.4) | (room.cloud.xyz[:, 2] < 0.03)
    rgb = (255 * sofa.rgb.clip(0, 1)).astype(np.uint8)
    cloud = Cloud(np.concatenate([room.cloud.xyz[kept], sofa.xyz]), np.concatenate([room.cloud.rgb[kept], rgb]))
    return cloud, sofa.xyz


@pytest.mark.parametrize("up", ["z", "-y"])
def test_a_diagonal_sofa_gets_its_own_points_and_a_turned_box(engine, room_with_a_diagonal_sofa, up):
    cloud, sofa = room_with_a_diagonal_sofa
    turn = Rotation.from_euler("zx", [20, 90 * (up == "-y")], degrees=True)
    cloud, sofa = Cloud(turn.apply(cloud.xyz) + 30, cloud.rgb), turn.apply(sofa) + 30
    found = max(sure(engine.perceive(cloud, up)), key=lambda item: item.box.contains(sofa, 0.05).mean())
    assert yaw_error(found.box.yaw, SOFA_YAW + math.radians(20)) < 10
    assert found.box.contains(sofa, 0.1).mean() > 0.9
    assert len(found.points) > 100
    assert (cKDTree(sofa).query(found.points)[0] < 1e-3).mean() > 0.9


@pytest.mark.parametrize("copies", [1, 3], ids=["one room", "tiles"])
def test_points_are_the_clouds_and_have_one_owner(engine, copies):
    room = generate_room(3, "living room").cloud
    xyz = np.concatenate([room.xyz + np.array([6.0 * copy, 0, 0]) for copy in range(copies)])
    scene = engine.perceive(Cloud(xyz, np.tile(room.rgb, (copies, 1))), "z")
    assert bool(scene.detected.tiles) == (copies > 1)
    owners = [item for item in sure(scene) if item.points is not None]
    assert len(owners) > 0.9 * len(sure(scene)) > 5 * copies
    distance, index = cKDTree(xyz).query(np.concatenate([item.points for item in owners]))
    assert distance.max() < 1e-3
    assert len(set(index)) >= (1 if copies == 1 else 0.97) * len(index)  # Two tiles may each claim a point.
    assert all(item.box.contains(item.points, 0.15).mean() > 0.9 for item in owners)


@pytest.mark.parametrize("seed", range(10))
def test_two_faces_seen_from_a_corner_give_the_yaw(seed):
    rng = np.random.default_rng(seed)
    true = Box.of(rng.uniform(-5, 5, 3), rng.uniform(0.5, 2, 3), rng.uniform(-3, 3))
    unit = rng.uniform(-0.5, 0.5, (400, 3))
    unit[:200, 0], unit[200:, 1] = 0.5, 0.5
    points = unit * true.size @ true.rotation.T + true.center + rng.normal(0, 0.005, unit.shape)
    assert yaw_error(fit_box(points).yaw, true.yaw) < 4


def test_a_round_thing_is_not_turned_for_nothing():
    rng = np.random.default_rng(0)
    angle = np.linspace(0, 2 * math.pi, 300)
    points = np.column_stack([0.3 * np.cos(angle), 0.3 * np.sin(angle), rng.random(300)])
    assert fit_box(points, least_gain=0.1).yaw == 0


def test_pairwise_iou_is_the_iou_of_each_pair():
    a, b = torch.rand(2, 2, 30, 6, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(pairwise_iou(a, b[:, :7]), iou(a[:, :, None], b[:, None, :7]), atol=1e-6)
