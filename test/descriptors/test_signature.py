import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from trajsig_ros.descriptors.joint_invariants import joint_invariants
from trajsig_ros.descriptors.signature import (
    ESTIMATORS,
    SIGNATURE_WIDTH,
    describe_signature,
    full_signature,
)
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.smoothing import smooth
from trajsig_ros.trajectory.types import Trajectory

seeds = st.integers(0, 10_000)
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS)


def helix(angles, radius=0.1, rise=0.03):
    xyz = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), rise * angles])
    return xyz, np.array([radius, 0, rise, 0]) / (radius**2 + rise**2)


def twisted_cubic(u):
    """(u, u², u³), in which all four values vary, and its signature."""
    speed, bend = 1 + 4 * u**2 + 9 * u**4, 1 + 9 * u**2 + 9 * u**4
    speed_u, bend_u = 8 * u + 36 * u**3, 18 * u + 36 * u**3
    kappa, tau = 2 * bend**0.5 / speed**1.5, 3 / bend
    kappa_u, tau_u = kappa * (bend_u / bend - 3 * speed_u / speed) / 2, -tau * bend_u / bend
    signature = np.column_stack([kappa, kappa_u / speed**0.5, tau, tau_u / speed**0.5])
    return np.column_stack([u, u**2, u**3]), signature


def uneven(count, start, end):
    steps = np.random.default_rng(count).uniform(0.3, 1.7, count)
    return start + (end - start) * steps.cumsum() / steps.sum()


def helix_error(signature, truth):
    """Each value's error, in units of the curvature or its square."""
    regular = signature.values[~signature.stationary]
    return np.abs(regular - truth) / truth[0] ** np.array([1, 2, 1, 2])


@each_estimator
@pytest.mark.parametrize("rise", [0.03, -0.03, 0.0], ids=["right", "left", "circle"])
@pytest.mark.parametrize("sampling", ["even", "uneven", "wrong stamps", "accelerating"])
def test_helices_and_the_circle(estimator, rise, sampling):
    times = uneven(400, 0, 2) if sampling == "uneven" else np.linspace(0, 2, 400)
    angles = {"wrong stamps": uneven(400, 0, 12), "accelerating": 3 * times + 2 * times**2}
    angles = angles.get(sampling, 6 * times)
    xyz, truth = helix(angles, rise=rise)
    signature = full_signature(times + 1.7e9, xyz, estimator)
    assert helix_error(signature, truth)[5:-5].max() < 0.02
    assert signature.arc[-1] == pytest.approx(np.hypot(0.1, rise) * np.ptp(angles), rel=1e-3)


@pytest.mark.parametrize("count", [60, 600, 6000])
@pytest.mark.parametrize("radius", [0.01, 10.0])
def test_rounded_files_at_any_rate_and_size(count, radius):
    times = np.linspace(0, 60, count)
    xyz, truth = helix(times / 5, radius, 0.3 * radius)
    errors = helix_error(full_signature(times, xyz.round(6)), truth)
    assert np.median(errors, axis=0).max() < 0.01


@pytest.mark.parametrize("smoother", ["none", "moving-average", "wavelet"])
def test_noise_is_allowed_for_with_or_without_a_smoother(smoother):
    times = np.linspace(0, 4, 800)
    xyz, truth = helix(4 * times)
    xyz += np.random.default_rng(0).normal(0, 1e-3, xyz.shape)
    xyz = smooth(times, xyz[:, None], smoother, 0.1)[:, 0]
    signature = full_signature(times, xyz, smoothed_over=0.1 * (smoother != "none"))
    assert (np.median(helix_error(signature, truth), axis=0) < [0.03, 0.1, 0.05, 0.2]).all()


@pytest.mark.parametrize(
    ("spacing", "gain"), [(np.linspace, 12), (None, 3)], ids=["even", "uneven"]
)
def test_joint_invariants_converge(spacing, gain):
    errors = []
    for count in (50, 200, 800):
        xyz, truth = twisted_cubic(spacing(-1, 1, count) if spacing else uneven(count, -1, 1))
        errors.append(np.abs(joint_invariants(xyz) - truth)[3:-3].mean(axis=0))
    assert (np.array(errors[:-1]) > gain * np.array(errors[1:])).all()
    assert errors[-1].max() < 0.01


def test_derivatives_converge_to_all_four_values():
    errors = []
    for count in (40, 160):
        times = uneven(count, -1, 1)
        xyz, truth = twisted_cubic(np.sinh(times))
        errors.append(np.abs(full_signature(times, xyz).values - truth).mean(axis=0))
    assert (errors[0] > 30 * errors[1]).all()
    assert errors[1].max() < 1e-4


def test_joint_invariants_are_the_papers_formulas_at_even_spacing():
    xyz, _ = helix(0.4 * np.arange(7))
    a = b = d = np.linalg.norm(xyz[1] - xyz[0])
    c = e = np.linalg.norm(xyz[2] - xyz[0])
    f, half = np.linalg.norm(xyz[3] - xyz[0]), (a + b + c) / 2
    area = np.sqrt(half * (half - a) * (half - b) * (half - c))
    height = np.linalg.det(xyz[1:4] - xyz[0]) / 2 / area
    kappa = 4 * area / (a * b * c)
    expected = [kappa, 0, 6 * height / (d * e * f * kappa), 0]
    np.testing.assert_allclose(joint_invariants(xyz)[3], expected, atol=1e-9)


@each_estimator
@pytest.mark.parametrize("digits", [6, 17])
def test_a_line_has_no_curvature_or_torsion(estimator, digits):
    times = uneven(200, 0, 2)
    xyz = (1 + np.outer(times, [0.1, 0.2, 0.3])).round(digits)
    signature = full_signature(times, xyz, estimator)
    assert not signature.values.any()
    np.testing.assert_allclose(signature.speed, np.sqrt(0.14), rtol=1e-3)


@each_estimator
@pytest.mark.parametrize("noise", [0.0, 1e-3])
def test_a_resting_point_is_stationary(estimator, noise):
    xyz = 1 + noise * np.random.default_rng(0).normal(size=(200, 3))
    signature = full_signature(np.arange(200) / 30, xyz, estimator)
    assert signature.stationary.all()
    assert signature.arc[-1] == 0
    assert not signature.normalised.any()


@each_estimator
def test_a_pause_is_removed_and_remembered(estimator):
    times = np.arange(500) / 100
    xyz, truth = helix(np.interp(times, [0, 1.5, 3.5, 5], [0, 9, 9, 18]))
    signature = full_signature(times, xyz, estimator)
    assert np.flatnonzero(signature.stationary).tolist() == list(range(151, 351))
    assert helix_error(signature, truth).max() < 0.01


@each_estimator
@given(seeds, st.floats(0.05, 20), st.floats(0.1, 10))
def test_invariances_of_the_full_signature(estimator, seed, scale, tempo):
    times = np.linspace(-1, 1, 60)
    xyz, _ = twisted_cubic(np.sinh(times))
    base = full_signature(times, xyz, estimator)
    moved = Rotation.random(random_state=seed).apply(xyz) + seed / 1000

    def assert_same(found, expected):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-2)

    assert_same(full_signature(times * tempo, moved, estimator).values, base.values)
    assert_same(full_signature(times, scale * moved, estimator).normalised, base.normalised)
    assert_same(full_signature(times, -moved, estimator).values, base.values * [1, 1, -1, -1])
    backwards = full_signature(times, moved[::-1], estimator).values[::-1]
    assert_same(backwards, base.values * [1, -1, 1, -1])


def test_occlusion_only_shortens_the_signature():
    xyz, _ = twisted_cubic(np.linspace(-1, 1, 80))
    np.testing.assert_allclose(joint_invariants(xyz[20:60])[3:-3], joint_invariants(xyz)[23:57])


def wandering(seed, count=120, points=2):
    random, times = np.random.default_rng(seed), np.linspace(0, 2, count)
    waves = np.sin(np.outer(times, [1.5, 3.0, 4.5]) + random.uniform(0, 6, 3))
    positions = 0.1 * (waves @ random.normal(size=(3, 3 * points))).reshape(count, points, 3)
    return Trajectory(times, positions, tuple("abc"[:points]))


@given(seeds, st.floats(0.05, 20))
def test_description_ignores_place_pose_size_and_timing(seed, scale):
    motion = wandering(seed)
    turn = Rotation.random(random_state=seed).as_matrix()
    other = Trajectory(motion.times**2, scale * motion.positions @ turn + 3, motion.names)
    description = describe_signature(motion)
    assert description.shape == (50, 2 * SIGNATURE_WIDTH)
    np.testing.assert_allclose(describe_signature(other), description, atol=1e-6)


def test_description_hardly_depends_on_rate_or_rests():
    description = describe_signature(wandering(1))
    rested = wandering(1, 2000)
    rested = rested.take(np.r_[[0] * 500, 0:2000, [1999] * 1500])
    unlike = np.abs(describe_signature(wandering(2)) - description).mean()
    assert np.abs(describe_signature(rested) - description).mean() < 0.1 * unlike


@each_estimator
@given(seeds, st.integers(1, 14), st.sampled_from([0, 1, 2, 3]))
def test_degenerate_motions_are_finite(estimator, seed, count, dimensions):
    xyz = np.zeros((count, 3))
    xyz[:, :dimensions] = np.random.default_rng(seed).integers(0, 2, (count, dimensions))
    times = np.arange(count) / 30
    assert np.isfinite(full_signature(times, xyz, estimator, 0.1).normalised).all()
    assert np.isfinite(describe_signature(Trajectory.of_point(times, xyz))).all()


def test_raw_input_is_refused():
    with pytest.raises(TrajsigError, match="rising times"):
        full_signature(np.zeros(3), np.zeros((3, 3)))
