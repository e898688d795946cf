"""The check before a command that starts or calls nodes."""

from importlib.util import find_spec

from trajsig_ros.errors import TrajsigError


def require_ros(command: str) -> None:
    for module, what in (("rclpy", "ROS 2 (rclpy)"), ("trajsig_ros.msg", "the built messages")):
        if find_spec(module) is None:
            raise TrajsigError(
                f"`trajsig {command}` needs {what}: in a checkout of trajsig_ros run `make build` "
                "and `. .venv/ros.sh`, or source the colcon workspace that holds the package"
            )
