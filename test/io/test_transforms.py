from types import SimpleNamespace as Fields

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.writer import BagWriter, header, time_fields
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.transforms import TransformBuffer
from trajsig_ros.trajectory.types import Sample


def stamped(parent, child, stamp, xyz, quaternion=(0, 0, 0, 1)):
    return Fields(
        header=Fields(frame_id=parent, stamp=Fields(**time_fields(stamp))),
        child_frame_id=child,
        transform=Fields(
            translation=Fields(**dict(zip("xyz", xyz, strict=True))),
            rotation=Fields(**dict(zip("xyzw", quaternion, strict=True))),
        ),
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_lookup_across_two_branches_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    turns, shifts = Rotation.from_quat(rng.normal(size=(4, 4))), rng.normal(size=(4, 3))
    buffer = TransformBuffer()
    buffer.add(stamped("/map", "base", 1, shifts[0], turns[0].as_quat()))
    buffer.add(stamped("/map", "base", 2, shifts[1], turns[1].as_quat()))
    buffer.add(stamped("base", "camera", 0, shifts[2], turns[2].as_quat()), static=True)
    buffer.add(stamped("map", "table", 0, shifts[3], turns[3].as_quat()), static=True)
    points = rng.normal(size=(2, 3))
    sample = Sample(1.3, points, ("a", "b"), np.array([[0, 0, 0, 1.0]] * 2), "camera")
    moved = buffer.transform(sample, "table")

    base = Slerp([1, 2], turns[:2])(1.3)
    in_map = base.apply(turns[2].apply(points) + shifts[2]) + 0.7 * shifts[0] + 0.3 * shifts[1]
    np.testing.assert_allclose(moved.positions, turns[3].inv().apply(in_map - shifts[3]))
    turn = turns[3].inv() * base * turns[2]
    assert (Rotation.from_quat(moved.orientations[0]) * turn.inv()).magnitude() < 1e-9
    assert buffer.lookup("table", "camera", 2.1) is buffer.lookup("table", "moon", 1.3) is None


def test_the_buffer_stays_small_and_follows_a_looping_bag():
    buffer = TransformBuffer(history=5)
    for loop in (0, 1):
        for stamp in range(1, 100):
            buffer.add(stamped("a", "b", stamp, (stamp, loop, 0)))
            if stamp == 3:
                assert buffer.lookup("a", "b", 1.5)[:2] == (1.5, loop)
        assert len(buffer.links["b"].stamps) <= 12
        assert buffer.lookup("a", "b", 94)


def test_a_recorded_chain_and_the_ways_to_miss_it(tmp_path):
    def link(parent, child, stamp, x):
        transform = {"translation": {"x": x}, "rotation": {"w": 1}}
        return {"header": header(stamp, parent), "child_frame_id": child, "transform": transform}

    path, tf = tmp_path / "b", "tf2_msgs/msg/TFMessage"
    with BagWriter(path) as bag:
        for stamp in (1, 2, 3):
            bag.write("/tf", tf, stamp, {"transforms": [link("base", "wrist", stamp, stamp)]})
        bag.write("/tf_static", tf, 4, {"transforms": [link("wrist", "tip", 4, 10)]})
    assert read_trajectory(path, ["/tf:base.tip"]).positions[:, 0, 0].tolist() == [11, 12, 13]
    assert read_trajectory(path, ["/tf:tip.base"]).positions[:, 0, 0].tolist() == [-11, -12, -13]
    for topic, cause in [
        ("/tf", "such as /tf:base.wrist"),
        ("/tf:base.toe", "has base.wrist, wrist.tip"),
        ("/tf:wrist.tip", "never moves"),
    ]:
        with pytest.raises(TrajsigError, match=cause):
            read_trajectory(path, [topic])


@pytest.mark.parametrize("history", [10, np.inf])
def test_a_late_transform_takes_its_place(history):
    buffer = TransformBuffer(history)
    for stamp, x in (1, 0), (6, 0), (2, 8), (3, 8), (4, 8), (5.9, 8), (3, 99):
        buffer.add(stamped("a", "b", stamp, (x, 0, 0)))
    assert [buffer.lookup("a", "b", stamp)[0] for stamp in (1.5, 3, 5.9, 6)] == [4, 8, 8, 0]


def test_a_lookup_uses_the_parent_of_its_moment():
    buffer = TransformBuffer()
    for stamp in (1, 2, 3, 4):
        buffer.add(stamped("world", "hand", stamp, (10 * stamp, 0, 0)))
        buffer.add(stamped("world" if stamp < 3 else "hand", "cup", stamp, (stamp, 0, 0)))
    found = [buffer.lookup("world", "cup", stamp)[0] for stamp in (1.5, 2.5, 3, 3.5)]
    assert found == [1.5, 2, 33, 38.5]


@pytest.mark.parametrize("topic", ["/tf", "/tf_static"])
def test_a_cup_is_followed_through_its_grasp(tmp_path, monkeypatch, topic):
    monkeypatch.setattr("trajsig_ros.io.transforms._FIRST_LOOK", 4)

    def write(topic, parent, child, stamp, x):
        transform = {"translation": {"x": x}, "rotation": {"w": 1}}
        link = {"header": header(stamp, parent), "child_frame_id": child, "transform": transform}
        bag.write(topic, "tf2_msgs/msg/TFMessage", stamp, {"transforms": [link]})

    with BagWriter(tmp_path / "b") as bag:
        write("/tf_static", "world", "table", 1, 3)
        for stamp in range(1, 10):
            write("/tf", "world", "hand", stamp, stamp)
            if not 4 <= stamp < 7:
                write("/tf", "table", "cup", stamp, 1 if stamp < 4 else 4)
            elif stamp == 4 or topic == "/tf":
                write(topic, "hand", "cup", stamp, 0)
    found = read_trajectory(tmp_path / "b", ["/tf:world.cup"])
    assert found.positions[:, 0, 0].tolist() == [4, 4, 4, 4, 5, 6, 7, 7, 7]
