"""The camera nodes' messages."""

import math
from array import array
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import CameraInfo, Image

from trajsig_ros import msg
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.conversions import header_message, sample_message, time_message
from trajsig_ros.nodes.transforms import FixedFrame
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.triangulation import PixelPairs
from trajsig_ros.tracking.images import Pixels, image_fields
from trajsig_ros.trajectory.types import Sample

MAX_SINGLES = 64


def image_message(image: Pixels, stamp: float, frame: str) -> Image:
    fields = image_fields(image)
    # rclpy would check any other sequence byte by byte.
    data = array("B")
    data.frombytes(fields["data"])
    return Image(header=header_message(stamp, frame), **fields | {"data": data})


def info_message(camera: Camera, header: Any) -> CameraInfo:
    fields = {key: np.asarray(value).tolist() for key, value in camera.info_fields().items()}
    return CameraInfo(header=header, **fields)


def pixels_message(pairs: PixelPairs) -> Any:
    return msg.PixelPairs(
        header=header_message(pairs.stamps[0], pairs.frame),
        right_stamp=time_message(pairs.stamps[1]),
        rectified=pairs.rectified,
        names=pairs.names,
        pixels=array("d", pairs.pixels.ravel()),
        confidences=array("d", pairs.confidences),
    )


def pixels_from(message: Any) -> PixelPairs:
    if not message.names or len(message.pixels) != 4 * len(message.names):
        raise TrajsigError(
            f"pixel pairs have {len(message.names)} names and {len(message.pixels)} coordinates; "
            "they need four coordinates a name"
        )
    left = seconds(message.header.stamp)
    return PixelPairs(
        (left, seconds(message.right_stamp) or left),
        tuple(message.names),
        np.array(message.pixels).reshape(-1, 2, 2),
        np.array(message.confidences),
        message.rectified,
        message.header.frame_id,
    )


class TrackedPoints:
    """Publishes `points`, and the first point on `point`; each of several on `point/NAME` too."""

    def __init__(self, node: TrajsigNode) -> None:
        self._node, self._fixed_frame = node, FixedFrame(node)
        self._samples = node.advertise(msg.Sample, "points")
        self._singles = {"point": node.advertise(PointStamped, "point")}

    def publish(self, sample: Sample) -> None:
        self._fixed_frame.put(sample, self._deliver)

    def _deliver(self, sample: Sample) -> None:
        message = sample_message(sample)
        self._samples.publish(message)
        self._publish_single("point", message.header, message.positions[0])
        if len(sample.names) > 1:
            for name, position in zip(sample.names, message.positions, strict=True):
                self._publish_single(f"point/{name}", message.header, position)

    def _publish_single(self, topic: str, header: Any, point: Point) -> None:
        if topic not in self._singles and len(self._singles) <= MAX_SINGLES:
            self._singles[topic] = self._node.advertise(PointStamped, topic)
        publisher = self._singles.get(topic)
        if publisher and publisher.get_subscription_count() and math.isfinite(point.x):
            publisher.publish(PointStamped(header=header, point=point))
