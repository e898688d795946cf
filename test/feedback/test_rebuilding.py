from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trajsig_ros.descriptors.signature import Signature, full_signature
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.rebuilding import polyline_signature, rebuild, with_flips
from trajsig_ros.feedback.reference import ReferenceSettings, build_reference
from trajsig_ros.feedback.reproduction import PathSettings, mean_path, reproduce
from trajsig_ros.trajectory.resampling import arc_length

CURVES = {
    "helix": lambda t: [np.cos(4 * np.pi * t), np.sin(4 * np.pi * t), 2 * t],
    "left-handed helix": lambda t: [np.cos(9 * t), np.sin(9 * t), -t],
    "flat S": lambda t: [2 * t, 0.4 * np.sin(2 * np.pi * t + 0.5), 0 * t],
    "figure eight": lambda t: [np.cos(2 * np.pi * t), np.sin(4 * np.pi * t) / 2, 0 * t],
    "ellipse": lambda t: [2 * np.cos(6 * t), np.sin(6 * t), 0 * t],
}


def test_constant_curvature_and_torsion_give_the_helix_of_the_closed_form():
    arc = np.linspace(0, 10, 2001)
    signature = Signature(arc, arc, np.tile([0.6, 0, 0.8, 0], (len(arc), 1)), arc < 0)
    helix = np.column_stack([0.6 * np.cos(arc), 0.6 * np.sin(arc), 0.8 * arc])
    path = rebuild(signature, [1.2, 0, 0], [0, 0.6, 0.8], [-1, 0, 0], scale=2)
    assert path == pytest.approx(2 * helix, abs=0.03)


@pytest.mark.parametrize("count", [300, 401, 1000])
@pytest.mark.parametrize("name", CURVES)
def test_a_smooth_curve_comes_back_within_a_hundredth_of_its_length(name, count):
    turn, times = Rotation.from_rotvec([0.3, 1.0, -0.5]), np.linspace(0, 1, count)
    xyz, first = (turn.apply(np.transpose(CURVES[name](t))) for t in (times, np.arange(3) * 1e-4))
    signature = with_flips(full_signature(times, xyz))
    path = rebuild(signature, xyz[0], first[1] - first[0], np.diff(first, 2, axis=0)[0])
    assert np.linalg.norm(path - xyz, axis=1).max() < 0.01 * arc_length(xyz)[-1]


def test_a_polyline_comes_back_exactly_with_its_straights_and_reversals():
    steps = np.vstack(
        [np.eye(3)[[0, 0, 0]], [[-1, 0, 0]], np.random.default_rng(0).normal(size=(50, 3))]
    )
    xyz = steps.cumsum(axis=0)
    signature, frame = polyline_signature(np.arange(54.0), xyz)
    assert rebuild(signature, xyz[0], frame[:, 0], frame[:, 1]) == pytest.approx(xyz, abs=1e-9)


def test_the_mean_path_is_timed_like_the_demonstrations(many, arch):
    path = mean_path(many, PathSettings(orientation=(1.0, 0.0, 0.0, 0.0)))
    assert path.duration == pytest.approx(5, abs=0.1)
    assert path.positions[:, 0] == pytest.approx(arch(path.times / path.duration), abs=0.025)
    assert (path.orientations == [1, 0, 0, 0]).all()


@pytest.mark.parametrize("generalised", [False, True])
def test_reproducing_at_a_chosen_start_direction_and_size(many, generalised):
    mean = mean_path(many, PathSettings(path_rate=100)).positions[:, 0]
    path = reproduce(
        many, "", [1, 2, 3], [0, 0, 5], 0.5, 2 * many.variants[0].duration, generalised
    )
    xyz = path.positions[:, 0]
    assert xyz[0] == pytest.approx([1, 2, 3])
    assert (xyz[2] - xyz[0])[2] > 0.99 * np.linalg.norm(xyz[2] - xyz[0])
    turn, _ = Rotation.align_vectors(mean - mean[0], xyz - xyz[0])
    error = np.linalg.norm(2 * turn.apply(xyz - xyz[0]) - (mean - mean[0]), axis=1).max()
    assert error < (0.015 if generalised else 1e-3) * arc_length(mean)[-1]


def test_orientations_are_the_mean_along_the_alignment_and_turn_with_the_path(perform):
    demonstrations = []
    for sign, bias, middle in (1, 0.2, 1.5), (-1, -0.2, 3.5):
        each = perform(clock=((0, middle, 5), (0, 0.5, 1)))
        yaw = 5 * each.positions[:, 0, :1] + bias
        quaternions = sign * Rotation.from_euler("z", yaw).as_quat()[:, None]
        quaternions[50:55] = np.nan
        demonstrations.append(replace(each, orientations=quaternions))
    reference = build_reference(demonstrations, ReferenceSettings(ignore="nothing"))
    path = mean_path(reference)
    found = Rotation.from_quat(path.orientations[:, 0])
    assert (
        found * Rotation.from_euler("z", -5 * path.positions[:, 0, :1])
    ).magnitude().max() < 0.05
    turned = reproduce(reference, direction=[-1, 1, 0])
    in_hand = [
        Rotation.from_quat(each.orientations[100, 0])
        .inv()
        .apply(np.diff(each.positions[100:102, 0], axis=0))
        for each in (path, turned)
    ]
    assert in_hand[0] == pytest.approx(in_hand[1], abs=1e-4)


@pytest.mark.parametrize(
    "wish",
    [{"scale": -1}, {"duration": np.nan}, {"start": [np.inf, 0, 0]}, {"direction": [0, 0, 0]}],
)
def test_an_impossible_wish_is_refused(one, wish):
    with pytest.raises(TrajsigError, match=next(iter(wish))):
        reproduce(one, **wish)
