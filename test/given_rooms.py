"""Rooms of given objects, so that a test of language does not rest on the detector."""

from dataclasses import replace

import numpy as np

from vl3d_ros import Box, Cloud, GivenObject

BROWN, RED, BLUE, WHITE, GREY = (110, 75, 45), (170, 30, 30), (30, 60, 170), (225, 225, 220), (120, 120, 125)


def thing(label, x, y, size, colour=GREY, bottom=0.0, score=1.0):
    return GivenObject(Box.of((x, y, bottom + size[2] / 2), size), label, score, colour)


# The room is 6 m square. The desk stands at its north wall, and the door is in its west wall.
STUDY = (
    thing("desk", 3, 5.6, (1.4, 0.7, 0.75), BROWN),
    thing("chair", 1.9, 5.6, (0.5, 0.5, 0.9), RED),
    thing("chair", 4.1, 5.6, (0.5, 0.5, 0.9), BLUE),
    thing("lamp", 3.4, 5.7, (0.2, 0.2, 0.4), WHITE, bottom=0.75),
    thing("door", 0.03, 3, (0.06, 0.9, 2), WHITE),
    thing("sofa", 3, 0.5, (2.0, 0.9, 0.8)),
    thing("armchair", 5.4, 0.6, (0.9, 0.9, 0.9), BROWN),
    thing("shelf", 5.8, 3, (0.35, 1.0, 1.8), BROWN),
    thing("toilet", 0.4, 0.4, (0.4, 0.65, 0.75), WHITE),
)


def shell(width=6.0, depth=6.0):
    """A floor and four walls."""
    a, b = np.random.default_rng(0).random((2, 4000))
    floor = np.stack([width * a, depth * b, 0 * a], 1)
    walls = [np.stack([width * a, 0 * a + y, 2.4 * b], 1)[:1000] for y in (0, depth)]
    walls += [np.stack([0 * a + x, depth * a, 2.4 * b], 1)[:1000] for x in (0, width)]
    return Cloud(np.vstack([floor, *walls]))


def scene_of(engine, objects, width=6.0, depth=6.0):
    return engine.perceive(shell(width, depth), objects=list(objects))


def floor_of(engine, copies):
    """Copies of the study in two rows."""
    objects = [
        replace(item, box=Box.of(np.add(item.box.center, (6 * (copy // 2), 6 * (copy % 2), 0)), item.box.size))
        for copy in range(copies)
        for item in STUDY
    ]
    return scene_of(engine, objects, 3.0 * copies, 12.0)


class PaintedLooks:
    """Photographs in which the objects with each label show just the phrases listed for it."""

    def __init__(self, shown):
        self.shown = shown

    def match(self, scene, phrase):
        return np.array([0.9 if phrase in self.shown.get(item.label, ()) else 0.01 for item in scene.tensors.objects])

    def choose(self, scene, phrases):
        shares = np.stack([self.match(scene, phrase) for phrase in phrases], 1)
        return shares / shares.sum(1, keepdims=True)
