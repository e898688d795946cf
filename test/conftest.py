import io
import json
import os
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if not os.environ.get("TRAJSIG_DATA"):
        pytest.skip("TRAJSIG_DATA does not name the folder of real recordings")
    return Path(os.environ["TRAJSIG_DATA"])


@pytest.fixture(scope="session")
def digits_model(tmp_path_factory):
    """The file of a model that knows the simulated person's 2, 5 and 8."""
    from trajsig_ros.recognition.training import train
    from trajsig_ros.simulation.person import Person

    path = tmp_path_factory.mktemp("model") / "digits.model"
    train([Person(seed).perform("258" * 2) for seed in range(4)]).save(path)
    return path


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A short `trajsig demo`: the folder it wrote, and the JSON lines it printed."""
    from trajsig_ros.cli.main import main

    folder = tmp_path_factory.mktemp("demo") / "trajsig-demo"
    with redirect_stdout(io.StringIO()) as output:
        assert main(["demo", "--json", "--digits", "258", "-o", str(folder)]) == 0
    return folder, [json.loads(line) for line in output.getvalue().splitlines()]


@pytest.fixture(scope="session")
def msrc12_model(data, tmp_path_factory):
    """The file of a model of both hands, from the training people of MSRC-12."""
    from trajsig_ros.cli.main import main

    path = tmp_path_factory.mktemp("model") / "msrc12.model"
    choices = ["--points", "left_hand,right_hand", "--origin", "hip_center"]
    with redirect_stdout(io.StringIO()):
        assert main(["train", str(data / "motion/msrc12.npz"), "-o", str(path), *choices]) == 0
    return path


@pytest.fixture(scope="session")
def footage(data):
    """The folder of real camera recordings, for tests that track hands or a body in them."""
    pytest.importorskip("ai_edge_litert")
    return data / "camera"


@pytest.fixture(scope="session")
def rgbd_hand(footage):
    """A right hand: the camera, each frame's colour and depth, and its publisher's joints."""
    import cv2
    import numpy as np

    from trajsig_ros.tracking.geometry.camera import Camera

    folder = footage / "rgbd_hand"
    truth = np.load(folder / "truth.npz")
    fx, fy, cx, cy = truth["fx_fy_cx_cy"]
    colours, depths = (
        [cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in sorted(folder.glob(f"{kind}/*"))]
        for kind in ("color", "depth")
    )
    camera = Camera(640, 480, [[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    return camera, list(zip(colours, depths, strict=True)), truth["joints"]
