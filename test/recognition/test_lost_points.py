"""A point that is lost takes nothing else with it."""

from dataclasses import replace

import numpy as np
import pytest

from trajsig_ros import GestureModel, Preprocessing, Recognizer, replay, train
from trajsig_ros.io.archive import read_archive
from trajsig_ros.simulation.person import Person


def with_idle_hand(recording):
    drawing = recording.trajectory
    idle = np.random.default_rng(0).normal(0, 0.003, drawing.positions.shape)
    idle += drawing.positions[0] + [0, 0.4, -0.3]
    both = np.concatenate([idle, drawing.positions], axis=1)
    return replace(recording, trajectory=replace(drawing, positions=both, names=("idle", "busy")))


def without(trajectory, name, start=-np.inf, end=np.inf):
    positions = trajectory.positions.copy()
    positions[
        (trajectory.times > start) & (trajectory.times < end), trajectory.names.index(name)
    ] = np.nan
    return replace(trajectory, positions=positions)


@pytest.fixture(scope="module")
def two_hands():
    recordings = [with_idle_hand(Person(seed).perform("258" * 2)) for seed in range(4)]
    recordings[0] = replace(recordings[0], trajectory=without(recordings[0].trajectory, "idle"))
    return train(recordings, preprocessing=Preprocessing())


@pytest.mark.parametrize("span", [(2.5, 3.2), (1.0, np.inf), (-np.inf, np.inf), None])
def test_the_other_hand_is_still_read(two_hands, span, caplog):
    stream = with_idle_hand(Person(9).perform("258")).trajectory
    stream = without(stream, "idle", *span) if span else stream.select(["busy"])
    recognizer = Recognizer(two_hands)
    assert [event.label for event in replay(recognizer, stream.samples())] == list("258")
    assert caplog.text.count("not tracked, and taken to be at rest: idle") == 1
    assert recognizer.lost == (() if span == (2.5, 3.2) else ("idle",))
    assert two_hands.example_counts == (8, 8, 8)


def test_real_one_handed_gestures_are_found_without_the_idle_hand(data, msrc12_model):
    model, found = GestureModel.load(msrc12_model), np.zeros(2)
    for recording in read_archive(data / "motion/msrc12.npz", "test")[::2]:
        stream = recording.trajectory
        hands = model.preprocessing.apply(stream).positions
        left, right = np.linalg.norm(hands.std(axis=0), axis=1)
        if not recording.segments or left > right / 4:
            continue
        for index, each in enumerate((stream, without(stream, "left_hand", stream.times[0] + 1))):
            events = replay(Recognizer(model), each.samples())
            found[index] += sum(event.label == recording.segments[0].label for event in events)
    assert found[0] > 80 and found[1] >= 0.9 * found[0]
