"""Evenly spaced photographs of a scan: from a folder of images, ScanNet's .sens or 3RScan's sequence.zip."""

from __future__ import annotations

import io
import re
import struct
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from PIL import Image, ImageOps

from vl3d_ros import InputError
from vl3d_training.datasets.files import reading

T = TypeVar("T")
_PHOTOGRAPH = re.compile(r"(?!\.|.*(depth|label|instance|mesh\.refined)).*\.(jpe?g|png)", re.IGNORECASE)
# After the sensor's name: four matrices, the two compressions, four image sizes, the depth scale, the frame count.
_SENS_HEADER = struct.Struct("<256x2i4IfQ")
# A pose and two time stamps, then the sizes of the colour and depth images that follow.
_SENS_FRAME = struct.Struct("<80x2Q")


@dataclass(frozen=True)
class View:
    """An image file, the member `name` of a zip file, or the (offset, size) `span` of a .sens file."""

    scene: str
    name: str
    path: Path
    span: tuple[int, int] | None = None

    def image(self) -> Image.Image:
        with reading(self.path), self.path.open("rb") as stream:
            if self.path.suffix == ".zip":
                with zipfile.ZipFile(stream) as archive:
                    # 3RScan's tablet stored its frames on their side.
                    return Image.open(io.BytesIO(archive.read(self.name))).convert("RGB").rotate(-90, expand=True)
            offset, size = self.span or (0, -1)
            stream.seek(offset)
            return ImageOps.exif_transpose(Image.open(io.BytesIO(stream.read(size)))).convert("RGB")


def sample_views(folder: Path, count: int) -> list[View]:
    """Up to `count` views of the scan in `folder`, which gives the scene its name."""
    scene = folder.resolve().name
    with reading(folder):
        for images in (folder, folder / "color"):
            if images.is_dir() and (names := _photographs([path.name for path in images.iterdir()])):
                return [View(scene, name, images / name) for name in _evenly(names, count)]
        if (sequence := folder / "sequence.zip").exists():
            with zipfile.ZipFile(sequence) as archive:
                views = [View(scene, name, sequence) for name in _photographs(archive.namelist())]
        elif sens := next(folder.glob("*.sens"), None):
            views = [View(scene, f"frame {index}", sens, span) for index, span in enumerate(_colour_spans(sens))]
        else:
            views = []
    if not views:
        raise InputError(f"{folder} holds no photographs, .sens file or sequence.zip")
    return _evenly(views, count)


def _photographs(names: Sequence[str]) -> list[str]:
    """In the order of their numbers, which need not be padded."""
    return sorted(filter(_PHOTOGRAPH.fullmatch, names), key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))


def _evenly(items: Sequence[T], count: int) -> list[T]:
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def _colour_spans(path: Path) -> list[tuple[int, int]]:
    spans = []
    with path.open("rb") as stream:
        version, name_length = struct.unpack("<IQ", stream.read(12))
        if version != 4:
            raise InputError(f"{path.name} is not a .sens file of version 4")
        stream.seek(name_length, io.SEEK_CUR)
        for _ in range(_SENS_HEADER.unpack(stream.read(_SENS_HEADER.size))[-1]):
            colour, depth = _SENS_FRAME.unpack(stream.read(_SENS_FRAME.size))
            spans.append((stream.tell(), colour))
            stream.seek(colour + depth, io.SEEK_CUR)
    return spans
