import json

from trajsig_ros.cli.main import main


def test_the_demo_reads_the_digits_and_tells_the_flawed_trial_from_the_good(demo):
    folder, (*gestures, good, flawed, summary) = demo
    assert [gesture["label"] for gesture in gestures] == ["2", "5", "8"]
    assert (summary["hits"], summary["false_alarms"]) == (3, 0)
    assert good["score"] > flawed["score"] + 0.1
    assert (good["advice"], bool(flawed["advice"])) == ([], True)
    assert (folder / "report.html").read_text().count("data:image/png") >= 5


def test_the_demo_tells_a_wrong_tilt_and_plans_a_pour(demo):
    pour = demo[1][-1]["pour"]
    assert "further" in pour["advice"][0] and pour["plan_miss"] < 0.001


def test_the_files_of_the_demo_replay_to_the_same_gestures(demo, capsys):
    folder, records = demo
    assert (
        main(["replay", "--json", str(folder / "digits.model"), str(folder / "session.csv")]) == 0
    )
    replayed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [event["start"] for event in replayed] == [event["start"] for event in records[:3]]


def test_the_demo_overwrites_no_files_but_its_own(tmp_path, capsys):
    (tmp_path / "report.html").write_text("mine")
    assert main(["demo", "-o", str(tmp_path)]) == 1
    assert "in the demo's way" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
