"""Messages as samples. Only field names are used, so rclpy's and rosbags' messages both fit."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.limits import check_size
from trajsig_ros.trajectory.types import DEFAULT_POINT, Sample

SAMPLE_TYPE = "trajsig_ros/msg/Sample"
POSE_ARRAY_TYPE = "geometry_msgs/msg/PoseArray"

# Where each type keeps its one position and orientation.
_FIELDS = {
    "geometry_msgs/msg/Point": ("", ""),
    "geometry_msgs/msg/Point32": ("", ""),
    "geometry_msgs/msg/PointStamped": ("point", ""),
    "geometry_msgs/msg/Vector3": ("", ""),
    "geometry_msgs/msg/Vector3Stamped": ("vector", ""),
    "geometry_msgs/msg/Pose": ("position", "orientation"),
    "geometry_msgs/msg/PoseStamped": ("pose.position", "pose.orientation"),
    "geometry_msgs/msg/PoseWithCovariance": ("pose.position", "pose.orientation"),
    "geometry_msgs/msg/PoseWithCovarianceStamped": ("pose.pose.position", "pose.pose.orientation"),
    "geometry_msgs/msg/Transform": ("translation", "rotation"),
    "geometry_msgs/msg/TransformStamped": ("transform.translation", "transform.rotation"),
    "nav_msgs/msg/Odometry": ("pose.pose.position", "pose.pose.orientation"),
    "visualization_msgs/msg/Marker": ("pose.position", "pose.orientation"),
}
_BODIES_TYPES = ("mocap4r2_msgs/msg/RigidBodies", "mocap_msgs/msg/RigidBodies")
POINT_TYPES = (SAMPLE_TYPE, POSE_ARRAY_TYPE, *_BODIES_TYPES, *_FIELDS)
SCALAR_TYPES = tuple(
    f"std_msgs/msg/{name}"
    for name in ("Float32", "Float64", "Bool", "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16")
)

_XYZ = attrgetter("x", "y", "z")
_XYZW = attrgetter("x", "y", "z", "w")


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def point_name(topic: str) -> str:
    """The name of the point that a topic or a TF pair carries: /hands/left gives hands_left."""
    name = topic.rpartition(".")[2] if ":" in topic else topic
    return name.strip("/").replace("/", "_") or DEFAULT_POINT


def sample_from_message(
    message: Any, type_name: str, stamp: float, name: str = DEFAULT_POINT
) -> Sample:
    """A message of the `POINT_TYPES` or `SCALAR_TYPES`. `name` is for what it does not name."""
    if type_name in SCALAR_TYPES:
        value = np.array([message.data], np.float64)
        return Sample(stamp, np.empty((0, 3)), (), channels=value, channel_names=(name,))
    frame = message.header.frame_id if hasattr(message, "header") else ""
    if type_name in _FIELDS:
        pose = np.array([_pose_getter(type_name)(message)], np.float64)
        return Sample(stamp, pose[:, :3], (name,), pose[:, 3:] if pose.size > 3 else None, frame)
    confidences = channels = channel_names = ()
    if type_name == SAMPLE_TYPE:
        names, positions = tuple(message.names), message.positions
        orientations, confidences = message.orientations, message.confidences
        channels, channel_names = message.channels, tuple(message.channel_names)
        if len(positions) != len(names) or {len(orientations), len(confidences)} - {0, len(names)}:
            raise TrajsigError(
                f"a sample has {len(names)} names, {len(positions)} positions, "
                f"{len(orientations)} orientations and {len(confidences)} confidences"
            )
        if len(channels) != len(channel_names):
            raise TrajsigError(
                f"a sample has {len(channel_names)} channel names and {len(channels)} channels"
            )
    elif type_name == POSE_ARRAY_TYPE:
        names = tuple(f"{name}_{index}" for index in range(len(message.poses)))
        positions = [pose.position for pose in message.poses]
        orientations = [pose.orientation for pose in message.poses]
    else:
        bodies = message.rigidbodies
        names = tuple(body.rigid_body_name or f"{name}_{i}" for i, body in enumerate(bodies))
        positions = [body.pose.position for body in bodies]
        orientations = [body.pose.orientation for body in bodies]
    check_size(1, len(names) + len(channel_names))
    return Sample(
        stamp,
        np.array([_XYZ(item) for item in positions], np.float64).reshape(-1, 3),
        names,
        np.array([_XYZW(item) for item in orientations], np.float64) if orientations else None,
        frame,
        np.array(confidences, np.float64) if len(confidences) else None,
        np.array(channels, np.float64) if channel_names else None,
        channel_names,
    )


@cache
def _pose_getter(type_name: str) -> Callable[[Any], tuple[float, ...]]:
    position, orientation = _FIELDS[type_name]
    paths = [f"{position}.{axis}".lstrip(".") for axis in "xyz"]
    return attrgetter(*paths, *(f"{orientation}.{axis}" for axis in "xyzw" if orientation))
