import numpy as np
import pytest

from vl3d_ros import Cloud, InputError
from vl3d_ros.sensors.cloud_files import write_cloud

RNG = np.random.default_rng(0)
CLOUD = Cloud(RNG.uniform(-4, 4, (20, 3)).astype(np.float32), RNG.integers(0, 256, (20, 3), np.uint8))
PLY = "ply\nformat {} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
PCD = "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nWIDTH {0}\nHEIGHT 1\nPOINTS {0}\nDATA {1}\n"


@pytest.mark.parametrize("name", ["a.ply", "a.PCD", "a.npy"])
@pytest.mark.parametrize("cloud", [CLOUD, Cloud(CLOUD.xyz), Cloud(CLOUD.xyz + np.float64([5e6, 0, 0]), CLOUD.rgb)])
def test_round_trip_is_exact(tmp_path, name, cloud):
    write_cloud(tmp_path / name, cloud)
    read = Cloud.read(tmp_path / name)
    np.testing.assert_array_equal(read.xyz, cloud.xyz)
    np.testing.assert_array_equal(read.rgb, cloud.rgb)


def test_files_agree_with_open3d_and_no_cut_of_them_reads(tmp_path):
    open3d = pytest.importorskip("open3d")
    theirs = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(CLOUD.xyz))
    theirs.colors = open3d.utility.Vector3dVector(CLOUD.rgb / 255)
    theirs.estimate_normals()
    forms = [(suffix, {"write_ascii": text}) for suffix in ("ply", "pcd") for text in (False, True)]
    for suffix, options in [*forms, ("pcd", {"compressed": True})]:
        path = tmp_path / f"cloud.{suffix}"
        open3d.io.write_point_cloud(str(path), theirs, **options)
        np.testing.assert_allclose(Cloud.read(path).xyz, CLOUD.xyz, atol=1e-5)
        np.testing.assert_array_equal(Cloud.read(path).rgb, CLOUD.rgb)
        data = path.read_bytes().rstrip()
        # Text that is cut inside its last number looks like a whole file without a final newline.
        longest = data.rindex(b" ") if options.get("write_ascii") else len(data) - 1
        for length in range(longest, -1, -7):
            path.write_bytes(data[:length])
            with pytest.raises(InputError):
                Cloud.read(path)
        write_cloud(path, CLOUD)
        np.testing.assert_allclose(open3d.io.read_point_cloud(str(path)).colors, CLOUD.rgb / 255)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("windows.ply", ("\ufeff" + PLY.format("ascii", 1) + "\n1 2\t3\n").replace("\n", "\r\n").encode()),
        ("big.ply", PLY.format("binary_big_endian", 1).encode() + np.array([1, 2, 3], ">f4").tobytes()),
        (
            "mesh.ply",
            (PLY.format("ascii", 1) + "1 2 3\n3 0 0 0\n")
            .replace("end_", "element face 1\nproperty list uchar int vertex_indices\nend_")
            .encode(),
        ),
        ("holes.pcd", (PCD.format(2, "ascii") + "nan nan nan 0\n1 2 3 16711680\n").encode()),
    ],
)
def test_forms_that_people_save(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert Cloud.read(tmp_path / name).xyz.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ply", None, "No such file"),
        ("a.ply", "", "empty"),
        ("a.ply", PLY.format("ascii", 0), "no points"),
        ("a.ply", PLY.format("ascii", 1) + "nan nan nan\n", "NaN"),
        ("a.ply", PLY.format("binary_little_endian", 9), "truncated"),
        ("a.ply", PLY.format("ascii", 20_000_001), "limit"),
        ("a.pcd", PCD.format(20_000_001, "binary"), "limit"),
        ("a.pcd", "some prose\n", "header"),
        ("a.npy", "some prose\n", "damaged"),
        ("a.npy", np.zeros((3, 500)), "a row of numbers"),
        ("a.npy", np.array([{}]), "damaged"),
        ("a.fbx", "Kaydara", r"\.ply \.pcd"),
    ],
)
def test_bad_files_name_the_cause_and_print_nothing(tmp_path, capfd, name, content, cause):
    if isinstance(content, str):
        (tmp_path / name).write_text(content)
    elif content is not None:
        np.save(tmp_path / name, content)
    with pytest.raises(InputError, match=cause):
        Cloud.read(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["office1.pcd", "room_scan1.pcd"])
def test_real_compressed_files_agree_with_open3d(samples, name):
    theirs = pytest.importorskip("open3d").io.read_point_cloud(str(samples / name), remove_nan_points=True)
    ours = Cloud.read(samples / name)
    np.testing.assert_array_equal(ours.xyz, theirs.points)
    if theirs.has_colors():
        np.testing.assert_allclose(ours.rgb / 255, theirs.colors)
