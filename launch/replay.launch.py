"""The live nodes on a bag's clock, with the bag playing. They keep the scene when it ends."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration


def generate_launch_description() -> LaunchDescription:
    live = str(Path(__file__).with_name("live.launch.py"))
    play = ["ros2", "bag", "play", LaunchConfiguration("bag"), "--rate", LaunchConfiguration("rate"), "--delay", "3"]
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag to play"),
            DeclareLaunchArgument("rate", default_value="1.0", description="The speed of play"),
            IncludeLaunchDescription(live, launch_arguments=[("use_sim_time", "true"), ("navigate", "false")]),
            ExecuteProcess(cmd=[*play, "--clock"], output="screen"),
        ]
    )
