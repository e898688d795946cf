"""Subscriptions to a camera, which take the best service that its publishers offer.

Best effort suits any publisher, but an image travels in many pieces and is lost with any one of
them: over Fast DDS's defaults, most 640x480 frames are. And a few drivers send CameraInfo only
once, latched. So these start as best effort, and follow the publishers as they come and go.
"""

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.qos import best_effort
from trajsig_ros.tracking.recordings.sources import uncompressed

# Under load the middleware keeps this many of a stream's newest frames, and drops the oldest.
IMAGE_QUEUE = 5
LOOK_SECONDS = 0.25


def subscribe_to_images(node: TrajsigNode, topic: str, callback: Callable[[Any], None]) -> None:
    kind = Image if topic == uncompressed(topic) else CompressedImage
    _follow_publishers(node, node.subscribe(kind, topic, callback, depth=IMAGE_QUEUE), False)


def subscribe_to_info(node: TrajsigNode, topic: str, callback: Callable[[Any], Any]) -> None:
    subscription = node.subscribe(CameraInfo, topic, callback, depth=1, expected=False)
    _follow_publishers(node, subscription, True)


def _follow_publishers(node: TrajsigNode, subscription: Subscription, want_old: bool) -> None:
    topic, kind, callback = subscription.topic_name, subscription.msg_type, subscription.callback
    if node.overrides_qos(topic):
        return

    def look() -> None:
        nonlocal subscription
        offers = [offer.qos_profile for offer in node.get_publishers_info_by_topic(topic)]
        now = subscription.qos_profile
        wanted = best_effort(now.depth)
        if all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers):
            wanted.reliability = ReliabilityPolicy.RELIABLE
        if want_old and all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers):
            wanted.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if offers and (wanted.reliability, wanted.durability) != (now.reliability, now.durability):
            node.destroy_subscription(subscription)
            subscription = node.create_subscription(kind, topic, callback, wanted)

    node.every(LOOK_SECONDS, look)
