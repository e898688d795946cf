import json

import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.commanding.wake import Wake, WakeSettings
from trajsig_ros.io.bags.reader import Bag
from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.recognizer import Gesture
from trajsig_ros.simulation.person import Person

SETTINGS = WakeSettings("hey", 5.0, ("stop",))


def event(label, start, length=1.0):
    return Gesture(label, 0.9, start, start + length, start + length + 0.3)


def admitted(*events, settings=SETTINGS):
    wake = Wake(settings)
    return [each.start for each in events if wake.admits(each)]


def test_a_gesture_counts_by_when_it_begins():
    assert admitted(event("go", 0), event("hey", 10), event("go", 15.9, 8)) == [10, 15.9]
    assert admitted(event("hey", 10), event("go", 16.1)) == [10]
    assert admitted(event("hey", 10), event("go", 9.5, 4)) == [10]


def test_only_the_wake_gesture_keeps_it_armed():
    assert admitted(event("hey", 0), event("go", 4), event("go", 7)) == [0, 4]
    assert admitted(event("hey", 0), event("hey", 4), event("go", 7)) == [0, 4, 7]
    assert admitted(event("stop", 0), event("go", 2)) == [0]
    assert admitted(event("go", 0), settings=WakeSettings()) == [0]


def test_a_bag_that_loops_is_not_armed_by_its_last_lap():
    wake = Wake(SETTINGS)
    wake.admits(event("hey", 10))
    assert [wake.advance(now) for now in (12, 17, 0, 12)] == [4, 0, 0, 0]
    assert not wake.admits(event("go", 12))


def test_replay(digits_model, tmp_path, capsys):
    recording, file = Person(7).perform("82588"), tmp_path / "in.csv"
    write_csv(file, recording.trajectory)
    wake, near, far = recording.segments[1:4]
    assert near.start - wake.end < 4 < 6 < far.start - wake.end

    def replay(*options):
        assert main(["replay", "--json", str(digits_model), str(file), *options]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    def labels(*options):
        return "".join(line["label"] for line in replay(*options))

    assert labels() == "82588"
    assert labels("--wake", "2", "--bag", str(tmp_path / "bag")) == "25"
    with Bag(tmp_path / "bag") as bag:
        assert [message.data.label for message in bag.messages(["/gestures"])] == ["2", "5"]
    assert labels("--wake", "2", "--armed-for", "1", "--always-on", "8") == "8288"
    reasons = replay("--wake", "2", "--reasons")
    assert [line["label"] for line in reasons if line.get("reason") == "unarmed"] == ["8"] * 3
    config = tmp_path / "nodes.yaml"
    config.write_text("recognizer: {ros__parameters: {wake: '2', armed_for: 60.0}}")
    assert labels("--config", str(config)) == "2588"


def test_evaluate_counts_what_the_robot_would_get(digits_model, tmp_path, capsys):
    recording, file, config = Person(7).perform("82588"), tmp_path / "in.csv", tmp_path / "c.yaml"
    write_csv(file, recording.trajectory)
    rows = [f"{each.start},{each.end},{each.label}\n" for each in recording.segments]
    (tmp_path / "in.labels.csv").write_text("".join(["start,end,label\n", *rows]))
    command = ["evaluate", "--json", str(digits_model), str(file), "--config", str(config)]
    config.write_text("recognizer: {ros__parameters: {wake: '2'}}")
    assert main(command) == 0
    summary = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert (summary["hits"], summary["misses"]) == (2, 3)
    config.write_text("recognizer: {ros__parameters: {wake: hey}}")
    assert main(command) != 0
    assert "no gesture 'hey'" in capsys.readouterr().err


@pytest.mark.parametrize("options", [["--wake", "hey"], ["--wake", "2", "--always-on", "hey"]])
def test_replay_refuses_a_label_that_the_model_lacks(options, digits_model, tmp_path, capsys):
    write_csv(tmp_path / "in.csv", Person().rest(1))
    assert main(["replay", str(digits_model), str(tmp_path / "in.csv"), *options]) == 1
    assert "no gesture 'hey'; known: 2, 5, 8" in capsys.readouterr().err
