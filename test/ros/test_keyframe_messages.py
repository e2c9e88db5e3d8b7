import math

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from table_top import TableTop
from vl3d_interfaces import msg

from vl3d_ros import InputError
from vl3d_ros.ingest import Correction
from vl3d_ros.nodes.conversions import floor_pose, pose_message
from vl3d_ros.nodes.keyframe_backlog import MOST_WAITING, KeyframeBacklog
from vl3d_ros.nodes.scene_messages import Details, details_message, details_of, keyframe_message, keyframe_of


def test_a_keyframe_survives_the_message_in_a_fifth_of_its_size():
    sent, _ = TableTop(("mug", "red", 0, 0, 0)).look(1_700_000_000.25)
    data = serialize_message(keyframe_message(sent, "map", 7, 1))
    message = deserialize_message(data, msg.Keyframe)
    received = keyframe_of(message)
    assert len(data) < (sent.colour.nbytes + sent.depth.nbytes) / 5
    assert (received.time, received.camera) == (sent.time, sent.camera) and np.allclose(received.pose, sent.pose)
    assert np.abs(received.depth - sent.depth).max() < 0.0006
    assert np.abs(received.colour - sent.colour.astype(int)).mean() < 2
    message.depth = message.depth[:500]
    with pytest.raises(InputError, match="not a whole PNG"):
        keyframe_of(message)


def test_details_carry_times_and_say_what_leads_from_an_earlier_epoch():
    causes = {11: "load", 12: "loop_closure", 13: "time_jump"}
    corrections = [Correction(n, cause, floor_pose(n, 0, 1), math.inf, -math.inf, 4) for n, cause in causes.items()]
    seen_at = np.array([1_700_000_000.5, -math.inf, 1_699_990_000.25])
    data = serialize_message(details_message(Details(13, seen_at, corrections), 1))
    details = details_of(deserialize_message(data, msg.SceneDetails))
    assert details.seen_at == pytest.approx(seen_at, rel=0, abs=0.001)
    assert [(each.cause, each.transform[0, 3], each.loaded_ids) for each in details.since(12)] == [("time_jump", 13, 4)]
    assert (len(details.since(11)), details.since(13)) == (2, [])
    assert [details.since(epoch) for epoch in (0, 10, 14)] == [None] * 3


def backlog_of(places, numbers=None, epoch=1):
    backlog = KeyframeBacklog()
    for index, x in enumerate(places):
        number = numbers[index] if numbers else index + 1
        backlog.add(msg.Keyframe(epoch=epoch, number=number, pose=pose_message(floor_pose(x, 0, 0))))
    return backlog


def numbers_in(backlog):
    return [backlog.take(1).number for _ in range(len(backlog))]


def test_a_keyframe_gives_way_to_a_later_one_of_the_same_view():
    backlog = backlog_of([0, 1, 0.02, 0])
    assert numbers_in(backlog) == [2, 4] and backlog.counts["dropped_superseded"] == 2


def test_a_full_backlog_drops_the_view_that_adds_least():
    backlog = backlog_of([*range(MOST_WAITING), 4.3])
    assert set(range(1, MOST_WAITING + 2)) - set(numbers_in(backlog)) == {5}
    assert backlog.counts["dropped_backlog"] == 1


def test_a_gap_is_counted_and_a_later_epoch_waits():
    backlog = backlog_of([0, 1, 2], numbers=[5, 8, 1], epoch=2)
    assert backlog.counts["dropped_in_transit"] == 2
    assert backlog.take(1) is None and backlog.take(2).number == 5
