"""Files of each format version. Those of version 1 lie beside the results that they gave."""

import json
from pathlib import Path

import numpy as np
import pytest

from trajsig_ros import GestureModel, Recognizer, Reference, compare, read_trajectory, replay
from trajsig_ros.io.labels import LabelSource, find_labels
from trajsig_ros.simulation.person import Person
from trajsig_ros.tracking.detectors.colour.target import Target

FOLDER = Path(__file__).parent / "fixtures/version1"
RESULTS = json.loads((FOLDER / "results.json").read_text())


def as_read_and_saved_again(cls, name, folder):
    first = cls.load(FOLDER / name)
    first.save(folder / name)
    return first, cls.load(folder / name)


@pytest.mark.parametrize("name", [name for name in RESULTS if name.endswith(".model")])
def test_a_model_gives_its_results(name, tmp_path):
    session = Person(30).perform("28")
    eight = session.trajectory.between(session.segments[1].start, session.segments[1].end)
    for model in as_read_and_saved_again(GestureModel, name, tmp_path):
        found = model.classify(eight)
        assert [found.label, found.confidence, found.accepted] == pytest.approx(
            RESULTS[name]["classified"], abs=2e-3
        )
        events = replay(Recognizer(model), session.trajectory.samples())
        assert [[e.label, e.confidence, e.start, e.end] for e in events] == [
            pytest.approx(event, abs=2e-3) for event in RESULTS[name]["events"]
        ]


def test_a_reference_keeps_its_demonstrations_and_finds_them_good(tmp_path):
    for reference in as_read_and_saved_again(Reference, "arch.reference", tmp_path):
        results = [compare(reference, each) for each in reference.trajectories()]
        assert [each.advice for each in results] == [()] * 3
        scores = [each.score for each in results]
        assert scores == pytest.approx(RESULTS["arch.reference"]["scores"], abs=0.04)


def test_a_target_keeps_its_colours(tmp_path):
    for target in as_read_and_saved_again(Target, "glove.target", tmp_path):
        assert (target.name, target.values, target.limb) == ("glove", (50, 255), False)
        assert target.likelihood[[175, 5, 90, 5], [200, 200, 200, 100]].tolist() == [255, 255, 0, 0]


@pytest.mark.parametrize("name", ["points.mcap", "points.db3"])
def test_a_bag_is_read_with_or_without_its_definitions(name, caplog):
    trajectory = read_trajectory(FOLDER / name)
    assert (trajectory.names, trajectory.frame) == (("left", "right"), "map")
    assert trajectory.positions[:, 0].tolist() == [[i, 2, 3] for i in range(5)]
    assert np.isfinite(trajectory.orientations[:, 0, 3]).tolist() == [0, 1, 0, 1, 0]
    assert (trajectory.confidences, trajectory.channels) == (None, None)
    (segment,) = find_labels(FOLDER / name, None, LabelSource()).segments
    assert (segment.label, segment.end) == ("wave", 10.3)
    assert not caplog.text


def test_a_model_of_version_2_keeps_its_examples_gestures_and_pose():
    model = GestureModel.load(FOLDER.with_name("version2") / "digits.model")
    assert (model.labels, len(model.examples)) == (("2", "8", "stop"), 4)
    session = Person(30).perform("28").trajectory
    assert [event.label for event in replay(Recognizer(model), session.samples())] == ["2", "8"]
    pose = model.examples[-1].trajectory
    assert [event.label for event in replay(Recognizer(model), pose.samples())] == ["stop"]


def test_a_reference_of_version_2_keeps_its_goal_orientations_and_gripper():
    reference = Reference.load(FOLDER.with_name("version2") / "pour.reference")
    pours = reference.trajectories()
    assert ([len(each) for each in pours], reference.settings.goal) == ([119, 123, 111], "end")
    assert all(
        each.orientations is not None and each.channel_names == ("gripper",) for each in pours
    )
    assert [compare(reference, each).advice for each in pours] == [()] * 3
