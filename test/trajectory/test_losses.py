import numpy as np
import pytest

from trajsig_ros import Preprocessing, Trajectory

TIMES = np.arange(90) / 30
LINE = np.outer(TIMES, [0.3, 0.1, 0])


def lost_rows(positions, live=False, **settings):
    names = ("hand", "hip")[: positions.shape[1]]
    raw, preprocessing = Trajectory(TIMES, positions, names), Preprocessing(**settings)
    chosen = preprocessing.choose(raw)
    if live:
        chosen = Trajectory.from_samples(map(preprocessing.stream(), raw.samples()))
    return np.flatnonzero(np.isnan(chosen.positions[:, 0, 0])).tolist()


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("point", [0, 1])
def test_a_jump_to_zero_is_a_loss_of_a_point_or_of_its_origin(live, point):
    positions = np.stack([LINE + 0.5, LINE / 9 + 1], axis=1)
    positions[[1, *range(30, 60), 89], point] = 0
    assert lost_rows(positions, live, origin="hip") == [1, *range(30, 60), 89]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("speed", [0.1, 1, 30])
def test_odometry_that_starts_and_ends_at_zero_stays_and_so_does_an_origin(live, speed):
    out_and_back = np.outer(np.interp(TIMES, [0.5, 1.5, 2.5], [0, speed, 0]), [1, 0, 0])
    assert lost_rows(np.stack([out_and_back, 0 * LINE], axis=1), live, origin="hip") == []


def test_zeros_before_the_first_sighting_and_a_frozen_stretch_are_losses():
    positions = (LINE + 0.5)[:, None]
    positions[:3], positions[40:55] = 0, positions[40]
    assert lost_rows(positions) == [0, 1, 2, *range(41, 55)]


def test_a_rest_and_a_source_that_repeats_itself_are_no_losses():
    rest = np.outer(np.interp(TIMES, [0, 1, 2, 3], [1, 2, 2, 3]), [1, 1, 1])
    assert lost_rows(rest[:, None]) == lost_rows(5 * LINE[::3, None].repeat(3, axis=0) + 1) == []
