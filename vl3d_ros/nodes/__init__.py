"""The ROS 2 nodes and their client: the only code that imports rclpy."""

import sys
from importlib import import_module

from vl3d_ros.errors import Vl3dError


class RosMissingError(Vl3dError, ImportError):
    """This Python cannot import ROS or the project's interfaces."""


_HINTS = {
    "rclpy": "Source a ROS 2 installation made for this Python, or run `make setup`",
    "vision_msgs.msg": "Install the dependencies in package.xml with rosdep, or run `make setup`",
    "vl3d_interfaces.action": "colcon does not look for a package inside a package: build with "
    "`--base-paths src src/vl3d_ros/vl3d_interfaces` and source the workspace, or run `make setup`",
}
for _module, _hint in _HINTS.items():
    try:
        import_module(_module)
    except ImportError as _error:
        _cause = str(_error).splitlines()[0]
        raise RosMissingError(f"{sys.executable} cannot import {_module} ({_cause}). {_hint}") from None

NAMESPACE = "vl3d"
