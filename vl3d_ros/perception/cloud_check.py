"""The one check of a cloud: which way is up, whether it is in metres, and whether it shows a room at all.

It needs no model and no torch, so the command line runs it before they load.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry import gravity
from vl3d_ros.geometry.axes import NO_TILT, Up, Vector, nearest_axis, tilt_matrix, tilt_towards, to_z_up
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.gravity import Layout
from vl3d_ros.geometry.patches import Patches, find_patches, spread_sample
from vl3d_ros.perception import units as unit_checks
from vl3d_ros.sensors.quality import FALSE_COLOUR, FLAT, NOT_LEVEL, has_false_colour

SMALL_TILT, STEADY_TILT = math.radians(3.5), math.radians(1.5)
FEWEST_POINTS, FEWEST_PATCHES = 100, 30


@dataclass(frozen=True)
class Findings:
    """`up`, `tilt` and `scale` are as in a `RoomFrame`. `notes` say what was assumed, or why it is not a room."""

    up: str
    tilt: Vector
    scale: float
    notes: tuple[str, ...] = ()
    is_room: bool = True

    @property
    def direction(self) -> np.ndarray:
        return tilt_matrix(self.tilt) @ to_z_up(self.up)[2]

    def noting(self, note: str) -> Findings:
        return replace(self, notes=(*self.notes, note))

    def no_room(self, cause: str) -> Findings:
        return replace(self.noting(f"no objects are looked for: {cause}"), is_room=False)


def take_as_it_is(cloud: Cloud, up: Up | None, units: str | float | None) -> Findings:
    """What the caller says, with the usual up and metres for what they leave out."""
    if not len(cloud):
        raise InputError("the cloud is empty: it has no points, or none that are finite")
    scale = unit_checks.metres_per_unit(units)
    if up is None or isinstance(up, str):
        return Findings(nearest_axis(to_z_up(up or cloud.usual_up)[2]), NO_TILT, scale)
    direction = np.asarray(up, float)
    if direction.shape != (3,) or not 0 < (length := np.linalg.norm(direction)) < math.inf:
        raise InputError(f"up must be an axis such as -y, or a direction of three numbers, not {up!r}")
    axis = nearest_axis(direction)
    return Findings(axis, tilt_towards(axis, direction / length), scale)


def check_cloud(
    cloud: Cloud, up: Up | None = None, units: str | float | None = None, last_up: np.ndarray | None = None
) -> Findings:
    """Raises an InputError for a likely wrong unit, or for coordinates that have lost their detail."""
    found = take_as_it_is(cloud, up, units)
    if has_false_colour(cloud):
        found = found.noting(FALSE_COLOUR)
    if len(cloud) < FEWEST_POINTS:
        return found.no_room(f"the cloud has only {len(cloud)} points")
    _refuse_rounded(cloud.xyz, found.scale)
    patches = find_patches(cloud.xyz, found.scale)
    if cause := _lack_of_surfaces(patches):
        return found.no_room(cause)

    measured = up is not None and not isinstance(up, str)
    camera_view = not measured and gravity.is_camera_view(cloud.xyz)
    if not measured:
        found = _levelled(found, patches, camera_view, up is not None, last_up)
    elif gravity.is_askew(patches, found.direction):
        found = found.noting(NOT_LEVEL)

    layout = Layout.of(patches, found.direction)
    if units is None and camera_view:
        unit_checks.refuse_distant_view(float(np.median(spread_sample(cloud.xyz, 200)[:, 2])))
    if units is None:
        unit_checks.refuse_giant(layout)
    if _is_outdoors(layout):
        width, length = np.sort(layout.size[:2])
        return found.no_room(
            f"the cloud looks like a street or other outdoor place, not a room ({length:.0f} x {width:.0f} m, with "
            "open sides and no ceiling); if it is indoors, crop it to a room or set --units"
        )
    if height := layout.upper_floor:
        return found.no_room(
            f"the cloud has more than one storey, with another floor {height:.1f} m above the lowest; crop it to one"
        )
    # Depth cameras and a robot's TF work in metres, and may well see only a small part of a room.
    if units is None and not measured and not camera_view:
        unit_checks.refuse_wrong_size(layout)
    if np.ptp(spread_sample(cloud.xyz, 5000) @ found.direction) * found.scale < 0.05:
        return found.no_room(FLAT)
    return found


def _refuse_rounded(xyz: np.ndarray, scale: float) -> None:
    """Map coordinates such as UTM's lose all detail in float32, or in text with six digits."""
    for axis, values in zip("xyz", spread_sample(xyz, 2000).T * scale, strict=True):
        if abs(values[0]) < 1e5:
            continue
        step = np.diff(np.unique(values)).min(initial=math.inf)
        if 0.1 < step < 1e-4 * abs(values[0]):
            raise InputError(
                f"the cloud's {axis} is about {values[0]:,.0f} and rounded to steps of {step:.2g} m, as happens "
                "to UTM coordinates in float32. Export it again in float64, or with an offset subtracted"
            )


def _lack_of_surfaces(patches: Patches) -> str | None:
    if len(patches) < FEWEST_PATCHES:
        return "the cloud is too sparse to show a room's surfaces"
    if patches.flat_share < 0.1:
        return "the cloud has no flat surfaces, so it looks like noise, not a room"
    facing = np.abs(patches.normals @ gravity.commonest_normal(patches.normals)) > gravity.PARALLEL
    if facing.sum() < 0.07 * patches.flat.sum():
        return "the cloud's surfaces are curved, with no floor or wall, so it is not a room"
    return None


def _levelled(found: Findings, patches: Patches, camera_view: bool, named: bool, last: np.ndarray | None) -> Findings:
    direction = gravity.find_up(patches, found.direction, named, camera_view, last)
    steady = last is not None and direction @ last > math.cos(STEADY_TILT)
    if last is not None and steady:
        direction = last
    axis = found.up if named else nearest_axis(direction)
    tilt = tilt_towards(axis, direction)
    angle = math.hypot(*tilt)
    # A scan that is merely bent is left alone. A camera is seldom level, so it needs no such proof.
    tolerance = max(angle / 2, SMALL_TILT)
    before, after = (gravity.squareness(patches, up, tolerance) for up in (to_z_up(axis)[2], direction))
    is_clear = camera_view or after > (1.15 if angle > 2 * SMALL_TILT else 1.5) * before
    if not steady and (angle < SMALL_TILT or not is_clear):
        tilt = NO_TILT
    if axis != "z" and not named:
        found = found.noting(f"up was found from the cloud to be {axis}; --up sets it")
    if any(tilt):
        found = found.noting(f"the floor is tilted {math.degrees(angle):.0f} degrees from {axis}, and was levelled")
    return replace(found, up=axis, tilt=tilt)


def _is_outdoors(layout: Layout) -> bool:
    heights, height = layout.heights, layout.size[2]
    if layout.size[:2].max() < max(20, 3 * min(height, 10)) or layout.walls >= 3:
        return False
    ground, overhead = layout.level & (heights < 0.3), ~layout.upright & (heights > 2.2)
    roofed = layout.footprint(ground) + layout.footprint(overhead) - layout.footprint(ground | overhead)
    furniture = layout.level & (heights > 0.35) & (heights < unit_checks.HIGHEST_TABLE)
    wide_open = layout.upright.mean() < 0.1 and layout.footprint(ground) * layout.cell**2 > 400
    unroofed = roofed < 0.3 * layout.footprint(ground)
    return bool(unroofed and furniture.mean() < 0.02 and (height > unit_checks.HIGHEST_ROOM or wide_open))
