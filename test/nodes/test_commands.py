from dataclasses import replace
from itertools import groupby

import numpy as np
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from trajsig_ros import msg
from trajsig_ros.nodes.conversions import sample_message
from trajsig_ros.recognition.model import TrainingSettings
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording


def test_wake_and_buttons(ros, tmp_path):
    """The pose is a hand held a metre above where the digits are drawn."""
    person, starts = Person(7), iter(range(0, 9999, 99))

    def raised(seconds, start=0.0):
        rest = person.rest(seconds, start)
        return replace(rest, positions=rest.positions + np.array([0, 0, 1.0]))

    examples = [person.perform("258" * 3)]
    examples += [Recording.of_gesture(f"stop{n}", raised(1), "stop") for n in range(3)]
    model = train(examples, TrainingSettings(held=("stop",)), Preprocessing(origin="frame"))
    model.save(tmp_path / "model")
    joys, events = ros.collect(Joy, "joy"), ros.collect(msg.Gesture, "gestures")
    node = ros.start(
        "recognizer",
        reliable=["points"],
        use_sim_time=True,
        model=tmp_path / "model",
        wake="2",
        always_on=["stop"],
        buttons=["stop", "5", "8"],
    )
    armed, points = ros.collect(Bool, "armed", latched=True), ros.publisher(msg.Sample, "points")
    held = ros.collect(msg.Guess, "held")
    ros.wait(lambda: joys and armed)

    def show(trajectory, pause=0.004):
        for sample in trajectory.samples():
            points.publish(sample_message(sample))
            ros.sleep(pause)

    def down():
        return [n for n, value in enumerate(joys[-1].buttons) if value]

    def hold_stop():
        start = next(starts)
        for sample in raised(60, start).samples():
            points.publish(sample_message(sample))
            ros.sleep(0.01)
            if [joy.buttons[0] for joy in joys[-10:]] == [1] * 10 and sample.stamp > start + 2:
                return sample.stamp
        raise AssertionError("the button did not stay down")

    show(person.perform("8258", next(starts)).trajectory)
    ros.wait(lambda: len(armed) == 3 and not down())
    assert [event.label for event in events] == ["2", "5"]
    assert [each.data for each in armed] == [False, True, False]
    presses = [key for key, _ in groupby(tuple(joy.buttons[:3]) for joy in joys)]
    assert presses == [(0, 0, 0), (0, 1, 0), (0, 0, 0)]

    # The input falls silent, and the simulated clock stands still.
    hold_stop()
    ros.wait(lambda: not down() and "stop" in {each.label for each in held})

    lost = raised(60, hold_stop())
    for sample in replace(lost, positions=lost.positions * np.nan).samples():
        points.publish(sample_message(sample))
        ros.sleep(0.01)
        if not down():
            break
    assert not down()

    hold_stop()
    assert node.stop() == 0
    ros.wait(lambda: not down() and joys[-1].axes[0] == 1, timeout=5)
