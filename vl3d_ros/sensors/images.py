"""sensor_msgs/Image and CompressedImage as arrays: depth in metres, and colour as RGB."""

from __future__ import annotations

import io
import re
import struct

import numpy as np
from PIL import Image

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import check_point_count
from vl3d_ros.sensors.message_types import AnyImage, CompressedImageLike, ImageLike

MILLIMETRE = 0.001
_FARTHEST = 1e9  # In any unit. Larger floats are garbage, or infinite.
_DEPTH_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
# The number of channels, and where red, green and blue are among them.
_COLOUR_LAYOUTS = {
    "rgb8": (3, slice(0, 3)),
    "rgba8": (4, slice(0, 3)),
    "bgr8": (3, slice(2, None, -1)),
    "bgra8": (4, slice(2, None, -1)),
    "8uc3": (3, slice(2, None, -1)),
    "8uc4": (4, slice(2, None, -1)),
}
# Where the first luma, U and V are among the four bytes of two pixels.
_YUV_LAYOUTS = {"yuv422": (1, 0, 2), "uyvy": (1, 0, 2), "yuv422_yuy2": (0, 1, 3), "yuyv": (0, 1, 3)}
_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)8")
_CODEC_HEADER = struct.Struct("<iff")


def depth_unit(message: AnyImage) -> float:
    """Metres per unit: what the RealSense SDK states, or else metres for floats and millimetres (REP 118)."""
    stated = float(getattr(message, "depth_units", 0.0))
    if 0 < stated <= 1:
        return float(f"{stated:.6g}")  # It was stored as a float32.
    encoding = message.format if isinstance(message, CompressedImageLike) else message.encoding
    return 1.0 if encoding.lower().startswith(("32f", "64f")) else MILLIMETRE


def decode_depth(message: AnyImage, scale: float | None = None) -> np.ndarray:
    """(H, W) float32 metres along the optical axis, with 0 where there is no reading. `scale` is metres per unit."""
    if isinstance(message, CompressedImageLike):
        depth = _compressed_depth(message)
    elif code := _DEPTH_TYPES.get(message.encoding.lower()):
        depth = _raw_pixels(message, code, 1)[..., 0]
    else:
        raise InputError(f"depth must be encoded as 16UC1, mono16 or 32FC1, not {message.encoding!r}")
    saturated = _FARTHEST if depth.dtype.kind == "f" else 0xFFFF
    readings = np.where((depth > 0) & (depth < saturated), depth, 0).astype(np.float32, copy=False)
    return readings * np.float32(scale or depth_unit(message))


def decode_colour(message: AnyImage) -> np.ndarray:
    """(H, W, 3) uint8 RGB."""
    if isinstance(message, CompressedImageLike):
        picture = _open_picture(bytes(message.data))
        bayer = _BAYER.match(message.format.lower())
        if bayer and picture.mode == "L":
            return _demosaic(np.asarray(picture), bayer[1])
        # "rgb8; jpeg compressed bgr8" names OpenCV's order in memory. The file itself holds true colour.
        return np.asarray(picture.convert("RGB"))
    encoding = message.encoding.lower()
    if encoding in _COLOUR_LAYOUTS:
        channels, rgb = _COLOUR_LAYOUTS[encoding]
        return _raw_pixels(message, "u1", channels)[..., rgb]
    if encoding in _YUV_LAYOUTS:
        return _from_yuv422(_raw_pixels(message, "u1", 2), *_YUV_LAYOUTS[encoding])
    if bayer := _BAYER.fullmatch(encoding):
        return _demosaic(_raw_pixels(message, "u1", 1)[..., 0], bayer[1])
    raise InputError(f"colour must be 8-bit RGB, BGR, YUV 4:2:2 or Bayer, not {message.encoding!r}")


def _demosaic(mosaic: np.ndarray, pattern: str) -> np.ndarray:
    """Each 2x2 cell gives one colour, and the result is enlarged again."""
    height, width = _even_size(mosaic)
    sites = [mosaic[row:height:2, column:width:2] for row in (0, 1) for column in (0, 1)]
    cells = np.stack([sites[pattern.index(channel)] for channel in "rgb"], axis=-1)
    return np.asarray(Image.fromarray(cells).resize((width, height), Image.Resampling.BILINEAR))


def _from_yuv422(pixels: np.ndarray, luma: int, u: int, v: int) -> np.ndarray:
    _, width = _even_size(pixels)
    rows = pixels[:, :width].reshape(len(pixels), -1)
    planes = rows[:, luma::2], rows[:, u::4].repeat(2, axis=1), rows[:, v::4].repeat(2, axis=1)
    return np.asarray(Image.merge("YCbCr", [Image.fromarray(plane) for plane in planes]).convert("RGB"))


def _even_size(image: np.ndarray) -> tuple[int, int]:
    if min(image.shape[:2]) < 2:
        raise InputError("a Bayer or YUV image needs at least 2x2 pixels")
    return image.shape[0] // 2 * 2, image.shape[1] // 2 * 2


def _raw_pixels(message: ImageLike, code: str, channels: int) -> np.ndarray:
    check_point_count(message.height * message.width)
    dtype = np.dtype((">" if message.is_bigendian else "<") + code)
    data = np.frombuffer(message.data, np.uint8)
    pixel = dtype.itemsize * channels
    step = max(message.step, message.width * pixel)
    if not message.height * message.width or len(data) < step * (message.height - 1) + message.width * pixel:
        raise InputError(f"the {message.width}x{message.height} image is empty or truncated: {len(data):,} bytes")
    return np.ndarray((message.height, message.width, channels), dtype, data, strides=(step, pixel, dtype.itemsize))


def _open_picture(data: bytes) -> Image.Image:
    try:
        picture = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF"))
        check_point_count(picture.width * picture.height)
        picture.load()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError("the compressed image is damaged, or is not a PNG, JPEG or TIFF") from None
    return picture


def _compressed_depth(message: CompressedImageLike) -> np.ndarray:
    data, name = bytes(message.data), message.format.lower()
    gain = offset = 0.0
    if "compresseddepth" in name:
        if len(data) < _CODEC_HEADER.size + 8:
            raise InputError("the compressed depth image is truncated")
        _, gain, offset = _CODEC_HEADER.unpack_from(data)
        data = data[_CODEC_HEADER.size :]
    values = _decode_rvl(data) if "rvl" in name else np.asarray(_open_picture(data))
    if values.ndim != 2 or values.itemsize == 1:
        raise InputError("the depth image was compressed to 8 bits; use its compressedDepth topic, not compressed")
    if name.startswith("32f") and "compresseddepth" in name:  # Floats travel as quantised inverse depth.
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(values > 0, gain / (values.astype(np.float32) - offset), 0)
    return values


def _decode_rvl(data: bytes) -> np.ndarray:
    """Wilson's RVL: runs of zeros alternate with runs of zigzag differences, all in groups of three bits."""
    width, height = struct.unpack_from("<II", data)
    check_point_count(width * height)
    octets = np.frombuffer(data, "<u4", (len(data) - 8) // 4, 8).astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < 8)  # The high bit says that the number goes on.
    lengths = np.diff(ends, prepend=-1)
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, min(lengths.max(initial=0), 11)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7

    filled, is_difference = np.zeros(width * height, bool), np.zeros(len(numbers), bool)
    pixel = position = 0
    while pixel < len(filled) and position + 2 <= len(numbers):
        zeros, run = numbers[position : position + 2].tolist()
        filled[pixel + zeros : pixel + zeros + run] = is_difference[position + 2 : position + 2 + run] = True
        pixel, position = pixel + zeros + run, position + 2 + run
    if not pixel or pixel != len(filled) or position > len(numbers):
        raise InputError("the RVL depth image is damaged or truncated")
    zigzag = numbers[is_difference]
    depth = np.zeros(len(filled), np.uint16)
    depth[filled] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1)) & 0xFFFF
    return depth.reshape(height, width)
