"""Colour and depth images of triangle meshes, by ray casting with Embree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.ndimage import uniform_filter

from vl3d_ros.errors import needs_extra
from vl3d_ros.sensors.camera import Camera

with needs_extra("render", "Rendering a room"):
    from embreex.mesh_construction import TriangleMesh
    from embreex.rtcore_scene import EmbreeScene

TEXTURE_SIDE = 128
NOTHING = -1
# Light from above and from two sides, so that each face of a box has a shade of its own.
_AMBIENT = 0.62
_LIGHTS = np.array([(0.16, 0.09, 0.34), (-0.1, -0.2, 0.06)], np.float32)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles: `xyz`, `normal` and `rgb` (0 to 1) are (3 T, 3), with three rows in a row for each.

    A `texture` (TEXTURE_SIDE, TEXTURE_SIDE, 3) multiplies the colour. It repeats where `uv` (3 T, 2) leaves 0 to 1.
    """

    xyz: np.ndarray
    normal: np.ndarray
    rgb: np.ndarray
    texture: np.ndarray | None = None
    uv: np.ndarray | None = None

    def transformed(self, transform: np.ndarray) -> Mesh:
        rotation = transform[:3, :3]
        return replace(self, xyz=self.xyz @ rotation.T + transform[:3, 3], normal=self.normal @ rotation.T)


@dataclass(frozen=True, eq=False)
class Rendering:
    """`colour` (H, W, 3) is uint8. `depth` is exact, in metres along the optical axis, and 0 where nothing is hit.

    `mesh` is the index of the mesh that each pixel shows, or NOTHING.
    """

    colour: np.ndarray
    depth: np.ndarray
    mesh: np.ndarray


class Renderer:
    """Meshes in a z-up world. The first move of a mesh rebuilds the whole scene, and later ones only what has moved."""

    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self._meshes = list(meshes)
        self._moved: dict[int, Mesh | None] = {}
        self._still_layer: _Layer | None = None
        self._moved_layer: _Layer | None = None

    def move(self, index: int, transform: np.ndarray | None) -> None:
        """Put a mesh at a (4, 4) `transform` of where it began. None takes it out of the scene."""
        if index not in self._moved:
            self._still_layer = None
        self._moved[index] = None if transform is None else self._meshes[index].transformed(transform)
        self._moved_layer = None

    def render(self, camera: Camera, pose: np.ndarray) -> Rendering:
        """The view from an optical frame at the (4, 4) `pose`."""
        directions = _rays(camera) @ pose[:3, :3].T.astype(np.float32)
        origins = np.tile(pose[:3, 3].astype(np.float32), (len(directions), 1))
        depth = np.full(len(directions), np.inf, np.float32)
        mesh = np.full(len(directions), NOTHING, np.int32)
        colour = np.zeros((3, len(directions)), np.float32)
        for layer in self._layers():
            layer.draw(origins, directions, colour, depth, mesh)
        depth[mesh == NOTHING] = 0
        shape = (camera.height, camera.width)
        shaded = colour.reshape(3, *shape) * _occlusion(depth.reshape(shape))
        image = np.stack((shaded.clip(0, 1) * 255).astype(np.uint8), axis=-1)
        return Rendering(image, depth.reshape(shape), mesh.reshape(shape))

    def _layers(self) -> list[_Layer]:
        still = {index: mesh for index, mesh in enumerate(self._meshes) if index not in self._moved}
        moved = {index: mesh for index, mesh in self._moved.items() if mesh is not None}
        if still and self._still_layer is None:
            self._still_layer = _Layer(still)
        if moved and self._moved_layer is None:
            self._moved_layer = _Layer(moved)
        return [layer for layer in (self._still_layer, self._moved_layer) if layer]


class _Layer:
    """Some meshes as one Embree scene, with the light worked out once at each corner."""

    def __init__(self, meshes: dict[int, Mesh]) -> None:
        counts = [len(mesh.xyz) // 3 for mesh in meshes.values()]
        self._mesh_of_triangle = np.repeat(list(meshes), counts).astype(np.int32)
        self._texture_of_triangle = np.repeat(np.arange(len(meshes), dtype=np.int32), counts)
        plain = np.ones((TEXTURE_SIDE, TEXTURE_SIDE, 3))
        textures = [plain if mesh.texture is None else mesh.texture for mesh in meshes.values()]
        self._texels = np.stack(textures, dtype=np.float32).reshape(-1, 3).T.copy()
        # (5, 3, T): red, green, blue, u and v at each corner of each triangle.
        values = np.concatenate([_corner_values(mesh) for mesh in meshes.values()], dtype=np.float32)
        self._values = values.reshape(-1, 3, 5).T.copy()
        self._scene = EmbreeScene()
        xyz = np.concatenate([mesh.xyz for mesh in meshes.values()], dtype=np.float32)
        TriangleMesh(self._scene, xyz, np.arange(len(xyz), dtype=np.int32).reshape(-1, 3))

    def draw(
        self, origins: np.ndarray, directions: np.ndarray, colour: np.ndarray, depth: np.ndarray, mesh: np.ndarray
    ) -> None:
        """Fills in the pixels where this layer is nearer than `depth`."""
        hits = self._scene.run(origins, directions, output=1)
        pixels = np.flatnonzero((hits["geomID"] >= 0) & (hits["tfar"] < depth))
        triangles = hits["primID"][pixels].astype(np.intp)
        second, third = hits["u"][pixels], hits["v"][pixels]
        weights = (1 - second - third, second, third)
        *rgb, u, v = (
            sum(corner.take(triangles) * weight for corner, weight in zip(corners, weights, strict=True))
            for corners in self._values
        )
        column, row = (np.floor(value * TEXTURE_SIDE).astype(np.int32) & (TEXTURE_SIDE - 1) for value in (u, v))
        texels = ((self._texture_of_triangle[triangles] * TEXTURE_SIDE + row) * TEXTURE_SIDE + column).astype(np.intp)
        for channel in range(3):
            colour[channel, pixels] = rgb[channel] * self._texels[channel].take(texels)
        depth[pixels] = hits["tfar"][pixels]
        mesh[pixels] = self._mesh_of_triangle[triangles]


def _corner_values(mesh: Mesh) -> np.ndarray:
    light = _AMBIENT + (mesh.normal @ _LIGHTS.T).clip(0).sum(1, keepdims=True)
    uv = np.zeros((len(mesh.xyz), 2)) if mesh.uv is None else mesh.uv
    return np.hstack([mesh.rgb * light, uv])


@cache
def _rays(camera: Camera) -> np.ndarray:
    """(H W, 3), each with a z of one, so that the distance along a ray is the depth."""
    return camera.unproject(np.ones((camera.height, camera.width), np.float32)).xyz


def _occlusion(depth: np.ndarray) -> np.ndarray:
    """A cheap stand-in for soft shadows: a pixel that lies behind its surroundings is darker."""
    nearness = 1 / np.where(depth > 0, depth, np.float32(np.inf))  # Unlike depth, this is linear across a plane.
    around = uniform_filter(nearness, max(len(depth) // 32, 1) | 1, mode="nearest")
    return 1 - (1.2 * (around - nearness) * depth).clip(0, 0.12)
