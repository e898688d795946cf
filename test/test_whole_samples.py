"""Orientations, confidences and channels survive every step, and each is missing by itself."""

from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from trajsig_ros import (
    GestureModel,
    Preprocessing,
    Recording,
    Reference,
    Sample,
    Trajectory,
    build_reference,
    read_trajectory,
    train,
    write_csv,
)
from trajsig_ros.cli.main import main
from trajsig_ros.descriptors.layout import Layout
from trajsig_ros.io.bags.writer import BagWriter
from trajsig_ros.io.merging import SampleMerger
from trajsig_ros.recognition.training.augmentation import varied
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.stage import run_stage

TIMES = np.arange(150) / 30
PHASE = np.interp(TIMES, [2, 3], [0, 1])


def whole(names=("tool", "cup"), channels=("gripper", "force"), frame="base", seed=0):
    """From 2 to 3 s everything moves. One value of each kind is missing."""
    random, count = np.random.default_rng(seed), len(names)
    positions = PHASE[:, None, None] * random.normal(0, 0.3, (count, 3)) + 1
    turns = Rotation.from_rotvec(np.outer(PHASE, [0, 0, 1.0])).as_quat()[:, None].repeat(count, 1)
    rated, values = random.random((150, count)), np.outer(PHASE, np.arange(len(channels)) + 1.0)
    positions[70, :1] = turns[72, -1:] = rated[74, :1] = values[76, :1] = np.nan
    return Trajectory(
        TIMES, positions, names, turns, frame, rated, values if channels else None, channels
    )


def assert_same(found, wanted):
    for spec in fields(Trajectory):
        np.testing.assert_equal(getattr(found, spec.name), getattr(wanted, spec.name), spec.name)


NAMES = st.sampled_from(
    ["point", "tool_force", "acc", "grip_position", "Left Hand", "a_q", "x", "t", "=1", "é,;", "mm"]
)


@given(
    st.lists(NAMES, min_size=1, max_size=3, unique=True),
    st.lists(NAMES, max_size=2, unique=True),
    st.sampled_from(["", "camera, left"]),
    st.sets(st.sampled_from(["orientations", "confidences"])),
)
def test_our_csv_reads_back_exactly(tmp_path_factory, names, channels, frame, absent):
    path = tmp_path_factory.getbasetemp() / "whole.csv"
    written = replace(whole(tuple(names), tuple(channels), frame), **dict.fromkeys(absent))
    write_csv(path, written)
    assert_same(read_trajectory(path), written)


def test_channels_alone_make_a_table_and_plain_points_keep_plain_titles(tmp_path):
    joints = replace(whole(()), orientations=None, confidences=None)
    write_csv(tmp_path / "a.csv", joints)
    assert_same(read_trajectory(tmp_path / "a.csv"), joints)
    write_csv(tmp_path / "b.csv", Trajectory(TIMES, np.zeros((150, 2, 3)), ("a", "b")))
    assert (tmp_path / "b.csv").read_text().startswith("t,a_x,a_y,a_z,b_x,b_y,b_z\n")


def test_a_gripper_column_is_a_channel_and_others_are_when_named(tmp_path):
    (tmp_path / "a.csv").write_text("t,x,y,z,Gripper,force,note\n0,1,2,3,0.5,7,a\n1,1,2,3,,8,b\n")
    np.testing.assert_equal(read_trajectory(tmp_path / "a.csv").channels, [[0.5], [np.nan]])
    files = str(tmp_path / "a.csv"), "-o", str(tmp_path / "b.csv")
    assert main(["convert", *files, "--channels", "force,gripper"]) == 0
    np.testing.assert_equal(read_trajectory(tmp_path / "b.csv").channels, [[7, 0.5], [8, np.nan]])
    assert main(["convert", *files, "--channels", "torque"]) == 1


def test_a_bag_keeps_all(tmp_path):
    with BagWriter(tmp_path / "b") as bag:
        for sample in whole().samples():
            bag.write_sample("/points", sample)
    assert_same(replace(read_trajectory(tmp_path / "b"), times=TIMES), whole())


def test_a_gripper_on_a_topic_of_its_own_joins_the_pose():
    items = []
    for sample in whole().samples():
        items.append((0, replace(sample, channels=None, channel_names=())))
        gripper = {"channels": sample.channels, "channel_names": sample.channel_names}
        items.append((1, Sample(sample.stamp + 0.012, np.empty((0, 3)), (), **gripper)))
    assert_same(Trajectory.from_samples(run_stage(SampleMerger(2), items)), whole())


def test_the_history_keeps_its_span_whatever_the_samples_name():
    history, samples = History(span=1.01), list(whole().samples())
    samples[130] = Sample(TIMES[130], np.ones((1, 3)), ("cup",))
    for sample in samples[:100]:
        history.add(sample)
    earlier = history.trajectory()
    for sample in samples[100:]:
        history.add(sample)
    assert_same(earlier, whole().take(slice(69, 100)))
    assert_same(history.trajectory(), Trajectory.from_samples(samples[119:]))


def test_preprocessing_bridges_each_kind_of_gap_and_sign_flips():
    raw = whole()
    raw.orientations[::2] *= -1
    clean = Preprocessing(smoothing="none").apply(raw)
    angles = Rotation.from_quat(clean.orientations[:, 1]).magnitude()
    assert angles == pytest.approx(PHASE, abs=1e-5)
    assert clean.channels == pytest.approx(np.outer(PHASE, [1, 2]))
    np.testing.assert_equal(clean.confidences, raw.confidences)
    chosen = Preprocessing(points=("cup",), channels=("force",), use_orientations=False).apply(raw)
    assert (chosen.channel_names, chosen.orientations) == (("force",), None)


def test_a_varied_copy_turns_its_orientations_with_its_positions():
    turn, clean = Rotation.from_rotvec([0.3, -0.2, 0.5]), Preprocessing().apply(whole())
    layout, random = Layout.fit([clean]), np.random.default_rng(0)
    copy = varied(layout.parts(clean), turn.as_matrix().T, random, 0.0, layout.spatial)
    turned = turn * Rotation.from_quat(clean.orientations.reshape(-1, 4))
    wanted = replace(
        clean,
        positions=clean.positions @ turn.as_matrix().T,
        orientations=turned.as_quat().reshape(clean.orientations.shape),
    )
    assert copy.positions == pytest.approx(layout.parts(wanted).positions)


def test_models_and_references_hold_their_recordings(tmp_path):
    recordings = [Recording.of_gesture(f"{n}", whole(seed=n), "ab"[n % 2], "ann") for n in range(2)]
    train(recordings, for_streams=False).save(tmp_path / "m")
    for kept, given_ in zip(GestureModel.load(tmp_path / "m").examples, recordings, strict=True):
        assert (kept.name, kept.subject, kept.segments) == (given_.name, "ann", given_.segments)
        assert_same(kept.trajectory, given_.trajectory)
    build_reference([whole()]).save(tmp_path / "r")
    assert_same(Reference.load(tmp_path / "r").trajectories()[0], whole())


def test_128_points_are_within_the_limit():
    many = whole(tuple(f"p{n}" for n in range(128)))
    assert len(build_reference([many]).points) == 128
