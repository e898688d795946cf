import json
import signal
import sys

import numpy as np
import pytest
from trajsig_ros.action import Teach

from trajsig_ros import msg, srv
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.nodes.conversions import sample_message
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.types import Trajectory


class Pupil:
    """A recognizer, and a person in front of it."""

    def __init__(self, ros, **parameters):
        self.ros, self.person, self.time = ros, Person(9), 0.0
        self.events = ros.collect(msg.Gesture, "gestures")
        self.node = ros.start("recognizer", reliable=["points"], use_sim_time=True, **parameters)
        self.points = ros.publisher(msg.Sample, "points")

    def show(self, digit):
        """One digit between two rests. A 0 is drawn flat, as when stirring."""
        self.time += 100
        recording = self.person.perform(digit, start=self.time)
        begin = recording.segments[0].start - 0.69
        motion = recording.trajectory.between(begin, 1e9)
        if digit == "0":
            motion.positions[:] = motion.positions[..., ::-1]
        for sample in motion.samples():
            self.points.publish(sample_message(sample))

    def sees(self, digit, label):
        self.events.clear()
        self.show(digit)
        return self.ros.wait(lambda: self.events, timeout=30)[0].label == label

    def lesson(self, label, count):
        feedback = []
        goal = self.ros.send_goal(
            Teach, "recognizer/teach", feedback.append, label=label, count=count
        )
        return goal, feedback

    def outcome(self, goal):
        return self.ros.result(goal.get_result_async()).result

    def listed(self):
        answer = self.ros.call(srv.ListGestures, "recognizer/list")
        return dict(zip(answer.labels, answer.examples, strict=True))

    def command(self, *words):
        node = f"{self.ros.namespace}/recognizer"
        trajsig = (sys.executable, "-m", "trajsig_ros.cli")
        return self.ros.spawn(*trajsig, "teach", "--json", "--timeout", 100, "--node", node, *words)


def test_teaching_from_nothing_survives_a_kill_and_can_be_forgotten(ros, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    pupil = Pupil(ros)
    assert "no gestures yet" in ros.health("recognizer")["message"]
    command = pupil.command("eight", "-n", 4)
    command.expected_to_run = False
    ros.wait(lambda: "hold still" in command.log)
    for _ in range(3):
        pupil.show("8")
    ros.wait(lambda: '"recorded": 3' in command.log)
    pupil.node.stop(signal.SIGKILL)
    command.stop(signal.SIGKILL)
    files = list(tmp_path.glob("trajsig/*/recognizer/eight/*.csv"))
    assert [read_trajectory(file).duration for file in files] == pytest.approx([1.5] * 3, abs=0.6)

    pupil.node = ros.start("recognizer", reliable=["points"], use_sim_time=True)
    ros.wait(lambda: ros.health("recognizer")["labels"] == "eight")
    assert pupil.sees("8", "eight")
    assert ros.call(srv.ForgetGesture, "recognizer/forget", label="eight").success
    assert pupil.listed() == {}


def test_a_lesson_adds_to_a_loaded_model_which_works_during_training(ros, digits_model, tmp_path):
    pupil = Pupil(ros, model=digits_model, examples=tmp_path / "taught")
    assert "cannot be a label" in pupil.outcome(pupil.lesson("../outside", 1)[0]).message
    assert "count must be" in pupil.outcome(pupil.lesson("wave", 0)[0]).message
    goal, feedback = pupil.lesson("wave", 1)
    ros.wait(lambda: feedback)
    assert "already being taught" in pupil.outcome(pupil.lesson("other", 1)[0]).message
    goal.cancel_goal_async()
    assert pupil.outcome(goal).message == "cancelled; 0 example(s) kept"
    assert not list(tmp_path.iterdir())

    command = pupil.command("stir", "-n", 3)
    ros.wait(lambda: "hold still" in command.log)
    for _ in range(3):
        pupil.show("0")
    ros.wait(lambda: "training" in command.log)
    assert pupil.events == []
    assert pupil.sees("5", "5")
    ros.wait(lambda: command.popen.poll() == 0)
    assert len(json.loads(command.log.splitlines()[-1])["files"]) == 3
    assert pupil.listed() == {"2": 0, "5": 0, "8": 0, "stir": 3}
    assert pupil.sees("0", "stir")
    assert pupil.sees("2", "2")
    assert "model file" in ros.call(srv.ForgetGesture, "recognizer/forget", label="2").message


def test_a_lesson_ends_with_its_client(ros, digits_model, tmp_path):
    rejections, scores = ros.collect(msg.Rejection, "rejections"), ros.collect(msg.Scores, "scores")
    pupil = Pupil(ros, model=digits_model, examples=tmp_path / "taught", disabled=["8"])
    command = pupil.command("left")
    command.expected_to_run = False
    ros.wait(lambda: "hold still" in command.log)
    command.stop(signal.SIGKILL)
    ros.sleep(0.3)
    pupil.show("2")
    ros.wait(lambda: "its client is gone" in pupil.node.log)
    assert pupil.sees("5", "5")
    assert not (tmp_path / "taught").exists()

    pupil.show("8")
    ros.wait(lambda: ("8", "disabled") in [(one.label, one.reason) for one in rejections])
    assert scores[-1].labels == ["2", "5", "8"] and max(one.scores[1] for one in scores) > 0.5


def test_a_pose_is_taught_and_then_held(ros, tmp_path):
    held, rest = ros.collect(msg.Guess, "held"), Person(9).rest(0.1).positions[0]
    pupil = Pupil(ros, examples=tmp_path / "taught", origin="frame")

    def raise_hand():
        """A second at rest, up by half a metre, and there for two."""
        pupil.time += 100
        times = np.arange(105) / 30
        path = rest + np.outer((2 * times - 2).clip(0, 1), (0, 0, 0.5))[:, None]
        for sample in Trajectory.of_point(pupil.time + times, path[:, 0]).samples():
            pupil.points.publish(sample_message(sample))

    command = pupil.command("stop", "--held", "-n", 2)
    ros.wait(lambda: '"recorded": 0' in command.log)
    for _ in range(2):
        raise_hand()
    ros.wait(lambda: command.popen.poll() == 0)
    assert pupil.listed() == {"stop": 2}
    pupil.events.clear()
    raise_hand()
    ros.wait(lambda: sum(each.label == "stop" for each in held) > 10)
    assert [event.label for event in pupil.events] == ["stop"]
