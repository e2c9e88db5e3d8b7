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
from PIL import Image

from vl3d_ros import InputError
from vl3d_training.synth.library import Library, Model
from vl3d_training.synth.surface import DENSITY, Surface
from vl3d_training.synth.textures import SIDE, Textures, material_named

MESH_SUFFIXES = {".obj", ".ply", ".stl", ".glb", ".off"}
LARGEST_M = 3.2
SPACING = 1.1 / DENSITY**0.5
Y_UP_FACING_Z = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])


def read_library(source: Path) -> Library:
    """The shapes of a folder of .sh3f catalogues, or of one with a subfolder of meshes for each class."""
    catalogues = sorted(source.glob("*.sh3f"))
    files = sorted(path for path in source.glob("*/*") if path.suffix.lower() in MESH_SUFFIXES)
    if not catalogues and not files:
        raise InputError(f"{source} holds neither .sh3f catalogues nor meshes in a subfolder for each class")
    models = [model for catalogue in catalogues for model in _catalogue_models(catalogue)]
    photographs = dict(photograph for catalogue in catalogues for photograph in _catalogue_photographs(catalogue))
    images = np.array([*photographs.values()], np.uint8).reshape(-1, SIDE, SIDE, 3)
    textures = Textures(images, np.array([material_named(name) for name in photographs], str))
    return Library([*models, *map(_own_model, files)], textures)


def _catalogue_photographs(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    with zipfile.ZipFile(path) as archive:
        for member in (name for name in archive.namelist() if name.lower().endswith(".jpg")):
            with Image.open(archive.open(member)) as image:
                yield PurePosixPath(member).stem.replace("_", " "), _swatch(image)


def _swatch(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("RGB").resize((SIDE, SIDE)))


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
    corners = triangles.reshape(-1, 3)
    triangles = ((triangles - corners.min(0)) / (np.ptp(corners, axis=0) + 1e-9) - (0.5, 0.5, 0)) * size
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    faces = rng.choice(len(areas), int(min(areas.sum() * 3 * DENSITY + 300, 150_000)), p=areas / areas.sum())
    weights, colours, first = rng.dirichlet((1, 1, 1), len(faces)), np.zeros((len(faces), 3)), 0
    for part in parts:
        own = (faces >= first) & (faces < first + len(part.faces))
        colours[own] = _colours(part, part.faces[faces[own] - first], weights[own]) / 255
        first += len(part.faces)
    xyz = np.einsum("nc,ncd->nd", weights, triangles[faces])
    surface = _outside(Surface(xyz, normals[faces] / areas[faces, None], colours))
    return surface[np.unique(_cell_keys(surface.xyz), return_index=True)[1]]


def _colours(part: Any, corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The colour at each point, given by (N, 3) vertex indices and their barycentric weights."""
    material = getattr(part.visual, "material", None)
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    if image is None or min(image.size) <= 2 or part.visual.uv is None:
        return np.asarray((material or part.visual).main_color[:3])
    u, v = np.floor(np.einsum("nc,ncd->dn", weights, part.visual.uv[corners]) * SIDE).astype(int) % SIDE
    return _swatch(image)[SIDE - 1 - v, u]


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
