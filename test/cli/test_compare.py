"""trajsig reference and trajsig compare"""

import json
from dataclasses import replace

import numpy as np
import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.tables import write_csv
from trajsig_ros.trajectory.types import Trajectory

TIMES = np.arange(-1.5, 6, 0.02)


def reach(seed, dip=0.0):
    share = np.clip(TIMES / 4, 0, 1)
    xyz = np.column_stack([0.6 * share, 0.2 * np.sin(np.pi * share), 0.1 * share**2])
    xyz += share[:, None] * np.random.default_rng(seed).normal(0, 0.01, 3)
    xyz[:, 2] -= dip * np.exp(-(((TIMES - 2) / 0.35) ** 2))
    return Trajectory(TIMES + 100, xyz[:, None], frame="world")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(4):
        write_csv(f"demos/{seed}.csv", reach(seed))
    write_csv("good.csv", reach(8))
    write_csv("low.csv", reach(8, dip=0.08))


def run(capsys, command, status=0):
    assert main([*command.split(), "--json"]) == status
    output = capsys.readouterr()
    return [json.loads(line) for line in output.out.splitlines()], output.err


@pytest.mark.parametrize("reference", ["demos", "demos/0.csv", "task"])
def test_a_file_a_folder_or_a_recording_is_the_reference(capsys, reference):
    run(capsys, "reference demos -o task")
    (good, low), _ = run(capsys, f"compare good.csv low.csv --reference {reference}")
    assert (good["file"], good["advice"]) == ("good.csv", [])
    assert good["score"] > low["score"] and good["distance"] < low["distance"]
    (advice,) = low["advice"]
    assert advice["kind"] == "off_path" and 101 < advice["start"] < 102 < advice["end"] < 103
    assert main(["compare", "low.csv", "--reference", reference]) == 0
    assert "cm too low" in capsys.readouterr().out


def test_a_reference_is_ranked_exported_and_extended(capsys):
    (*ranking, summary), _ = run(capsys, "reference demos low.csv -o task --path mean.csv")
    assert (ranking[-1]["file"], ranking[-1]["rank"], ranking[-1]["outlier"]) == (
        "low.csv",
        5,
        True,
    )
    assert (summary["demonstrations"], summary["settled"]) == (5, False)
    path = read_trajectory("mean.csv")
    assert path.positions[-1, 0] == pytest.approx([0.6, 0, 0.1], abs=0.02)
    assert path.orientations[0, 0].tolist() == [0, 0, 0, 1]
    run(capsys, "reference task good.csv -o task")
    assert Reference.load("task").names[-2:] == ["low.csv", "good.csv"]
    assert "is an input" in run(capsys, "reference good.csv -o good.csv", 1)[1]


def test_options_override_the_file_and_the_configuration(capsys, tmp_path):
    write_csv("high.csv", replace(reach(8), positions=reach(8).positions + np.array([0, 0, 0.2])))
    (tmp_path / "c.yaml").write_text("quality: {ros__parameters: {ignore: nothing, up: -z}}")
    run(capsys, "reference demos -o task")
    for options, words in [
        ("task", ""),
        ("task --ignore nothing", "cm too high"),
        ("demos --origin frame", "cm too high"),
        ("demos --config c.yaml", "cm too low"),
        ("demos --config c.yaml --ignore position", ""),
    ]:
        (result,), _ = run(capsys, f"compare high.csv --reference {options}")
        assert [words in each["text"] for each in result["advice"]] == [True] * bool(words)


def test_a_bad_trial_is_reported_and_the_rest_go_on(capsys, tmp_path):
    write_csv("still.csv", Trajectory.of_point(TIMES, np.ones((len(TIMES), 3))))
    results, errors = run(capsys, "compare still.csv gone.csv good.csv --reference demos", 1)
    assert [each["file"] for each in results] == ["good.csv"]
    assert "still.csv: it is motionless" in errors and "gone.csv: no such file" in errors
    (tmp_path / "a.reference").write_bytes(b"PK")
    assert "damaged" in run(capsys, "compare good.csv --reference a.reference", 1)[1]


def test_found_trials_details_and_pictures(capsys, tmp_path):
    command = "compare low.csv --reference demos --find-trials --details --plot pictures"
    (result,), _ = run(capsys, command)
    assert len(result["times"]) == len(result["deviation"]) == result["warping_path"][-1][0] + 1
    assert result["times"][np.argmax(result["deviation"])] == pytest.approx(102, abs=0.1)
    assert (tmp_path / "pictures/1-low.png").read_bytes().startswith(b"\x89PNG")
