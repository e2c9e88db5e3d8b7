from dataclasses import replace

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, PointCloud2
from test_query_node import change_state
from tf2_msgs.msg import TFMessage
from vl3d_interfaces.action import Ask, Ground

import vl3d_ros
from vl3d_ros.nodes.client import grounding_of
from vl3d_ros.nodes.running import DISCOVERY
from vl3d_ros.nodes.subscriptions import LATCHED
from vl3d_ros.replay.cases import Case
from vl3d_ros.replay.choices import Choices, choose_setup
from vl3d_ros.replay.playback import Playback
from vl3d_ros.replay.run import replay
from vl3d_ros.sensors.bags.reader import Bag
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_training.synth.bags import write_room_bag

KINDS = {"TFMessage": TFMessage, "CameraInfo": CameraInfo, "CompressedImage": CompressedImage}
SECONDS = 2.3


def test_replay_and_the_live_nodes_agree_on_the_same_frames(ros, namespace, tmp_path):
    remap = ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
    ros.start("query_node", namespace, {"stale_after": 0.0, "autostart": False}, remap)
    cases = [Case("ground", "the sofa", SECONDS), Case("ask", "What is on my left?", SECONDS)]
    with Bag(write_room_bag(tmp_path, seed=5, kind="living room", texts=0, width=320, frames=30)) as bag:
        setup = choose_setup(bag, Choices())
        setup = replace(setup, config=replace(setup.config, keyframes=False))
        (moment,) = replay(Playback(bag, setup), cases, vl3d_ros.load())
        (sensor,) = setup.sensors
        recorded = [
            raw for raw in bag.read([*sensor.topics, "/tf", "/tf_static"]) if raw.time <= bag.start + SECONDS * 1e9
        ]

    topics = {f"sensor.{key}": namespace + getattr(sensor, key) for key in ("topic", "info_topic", "colour_topic")}
    ros.start("scene_node", namespace, {"sensor.kind": "depth", "tf_wait": 30.0, **topics}, remap)
    scenes = ros.record(PointCloud2, f"{namespace}/scene", LATCHED)
    publishers = {
        topic: ros.publisher(
            KINDS[kind.split("/")[-1]], namespace + topic, LATCHED if "static" in topic else 50, 1 + ("tf" in topic)
        )
        for topic, kind in {raw.topic: raw.type for raw in recorded}.items()
    }
    ros.pause(DISCOVERY)  # A publisher can learn of a match before its subscriber does.
    sent, name = 0, f"{namespace}/scene_node: {namespace}{sensor.topic}"
    for raw in recorded:
        publishers[raw.topic].publish(deserialize_message(raw.data, publishers[raw.topic].msg_type))
        sent += raw.topic == sensor.topic
        if raw.topic == sensor.topic and sent % 4 == 0:  # More would overrun the node's queue on a loaded machine.
            ros.diagnostics(name, lambda report, sent=sent: report["fused"] == str(sent))

    ros.wait(lambda: scenes and np.array_equal(decode_cloud(scenes[-1]).xyz, moment.cloud.xyz))
    np.testing.assert_array_equal(decode_cloud(scenes[-1]).rgb, moment.cloud.rgb)
    # Like the replay, it perceives only this last cloud: an earlier one would lend it its room frame.
    change_state(ros, namespace, Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE)
    revision = scenes[-1].header.stamp.sec * 10**9 + scenes[-1].header.stamp.nanosec
    result = ros.goal(Ground, f"{namespace}/ground", lambda result: result.revision == revision, text=cases[0].text)
    live, replayed = grounding_of(cases[0].text, result), moment.outcomes[0].result
    assert (live.status, live.candidates[0].label) == (replayed.status, replayed.candidates[0].label)
    assert live.candidates[0].box.iou(replayed.candidates[0].box) > 0.99
    assert live.candidates[0].score == pytest.approx(replayed.candidates[0].score, abs=0.01)
    assert ros.goal(Ask, f"{namespace}/ask", text=cases[1].text).answer == moment.outcomes[1].result.answer
