"""Lens distortion, as a CameraInfo describes it for images that are not rectified."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from vl3d_ros.sensors.camera import Camera, info_array, sample
from vl3d_ros.sensors.message_types import CameraInfoLike

_POLYNOMIAL_MODELS = ("plumb_bob", "rational_polynomial", "brown conrady")
_FISHEYE_MODELS = ("equidistant", "fisheye", "kannala brandt4")
_WIDEST_RAY = 1.5  # Times the image's corner. Farther out, a polynomial may fold back into the image.


@dataclass(frozen=True)
class Lens:
    """A pinhole camera with OpenCV's distortion. It has no `coefficients` if the images are rectified."""

    camera: Camera
    coefficients: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_info(cls, info: CameraInfoLike, rectified: bool) -> Lens:
        model, coefficients = info.distortion_model.lower(), info_array(info, "d")
        distorts = model in _POLYNOMIAL_MODELS + _FISHEYE_MODELS and coefficients.any()
        if rectified or not distorts or not np.isfinite(coefficients).all():
            return cls(Camera.from_info(info))
        padded = np.pad(coefficients, (0, 8))[:8]
        return cls(Camera.from_info(info, rectified=False), tuple(padded.tolist()), model in _FISHEYE_MODELS)

    def fitted_to(self, image: np.ndarray) -> Lens:
        return replace(self, camera=self.camera.fitted_to(image))

    def pixels(self, right: np.ndarray, down: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Camera.pixels`, in the distorted image."""
        if not self.coefficients:
            return self.camera.pixels(right, down)
        radius = np.hypot(right, down)
        if self.fisheye:
            k1, k2, k3, k4 = self.coefficients[:4]
            angle = np.arctan(radius)
            stretch = angle * np.polyval([k4, k3, k2, k1, 1], angle**2) / np.maximum(radius, 1e-9)
            pixels, inside = self.camera.pixels(right * stretch, down * stretch)
            return pixels, inside & (radius < 1e3)
        k1, k2, p1, p2, k3, k4, k5, k6 = self.coefficients
        widest = _WIDEST_RAY * np.hypot(*(np.abs(ray).max() for ray in self.camera.rays()))
        squared = np.minimum(radius, widest) ** 2
        stretch = np.polyval([k3, k2, k1, 1], squared) / np.polyval([k6, k5, k4, 1], squared)
        x = right * stretch + 2 * p1 * right * down + p2 * (squared + 2 * right**2)
        y = down * stretch + 2 * p2 * right * down + p1 * (squared + 2 * down**2)
        pixels, inside = self.camera.pixels(x, y)
        return pixels, inside & (radius < widest)

    def as_seen_by(self, camera: Camera, image: np.ndarray) -> np.ndarray:
        """This lens's image as a pinhole `camera` in the same place would take it, with zero where it shows nothing."""
        if self == Lens(camera):
            return image
        return sample(image, *_pixel_map(self, camera))


@lru_cache(maxsize=6)
def _pixel_map(lens: Lens, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    return lens.pixels(*camera.rays())
