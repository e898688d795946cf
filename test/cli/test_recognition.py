import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from trajsig_ros.cli.main import main
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.simulation.person import Person


@pytest.fixture
def trajsig(capsys):
    def run(*words, status=0):
        assert main([*map(str, words), "--json"]) == status
        out, err = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()], err

    return run


def on_a_walking_body(hand, names=("hand", "hip")):
    hip = np.outer(hand.times, (0.5, 0.2, 0))[:, None]
    return replace(hand, positions=np.hstack([hand.positions + hip, hip]), names=names)


def test_a_model_from_a_folder_remembers_its_origin(trajsig, tmp_path):
    for seed in range(4):
        for digit in "259":
            drawing = on_a_walking_body(Person(seed).draw(digit))
            write_csv(tmp_path / "data" / digit / f"{seed}.csv", drawing)
    model, stream = tmp_path / "model", Person(2).perform("52", start=100)
    (summary,), _ = trajsig("train", tmp_path / "data", "-o", model, "--origin=hip", "--labels=2,5")
    assert summary["examples"] == {"2": 4, "5": 4}

    results, _ = trajsig("classify", model, tmp_path / "data" / "5")
    assert [(r["label"], r["accepted"]) for r in results] == [("5", True)] * 4

    write_csv(tmp_path / "stream.csv", on_a_walking_body(stream.trajectory))
    events, _ = trajsig("replay", model, tmp_path / "stream.csv")
    assert [event["label"] for event in events] == ["5", "2"]
    assert events[0]["end"] == pytest.approx(stream.segments[0].end, abs=0.4)

    write_csv(tmp_path / "stream.csv", on_a_walking_body(stream.trajectory, ("wrist", "pelvis")))
    _, error = trajsig("replay", model, tmp_path / "stream.csv", status=1)
    assert "stream.csv: no point named hand, hip; the input has wrist, pelvis" in error
    renamed = ("--points", "wrist", "--origin", "pelvis")
    assert trajsig("replay", model, tmp_path / "stream.csv", *renamed)[0] == events


def test_one_bad_file_does_not_stop_the_rest(trajsig, digits_model, tmp_path):
    write_csv(tmp_path / "8.csv", Person(9).draw("8"))
    results, error = trajsig("classify", digits_model, "gone.csv", tmp_path / "8.csv", status=1)
    assert [result["label"] for result in results] == ["8"]
    assert error == "trajsig: gone.csv: no such file or folder\n"


def test_replay_follows_the_nodes_configuration(trajsig, digits_model, tmp_path):
    write_csv(tmp_path / "stream.csv", Person(9).perform("258").trajectory)
    (tmp_path / "c.yaml").write_text("recognizer: {ros__parameters: {disabled: ['5']}}")
    events, _ = trajsig(
        "replay", digits_model, tmp_path / "stream.csv", "--config", tmp_path / "c.yaml"
    )
    assert [event["label"] for event in events] == ["2", "8"]


def test_msrc12_gestures_of_new_people(trajsig, data, msrc12_model):
    archive = data / "motion" / "msrc12.npz"
    assert sum(GestureModel.load(msrc12_model).example_counts) < 3200
    results, _ = trajsig("classify", msrc12_model, archive)
    truth = [s.label for recording in read_archive(archive, "test") for s in recording.segments]
    assert balanced_accuracy_score(truth, [result["label"] for result in results]) >= 0.94
