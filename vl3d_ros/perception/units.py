"""The unit of a cloud's coordinates: the names that a user can give it, and the signs that it is not the metre."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.gravity import Layout

METRES_PER = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
FULL_NAMES = {"m": "metres", "dm": "decimetres", "cm": "centimetres", "mm": "millimetres", "ft": "feet", "in": "inches"}
_SHORT_NAMES = {name: unit for unit, name in FULL_NAMES.items()} | {"foot": "ft", "inch": "in"}

# In metres.
USUAL_HEIGHT, USUAL_FURNITURE = 2.5, 0.65
LOWEST_ROOM, HIGHEST_ROOM, HIGHEST_HALL = 0.92, 4.0, 40.0
HIGHEST_TABLE = 1.1


def metres_per_unit(units: str | float | None) -> float:
    """`units` is a unit's name, or its length in metres."""
    name = "m" if units is None else str(units).strip().lower().replace("meter", "metre")
    name = _SHORT_NAMES.get(name) or _SHORT_NAMES.get(name + "s") or name
    with suppress(ValueError):
        if 1e-9 < (scale := METRES_PER.get(name) or float(name)) < 1e9:
            return scale
    raise InputError(f"units must be one of {', '.join(METRES_PER)}, or a unit's length in metres, not {units!r}")


def refuse_distant_view(distance: float) -> None:
    """A depth camera sees some metres far."""
    if distance > HIGHEST_HALL:
        _refuse(f"the camera's view lies {distance:,.0f} away", 0.001 if distance > 600 else 0.01)


def refuse_giant(layout: Layout) -> None:
    """Nothing indoors is this high, whatever its shape."""
    if layout.size[2] > HIGHEST_HALL:
        _refuse(f"the room is {layout.size[2]:,.0f} high", _likely_scale(layout))


def refuse_wrong_size(layout: Layout) -> None:
    """Refuse what has the shape of a furnished room, but not the size. A hall is high, but its tables are not."""
    heights, level, height = layout.heights, layout.level, layout.size[2]
    if height < LOWEST_ROOM:
        # A room that was scanned only this high is wide for its height, and its furniture reaches the top.
        low_things = layout.inner & (heights < 0.55 * height)
        is_whole = layout.closure[1, 2] > 0.7 or low_things.sum() > 0.67 * layout.inner.sum()
        is_tiny = layout.walls == 4 and layout.size.max() < 1.3
        is_room = layout.walls >= 3 and layout.closure[0, 2] > 0.35 and layout.size.max() < 5 * height
        if is_room and (is_whole or is_tiny):
            _refuse(f"the room is only {height:.2g} high", _likely_scale(layout))
    elif height > HIGHEST_ROOM:
        tables = (level & (heights > 0.4) & (heights <= HIGHEST_TABLE)).sum()
        too_high = (level & (heights > HIGHEST_TABLE) & (heights < max(0.45 * height, 3.3))).sum()
        racks = (level & (heights > max(0.5 * height, 3.3)) & (heights < 0.85 * height)).sum()
        furnished = 0.008 * len(heights) < too_high < 0.7 * layout.footprint()  # More than that is another storey.
        if furnished and too_high > 2 * tables and too_high > 1.5 * racks:
            _refuse(f"the room is {height:.1f} high, with furniture to match", _likely_scale(layout))
        things = heights[layout.inner & (heights > 0.25)]
        is_narrow = layout.walls >= 2 and layout.size[:2].min() < 1.5 * height
        if is_narrow and len(things) > 0.2 * len(heights) and np.median(things) > 2 and tables < 0.015 * len(heights):
            _refuse(f"the room is {height:.1f} high, and narrow for that", _likely_scale(layout))


def _likely_scale(layout: Layout) -> float:
    heights, height = layout.heights, layout.size[2]
    furniture = heights[layout.level & (heights > 0.12 * height) & (heights < 0.5 * height)]
    by_height = USUAL_HEIGHT / height
    if len(furniture) < 5 or layout.closure[1, 2] > 0.6:
        return float(by_height)
    return math.sqrt(by_height * USUAL_FURNITURE / np.median(furniture))  # A scan may stop short of the ceiling.


def _refuse(evidence: str, scale: float) -> None:
    unit = min(METRES_PER, key=lambda name: abs(math.log(METRES_PER[name] / scale)))
    if unit != "m" and abs(math.log(METRES_PER[unit] / scale)) < 0.5:
        likely = f"It is likely in {FULL_NAMES[unit]}"
    else:
        unit = f"{scale:.2g}"
        likely = f"It is likely unscaled, with a unit of about {unit} m"
    raise InputError(
        f"the cloud does not seem to be in metres: {evidence}. {likely}: "
        f'pass --units {unit} (in Python, units="{unit}"), or --units m if it is in metres after all'
    )
