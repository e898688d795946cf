"""The qualities of service that are not ROS's default.

Each call makes a new one, as rclpy writes a user's overrides into the profile that it is given.
"""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


def best_effort(depth: int) -> QoSProfile:
    """For a subscription, which then suits any publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def latching(depth: int = 1) -> QoSProfile:
    """Who subscribes late still gets the last messages."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
