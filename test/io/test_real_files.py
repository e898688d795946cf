"""Files from real recorders and exporters, against results found with other tools."""

import numpy as np
import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.reader import Bag
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.io.inputs import read_trajectory, stream_samples


@pytest.mark.parametrize(
    ("name", "topic", "count", "time", "first"),
    [
        ("bags/pose_v2_sqlite", "", 1565, 1588512872.7849, (0.1749, 2, 3)),
        ("bags/pose_v2_sqlite/rosbag2_test_0.db3", "pose", 1565, 1588512872.7849, (0.1749, 2, 3)),
        ("bags/nav2_turtlebot.mcap", "/odom", 2639, 928.8, (-2.8019, 1.0978, 0)),
        ("bags/nav2_turtlebot.mcap", "/tf:odom.base_link", 2639, 928.8, (-2.8019, 1.0978, 0)),
        ("bags/tf_example.bag", "/tf:odom.base_link", 517, 1714741164.1775, (1.1604, -2.9424, 0)),
        ("bags/ball_zero_stamps.bag", "", 157, 1432198001.6763, (0.0322, -0.0308, 0.5914)),
        ("tables/tum.txt", "", 3000, 1305031098.6659, (1.3563, 0.6305, 1.638)),
        ("tables/euroc.csv", "", 2000, 1403715524.9071, (0.515356, 1.996773, 0.971104)),
        ("tables/headerless.csv", "", 618, 0.00063, (-0.45048, 2.02174, -2.06768)),
        ("tables/motive.csv", "Rigid Body 1", 250, 0, (0.060002, 0.01915, 0.076611)),
        ("tables/vicon.csv", "boite:gauche_ext", 580, 0, (0.0441628, -0.276862, 0.675697)),
        ("tables/rostopic_echo.csv", "", 500, 1747151383.56986, (0.000169, -0.000111, 0)),
        ("tables/plotjuggler.csv", "/pose", 48, 1739444406.16906, (-1.7557, -2.0512, 2.7070)),
    ],
)
def test_trajectories(data, name, topic, count, time, first):
    topics = [topic] if topic else []
    trajectory = read_trajectory(data / name, topics)
    assert len(trajectory) == count == sum(1 for _ in stream_samples(data / name, topics))
    assert trajectory.times[0] == pytest.approx(time, abs=1e-4)
    assert trajectory.positions[0, 0] == pytest.approx(first, abs=1e-4)
    assert 1 < trajectory.duration < 200


def test_vicon_has_its_rate_and_its_gaps(data):
    trajectory = read_trajectory(data / "tables/vicon.csv").select(["boite:gauche_ext"])
    assert np.diff(trajectory.times) == pytest.approx(0.01)
    assert np.isfinite(trajectory.positions).all(axis=2).sum() == 574


def test_euroc_quaternions_are_put_in_ros_order(data):
    first = read_trajectory(data / "tables/euroc.csv").orientations[0, 0]
    assert first.tolist() == [0.789985, -0.205376, 0.554528, 0.161996]


@pytest.mark.parametrize(
    ("name", "count", "topic"),
    [
        ("talker_sqlite", 20, "/topic"),
        ("split_mcap", 6074, "HHH"),
        ("db3_zstd", 6, "/rosout"),
        ("mcap_zstd", 6, "/rosout"),
        ("empty_bag", 0, "/parameter_events"),
        ("compressed_image.bag", 16, "CompressedImage"),
    ],
)
def test_bags_without_a_trajectory_are_read_whole_and_say_what_they_have(data, name, count, topic):
    with Bag(data / "bags" / name) as bag:
        assert sum(topic.count for topic in bag.topics.values()) == count
        assert sum(1 for _ in bag.serialized(bag.topics)) == count
    with pytest.raises(TrajsigError, match=f"no topic holds a trajectory.*{topic}"):
        read_trajectory(data / "bags" / name)


def test_a_definition_that_cannot_be_parsed_hides_no_other_topic(data):
    with Bag(data / "bags/service_events_mcap") as bag:
        assert len(list(bag.messages(["/test_topic1", "/test_topic2"]))) == 2
        with pytest.raises(TrajsigError, match="cannot decode /test_service1"):
            list(bag.messages(["/test_service1/_service_event"]))


@pytest.mark.parametrize(
    ("name", "candidates"),
    [
        ("bags/nav2_turtlebot.mcap", "/odom, /amcl_pose, /tf:odom.base_link"),
        ("tables/plotjuggler.csv", "/pose, /usbl_data"),
    ],
)
def test_an_unclear_choice_lists_the_candidates(data, name, candidates):
    with pytest.raises(TrajsigError, match=candidates):
        read_trajectory(data / name)


def test_an_archive_is_read_by_split(data):
    path = data / "motion/sfinge3d.npz"
    assert [len(read_dataset(path, split)) for split in ("train", "test", "all")] == [468, 36, 504]
