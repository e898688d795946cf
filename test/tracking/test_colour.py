import cv2
import numpy as np
import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.detectors.colour import camshift
from trajsig_ros.tracking.detectors.colour.target import COLOURS, Target, parse_targets


@pytest.mark.parametrize("colour", [*COLOURS, "100-40,90-255,80-255"])
def test_back_projection_agrees_with_opencv(colour):
    random = np.random.default_rng(0)
    image = random.integers(0, 256, (60, 81, 3), np.uint8)[:, :-1]
    image.flags.writeable = False
    (target,) = parse_targets([colour])
    hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
    limits = (*target.limits[:3], 120.0, 255.0)
    _, weights = camshift.back_project(image, (0, 0, 80, 60, 1), target.likelihood, limits)
    expected = target.likelihood[hsv[..., 0], hsv[..., 1]] * (hsv[..., 2] >= 120)
    assert np.mean(weights == expected) > 0.99
    assert np.mean(weights[expected > 0] > 0) > 0.99


def test_a_range_may_wrap():
    (target,) = parse_targets(["tip = 170-10, 120-255, 50-200"])
    assert (target.name, target.values) == ("tip", (50, 200))
    assert np.flatnonzero(target.likelihood[:, 120]).tolist() == [*range(11), *range(170, 180)]
    assert not target.likelihood[:, :120].any()


def test_a_region_leaves_out_its_background_and_can_be_saved(tmp_path):
    image = np.full((90, 90, 3), (200, 80, 20), np.uint8)
    cv2.circle(image, (45, 45), 12, (0, 0, 220), -1)
    Target.of_region("ball", image, (30, 30, 30, 30)).save(tmp_path / "ball.target")
    target, renamed = parse_targets([str(tmp_path / "ball.target"), f"b={tmp_path}/ball.target"])
    assert (target.name, renamed.name) == ("ball", "b")
    assert target.likelihood[0, 250] == target.likelihood[179, 250] == 255
    assert not target.likelihood[90:130].any()
    with pytest.raises(TrajsigError, match="within the 90x90"):
        Target.of_region("ball", image, (80, 30, 30, 30))
    with pytest.raises(TrajsigError, match="grey"):
        Target.of_region("ball", image * 0 + 99, (30, 30, 30, 30))


def test_names():
    assert [target.name for target in parse_targets(["Red"])] == ["point"]
    assert [target.name for target in parse_targets(["red", "hand=blue"])] == ["red", "hand"]


@pytest.mark.parametrize(
    ("colours", "cause"),
    [
        (["white"], "not a colour name .red, orange"),
        (["0-360,0-100,0-100"], "hue is 0 to 179"),
        (["0-179,0-30,200-255"], "no hue"),
        (["red", "red"], "share a name"),
        (["2=red"], "name is like"),
        ([], "between 1 and 8"),
    ],
)
def test_bad_colours(colours, cause):
    with pytest.raises(TrajsigError, match=cause):
        parse_targets(colours)
