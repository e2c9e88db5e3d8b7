import math
from dataclasses import dataclass

import numpy as np
import pytest
import torch

from vl3d_ros import Box, Cloud, InputError
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.geometry.overlap import iou, pairwise_iou, survivors
from vl3d_ros.geometry.room_frame import RoomFrame, survey
from vl3d_ros.geometry.sampling import SamplingConfig, one_per_voxel, sample, voxel_order
from vl3d_ros.schema import from_dict
from vl3d_training.synth.rooms import generate_room

UPS = ["x", "y", "z", "-x", "-y", "-z"]


@pytest.mark.parametrize("up", UPS)
def test_a_box_comes_back_round_the_same_points_whatever_is_up(up):
    rng = np.random.default_rng(UPS.index(up))
    frame = RoomFrame(up, tuple(rng.uniform(-30, 30, 3)), rng.uniform(-3, 3))
    row = np.append(rng.uniform(-2, 2, 3), (0.4, 1.0, 2.2))
    corners = frame.to_room(frame.to_caller(row[None])[0].corners())
    assert np.linalg.det(to_z_up(up)) == pytest.approx(1)
    assert np.allclose([corners.min(0), corners.max(0)], [row[:3] - row[3:] / 2, row[:3] + row[3:] / 2])


@pytest.mark.parametrize("seed", range(6))
def test_the_floor_and_walls_are_found_at_any_yaw_and_height(seed):
    rng = np.random.default_rng(seed)
    yaw, height = rng.uniform(0, 2 * math.pi), rng.uniform(-3, 3)
    xyz = generate_room(seed, "office").cloud.xyz @ Box.of((0, 0, 0), (1, 1, 1), yaw).rotation.T + (0, 0, height)
    reflections = xyz[:200] * (1, 1, 0) + (0, 0, height - 0.8)
    floor, found, *_ = survey(torch.tensor(np.vstack([xyz, reflections]), dtype=torch.float32)).tolist()
    assert floor == pytest.approx(height, abs=0.04)
    assert abs(math.remainder(found - yaw, math.pi / 2)) < math.radians(2)


def test_the_lattice_of_a_voxel_map_is_not_taken_for_walls():
    xyz = generate_room(3, "bedroom").cloud.xyz @ Box.of((0, 0, 0), (1, 1, 1), 0.4).rotation.T
    voxels = np.unique(np.round(xyz / 0.05), axis=0) * 0.05
    assert survey(torch.tensor(voxels, dtype=torch.float32))[1] == pytest.approx(0.4, abs=0.03)


def test_a_frame_holds_still_until_the_room_really_turns():
    earlier = RoomFrame("z", (1, 2, 0.0), 0.78)
    assert RoomFrame("z", (1.4, 2, 0.01), 0.79 - math.pi / 2).steadied(earlier) == earlier
    assert RoomFrame("z", (1, 2, 0.3), 0.98 - math.pi / 2).steadied(earlier).yaw == pytest.approx(0.98)


def test_voxel_order_covers_a_sparse_part_as_well_as_a_dense_one():
    torch.manual_seed(0)
    dense, sparse = torch.rand(50_000, 3) * torch.tensor([1, 1, 0]), torch.rand(2_000, 3) * torch.tensor([1, 1, 0]) + 2
    xyz = torch.cat([dense, sparse])
    order = voxel_order(xyz[None], 400)[0]
    assert len(order.unique()) == 400
    assert 0.4 < (order >= len(dense)).float().mean() < 0.6
    assert torch.cdist(xyz[::20], xyz[order[:100]]).amin(1).max() < 0.32 * math.sqrt(2)  # Every 32 cm cell is in.


@pytest.mark.parametrize("method", ["voxel", "farthest"])
@pytest.mark.parametrize("count", [1, 7, 5000])
def test_sampling_gives_its_fixed_sizes_from_any_cloud(method, count):
    points, centres = sample(torch.rand(2, count, 3), SamplingConfig(method, 256, 32))
    assert (points.shape, centres.shape) == ((2, 256), (2, 32))
    assert len(points[0].unique()) == min(count, 256)
    assert set(centres[0].tolist()) <= set(points[0].tolist())


def test_thinning_keeps_one_point_of_every_voxel():
    cells = torch.randint(-20, 20, (30_000, 3), generator=torch.Generator().manual_seed(0))
    kept = one_per_voxel((cells + 0.5) * 0.01, level=0)
    assert len(kept) == len(cells[kept].unique(dim=0)) == len(cells.unique(dim=0))


@pytest.mark.parametrize("seed", range(5))
def test_overlap_and_suppression_equal_their_plain_forms(seed):
    boxes = torch.rand(1, 30, 6, generator=torch.Generator().manual_seed(seed)) + torch.tensor([0, 0, 0, 0.3, 0.3, 0.3])
    plain = [Box.of(row[:3], row[3:]) for row in boxes[0]]
    assert np.allclose(pairwise_iou(boxes, boxes)[0], [[a.iou(b) for b in plain] for a in plain], atol=1e-5)
    kept = []
    for index, box in enumerate(plain):
        if all(box.iou(plain[other]) <= 0.3 for other in kept):
            kept.append(index)
    assert survivors(boxes, 0.3, rounds=8)[0].nonzero()[:, 0].tolist() == kept


def test_generalised_iou_of_cubes_a_side_apart():
    assert iou(torch.tensor([0, 0, 0, 1, 1, 1.0]), torch.tensor([2, 0, 0, 1, 1, 1.0]), True) == pytest.approx(-1 / 3)


def test_a_cloud_drops_what_is_not_finite_and_reads_float_colours():
    cloud = Cloud(
        np.array([[0, 0, 1], [np.nan, 0, 0], [np.inf, 1, 1.0]]), np.array([[1, 0.5, 0], [0, 0, 0], [0, 0, 0]])
    )
    assert cloud.rgb.tolist() == [[255, 128, 0]]
    with pytest.raises(InputError, match="20,000,000"):
        Cloud(np.broadcast_to(np.float32(0), (20_000_001, 3)))
    with pytest.raises(InputError, match=r"\(N, 3\)"):
        Cloud(np.zeros((4, 2)))


@dataclass(frozen=True)
class Settings:
    sampling: SamplingConfig
    rates: tuple[float, ...] = ()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({}, "sampling is missing"),
        ({"sampling": {"pionts": 1}}, "unknown key sampling.pionts"),
        ({"sampling": {"points": "many"}}, "sampling.points must be of type int"),
        ({"sampling": {"points": 0}}, "sampling.points must be above zero"),
        ({"sampling": {"method": "best"}}, "one of voxel, farthest"),
        ({"sampling": {}, "rates": ["1e-4", "fast"]}, r"rates\[1\]"),
    ],
)
def test_a_bad_setting_is_named(data, message):
    with pytest.raises(InputError, match=message):
        from_dict(Settings, data)
