import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from trajsig_ros.descriptors.blurred import digitise, key_points, maximal_segments
from trajsig_ros.descriptors.lrfb import describe_lrfb, local_frames, lrfb
from trajsig_ros.trajectory.types import Trajectory

seeds = st.integers(0, 10_000)


def strip_fits(x, y, width):
    """By brute force: the thinnest strip is parallel to a line through two of the points."""
    run, rise = (x[:, None] - x).ravel(), (y[:, None] - y).ravel()
    run, rise = np.append(run[run > 0], 1), np.append(rise[run > 0], 0)
    return (np.ptp(np.outer(run, y) - np.outer(rise, x), axis=1) <= width * run).any()


def is_blurred(cells, width):
    return any(
        all(strip_fits(cells[:, main], cells[:, other], width) for other in {0, 1, 2} - {main})
        for main in range(3)
    )


@given(seeds, st.integers(1, 30), st.sampled_from([0, 1, 2.5, 8]), st.integers(0, 3))
def test_maximal_segments_equal_brute_force(seed, count, width, drift):
    random = np.random.default_rng(seed)
    cells = (random.integers(-2, 3, (count, 3)) + drift * random.integers(-1, 2, 3)).cumsum(axis=0)
    expected, last = [], -1
    for first in range(count):
        end = max(last, first)
        while end + 1 < count and is_blurred(cells[first : end + 2], width):
            end += 1
        if end > last:
            expected.append([first, last := end])
    assert maximal_segments(cells, width).tolist() == expected


@given(seeds, st.integers(0, 199), st.integers(1, 40), st.booleans())
def test_some_rows_are_those_of_the_whole_curve(seed, start, count, nearest):
    steps = np.random.default_rng(seed).normal(0, 1e-4, (200, 2, 3))
    times, xyz, rows = np.arange(200) / 500, steps.cumsum(0).cumsum(0), slice(start, start + count)
    settings = {"cell": 1e-3, "horizon": 0.2, "nearest": nearest}
    np.testing.assert_array_equal(
        lrfb(times, xyz, rows=rows, **settings), lrfb(times, xyz, **settings)[rows]
    )


@pytest.mark.parametrize("axes", [(0, 1), (1, 2), (2, 0)])
def test_a_corner_ends_a_segment_in_any_plane(axes):
    cells = np.zeros((41, 3))
    cells[:, axes] = np.column_stack([np.arange(41).clip(0, 20), np.arange(-20, 21).clip(0)]) * 10
    assert maximal_segments(cells, 2).tolist() == [[0, 20], [20, 40]]


def test_key_points():
    segments = np.array([[0, 3], [2, 5], [4, 6]])
    assert np.array(key_points(segments)).tolist() == [[0, 0, 0, 0, 2, 2, 4], [3, 3, 5, 5, 6, 6, 6]]
    nearest = np.array(key_points(segments, nearest=True))
    assert nearest.tolist() == [[0, 0, 0, 2, 3, 4, 5], [2, 2, 3, 4, 5, 6, 6]]


def test_digitising_spans_the_grid_or_keeps_the_cell():
    line = np.outer(np.linspace(0, 1, 11), [0.1, 0.2, 0.2])
    assert sorted(np.ptp(digitise(line), axis=0)) == [0, 0, 1000]
    assert digitise(line, 0.01)[-1].tolist() == [10, 20, 20]


@pytest.mark.parametrize("rise", [0.03, -0.03])
def test_frames_follow_the_frenet_frames_of_a_helix(rise):
    u = np.linspace(0, 10, 500)
    xyz = np.column_stack([0.1 * np.cos(u), 0.1 * np.sin(u), rise * u])
    tangent = np.column_stack([-0.1 * np.sin(u), 0.1 * np.cos(u), 0 * u + rise]) / np.hypot(
        0.1, rise
    )
    normal = -np.column_stack([np.cos(u), np.sin(u), 0 * u])
    frenet = np.stack([tangent, normal, np.cross(tangent, normal)], axis=2)
    errors = []
    for width in (8, 2):
        frames = local_frames(u, xyz, width)
        errors.append(np.abs(frames - frenet)[30:-30].mean())
    assert errors[1] < errors[0] < 0.01


def test_lrfb_of_a_circle():
    times = np.linspace(0, 2, 101)
    xyz = 0.2 * np.column_stack([np.cos(3 * times), np.sin(3 * times), 0 * times])
    step, root_speed = 0.06, np.sqrt(0.4 * np.sin(0.03) / 0.02)
    turn = [np.cos(step / 2), 0, 0, np.sin(step / 2)]
    local = root_speed * np.array([np.cos(step / 2), -np.sin(step / 2), 0])
    np.testing.assert_allclose(lrfb(times, xyz, True)[2:-1], [[*turn, *local]] * 98, atol=1e-9)
    heading = 3 * times[2:-1] + np.pi / 2 - step / 2 - step
    papers = root_speed * np.column_stack([np.cos(heading), np.sin(heading), 0 * heading])
    np.testing.assert_allclose(lrfb(times, xyz)[2:-1, 4:], papers, atol=1e-9)


@given(seeds, st.floats(0.05, 20), st.floats(0.1, 10))
def test_invariances(seed, scale, tempo):
    times = np.arange(40) / 30
    positions = 0.01 * np.random.default_rng(seed).normal(size=(40, 2, 3)).cumsum(0).cumsum(0)
    turn = Rotation.random(random_state=seed).as_matrix()
    motion = Trajectory(times, positions, ("left", "right"))
    moved = Trajectory(tempo * times, scale * positions + 2, motion.names)
    turned = Trajectory(moved.times, moved.positions @ turn, motion.names)
    assert describe_lrfb(motion).shape == (64, 14)
    np.testing.assert_allclose(describe_lrfb(moved), describe_lrfb(motion), atol=1e-5)
    np.testing.assert_allclose(describe_lrfb(turned, True), describe_lrfb(motion, True), atol=1e-5)
    assert not np.allclose(describe_lrfb(turned), describe_lrfb(motion), atol=0.01)


@given(seeds, st.integers(1, 14), st.integers(0, 3), st.booleans())
def test_flat_straight_and_resting_motions_are_finite(seed, count, dimensions, view_invariant):
    xyz = np.zeros((count, 3))
    xyz[:, :dimensions] = np.random.default_rng(seed).integers(0, 3, (count, dimensions))
    times = np.arange(count) / 30
    described = describe_lrfb(Trajectory.of_point(times, xyz), view_invariant)
    for values in (lrfb(times, xyz, view_invariant), described):
        assert np.isfinite(values).all()
        np.testing.assert_allclose(np.linalg.norm(values[:, :4], axis=1), 1)
        assert (values[:, 0] >= 0).all()


@pytest.mark.parametrize("view_invariant", [False, True])
def test_several_points_are_each_described_as_if_alone(view_invariant):
    times = np.arange(60) / 30
    positions = np.random.default_rng(0).normal(0, 0.01, (60, 4, 3)).cumsum(axis=0)
    positions[:, 2] = 1.0
    options = {"cell": 0.001, "horizon": 0.3, "rows": slice(10, 50)}
    alone = [lrfb(times, xyz, view_invariant, **options) for xyz in positions.swapaxes(0, 1)]
    together = lrfb(times, positions, view_invariant, **options)
    np.testing.assert_allclose(together, np.stack(alone, axis=1), atol=1e-12)
