"""cv_bridge and message_filters where they are installed, and bag replay's own means elsewhere."""

from collections import deque
from typing import Any

from rosbags.image import image_to_cvimage

from trajsig_ros.nodes.conversions import time_message
from trajsig_ros.tracking.frames import QUEUE_SIZE, Matcher, Pair, WholePairs
from trajsig_ros.tracking.images import Decode, Pixels
from trajsig_ros.trajectory.pairing import Stamped


def image_decoder() -> tuple[str, Decode]:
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

    def decode(message: Any, encoding: str | None) -> Pixels:
        try:
            return bridge.imgmsg_to_cv2(message, encoding or "passthrough")
        except CvBridgeError:
            # Older releases do not know every encoding.
            return image_to_cvimage(message, encoding)

    return "cv_bridge", decode


def stamp_matcher() -> tuple[str, type[Matcher]]:
    """The library's name, and a class that matches two streams."""
    try:
        # ROS 1's module of this name needs rospy, and is of no use here.
        from message_filters import rclpy  # noqa: F401
    except ImportError:
        return "built-in", WholePairs
    return "message_filters", Synchronizer


class Synchronizer:
    """ApproximateTimeSynchronizer, fed with the messages that `FramePairing` has put in order.

    Its slop is fixed when it is made, so it is made anew when the frame rate changes.
    """

    def __init__(self) -> None:
        self._slop = 0.0
        self._waiting = [deque[Stamped](maxlen=QUEUE_SIZE) for _ in range(2)]
        self._matches: list[tuple[Any, Any]] = []

    def add(self, side: int, frame: Stamped, tolerance: float) -> list[Pair]:
        # This differs from the driver's stamp only if that never changes.
        frame.item.header.stamp = time_message(frame.stamp)
        self._waiting[side].append(frame)
        if abs(tolerance - self._slop) > 0.05 * tolerance:
            self._start(tolerance)
        else:
            self._inputs[side].signalMessage(frame.item)
        matches, self._matches = self._matches, []
        pairs = [tuple(map(_taken, self._waiting, match)) for match in matches]
        return [tuple(filter(None, pair)) for pair in pairs if all(pair)]

    def _start(self, slop: float) -> None:
        from message_filters import ApproximateTimeSynchronizer, SimpleFilter

        self._slop, self._inputs = slop, [SimpleFilter(), SimpleFilter()]
        synchroniser = ApproximateTimeSynchronizer(self._inputs, QUEUE_SIZE, slop)
        synchroniser.registerCallback(lambda *pair: self._matches.append(pair))
        for source, frames in zip(self._inputs, self._waiting, strict=True):
            for frame in frames:
                source.signalMessage(frame.item)


def _taken(waiting: deque[Stamped], message: Any) -> Stamped | None:
    """The frame of this message, unless a later one has gone. Those before it go with it."""
    place = next((n for n, frame in enumerate(waiting) if frame.item is message), None)
    return None if place is None else [waiting.popleft() for _ in range(place + 1)][-1]
