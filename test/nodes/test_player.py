from functools import partial
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PointStamped
from rosbags.convert import convert
from rosgraph_msgs.msg import Clock

from trajsig_ros import msg
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.conversions import sample_from
from trajsig_ros.pipeline import open_samples
from trajsig_ros.recognition.recognizer import Recognizer, RecognizerSettings, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.simulation.rig import Rig, RigSettings
from trajsig_ros.simulation.rig_bag import write_rig_bag
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory


def seen_by_camera(recording):
    ahead, left, up = recording.trajectory.positions[:, 0].T
    optical = np.column_stack([left.mean() - left, up.mean() - up, ahead + 0.5])
    trajectory = Trajectory.of_point(recording.trajectory.times, optical)
    return Recording(recording.name, trajectory, recording.segments)


def test_a_camera_bag_played_into_the_nodes_gives_the_offline_events(ros, tmp_path):
    # With long gaps bridged, a machine that stalls does not end a gesture.
    people = [seen_by_camera(Person(seed).perform("1771")) for seed in range(4)]
    model = train(people, preprocessing=Preprocessing(up="-y", max_gap=10.0))
    model.save(tmp_path / "model")
    rig = Rig(RigSettings("rgbd", 320, 240, rate=20.0, distractor=False))
    motion = seen_by_camera(Person(9).perform("71", start=500)).trajectory
    write_rig_bag(tmp_path / "bag", rig, motion)
    samples = open_samples(tmp_path / "bag", config={"rgbd_tracker": {"colors": ["red"]}})
    offline = list(replay(Recognizer(model, RecognizerSettings(max_delay=10.0)), samples))
    assert [event.label for event in offline] == ["7", "1"]

    remap = {f"/{topic}": topic for pair in rig.topics for topic in pair}
    images = [image for image, _ in rig.topics]
    queues = {f"qos_overrides.{ros.namespace}/{t}.subscription.depth": 1000 for t in images}
    shared = {"use_sim_time": True, "wait": False}
    events = ros.collect(msg.Gesture, "gestures")
    ros.start("rgbd_tracker", colors=["red"], reliable=images, **queues, **shared)
    ros.start("recognizer", model=tmp_path / "model", max_delay=10.0, reliable=["points"], **shared)
    nodes = ["rgbd_tracker", "recognizer"]
    player = ros.start("player", bag=tmp_path / "bag", rate=2.0, wait_for=nodes, remap=remap)
    ros.wait(lambda: player.popen.poll() == 0 and len(events) >= len(offline))
    assert [event.label for event in events] == ["7", "1"]
    for live, expected in zip(events, offline, strict=True):
        times = [seconds(time) for time in (live.start, live.end, live.header.stamp)]
        assert times == pytest.approx([expected.start, expected.end, expected.stamp], abs=1e-6)
        assert live.confidence == pytest.approx(expected.confidence, abs=1e-4)


def test_a_ros1_bag_is_played_with_its_clock_and_without_its_commands(ros, tmp_path):
    with BagWriter(tmp_path / "b") as bag:
        for time in (100, 101, 102):
            fields = {"header": header(time, "map"), "point": {"x": time}}
            bag.write("hand", "geometry_msgs/msg/PointStamped", time, fields)
            bag.write("cmd_vel", "geometry_msgs/msg/Twist", time, {})
    path = tmp_path / "b.bag"
    convert([tmp_path / "b"], path, "mcap", 8, None, "file", None, None, (), (), (), ())
    points, clock = ros.collect(PointStamped, "hand"), ros.collect(Clock, "/clock")
    player = ros.start("player", bag=path, rate=10.0, delay=0.0, wait_for=["gate"])
    ros.wait(lambda: clock and ros.node.count_publishers(f"{ros.namespace}/hand"))
    assert not ros.node.count_publishers(f"{ros.namespace}/cmd_vel")
    ros.start("pose_tracker", remap={"__node": "gate"}, topics=["hand"], wait=False)
    ros.wait(lambda: player.popen.poll() == 0 and len(points) == 3)
    assert [(p.point.x, p.header.frame_id) for p in points] == [(t, "map") for t in (100, 101, 102)]
    times = [seconds(message.clock) for message in clock]
    assert times == sorted(times) and times[0] == 100 and times[-1] > 102


@pytest.mark.parametrize("name", ["points.db3", "points.mcap"])
def test_a_bag_of_the_first_releases_samples_is_played(ros, name):
    path = Path(__file__).parents[1] / "fixtures/version1" / name
    recorded, out = read_trajectory(path), ros.collect(msg.Sample, "points")
    player = ros.start(
        "player", bag=path, rate=10.0, wait_for=["/gate"], remap={"/points": "points"}
    )
    ros.wait(lambda: ros.node.count_publishers(f"{ros.namespace}/points"))
    gate = DiagnosticArray(status=[DiagnosticStatus(name="/gate")])
    ros.node.create_timer(
        0.1, partial(ros.publisher(DiagnosticArray, "/diagnostics").publish, gate)
    )
    ros.wait(lambda: player.popen.poll() == 0 and len(out) == len(recorded.times))
    samples = [sample_from(message) for message in out]
    np.testing.assert_array_equal([sample.positions for sample in samples], recorded.positions)
    assert {sample.names for sample in samples} == {recorded.names}
    assert not any(message.confidences or message.channel_names for message in out)


def test_a_late_subscriber_gets_every_static_transform(ros, tmp_path):
    tf = pytest.importorskip("tf2_msgs.msg").TFMessage
    with BagWriter(tmp_path / "b") as bag:
        for time, child in enumerate(["camera", "arm", "camera"], 1):
            moved = {"translation": {"x": time}, "rotation": {"w": 1}}
            link = {"header": header(time, "base"), "child_frame_id": child, "transform": moved}
            bag.write("tf_static", "tf2_msgs/msg/TFMessage", time / 10, {"transforms": [link]})
        bag.write("hand", "geometry_msgs/msg/PointStamped", 600, {})
    ros.start("player", bag=tmp_path / "b", delay=0.0)
    ros.wait(lambda: ros.health("player")["played"] == "3")
    late = ros.collect(tf, "tf_static", latched=True)
    links = ros.wait(lambda: late)[0].transforms
    assert {t.child_frame_id: t.transform.translation.x for t in links} == {"camera": 3, "arm": 2}
