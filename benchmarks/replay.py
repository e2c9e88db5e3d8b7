"""Peak memory and speed of `vl3d replay` on a bag and on one ten times as long: python benchmarks/replay.py

A 640x480 depth and colour camera at 10 Hz circles in a generated room, and one sentence is asked at the end.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from vl3d_ros.sensors import messages
from vl3d_ros.sensors.bags.writer import write_bag
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, to_matrix
from vl3d_training.synth.bags import measured_depth, robot_camera
from vl3d_training.synth.mesh_rooms import generate_mesh_room
from vl3d_training.synth.renderer import Renderer

RATE, VIEWS = 10, 60
PLAY_ONLY = """
import sys, time
from pathlib import Path
from vl3d_ros.cli.replay import open_playback
from vl3d_ros.replay.choices import Choices
started = time.perf_counter()
with open_playback(Path(sys.argv[1]), Choices()) as playback:
    playback.advance(None)
print('{"replay_s": %f}' % (time.perf_counter() - started))
"""


def record(path: Path, seconds: int) -> None:
    scene, camera, rng = generate_mesh_room(5, "living room"), robot_camera(), np.random.default_rng(0)
    renderer, middle, views = Renderer(scene.meshes), np.reshape(scene.room.extent, (2, 2)).mean(0), []
    for yaw in np.linspace(0, 2 * math.pi, VIEWS, endpoint=False):
        pose = to_matrix((*middle, 1.3), Rotation.from_euler("ZY", (yaw, 0.3)).as_quat()) @ BODY_FROM_OPTICAL
        view = renderer.render(camera, pose)
        images = measured_depth(view.depth, rng), view.colour
        views.append((pose, [messages.compressed_message(image, 0, "camera") for image in images]))
    with write_bag(path) as bag:
        for number in range(seconds * RATE):
            (pose, (depth, colour)), stamp = views[number % VIEWS], SECOND + number * SECOND // RATE
            depth.header = colour.header = messages.header(stamp, "camera")
            bag.write("/tf", stamp, messages.tf_message([("map", "camera", pose)], stamp))
            bag.write("/camera/depth/camera_info", stamp, messages.info_message(camera, stamp, "camera"))
            bag.write("/camera/color/compressed", stamp, colour)
            bag.write("/camera/depth/compressedDepth", stamp, depth)
        bag.write("/vl3d/query", stamp, messages.make("std_msgs/String", "the sofa"))


def measure(*arguments: str) -> tuple[float, float]:
    """Seconds of replay and peak megabytes of a Python process."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as process:
        output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return json.loads(output)["replay_s"], usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, help="The length of the shorter bag.")
    parser.add_argument("--checkpoint", default="starter")
    parser.add_argument("--record", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.record:
        return record(options.record, options.seconds)
    for seconds in (options.seconds, 10 * options.seconds):
        with tempfile.TemporaryDirectory() as folder:
            bag = f"{folder}/bag"
            # In another process, because a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, __file__, "--record", bag, "--seconds", str(seconds)], check=True)
            commands = {
                "fusion alone": ("-c", PLAY_ONLY, bag),
                "vl3d replay": ("-m", "vl3d_ros", "replay", bag, "--json", "--checkpoint", options.checkpoint),
            }
            for name, command in commands.items():
                taken, peak = measure(*command)
                print(f"{seconds:4} s bag, {name}: {seconds / taken:.1f}x real time, peak {peak:.0f} MB", flush=True)
    return None


if __name__ == "__main__":
    main()
