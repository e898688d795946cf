import json

import numpy as np
import pytest

from trajsig_ros import papers
from trajsig_ros.cli.main import main
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.native import HANDS
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory


def test_meaningless_labels_score_at_chance():
    walks = 0.01 * np.random.default_rng(0).normal(size=(160, 20, 2, 3)).cumsum(axis=1)
    recordings = [
        Recording.of_gesture("", Trajectory(np.arange(20) / 30, walk, HANDS), f"sign{index % 10}")
        for index, walk in enumerate(walks)
    ]
    nearest = next(papers.auslan_solutions()).varied("nearest", fit=papers.NearestWarp.fit)
    accuracies = [outcome.accuracy for outcome in papers.run_auslan(recordings, nearest, 2, 30)]
    assert accuracies == pytest.approx([50, 25, 12.5], abs=8)


def test_gmm_bayes_passes_table_1(data):
    solution = next(one for one in papers.auslan_solutions() if one.name == "3 GMM-Bayes")
    outcomes = papers.run_auslan(read_archive(data / "motion" / "auslan.npz"), solution, splits=1)
    assert [outcome.published for outcome in outcomes] == [92.73, 88.58, 83.02]
    assert all(outcome.accuracy > outcome.published for outcome in outcomes)


def test_lrfb_recognises_new_people_from_a_part_of_msrc12(data):
    recordings = read_archive(data / "motion" / "msrc12.npz")
    firsts = [
        Recording(one.name, one.trajectory, one.segments[1:2], one.subject) for one in recordings
    ]
    (outcome,) = papers.run_msrc12(firsts, next(papers.msrc12_solutions()))
    assert len(outcome.labels) == 12
    assert outcome.accuracy > 80


def test_command_on_the_downloads(data, tmp_path, capsys, caplog):
    options = ["--splits", "1", "--ablations", "--json", "-o", str(tmp_path)]
    assert main(["papers", str(data / "native"), *options]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row["paper_accuracy"] for row in rows[:5]] == [92.03, 89.12, 92.73, 87.98, None]
    assert np.mean([row["accuracy"] for row in rows[:4]]) > 70
    assert "odd-numbered person" in caplog.text
    figures = {"profiles", "warping", "mixture", "band", "confusion_2"}
    assert {path.name for path in tmp_path.iterdir()} == {f"auslan_{name}.png" for name in figures}


def test_command_names_what_it_looks_for(tmp_path, capsys):
    assert main(["papers", str(tmp_path)]) == 1
    assert "auslan.npz or *.tsd" in capsys.readouterr().err
