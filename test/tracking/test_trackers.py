"""The colour trackers, on flat pictures that owe nothing to the simulated rig."""

import cv2
import numpy as np
import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.detectors.colour.target import Target
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.triangulation import Triangulator
from trajsig_ros.tracking.options import RgbdSettings, StereoSettings
from trajsig_ros.tracking.trackers import RgbdTracker, StereoTracker
from trajsig_ros.trajectory.stage import run_stage

K = np.array([[400.0, 0, 200], [0, 400, 150], [0, 0, 1]])
BASELINE = 0.15
CAMERAS = [Camera(400, 300, K, projection=K @ np.c_[np.eye(3), [-b, 0, 0]]) for b in (0, BASELINE)]
RED, GREEN, SKIN, GREY = (30, 25, 210), (40, 180, 50), (100, 125, 200), (110, 110, 110)
NOISE = np.random.default_rng(0).normal(0, 3, (7, 300, 400, 3)).astype(np.float32)
FRAMES = np.arange(60)


def path(frame):
    angle = frame / 15
    return np.array([0.07 + 0.2 * np.sin(angle), 0.12 * np.sin(2 * angle), 1 + 0.1 * np.cos(angle)])


TRUTH = np.array([path(frame) for frame in FRAMES])


def pixel(point, side=0):
    return (K @ (np.array(point) - (side * BASELINE, 0, 0)))[:2] / point[2]


def paint(image, side, point, radius=0.03, colour=RED, square=False):
    (u, v), size = pixel(point, side), radius * K[0, 0] / point[2]
    left, top = max(int(u - size - 2), 0), max(int(v - size - 2), 0)
    patch = image[top : max(int(v + size + 3), 0), left : max(int(u + size + 3), 0)]
    y, x = np.indices(patch.shape[:2]) + np.array([top - v, left - u])[:, None, None]
    distance = np.maximum(abs(x), abs(y)) if square else np.hypot(x, y)
    cover = np.clip(size + 0.5 - distance, 0, 1)[..., None]
    patch[:] = patch * (1 - cover) + cover * colour + 0.5


def film(scene, frames=FRAMES, background=GREY, rate=30):
    """`scene(draw, frame, side)` calls `draw(point, ...)` for each thing, from far to near."""
    for frame in frames:
        images = []
        for side in (0, 1):
            image = np.empty((300, 400, 3), np.uint8)
            image[:] = background
            scene(lambda *a, image=image, side=side, **k: paint(image, side, *a, **k), frame, side)
            noise = NOISE[(2 * frame + side) % len(NOISE)]
            images.append(cv2.add(image, noise, dtype=cv2.CV_8U))
        yield Images((frame / rate, frame / rate), tuple(images))


def track(pairs, **settings):
    pixels = run_stage(StereoTracker(StereoSettings(**settings), *CAMERAS), pairs)
    return np.array([r.sample.positions for r in run_stage(Triangulator(*CAMERAS), pixels)])


def errors(scene, truth=TRUTH, **options):
    return np.linalg.norm(track(film(scene, **options))[:, 0] - truth, axis=1)


@pytest.mark.parametrize("colour", [(0, 0, 255), (70, 20, 220), (20, 70, 230), (15, 15, 90)])
def test_red_is_found_on_both_sides_of_the_hue_wrap(colour):
    assert errors(lambda draw, frame, _: draw(path(frame), colour=colour)).max() < 0.002


def test_a_marker_whose_own_hues_straddle_the_wrap_is_one_blob():
    def scene(draw, frame, _):
        draw(path(frame), colour=(45, 20, 210))
        draw(path(frame) + np.array([0.012, 0, 0]), 0.016, (20, 45, 210))

    assert errors(scene).max() < 0.003


@pytest.mark.parametrize("background", [(0, 0, 0), (250, 250, 250), (200, 90, 20), SKIN])
def test_the_centre_does_not_depend_on_what_is_behind_the_marker(background):
    def scene(draw, frame, _):
        draw(path(frame) * 2 + (0.4, 0, 0), 0.4, background, square=True)
        draw(path(frame))

    assert errors(scene).max() < 0.003


@pytest.mark.parametrize(("radius", "square"), [(0.008, False), (0.13, False), (0.03, True)])
def test_any_size_or_shape(radius, square):
    assert errors(lambda draw, k, _: draw(path(k), radius, square=square)).max() < 0.004


def test_jumps_of_several_marker_widths_between_frames():
    error = errors(lambda draw, k, _: draw(path(6 * k)), TRUTH[::6], frames=range(10), rate=5)
    assert error.max() < 0.002


def test_nothing_is_found_in_an_empty_or_a_faintly_tinted_image():
    for background in (GREY, (0, 0, 0), (150, 150, 185)):
        assert np.isnan(track(film(lambda *_: None, range(5), background))).all()


DISTRACTORS = {
    "none": lambda draw, frame, side: None,
    "larger": lambda draw, frame, side: draw((-0.35, 0.35, 1.4), 0.09),
    "twin": lambda draw, frame, side: draw((-0.35, 0.35, 1.4), 0.04, (0, 0, 255)),
    "poster": lambda draw, frame, side: draw((-0.4, -0.35, 1.4), 0.13, square=True),
    "in one camera": lambda draw, frame, side: side or draw((-0.4, 0, 1.0)),
    "off the epipolar line": lambda draw, frame, side: draw((-0.28, 0.5 * side - 0.25, 1), 0.05),
    "passing by": lambda draw, frame, side: draw((-0.7 + frame / 50, 0.4, 1.3), 0.04),
    "creeping": lambda draw, frame, side: draw((-0.5 + frame / 200, 0.35, 1.3), 0.035),
    "setting off": lambda draw, frame, side: draw((max(frame, 20) / 60 - 0.7, 0.35, 1.3), 0.04),
    "appearing": lambda draw, frame, side: frame > 25 and draw((-0.3, 0.3, 1.0)),
}


@pytest.mark.parametrize("distractor", DISTRACTORS)
def test_a_hidden_marker_is_lost_and_found_again_whatever_else_is_red(distractor):
    hidden = (FRAMES >= 25) & (FRAMES < 40)

    def scene(draw, frame, side):
        DISTRACTORS[distractor](draw, frame, side)
        if not hidden[frame]:
            draw(path(frame))

    error = errors(scene)
    assert np.isnan(error[hidden]).all()
    assert error[~hidden].max() < 0.002


def test_frames_wait_until_one_of_two_candidates_moves():
    def scene(draw, frame, _):
        draw((-0.3, 0.3, 1.2), 0.07)
        draw(path(max(frame - 30, 0)))

    assert errors(scene, TRUTH[np.maximum(FRAMES - 30, 0)]).max() < 0.002
    tracker = StereoTracker(StereoSettings(), *CAMERAS)
    assert [tracker.step(pair) for pair in film(scene, range(3))] == [[]] * 3
    assert len(tracker.advance(3.0)) == 3


def test_a_marker_that_is_shown_later_takes_over_from_a_still_object():
    def scene(draw, frame, _):
        draw((-0.3, 0.3, 1.2), 0.07)
        if frame >= 10:
            draw(path(frame))

    assert errors(scene)[20:].max() < 0.002


def test_a_box_that_was_once_moved_gives_way_to_a_ball():
    def scene(draw, frame, _):
        draw((-0.3 + min(frame, 3) / 50, 0.3, 1.2), 0.04, square=True)
        if frame >= 10:
            draw(path(frame))

    assert (
        errors(scene, rate=10, frames=range(80), truth=[path(k) for k in range(80)])[-15:].max()
        < 0.002
    )


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (300, 3), (9, 9), (120, 160)])
def test_random_images_of_any_size_give_a_sample_each(size):
    random = np.random.default_rng(0)
    tracker = RgbdTracker(RgbdSettings(colors=("red", "skin")), Camera(0, 0, K))

    def pair(frame):
        coarse = random.integers(0, 256, (*random.integers(1, 60, 2), 3), np.uint8)
        coarse[..., 2] |= np.uint8(frame % 3 * 96)
        image = cv2.resize(coarse, size[::-1], interpolation=frame % 2)
        return Images((frame / 30,) * 2, (image, random.normal(1, 1, size).astype(np.float32)))

    assert len(list(run_stage(tracker, map(pair, range(60))))) == 60


@pytest.mark.parametrize("offset", [0.0, 0.03, 0.07])
def test_crossing_a_twin_gives_a_short_gap_at_worst(offset):
    def scene(draw, frame, _):
        draw(1.3 * path(22) + (offset, 0, 0), 0.042)
        draw(path(frame))

    error = errors(scene)
    assert np.isnan(error).sum() <= 4
    assert np.nanmax(error) < 0.008


def test_a_ball_that_slides_behind_a_post_keeps_its_centre():
    def scene(draw, frame, _):
        draw(path(frame))
        draw((0.36, 0.0, 0.9), 0.13, (60, 60, 60), square=True)

    error = errors(scene)
    assert np.isnan(error).any()
    assert np.nanmax(error) < 0.006
    assert np.isfinite(error[-15:]).all()


def test_a_marker_that_leaves_the_image_and_returns():
    truth = TRUTH * (3.5, 1, 1) - (0.2, 0, 0)
    error = errors(lambda draw, frame, _: draw(truth[frame]), truth)
    across = np.array([[pixel(point, side)[0] for side in (0, 1)] for point in truth])
    assert np.isnan(error[across.max(axis=1) > 415]).all()
    assert error[(across.min(axis=1) > 15) & (across.max(axis=1) < 385)].max() < 0.002


def test_a_ball_in_a_hand_with_a_glint_under_changing_light():
    def scene(draw, frame, _):
        light = 0.4 if 20 < frame < 40 else 1
        draw(path(frame) + np.array([0.02, 0.05, 0]), 0.07, light * np.array(SKIN))
        draw(path(frame), colour=light * np.array(RED))
        draw(path(frame) - 0.008, 0.006, (250, 250, 250))
        draw(path(frame) + np.array([0.028, 0, -0.01]), 0.01, light * np.array(SKIN))

    assert errors(scene).max() < 0.004


def test_a_glove_before_a_wall_of_a_duller_red():
    def scene(draw, frame, _):
        draw((0.1, 0, 2), 0.6, (30, 22, 100), square=True)
        draw(path(frame), square=True)

    assert np.median(errors(scene)) < 0.004


def test_a_sudden_change_of_white_balance():
    tints = [(70, 15, 220), (75, 105, 235)]
    assert errors(lambda draw, k, _: draw(path(k), colour=tints[k // 30])).max() < 0.002


@pytest.mark.parametrize("second", ["green", "red"])
def test_two_named_targets(second):
    other = TRUTH * (-1, 0.2, 1) + (0.1, 0.25, 0)

    def scene(draw, frame, _):
        draw(path(frame), 0.035)
        draw(other[frame], colour=GREEN if second == "green" else RED)

    found = track(film(scene), colors=("left=red", f"right={second}"))
    assert np.abs(found - np.stack([TRUTH, other], axis=1)).max() < 0.002


def test_a_target_from_a_region_stays_on_that_object():
    def scene(draw, frame, _):
        draw(path(frame), colour=GREEN)
        draw((-0.2, 0.25, 1.0), colour=GREEN)

    pairs, tracker = list(film(scene, range(20))), StereoTracker(StereoSettings(), *CAMERAS)
    u, v = pixel((-0.2, 0.25, 1.0))
    box = (int(u) - 14, int(v) - 14, 28, 28)
    tracker.detector.markers.set_target(
        Target.of_region("point", pairs[0].images[0], box), near=(u, v)
    )
    for result in run_stage(tracker, pairs):
        assert result.pixels[0, 0] == pytest.approx((u, v), abs=0.1)
        assert result.confidences[0] > 0.6


def test_time_that_jumps_back_starts_afresh():
    pairs = list(film(lambda draw, frame, _: draw(path(frame)), range(20)))
    first, second = np.split(track(pairs * 2), 2)
    assert np.array_equal(first, second)


def test_images_must_have_the_calibrated_size():
    image = np.zeros((150, 200, 3), np.uint8)
    with pytest.raises(TrajsigError, match=r"200x150.*400x300"):
        track([Images((0, 0), (image, image))])


def rgbd(depth, frames=("", ""), **settings):
    """The point for a disc that lies well off the axis."""
    image = np.full((300, 400, 3), 110, np.uint8)
    paint(image, 0, (0.4, 0.25, 1.0))
    tracker = RgbdTracker(RgbdSettings(**settings), CAMERAS[0])
    return tracker.step(Images((0, 0), (image, depth), frames))[0].positions[0]


def depth_map():
    """With the background bleeding into the disc's edge."""
    return cv2.circle(np.full((300, 400), 2.5, np.float32), (362, 250), 11, 1.0, -1)


@pytest.mark.parametrize("invalid", [0, 65535, np.nan, np.inf, -np.inf])
def test_depth_is_along_z_and_ignores_holes(invalid):
    depth = depth_map() if isinstance(invalid, float) else (1000 * depth_map()).astype(np.uint16)
    depth[np.random.default_rng(0).random(depth.shape) < 0.6] = invalid
    assert rgbd(depth) == pytest.approx((0.4, 0.25, 1.0), abs=3e-4)
    depth[235:266, 345:376] = invalid
    assert np.isnan(rgbd(depth)).all()


def test_depth_that_is_not_registered_is_refused_with_the_drivers_settings():
    with pytest.raises(TrajsigError, match=r"not registered.*align_depth\.enable"):
        rgbd(depth_map(), frames=("color_optical", "depth_optical"))
    with pytest.raises(TrajsigError, match="200x150"):
        rgbd(depth_map()[::2, ::2])
    assert rgbd(depth_map()[::2, ::2], registered=True) == pytest.approx((0.4, 0.25, 1), abs=3e-4)


@pytest.mark.parametrize("start", [(0, 200), (90, 280)])
def test_skin_is_followed_at_the_hand_and_not_the_middle_of_the_arm(start):
    image = np.full((300, 400, 3), 110, np.uint8)
    cv2.line(image, start, (250, 110), SKIN, 30)
    cv2.line(image, (250, 110), (280, 95), SKIN, 10)
    tracker = RgbdTracker(RgbdSettings(colors=("skin",)), CAMERAS[0])
    (sample,) = tracker.step(Images((0, 0), (image, np.ones((300, 400), np.float32))))
    assert np.linalg.norm(pixel(sample.positions[0]) - (250, 110)) < 20
