"""Draw a cloud with boxes in it, as a picture that needs no GPU or display."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from vl3d_ros import files
from vl3d_ros.errors import InputError
from vl3d_ros.geometry.box import EDGES
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.results import Candidate

if TYPE_CHECKING:
    from vl3d_ros.geometry.room_frame import RoomFrame

WIDTH, HEIGHT, MARGIN = 1200, 860, 30
ELEVATION, AZIMUTH = math.radians(52), math.radians(25)
MOST_POINTS = 400_000
MATCH, RUNNER_UP = (0, 170, 60), (235, 140, 0)


def render(
    cloud: Cloud, boxes: Sequence[Candidate], title: str, highlighted: int = 1, frame: RoomFrame | None = None
) -> Image.Image:
    """A view from above with the ceiling cut away. The first `highlighted` boxes are green, and the rest orange."""
    cloud = cloud.select(slice(None, None, len(cloud) // MOST_POINTS + 1))
    upright = np.eye(3) if frame is None else frame.upright * frame.scale
    height = cloud.xyz @ upright[2]
    floor, top = np.quantile(height, (0.005, 0.995))
    below = height <= max([floor + 2.1, *((c.box.corners() @ upright[2]).max() for c in boxes[:highlighted])])
    cloud, height = cloud.select(below), height[below]
    turn = AZIMUTH + (boxes[0].box.yaw if boxes else 0)
    right, ahead = np.array([math.cos(turn), math.sin(turn), 0]), np.array([-math.sin(turn), math.cos(turn), 0])
    down = -ahead * math.sin(ELEVATION) - (0, 0, math.cos(ELEVATION))
    camera = np.stack([right, down, np.cross(right, down)]) @ upright
    seen = cloud.xyz @ camera.T
    low, high = np.quantile(seen[:, :2], (0.001, 0.999), axis=0)
    caption = textwrap.wrap(title, 90, max_lines=3)
    header = 28 * len(caption) + 10
    scale = ((WIDTH - 2 * MARGIN, HEIGHT - header - 2 * MARGIN) / np.maximum(high - low, 0.5)).min()
    offset = (WIDTH / 2, (HEIGHT + header) / 2) - (low + high) / 2 * scale
    rise = ((height - floor) / np.clip(top - floor, 0.5, 2.1)).clip(0, 1)[:, None]
    colours = (60, 75, 110) + rise * (170, 150, 90) if cloud.rgb is None else cloud.rgb
    image = _splat(seen[:, :2] * scale + offset, seen[:, 2], colours, int(np.clip(scale * 0.035, 2, 7)))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(17)
    for rank, candidate in reversed(list(enumerate(boxes))):
        corners = candidate.box.corners() @ camera[:2].T * scale + offset
        colour, stroke = (MATCH, 4) if rank < highlighted else (RUNNER_UP, 1)
        for start, end in EDGES:
            pen.line([*corners[start], *corners[end]], colour, stroke)
        x, y = corners[corners[:, 1].argmin()]
        label = f"{candidate.label} {candidate.score:.2f}"
        pen.text((x, y - 20), label, "white", font, stroke_width=2, stroke_fill=colour)
    pen.multiline_text((MARGIN, 12), "\n".join(caption), "black", ImageFont.load_default(22))
    return image


def draw(
    cloud: Cloud,
    boxes: Sequence[Candidate],
    title: str,
    path: Path,
    highlighted: int = 1,
    frame: RoomFrame | None = None,
) -> None:
    try:
        with files.new_file(path) as draft:
            render(cloud, boxes, title, highlighted, frame).save(draft)
    except ValueError as error:
        raise InputError(f"cannot save the picture {path}: {error}") from None


def _splat(pixels: np.ndarray, depth: np.ndarray, colours: np.ndarray, size: int) -> Image.Image:
    """Squares of `size` pixels, darkened where they lie behind an edge so that shapes show without lighting."""
    inside = ((pixels >= 0) & (pixels < (WIDTH - size, HEIGHT - size))).all(1)
    order = np.flatnonzero(inside)[np.argsort(-depth[inside])]
    column, row = pixels[order].astype(int).T
    nearest = np.full((HEIGHT, WIDTH), -1)
    for dy, dx in np.ndindex(size, size):
        np.maximum.at(nearest, (row + dy, column + dx), np.arange(len(order)))
    distance = np.append(depth[order], depth.max())[nearest]
    step = sum((distance - np.roll(distance, shift, axis)).clip(0, 0.3) for shift in (-2, 2) for axis in (0, 1))
    shaded = np.vstack([colours[order], (255, 255, 255)])[nearest] * np.exp(-1.2 * step * (nearest >= 0))[..., None]
    return Image.fromarray(shaded.astype(np.uint8))
