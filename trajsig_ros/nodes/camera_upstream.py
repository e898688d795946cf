"""cv_bridge and message_filters where they are installed, and bag replay's own means elsewhere."""

from types import SimpleNamespace
from typing import Any

from rclpy.duration import Duration
from rosbags.image import image_to_cvimage

from trajsig_ros.nodes.conversions import header_message
from trajsig_ros.tracking.frames import QUEUE_SIZE, Matcher, Pair, WholePairs
from trajsig_ros.tracking.images import Pixels, Unpack
from trajsig_ros.trajectory.pairing import Stamped


def image_unpacker() -> tuple[str, Unpack]:
    """The library's name, and its function from an Image to an array."""
    try:
        from cv_bridge import CvBridge, CvBridgeError

        bridge = CvBridge()
        # The cv-bridge on PyPI is not ROS's, and reads depth as bytes.
        usable = bridge.encoding_to_dtype_with_channels("16UC1") == ("uint16", 1)
    except Exception:
        usable = False
    if not usable:
        return "rosbags-image", image_to_cvimage

    def unpack(message: Any) -> Pixels:
        try:
            return bridge.imgmsg_to_cv2(message)
        except CvBridgeError:
            # Older releases do not know every encoding.
            return image_to_cvimage(message)

    return "cv_bridge", unpack


def stamp_matcher() -> tuple[str, type[Matcher]]:
    """The library's name, and a class that matches two streams."""
    try:
        # ROS 1's module of this name needs rospy, and is of no use here.
        from message_filters import rclpy  # noqa: F401
    except ImportError:
        return "built-in", WholePairs
    return "message_filters", Synchronizer


class Synchronizer:
    """ApproximateTimeSynchronizer, fed with stamps that `FramePairing` has checked."""

    def __init__(self) -> None:
        from message_filters import ApproximateTimeSynchronizer, SimpleFilter

        self._inputs = [SimpleFilter(), SimpleFilter()]
        self._matches: list[Pair] = []
        self._filter = ApproximateTimeSynchronizer(self._inputs, QUEUE_SIZE, 0.0)
        self._filter.registerCallback(lambda a, b: self._matches.append((a.frame, b.frame)))

    def add(self, side: int, frame: Stamped, tolerance: float) -> list[Pair]:
        self._filter.slop = Duration(nanoseconds=round(tolerance * 1e9))
        wrapped = SimpleNamespace(header=header_message(frame.stamp), frame=frame)
        self._inputs[side].signalMessage(wrapped)
        return [self._matches.pop()] if self._matches else []
