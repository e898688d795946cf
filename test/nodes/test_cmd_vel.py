import sys
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Twist
from std_msgs.msg import Bool

from trajsig_ros import msg
from trajsig_ros.nodes.conversions import header_message, sample_message
from trajsig_ros.trajectory.types import Sample

EXAMPLE = Path(__file__).parents[2] / "examples/gesture_drive.py"


def test_each_motion_needs_a_wake_gesture_and_ends_by_time_out_lost_input_stop_and_ctrl_c(ros):
    commands = ros.collect(Twist, "cmd_vel")
    rules = ("-r", f"__ns:={ros.namespace}")
    hand = sample_message(Sample(100.0, np.array([[0, 0, 0], [np.nan] * 3]), ("left", "right")))
    points, gestures = (
        ros.publisher(msg.Sample, "points", 0),
        ros.publisher(msg.Gesture, "gestures", 0),
    )
    tracking = ros.node.create_timer(0.03, lambda: points.publish(hand))

    def drive():
        def moving():
            gestures.publish(msg.Gesture(header=header_message(100.0), label="forward"))
            ros.sleep(0.1)
            return commands and commands[-1].linear.x == 0.2

        ros.wait(moving)

    def stopped():
        return commands[-1] == Twist()

    brief = ros.spawn(sys.executable, EXAMPLE, "--ros-args", *rules, "-p", "duration:=0.4")

    def refused():
        gestures.publish(msg.Gesture(header=header_message(100.0), label="forward"))
        ros.sleep(0.1)
        return "not moving" in brief.log

    ros.wait(refused)
    assert all(command == Twist() for command in commands)
    ros.publisher(Bool, "armed", 0)
    drive()
    ros.wait(stopped)
    brief.stop()

    endless = ros.spawn(sys.executable, EXAMPLE, "--ros-args", *rules, "-p", "duration:=1e6")
    drive()
    tracking.cancel()
    ros.wait(stopped)
    tracking.reset()
    drive()
    gestures.publish(msg.Gesture(header=header_message(90.0), label="forward"))
    ros.wait(stopped)
    drive()
    held = ros.publisher(msg.Guess, "held")
    holding = ros.node.create_timer(0.1, lambda: held.publish(msg.Guess(label="stop")))
    ros.wait(stopped)
    commands.clear()
    gestures.publish(msg.Gesture(header=header_message(100.0), label="forward"))
    ros.wait(lambda: len(commands) > 3)
    assert all(command == Twist() for command in commands)
    holding.cancel()
    drive()
    assert endless.stop() == 0
    ros.wait(stopped)
