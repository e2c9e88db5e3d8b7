"""Files of other tools, each written by the format's own library."""

import laspy
import numpy as np
import pytest
import trimesh
from PIL import Image

from vl3d_ros import Cloud, InputError
from vl3d_ros.mapping.memory import VoxelMemory
from vl3d_ros.mapping.scene_file import SavedScene, write_scene

RNG = np.random.default_rng(0)
XYZ = RNG.uniform(-4, 4, (50, 3)).round(3)
RGB = RNG.integers(0, 200, (50, 1)) + RNG.integers(0, 56, (50, 3))
NORMALS = XYZ / np.linalg.norm(XYZ, axis=1, keepdims=True)
INTENSITY, LABELS = RNG.integers(0, 256, (50, 1)), RNG.integers(0, 20, (50, 1))


def assert_reads(path, xyz=XYZ, rgb=RGB):
    cloud = Cloud.read(path)
    np.testing.assert_allclose(cloud.xyz, xyz, atol=1e-3, rtol=0)
    np.testing.assert_array_equal(cloud.rgb, rgb)


def lines(table, separator=" "):
    return "\n".join(separator.join(f"{value:.7g}" for value in row) for row in table)


def assert_a_cut_is_refused(path):
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="truncated"):
        Cloud.read(path)


def test_a_splat_keeps_its_colour_and_loses_its_haze(tmp_path):
    opacity = np.where(np.arange(50) < 40, 3, -4)[:, None]
    names = "".join(f"property float {name}\n" for name in ("x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", "opacity"))
    table = np.hstack([XYZ, (RGB / 255 - 0.5) / 0.2820948, opacity]).astype("<f4")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex 50\n{names}end_header\n"
    (tmp_path / "a.ply").write_bytes(header.encode() + table.tobytes())
    assert_reads(tmp_path / "a.ply", XYZ[:40], RGB[:40])


@pytest.mark.parametrize("colour", [RGB, RGB * 256, RGB * 257, RGB / 255])
def test_float_colour_of_any_range_in_a_pcd_without_a_final_newline(tmp_path, colour):
    header = "FIELDS X Y Z Red Green Blue\nSIZE 4 4 4 8 8 8\nTYPE F F F F F F\nPOINTS 50\nDATA ascii\n"
    (tmp_path / "a.pcd").write_text(header + lines(np.hstack([XYZ, colour])))
    assert_reads(tmp_path / "a.pcd")


@pytest.mark.parametrize(
    ("columns", "rgb"),
    [
        ((RGB, NORMALS), RGB),
        ((NORMALS, RGB / 255), RGB),
        ((RGB / 127.5 - 1, LABELS), RGB),
        ((RGB, LABELS), RGB),
        ((INTENSITY, RGB), RGB),
        ((NORMALS,), None),
        ((INTENSITY,), None),
    ],
)
def test_colour_is_told_from_normals_intensity_and_labels(tmp_path, columns, rgb):
    np.save(tmp_path / "a.npy", np.hstack([XYZ, *columns]))
    (tmp_path / "a.xyz").write_text(lines(np.hstack([XYZ, *columns])))
    assert_reads(tmp_path / "a.npy", rgb=rgb)
    assert_reads(tmp_path / "a.xyz", rgb=rgb)


TABLE = np.hstack([XYZ, RGB])
TEXTS = {
    "two_scans.pts": f"20\n{lines(TABLE[:20])}\n30\n{lines(TABLE[20:])}\n",
    "cloudcompare.txt": "//X Y Z R G B\n50\n" + lines(TABLE),
    "german.csv": "\ufeffScan 1\r\nx;y;z;r;g;b\r\n" + lines(TABLE, ";").replace(".", ",") + "\r\n;;;;;\r\n",
    "reordered.csv": "Red, Green, Blue, X (m), Y (m), Z (m)\n" + lines(np.hstack([RGB, XYZ]), ", "),
    "tabs.TXT": lines(TABLE, "\t").replace(".", ",") + "\n\n",
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_people_save_it(tmp_path, name):
    (tmp_path / name).write_text(TEXTS[name], encoding="utf-8")
    assert_reads(tmp_path / name)


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_las_keeps_millimetres_in_utm(tmp_path, name):
    scan, offset = laspy.create(point_format=2), np.array([5e5, 4.5e6, 90])
    scan.header.offsets, scan.header.scales = offset, np.full(3, 0.001)
    scan.x, scan.y, scan.z = (XYZ + offset).T
    scan.red, scan.green, scan.blue = RGB.T * 257
    scan.write(tmp_path / name)
    assert_reads(tmp_path / name, XYZ + offset)
    assert_a_cut_is_refused(tmp_path / name)


def test_each_scan_of_an_e57_is_at_its_pose(tmp_path):
    pye57 = pytest.importorskip("pye57")
    names = "cartesianX", "cartesianY", "cartesianZ", "colorRed", "colorGreen", "colorBlue"
    scan = dict(zip(names, [*XYZ.T.copy(), *RGB.T.astype(np.uint8, order="C")], strict=True))
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        file.write_scan_raw(scan)
        file.write_scan_raw(scan, rotation=np.array([0.0, 0, 0, 1]), translation=np.array([9.0, 0, 0]))
    assert_reads(tmp_path / "a.e57", np.vstack([XYZ, XYZ * (-1, -1, 1) + (9, 0, 0)]), np.vstack([RGB, RGB]))
    assert_a_cut_is_refused(tmp_path / "a.e57")


@pytest.mark.parametrize("name", ["a.obj", "a.glb", "a.stl", "a.ply"])
def test_the_faces_of_a_coarse_mesh_are_covered(tmp_path, name):
    box = trimesh.creation.box((2, 2, 2))
    box.visual.vertex_colors = (55, 0, 255)
    box.export(tmp_path / name)
    cloud = Cloud.read(tmp_path / name)
    np.testing.assert_allclose(np.abs(cloud.xyz).max(1), 1)
    assert np.histogram2d(*cloud.xyz[cloud.xyz[:, 2] > 0.999, :2].T, bins=20)[0].min() > 5
    expected = {"a.glb": [[128, 0, 255]], "a.stl": None}.get(name, [[55, 0, 255]])  # glTF's colour is linear.
    assert (None if cloud.rgb is None else np.unique(cloud.rgb, axis=0).tolist()) == expected
    assert cloud.usual_up == ("y" if name == "a.glb" else "z")


@pytest.mark.parametrize("name", ["a.obj", "a.glb", "a.gltf"])
def test_textures_and_the_scenes_transforms_apply(tmp_path, name):
    uv = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    picture = Image.fromarray(np.uint8([[(200, 30, 30)] * 32 + [(30, 30, 200)] * 32] * 64))
    visual = trimesh.visual.TextureVisuals(uv, trimesh.visual.material.PBRMaterial(baseColorTexture=picture))
    scene = trimesh.Scene()
    wall = trimesh.Trimesh(np.pad(uv, ((0, 0), (0, 1))), [[0, 1, 2], [0, 2, 3]], visual=visual)
    scene.add_geometry(wall, transform=trimesh.transformations.translation_matrix((5, 0, 0)))
    scene.export(tmp_path / name)
    cloud = Cloud.read(tmp_path / name)
    assert np.unique(cloud.rgb[np.abs(cloud.xyz[:, 0] - 5.25) < 0.2], axis=0).tolist() == [[200, 30, 30]]
    assert np.unique(cloud.rgb[np.abs(cloud.xyz[:, 0] - 5.75) < 0.2], axis=0).tolist() == [[30, 30, 200]]


@pytest.mark.parametrize("name", ["a.obj", "a.glb"])
def test_a_mesh_file_of_points_alone(tmp_path, name):
    trimesh.PointCloud(XYZ).export(tmp_path / name)
    assert_reads(tmp_path / name, rgb=None)


@pytest.mark.parametrize("name", ["home.npz", "home.scene"])
def test_a_saved_scene_is_a_cloud(tmp_path, name):
    memory = VoxelMemory(0.03, 1000)
    memory.add(XYZ.T.astype(np.float32), RGB.astype(np.uint8), np.array([3.0, 1, 0]), 0.0)
    write_scene(tmp_path / name, SavedScene("map", memory.snapshot(), np.empty((0, 3))))
    saved, read = memory.cloud(), Cloud.read(tmp_path / name)
    order, read_order = saved.xyz[:, 0].argsort(), read.xyz[:, 0].argsort()
    np.testing.assert_allclose(read.xyz[read_order], saved.xyz[order], atol=1e-5)
    np.testing.assert_array_equal(read.rgb[read_order], saved.rgb[order])


@pytest.mark.parametrize("suffix", ["obj", "glb", "gltf", "stl", "las", "laz", "e57", "xyz", "npz"])
def test_another_kind_of_file_is_refused_quietly_and_left_alone(tmp_path, capfd, suffix):
    path = tmp_path / f"a.{suffix}"
    path.write_text("Dear reader,\nthis is no scan.\n" * 20)
    with pytest.raises(InputError, match=path.name):
        Cloud.read(path)
    assert capfd.readouterr() == ("", "") and path.exists()


@pytest.mark.parametrize("text", ["x,y,z,r,g,b\nn/a,2,3,4,5,6\n1,2,3,4,5,6", "1,2,3\n1,234.5,2,3", "1 2 3\n1 2"])
def test_columns_are_never_shifted(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=r"must be numbers|columns, not"):
        Cloud.read(tmp_path / "a.csv")
