#!/usr/bin/env python3
"""Drive a robot by gesture. Run it beside a recognizer that is set up as in config/drive.yaml.

    python examples/gesture_drive.py --ros-args -p stamped:=true

After the wake gesture, each of MOTIONS moves the robot for `duration` seconds. Any other gesture
stops it, and so does losing sight of the person. While the pose `stop` is held, nothing starts it.
Keep the base's own cmd_vel time-out on: a killed node cannot send a stop.
"""

import math
import signal
import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from trajsig_ros.msg import Gesture, Guess, Sample

from trajsig_ros.io.messages import seconds

# Forward speed (m/s) and turn rate (rad/s).
MOTIONS = {"forward": (0.2, 0.0), "back": (-0.1, 0.0), "left": (0.0, 0.5), "right": (0.0, -0.5)}
STOP = (0.0, 0.0)


class GestureDrive(Node):
    def __init__(self):
        super().__init__("gesture_drive")
        self.duration = self.declare_parameter("duration", 2.0).value
        self.input_timeout = self.declare_parameter("input_timeout", 0.5).value
        self.stamped = self.declare_parameter("stamped", False).value
        self.need_wake = self.declare_parameter("need_wake", True).value
        self.motion = STOP
        self.held_until = self.deadline = self.seen_at = self.seen_stamp = -math.inf
        self.commands = self.create_publisher(
            TwistStamped if self.stamped else Twist, "cmd_vel", 10
        )
        self.create_subscription(Sample, "points", self.on_points, qos_profile_sensor_data)
        self.create_subscription(Gesture, "gestures", self.on_gesture, 10)
        self.create_subscription(Guess, "held", self.on_held, 10)
        self.create_timer(0.05, self.drive, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def on_points(self, sample):
        if any(math.isfinite(point.x) for point in sample.positions):
            self.seen_at, self.seen_stamp = time.monotonic(), seconds(sample.header.stamp)

    def on_gesture(self, gesture):
        # A gesture that was held up on its way, as by a broken link, must not start the robot.
        fresh = self.seen_stamp - seconds(gesture.header.stamp) < self.input_timeout
        self.motion = MOTIONS.get(gesture.label, STOP) if fresh and self.may_start() else STOP
        self.deadline = time.monotonic() + self.duration
        if self.motion == STOP:
            self.send(STOP)

    def on_held(self, pose):
        """This comes ten times a second for as long as a pose is held."""
        if pose.label == "stop":
            self.motion, self.held_until = STOP, time.monotonic() + self.input_timeout
            self.send(STOP)

    def may_start(self):
        # A recognizer with a wake gesture publishes `armed`, and holds back what comes unasked.
        if self.need_wake and not self.count_publishers(self.resolve_topic_name("armed")):
            self.get_logger().error("not moving: set the recognizer's `wake`, or need_wake:=false")
            return False
        return time.monotonic() > self.held_until

    def drive(self):
        """Silent while stopped, so that a joystick can share the topic."""
        if self.motion != STOP:
            if time.monotonic() > min(self.deadline, self.seen_at + self.input_timeout):
                self.motion = STOP
            self.send(self.motion)

    def send(self, motion):
        command = TwistStamped()
        command.header.stamp = self.get_clock().now().to_msg()
        command.twist.linear.x, command.twist.angular.z = motion
        self.commands.publish(command if self.stamped else command.twist)


def main():
    # rclpy's own handlers would shut ROS down before the last stop could be sent.
    stops = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stops.append(True))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = GestureDrive()
    try:
        while not stops:
            rclpy.spin_once(node)
    finally:
        node.send(STOP)
        node.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    main()
