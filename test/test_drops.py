"""Free space beside edges, stairs and wells, from an exact depth camera on a robot at the origin that looks along x."""

import numpy as np
import pytest
from box_world import CAMERA_RAYS, LIDAR_RAYS, Robot, pose

from vl3d_ros import Box, Cloud
from vl3d_ros.mapping.occupancy import FREE, build_grid
from vl3d_ros.mapping.open_floor import OpenFloor
from vl3d_ros.navigation.standoff import NoStandoff, find_standoff
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL

WALL = 5.0
NO_RETURN = -1000.0
HALF_VIEW = np.arctan(0.5)  # Of CAMERA_RAYS, up and down.
TOLERANCE = 0.1  # A cell and a voxel.


def scan(sensor, profile, rays, wall):
    """`profile` lists the floor's changes of height as (x, new height). It starts at zero, and ends at a wall."""
    along, origin = rays @ sensor[:3, :3].T + 1e-9, sensor[:3, 3]
    starts, heights = zip((-WALL, 0.0), *profile, (wall, 3.0), strict=True)
    depth = np.full(len(rays), np.inf)
    for start, end, height in zip(starts, (*starts[1:], 99), heights, strict=True):
        ends = (np.array([[start, -9, 2 * NO_RETURN], [end, 9, height]])[:, None] - origin) / along
        enter, leave = ends.min(0).max(1), ends.max(0).min(1)
        depth = np.where((enter < leave) & (enter > 0), np.minimum(depth, enter), depth)
    return (rays * depth[:, None])[depth < 8]


def look(profile, height=0.8, pitch=0.0, base_height=0.0, odom=None, lidar=False, robot=None, wall=WALL, noise=0.0):
    rays, axes = (LIDAR_RAYS, np.eye(4)) if lidar else (CAMERA_RAYS, BODY_FROM_OPTICAL)
    mount = pose(z=height - base_height, pitch=pitch) @ axes
    robot = robot or Robot(mount=mount)
    xyz = scan(pose(z=base_height) @ mount, profile, rays, wall)
    xyz *= np.random.default_rng(0).normal(1, noise, (len(xyz), 1))
    for _ in range(2):
        robot.move(pose(z=base_height), odom)
        robot.send(Cloud(xyz.astype(np.float32)))
    return robot


def free_x(robot):
    grid = robot.ingest.grid()
    return grid.origin[0] + (np.nonzero(grid.cells == FREE)[1] + 0.5) * grid.resolution


def pose_before(robot, x):
    return find_standoff(robot.ingest.grid(), Box.of((x, 0, 0.3), (0.4, 0.4, 0.6)), (0, 0))


def stairs(edge, rise=0.17, tread=0.28, count=12):
    return [(edge + step * tread, -rise * (step + 1)) for step in range(count) if edge + step * tread < WALL]


@pytest.mark.parametrize("profile", [stairs(0.9), [(1.0, -0.54)], [(1.0, -0.2)]], ids=["stairs", "drop", "step"])
def test_a_level_camera_gives_no_pose_beyond_an_edge_in_its_blind_zone(profile):
    robot = look(profile)
    assert free_x(robot).max() < profile[0][0]
    assert robot.ingest.grid().floor_height == pytest.approx(0, abs=0.02)
    with pytest.raises(NoStandoff):
        pose_before(robot, 3.0)


@pytest.mark.parametrize("seed", range(40))
def test_nothing_past_an_edge_is_free(seed):
    rng = np.random.default_rng(seed)
    edge, height, pitch = rng.uniform(0.5, 3), rng.uniform(0.2, 1.5), rng.uniform(-0.1, 0.7)
    profile = [
        stairs(edge, rng.uniform(0.14, 0.22), rng.uniform(0.22, 0.35)),
        [(edge, -rng.uniform(0.14, 0.5))],
        [(edge, -rng.uniform(0.5, 3))],
        [(edge, NO_RETURN)],
    ][seed % 4]
    odom = pose(z=rng.choice([0, -7, 3]))
    robot = look(profile, height, pitch, odom=odom, lidar=seed % 5 == 0, noise=0.003)
    beyond = free_x(robot)
    # A slice of the far wall is level with the floor, but nothing leads to it.
    assert beyond[beyond < WALL - 2 * TOLERANCE].max() < edge + TOLERANCE


@pytest.mark.parametrize("seed", range(20))
def test_a_well_that_reaches_into_the_view_is_not_free(seed):
    rng = np.random.default_rng(seed)
    height, pitch = rng.uniform(0.4, 1.0), rng.uniform(0, 0.4)
    blind_zone = height / np.tan(HALF_VIEW + pitch)
    near = rng.uniform(0.45, blind_zone + 0.5)
    far = max(near, 1.2 * blind_zone) + rng.uniform(0.4, 1)
    x = free_x(look([(near, -rng.uniform(0.3, 2)), (far, 0.0)], height, pitch))
    assert not ((x > near + TOLERANCE) & (x < far - TOLERANCE)).any()


def test_floor_that_gives_no_return_is_not_taken_for_the_blind_zone():
    sensor = pose(z=0.5, pitch=0.2) @ BODY_FROM_OPTICAL
    xyz = scan(sensor, [], CAMERA_RAYS, 4.0) @ sensor[:3, :3].T
    floor = OpenFloor(0.05)
    floor.add_view(sensor[:3, 3], xyz[xyz[:, 0] > 1.5].T, sensor[:3, :3])
    assert not len(floor.cells())
    floor.add_view(sensor[:3, 3], xyz.T, sensor[:3, :3])
    assert floor.cells()[:, 0].max() == pytest.approx(0.5 / np.tan(HALF_VIEW + 0.2), abs=TOLERANCE)


def test_a_wall_beyond_a_drop_is_no_floor():
    x = free_x(look([(0.7, -1.0)], wall=1.55))
    assert not ((x > 0.7) & (x < 1.4)).any()


def test_a_drop_that_is_seen_once_closes_a_blind_zone_for_good():
    robot = look([])
    assert ((free_x(robot) > 1.1) & (free_x(robot) < 1.4)).any()
    look([(1.0, -0.5)], robot=robot)
    look([], robot=robot)
    assert not ((free_x(robot) > 1.1) & (free_x(robot) < 1.4)).any()


@pytest.mark.parametrize("seed", range(16))
def test_a_flat_floor_gives_poses(seed):
    rng = np.random.default_rng(seed)
    height, pitch, base_height = rng.uniform(0.4, 1.0), rng.uniform(0, 0.3), rng.choice([0, 0.06, 0.15, 0.3])
    robot = look([], height, pitch, base_height, wall=3.0, noise=0.003)
    assert robot.ingest.grid().floor_height == pytest.approx(0, abs=0.02)
    assert 0.5 < pose_before(robot, 2.2).x < 1.8


def test_the_floor_before_a_distant_edge_gives_poses():
    assert 1 < pose_before(look(stairs(2.8)), 2.4).x < 2


def test_floor_beneath_the_robot_tells_how_high_its_frame_is():
    xy = np.mgrid[0:2:0.03, 0:2:0.03].reshape(2, -1).T
    grid = build_grid(Cloud(np.column_stack([xy, np.full(len(xy), 4.7)])), robot=np.array([1, 1, 5.0]))
    assert grid.floor_height == pytest.approx(4.7)


def test_saved_open_cells_load_and_those_over_a_drop_are_not_free():
    saved = np.array([[0.025, 0.025, -np.inf], [0.525, 0.025, 0.02], [1.025, 0.025, -0.54]])
    floor = OpenFloor(0.05)
    floor.restore(saved)
    np.testing.assert_allclose(floor.cells(), saved, atol=1e-6)
    grid = build_grid(Cloud(np.array([[2.0, 0, 1]])), robot=np.zeros(3), open_cells=floor.cells())
    assert (grid.cells[grid.index(saved[:, :2])] == FREE).tolist() == [True, True, False]
