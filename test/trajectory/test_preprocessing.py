import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.cleaning import clean
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.resampling import arc_length, interpolate
from trajsig_ros.trajectory.rest import reach, without_rest
from trajsig_ros.trajectory.smoothing import moving_average
from trajsig_ros.trajectory.types import Trajectory

TIMES = np.arange(40) / 30
LINE = np.outer(TIMES, (0.3, -0.1, 0.2)) + 1


@given(st.integers(1, 38), st.sampled_from([np.nan, np.inf, -np.inf, 1e30, 1.9, -4.0]))
def test_a_missing_value_or_spike_is_bridged(row, value):
    broken = LINE.copy()
    broken[row, 1] = value
    np.testing.assert_allclose(clean(Trajectory.of_point(TIMES, broken)).positions[:, 0], LINE)


@pytest.mark.parametrize(("row", "neighbour"), [(0, 1), (-1, -2)])
def test_a_spike_at_either_end_is_removed(row, neighbour):
    broken = LINE.copy()
    broken[row] = 0
    cleaned = clean(Trajectory.of_point(TIMES, broken)).positions[:, 0]
    np.testing.assert_allclose(cleaned[row], LINE[neighbour])


def test_fast_real_motion_is_no_spike():
    circle = 0.5 * np.column_stack([np.cos(20 * TIMES), np.sin(20 * TIMES), 0 * TIMES])
    np.testing.assert_allclose(clean(Trajectory.of_point(TIMES, circle)).positions[:, 0], circle)


@pytest.mark.parametrize("stamp", [TIMES[9], 0.0, 1e9, np.nan])
def test_one_bad_stamp_costs_one_sample(stamp):
    times = TIMES.copy()
    times[10] = stamp
    np.testing.assert_array_equal(
        clean(Trajectory.of_point(times, LINE)).times, np.delete(TIMES, 10)
    )


@pytest.mark.parametrize("rate", [100, 1000])
def test_the_moving_average_scales_a_sine_by_sinc_at_any_rate(rate):
    times = 1.7e9 + np.arange(2 * rate) / rate
    wave = np.sin(2 * np.pi * (times - times[0]))[:, None, None].repeat(3, axis=2)
    inner = slice(rate // 2, -rate // 2)
    smooth = moving_average(times, wave, 0.3)
    np.testing.assert_allclose(smooth[inner], np.sinc(0.3) * wave[inner], atol=1e-3)


@given(st.integers(0, 99))
def test_interpolation_agrees_with_numpy(seed):
    random = np.random.default_rng(seed)
    knots, targets = np.sort(random.random((2, 12)))
    values = random.normal(size=(12, 1))
    expected = np.interp(targets, knots, values[:, 0])
    np.testing.assert_allclose(interpolate(knots, values, targets)[:, 0], expected)


def test_points_are_chosen_relative_to_the_origin_and_zero_can_mean_lost():
    hip = np.random.default_rng(0).normal(size=LINE.shape)
    positions = np.stack([hip, hip + LINE], axis=1)
    positions[5:9, 1] = 0
    settings = Preprocessing(origin="hip", zero_is_lost=True)
    result = settings.apply(Trajectory(TIMES, positions, ("hip", "hand")))
    assert result.names == ("hand",)
    np.testing.assert_allclose(result.positions[:, 0], LINE)


def test_input_that_cannot_be_used_says_why():
    two = Trajectory(TIMES, np.stack([LINE, LINE * np.nan], axis=1), ("left", "right"))
    with pytest.raises(TrajsigError, match="no point named head; the input has left, right"):
        Preprocessing(points=("head",)).apply(two)
    with pytest.raises(TrajsigError, match="right is never tracked"):
        Preprocessing().apply(two)
    with pytest.raises(TrajsigError, match="empty"):
        Preprocessing().apply(two.take(slice(0)))


def test_rest_is_cut_and_the_motion_kept():
    times = np.arange(300) / 30
    moved = Trajectory.of_point(times, np.outer(np.clip(times - 4, 0, 2), (0.3, 0, 0)))
    cut = without_rest(moved)
    np.testing.assert_allclose(cut.times[[0, -1]], (4, 6), atol=0.1)
    assert reach(cut) == pytest.approx(0.6) == arc_length(cut.positions)[-1]


def test_history_keeps_its_span_at_any_rate():
    history = History(2.0)
    times = np.arange(30_000) / 3000
    for sample in Trajectory.of_point(times, np.outer(times, (1, 0, 0))).samples():
        history.add(sample)
    kept = history.trajectory()
    assert kept.duration == pytest.approx(2.0, abs=0.01)
    np.testing.assert_allclose(kept.positions[:, 0, 0], kept.times)
