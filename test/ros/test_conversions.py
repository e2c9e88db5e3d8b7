import json
import math
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vl3d_ros import Box, Candidate, InputError, Viewer
from vl3d_ros.mapping.occupancy import Grid
from vl3d_ros.nodes import conversions, markers
from vl3d_ros.nodes.conversions import header, pose_matrix


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(["x", "y", "z", "-x", "-y", "-z"]), st.floats(-3, 3))
def test_a_box_survives_the_message(up, yaw):
    box = Box((1.0, -2.0, 3.0), (0.5, 1.0, 2.0), yaw, up)
    message = conversions.detection_message(Candidate(box, 0.5, "chair", 7), header("map", 1), np.eye(4))
    back = conversions.candidate_of(message, up)
    assert (back.id, back.label, back.score) == (7, "chair", 0.5)
    assert back.box.corners() == pytest.approx(box.corners())


@pytest.mark.parametrize("forward", [(1, 0, 0), (0, 0, 1), (-2, 1, -1)])
def test_a_viewer_survives_the_message(forward):
    back = conversions.viewer_at(pose_matrix(conversions.viewer_pose(Viewer((1, 2, 3), forward))))
    assert back.position == (1, 2, 3)
    assert back.forward == pytest.approx(np.divide(forward, math.hypot(*forward)))


def test_a_grid_survives_the_message_and_a_damaged_one_is_refused():
    grid = Grid(np.array([[0, 100, -1], [0, 0, 99]], np.int8), (-1.0, 2.0), 0.25, 0.5)
    message = conversions.grid_message(grid, header("map", 1))
    back = conversions.grid_of(message)
    assert (back.cells.tolist(), back.origin, back.resolution, back.floor_height) == (
        grid.cells.tolist(),
        (-1, 2),
        0.25,
        0.5,
    )
    message.info.width = 4
    with pytest.raises(InputError, match="has 6 values"):
        conversions.grid_of(message)


def test_a_tilted_box_survives_the_message():
    box = Box((1.0, -2.0, 3.0), (0.5, 1.0, 2.0), 0.7, "z", (0.2, -0.1, 0.0))
    message = conversions.detection_message(Candidate(box, 0.5, "chair", 7), header("map", 1), np.eye(4))
    assert conversions.candidate_of(message).box.corners() == pytest.approx(box.corners())


def test_a_flat_box_and_a_long_answer_stay_readable():
    flat = Candidate(Box((0, 0, 0), (1.0, 1.0, 0.0)), 0.5, "rug", 0)
    detections = [conversions.detection_message(flat, header("map", 1), np.eye(4))] * 9
    drawn = markers.box_markers(detections, 1, "z")
    assert [marker.ns for marker in drawn[::2]] == ["match", "runner_up", "runner_up"]
    assert np.ptp([point.z for point in drawn[0].points]) > 0
    lines = markers.caption_marker("word " * 200, "answer " * 200, (0, 0, 0)).text.splitlines()
    assert len(lines) < 10 and max(map(len, lines)) <= 40


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("tf2_msgs/msg/TFMessage", "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"),
        ("vision_msgs/msg/Detection3DArray", "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"),
    ],
)
def test_the_declared_types_have_the_hashes_of_the_real_ones(name, published):
    folders = Path(find_spec(name.partition("/")[0]).origin).parents
    descriptions = [path for folder in folders if (path := folder / "share" / f"{name}.json").exists()]
    if not descriptions:
        pytest.skip("this ROS has no type hashes")
    assert json.loads(descriptions[0].read_text())["type_hashes"][0]["hash_string"] == f"RIHS01_{published}"
