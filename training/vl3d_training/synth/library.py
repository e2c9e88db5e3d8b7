"""The shapes that rooms are furnished with: parametric ones, and any that were sampled from meshes."""

from __future__ import annotations

import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vl3d_ros import InputError, files
from vl3d_training.kinds import KINDS
from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes import BUILDERS
from vl3d_training.synth.surface import Surface, Workshop, ripple
from vl3d_training.synth.textures import Textures

FORMAT_VERSION = 1
# Their models keep their colours; the rest are often repainted, so that colour does not give a model away.
TRUE_COLOURED = {
    "plant",
    "toilet",
    "sink",
    "bathtub",
    "tv",
    "monitor",
    "person",
    "washing machine",
    "stove",
    "radiator",
}
UPHOLSTERED = {"sofa", "armchair", "chair", "ottoman", "bed", "curtain", "towel", "clothes", "backpack", "bag"}
GRAINED = {"table", "desk", "coffee table", "nightstand", "cabinet", "dresser", "wardrobe", "shelf", "bench", "stool"}
TEXTURED = {
    **dict.fromkeys(UPHOLSTERED | {"pillow", "blanket", "rug"}, "cloth"),
    **dict.fromkeys(GRAINED, "wood"),
    **dict.fromkeys(("picture", "box", "book"), "print"),
}


@dataclass(frozen=True, eq=False)
class Model:
    """One object. `shape` is its class, optionally followed by the place that it is made for, as in "lamp/top"."""

    shape: str
    name: str
    credit: str
    surface: Surface
    outline: str | None = None

    @property
    def kind(self) -> str:
        return self.shape.split("/")[0]

    @property
    def size(self) -> np.ndarray:
        return np.diff(self.surface.bounds(), axis=0)[0]


def stand(surface: Surface) -> Surface:
    """The surface centred on the origin, with its lowest point at z = 0."""
    low, high = surface.bounds()
    return replace(surface, xyz=surface.xyz - np.append((low[:2] + high[:2]) / 2, low[2]))


def finish_model(shape: str, workshop: Workshop) -> Model:
    return Model(shape, workshop.name or shape.split("/")[0], "", stand(workshop.finish()), workshop.shape)


class Library:
    def __init__(self, models: Sequence[Model] = (), textures: Textures | None = None) -> None:
        self.models, self.textures = tuple(models), textures or Textures()
        self._by_shape: dict[str, list[Model]] = defaultdict(list)
        for model in models:
            known = model.shape in BUILDERS or model.kind not in BUILDERS
            self._by_shape[model.shape if known else model.kind].append(model)
        self.own_shapes = sorted({model.shape for model in models if model.kind not in KINDS})

    def make(self, rng: np.random.Generator, shape: str) -> Model:
        """A random example. The more meshes a shape has, the likelier it is to be one of them."""
        meshes = self._by_shape.get(shape, [])
        if shape in BUILDERS and rng.random() >= min(0.6, 0.12 + 0.04 * len(meshes)) * bool(meshes):
            workshop = Workshop(rng)
            BUILDERS[shape](workshop)
            model = finish_model(shape, workshop)
        else:
            model = self._vary(rng, meshes[rng.integers(len(meshes))])
        if model.kind in TEXTURED and rng.random() < (0.7 if model.kind in ("picture", "rug") else 0.35):
            return replace(model, surface=self.textures.cover(rng, model.surface, TEXTURED[model.kind]))
        return model

    @staticmethod
    def _vary(rng: np.random.Generator, model: Model) -> Model:
        surface = model.surface
        mirror = np.array([rng.choice((-1, 1)), 1, 1], np.float32)
        xyz = surface.xyz * mirror * rng.uniform((0.85, 0.88, 0.9), (1.15, 1.12, 1.1)).astype(np.float32)
        if model.kind in UPHOLSTERED - {"chair"}:
            xyz = xyz + rng.uniform(0, 0.015) * ripple(rng, xyz, 0.5, 3)
        rgb = surface.rgb
        if model.kind not in TRUE_COLOURED and rng.random() < (0.25 if model.kind == "object" else 0.75):
            main = np.abs(rgb - np.median(rgb, axis=0)).sum(1, keepdims=True) < 0.3
            rgb = np.where(main, paint(rng, "fabric" if model.kind in UPHOLSTERED else "furniture"), rgb)
        return replace(model, surface=stand(Surface(xyz, surface.normal * mirror, rgb)))

    def save(self, path: Path) -> None:
        joined = Surface.join([model.surface for model in self.models])
        with files.new_file(path) as draft, draft.open("wb") as file:
            np.savez_compressed(
                file,
                format_version=FORMAT_VERSION,
                labels=np.array([(model.shape, model.name, model.credit) for model in self.models]),
                counts=[len(model.surface) for model in self.models],
                xyz=np.rint(joined.xyz * 500).astype(np.int16).T,
                normal=np.rint(joined.normal * 15).astype(np.int8).T,
                rgb=np.rint(joined.rgb * 255).astype(np.uint8).T,
                textures=self.textures.images,
                materials=self.textures.materials,
            )

    @staticmethod
    def load(path: Path) -> Library:
        try:
            with np.load(path) as stored:
                if stored["format_version"] != FORMAT_VERSION:
                    raise ValueError(f"it has format version {stored['format_version']}, not {FORMAT_VERSION}")
                ends, labels = np.cumsum(stored["counts"])[:-1], stored["labels"].tolist()
                scales = {"xyz": 500, "normal": 15, "rgb": 255}
                columns = [np.split(stored[name].T.astype(np.float32) / scale, ends) for name, scale in scales.items()]
                textures = Textures(stored["textures"], stored["materials"])
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"cannot read the shape library {path}: {error}") from None
        surfaces = [Surface(*arrays) for arrays in zip(*columns, strict=True)]
        return Library([Model(a, b, c, surface) for (a, b, c), surface in zip(labels, surfaces, strict=True)], textures)
