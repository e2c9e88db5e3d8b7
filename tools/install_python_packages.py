"""Install vl3d_ros into the running virtual environment, with ROS from wheels unless an installation is sourced.

The arguments are extras, such as "dev".
"""

import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTED_TORCH = "torch==2.13.0"

ROS_PACKAGES = """rclpy[fastrtps] sensor-msgs visualization-msgs diagnostic-msgs nav-msgs std-srvs ament-cmake
    ament-package ament-cmake-include-directories rosidl-default-generators rosidl-core-generators"""
BUILD_PACKAGES = {
    "kilted": "ament-cmake-ros-core",
    "jazzy": """ament-cmake-ros ament-cmake-gmock ament-cmake-gtest ament-cmake-pytest python-cmake-module
        fastrtps-cmake-module""",
}


def ros_wheels() -> list[str]:
    distro = "jazzy" if sys.version_info[:2] == (3, 12) else "kilted"
    wheels = [f"ros-{distro}-{name}" for name in f"{ROS_PACKAGES} {BUILD_PACKAGES[distro]}".split()]
    return [*wheels, "catkin-pkg", "empy"]  # The build tools import these without declaring them.


def main() -> None:
    # colcon needs setuptools below 80, and torch needs 77 or later.
    wanted = ["setuptools>=77.0.3,<80", "--editable", f"{ROOT}[{','.join(sys.argv[1:])}]".removesuffix("[]")]
    if find_spec("torch") is None:
        wanted.append(TESTED_TORCH)
    if not os.environ.get("AMENT_PREFIX_PATH"):
        wanted += ros_wheels()
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as kept:
        # A robot's torch is built for its GPU, and its ROS against its NumPy.
        kept.writelines(f"{name}=={version(name)}\n" for name in ("torch", "numpy") if find_spec(name))
        kept.flush()
        print("Installing Python packages", flush=True)
        sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", "-q", "--constraint", kept.name, *wanted]))


if __name__ == "__main__":
    main()
