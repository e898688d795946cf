"""Between ROS messages and the library's types."""

import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion
from std_msgs.msg import Header

from trajsig_ros import msg
from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.types import Sample


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def time_message(time: float) -> Time:
    whole = math.floor(time)
    carry, nanoseconds = divmod(round((time - whole) * 1e9), 10**9)
    return Time(sec=whole + carry, nanosec=nanoseconds)


def header_message(stamp: float, frame: str = "") -> Header:
    return Header(stamp=time_message(stamp), frame_id=frame)


def point_messages(positions: Floats) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in positions.tolist()]


def sample_message(sample: Sample) -> Any:
    orientations = [] if sample.orientations is None else sample.orientations.tolist()
    return msg.Sample(
        header=header_message(sample.stamp, sample.frame),
        names=sample.names,
        positions=point_messages(sample.positions),
        orientations=[Quaternion(x=x, y=y, z=z, w=w) for x, y, z, w in orientations],
    )


def sample_from(message: Any, stamp: float | None = None) -> Sample:
    """A Sample message's content. A node passes `stamp_of(message.header)` as the stamp."""
    names, positions, rotations = tuple(message.names), message.positions, message.orientations
    if not names or len(positions) != len(names) or len(rotations) not in (0, len(names)):
        raise TrajsigError(
            f"a sample has {len(names)} names, {len(positions)} positions and {len(rotations)} "
            "orientations; it needs one position a name, and one orientation a name or none"
        )
    return Sample(
        seconds(message.header.stamp) if stamp is None else stamp,
        np.array([(point.x, point.y, point.z) for point in positions]),
        names,
        np.array([(q.x, q.y, q.z, q.w) for q in rotations]) if rotations else None,
        message.header.frame_id,
    )
