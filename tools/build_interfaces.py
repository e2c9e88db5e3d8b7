"""Build vl3d_interfaces, and the standard message types that are missing, into the running virtual environment."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PREFIX = Path(sys.prefix)

MANIFEST = """<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>The part of {name} that vl3d_ros uses</description>
  <maintainer email="maintainers@example.org">vl3d_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""
CMAKE = """cmake_minimum_required(VERSION 3.16)
project({name})
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
rosidl_generate_interfaces({name} {files} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)
ament_package()
"""


def mend_wheel_paths() -> None:
    """The ROS wheels' CMake files name two include folders of the machine that built them."""
    for path in PREFIX.glob("share/**/*.cmake"):
        text = path.read_text()
        if "/opt/python/cp" in text:
            text = re.sub(r'/opt/python/cp[^;"]*/numpy/[^;"]*include', np.get_include(), text)
            path.write_text(re.sub(r'/opt/python/cp[^;"]*', sysconfig.get_path("include"), text))


def as_package(declarations: Path, scratch: Path) -> Path:
    package = shutil.copytree(declarations, scratch / "src" / declarations.name)
    files = " ".join(path.relative_to(package).as_posix() for path in sorted(package.glob("*/*")))
    (package / "package.xml").write_text(MANIFEST.format(name=package.name))
    (package / "CMakeLists.txt").write_text(CMAKE.format(name=package.name, files=files))
    return package


def install(package: Path, scratch: Path) -> None:
    print(f"Building {package.name}", flush=True)
    environment = dict(os.environ)
    for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"):
        environment[name] = os.pathsep.join(filter(None, [str(PREFIX), os.environ.get("AMENT_PREFIX_PATH")]))
    build = str(scratch / "build" / package.name)
    options = {
        "BUILD_TESTING": "OFF",
        "CMAKE_INSTALL_PREFIX": PREFIX,
        "Python3_EXECUTABLE": sys.executable,
        "PYTHON_EXECUTABLE": sys.executable,
        "PYTHON_INSTALL_DIR": Path(sysconfig.get_path("purelib")).relative_to(PREFIX),
    }
    for command in (
        ["cmake", "-S", str(package), "-B", build, *(f"-D{key}={value}" for key, value in options.items())],
        ["cmake", "--build", build, "--target", "install", "--parallel", str(os.cpu_count())],
    ):
        done = subprocess.run(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode:
            sys.exit(f"{done.stdout}\nCould not build {package.name}")


def main() -> None:
    mend_wheel_paths()
    with tempfile.TemporaryDirectory() as scratch:
        for declarations in sorted((ROOT / "tools" / "message_types").glob("*_msgs")):
            if find_spec(declarations.name) is None:
                install(as_package(declarations, Path(scratch)), Path(scratch))
        install(ROOT / "vl3d_interfaces", Path(scratch))


if __name__ == "__main__":
    main()
