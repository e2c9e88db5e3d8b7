"""A replay's results as a bag for RViz or Foxglove, on the topics and at the times of the live nodes."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.geometry.box import EDGES, Box
from vl3d_ros.replay.run import CaseResult, Moment
from vl3d_ros.sensors.bags.writer import BagWriter, write_bag
from vl3d_ros.sensors.messages import cloud_message, header, make, tf_message
from vl3d_ros.sensors.transforms import SECOND

_LINE_LIST, _TEXT, _ADD, _DELETE_ALL = 5, 9, 0, 3
_TOPICS = {"ground": "/vl3d/query", "ask": "/vl3d/question", "follow": "/vl3d/instruction"}
_PREDICTED, _EXPECTED, _WHITE = (1.0, 0.6, 0.1), (0.2, 0.9, 0.65), (1.0, 1.0, 1.0)


class ResultBag:
    def __init__(self, writer: BagWriter, frame: str, start: int) -> None:
        self._writer, self._frame, self._start, self._free = writer, frame, start, start
        # RViz only accepts a fixed frame that TF has named.
        writer.write("/tf_static", start, tf_message([(frame, "vl3d_results", np.eye(4))], start))

    def add(self, moment: Moment) -> None:
        """Cases are at least a second apart, so that each can be seen."""
        time = max(self._start + round(moment.time * SECOND), self._free)
        self._writer.write("/vl3d/scene", time, cloud_message(moment.cloud, time, self._frame))
        for outcome in moment.outcomes:
            topic = _TOPICS[outcome.case.kind]
            self._writer.write(topic, time, make("std_msgs/String", outcome.case.text))
            self._writer.write("/vl3d/answer", time, make("std_msgs/String", outcome.reply))
            self._writer.write("/vl3d/markers", time, self._markers(moment, outcome, time))
            time = self._free = time + SECOND

    def _markers(self, moment: Moment, outcome: CaseResult, time: int) -> object:
        markers = [self._marker("", time, action=_DELETE_ALL)]  # With a namespace, RViz would clear only that one.
        predicted: list[Box] = [candidate.box for candidate in outcome.shown]
        for name, boxes, colour in (("predicted", predicted, _PREDICTED), ("expected", outcome.case.boxes, _EXPECTED)):
            if boxes:
                ends = np.concatenate([box.corners()[np.ravel(EDGES)] for box in boxes])
                markers.append(self._marker(name, time, colour, position=ends[0], ends=ends - ends[0]))
        middle = np.median(moment.cloud.xyz, axis=0) if len(moment.cloud) else np.zeros(3)
        lines = [line for text in (outcome.case.text, outcome.reply) for line in textwrap.wrap(text, 40, max_lines=3)]
        markers.append(
            self._marker("answer", time, position=middle + 2.5 * to_z_up(moment.up)[2], text="\n".join(lines))
        )
        return make("visualization_msgs/MarkerArray", markers)

    def _marker(
        self,
        name: str,
        time: int,
        colour: tuple[float, float, float] = _WHITE,
        position: Sequence[float] | np.ndarray = (0.0, 0.0, 0.0),
        ends: Sequence[np.ndarray] | np.ndarray = (),
        text: str = "",
        action: int = _ADD,
    ) -> object:
        nothing, level = np.zeros(0, np.uint8), make("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0)
        return make(
            "visualization_msgs/Marker",
            header=header(time, self._frame),
            ns=name,
            id=0,
            type=_TEXT if text else _LINE_LIST,
            action=action,
            pose=make("geometry_msgs/Pose", make("geometry_msgs/Point", *map(float, position)), level),
            scale=make("geometry_msgs/Vector3", *((0.07, 0.0, 0.22) if text else (0.03, 0.0, 0.0))),
            color=make("std_msgs/ColorRGBA", *colour, 1.0),
            lifetime=make("builtin_interfaces/Duration", 0, 0),
            frame_locked=False,
            points=[make("geometry_msgs/Point", *map(float, end)) for end in ends],
            colors=[],
            texture_resource="",
            texture=make("sensor_msgs/CompressedImage", header(0, ""), "", nothing),
            uv_coordinates=[],
            text=text,
            mesh_resource="",
            mesh_file=make("visualization_msgs/MeshFile", "", nothing),
            mesh_use_embedded_materials=False,
        )


@contextmanager
def write_results(path: Path, frame: str, start: int) -> Iterator[ResultBag]:
    with write_bag(path, latched=("/tf_static", "/vl3d/scene", "/vl3d/markers")) as writer:
        yield ResultBag(writer, frame, start)
