"""A robot in a true world: an RGB-D camera, odometry that drifts, a localiser, and a server with Nav2's interface."""

from __future__ import annotations

import array
import math
import time
from collections import Counter, deque

import numpy as np
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from true_world import TrueWorld
from vl3d_interfaces.msg import Heartbeat

from vl3d_ros.nodes.conversions import floor_pose, header, pose_matrix, transform_message
from vl3d_ros.nodes.running import Waiter, every
from vl3d_ros.nodes.subscriptions import LATCHED
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, nanoseconds, to_matrix
from vl3d_training.synth.bags import measured_depth, robot_camera
from vl3d_training.synth.renderer import NOTHING, Rendering

SENSOR = {
    "sensor.kind": "depth",
    "sensor.topic": "depth",
    "sensor.info_topic": "camera_info",
    "sensor.colour_topic": "colour",
}
OPTICAL = "camera_optical_frame"
MOUNT = to_matrix((0, 0, 1.1), Rotation.from_euler("y", 0.35).as_quat()) @ BODY_FROM_OPTICAL
PERIOD, IDLE_PERIOD = SECOND // 4, SECOND // 2
STRIDE, TURN = 7, math.radians(30)  # The most in one frame: cells of the route, and radians.
DISTANCE_ERROR, TURN_ERROR = 0.03, 0.01  # Shares by which odometry errs.
CORRECTION_FRAMES, LOCALISER_NOISE = 4, (0.01, 0.01, math.radians(0.2))
MOST_LEAD, PATIENCE = 6 * PERIOD, 2.0  # Time stands still, for so many real seconds, while the scene node is behind.

Pose = tuple[float, float, float]


def flat_pose(matrix: np.ndarray) -> Pose:
    return matrix[0, 3], matrix[1, 3], math.atan2(matrix[1, 0], matrix[0, 0])


class SimulatedRobot:
    """`pose` is the true one. `shown` is the largest share of an image that each mesh has filled."""

    def __init__(self, node: Node, width: int) -> None:
        self.world: TrueWorld | None = None
        self.goals: Counter[str] = Counter()
        self.way: deque[Pose] = deque()
        self.heartbeat = Heartbeat()
        self.now = 1000 * SECOND
        self._camera, self._waiter, self._stepped_at = robot_camera(width), Waiter(node), 0.0
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        self._info = node.create_publisher(CameraInfo, "camera_info", 10)
        self._depth, self._colour = (node.create_publisher(Image, topic, 10) for topic in ("depth", "colour"))
        mount = transform_message(header("base_link", 0), OPTICAL, MOUNT)
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[mount]))
        node.create_subscription(Heartbeat, "scene/heartbeat", self._on_heartbeat, LATCHED)
        accept = CancelResponse.ACCEPT
        ActionServer(node, NavigateToPose, "/navigate_to_pose", self._navigate, cancel_callback=lambda _: accept)
        every(node, PERIOD / SECOND / 2, self._step)

    @property
    def is_heard(self) -> bool:
        return self._depth.get_subscription_count() > 0 and self._tf.get_subscription_count() >= 3

    def enter(self, world: TrueWorld, pose: Pose, rng: np.random.Generator) -> None:
        self.world, self.pose, self._rng, self._moves = world, pose, rng, 0
        self.shown = np.zeros(len(world.flat.meshes))
        self._odometry, self._map_from_odom = floor_pose(*pose), np.eye(4)
        self.look_again()

    def look_again(self) -> None:
        """Call it when the world has changed."""
        self._view: Rendering | None = None

    def head_for(self, goal: Pose) -> bool:
        """Start on the way to a true pose. False if there is none."""
        route = self.world.route(np.array(self.pose[:2]), np.array(goal[:2]))
        if route is None:
            return False
        x, y, yaw = self.pose
        for next_x, next_y in route[::-STRIDE][::-1].tolist():
            if math.hypot(next_x - x, next_y - y) > 0.1:
                yaw = self._turn(x, y, yaw, math.atan2(next_y - y, next_x - x))
            x, y = next_x, next_y
            self.way.append((x, y, yaw))
        self.way.append((x, y, self._turn(x, y, yaw, goal[2])))
        return True

    def turn_round(self) -> None:
        x, y, yaw = self.pose
        self.way.extend((x, y, yaw + angle) for angle in np.arange(TURN, math.tau, TURN))

    def _turn(self, x: float, y: float, yaw: float, wanted: float) -> float:
        """On the spot, until the rest fits into one frame."""
        while abs(rest := math.remainder(wanted - yaw, math.tau)) > TURN:
            yaw += math.copysign(TURN, rest)
            self.way.append((x, y, yaw))
        return wanted

    async def _navigate(self, handle: ServerGoalHandle) -> NavigateToPose.Result:
        true_from_map = floor_pose(*self.pose) @ np.linalg.inv(self._map_from_odom @ self._odometry)
        goal = flat_pose(true_from_map @ pose_matrix(handle.request.pose.pose))
        self.goals["sent"] += 1
        if not self.world.fits(np.array(goal[:2])):
            self.goals["in an obstacle or past an edge"] += 1
            handle.abort()
        elif not self.head_for(goal):
            self.goals["with no route"] += 1
            handle.abort()
        else:
            await self._waiter.until(lambda: not self.way or handle.is_cancel_requested)
            self.way.clear()
            (handle.canceled if handle.is_cancel_requested else handle.succeed)()
        return NavigateToPose.Result()

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        self.heartbeat = heartbeat

    def _step(self) -> None:
        waited = time.monotonic() - self._stepped_at
        is_ahead = self.now - nanoseconds(self.heartbeat.header.stamp) > MOST_LEAD and waited < PATIENCE
        if self.world is None or is_ahead or (not self.way and waited < IDLE_PERIOD / SECOND):
            return
        self.now, self._stepped_at = self.now + (PERIOD if self.way else IDLE_PERIOD), time.monotonic()
        if self.way:
            self._move(self.way.popleft())
        self._publish()

    def _move(self, pose: Pose) -> None:
        forward, left, turn = flat_pose(np.linalg.inv(floor_pose(*self.pose)) @ floor_pose(*pose))
        stretch = 1 + DISTANCE_ERROR
        self._odometry = self._odometry @ floor_pose(forward * stretch, left * stretch, turn * (1 + TURN_ERROR))
        self.pose, self._view, self._moves = pose, None, self._moves + 1
        if self._moves % CORRECTION_FRAMES == 0:
            estimate = floor_pose(*self._rng.normal(self.pose, LOCALISER_NOISE))
            self._map_from_odom = estimate @ np.linalg.inv(self._odometry)

    def _publish(self) -> None:
        camera, stamped = self._camera, header(OPTICAL, self.now)
        if self._view is None:
            self._view = self.world.renderer.render(camera, floor_pose(*self.pose) @ MOUNT)
            meshes = self._view.mesh
            shares = np.bincount(meshes[meshes != NOTHING], minlength=len(self.shown)) / meshes.size
            self.shown = np.maximum(self.shown, shares)
        transforms = [
            transform_message(header("map", self.now), "odom", self._map_from_odom),
            transform_message(header("odom", self.now), "base_link", self._odometry),
        ]
        matrix = [camera.fx, 0.0, camera.cx, 0.0, camera.fy, camera.cy, 0.0, 0.0, 1.0]
        self._clock.publish(Clock(clock=stamped.stamp))
        self._tf.publish(TFMessage(transforms=transforms))
        self._info.publish(CameraInfo(header=stamped, width=camera.width, height=camera.height, k=matrix))
        self._colour.publish(_image(self._view.colour, "rgb8", stamped))
        self._depth.publish(_image(measured_depth(self._view.depth, self._rng), "16UC1", stamped))


def _image(pixels: np.ndarray, encoding: str, stamped: Header) -> Image:
    height, width = pixels.shape[:2]
    message = Image(header=stamped, height=height, width=width, encoding=encoding, step=pixels[0].nbytes)
    message.data = array.array("B", pixels.tobytes())
    return message
