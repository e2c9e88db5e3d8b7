"""Depth and colour images of a cloud whose points are taken as small discs."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import minimum_filter
from scipy.spatial import cKDTree

from vl3d_ros import Cloud
from vl3d_ros.sensors.camera import Camera

CAMERA = Camera(320, 240, 170.0, 170.0, 159.5, 119.5)
_WIDTHS = (1, 3, 5, 9, 15, 25)  # Of the squares that discs are drawn as, in pixels.
_NOTHING = 2**50


class DepthCamera:
    """`seen` marks the points that some image has shown."""

    def __init__(self, cloud: Cloud, rng: np.random.Generator) -> None:
        self._xyz, self._rng = cloud.xyz, rng
        self._rgb = np.full(cloud.xyz.shape, 128, np.uint8) if cloud.rgb is None else cloud.rgb
        distances, neighbours = cKDTree(cloud.xyz).query(cloud.xyz, 9)
        patches = cloud.xyz[neighbours] - cloud.xyz[neighbours].mean(1, keepdims=True)
        self._normals = np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][:, :, 0]
        self._radii = (0.6 * distances[:, 4]).clip(0.012, 0.04)
        self._rays = CAMERA.unproject(np.ones((CAMERA.height, CAMERA.width), np.float32)).xyz
        self.seen = np.zeros(len(cloud), bool)

    def capture(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Millimetres and RGB, from an optical frame at `pose`."""
        rotation = pose[:3, :3].astype(np.float32)
        local = (self._xyz - pose[:3, 3].astype(np.float32)) @ rotation
        nearest = self._nearest_discs(local)
        pixels = np.flatnonzero(nearest < _NOTHING)
        disc = nearest[pixels] & 0xFFFFFF
        # The ray meets the disc's plane. A square is too wide for a slanted disc, so it may miss by a little.
        rays, centres, normals = self._rays[pixels], local[disc], self._normals[disc] @ rotation
        depth = (centres * normals).sum(1) / ((rays * normals).sum(1) + 1e-9)
        hit = np.linalg.norm(rays * depth[:, None] - centres, axis=1) < 2.5 * self._radii[disc]
        self.seen[disc[hit]] = True
        depth += self._rng.normal(0, 0.0005, len(depth)) * centres[:, 2] ** 2
        image, colour = np.zeros(len(nearest), np.uint16), np.zeros((len(nearest), 3), np.uint8)
        image[pixels[hit]], colour[pixels] = np.rint(depth[hit] * 1000), self._rgb[disc]
        return image.reshape(CAMERA.height, -1), colour.reshape(CAMERA.height, -1, 3)

    def _nearest_discs(self, local: np.ndarray) -> np.ndarray:
        """For each pixel, the nearest disc's depth in the high bits and its index in the low 24."""
        index = np.flatnonzero(local[:, 2] > 0.25)
        x, y, z = local[index].T
        column, row = np.rint(x / z * CAMERA.fx + CAMERA.cx), np.rint(y / z * CAMERA.fy + CAMERA.cy)
        inside = (column >= 0) & (column < CAMERA.width) & (row >= 0) & (row < CAMERA.height)
        pixel, keys = (row * CAMERA.width + column).astype(np.intp), (z * 1000).astype(np.int64) << 24 | index
        level = np.searchsorted(_WIDTHS[:-1], 2 * self._radii[index] * CAMERA.fx / z - 1)
        nearest = np.full((CAMERA.height, CAMERA.width), _NOTHING)
        for number in np.unique(level[inside]):
            layer, chosen = np.full(nearest.size, _NOTHING), inside & (level == number)
            np.minimum.at(layer, pixel[chosen], keys[chosen])
            nearest = np.minimum(nearest, minimum_filter(layer.reshape(nearest.shape), _WIDTHS[number]))
        return nearest.ravel()
