import json

from trajsig_ros.cli.main import main


def test_it_goes_through_each_part(capsys):
    assert main(["compile", "--json"]) == 0
    parts = [json.loads(line)["part"] for line in capsys.readouterr().out.splitlines()]
    assert parts == ["tracking", "descriptors", "gestures", "feedback"]
