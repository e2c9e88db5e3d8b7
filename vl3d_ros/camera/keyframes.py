"""Choosing the few frames of a camera that are worth finding objects in."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy import ndimage

from vl3d_ros.sensors.camera import Camera, sample
from vl3d_ros.sensors.readings import Shot
from vl3d_ros.sensors.transforms import separation

# Each is metres and radians between two poses.
_SAME_VIEW = 0.2, math.radians(20)
_RIVALS = 0.1, math.radians(6)  # Of frames this close, the sharpest is taken.
_SAME_PLACE = 0.03, math.radians(1.5)
_STILL = 0.01, math.radians(0.7)

_REVISIT_AFTER = 60.0  # Seconds after which a view is taken again.
_LONGEST_WAIT = 1.0  # Seconds that a frame waits for a sharper rival.
_REST = 0.5  # Seconds without motion that make a rest.
_LOOK_PERIOD = 1.0  # Seconds between looks for a change while at rest.
_MOST_VIEWS = 1000

_DARK = 25  # The grey level that the brightest twentieth of an image must reach.
_BLURRED = 0.02  # Sharpness under this is blur, and so is under `_BLURRED_SHARE` of the camera's usual.
_BLURRED_SHARE = 0.35
_THUMBNAIL_WIDTH = 128
_COLOUR_CHANGE = 30  # Levels.
_DEPTH_CHANGE = 0.05  # Of the depth.


@dataclass(frozen=True, eq=False)
class Keyframe:
    """Depth and colour, registered to one undistorted pinhole."""

    time: float  # Seconds of message time.
    pose: np.ndarray  # (4, 4), from the optical frame to the world.
    camera: Camera
    depth: np.ndarray  # (H, W) float32 metres, with 0 for none.
    colour: np.ndarray  # (H, W, 3) uint8.

    def moved(self, transform: np.ndarray) -> Keyframe:
        return replace(self, pose=transform @ self.pose)


class KeyframeChooser:
    """For one camera. A moving camera gives the sharpest frame of each new view, and a resting one each change.

    It goes by message time alone, and makes an image only of a frame that it may take.
    """

    def __init__(self, min_range: float = 0.0, max_range: float = math.inf) -> None:
        self._range = min_range, max_range
        self._views: deque[tuple[float, np.ndarray]] = deque(maxlen=_MOST_VIEWS)  # Of the keyframes, oldest first.
        self._last: Keyframe | None = None
        self._best: tuple[float, Keyframe] | None = None  # The sharpest frame so far of a new view.
        self._first_rival = 0.0, np.eye(4)
        self._still_since: tuple[float, np.ndarray] | None = None
        self._looked_at = -math.inf
        self._unchecked: tuple[float, Shot] | None = None  # The newest frame of a rest.
        self._recent_sharpness: deque[float] = deque(maxlen=30)

    def offer(self, time: float, shot: Shot) -> list[Keyframe]:
        """Consider a frame, and return the keyframes that are now decided."""
        while self._views and time - self._views[0][0] > _REVISIT_AFTER:
            self._views.popleft()
        if self._still_since is None or not _within(shot.pose, self._still_since[1], _STILL):
            self._still_since = time, shot.pose
        if time - self._still_since[0] >= _REST:
            self._unchecked = time, shot
            return self.flush() if time - self._looked_at >= _LOOK_PERIOD else []

        self._unchecked = None
        chosen = [] if _within(shot.pose, self._first_rival[1], _RIVALS) else self.flush()
        chosen += self.tick(time)
        if self._is_new(shot.pose):
            self._add_rival(time, shot)
        return chosen

    def tick(self, time: float) -> list[Keyframe]:
        """Take a frame that has waited long enough for a sharper one."""
        return self.flush() if self._best and time - self._first_rival[0] >= _LONGEST_WAIT else []

    def flush(self) -> list[Keyframe]:
        """Decide on what is waiting."""
        chosen = [] if self._best is None else [self._take(self._best[1])]
        self._best = None
        if self._unchecked is not None:
            (time, shot), self._unchecked = self._unchecked, None
            self._looked_at = time
            frame = self._develop(time, shot)
            if frame is not None and not self._repeats_last(frame):
                chosen.append(self._take(frame))
        return chosen

    def _is_new(self, pose: np.ndarray) -> bool:
        return not any(_within(pose, earlier, _SAME_VIEW) for _, earlier in reversed(self._views))

    def _add_rival(self, time: float, shot: Shot) -> None:
        if (frame := self._develop(time, shot)) is None:
            return
        score = sharpness(frame.colour)
        self._recent_sharpness.append(score)
        if score < max(_BLURRED, _BLURRED_SHARE * float(np.median(self._recent_sharpness))):
            return
        if self._best is None:
            self._first_rival = time, shot.pose
        if self._best is None or score > self._best[0]:
            self._best = score, frame

    def _repeats_last(self, frame: Keyframe) -> bool:
        last = self._last
        if last is None or frame.time - last.time > _REVISIT_AFTER or not _within(frame.pose, last.pose, _SAME_PLACE):
            return False
        return not has_changed(last, frame)

    def _develop(self, time: float, shot: Shot) -> Keyframe | None:
        """None for a dark frame, or one that no camera took."""
        image = shot.develop()
        if image is None or np.percentile(image.colour[::4, ::4].max(axis=2), 95) < _DARK:
            return None
        in_range = (image.depth >= self._range[0]) & (image.depth <= self._range[1])
        return Keyframe(time, shot.pose, image.camera, image.depth * in_range, image.colour)

    def _take(self, frame: Keyframe) -> Keyframe:
        self._views.append((frame.time, frame.pose))
        self._last = frame
        return frame


def sharpness(colour: np.ndarray) -> float:
    """From 0 for edges that are smeared over many pixels to 1 for perfect steps, whatever the image shows.

    Across a step, the squared differences of pixels four apart sum to 4 times those of neighbours. Across a smear they
    sum to 16 times. Motion smears one direction, so the worse of rows and columns counts.
    """
    green = colour[..., 1]
    scores = [1.0]
    for lines in (green[::4].astype(np.float32), green.T[::4].astype(np.float32)):
        near = float(np.square(lines[:, 1:] - lines[:, :-1]).sum())
        far = float(np.square(lines[:, 4:] - lines[:, :-4]).sum())
        if far:
            scores.append((16 * near / far - 1) / 3)
    return max(min(scores), 0.0)


def has_changed(before: Keyframe, after: Keyframe) -> bool:
    """Whether something came or went between two frames from one place. Noise and exposure do not count."""
    shrink = math.ceil(before.camera.width / _THUMBNAIL_WIDTH)
    camera = before.camera.resized(math.ceil(before.camera.width / shrink), math.ceil(before.camera.height / shrink))
    first, second = _thumbnail(before, camera), _thumbnail(after, camera)
    measured = (first[..., 3] > 0) & (second[..., 3] > 0)
    if not measured.any():
        return bool(after.depth.any())
    second[..., :3] *= np.median((first[measured][:, :3] + 1) / (second[measured][:, :3] + 1), axis=0)
    changed = measured & (_is_unlike(first, second) | _is_unlike(second, first))
    return bool(ndimage.binary_erosion(changed, np.ones((2, 2))).any())


def _thumbnail(frame: Keyframe, camera: Camera) -> np.ndarray:
    """(H, W, 4) red, green, blue and depth, as a small `camera` in the frame's place would see them."""
    averaged = np.asarray(Image.fromarray(frame.colour).reduce(max(round(frame.camera.fx / camera.fx), 1)))
    averaged_camera = frame.camera.resized(averaged.shape[1], averaged.shape[0])
    colour = sample(averaged, *averaged_camera.pixels(*camera.rays()))
    depth = sample(frame.depth, *frame.camera.pixels(*camera.rays()))
    return np.dstack([colour, depth]).astype(np.float32)


def _is_unlike(thumbnail: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pixels whose values lie outside all that `other` has around them, so that a shifted edge does not count."""
    margin = np.full_like(thumbnail, _COLOUR_CHANGE)
    margin[..., 3] = _DEPTH_CHANGE * thumbnail[..., 3]
    low, high = ndimage.minimum_filter(other, (3, 3, 1)), ndimage.maximum_filter(other, (3, 3, 1))
    return ((thumbnail < low - margin) | (thumbnail > high + margin)).any(axis=2)


def _within(first: np.ndarray, second: np.ndarray, limits: tuple[float, float]) -> bool:
    distance, angle = separation(first, second)
    return distance < limits[0] and angle < limits[1]
