"""The qualities of service that are not ROS's default.

Each call makes a new one, as rclpy writes a user's overrides into the profile that it is given.
"""

import os

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from trajsig_ros.io.config import SHIPPED


def best_effort(depth: int) -> QoSProfile:
    """For a subscription, which then suits any publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def latching(depth: int = 1) -> QoSProfile:
    """Who subscribes late still gets the last messages."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def make_room_for_images() -> None:
    """For a process that publishes images, before its first node. A user's own profile stays."""
    if not {"FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"} & set(os.environ):
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(SHIPPED / "large_images.xml")
