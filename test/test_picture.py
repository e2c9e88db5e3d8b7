"""Pictures show their target, whatever stands around it."""

import io

import numpy as np
import pytest
from PIL import Image

from vl3d_ros import Box, Candidate, Cloud, InputError, picture

RED, GREY, BLUE = (220, 0, 0), (150, 150, 150), (0, 0, 220)
TARGET = Box.of((0.5, 0.5, 0.2), (0.4, 0.4, 0.4))


def surface(box, colour):
    """Points 3 cm apart, on each face."""
    steps = [np.linspace(-side / 2, side / 2, round(side / 0.03) + 1) for side in box.size]
    xyz = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 3)
    xyz = xyz[np.isclose(np.abs(xyz), np.array(box.size) / 2).any(1)] + box.center
    return np.hstack([xyz, np.tile(colour, (len(xyz), 1))])


def room(*things):
    points = np.vstack([surface(Box.of((2, 1.5, 1.25), (4, 3, 2.5)), GREY), *things])
    return Cloud(points[:, :3], points[:, 3:].astype(np.uint8))


def pixels_of(colour, cloud, boxes=(TARGET,), **options):
    image = picture.render(cloud, [Candidate(box, 1, "crate", 0) for box in boxes], "a title", **options)
    return (np.abs(np.asarray(image).astype(int) - colour).max(2) < 60).sum()


def test_a_target_that_is_shut_in_is_as_plain_as_one_in_the_open():
    in_the_open = pixels_of(RED, room(surface(TARGET, RED)))
    cupboard = surface(Box.of((0.55, 0.55, 0.9), (1, 1, 1.8)), GREY)
    assert in_the_open > 5000 and pixels_of(RED, room(surface(TARGET, RED), cupboard)) > 0.9 * in_the_open


@pytest.mark.parametrize("x, y", [(0.5, 0.5), (3.5, 0.5), (0.5, 2.5), (3.5, 2.5)])
def test_with_no_target_the_near_walls_hide_no_corner(x, y):
    assert pixels_of(RED, room(surface(Box.of((x, y, 0.2), TARGET.size), RED)), ()) > 4000


def test_a_georeferenced_cloud_with_a_stray_point_looks_the_same():
    cloud, far = room(surface(TARGET, RED)), np.array((500_000.0, 5_400_000.0, 300.0))
    moved = Cloud(np.vstack([cloud.xyz, (9000, 0, 0)]) + far, np.vstack([cloud.rgb, cloud.rgb[:1]]))
    target = Box.of(TARGET.center + far, TARGET.size)
    assert pixels_of(RED, moved, (target,)) == pytest.approx(pixels_of(RED, cloud), rel=0.2)


def test_the_photograph_is_set_in():
    jpeg = io.BytesIO()
    Image.new("RGB", (80, 80), BLUE).save(jpeg, "JPEG")
    assert pixels_of(BLUE, room(), photograph=jpeg.getvalue()) == picture.PHOTO_SIDE**2


def test_a_single_point_is_drawn_and_a_bad_name_is_refused(tmp_path):
    image = picture.render(Cloud(np.zeros((1, 3))), [], "")
    with pytest.raises(InputError, match="cannot save the picture"):
        picture.save(image, tmp_path / "picture.unknown")
    assert not list(tmp_path.iterdir())
