"""Draw a cloud with boxes in it, as a picture that needs no GPU or display."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from vl3d_ros import files
from vl3d_ros.errors import InputError
from vl3d_ros.geometry.box import EDGES
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.cutaway import towards_camera
from vl3d_ros.geometry.display import DisplayCloud
from vl3d_ros.results import Candidate

if TYPE_CHECKING:
    from vl3d_ros.geometry.room_frame import RoomFrame

WIDTH, HEIGHT, MARGIN, PHOTO_SIDE = 1200, 860, 30, 220
MOST_POINTS = 400_000
MATCH, RUNNER_UP, BACKGROUND = (0, 150, 60), (215, 120, 0), (226, 229, 234)
_REACH, _REACH_PER_METRE = 1.6, 4.0  # Metres shown around a target, and further ones for each metre of its size.
_SMALL_BOX = 90  # Pixels. Bold lines would cover what is in a smaller one.
_OVERSAMPLING = 2
_SHADE_STEP, _SHADE = 0.25, 0.9  # Metres of depth at which an edge is darkest, and how dark that is.


def render(
    cloud: Cloud,
    boxes: Sequence[Candidate],
    title: str,
    highlighted: int = 1,
    frame: RoomFrame | None = None,
    photograph: bytes | None = None,
) -> Image.Image:
    """A view into the room. The first `highlighted` boxes are green and in plain view, and the rest are orange.

    A `photograph` of the first box, as a JPEG file, is set in a corner.
    """
    shown = DisplayCloud(cloud, np.eye(3) if frame is None else frame.upright * frame.scale, MOST_POINTS)
    corners = shown.corners([candidate.box for candidate in boxes])
    targets = corners[:highlighted]
    azimuth = shown.cutaway.best_azimuth(targets)
    kept = shown.cutaway.kept(azimuth, targets)
    right, towards = np.array([-math.sin(azimuth), math.cos(azimuth), 0]), towards_camera(azimuth)
    camera = np.stack([right, np.cross(right, towards), -towards])  # Right, down and ahead.

    caption = textwrap.wrap(title, 80, max_lines=3)
    header = 32 * len(caption) + 16
    low, high = _bounds_to_frame(shown.xyz[kept], targets, camera)
    scale = ((WIDTH - 2 * MARGIN, HEIGHT - header - 2 * MARGIN) / np.maximum(high - low, 0.5)).min()
    offset = (WIDTH / 2, (HEIGHT + header) / 2) - (low + high) / 2 * scale
    seen = shown.xyz[kept] @ camera.T
    image = _splat(seen[:, :2] * scale + offset, seen[:, 2], shown.rgb[kept], shown.spacing * scale)

    pen = ImageDraw.Draw(image)
    for rank in reversed(range(len(boxes))):
        _draw_box(pen, corners[rank] @ camera[:2].T * scale + offset, boxes[rank], rank < highlighted)
    pen.rectangle((0, 0, WIDTH, header + 8), "white")
    pen.multiline_text((MARGIN, 12), "\n".join(caption), "black", ImageFont.load_default(26))
    if photograph and len(targets):
        _inset(image, photograph, targets[0].mean(0) @ camera[:2].T * scale + offset)
    return image


def save(image: Image.Image, path: Path) -> None:
    try:
        with files.new_file(path) as draft:
            image.save(draft)
    except ValueError as error:
        raise InputError(f"cannot save the picture {path}: {error}") from None


def _bounds_to_frame(xyz: np.ndarray, targets: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """(2, 2), in the picture's plane: of the targets and what is around them, or else of the whole cloud."""
    near = np.zeros(len(xyz), bool)
    for corners in targets:
        reach = _REACH + _REACH_PER_METRE * np.linalg.norm(corners[-1] - corners[0])
        near |= np.linalg.norm(xyz - corners.mean(0), axis=1) < reach
    context = xyz[near] if near.any() else xyz
    bounds = np.quantile(context @ camera[:2].T, (0.001, 0.999), axis=0) if len(context) else np.zeros((1, 2))
    framed = np.vstack([bounds, targets.reshape(-1, 3) @ camera[:2].T])
    return np.array([framed.min(0), framed.max(0)])


def _splat(pixels: np.ndarray, depth: np.ndarray, colours: np.ndarray, diameter: float) -> Image.Image:
    """Discs, darkened where they lie behind an edge, so that shapes show without lighting."""
    radius = float(np.clip(diameter * _OVERSAMPLING / 2, 1.5, 24))
    pad = math.ceil(radius)
    width, height = WIDTH * _OVERSAMPLING + 4 * pad, HEIGHT * _OVERSAMPLING + 4 * pad
    pixels = pixels * _OVERSAMPLING + 2 * pad
    inside = ((pixels >= pad) & (pixels < (width - pad, height - pad))).all(1)
    far_to_near = np.flatnonzero(inside)[np.argsort(-depth[inside])]
    column, row = pixels[far_to_near].astype(int).T

    # Each pixel gets the number of the nearest point whose disc covers it.
    centres = np.full((height, width), -1, np.int32)
    centres[row, column] = np.arange(len(far_to_near))
    row, column = np.nonzero(centres >= 0)
    number, nearest = centres[row, column], np.full(height * width, -1, np.int32)
    for down, across in np.argwhere(np.ones((2 * pad + 1, 2 * pad + 1))) - pad:
        if math.hypot(down, across) <= radius:
            at = (row + down) * width + column + across
            nearest[at] = np.maximum(nearest[at], number)
    nearest = nearest.reshape(height, width)[2 * pad : -2 * pad, 2 * pad : -2 * pad]

    distance = np.append(depth[far_to_near], depth.max(initial=0)).astype(np.float32)[nearest]
    around = [np.roll(distance, shift, axis) for shift in (-pad, pad) for axis in (0, 1)]
    behind = (distance - np.mean(around, axis=0)).clip(0, _SHADE_STEP) * (nearest >= 0)
    palette = np.vstack([colours[far_to_near], BACKGROUND]).astype(np.uint8)
    shaded = palette[nearest] * np.exp(-_SHADE / _SHADE_STEP * behind)[..., None]
    return Image.fromarray(shaded.astype(np.uint8)).reduce(_OVERSAMPLING)


def _draw_box(pen: ImageDraw.ImageDraw, corners: np.ndarray, candidate: Candidate, is_match: bool) -> None:
    colour = MATCH if is_match else RUNNER_UP
    is_bold = is_match and np.ptp(corners, axis=0).max() > _SMALL_BOX
    for fill, line_width in (("white", 5), (colour, 3)) if is_bold else ((colour, 2),):
        for start, end in EDGES:
            pen.line([*corners[start], *corners[end]], fill, line_width)
    label, font = f"{candidate.label} {candidate.score:.2f}", ImageFont.load_default(22 if is_match else 15)
    anchor = corners[:, 0].mean(), corners[:, 1].min() - 10
    left, top, right, bottom = pen.textbbox(anchor, label, font, "md")
    pen.rounded_rectangle((left - 7, top - 5, right + 7, bottom + 5), 5, colour)
    pen.text(anchor, label, "white", font, "md")


def _inset(image: Image.Image, photograph: bytes, target: np.ndarray) -> None:
    """In the lower corner that is farther from the target."""
    photo = ImageOps.contain(Image.open(io.BytesIO(photograph)), (PHOTO_SIDE, PHOTO_SIDE))
    card = ImageOps.expand(photo, (4, 4, 4, 30), MATCH)
    ImageDraw.Draw(card).text((10, card.height - 25), "photograph", "white", ImageFont.load_default(17))
    left = MARGIN if target[0] > WIDTH / 2 else WIDTH - MARGIN - card.width
    image.paste(card, (left, HEIGHT - MARGIN - card.height))
