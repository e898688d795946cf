import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.tables.reader import TableSettings
from trajsig_ros.trajectory.types import Sample

POINT = "geometry_msgs/msg/PointStamped"
POSE = {"position": {"x": 1.0, "y": 2.0, "z": 3.0}, "orientation": {"w": 1.0}}
COUNT = 3000


def write_points(path, stamps, **options):
    with BagWriter(path, **options) as bag:
        for index, stamp in enumerate(stamps):
            fields = {"header": header(stamp), "point": {"x": index}}
            bag.write("/hand", POINT, 100 + index / 10, fields)
    return path


def recorded(folder, kind):
    """A bag from rosbags' own writers, in which x counts the messages. Returns it and its data."""
    ros1 = kind.startswith("ros1")
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    storage, _, packing = kind.partition(" ")
    if ros1:
        path = folder / "b.bag"
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 1 << 13
        if packing:
            writer.set_compression(writer.CompressionFormat[packing])
    else:
        path = folder / "b"
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        if packing:
            writer.set_compression(rosbag2.CompressionMode[packing], rosbag2.CompressionFormat.ZSTD)
    name, noise = "geometry_msgs/msg/Pose", np.random.default_rng(0).random((COUNT, 4))
    point, turn = (store.types[f"geometry_msgs/msg/{part}"] for part in ("Point", "Quaternion"))
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
    with writer:
        connection = writer.add_connection("/pose", name, typestore=store)
        for index in range(COUNT):
            message = store.types[name](point(index, 0, 0), turn(*noise[index]))
            writer.write(connection, 10**9 + index * 10**7, serialize(message, name))
    return path, path if ros1 else next(path.glob("b.*"))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "kind",
    [
        *("ros1", "ros1 LZ4", "ros1 BZ2", "MCAP", "MCAP STORAGE", "MCAP FILE"),
        *("SQLITE3", "SQLITE3 FILE", "SQLITE3 MESSAGE"),
    ],
)
def test_a_bag_is_read_whole_and_after_a_crash_as_far_as_it_goes(tmp_path, caplog, kind):
    path, file = recorded(tmp_path, kind)
    whole = read_trajectory(path)
    assert whole.positions[:, 0, 0].tolist() == list(range(COUNT))
    assert whole.times == pytest.approx(1 + np.arange(COUNT) / 100)
    assert not caplog.text

    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * 0.7)])
    if path.is_dir():
        (path / "metadata.yaml").unlink()
    before = contents(tmp_path)
    found = read_trajectory(path).positions[:, 0, 0].tolist()
    assert found == list(range(len(found))) and len(found) > COUNT / 3
    assert f"recovered {len(found)} messages" in caplog.text
    assert contents(tmp_path) == before


def test_a_ros1_bag_that_was_written_out_of_order_is_read_in_order(tmp_path):
    store, name = get_typestore(Stores.ROS1_NOETIC), "geometry_msgs/msg/Point"
    writer = rosbag1.Writer(tmp_path / "b.bag")
    writer.chunk_threshold = 300
    with writer:
        connection = writer.add_connection("/p", name, typestore=store)
        for time in np.random.default_rng(0).permutation(50).tolist():
            writer.write(
                connection, time, store.serialize_ros1(store.types[name](time, 0, 0), name)
            )
    read = read_trajectory(tmp_path / "b.bag", (), TableSettings(length_unit="m"))
    assert read.positions[:, 0, 0].tolist() == list(range(50))


def test_messages_that_a_crash_left_in_the_journal_are_read(tmp_path, caplog):
    path, file = recorded(tmp_path, "SQLITE3")
    with closing(sqlite3.connect(file)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute("INSERT INTO messages SELECT NULL, 1, 1e11, data FROM messages LIMIT 5")
        recorder.commit()
        before = contents(tmp_path)
        assert len(read_trajectory(path)) == COUNT + 5
        assert contents(tmp_path) == before
    assert "was not closed" in caplog.text


def test_damaged_messages_and_missing_parts_are_reported(tmp_path, caplog):
    path, file = recorded(tmp_path, "SQLITE3")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE messages SET data = x'0001' WHERE id IN (1, 7)")
        database.execute("DELETE FROM messages WHERE id > 100")
    assert len(read_trajectory(path)) == 98
    assert "skipped 2 damaged" in caplog.text and f"holds 100 of the {COUNT}" in caplog.text


def test_the_parts_of_a_split_bag_are_read_in_order(tmp_path):
    (tmp_path / "b #1?").mkdir()
    for part in (2, 10, 1):
        bag = write_points(tmp_path / f"{part}", [part, part + 0.5], storage="sqlite3")
        (bag / f"{part}.db3").rename(tmp_path / "b #1?" / f"b #1?_{part}.db3")
    assert read_trajectory(tmp_path / "b #1?").times.tolist() == [1, 1.5, 2, 2.5, 10, 10.5]


@pytest.mark.parametrize(
    ("type_name", "fields"),
    [
        (POINT, {"point": POSE["position"]}),
        ("geometry_msgs/msg/PoseStamped", {"pose": POSE}),
        ("geometry_msgs/msg/PoseWithCovarianceStamped", {"pose": {"pose": POSE}}),
        ("geometry_msgs/msg/TransformStamped", {"transform": {"translation": POSE["position"]}}),
        ("geometry_msgs/msg/PoseArray", {"poses": [POSE]}),
        ("nav_msgs/msg/Odometry", {"pose": {"pose": POSE}}),
        ("nav_msgs/msg/Path", {"poses": [{"header": header(5), "pose": POSE}]}),
        ("visualization_msgs/msg/Marker", {"pose": POSE}),
    ],
)
def test_message_types(tmp_path, type_name, fields):
    with BagWriter(tmp_path / "b") as bag:
        bag.write("/a", type_name, 100, {"header": header(5, "map"), **fields})
    trajectory = read_trajectory(tmp_path / "b")
    assert (trajectory.times.tolist(), trajectory.frame) == ([5], "map")
    assert trajectory.positions.tolist() == [[[1, 2, 3]]]


def test_our_own_messages_need_no_definitions_in_the_bag(tmp_path):
    positions = np.array([[1, 2, 3], [np.nan] * 3])
    with BagWriter(tmp_path / "b", storage="sqlite3") as bag:
        bag.write_sample("/points", Sample(1.7e9 + 0.25, positions, ("left", "right")))
    with AnyReader([tmp_path / "b"]) as other:
        ((connection, _, raw),) = other.messages()
        assert other.deserialize(raw, connection.msgtype).names == ["left", "right"]
    with closing(sqlite3.connect(tmp_path / "b/b.db3")) as database, database:
        database.execute("DELETE FROM message_definitions")
    trajectory = read_trajectory(tmp_path / "b")
    assert (trajectory.names, trajectory.times[0]) == (("left", "right"), 1.7e9 + 0.25)
    np.testing.assert_array_equal(trajectory.positions[0], positions)


def test_a_growing_path_gives_each_pose_once(tmp_path):
    poses = [{"header": header(stamp), "pose": POSE} for stamp in (1, 2, 3)]
    with BagWriter(tmp_path / "b") as bag:
        for count in (1, 3, 3):
            bag.write("/path", "nav_msgs/msg/Path", count, {"poses": poses[:count]})
    assert read_trajectory(tmp_path / "b").times.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("stamps", "times", "warnings"),
    [
        ([0, 0, 0], [100, 100.1, 100.2], 1),
        ([7, 7, 7], [100, 100.1, 100.2], 1),
        ([7, 7, 7, 7, 8], [7, 7, 7, 7, 8], 0),
        ([5, 4, 6], [5, 4, 6], 0),
    ],
)
def test_header_time_rules_unless_it_stands_still(tmp_path, caplog, stamps, times, warnings):
    assert read_trajectory(write_points(tmp_path / "b", stamps)).times.tolist() == times
    assert caplog.text.count("using record time") == warnings


def test_two_topics_become_two_points(tmp_path):
    with BagWriter(tmp_path / "b") as bag:
        for index in range(1, 11):
            bag.write("/hands/left", POINT, index, {"header": header(index / 30)})
            if index != 4:
                bag.write("/hands/right", POINT, index, {"header": header(index / 30 + 0.004)})
    with pytest.raises(TrajsigError, match="among /hands/left, /hands/right"):
        read_trajectory(tmp_path / "b")
    trajectory = read_trajectory(tmp_path / "b", ["/hands/left", "hands/right"])
    assert (trajectory.names, len(trajectory)) == (("hands_left", "hands_right"), 10)
    assert np.argwhere(np.isnan(trajectory.positions[:, :, 0])).tolist() == [[3, 1]]


def test_the_writer_leaves_an_old_bag_whole(tmp_path):
    path = write_points(tmp_path / "b", [1, 2])
    before = contents(tmp_path)
    with pytest.raises(TrajsigError, match="exists already"):
        write_points(path, [3])
    with pytest.raises(TypeError):
        write_points(tmp_path / "c", [3, None])
    assert contents(tmp_path) == before
    assert list(tmp_path.iterdir()) == [path]
