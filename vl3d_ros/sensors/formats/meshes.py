"""OBJ, glTF, STL and other meshes, as their vertices and as points spread over their large faces."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud, check_point_count

if TYPE_CHECKING:
    import trimesh

SPACING = 0.03  # Between points on a large face, in metres.
FEWEST_SAMPLES, MOST_SAMPLES = 100_000, 1_000_000  # For the whole surface, so that any unit works.
_GREY = 0.6  # For an unpainted part of a painted scene.


def read_mesh(path: Path) -> Cloud:
    import trimesh

    is_gltf = path.suffix.lower() in (".glb", ".gltf")
    scene = trimesh.load_scene(path, process=False)
    placed = [(pose, scene.geometry[name]) for pose, name in map(scene.graph.get, scene.graph.nodes_geometry)]
    placed = [(pose, part) for pose, part in placed if isinstance(part, trimesh.Trimesh | trimesh.PointCloud)]
    check_point_count(sum(len(part.vertices) for _, part in placed))
    if not any(part.vertices.any() for _, part in placed):
        raise InputError("it has no geometry that can be read; if it is compressed with Draco, export it without")
    vertices = [trimesh.transform_points(part.vertices, pose) for pose, part in placed]
    faces = [part.faces if isinstance(part, trimesh.Trimesh) else np.empty((0, 3), int) for _, part in placed]
    areas = [np.nan_to_num(trimesh.triangles.area(v[f])) for v, f in zip(vertices, faces, strict=True)]
    total = sum(area.sum() for area in areas) or 1.0
    density = np.clip(total / SPACING**2, FEWEST_SAMPLES, MOST_SAMPLES) / total

    rng, points, colours = np.random.default_rng(0), [], []
    for (_, part), xyz, corners, area in zip(placed, vertices, faces, areas, strict=True):
        spots = _Spots(corners, area * density, rng)
        points.append(spots.spread(xyz))
        colours.append(_colours(part, spots, is_gltf))
    painted = [np.full(p.shape, _GREY) if c is None else c for p, c in zip(points, colours, strict=True)]
    rgb = np.vstack(painted) if any(colour is not None for colour in colours) else None
    return Cloud(np.vstack(points), rgb, "y" if is_gltf else "z")


class _Spots:
    """Random places on the (F, 3) `faces`, `wanted` (F,) of them on each. A scan's small faces get none."""

    def __init__(self, faces: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> None:
        self.faces = faces
        counts = np.where(wanted < 2, 0, wanted + rng.random(len(faces))).astype(int)
        self.face = np.repeat(np.arange(len(faces)), counts)
        self.weights = rng.dirichlet((1, 1, 1), len(self.face))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The (V, C) values of the vertices, followed by their blend at each place."""
        return np.vstack([values, np.einsum("nk,nkc->nc", self.weights, values[self.faces[self.face]])])


def _colours(part: trimesh.Trimesh | trimesh.PointCloud, spots: _Spots, is_gltf: bool) -> np.ndarray | None:
    """sRGB from 0 to 1 for each vertex and place. In glTF, only textures are sRGB: all other colour is linear."""
    from trimesh.visual import TextureVisuals
    from trimesh.visual.color import to_float, uv_to_color

    visual = part.visual
    if not isinstance(visual, TextureVisuals):
        if visual is None or visual.kind is None or len(visual.vertex_colors) != len(part.vertices):
            return None
        rgb = spots.spread(to_float(visual.vertex_colors)[:, :3])
        if visual.kind == "face":
            rgb[len(part.vertices) :] = to_float(visual.face_colors)[spots.face, :3]
        return _to_srgb(rgb) if is_gltf else rgb

    image = getattr(visual.material, "baseColorTexture" if is_gltf else "image", None)
    rgb = np.ones((len(part.vertices) + len(spots.face), 3))
    # trimesh puts an image of 2 x 2 pixels in place of one that is missing.
    textured = image is not None and visual.uv is not None and (is_gltf or image.size != (2, 2))
    if textured:
        texels = np.asarray(uv_to_color(spots.spread(visual.uv), image))
        rgb = to_float(texels)[:, :3]
    if not is_gltf:
        return rgb if textured else rgb * to_float(visual.material.main_color)[:3]
    linear = _to_linear(rgb)
    if (factor := getattr(visual.material, "baseColorFactor", None)) is not None:
        linear *= to_float(factor)[:3]
    if "color" in visual.vertex_attributes:
        linear *= spots.spread(to_float(visual.vertex_attributes["color"])[:, :3])
    return _to_srgb(linear)


def _to_srgb(linear: np.ndarray) -> np.ndarray:
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear.clip(0) ** (1 / 2.4) - 0.055)


def _to_linear(srgb: np.ndarray) -> np.ndarray:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
