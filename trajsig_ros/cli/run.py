import argparse

from trajsig_ros.cli.ros import require_ros
from trajsig_ros.errors import error_context
from trajsig_ros.io.config import nodes_to_start, read_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", metavar="CONFIG", help="a ROS parameters file, or the name of a shipped one"
    )
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="all that follows goes to ROS, as in --ros-args -r __ns:=/robot -p model:=my.model",
    )


def run(arguments: argparse.Namespace) -> int:
    rules = (word.partition("__ns:=") for word in arguments.ros_args)
    config = read_config(arguments.config, next((name for _, found, name in rules if found), ""))
    require_ros("run")
    from trajsig_ros.nodes.runner import run_nodes

    with error_context(arguments.config):
        run_nodes(nodes_to_start(config), ["--ros-args", *arguments.ros_args])
    return 0
