from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.trajectory.types import Trajectory


def curve(seed, points, samples=200):
    times = np.linspace(0, 2, samples)
    heights = np.random.default_rng(seed).normal(0, 0.2, (5, points * 3))
    positions = (np.cos(np.outer(times, np.arange(5))) @ heights).reshape(-1, points, 3)
    return Trajectory(times, positions, tuple("abc"[:points]))


@given(st.integers(0, 999), st.integers(1, 3))
def test_place_size_speed_and_rate_do_not_matter(seed, points):
    other = curve(seed, points, samples=900)
    other = replace(
        other, times=3 * other.times + 1.7e9, positions=2.5 * other.positions + (1, -2, 3)
    )
    difference = Descriptor().describe(other) - Descriptor().describe(curve(seed, points))
    assert abs(difference).mean() < 1e-3


@given(st.integers(0, 999), st.integers(1, 3), st.booleans())
def test_the_view_invariant_form_ignores_rotation(seed, points, anchored):
    original = curve(seed, points)
    turn = Rotation.from_quat(np.random.default_rng(seed).normal(size=4)).as_matrix()
    turned = replace(original, positions=0.5 * original.positions @ turn)
    describe = Descriptor(view_invariant=True, anchored=anchored).describe
    np.testing.assert_allclose(describe(turned), describe(original), atol=2e-3)


def test_a_straight_stroke_has_the_closed_form_position_and_velocity():
    times = np.arange(32.0)
    stroke = Trajectory.of_point(times, np.outer(times, (0, 0.02, 0)) + 1)
    description = Descriptor(anchored=True).describe(stroke)
    np.testing.assert_allclose(description[:, :3], stroke.positions[:, 0], atol=1e-6)
    np.testing.assert_allclose(description[1:-1, 3:6], [(0, 0.04**0.5, 0)] * 30, atol=1e-4)


@pytest.mark.parametrize("samples", [1, 2, 50])
@pytest.mark.parametrize("view_invariant", [False, True])
def test_a_still_point_gives_finite_values(samples, view_invariant):
    still = Trajectory.of_point(np.arange(samples), np.ones((samples, 3)))
    assert np.isfinite(Descriptor(view_invariant=view_invariant).describe(still)).all()
