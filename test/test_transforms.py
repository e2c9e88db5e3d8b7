import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from vl3d_ros.sensors.transforms import SECOND, TransformBuffer, TransformError

STILL = (0, 0, 0, 1)


def moving():
    buffer = TransformBuffer()
    buffer.add("base", "camera", (0, 0, 1), STILL, None)
    for second in (12, 10, 11):
        buffer.add("/map", "base", (second, 0, 0), STILL, second * SECOND)
    return buffer


def test_chains_inverses_and_the_newest_time():
    assert moving().lookup("map", "camera", 10 * SECOND + SECOND // 4)[:3, 3].tolist() == [10.25, 0, 1]
    assert moving().lookup("camera", "map")[:3, 3].tolist() == [-12, 0, -1]
    assert moving().lookup("base", "camera", 99 * SECOND)[2, 3] == 1


def test_rotations_are_interpolated_on_the_sphere():
    for seed in range(20):
        ends, buffer = Rotation.random(2, np.random.RandomState(seed)), TransformBuffer()
        for stamp, quaternion in zip((0, 100), ends.as_quat(), strict=True):
            buffer.add("a", "b", (0, 0, 0), quaternion, stamp)
        np.testing.assert_allclose(buffer.lookup("a", "b", 30)[:3, :3], Slerp([0, 1], ends)(0.3).as_matrix(), atol=1e-9)


@pytest.mark.parametrize(
    ("source", "second", "cause"), [("camera", 13, "1.000 s after"), ("camera", 8, "before"), ("lidar", 11, "'lidar'")]
)
def test_it_never_guesses(source, second, cause):
    with pytest.raises(TransformError, match=cause):
        moving().lookup("map", source, second * SECOND)


def test_history_is_bounded_and_static_links_outlive_a_loop():
    buffer = moving()
    for second in range(13, 40):
        buffer.add("map", "base", (0, 0, 0), STILL, second * SECOND)
    with pytest.raises(TransformError, match="before"):
        buffer.lookup("map", "base", 20 * SECOND)
    buffer.clear_dynamic()
    assert buffer.frames() == {"base", "camera"}


def test_invalid_transforms_and_cycles_are_refused():
    buffer = moving()
    for translation, quaternion in [((np.nan, 0, 0), STILL), ((0, 0, 0), (0, 0, 0, 0))]:
        with pytest.raises(TransformError):
            buffer.add("map", "base", translation, quaternion, 13 * SECOND)
    buffer.add("camera", "map", (0, 0, 0), STILL, None)
    with pytest.raises(TransformError, match="loop"):
        buffer.lookup("map", "camera")
