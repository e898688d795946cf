import cv2
import numpy as np
import pytest
import yaml

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.geometry.calibration import Calibration, read_calibration
from trajsig_ros.tracking.geometry.triangulation import StereoPair

K = np.array([[600.0, 0, 320], [0, 600, 240], [0, 0, 1]])
D = np.array([-0.2, 0.05, 0, 0, 0])


def opencv(file, rotation, shift):
    storage = cv2.FileStorage(str(file), cv2.FILE_STORAGE_WRITE)
    entries = {"M1": K, "D1": D, "M2": K, "D2": D, "R": cv2.Rodrigues(rotation)[0], "T": shift}
    for name, value in entries.items():
        storage.write(name, value)
    storage.release()


def kalibr(file, rotation, shift):
    lens = {"camera_model": "pinhole", "intrinsics": [600, 600, 320, 240], "resolution": [640, 480]}
    lens |= {"distortion_model": "radtan", "distortion_coeffs": D[:4].tolist()}
    pose = [*np.column_stack([cv2.Rodrigues(rotation)[0], shift]).tolist(), [0, 0, 0, 1]]
    file.write_text(yaml.safe_dump({"cam0": lens, "cam1": lens | {"T_cn_cnm1": pose}}))


def anipose(file, rotation, shift):
    pytest.importorskip("tomli")
    lens = f"size = [640, 480]\nmatrix = {K.tolist()}\ndistortions = {D.tolist()}"
    file.write_text(
        f"[cam_0]\n{lens}\nrotation = [0, 0, 0]\ntranslation = [0, 0, 0]\n"
        f"[cam_1]\n{lens}\nrotation = {rotation.tolist()}\ntranslation = {shift.tolist()}\n"
        "[metadata]\nerror = 0.1\n"
    )


@pytest.mark.parametrize("turn", [0.02, 1.0, 2.0])
@pytest.mark.parametrize(
    ("name", "write"),
    [("c.yml", opencv), ("c.xml", opencv), ("c.yaml", kalibr), ("c.toml", anipose)],
)
def test_a_pair_with_a_rotation_and_a_translation(tmp_path, turn, name, write):
    rotation, point = np.array([0.0, turn, 0.0]), np.array([0.05, -0.1, 1.0])
    shift = np.array([-0.1, 0, 1]) - cv2.Rodrigues(rotation)[0] @ (0, 0, 1)
    write(tmp_path / name, rotation, shift)
    pixels = [
        cv2.projectPoints(point, r, t, K, D)[0].ravel()
        for r, t in ((np.zeros(3), np.zeros(3)), (rotation, shift))
    ]
    pair = StereoPair(*read_calibration([tmp_path / name], 2))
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
        ("a:\n\tb: 1", "see its line 2"),
        ("a: 1", "has no K1"),
        ("camera_matrix: {rows: 3}", "not a usable"),
        (SINGLE, "1 camera"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(TrajsigError, match=f"c.yaml.*{cause}"):
        read_calibration([tmp_path / "c.yaml"], 2)
