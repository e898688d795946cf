import json

import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.io.bags.writer import BagWriter, header


def info(capsys, *words):
    assert main(["info", *map(str, words)]) == 0
    assert capsys.readouterr().out.startswith(str(words[0]))
    assert main(["info", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_table_with_a_gap_a_late_stamp_and_a_missing_point(tmp_path, capsys):
    rows = [f"{t},0,0,{t}" for t in (0, 0.1, 0.2, 0.3, 0.1, 1, 1.1)]
    (tmp_path / "a.csv").write_text("\n".join(["t,x,y,z", *rows, "1.2,,,"]))
    (tmp_path / "a.labels.csv").write_text("start,end,label\n0,1,wave\n")
    facts = info(capsys, tmp_path / "a.csv")
    assert (facts["samples"], facts["gaps"], facts["late_or_repeated"]) == (8, 1, 1)
    assert (facts["rate"], facts["longest_step"]) == pytest.approx((10, 0.7))
    assert (facts["missing"], facts["extent"]) == ({"point": 1}, [0, 0, 1.1])
    assert facts["labels"] == info(capsys, tmp_path)["labels"] == {"wave": 1}


def test_a_bag_shows_its_topics_also_when_the_choice_is_unclear(tmp_path, capsys):
    with BagWriter(tmp_path / "b") as bag:
        for topic in ("/a", "/b"):
            bag.write(topic, "geometry_msgs/msg/PointStamped", 5, {"header": header(1, "map")})
    facts = info(capsys, tmp_path / "b")
    assert [(topic["name"], topic["count"]) for topic in facts["topics"]] == [("/a", 1), ("/b", 1)]
    assert "among /a, /b" in facts["no_points"]
    facts = info(capsys, tmp_path / "b", "--topic", "/b")
    assert (facts["frame"], facts["start"], facts["rate"]) == ("map", 1, None)
