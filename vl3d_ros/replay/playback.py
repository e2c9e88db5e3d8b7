"""Feed a bag to the scene node's ingestion, up to one moment after another."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import Up, nearest_axis
from vl3d_ros.ingest import Ingest
from vl3d_ros.replay.cases import Case
from vl3d_ros.replay.choices import LEVEL, Setup, is_static, tf_topics
from vl3d_ros.requests import check_text
from vl3d_ros.sensors.bags.reader import Bag, deserialize, header_stamp
from vl3d_ros.sensors.bags.storage import Raw
from vl3d_ros.sensors.transforms import SECOND

_REQUEST_TOPICS = {"query": "ground", "question": "ask", "instruction": "follow"}


class Playback:
    """The clock is the time of recording, so a replay is the same on any machine at any speed.

    Set `on_keyframe` to be given each keyframe as the bag plays.
    """

    def __init__(self, bag: Bag, setup: Setup, progress: Callable[[float], None] = lambda seconds: None) -> None:
        self.bag, self.setup, self._progress = bag, setup, progress
        self.ingest = Ingest(setup.config, setup.sensors)
        self.on_keyframe: Callable[[Keyframe], object] | None = None
        self.found_up = "z"
        self._tf, self._now = tf_topics(bag), bag.start
        # Static transforms are sent once, and not always before the first frame.
        for raw in bag.read([topic for topic in self._tf if is_static(topic)]):
            self._add_transforms(raw, bag.start)
        for transform in setup.transforms:
            transform.add_to(self.ingest.transforms)
        topics = {topic for sensor in setup.sensors for topic in sensor.topics} | {setup.config.pose_topic}
        self._messages = bag.read(topics | {topic for topic in self._tf if not is_static(topic)})
        self._next = next(self._messages, None)

    def advance(self, seconds: float | None) -> None:
        """Play to this far into the bag, or to its end."""
        until = math.inf if seconds is None else self.bag.start + round(seconds * SECOND)
        while (raw := self._next) is not None and raw.time <= until:
            self._now = max(self._now, raw.time)  # A file without an index is read in the order of writing.
            if raw.topic in self._tf:
                self._add_transforms(raw, self._now)
            else:
                self.ingest.add_deferred(raw.topic, header_stamp(raw), partial(deserialize, raw), self._now)
            self._hand_over_keyframes()
            self._progress((raw.time - self.bag.start) / SECOND)
            self._next = next(self._messages, None)
        if self._next is None:
            self.ingest.flush()
        else:
            self.ingest.tick(int(until))
            self.ingest.flush_keyframes()
        self._hand_over_keyframes()

    def known_up(self) -> Up | None:
        """What `Engine.perceive` is told: None where only the cloud can tell."""
        return self.setup.up

    def up(self) -> str:
        """The axis nearest to up. Where that is not known, it is what perception last found, or else z."""
        known = self.setup.up
        if known is None:
            return self.found_up
        return known if isinstance(known, str) else nearest_axis(np.array(known))

    def notes(self) -> list[str]:
        """What the user should know about the bag, and about the choices that were made for it."""
        notes = [f"the bag is partial: {name}: {cause}" for name, cause in self.bag.damage.items()]
        return [*notes, *self.setup.notes, *self.ingest.warnings(level=self.setup.up == LEVEL)]

    def require_scene(self) -> None:
        if not any(stats.fused for stats in self.ingest.stats.values()):
            raise InputError(f"no frame of the bag could be fused: {'; '.join(self.notes())}")

    def _hand_over_keyframes(self) -> None:
        for keyframe in self.ingest.take_keyframes():
            if self.on_keyframe:
                self.on_keyframe(keyframe)

    def _add_transforms(self, raw: Raw, now: int) -> None:
        try:
            self.ingest.add_transforms(deserialize(raw), now, static=is_static(raw.topic))
        except InputError:
            self.ingest.events["bad_transform"] += 1


def recorded_cases(bag: Bag) -> list[Case]:
    """The requests on the nodes' String topics. Those that the node would have refused are left out."""
    kinds = {topic: kind for topic in bag.topics("String") if (kind := _REQUEST_TOPICS.get(topic.rsplit("/", 1)[-1]))}
    cases = []
    for raw in bag.read(kinds):
        try:
            cases.append(Case(kinds[raw.topic], check_text(deserialize(raw).data), (raw.time - bag.start) / SECOND))
        except InputError:
            continue
    return cases
