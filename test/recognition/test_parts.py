"""Held poses, whole hands, orientations and channels."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trajsig_ros import GestureModel, Recognizer, TrainingSettings, replay, train
from trajsig_ros.descriptors.layout import FINGERS, Layout, fingertips
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

JOINTS = ("mcp", "pip", "dip", "tip")
NAMES = ("wrist", *(f"{finger.split('|')[0]}_{joint}" for finger in FINGERS for joint in JOINTS))
CURLS = {
    "relaxed": [0.4] * 5,
    "open": [0.0] * 5,
    "fist": [1.0] * 5,
    "two": [1, 0, 0, 1, 1],
    "horns": [1, 0, 1, 1, 0],
}


def hand(*poses, seconds=1.5, seed=0):
    """A simulated hand that holds each pose in turn, and takes 0.2 s to change."""
    random, times = np.random.default_rng(seed), np.arange(0, seconds * len(poses), 1 / 30)
    knots = (seconds * np.arange(len(poses))[:, None] + (0.1, seconds - 0.1)).ravel()
    curls = np.repeat([CURLS[pose] for pose in poses], 2, axis=0) + random.normal(0, 0.04, 5)
    angles = np.stack([np.interp(times, knots, c) for c in curls.T], 1)[..., None] * (0, 1, 2, 3)
    bones = np.stack([0 * angles, np.cos(angles), np.sin(angles)], -1)
    joints = (bones * np.array([0.09, 0.04, 0.025, 0.02])[:, None]).cumsum(axis=2)
    joints[..., 0] = np.linspace(0.04, -0.04, 5)[:, None]
    positions = np.hstack([np.zeros((len(times), 1, 3)), joints.reshape(len(times), 20, 3)])
    positions = positions * random.uniform(0.85, 1.15) + random.normal(0, 0.3, 3)
    return Trajectory(times, random.normal(positions, 0.001), NAMES)


def examples(make, labels):
    return [Recording.of_gesture(x, make(x, seed), x) for x in labels for seed in range(3)]


def events(model, stream):
    return list(replay(Recognizer(model), stream.samples()))


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    poses, path = ("fist", "open", "two"), tmp_path_factory.mktemp("shapes") / "model"
    shown = examples(lambda pose, seed: hand(pose, seed=seed), poses)
    train(shown, TrainingSettings(held=poses)).save(path)
    return GestureModel.load(path)


def test_a_pose_gives_one_event_within_half_a_second_and_a_state_while_held(shapes):
    stream = hand("relaxed", "two", "two", "relaxed", "horns", "fist", "open", seed=7)
    recognizer, found, held = Recognizer(shapes), [], {}
    for sample in stream.samples():
        found += recognizer.step(sample)
        held[round(sample.stamp, 2)] = recognizer.held and recognizer.held.label
    assert [event.label for event in found] == ["two", "fist", "open"]
    assert [event.stamp for event in found] == pytest.approx([1.85, 7.85, 9.35], abs=0.25)
    assert [held[t] for t in (1.0, 2.2, 4.3, 5.2, 7.0)] == [None, "two", "two", None, None]
    assert recognizer.held and not recognizer.advance(stream.times[-1] + 0.6)
    assert recognizer.held is None


def test_a_hands_shape_ignores_its_place_size_and_turn_and_its_tips_turn_with_it():
    one, turn = hand("two"), Rotation.from_rotvec((0.4, -1.0, 2.0)).as_matrix()
    layout = Layout.fit([one])
    moved = replace(one, positions=1.3 * one.positions @ turn + 5)
    before, after = (layout.parts(each).positions for each in (one, moved))
    assert after[:, 3:] == pytest.approx(before[:, 3:], abs=1e-6)
    rays = moved.positions[:, 4:13:4] - after[:, :1]
    tips = fingertips(after[:, 1:], after[:, 3:])
    assert np.cross(tips, rays) == pytest.approx(0, abs=1e-6) and ((tips * rays).sum(2) > 0).all()


def test_a_change_of_shape_is_a_gesture_beside_a_held_pose():
    ways = {"grab": ("open", "fist"), "release": ("fist", "open"), "horns": ("horns",)}
    shown = examples(lambda x, seed: hand(*ways[x], seconds=0.5, seed=seed), ways)
    model = train(shown, TrainingSettings(held=("horns",)))
    found = events(model, hand("open", "fist", "open", "open", "horns", seed=8))
    assert [event.label for event in found] == ["grab", "release", "horns"]


def signal(*kinds, seed=0):
    random, u = np.random.default_rng(seed), np.linspace(0, 1, 40)
    shapes = {"once": np.sin(np.pi * u) ** 2, "twice": np.sin(2 * np.pi * u) ** 2, "": 0 * u}
    shapes["back"] = -shapes["once"]
    values = np.concatenate([shapes[kind] for kind in kinds]) * random.uniform(0.9, 1.1)
    return np.arange(len(values)) / 30, random.normal(values, 0.003)


def gripper(*kinds, seed=0):
    times, values = signal(*kinds, seed=seed)
    nowhere = np.empty((len(times), 0, 3))
    return Trajectory(times, nowhere, (), channels=values[:, None], channel_names=("gripper",))


def tool(*kinds, seed=0):
    times, angles = signal(*kinds, seed=seed)
    turns = Rotation.from_rotvec(np.outer(angles, (1, 0, 0))).as_quat()[:, None]
    still = np.random.default_rng(seed).normal(0.5, 0.001, (len(times), 1, 3))
    return Trajectory(times, still, ("tool",), turns)


@pytest.mark.parametrize("make", [gripper, tool])
def test_a_channel_or_an_orientation_alone_makes_gestures(make):
    model = train(examples(lambda kind, seed: make(kind, seed=seed), ("back", "twice")))
    found = events(model, make("", "twice", "", "back", "", "", "twice", "", seed=5))
    assert [event.label for event in found] == ["twice", "back", "twice"]
