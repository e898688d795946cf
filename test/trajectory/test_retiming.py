import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BPoly

from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.retiming import rest_to_rest, within_limits


@given(st.integers(0, 10**6), st.floats(0.2, 20), st.floats(0.1, 30))
def test_what_a_controller_makes_of_the_points_is_within_the_limits(seed, seconds, most):
    random = np.random.default_rng(seed)
    times = np.append(0, np.sort(random.uniform(0, seconds, 12)))
    values = random.normal(0, 0.2, (13, 3)).cumsum(axis=0)
    speeds = random.uniform(0.5, 3, 3)
    found = within_limits(times, values, speeds, np.full(3, most), 50.0)
    assert found.values[[0, -1]] == pytest.approx(values[[0, -1]], abs=1e-6)
    assert not found.velocities[[0, -1]].any() and not found.accelerations[[0, -1]].any()
    assert (found.values.max(axis=0) <= values.max(axis=0) + 1e-9).all()
    # joint_trajectory_controller joins the points by quintics.
    rows = slice(300)
    points = np.stack([found.values, found.velocities, found.accelerations], axis=1)
    curve = BPoly.from_derivatives(found.times[rows], points[rows])
    fine = np.linspace(0, found.times[rows][-1], 3000)
    assert (np.abs(curve(fine, 1)) <= speeds).all()
    assert np.abs(curve(fine, 2)).max() <= most


def test_only_what_is_too_fast_is_slowed_and_a_duration_is_kept_or_refused():
    wish = np.array([0, 4, 4.5, 10.0]), np.array([[0], [0.4], [1.4], [2.0]]), [1.0], [50.0], 50.0
    # Slowing all of it down by its fastest part would take 20 s.
    assert 10.5 < within_limits(*wish).times[-1] < 12.5
    assert within_limits(*wish, 30.0).times[-1] == 30
    with pytest.raises(TrajsigError, match=r"need a duration of 1\d\.\d s or more, not 5") as error:
        within_limits(*wish, 5.0)
    least = float(str(error.value).split()[7])
    assert np.abs(within_limits(*wish, least).velocities).max() <= 1


def test_a_line_at_full_speed_gains_gentle_ends():
    times, values = rest_to_rest(np.array([3.0, 8.0]), np.array([[1.0], [2.0]]), 5.0, 200.0)
    speeds = np.diff(values[:, 0]) / np.diff(times)
    assert (times[0], times[-1], *values[[0, -1], 0]) == pytest.approx((0, 5, 1, 2))
    assert speeds[[0, -1]].max() < 0.001 and speeds.max() == pytest.approx(0.2, rel=0.07)
