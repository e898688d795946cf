"""Every command on videos of a real hand."""

import json
import shutil

import cv2
import numpy as np
import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.tracking.detectors.landmarks.weights import model_folder
from trajsig_ros.tracking.images import image_fields


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("TRAJSIG_MODELS", str(model_folder()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        assert main([*map(str, words), "--json"]) == status
        out, err = capsys.readouterr()
        return err if status else [json.loads(line) for line in out.splitlines()]

    return run


def film(path, images, rate=15):
    path.parent.mkdir(parents=True, exist_ok=True)
    size = images[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), rate, size)
    for image in images:
        writer.write(image)
    writer.release()
    return path


@pytest.fixture(scope="module")
def sweeps(rgbd_hand, tmp_path_factory):
    """The picture of a hand is swept to the right or down, between rests."""
    folder, picture = tmp_path_factory.mktemp("videos"), rgbd_hand[1][0][0][::2, ::2]
    along = np.pad((1 - np.cos(np.linspace(0, np.pi, 12))) / 2, (3, 4), "edge")
    for label, way in (("right", (1.3, 0)), ("down", (0, 1))):
        for name, length in (("data/{}/1", 90), ("data/{}/2", 110), ("{}", 100)):
            shifts = np.outer(along * length, way) - 50
            moved = [cv2.warpAffine(picture, np.c_[np.eye(2), s], (320, 240)) for s in shifts]
            film(folder / f"{name.format(label)}.avi", moved)
    film(folder / "nobody.avi", [picture[:60]] * 4)
    return folder


def test_a_model_is_trained_on_videos_and_remembers_what_to_track(run, sweeps, tmp_path):
    assert "--landmarks" in run("train", sweeps / "data", "-o", "m.model", status=1)
    run("train", sweeps / "data", "--landmarks", "hands", "-o", "m.model")
    (found,) = run("classify", "m.model", sweeps / "down.avi")
    assert found["label"] == "down"
    events = run("replay", "m.model", sweeps / "right.avi", sweeps / "nobody.avi")
    assert [event["label"] for event in events] == ["right"]
    (tmp_path / "test/down").mkdir(parents=True)
    shutil.copy(sweeps / "down.avi", tmp_path / "test/down")
    run("evaluate", "m.model", "test", "-o", "report", "-j", "1", "--min", "accuracy=1")


def test_a_reference_is_made_from_videos_and_remembers_what_to_track(run, sweeps):
    run("reference", sweeps / "data/right", "--landmarks", "hands", "-o", "r.reference")
    good, bad = run(
        "compare", "--reference", "r.reference", sweeps / "right.avi", sweeps / "down.avi"
    )
    assert good["score"] > 0.6 > 0.3 > bad["score"]


def test_track_counts_each_hand_and_says_when_there_is_nobody(run, sweeps, caplog):
    (record,) = run("track", sweeps / "right.avi", "--landmarks", "hands", "-o", "out.csv")
    assert (record["tracked"]["left_wrist"], record["tracked"]["right_pinky_tip"]) == (0, 1)
    path = read_trajectory("out.csv").select(["right_wrist"])
    assert path.times == pytest.approx(np.arange(19) / 15, abs=1e-3)
    assert path.frame == "camera_optical_frame"
    assert path.positions[-1, 0, 0] - path.positions[0, 0, 0] > 0.1
    run("track", sweeps / "nobody.avi", "--landmarks", "body", "-o", "none.csv")
    assert "nobody was found" in caplog.text


def test_a_bag_of_one_grey_uncalibrated_webcam(run, rgbd_hand):
    with BagWriter("bag") as bag:
        for number, (colour, _) in enumerate(rgbd_hand[1][:3], 1):
            grey = image_fields(colour[..., 2]) | {
                "encoding": "mono8",
                "header": header(number / 30),
            }
            bag.write("/camera_info", "sensor_msgs/msg/CameraInfo", number, {"width": 640})
            bag.write("/image_raw", "sensor_msgs/msg/Image", number, grey)
    for choice in (("--landmarks", "hands"), ("--config", "usb_cam")):
        (record,) = run("track", "bag", *choice, "-o", "out.csv")
        assert (record["frames"], record["tracked"]["right_wrist"]) == (3, 1)
