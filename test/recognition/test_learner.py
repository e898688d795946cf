import time
from dataclasses import replace

import numpy as np
import pytest

from trajsig_ros import GestureModel, Preprocessing, TrainingSettings, TrajsigError
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.teaching.learner import Learner
from trajsig_ros.recognition.teaching.retraining import retrained
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.types import Trajectory


def shown(learner, stream):
    found = [event.label for sample in stream.samples() for event in learner.step(sample)]
    while learner.training:
        time.sleep(0.02)
        learner.poll()
    return found


def test_a_lesson_retrains_one_model_and_an_empty_file_is_named(digits_model, tmp_path):
    loaded, folder, person = GestureModel.load(digits_model), ExampleFolder(tmp_path), Person(1)
    for digit in "335":
        folder.save(digit, person.draw(digit))
    (tmp_path / "3/empty.csv").touch()
    model = retrained(folder, loaded.examples, loaded.settings, loaded.preprocessing)
    assert dict(zip(model.labels, model.example_counts, strict=True)) == {
        "2": 8,
        "3": 2,
        "5": 1,
        "8": 8,
    }
    assert model.warnings[0].startswith("3/empty.csv is left out")


def test_an_event_that_is_marked_as_wrong_does_not_come_again(digits_model, tmp_path):
    learner = Learner(GestureModel.load(digits_model), ExampleFolder(tmp_path))
    with pytest.raises(TrajsigError, match="no event"):
        learner.mark_wrong()
    stream = Person(9).perform("52").trajectory
    assert shown(learner, stream) == ["5", "2"]
    learner.mark_wrong()
    shown(learner, stream.take(slice(0)))
    assert shown(learner, replace(stream, times=stream.times + 100)) == ["5"]
    learner.close()


def test_a_pose_is_taught_with_its_orientation_and_frame(tmp_path):
    times = np.arange(0, 21, 1 / 30)
    height = np.interp(times % 7, [1.5, 2.2, 4.5, 5.2], [0, 0.7, 0.7, 0])
    positions = np.random.default_rng(0).normal(np.outer(height, (0, 0, 1))[:, None] + 0.2, 0.002)
    upright = np.tile([0, 0, 0.6, 0.8], (len(times), 1, 1))
    stream = Trajectory(times, positions, ("hand",), upright, "base_link")
    folder, chosen = ExampleFolder(tmp_path), Preprocessing(origin="frame")
    learner = Learner(None, folder, training=TrainingSettings(), preprocessing=chosen)
    lesson = learner.teach("stop", held=True)
    assert shown(learner, stream) == [] and lesson.success and folder.held == ("stop",)
    for example in folder.read()[0]:
        kept = example.trajectory
        assert kept.positions[:, 0, 2] == pytest.approx(0.9, abs=0.03)
        assert kept.frame == "base_link" and (kept.orientations == upright[0]).all()
    later = replace(stream, times=times + 100)
    assert shown(learner, later.between(100, 111)) == ["stop"] * 2
    assert learner.held.label == "stop"
    learner.close()
