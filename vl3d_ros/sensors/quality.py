"""Signs that a cloud is not what the models need, each with what to change."""

from __future__ import annotations

import numpy as np

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.gravity import Z, is_askew
from vl3d_ros.geometry.patches import find_patches

FALSE_COLOUR = (
    "the cloud's colour is a placeholder (all black, all white, or red and green); turn on the driver's texture, "
    "or give RTAB-Map colour depth with Grid/Sensor=1"
)
FLAT = "the cloud is flat, so it shows no objects; use a 3D sensor, and in RTAB-Map set Grid/3D=true"
NOT_LEVEL = (
    "most surfaces are neither level nor upright: check that world_frame has z up, that the sensor's "
    "transform is right, and for Gazebo set axes to body"
)


def has_false_colour(cloud: Cloud) -> bool:
    """Whether the colour is a placeholder: one value throughout, or RTAB-Map's red obstacles on green ground."""
    if cloud.rgb is None or len(cloud) < 100:
        return False
    rgb = cloud.rgb[:: len(cloud) // 1000 + 1]
    blank = (rgb == rgb[0]).all() and rgb[0].min() == rgb[0].max() and rgb[0, 0] in (0, 255)
    painted = (rgb == (255, 0, 0)).all(1) | (rgb == (0, 255, 0)).all(1)
    return bool(blank or painted.mean() > 0.95)


def has_colour(cloud: Cloud) -> bool:
    """Exporters paint a colourless cloud all one colour."""
    if cloud.rgb is None or has_false_colour(cloud):
        return False
    return bool((cloud.rgb[:: len(cloud) // 1000 + 1] != cloud.rgb[:1]).any() or (cloud.rgb != cloud.rgb[:1]).any())


def cloud_warnings(cloud: Cloud) -> list[str]:
    """What is wrong with a cloud in a z-up frame."""
    warnings = []
    if len(cloud) and cloud.rgb is None:
        warnings.append(
            "the cloud has no colour, so colour words cannot be checked; use a coloured or registered topic"
        )
    if has_false_colour(cloud):
        warnings.append(FALSE_COLOUR)
    if len(cloud) >= 100 and np.ptp(cloud.xyz[:, 2]) < 0.1:
        warnings.append(FLAT)
    return warnings


def tilt_warning(cloud: Cloud) -> str | None:
    """Notice a scene whose floor is not level, although TF says that z is up."""
    return NOT_LEVEL if len(cloud) >= 2000 and is_askew(find_patches(cloud.xyz), Z) else None
