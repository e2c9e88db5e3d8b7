"""Turn mesh files into the point shapes of a library: Sweet Home 3D's catalogues, or a user's own folders."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import trimesh
import yaml

from vl3d_ros import InputError
from vl3d_training.synth.library import Model
from vl3d_training.synth.surface import DENSITY, Surface

MESH_SUFFIXES = {".obj", ".ply", ".stl", ".glb", ".off"}
LARGEST_M = 3.2
SPACING = 1.1 / DENSITY**0.5
Y_UP_FACING_Z = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])


def read_models(source: Path) -> Iterator[Model]:
    """The models of a folder of .sh3f catalogues, or of one with a subfolder of meshes for each class."""
    catalogues = sorted(source.glob("*.sh3f"))
    files = sorted(path for path in source.glob("*/*") if path.suffix.lower() in MESH_SUFFIXES)
    if not catalogues and not files:
        raise InputError(f"{source} holds neither .sh3f catalogues nor meshes in a subfolder for each class")
    for catalogue in catalogues:
        yield from _catalogue_models(catalogue)
    for path in files:
        yield _own_model(path)


def _own_model(path: Path) -> Model:
    try:
        parts: list[Any] = trimesh.load_scene(path).dump()
        size = np.ptp(np.concatenate([part.triangles.reshape(-1, 3) for part in parts]), axis=0)
    except Exception as error:  # trimesh's parsers raise whatever they trip over.
        raise InputError(f"cannot read a mesh from {path}: {error}") from None
    if not 0.03 < size.max() <= LARGEST_M:
        raise InputError(f"{path} measures {size.max():.3g}; meshes must be in metres, and {LARGEST_M} at most")
    turn = Y_UP_FACING_Z if path.suffix.lower() == ".glb" else np.eye(3)
    kind = path.parent.name.lower().replace("_", " ")
    place = "/top" if size.max() < 0.35 else ""
    return Model(kind + place, kind, path.name, _sample(parts, turn, np.abs(turn) @ size))


def _catalogue_models(path: Path) -> Iterator[Model]:
    listed = yaml.safe_load(Path(__file__).with_name("sweethome_names.yaml").read_bytes())
    shapes = {title: shape for shape, titles in listed.items() for title in titles}
    with zipfile.ZipFile(path) as archive:
        entries: dict[str, dict[str, str]] = {}
        text = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
        for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*?)\r?$", text, re.MULTILINE):
            entries.setdefault(number, {})[key] = value
        for entry in entries.values():
            size = np.array([float(entry[side]) for side in ("width", "depth", "height")]) / 100
            if (shape := shapes.get(entry["name"])) is None or size.max() > LARGEST_M:
                continue
            name = listed[shape][entry["name"]] if isinstance(listed[shape], dict) else shape.split("/")[0]
            if shape in ("lamp", "plant") and size[2] < 0.65:
                shape += "/top"
            member = PurePosixPath(entry["model"].lstrip("/"))
            beside = [n for n in archive.namelist() if PurePosixPath(n).parent == member.parent]
            files = {PurePosixPath(n).name: io.BytesIO(archive.read(n)) for n in beside}
            scene = trimesh.load_scene(files[member.name], "obj", trimesh.resolvers.ZipResolver(files), process=False)
            turn = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
            credit = f"{entry['name']} by {entry.get('creator', 'eTeks')} ({path.stem})"
            yield Model(shape, name, credit, _sample(list(scene.geometry.values()), Y_UP_FACING_Z @ turn, size))


def _sample(parts: list[Any], turn: np.ndarray, size: np.ndarray) -> Surface:
    """Even points on the outside of a mesh, turned upright and scaled to `size`."""
    rng = np.random.default_rng(0)
    parts = [part for part in parts if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    triangles = np.concatenate([part.vertices[part.faces] for part in parts]) @ turn.T
    colours = np.concatenate([np.tile(_mean_colour(part), (len(part.faces), 1)) for part in parts])
    corners = triangles.reshape(-1, 3)
    triangles = ((triangles - corners.min(0)) / (np.ptp(corners, axis=0) + 1e-9) - (0.5, 0.5, 0)) * size
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    faces = rng.choice(len(areas), int(min(areas.sum() * 3 * DENSITY + 300, 150_000)), p=areas / areas.sum())
    xyz = np.einsum("nc,ncd->nd", rng.dirichlet((1, 1, 1), len(faces)), triangles[faces])
    surface = _outside(Surface(xyz, normals[faces] / areas[faces, None], colours[faces]))
    return surface[np.unique(_cell_keys(surface.xyz), return_index=True)[1]]


def _mean_colour(part: Any) -> np.ndarray:
    material = getattr(part.visual, "material", None)
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    if image is not None and min(image.size) > 2:
        return np.asarray(image.convert("RGB").resize((8, 8))).mean((0, 1)) / 255
    return np.asarray((material or part.visual).main_color[:3]) / 255


def _cell_keys(points: np.ndarray) -> np.ndarray:
    return (np.floor(points / SPACING).astype(np.int64) + 256) @ 512 ** np.arange(points.shape[1])


def _outside(surface: Surface) -> Surface:
    """Drop what cannot be seen from any side, and point the normals outwards, as meshes are often wound wrongly."""
    seen_front, seen_back = np.zeros((2, len(surface)), bool)
    for view in np.array([v for v in product((-1, 0, 1), repeat=3) if any(v)], float):
        basis = np.linalg.svd(view[None])[2]
        view /= np.linalg.norm(view)
        pixel, height = _cell_keys(surface.xyz @ basis[1:].T), surface.xyz @ view
        top = np.full(512**2, -np.inf)
        np.maximum.at(top, pixel, height)
        visible, facing = height > top[pixel] - 1.3 * SPACING, surface.normal @ view
        seen_front |= visible & (facing > 0.2)
        seen_back |= visible & (facing < -0.2)
    sign = seen_front.astype(float) - seen_back
    return Surface(surface.xyz, surface.normal * sign[:, None], surface.rgb)[seen_front | seen_back]
