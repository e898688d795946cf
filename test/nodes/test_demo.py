import json

from trajsig_ros.cli.main import main


def test_the_live_demo_runs_from_images_to_a_report(tmp_path, capsys):
    assert main(["demo", "--live", "--json", "--digits", "5", "-o", str(tmp_path)]) == 0
    gesture, good, flawed, summary = map(json.loads, capsys.readouterr().out.splitlines())
    assert (gesture["label"], summary["hits"]) == ("5", 1)
    assert good["score"] > flawed["score"]
    assert (tmp_path / "report.html").exists()
