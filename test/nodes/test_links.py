"""What crosses from one process to another, and when."""

import time
from dataclasses import replace

import numpy as np

from trajsig_ros import msg
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.conversions import sample_from, sample_message
from trajsig_ros.nodes.lateness import LatenessSettings
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.types import Sample

CLOCK_OFFSET = -3600.0


def test_a_gesture_that_the_link_held_is_never_published(ros, digits_model):
    motion = Person(9).perform("258")
    held, resumed = motion.segments[0].start - 0.2, motion.segments[1].end + 1.0
    usual = LatenessSettings().max_lateness
    node = ros.start("recognizer", model=digits_model, reliable=["points"], max_lateness=usual)
    points, events = ros.publisher(msg.Sample, "points"), ros.collect(msg.Gesture, "gestures")
    samples = list(motion.trajectory.samples())
    rest = [replace(samples[0], stamp=samples[0].stamp - n / 30) for n in range(45, 0, -1)]
    zero = time.time() - rest[0].stamp
    for sample in rest + samples:
        due = resumed if held < sample.stamp < resumed else sample.stamp
        ros.sleep(zero + due - time.time())
        points.publish(sample_message(replace(sample, stamp=zero + sample.stamp + CLOCK_OFFSET)))
    ros.sleep(1.0)
    assert [event.label for event in events] == ["8"]
    assert seconds(events[0].start) - zero - CLOCK_OFFSET > resumed - 0.5
    assert "late, and is dropped" in node.log


def test_confidences_and_channels_cross_to_a_node_and_back(ros):
    ros.start("descriptor", reliable=["points"], channels=["grip", "force"])
    out, points = ros.collect(msg.Sample, "smoothed"), ros.publisher(msg.Sample, "points")
    stamps = iter(range(10**6))

    def send():
        sample = Sample(
            next(stamps) / 30,
            np.array([[1.0, 2, 3], [4, 5, 6]]),
            ("a", "b"),
            confidences=np.array([0.25, 0.75]),
            channel_names=("grip", "force"),
            channels=np.array([0.04, np.nan]),
        )
        points.publish(sample_message(sample))

    back = sample_from(ros.wait(lambda: send() or out)[0])
    assert back.confidences.tolist() == [0.25, 0.75]
    assert back.channel_names == ("grip", "force")
    np.testing.assert_array_equal(back.channels, [0.04, np.nan])
