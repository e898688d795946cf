import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest

from trajsig_ros import build_reference, write_csv
from trajsig_ros.cli.main import main
from trajsig_ros.evaluation import curating
from trajsig_ros.evaluation.curating import Episode, curate
from trajsig_ros.feedback.curation import rank_demonstrations
from trajsig_ros.feedback.reference import ReferenceSettings
from trajsig_ros.simulation.pour import pour


def shifted(each, way):
    return replace(each, positions=each.positions + np.reshape(way, (len(each), 1, 3)))


def rows_of(each, rows):
    return replace(each.take(np.asarray(rows).round().astype(int)), times=each.times)


def spoiled(kind):
    each = pour(50)
    rows, shares = np.arange(len(each)), each.times / each.duration
    if kind == "halt":
        rows = (
            np.interp(shares, [0, 0.3, 0.34, 0.5, 0.54, 1], [0, 0.38, 0.4, 0.4, 0.42, 1]) * rows[-1]
        )
        return shifted(
            rows_of(each, rows), np.random.default_rng(0).normal(0, 1e-4, (len(each), 3))
        )
    return {
        "tremor": shifted(each, np.outer(np.sin(30 * each.times), [0.005, 0, 0])),
        "goal": pour(50, bowl=[0.45, -0.2, 0.45]),
        "tilt": pour(50, 40),
        "grasp": replace(each, channels=0 * each.channels + 0.08),
        "frozen": rows_of(each, np.where(abs(shares - 0.4) < 0.07, 0.33 * rows[-1], rows)),
        "gap": each.take(abs(shares - 0.4) > 0.07),
        "backwards": rows_of(each, rows[::-1]),
        "other": replace(each, positions=each.positions[..., [1, 2, 0]]),
        "still": rows_of(each, 0 * rows),
    }[kind]


def judged(trajectories):
    found = curate([Episode(key, "", each) for key, each in enumerate(trajectories)])
    return {each.episode.key: each.ranked for each in found}


@pytest.mark.parametrize(
    ("kind", "aspect", "words"),
    [
        ("halt", "idle", "hesitates|idle"),
        ("tremor", "smoothness", "shakes"),
        ("goal", "path", "ends with the position 20 cm away"),
        ("tilt", "path", "the orientation"),
        ("grasp", "gripper", "only 0% as far"),
        ("frozen", "data", "frozen for"),
        ("gap", "data", "missing"),
        ("backwards", "path", "backwards"),
        ("other", "path", "another task"),
        ("still", "data", "motionless"),
    ],
)
def test_the_odd_episode_comes_last_with_its_reason(kind, aspect, words):
    found = judged([spoiled(kind), *map(pour, range(11))])
    assert [key for key, each in found.items() if each.outlier] == list(found)[-1:] == [0]
    assert found[0].scores[aspect] < 0.5
    assert any(each in found[0].reasons[0] for each in words.split("|")), found[0].reasons


@pytest.mark.parametrize("width", [0.1, 0.3, 0.6])
def test_going_round_the_other_side_is_no_fault_if_a_few_do(width):
    episodes = [pour(seed) for seed in range(20)]
    for row, each in enumerate(episodes[:4]):
        way = each.positions[:, 0, 1] - each.positions[0, 0, 1]
        episodes[row] = shifted(each, np.outer(np.sin(np.pi * way / way[-1]), [width, 0, 0]))
    assert [each.reasons for each in judged(episodes).values() if each.outlier] == []
    assert [key for key, each in judged(episodes[3:]).items() if each.outlier] == [0]


def test_being_slow_is_no_fault_and_batches_lose_nothing(monkeypatch):
    monkeypatch.setattr(curating, "BATCH", 12)
    episodes = [replace(each, times=1.8 * each.times) for each in map(pour, (40, 41))]
    found = judged([*episodes, *map(pour, range(27)), spoiled("tremor")])
    assert sorted(found) == list(range(30))
    assert [key for key, each in found.items() if each.outlier] == [29]


def test_an_episode_of_another_robot_spoils_only_itself():
    found = judged([pour(9).select([]), *map(pour, range(4))])
    assert [(key, *e.reasons) for key, e in found.items() if e.outlier] == [
        (0, "no point named tool; the input has none")
    ]


def test_with_a_goal_a_far_bowl_is_no_fault_and_a_wrong_tilt_still_is():
    episodes = [pour(9, 50), pour(8, bowl=[0.6, -0.35, 0.25]), *map(pour, range(7))]
    found = curate(
        [Episode(n, "", e) for n, e in enumerate(episodes)], ReferenceSettings(goal="end")
    )
    assert [each.episode.key for each in found if each.ranked.outlier] == [0]


def test_a_reference_gives_the_same_reasons():
    episodes = [spoiled("grasp"), *map(pour, range(5))]
    worst = rank_demonstrations(build_reference(episodes))[-1]
    assert (worst.name, worst.reasons) == ("demonstration 1", judged(episodes)[0].reasons)


def test_the_command_goes_task_by_task_and_survives_bad_files(tmp_path, capsys):
    data, out = tmp_path / "data", tmp_path / "out"
    for seed in range(5):
        write_csv(data / f"<i>pour/{seed}.csv", pour(seed))
        write_csv(data / f"=tip/{seed}.csv", pour(seed, 40 if seed else 100))
    (data / "=tip/bad.csv").write_text("not a table")
    assert main(["curate", str(data), "-o", str(out), "--json"]) == 0
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    odd = ["=tip/0.csv", "=tip/bad.csv"]
    assert [each["episode"] for each in records if each["outlier"] and each["reasons"]] == odd
    assert json.loads((out / "drop.json").read_text()) == odd
    page = (out / "report.html").read_text()
    assert "<i>" not in page and "data:image/png" in page
    assert "\n=" not in (out / "episodes.csv").read_text()
    assert main(["curate", str(data), "-o", str(data / "out")]) == 1
    (out / "report.html").write_text("mine")
    assert main(["curate", str(data), "-o", str(out)]) == 1
    assert (out / "report.html").read_text() == "mine"


def test_a_real_data_set_is_mostly_kept_and_stays_as_it_is(data, tmp_path):
    pytest.importorskip("pyarrow")
    folder = data / "robots/lerobot_v3"

    def state():
        return {p: p.is_file() and hashlib.sha1(p.read_bytes()).digest() for p in folder.rglob("*")}

    before = state()
    assert main(["curate", str(folder), "-o", str(tmp_path)]) == 0
    keep, drop = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("keep", "drop"))
    assert sorted(keep + drop) == list(range(55)) and len(drop) <= 2 and state() == before
