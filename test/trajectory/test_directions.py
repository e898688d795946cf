import numpy as np
import pytest

from trajsig_ros import Preprocessing, Sample
from trajsig_ros.errors import TrajsigError

BODY = ("hip_center", "left_shoulder", "right_shoulder", "left_hand")


def found(sample, **settings):
    spelled = Preprocessing(**settings).for_input(sample)
    assert spelled.for_input(sample) == spelled
    return spelled.up if spelled.up_is_known else "", spelled.forward


@pytest.mark.parametrize(
    ("frame", "settings", "directions"),
    [
        ("camera_color_optical_frame", {}, ("-y", "+z")),
        ("panda_link0", {}, ("+z", "+x")),
        ("", {}, ("", "")),
        ("mocap", {"up": "+z"}, ("+z", "+x")),
        ("map", {"up": "+y"}, ("+y", "")),
        ("", {"up": "+y", "forward": "-x"}, ("+y", "-x")),
    ],
)
def test_directions_follow_the_frame_unless_they_are_given(frame, settings, directions):
    assert found(Sample(0.0, np.ones((1, 3)), frame=frame), **settings) == directions


@pytest.mark.parametrize(("left", "forward"), [(0.2, "+z"), (-0.2, "-z")])
def test_a_body_brings_its_directions_and_its_origin(left, forward):
    body = Sample(0.0, np.array([[0, 1, 2], [left, 1.5, 2], [-left, 1.5, 2], [0, 0, 1]]), BODY)
    assert found(body) == ("+y", forward)
    assert Preprocessing().for_learning(body).origin == "hip_center"
    assert Preprocessing(points=("left_hand",)).for_learning(body).origin == ""


def test_forward_cannot_be_vertical():
    with pytest.raises(TrajsigError, match="forward"):
        Preprocessing(up="+y", forward="-y")
