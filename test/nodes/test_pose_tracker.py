import numpy as np
import pytest
from geometry_msgs.msg import PointStamped, PoseStamped, TransformStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64, String

from trajsig_ros import msg
from trajsig_ros.nodes.conversions import header_message, sample_from

NO_TF = "tf2_msgs is not installed"


def point(stamp, x, frame="camera"):
    message = PointStamped(header=header_message(stamp, frame))
    message.point.x = x
    return message


def transform(stamp, parent, child, x=0.0, half_turn=False):
    message = TransformStamped(header=header_message(stamp, parent), child_frame_id=child)
    message.transform.translation.x = x
    message.transform.rotation.z, message.transform.rotation.w = float(half_turn), 1.0 - half_turn
    return message


def test_points_poses_and_odometry_become_one_sample_under_remapping(ros):
    out = ros.collect(msg.Sample, "elsewhere")
    topics = ["a", "b", "c"]
    node = ros.start("pose_tracker", topics=topics, reliable=topics, remap={"points": "elsewhere"})
    pose, odometry = (
        kind(header=header_message(5.0, "camera")) for kind in (PoseStamped, Odometry)
    )
    pose.pose.position.y, odometry.pose.pose.position.z = 2.0, 3.0
    messages = [point(5.0, 1.0), pose, odometry]
    publishers = [ros.publisher(type(m), topic) for m, topic in zip(messages, topics, strict=True)]
    for publisher, message in zip(publishers, messages, strict=True):
        publisher.publish(message)
    sample = sample_from(ros.wait(lambda: out)[0])
    assert (sample.stamp, sample.names, sample.frame) == (5.0, ("a", "b", "c"), "camera")
    np.testing.assert_array_equal(sample.positions, np.diag([1, 2, 3]))
    np.testing.assert_array_equal(sample.orientations[:, 3], [np.nan, 1, 1])

    # The others have gone silent: the timer lets this one through.
    publishers[0].publish(point(5.1, 4.0))
    ros.wait(lambda: len(out) == 2)
    np.testing.assert_array_equal(sample_from(out[1]).positions[:, 0], [4, np.nan, np.nan])
    assert node.stop() == 0


def test_silence_gets_one_warning_with_the_resolved_topics_and_their_causes(ros):
    ros.publisher(Image, "picture", subscribers=0)
    node = ros.start("pose_tracker", topics=["nobody", "picture"], use_sim_time=True)
    causes = "nobody (no publisher", "picture (it carries sensor_msgs/msg/Image"
    causes = [f"{ros.namespace}/{cause}" for cause in causes]
    # On a busy machine, the first warning may come before the publisher is discovered.
    ros.wait(lambda: all(cause in node.log for cause in causes), timeout=60)
    ros.wait(lambda: causes[1] in ros.health("pose_tracker")["message"], timeout=60)
    ros.sleep(0.6)
    assert node.log.count(causes[1]) == 1


def test_a_still_hand_seen_from_a_moving_robot_stands_still_in_the_fixed_frame(ros):
    tf = pytest.importorskip("tf2_msgs.msg", reason=NO_TF).TFMessage
    out = ros.collect(msg.Sample, "points")
    ros.start("pose_tracker", fixed_frame="odom", tf_timeout=10.0, reliable=["hand", "/tf"])
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    mount = transform(0.0, "base", "camera", 0.25, half_turn=True)
    ros.publisher(tf, "/tf_static", qos=latched).publish(tf(transforms=[mount]))
    hand, moves = ros.publisher(PointStamped, "hand"), ros.publisher(tf, "/tf")
    # The robot drives at 1 m/s; the points come ahead of their transforms, and between them.
    for stamp in np.arange(1.05, 3, 0.1):
        hand.publish(point(stamp, stamp + 0.25 - 7.0))
    for stamp in np.arange(1, 3.1, 0.5):
        moves.publish(tf(transforms=[transform(stamp, "odom", "base", stamp)]))
    ros.wait(lambda: len(out) == 20)
    assert {message.header.frame_id for message in out} == {"odom"}
    np.testing.assert_allclose([message.positions[0].x for message in out], 7.0, atol=1e-6)


def test_a_tf_pair_is_a_point_also_when_its_bag_loops(ros):
    tf = pytest.importorskip("tf2_msgs.msg", reason=NO_TF).TFMessage
    out = ros.collect(msg.Sample, "points")
    ros.start("pose_tracker", topics=["/tf:base.tool"], reliable=["/tf"])
    moves = ros.publisher(tf, "/tf")
    stamps = [1 + index / 4 for index in range(8)] * 2
    for stamp in stamps:
        links = [transform(stamp, "base", "arm", stamp), transform(stamp, "arm", "tool", 10.0)]
        moves.publish(tf(transforms=links))
    ros.wait(lambda: len(out) == len(stamps))
    assert [message.positions[0].x - 10 for message in out] == stamps
    assert out[0].names == ["tool"]


def test_joints_give_a_tool_and_channels_with_a_gripper_beside_them(ros):
    pytest.importorskip("pytransform3d")
    urdf = """<robot name="r"><link name="base"/><link name="arm"/><link name="tip"/>
    <joint name="turn" type="continuous"><parent link="base"/><child link="arm"/>
    <axis xyz="0 0 1"/></joint><joint name="end" type="fixed"><parent link="arm"/>
    <child link="tip"/><origin xyz="1 0 0"/></joint></robot>"""
    out, topics = ros.collect(msg.Sample, "points"), ["joint_states", "gripper"]
    ros.start("pose_tracker", topics=topics, tool="tip", reliable=topics)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    ros.publisher(String, "robot_description", qos=latched).publish(String(data=urdf))
    arm, gripper = ros.publisher(JointState, "joint_states"), ros.publisher(Float64, "gripper")
    gripper.publish(Float64(data=0.04))
    stamps = iter(np.arange(1, 1000, 0.1))

    def turn_to(angle):
        stamp = header_message(next(stamps))
        arm.publish(JointState(header=stamp, name=["turn"], position=[angle]))

    def ready():
        turn_to(3.0)
        return out and np.isfinite(out[-1].positions[0].x) and len(out[-1].channels) == 2

    ros.wait(ready)
    turn_to(3.3 - 2 * np.pi)
    ros.wait(lambda: out[-1].channels[0] != 3.0)
    sample = sample_from(out[-1])
    assert (sample.names, sample.frame) == (("tip",), "base")
    assert dict(zip(sample.channel_names, sample.channels, strict=True)) == pytest.approx(
        {"turn": 3.3, "gripper": 0.04}
    )
    np.testing.assert_allclose(sample.positions[0], [np.cos(3.3), np.sin(3.3), 0], atol=1e-9)
