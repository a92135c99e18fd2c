"""Both nodes: ros2 launch transparent_perception glass.launch.py camera:=realsense"""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from transparent_perception.ros.environment import config_file
from transparent_perception.ros.launching import segmenter_arguments, start

PRESETS = {
    "realsense": {  # realsense-ros with align_depth.enable:=true enable_sync:=true
        "image": "/camera/camera/color/image_raw",
        "camera_info": "/camera/camera/color/camera_info",
        "depth": "/camera/camera/aligned_depth_to_color/image_raw",
    },
    "plain": {"image": "/image_raw", "camera_info": "/camera_info", "depth": ""},
}


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    topics = {name: given[name] or preset for name, preset in PRESETS[given["camera"]].items()}
    image = {"image": topics.pop("image")}
    overrides = {} if topics["depth"] else {"use_depth": False}
    nodes = [start(context, "segmenter", image), start(context, "locator", topics, overrides)]
    if given["rviz"] == "true":
        nodes.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"],
                arguments=["-d", config_file("glass.rviz")],
                parameters=[{"use_sim_time": given["use_sim_time"].lower() == "true"}],
            )
        )
    return nodes


def generate_launch_description() -> LaunchDescription:
    declare, instead = DeclareLaunchArgument, "topic, if it is not the preset's."
    return LaunchDescription(
        [
            declare(
                "camera",
                default_value="realsense",
                choices=list(PRESETS),
                description="Topic names.",
            ),
            declare("depth", default_value="", description=f"The aligned depth {instead}"),
            declare(
                "camera_info", default_value="", description=f"The colour's CameraInfo {instead}"
            ),
            declare(
                "rviz", default_value="false", choices=["true", "false"], description="Open RViz."
            ),
            *segmenter_arguments(""),
            OpaqueFunction(function=_nodes),
        ]
    )
