import cv2
import numpy as np
import pytest
import yaml

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.geometry.calibration import Calibration, read_calibration
from trajsig_ros.tracking.geometry.triangulation import StereoPair

K = np.array([[600.0, 0, 320], [0, 600, 240], [0, 0, 1]])
D = np.array([-0.2, 0.05, 0, 0, 0])


@pytest.mark.parametrize("turn", [0.02, 1.0, 2.0])
def test_opencvs_own_file_with_a_rotation_and_a_translation(tmp_path, turn):
    rotation, point = np.array([0.0, turn, 0.0]), np.array([0.05, -0.1, 1.0])
    shift = np.array([-0.1, 0, 1]) - cv2.Rodrigues(rotation)[0] @ (0, 0, 1)
    file = cv2.FileStorage(str(tmp_path / "stereo.yml"), cv2.FILE_STORAGE_WRITE)
    entries = {"M1": K, "D1": D, "M2": K, "D2": D, "R": cv2.Rodrigues(rotation)[0], "T": shift}
    for name, value in entries.items():
        file.write(name, value)
    file.release()
    pixels = [
        cv2.projectPoints(point, r, t, K, D)[0].ravel()
        for r, t in ((np.zeros(3), np.zeros(3)), (rotation, shift))
    ]
    pair = StereoPair(*read_calibration([tmp_path / "stereo.yml"], 2))
    assert pair.locate(*pixels)[0] == pytest.approx(point, abs=1e-6)


def test_a_real_ros_calibration_with_swapped_cameras_is_refused(data):
    files = [data / "calibration/ros" / name for name in ("left.yaml", "right.yaml")]
    left, right = read_calibration(files, 2)
    assert (left.width, left.matrix[0, 0], right.distortion[1]) == (640, 459.79476, 0.043781)
    with pytest.raises(TrajsigError, match=r"wrong sign.*32\.5464.*swap"):
        StereoPair(left, right)


@pytest.mark.parametrize(
    ("name", "baseline"), [("extrinsics", 0.06075), ("extrinsics-without-zero-disparity", 0.05979)]
)
def test_a_real_opencv_calibration_in_millimetres(data, name, baseline):
    files = [data / "calibration/opencv" / f"{stem}.yml" for stem in ("intrinsics", name)]
    with pytest.raises(TrajsigError, match="calibration_scale"):
        StereoPair(*Calibration(files, 1.0, 2).cameras)
    pair = StereoPair(*Calibration(files, 0.001, 2).cameras)
    assert pair.cameras[1].centre == pytest.approx((baseline, 0, 0), abs=1e-5)
    with pytest.raises(TrajsigError, match="has no R"):
        read_calibration(files[:1], 2)


SINGLE = yaml.safe_dump({"camera_matrix": K.tolist(), "distortion_coefficients": D.tolist()})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a ROS or OpenCV"),
        ("[1, 2", "not a ROS or OpenCV"),
        ("a: 1", "has no K1"),
        ("camera_matrix: {rows: 3}", "not a usable"),
        (SINGLE, "1 camera"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(TrajsigError, match=f"c.yaml.*{cause}"):
        read_calibration([tmp_path / "c.yaml"], 2)
