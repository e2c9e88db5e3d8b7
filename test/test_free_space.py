import math

import numpy as np
import pytest
from box_world import CRATE, Robot, pose

from vl3d_ros import Box, Cloud
from vl3d_ros.mapping.occupancy import FREE, LOW, MAX_SIDE, OCCUPIED, UNKNOWN, Grid, build_grid
from vl3d_ros.navigation.standoff import NoStandoff, find_standoff


def plan(*blocks):
    """A free floor of 8 by 6 m, with blocks of (x from, x to, y from, y to, value)."""
    cells = np.full((120, 160), FREE, np.int8)
    for *edges, value in blocks:
        left, right, near, far = (round(edge * 20) for edge in edges)
        cells[near:far, left:right] = value
    return Grid(cells, (0, 0), 0.05)


def test_the_grid_tells_floor_obstacle_and_shadow_apart():
    robot = Robot()
    robot.look(odom=pose(z=-7))
    grid = robot.ingest.grid()
    cells = {(1.5, -0.3): FREE, (0.5, 0): FREE, (1.76, 0.5): LOW, (3.99, -1): OCCUPIED, (3, 0.8): UNKNOWN}
    cells[-0.1, 1] = UNKNOWN
    assert {xy: grid.cells[grid.index(np.array(xy))] for xy in cells} == cells
    assert grid.floor_height == pytest.approx(-7, abs=0.01)
    goal = find_standoff(grid, CRATE, (0, 0))
    assert 0.9 < goal.x < 1.4 and goal.yaw == pytest.approx(math.atan2(0.5 - goal.y, 2 - goal.x))


def test_stairs_down_and_a_table_top_are_not_floor():
    xy = np.mgrid[0:4:0.03, 0:2:0.03].reshape(2, -1).T
    grid = build_grid(Cloud(np.column_stack([xy, np.where(xy[:, 0] > 2, -0.8, 0)])), robot=np.array([1, 1, 0.05]))
    assert [grid.cells[grid.index(np.array([x, 1]))] for x in (1, 3)] == [FREE, LOW]
    grid = build_grid(Cloud(np.column_stack([xy, np.full(len(xy), 0.7)])), robot=np.zeros(3))
    assert not (grid.cells == FREE).any()


def test_a_stray_point_does_not_blow_the_grid_up():
    grid = build_grid(Cloud(np.array([[0, 0, 0], [0.1, 0, 0], [0.2, 0, 0], [-9e3, 0, 0]])))
    assert grid.cells.shape[1] == MAX_SIDE and grid.cells[grid.index(np.zeros(2))] == FREE


@pytest.mark.parametrize("barrier", [UNKNOWN, OCCUPIED])
@pytest.mark.parametrize("doorway", [0, 0.9])
def test_the_goal_must_be_reachable_through_known_space(barrier, doorway):
    grid, box = plan((3, 3.2, doorway, 6, barrier)), Box.of((6, 3, 0.4), (0.5, 0.5, 0.8))
    if doorway:
        assert find_standoff(grid, box, (1, 3)).x > 3.2
    else:
        with pytest.raises(NoStandoff, match="reached"):
            find_standoff(grid, box, (1, 3))


def test_a_gap_narrower_than_the_robot_is_closed():
    grid = plan((3, 3.2, 0, 2, OCCUPIED), (3, 3.2, 2.5, 6, OCCUPIED))
    box = Box.of((6, 3, 0.4), (0.5, 0.5, 0.8))
    assert find_standoff(grid, box, (1, 3), robot_radius=0.2).x > 3.2
    with pytest.raises(NoStandoff):
        find_standoff(grid, box, (1, 3), robot_radius=0.3)


@pytest.mark.parametrize(
    "box", [Box.of((4.13, 3, 1.5), (0.04, 0.6, 0.5)), Box.of((4.25, 3, 0.8), (0.1, 0.1, 0.1))], ids=["picture", "cup"]
)
def test_the_goal_is_never_behind_a_wall(box):
    table = (4.1, 4.8, 2.4, 3.6, LOW)
    assert find_standoff(plan(table, (4, 4.1, 1, 6, OCCUPIED)), box, (3.4, 3)).x > 4.1
    with pytest.raises(NoStandoff):
        find_standoff(plan(table, (4, 4.1, 0, 6, OCCUPIED)), box, (3.4, 3))


def test_in_random_clutter_the_whole_robot_stands_on_free_cells():
    rng, found = np.random.default_rng(0), 0
    for _ in range(40):
        corners = rng.uniform((1, 1), (7, 5), (9, 2))
        grid = plan(*((x, x + 0.6, y, y + 0.6, rng.choice([LOW, OCCUPIED, UNKNOWN])) for x, y in corners))
        try:
            goal = find_standoff(grid, Box.of((*corners[0] + 0.3, 0.4), (0.6, 0.6, 0.8)), (0.4, 0.4))
        except NoStandoff:
            continue
        found += 1
        blocked = (np.argwhere(grid.cells != FREE)[:, ::-1] + 0.5) * 0.05
        assert np.linalg.norm(blocked - (goal.x, goal.y), axis=1).min() >= 0.3
    assert found > 30
