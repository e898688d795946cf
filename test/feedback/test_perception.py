import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks
from scipy.spatial.transform import Rotation

from trajsig_ros.feedback.perception import perceive, prominent


def times_of(perception, kind):
    return [point.time for point in perception.salient_points if point.kind == kind]


@pytest.mark.parametrize("noise", [0.0, 5e-4])
def test_length_speed_and_pause(noise):
    times = np.arange(501) / 100
    angles = np.interp(times, [0, 2, 3, 5], [0, 3, 3, 6])
    xyz = 0.2 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    seen = perceive(10 + times, xyz + np.random.default_rng(0).normal(0, noise, xyz.shape))
    assert (seen.samples, seen.duration) == (501, 5)
    assert (seen.length, seen.mean_speed) == pytest.approx((1.2, 0.24), rel=0.01)
    assert seen.top_speed == pytest.approx(0.3, rel=0.15)
    (pause,) = seen.pauses
    assert (pause.start, pause.end) == pytest.approx((12, 13), abs=0.1)
    assert pause.position == pytest.approx(xyz[250], abs=1e-3)


def test_salient_points_of_an_ellipse():
    times = np.linspace(-1, 7.3, 400)
    seen = perceive(times, np.column_stack([0.3 * np.cos(times), 0.1 * np.sin(times), 0 * times]))
    assert times_of(seen, "fastest") == pytest.approx([np.pi / 2, 3 * np.pi / 2], abs=0.03)
    assert times_of(seen, "slowest") == pytest.approx([0, np.pi, 2 * np.pi], abs=0.03)
    assert times_of(seen, "sharpest") == pytest.approx([0, np.pi, 2 * np.pi], abs=0.06)
    assert times_of(seen, "most twisted") == []


def test_the_twisted_cubic_twists_most_in_its_middle():
    u = np.linspace(-1.5, 1.5, 300)
    seen = perceive(u, np.column_stack([u, u**2, u**3]))
    assert times_of(seen, "most twisted") == pytest.approx([0], abs=0.05)


@pytest.mark.parametrize(
    ("powers", "kind"),
    [((1, 2, 3), "half-turn"), ((1, 2, 4), "point or mirror"), ((1, 3, 5), "point or mirror")],
)
def test_symmetry_is_found_in_any_pose_and_at_any_speed(powers, kind):
    times = np.linspace(0, 2, 400)
    u = times**2 / 1.6 - 1.2
    xyz = Rotation.random(random_state=0).apply(0.2 * u[:, None] ** np.array(powers))
    (symmetry,) = perceive(times, xyz).symmetries
    assert symmetry.kind == kind
    assert symmetry.centre == pytest.approx(np.sqrt(1.2 * 1.6), abs=0.02)
    assert symmetry.start < 0.9 and symmetry.end > 1.75


def test_a_spiral_has_no_symmetry():
    u = np.linspace(0, 9, 400)
    xyz = 0.01 * np.exp(0.4 * u)[:, None] * np.column_stack([np.cos(u), np.sin(u), 1 + 0 * u])
    assert perceive(u, xyz).symmetries == ()


@pytest.mark.parametrize("count", [1, 2, 3, 30])
def test_rest_and_the_shortest_lines(count):
    times = np.arange(count) / 30
    rest, line = perceive(times, np.ones((count, 3))), perceive(times, np.outer(times, [1, 0, 0]))
    assert (rest.length, rest.top_speed, len(rest.pauses)) == (0, 0, count == 30)
    assert line.length == pytest.approx(times[-1])
    assert line.salient_points == line.pauses == ()


@given(st.lists(st.integers(0, 6), max_size=40), st.sampled_from([0.5, 1.0, 3.0]))
def test_peaks_are_those_of_scipy(levels, least):
    profile = np.array(levels, float)
    expected = find_peaks(profile, prominence=least)[0]
    assert np.flatnonzero(prominent(profile, least)).tolist() == expected.tolist()
