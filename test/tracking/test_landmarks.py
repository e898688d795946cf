"""Hands and bodies in real recordings, and in scenes that are pasted together from them."""

from itertools import islice

import cv2
import numpy as np
import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.inputs import collect
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.drawing import annotated
from trajsig_ros.tracking.geometry.calibration import read_calibration
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.options import MonoSettings, RgbdSettings, StereoSettings
from trajsig_ros.tracking.recordings.videos import video_frames
from trajsig_ros.tracking.trackers import MonoTracker, MultiViewTracker, RgbdTracker
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.stage import run_stage

LEFT, RIGHT = slice(0, 21), slice(21, 42)


def tracked(tracker, moments, rate=30):
    given = (Images((k / rate,) * len(images), images) for k, images in enumerate(moments))
    return collect(getattr(result, "sample", result) for result in run_stage(tracker, given))


def mono(images, landmarks="hands", *camera):
    return tracked(MonoTracker(MonoSettings(landmarks=landmarks), *camera), zip(images))


def frames(path, start, stop):
    return [image for _, image in islice(video_frames(path), start, stop)]


def scene(*pasted):
    """Each picture at its left and top."""
    image = np.full((480, 960, 3), 90, np.uint8)
    for picture, left, top in pasted:
        image[top : top + len(picture), left : left + picture.shape[1]] = picture
    return image


def columns(trajectory, name):
    """Where a point is in a scene."""
    return Camera.guessed(960, 480).project(trajectory.select([name]).positions[:, 0])[:, 0]


@pytest.fixture
def right(rgbd_hand):
    return rgbd_hand[1][0][0][160:360, 160:360]


def test_one_camera_gives_the_persons_own_side_in_colour_and_in_grey(rgbd_hand):
    camera, shots, joints = rgbd_hand
    images = [colour for colour, _ in shots[:4]]
    for given in (images, [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in images]):
        found = mono(given, "hands", camera)
        assert found.names[21:23] == ("right_wrist", "right_thumb_cmc")
        assert np.isnan(found.positions[:, LEFT]).all()
        assert (found.confidences[:, LEFT] == 0).all() and found.confidences[:, RIGHT].min() > 0.8
        assert found.positions[:, RIGHT, 2] == pytest.approx(joints[:4, :, 2], rel=0.2)
        misses = camera.project(found.positions[0, RIGHT]) - camera.project(joints[0])
        assert np.linalg.norm(misses, axis=1).mean() < 10
    mirrored = mono([image[:, ::-1] for image in images]).positions
    assert np.isfinite(mirrored[:, LEFT]).all() and np.isnan(mirrored[:, RIGHT]).all()


def test_hands_that_cross_keep_their_sides(right):
    lefts = np.arange(180, 600, 20)
    found = mono(scene((right[:, ::-1], 760 - x, 200), (right, x, 100)) for x in lefts)
    assert columns(found, "right_middle_mcp") == pytest.approx(lefts + 60, abs=50)
    seen = np.isfinite(columns(found, "left_wrist"))
    assert seen[:5].all() and seen[-1]
    assert columns(found, "left_middle_mcp")[seen] == pytest.approx(900 - lefts[seen], abs=50)


@pytest.mark.parametrize("entry", [1, 6])
def test_a_second_hand_is_found_within_three_tenths_of_a_second(right, entry):
    one, two = scene((right, 200, 100)), scene((right, 200, 100), (right[:, ::-1], 500, 100))
    seen = np.isfinite(columns(mono([one] * entry + [two] * 10), "left_wrist"))
    assert seen[-1] and not seen[:entry].any()


def test_a_bystanders_hand_is_not_taken(right):
    nearer = cv2.resize(right, None, fx=1.4, fy=1.4)
    own, other = (right, 200, 100), (nearer, 600, 100)
    found = mono([scene(own)] * 2 + [scene(own, other)] * 10 + [scene(other)] * 2)
    assert (columns(found, "right_wrist")[:12] < 400).all()
    assert np.isnan(found.positions[:, LEFT]).all() and np.isnan(found.positions[12:]).all()


@pytest.mark.parametrize("shows_a_face", [True, False])
def test_a_bystanders_opposite_hand_is_not_the_operators_other(footage, shows_a_face):
    whole = frames(footage / "multiview_hands/cam_2.mp4", 7, 8)[0][160:, 440:1080]
    both = cv2.resize(whole, None, fx=0.7, fy=0.7)
    own = both.copy()
    own[170:, 250:] = 20
    other = own[:, ::-1] if shows_a_face else own[180:, 150::-1]
    alone, together = scene((own, 500, 88)), scene((own, 500, 88), (other, 50, 88))
    assert np.isfinite(mono([scene((other, 50, 88))]).positions[:, LEFT]).all()
    found = mono([alone] * 2 + [together] * 20 + [scene((both, 500, 88), (other, 50, 88))] * 12)
    assert (columns(found, "right_wrist") > 500).all()
    assert np.isnan(found.positions[:22, LEFT]).all() and columns(found, "left_wrist")[-1] > 750


def test_the_fingers_of_a_hand_are_not_a_second_hand(footage):
    found = mono(frames(footage / "isl_signs/pain/p09/1.mp4", 0, 3)).positions
    assert np.isnan(found[:, LEFT]).all() and np.isfinite(found[:, RIGHT]).all()


def test_it_stays_on_one_body_when_another_comes_nearer(footage):
    whole = frames(footage / "multiview_body/cam02.mp4", 0, 1)[0][250:1350, 200:900]
    own, other = (cv2.resize(whole, None, fx=zoom, fy=zoom) for zoom in (0.3, 0.43))
    both = scene((own, 100, 100), (other, 600, 0))
    assert columns(mono([both], "body"), "hip_center") > 600
    found = mono([scene((own, 100, 100))] * 2 + [both] * 3 + [scene((other, 600, 0))] * 2, "body")
    assert (columns(found, "hip_center")[:5] < 310).all()
    assert np.isnan(found.positions[5:]).all()
    chosen = Preprocessing().for_learning(found)
    assert (chosen.origin, chosen.up, chosen.forward) == ("hip_center", "-y", "-z")


def test_a_body_whose_face_is_blurred_keeps_its_sides(footage):
    tracker = MonoTracker(MonoSettings(landmarks="body"))
    images = (
        image for _, image in islice(video_frames(footage / "multiview_body/cam02.mp4"), 20, 80, 2)
    )
    found = tracked(tracker, zip(images)).select(["left_shoulder", "right_shoulder"]).positions
    assert (found[:, 0, 0] > found[:, 1, 0] + 0.1).mean() > 0.95


def test_someone_at_a_desk_has_hips_and_no_feet(footage):
    found = mono(frames(footage / "multiview_hands/cam_2.mp4", 24, 25), "body")
    assert np.isfinite(found.select(["hip_center", "left_hand", "right_hand"]).positions).all()
    assert np.isnan(found.select(["left_knee", "right_foot"]).positions).all()


@pytest.mark.parametrize("landmarks", ["hands", "body"])
def test_nobody_in_view_gives_missing_points(footage, landmarks):
    toys = [cv2.imread(str(file)) for file in sorted(footage.glob("rgbd_figurine/color/*"))[::16]]
    found = mono([*toys, np.zeros((1, 1), np.uint8)], landmarks)
    assert len(found) == 8 and np.isnan(found.positions).all() and not found.confidences.any()


def test_the_debug_image_has_the_skeleton_on_the_hand(right):
    tracker, image = MonoTracker(MonoSettings()), scene((right, 400, 200))
    tracker.step(Images((0.0,), (image,)))
    changed = (annotated([image], tracker.detector) != image).any(axis=2)
    assert changed[200:400, 400:600].mean() > 0.05 and not changed[:, :380].any()
    with pytest.raises(TrajsigError, match="an image is"):
        tracker.step(Images((1.0,), (image.astype(float),)))


def test_depth_puts_a_hand_within_a_centimetre(rgbd_hand):
    camera, shots, joints = rgbd_hand
    found = tracked(RgbdTracker(RgbdSettings(landmarks="hands"), camera), shots, 25)
    errors = np.linalg.norm(found.positions[:, RIGHT] - joints, axis=2)
    assert errors.mean() < 0.010 and np.quantile(errors, 0.95) < 0.022


@pytest.mark.parametrize("millimetres", [0, 3000, 150], ids=["hole", "background", "in front"])
def test_fingertips_with_wrong_depth_do_not_fly_away(rgbd_hand, millimetres):
    camera, shots, joints = rgbd_hand
    colour, depth = shots[28][0], shots[28][1].copy()
    for tip in camera.project(joints[28, 4::4]).round().astype(int).tolist():
        cv2.circle(depth, tip, 12, millimetres, -1)
    found = tracked(RgbdTracker(RgbdSettings(landmarks="hands"), camera), [(colour, depth)])
    assert np.linalg.norm(found.positions[0, RIGHT] - joints[28], axis=1).max() < 0.045


def test_a_hand_keeps_its_distance_when_all_its_depth_is_gone(rgbd_hand):
    camera, shots, joints = rgbd_hand
    moments = [shots[0], (shots[1][0], 0 * shots[1][1]), (shots[2][0], 0 * shots[2][1] + 4000)]
    found = tracked(RgbdTracker(RgbdSettings(landmarks="hands"), camera), moments)
    assert np.linalg.norm(found.positions[:, RIGHT] - joints[:3], axis=2).mean(axis=1).max() < 0.03


def test_a_view_that_disagrees_is_left_out(footage):
    folder = footage / "multiview_hands"
    cameras = read_calibration([folder / "camera_array.toml"], 4)
    moments = list(zip(*(frames(folder / f"cam_{n}.mp4", 24, 27) for n in range(4)), strict=True))
    settings = StereoSettings(landmarks="hands")
    good = tracked(MultiViewTracker(settings, *cameras[1:]), [m[1:] for m in moments], 6)
    bumped = [(np.roll(first, 90, axis=0), *others) for first, *others in moments]
    found = tracked(MultiViewTracker(settings, *cameras), bumped, 6)
    assert np.abs(found.positions - good.positions).max() < 0.005
    # He faces the third camera, and an adult's palm is about 9 cm long.
    left, right = cameras[2].project(found.select(["left_wrist", "right_wrist"]).positions[0])
    assert right[0] < left[0]
    palms = found.positions[:, [0, 21]] - found.positions[:, [9, 30]]
    assert np.linalg.norm(palms, axis=2) == pytest.approx(0.095, abs=0.025)


def test_a_body_in_four_views_agrees_with_pose2sim(footage):
    folder = footage / "multiview_body"
    cameras = read_calibration([folder / "calib.toml"], 4)
    moments = zip(*(frames(folder / f"cam0{n}.mp4", 0, 3) for n in range(1, 5)), strict=True)
    found = tracked(MultiViewTracker(StereoSettings(landmarks="body"), *cameras), moments, 60)
    theirs = np.loadtxt(folder / "reference.trc", skiprows=5)[:3, 2:].reshape(3, -1, 3)
    joints = {"right_knee": 1, "left_ankle": 8, "right_wrist": 17, "left_elbow": 19}
    misses = found.select(list(joints)).positions[..., [1, 2, 0]] - theirs[:, list(joints.values())]
    assert np.linalg.norm(misses, axis=2).max() < 0.08
