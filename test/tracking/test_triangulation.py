from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.triangulation import PixelPairs, StereoPair, Triangulator
from trajsig_ros.trajectory.stage import run_stage

K = np.array([[520.0, 0, 315], [0, 515, 245], [0, 0, 1]])
IDEAL = np.array([[480.0, 0, 320], [0, 480, 240], [0, 0, 1]])
LENSES = {
    "plumb_bob": [-0.35, 0.15, 0.002, -0.001, -0.03],
    "rational_polynomial": [0.5, -2.6, 0.001, -0.0004, 1.5, 0.38, -2.4, 1.4],
    "equidistant": [-0.01, 0.04, -0.04, 0.007],
}
POINTS = np.random.default_rng(0).uniform((-0.4, -0.35, 0.9), (0.5, 0.35, 2), (20, 3))


def projection(x, y=0.0):
    return IDEAL @ np.c_[np.eye(3), [-x, -y, 0]]


def stereo(model="plumb_bob"):
    turns = ([0.01, 0.03, -0.02], [-0.02, -0.01, 0.01])
    return [
        Camera(640, 480, K, LENSES[model], model, cv2.Rodrigues(np.array(turn))[0], projection(x))
        for turn, x in zip(turns, (0, 0.12), strict=True)
    ]


def project(camera, point):
    """By OpenCV."""
    own, zero = (camera.rotation.T @ (point - camera.centre))[None, None], np.zeros(3)
    lens = cv2.fisheye if camera.model == "equidistant" else cv2
    return lens.projectPoints(own, zero, zero, K, np.array(LENSES[camera.model]))[0].ravel()


def pairs(left, right, stamps=(0.0, 0.0), rectified=False):
    return PixelPairs(stamps, ("point",), np.array([[left, right]]), np.ones(1), rectified)


@pytest.mark.parametrize("model", LENSES)
def test_raw_and_rectified_pixels_give_the_same_point(model):
    cameras = stereo(model)
    stage = Triangulator(*cameras)
    for point in POINTS:
        raw = [project(camera, point) for camera in cameras]
        ideal = [(camera.projection @ [*point, 1])[:2] / point[2] for camera in cameras]
        for (result,) in (stage.step(pairs(*raw)), stage.step(pairs(*ideal, rectified=True))):
            assert result.sample.positions[0] == pytest.approx(point, abs=1e-6)
            assert result.errors[0] < 1e-4


def test_binning_and_a_region_of_interest():
    cameras = stereo()
    roi = SimpleNamespace(x_offset=40, y_offset=20, width=560, height=400)
    infos = [
        SimpleNamespace(**camera.info_fields(), binning_x=2, binning_y=2, roi=roi)
        for camera in cameras
    ]
    binned = [Camera.from_info(info) for info in infos]
    assert (binned[0].width, binned[0].height) == (280, 200)
    pixels = [(project(camera, POINTS[0]) - (40, 20)) / 2 for camera in cameras]
    assert StereoPair(*binned).locate(*pixels)[0] == pytest.approx(POINTS[0], abs=1e-6)


def test_the_error_is_the_distance_to_the_reprojection():
    pair = StereoPair(*(camera.rectified for camera in stereo()))
    point, error = pair.locate((350.0, 243.0), (300.0, 237.0))
    assert error == pytest.approx(3, rel=0.02)
    assert point[1] == pytest.approx(0, abs=1e-3)


def test_rays_that_part_or_are_parallel_give_no_point():
    pair = StereoPair(*(camera.rectified for camera in stereo()))
    assert pair.locate((300.0, 240.0), (350.0, 240.0)) is None
    assert pair.locate((300.0, 240.0), (300.0, 240.0)) is None


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [(0, 0, "zero"), (0.1, 0.1, "zero"), (0, -0.1, "wrong sign.*48 right"), (0, 120, "_scale")],
)
def test_a_bad_baseline_is_refused_with_its_values(left, right, cause):
    with pytest.raises(TrajsigError, match=cause) as refusal:
        StereoPair(*(Camera(640, 480, K, projection=projection(x)) for x in (left, right)))
    assert "P[0,3] is" in str(refusal.value)


def test_one_camera_may_be_above_the_other():
    pair = StereoPair(*(Camera(0, 0, IDEAL, projection=projection(0, y)) for y in (0, 0.1)))
    assert pair.locate((320.0, 240.0), (320.0, 192.0))[0] == pytest.approx((0, 0, 1))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"matrix": np.zeros(9)}, r"not calibrated: K = \[0.0"),
        ({"matrix": K * np.nan}, "not valid"),
        ({"distortion": [0.1], "model": "omni"}, "unknown distortion model"),
    ],
)
def test_an_unusable_camera_is_refused(changes, cause):
    with pytest.raises(TrajsigError, match=cause):
        Camera(**{"width": 640, "height": 480, "matrix": K} | changes)


@pytest.mark.parametrize(("fired", "stamped"), [(0.015, 0.015), (-0.015, -0.015), (0, 0.008)])
def test_cameras_that_fire_or_only_stamp_at_different_times(fired, stamped):
    def hand(time):
        return np.array([0.2 * np.sin(4 * time), 0.2 * np.cos(4 * time), 1.0])

    left, right = stereo()
    seen = [
        pairs(project(left, hand(time)), project(right, hand(time + fired)), (time, time + stamped))
        for time in np.arange(40) / 30
    ]
    samples = [result.sample for result in run_stage(Triangulator(left, right), seen)]
    errors = [np.linalg.norm(sample.positions[0] - hand(sample.stamp)) for sample in samples]
    assert np.isfinite(errors).sum() == 40
    assert np.max(errors[4:]) < 0.001
