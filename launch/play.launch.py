"""ros2 launch trajsig_ros play.launch.py bag:=BAG [config:=FILE] [model:=FILE] [rate:=1.0]

Plays a bag through the nodes of a configuration on simulated time, and stops at its end.
"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetLaunchConfiguration, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from trajsig_ros.nodes.launching import PACKAGE, configured_nodes, launch_config

DEFAULT = "recognizer.yaml"


def player(context):
    given = context.launch_configurations
    parameters = {
        "bag": ParameterValue(given["bag"], value_type=str),
        "rate": float(given["rate"]),
        "wait_for": list(configured_nodes(context, DEFAULT)),
    }
    return [
        Node(
            package=PACKAGE,
            executable="player",
            namespace=given["namespace"] or None,
            parameters=[parameters],
            output="screen",
            on_exit=Shutdown(),
        )
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag to play."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Speed of playback."),
            SetLaunchConfiguration("use_sim_time", "true"),
            launch_config(
                DEFAULT,
                OpaqueFunction(function=player),
                recognizer__model="The model file.",
            ),
        ]
    )
