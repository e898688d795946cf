"""Between ROS messages and the library's types."""

import math
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion
from std_msgs.msg import Header

from trajsig_ros import msg
from trajsig_ros.arrays import Floats
from trajsig_ros.io.messages import SAMPLE_TYPE, sample_from_message, seconds
from trajsig_ros.trajectory.types import Sample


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
        confidences=[] if sample.confidences is None else sample.confidences.tolist(),
        channel_names=sample.channel_names,
        channels=[] if sample.channels is None else sample.channels.tolist(),
    )


def sample_from(message: Any, stamp: float | None = None) -> Sample:
    """A Sample message's content. A node passes `stamp_of(message.header)` as the stamp."""
    return sample_from_message(
        message, SAMPLE_TYPE, seconds(message.header.stamp) if stamp is None else stamp
    )
