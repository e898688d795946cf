"""ros2 launch trajsig_ros quality.launch.py reference:=FILE [config:=FILE] [rviz:=true]"""

from launch.actions import DeclareLaunchArgument
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from trajsig_ros.nodes.launching import PACKAGE, launch_config


def generate_launch_description():
    view = PathJoinSubstitution([FindPackageShare(PACKAGE), "config", "feedback.rviz"])
    return launch_config(
        "quality.yaml",
        DeclareLaunchArgument("rviz", default_value="false", description="Start RViz too."),
        DeclareLaunchArgument("frame", default_value="map", description="RViz's fixed frame."),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=LaunchConfiguration("namespace"),
            arguments=["-d", view, "-f", LaunchConfiguration("frame")],
            condition=IfCondition(LaunchConfiguration("rviz")),
        ),
        quality__reference="The reference file.",
    )
