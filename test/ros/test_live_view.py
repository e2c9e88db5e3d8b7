"""What `vl3d view ros:` gets from the running nodes."""

import signal
import threading
import time
from contextlib import suppress

import pytest

from vl3d_ros import Vl3dError
from vl3d_ros.nodes.client import Client
from vl3d_ros.nodes.live_view import LiveScene
from vl3d_ros.nodes.simulated_camera import HEADINGS, SimulatedCamera


def test_it_follows_the_robot(ros, query, query_process, room, sofa):
    ros.start("scene_node", query)
    ros.start("instruction_node", query)
    camera = SimulatedCamera(ros.node, room.cloud, f"{query}/points")
    ros.wait(camera.clouds.get_subscription_count)

    def look(headings, until):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            for heading in headings:
                camera.publish(heading)
                ros.pause(0.25)
            with suppress(Vl3dError):
                if until(contents := scene.refresh()):
                    return contents
        pytest.fail("the view did not follow")

    with Client(query) as client:
        scene = LiveScene(client)
        first = look(HEADINGS[:2], lambda contents: contents.robot)
        assert first.robot.position[:2] == pytest.approx(camera.position)
        look(
            HEADINGS,
            lambda contents: (
                len(contents.cloud) > 1.5 * len(first.cloud)
                and any(item.candidate.box.iou(sofa) > 0.25 for item in contents.objects)
            ),
        )
        assert scene.ground("the sofa").candidates[0].box.iou(sofa) > 0.25
        assert scene.photograph(scene.refresh().objects[0].candidate.id) is None
        # The query node is held up, so that the instruction lasts long enough to be stopped.
        query_process.process.send_signal(signal.SIGSTOP)
        threading.Timer(2, query_process.process.send_signal, [signal.SIGCONT]).start()
        assert scene.follow("go to the sofa", should_stop=lambda: True).startswith("cancelled")
