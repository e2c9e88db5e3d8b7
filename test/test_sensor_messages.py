import contextlib
import io
import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layouts import LAYOUTS, layout_message
from PIL import Image

from vl3d_ros import Cloud, InputError
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.images import decode_colour, decode_depth
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.sensors.quality import cloud_warnings
from vl3d_ros.sensors.topics import find_sensors

quick = settings(max_examples=100, derandomize=True, deadline=None)
DEPTH = np.random.default_rng(0).integers(0, 6000, (12, 16)).astype(np.uint16) * (np.arange(16) % 7 > 1)
DEPTH = DEPTH.astype(np.uint16)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(("big_endian", "row_padding"), [(False, 0), (True, 0), (False, 13)])
def test_every_layout(name, big_endian, row_padding):
    message, xyz, rgb = layout_message(name, big_endian, row_padding)
    cloud = decode_cloud(message)
    np.testing.assert_array_equal(cloud.xyz, xyz)
    np.testing.assert_array_equal(cloud.rgb, rgb)


@pytest.mark.parametrize("offset", [0.0, 5_000_000.0])
def test_encoding_round_trips_to_a_millimetre(offset):
    rng = np.random.default_rng(1)
    cloud = Cloud(rng.uniform(1, 9, (50, 3)) + offset, rng.integers(0, 256, (50, 3), np.uint8))
    decoded = decode_cloud(messages.cloud_message(cloud, 1, "map"))
    np.testing.assert_allclose(decoded.xyz, cloud.xyz, atol=1e-3, rtol=0)
    np.testing.assert_array_equal(decoded.rgb, cloud.rgb)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": np.zeros(9, np.uint8)}, "truncated"),
        ({"fields": []}, "x, y and z"),
        ({"point_step": 8}, "outside"),
        ({"width": 10_000_000}, "limit"),
    ],
)
def test_malformed_clouds_name_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        decode_cloud(replace(layout_message("zed")[0], **change))


@quick
@given(st.lists(st.integers(0, 70), min_size=6, max_size=6), st.integers(0, 9))
def test_any_cloud_header_decodes_or_is_refused(numbers, datatype):
    message = layout_message("zed")[0]
    message.height, message.width, message.point_step, message.row_step = numbers[:4]
    message.fields[1].offset, message.fields[3].offset, message.fields[2].datatype = *numbers[4:], datatype
    with contextlib.suppress(InputError):
        assert np.isfinite(decode_cloud(message).xyz).all()


def compressed(name, data):
    return messages.make("sensor_msgs/CompressedImage", messages.header(1, "c"), name, np.frombuffer(data, np.uint8))


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def rvl(depth):
    """A pixel-by-pixel encoder, from the description in Wilson's paper."""
    numbers, pixels, previous = [], depth.ravel().tolist(), 0
    while pixels:
        zeros = next((i for i, value in enumerate(pixels) if value), len(pixels))
        pixels = pixels[zeros:]
        run = next((i for i, value in enumerate(pixels) if not value), len(pixels))
        numbers += [zeros, run]
        for value in pixels[:run]:
            numbers.append(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
        pixels = pixels[run:]
    digits = ""
    for number in numbers:
        while number > 7:
            digits, number = digits + f"{number & 7 | 8:x}", number >> 3
        digits += f"{number:x}"
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return struct.pack(f"<II{len(words)}I", depth.shape[1], depth.shape[0], *words)


def test_every_depth_encoding():
    metres = DEPTH / np.float32(1000)
    raw = messages.image_message(DEPTH, 1, "c")
    padded = np.pad(DEPTH, ((0, 0), (0, 3)), constant_values=9).astype(">u2")
    floats = np.where(DEPTH > 0, metres, np.resize([np.nan, np.inf, -np.inf], DEPTH.shape)).astype(np.float32)
    for message in (
        raw,
        replace(raw, encoding="mono16"),
        replace(raw, is_bigendian=1, step=38, data=padded.view(np.uint8).ravel()),
        messages.image_message(floats, 1, "c"),
        messages.compressed_message(DEPTH, 1, "c"),
        compressed("16UC1; compressedDepth", bytes(12) + png(DEPTH)),
        compressed("16UC1; compressedDepth rvl", bytes(12) + rvl(DEPTH)),
        compressed("16UC1; png compressed ", png(DEPTH)),
    ):
        np.testing.assert_allclose(decode_depth(message), metres, atol=1e-6)
    np.testing.assert_allclose(decode_depth(raw, scale=0.0001), metres / 10, atol=1e-6)


@pytest.mark.parametrize(("codec", "encode"), [("png", png), ("rvl", rvl)])
def test_float_depth_travels_as_inverse_depth(codec, encode):
    gain, offset, metres = 10100.0, -1009.0, np.array([[0.5, 1.0, 0.0, 4.0]])
    values = np.where(metres > 0, gain / metres.clip(0.1) + offset, 0).astype(np.uint16)
    message = compressed(f"32FC1; compressedDepth {codec}", struct.pack("<iff", 0, gain, offset) + encode(values))
    np.testing.assert_allclose(decode_depth(message), metres, atol=0.005)


@quick
@given(st.lists(st.sampled_from([0, 0, 1, 700, 65534]), min_size=1, max_size=40), st.integers(1, 30))
def test_rvl_round_trips_and_never_reads_a_cut_stream(pixels, cut):
    depth = np.array([pixels], np.uint16)
    data = bytes(12) + rvl(depth)
    np.testing.assert_array_equal(decode_depth(compressed("16UC1; compressedDepth rvl", data), 1), depth)
    with pytest.raises(InputError):
        decode_depth(compressed("16UC1; compressedDepth rvl", data[:-cut]))


def test_unusable_depth_is_refused_by_name():
    with pytest.raises(InputError, match="8 bits"):
        decode_depth(compressed("16UC1; png compressed mono8", png(DEPTH.astype(np.uint8))))
    with pytest.raises(InputError, match="rgb8"):
        decode_depth(messages.image_message(np.zeros((2, 2, 3), np.uint8), 1, "c"))
    with pytest.raises(InputError, match="damaged"):
        decode_depth(compressed("16UC1; compressedDepth png", bytes(12) + png(DEPTH)[:90]))


def test_colour_is_rgb_whatever_the_encoding():
    rgb = np.full((8, 8, 3), (200, 100, 20), np.uint8)
    raw = messages.image_message(rgb, 1, "c")
    bgra = np.pad(rgb[..., ::-1], ((0, 0), (0, 0), (0, 1)))
    for message in (
        raw,
        replace(raw, encoding="bgr8", data=rgb[..., ::-1].ravel()),
        replace(raw, encoding="bgra8", step=32, data=bgra.ravel()),
        messages.compressed_message(rgb, 1, "c"),
    ):
        np.testing.assert_allclose(decode_colour(message), rgb, atol=3)


def test_a_binned_depth_image_gives_the_same_rays():
    camera = Camera.from_info(messages.info_message(Camera(8, 4, 10, 10, 3.5, 1.5), 1, "c"))
    full, half = (camera.unproject(np.full(shape, 2, np.float32)).xyz for shape in ((4, 8), (2, 4)))
    np.testing.assert_allclose(full[0], (-0.7, -0.3, 2), atol=1e-6)
    np.testing.assert_allclose(half[0], full[[0, 1, 8, 9]].mean(0), atol=1e-6)
    with pytest.raises(InputError, match="does not fit"):
        camera.unproject(np.ones((4, 4), np.float32))


def test_missing_false_and_flat_data_are_named():
    rng = np.random.default_rng(0)
    xyz, rgb = rng.uniform(0, 3, (500, 3)), rng.integers(0, 256, (500, 3), np.uint8)
    assert cloud_warnings(Cloud(xyz, rgb)) == []
    assert "no colour" in cloud_warnings(Cloud(xyz))[0]
    assert "RTAB-Map" in cloud_warnings(Cloud(xyz, np.where(xyz[:, 2:] > 1, (255, 0, 0), (0, 255, 0))))[0]
    assert "placeholder" in cloud_warnings(Cloud(xyz, rgb * 0))[0]
    assert "Grid/3D" in cloud_warnings(Cloud(xyz * (1, 1, 0), rgb))[0]


def test_realsense_topics_are_paired():
    images = ["color/image_raw", "depth/image_rect_raw", "aligned_depth_to_color/image_raw", "infra1/image_rect_raw"]
    types = {f"/cam/{name}": "sensor_msgs/msg/Image" for name in images}
    types |= {f"/cam/{name.split('/')[0]}/camera_info": "sensor_msgs/msg/CameraInfo" for name in images}
    types |= dict.fromkeys(["/cam/depth/color/points", "/rtabmap/cloud_map", "/vl3d/scene"], "sensor_msgs/PointCloud2")
    best, *others = find_sensors(types)
    assert best.topics[:3] == (
        "/cam/aligned_depth_to_color/image_raw",
        "/cam/aligned_depth_to_color/camera_info",
        "/cam/color/image_raw",
    )
    assert [sensor.kind for sensor in others] == ["points", "depth", "map"]
