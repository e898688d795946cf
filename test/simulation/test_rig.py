import cv2
import numpy as np
import pytest

from trajsig_ros.simulation.rig import Rig, RigSettings, facing_camera, figure_of_eight
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.geometry.triangulation import Triangulator
from trajsig_ros.tracking.options import StereoSettings
from trajsig_ros.tracking.trackers import StereoTracker
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory

BARE = {"width": 320, "height": 240, "clutter": 0, "distractor": False, "noise": 0.0, "blur": 0.0}
POINT = np.array([0.4, -0.3, 1.1])
STILL = Trajectory.of_point([0.0], [POINT])


def redness(image):
    return image[..., 2] > 1.5 * image[..., 1]


def test_the_marker_is_where_opencv_projects_it():
    rig = Rig(RigSettings(**BARE))
    for camera, image in zip(rig.cameras, rig.render(STILL, 0.0).images, strict=True):
        own, zero = camera.rotation.T @ (POINT - camera.centre), np.zeros(3)
        expected = cv2.projectPoints(own, zero, zero, camera.matrix, camera.distortion)[0].ravel()
        assert np.argwhere(redness(image)).mean(axis=0)[::-1] == pytest.approx(expected, abs=0.3)


def test_depth_is_the_balls_surface_in_millimetres_with_holes():
    colour, depth = Rig(RigSettings(camera="rgbd", **BARE)).render(STILL, 0.0).images
    assert 1075 < np.median(depth[redness(colour)]) < 1095
    assert np.mean(depth == 0) == pytest.approx(0.05, abs=0.01)


def test_a_missing_point_has_no_marker():
    frame = Rig(RigSettings(**BARE)).render(Trajectory.of_point([0.0], [POINT * np.nan]), 0.0)
    assert not redness(frame.images[0]).any()
    assert frame.visible.tolist() == [0]


@pytest.mark.parametrize(("up", "rise"), [("+z", (0, 0, 1)), ("+y", (0, 1, 0)), ("-x", (-1, 0, 0))])
def test_facing_the_camera_keeps_up_up_and_does_not_mirror(up, rise):
    corners = facing_camera(Trajectory.of_point(range(4), np.eye(4, 3, -1)), up=up).positions[:, 0]
    axes = corners[1:] - corners[0]
    assert np.linalg.det(axes) == pytest.approx(1)
    assert rise @ axes == pytest.approx((0, -1, 0))


def test_the_full_rig_is_tracked_to_three_millimetres():
    rig = Rig(RigSettings(occlusion_period=1.7, seed=7))
    frames = list(rig.frames(figure_of_eight()))
    tracker = StereoTracker(StereoSettings(), *rig.cameras)
    pixels = run_stage(tracker, (Images(frame.stamps, frame.images) for frame in frames))
    found = [result.sample.positions for result in run_stage(Triangulator(*rig.cameras), pixels)]
    error = np.linalg.norm(np.subtract(found, [frame.positions for frame in frames]), axis=2)
    visible = np.array([frame.visible for frame in frames])
    assert np.sqrt(np.nanmean(error**2)) < 0.003
    assert np.isfinite(error[visible > 0.75]).mean() >= 0.98
    assert (visible < 0.02).sum() > 20
    assert np.isnan(error[visible < 0.02]).all()
