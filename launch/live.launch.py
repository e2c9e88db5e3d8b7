"""The three nodes, each started again if it dies, and optionally RViz."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch_ros.actions import Node

CONFIG = Path(get_package_share_directory("vl3d_ros")) / "config"
PRESETS = sorted(path.stem for path in (CONFIG / "sensors").glob("*.yaml"))
ARGUMENTS = [
    ("sensor", "", f"One preset, or several with commas between them: {', '.join(PRESETS)}"),
    ("topic", "", "A PointCloud2 topic, or with a preset, its topic under another name"),
    ("params_file", "", "A YAML file of parameters, which overrides the presets"),
    ("world_frame", "", "The fixed, z-up frame; map unless params_file names another"),
    ("robot_frame", "", "The robot's frame; base_link unless params_file names another"),
    ("checkpoint", "", "A checkpoint folder or hub id, instead of the starter weights"),
    ("scene_file", "", "A file that keeps the scene across restarts"),
    ("namespace", "vl3d", "The nodes' namespace"),
    ("tf_namespace", "", "The namespace of tf and tf_static, on a robot that has one"),
    ("keyframes", "", "false to leave the camera's photographs unused, and its 2D models unloaded"),
    ("navigate", "false", "Drive the robot with Nav2"),
    ("use_sim_time", "false", "Follow /clock"),
    ("rviz", "false", "Open RViz"),
]


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    presets = given["sensor"].replace(",", " ").split()
    if unknown := sorted(set(presets) - set(PRESETS)):
        raise ValueError(f"there is no preset {unknown[0]}; the presets are {', '.join(PRESETS)}")
    if given["topic"] and len(presets) > 1:
        raise ValueError("topic serves one sensor; name the topics of several in params_file")
    if given["params_file"] and not Path(given["params_file"]).is_file():
        raise ValueError(f"params_file {given['params_file']} does not exist")

    values = {name: given[name] for name in ("world_frame", "robot_frame", "checkpoint", "scene_file") if given[name]}
    values |= {name: IfCondition(given[name]).evaluate(context) for name in ("navigate", "use_sim_time")}
    if given["keyframes"]:
        values["keyframes"] = IfCondition(given["keyframes"]).evaluate(context)
    if len(presets) > 1:
        values["sensors"] = presets
    if given["topic"]:
        values[f"{presets[0] if presets else 'sensor'}.topic"] = "/" + given["topic"].lstrip("/")
    files = [str(CONFIG / "sensors" / f"{preset}.yaml") for preset in presets]
    files += [given["params_file"]] if given["params_file"] else []
    tf = [(f"/{name}", str(Path("/", given["tf_namespace"].strip("/"), name))) for name in ("tf", "tf_static")]
    common = {"namespace": given["namespace"], "remappings": tf, "output": "screen"}
    return [
        *(
            Node(
                package="vl3d_ros",
                executable=name,
                name=name,
                parameters=[*files, values],
                respawn=True,
                respawn_delay=2.0,
                **common,
            )
            for name in ("scene_node", "query_node", "instruction_node")
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(CONFIG / "vl3d.rviz"), "-f", given["world_frame"] or "map"],
            parameters=[{"use_sim_time": values["use_sim_time"]}],
            condition=IfCondition(given["rviz"]),
            **common,
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in ARGUMENTS]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
