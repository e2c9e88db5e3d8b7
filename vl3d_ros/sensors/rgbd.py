"""Depth and colour on one undistorted pinhole, from a camera's images or from its cloud."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import cKDTree

from vl3d_ros.sensors.camera import Camera, rays_to
from vl3d_ros.sensors.lens import Lens

MAX_WIDTH = 1280
_FEWEST_POINTS = 500
_LATTICE_SAMPLE = 2000
_MOST_PIXELS_A_POINT = 10  # A sparser cloud makes no photograph.


@dataclass(frozen=True, eq=False)
class RgbdImage:
    """`depth` is (H, W) float32 metres with 0 for none, and `colour` is (H, W, 3) uint8."""

    camera: Camera
    depth: np.ndarray
    colour: np.ndarray


def register(
    depth: np.ndarray, depth_camera: Camera, colour: np.ndarray, lens: Lens, colour_from_depth: np.ndarray | None = None
) -> RgbdImage:
    """The colour camera's view. `colour_from_depth` is the transform between the two, if they are not in one place."""
    height, width = colour.shape[:2]
    if (shrink := math.ceil(max(width, height) / MAX_WIDTH)) > 1:
        colour = np.asarray(Image.fromarray(colour).resize((width // shrink, height // shrink), Image.Resampling.BOX))
        lens = Lens(lens.camera.resized(width // shrink, height // shrink), lens.coefficients, lens.fisheye)
    camera = lens.camera
    if colour_from_depth is not None:
        xyz = depth_camera.unproject(depth).transformed(colour_from_depth).xyz
        # Pixels a little wider than the depth camera's own leave no gaps between the points.
        scale = min(0.9 * depth_camera.fx / camera.fx, 1.0)
        depth_camera = camera.resized(math.ceil(camera.width * scale), math.ceil(camera.height * scale))
        depth = _nearest_depth(xyz, depth_camera)
    return RgbdImage(camera, Lens(depth_camera).as_seen_by(camera, depth), lens.as_seen_by(camera, colour))


def from_points(xyz: np.ndarray, rgb: np.ndarray) -> RgbdImage | None:
    """The image that a cloud was made from, or None if no camera made it.

    Both arrays are (H, W, 3), with one row if the cloud is not organised. Points have optical axes; a miss is NaN.
    """
    valid = xyz[..., 2] > 0
    if np.count_nonzero(valid) < _FEWEST_POINTS:
        return None
    if camera := _camera_of_grid(xyz, valid):
        return register(np.where(valid, xyz[..., 2], 0).astype(np.float32), camera, rgb, Lens(camera))
    xyz, rgb = xyz[valid], rgb[valid]
    if (camera := _camera_of_list(xyz)) is None:
        return None
    pixels, inside = camera.pixels(*rays_to(xyz))
    colour = np.zeros((camera.height * camera.width, 3), np.uint8)
    colour[pixels[inside]] = rgb[inside]
    depth = _nearest_depth(xyz, camera)
    # Black holes would look like objects, so a pixel without a point takes the colour of the nearest with one.
    row, column = ndimage.distance_transform_edt(depth == 0, return_distances=False, return_indices=True)
    return register(depth, camera, colour.take(row * camera.width + column, axis=0), Lens(camera))


def _nearest_depth(xyz: np.ndarray, camera: Camera) -> np.ndarray:
    pixels, inside = camera.pixels(*rays_to(xyz))
    depth = np.full(camera.height * camera.width, np.inf, np.float32)
    np.minimum.at(depth, pixels[inside], xyz[:, 2][inside].astype(np.float32))
    depth[np.isinf(depth)] = 0
    return depth.reshape(camera.height, camera.width)


def _camera_of_grid(xyz: np.ndarray, valid: np.ndarray) -> Camera | None:
    """In an organised cloud, a point's column is a straight line in x / z, and its row is one in y / z."""
    rows, columns = (index[:: len(index) // _LATTICE_SAMPLE + 1] for index in np.nonzero(valid))
    lines = []
    for ray, pixel in zip(rays_to(xyz[rows, columns]), (columns, rows), strict=True):
        if np.ptp(pixel) < 2 or np.ptp(ray) < 1e-3:
            return None
        focal, centre = np.polyfit(ray.astype(float), pixel, 1).tolist()
        if focal <= 0 or np.percentile(np.abs(ray * focal + centre - pixel), 90) > 1:
            return None
        lines.append((focal, centre))
    (fx, cx), (fy, cy) = lines
    if not 0.7 < fx / fy < 1.4:  # A lidar's rings lie far apart.
        return None
    return Camera(valid.shape[1], valid.shape[0], fx, fy, cx, cy)


def _camera_of_list(xyz: np.ndarray) -> Camera | None:
    """The rays of a camera's points lie on a square lattice, whose pitch is one over the focal length."""
    right, down = rays_to(xyz)
    middle = len(xyz) // 2
    distance = np.maximum(np.abs(right - right[middle]), np.abs(down - down[middle]))
    chosen = np.argpartition(distance, min(_LATTICE_SAMPLE, len(xyz) - 1))[:_LATTICE_SAMPLE]
    patch = np.stack([right[chosen], down[chosen]], axis=1).astype(float)
    gaps, neighbours = (values[:, 1:] for values in cKDTree(patch).query(patch, 5))
    pitch = np.median(gaps)
    adjacent = np.abs(gaps - pitch) < 0.3 * pitch
    steps = np.abs(patch[neighbours] - patch[:, None])[adjacent]
    sideways = steps[:, 0] > steps[:, 1]
    if adjacent.mean() < 0.7 or not 0.3 < sideways.mean() < 0.7:
        return None
    fx, fy = 1 / float(steps[sideways, 0].mean()), 1 / float(steps[~sideways, 1].mean())
    width, height = round(float(np.ptp(right)) * fx) + 1, round(float(np.ptp(down)) * fy) + 1
    if width * height > _MOST_PIXELS_A_POINT * len(xyz):
        return None
    return Camera(width, height, fx, fy, -float(right.min()) * fx, -float(down.min()) * fy)
