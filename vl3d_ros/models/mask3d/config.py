"""The sizes of the Mask3D-style encoder. The defaults are those of Mask3D on ScanNet."""

from __future__ import annotations

from dataclasses import dataclass, field

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.sampling import SamplingConfig
from vl3d_ros.schema import require_positive


@dataclass(frozen=True)
class Mask3DConfig:
    classes: tuple[str, ...]
    sampling: SamplingConfig = field(default_factory=lambda: SamplingConfig("farthest", 150_000, 100))
    """Each of its centres starts a query."""
    voxel: float = 0.02
    widths: tuple[int, ...] = (32, 64, 128, 256, 256, 128, 96, 96)
    depths: tuple[int, ...] = (2, 3, 4, 6, 2, 2, 2, 2)
    """The backbone's stages on the way down, then as many on the way up."""
    level_tokens: tuple[int, ...] = (200, 800, 3200, 12_800)
    """At how many points the decoder reads each level but the finest, from coarse to fine."""
    rounds: int = 3
    """How often the decoder goes through the levels, with shared weights."""
    width: int = 128
    heads: int = 8
    hidden: int = 1024
    mask_points: int = 16_384
    """On how many points the masks are compared in training."""
    scene_tokens: int = 1024
    objects: int = 64
    """How many objects are kept after suppression."""
    suppression_iou: float = 0.35

    def __post_init__(self) -> None:
        require_positive(self, "voxel", "rounds", "width", "heads", "hidden", "mask_points", "scene_tokens", "objects")
        if not self.classes or len(set(self.classes)) < len(self.classes):
            raise InputError(f"classes must be distinct names, not {self.classes}")
        if not len(self.widths) == len(self.depths) == 2 * len(self.level_tokens) >= 4:
            raise InputError("widths and depths must each list two stages for each of at least two level_tokens")
        if min(self.widths + self.depths + self.level_tokens) < 1:
            raise InputError("widths, depths and level_tokens must be above zero")
        if self.objects > self.sampling.centres:
            raise InputError(f"objects ({self.objects}) cannot exceed sampling.centres ({self.sampling.centres})")
        if self.width % (2 * self.heads):
            raise InputError(f"heads ({self.heads}) must split the width ({self.width}) into even parts")
