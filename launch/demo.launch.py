"""The live nodes with a simulated camera in a generated room. It publishes TF: do not run it beside a robot."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import ExecuteProcess, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.substitutions import ExecutableInPackage


def generate_launch_description() -> LaunchDescription:
    live = str(Path(__file__).with_name("live.launch.py"))
    demo = [ExecutableInPackage("vl3d", "vl3d_ros"), "demo", "--stay", "--attach", LaunchConfiguration("namespace")]
    return LaunchDescription(
        [
            IncludeLaunchDescription(live, launch_arguments=[("navigate", "false")]),
            ExecuteProcess(cmd=demo, output="screen"),
        ]
    )
