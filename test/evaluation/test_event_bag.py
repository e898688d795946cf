import json

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from trajsig_ros.cli.main import main
from trajsig_ros.feedback.reference import build_reference
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.labels import LabelSource, find_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.simulation.person import Person


def test_a_replay_writes_its_points_events_and_feedback(model, tmp_path, capsys):
    person, bag = Person(10), tmp_path / "out"
    build_reference([person.draw("8") for _ in range(5)]).save(tmp_path / "eight")
    session = person.perform("82", start=1.7e9).trajectory
    write_csv(tmp_path / "a.csv", session)
    words = ["replay", model, tmp_path / "a.csv", "--bag", bag, "--reference", tmp_path / "eight"]
    assert main([*map(str, words), "--json"]) == 0
    events = [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    np.testing.assert_array_equal(read_trajectory(bag).positions, session.positions)
    written = find_labels(bag, None, LabelSource("/gestures")).segments
    assert [s.label for s in written] == [event["label"] for event in events] == ["8", "2"]
    assert [s.end for s in written] == pytest.approx([event["end"] for event in events], abs=1e-6)
    with AnyReader([bag]) as other:
        feedback = other.messages(other.topics["/feedback"].connections)
        trials = [other.deserialize(raw, topic.msgtype) for topic, _, raw in feedback]
    assert trials and all(0 <= trial.score <= 1 and len(trial.deviation) for trial in trials)
    assert main(list(map(str, words))) == 1, "an existing bag is not replaced"
