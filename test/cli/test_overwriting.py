import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.cli.overwriting import protect_outputs
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.reference import Reference, build_reference
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.trajectory.types import Trajectory


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    times = np.linspace(0, 2, 60)
    arc = Trajectory.of_point(times, 0.2 * np.column_stack([np.cos(times), np.sin(times), times]))
    for name in "a", "gestures":
        write_csv(f"data/{name}.csv", arc)
        Path(f"data/{name}.labels.csv").write_text("start,end,label\n0,2,arc\n")
    with BagWriter(tmp_path / "bag") as bag:
        bag.write("/p", "geometry_msgs/msg/PointStamped", 1, {"header": header(1)})
    Path("setup.yaml").write_text("recognizer:\n  ros__parameters:\n    sensitivity: 0.5\n")
    Path("left.yaml").write_text("image_width: 640\n")
    Path("link.csv").symlink_to("data/a.csv")
    shutil.copy(Path(__file__).parents[1] / "fixtures/version1/fv-svm.model", "my.model")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "convert data/a.csv -o link.csv",
        "convert data/a.csv -o data/a.labels.csv",
        "convert data/a.csv --config setup.yaml -o setup.yaml",
        "convert bag -o bag/metadata.yaml",
        "describe bag -o STORAGE",
        "describe data/a.csv -o out.png --plot out.png",
        "track bag --calibration left.yaml -o left.yaml",
        "track bag --color glove=left.yaml -o left.yaml",
        "train data -o data/a.csv",
        "reference data -o data/a.labels.csv",
        "reference data -o out --path out",
        "reference data --path data/a.csv",
        "evaluate my.model data -o data",
        "evaluate my.model data/gestures.csv -o data",
        "evaluate my.model data -o my.model",
    ],
)
def test_no_input_is_overwritten(command, capsys):
    storage = next(path for path in Path("bag").iterdir() if path.suffix != ".yaml")
    before = contents()
    assert main(command.replace("STORAGE", str(storage)).split()) == 1
    assert " name" in capsys.readouterr().err.partition(";")[2]
    assert contents() == before


def test_an_earlier_output_is_replaced():
    for _ in range(2):
        assert main(["convert", "bag", "-o", "bag/points.csv"]) == 0


def test_a_report_among_the_recordings_is_not_taken_for_data(capsys):
    label = GestureModel.load("my.model").labels[0]
    Path("data/a.labels.csv").write_text(f"start,end,label\n0,2,{label}\n")
    for _ in range(2):
        assert main(["evaluate", "my.model", "data", "-o", "data/report", "--json"]) == 0
        summary = json.loads(capsys.readouterr().out.splitlines()[-1])
        assert (summary["recordings"], summary["failed"]) == (2, 0)
    assert Path("data/report/events.csv").exists()


@pytest.mark.parametrize(
    "command",
    [
        "convert bag -o my.model",
        "convert bag -o left.yaml",
        "convert bag -o data/a.labels.csv",
        "convert bag -o data/a.csv",
        "describe bag -o data/a.csv",
        "reference data/gestures.csv -o data/a.csv",
        "reference data/gestures.csv -o my.model",
        "reference data/gestures.csv --path left.yaml",
        "train data -o left.yaml",
    ],
)
def test_a_file_of_another_kind_or_its_labels_go_only_by_force(command, capsys):
    before = contents()
    assert main(command.split()) == 1
    assert "--force" in capsys.readouterr().err
    assert contents() == before
    assert main([*command.split(), "--force"]) == 0


def test_a_recording_with_a_report_files_name_is_kept(capsys):
    before = contents()
    assert main(["evaluate", "my.model", "data/a.csv", "-o", "data"]) == 1
    assert "gestures.csv: is no part of a report" in capsys.readouterr().err
    assert contents() == before


def test_a_page_that_is_no_report_is_kept(capsys):
    Path("out").mkdir()
    Path("out/report.html").write_text("<!DOCTYPE html><title>Mine</title>")
    assert main(["evaluate", "my.model", "data/a.csv", "-o", "out"]) == 1
    assert "report.html: is no part of a report" in capsys.readouterr().err
    assert "Mine" in Path("out/report.html").read_text()


def test_labels_stay_only_with_their_own_recording():
    assert main(["convert", "data/a.csv", "-o", "out.csv"]) == 0
    Path("out.labels.csv").write_text(corrected := "start,end,label\n0,1,arc\n")
    assert main(["convert", "data/a.csv", "-o", "out.csv"]) == 0
    assert Path("out.labels.csv").read_text() == corrected
    assert main(["convert", "bag", "-o", "out.csv", "--force"]) == 0
    assert not Path("out.labels.csv").exists()


@pytest.mark.parametrize("descriptor", ["signature", "lrfb"])
def test_a_description_and_its_picture_are_replaced(descriptor):
    command = f"describe data/a.csv -o out.csv --plot out.svg --descriptor {descriptor}"
    assert main(command.split()) == 0
    protect_outputs({"descriptor table": "out.csv", "picture": "out.svg"}, [])


def test_an_expanded_pattern_does_not_cost_the_first_recording():
    takes = [shutil.copy("data/a.csv", f"take{number}.csv") for number in range(3)]
    with pytest.raises(TrajsigError, match="one more of the recordings"):
        protect_outputs({"trajectory table": takes[0]}, takes[1:])


def test_the_only_copy_of_a_demonstration_is_kept(capsys):
    arc = read_trajectory("data/a.csv")
    build_reference([arc, arc], names=["data/a.csv", "demonstration 2"]).save("task.reference")
    before = contents()
    assert main(["reference", "data/gestures.csv", "-o", "task.reference"]) == 1
    assert "only copy of 1 recording(s), such as demonstration 2" in capsys.readouterr().err
    assert contents() == before
    assert main(["reference", "task.reference", "data/gestures.csv", "-o", "task.reference"]) == 0
    assert len(Reference.load("task.reference").demonstrations) == 3
    assert main(["reference", "data/gestures.csv", "-o", "task.reference", "--force"]) == 0


def test_a_model_is_trained_again_unless_it_holds_the_only_copy(capsys):
    for _ in range(2):
        assert main(["train", "data", "-o", "new.model"]) == 0
    Path("more/arc").mkdir(parents=True)
    shutil.move("data/a.csv", "more/arc/b.csv")
    shutil.rmtree("data")
    assert main(["train", "more", "-o", "new.model"]) == 1
    assert "only copy of 2" in capsys.readouterr().err
    assert main(["train", "new.model", "more", "-o", "new.model"]) == 0
    assert len(GestureModel.load("new.model").examples) == 3
