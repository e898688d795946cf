"""The full signature (Wu and Li 2009, section 2.2), in SI units and as a classifier's input."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints, check_shape
from trajsig_ros.descriptors.derivatives import LEAST_REACH, fit_locally, residuals
from trajsig_ros.descriptors.joint_invariants import joint_invariants
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.resampling import arc_length, interpolate, resample
from trajsig_ros.trajectory.rest import moving_rows
from trajsig_ros.trajectory.smoothing import gaussian
from trajsig_ros.trajectory.types import Trajectory

SIGNATURE_COLUMNS = ("kappa", "kappa_s", "tau", "tau_s")
ESTIMATORS = ("derivatives", "distances")
# Each column's unit is a length to the minus this.
_POWERS = np.array([1, 2, 1, 2])

# For classifiers, a path of length 1 is resampled to FRAMES and smoothed at SCALES (frames).
FRAMES = 50
SCALES = (2.0, 6.0)
SIGNATURE_WIDTH = len(SCALES) * len(SIGNATURE_COLUMNS)
# A move of under this share of the motion's size is rest.
REST_SHARE = 0.05
# The values fade where a point covers less than this share of a frame's step, as an idle hand
# does, and the torsion where the curvature is under LEAST_CURVATURE.
IDLE_SHARE = 0.55
LEAST_CURVATURE = 3.0
# Values grow linearly up to these and logarithmically beyond, so corners do not drown the rest.
KNEES = np.array([1.5, 50.0, 20.0, 10_000.0])


@dataclass(frozen=True, eq=False)
class Signature:
    """One point's signature at every sample.

    `values` is (samples, 4): κ (1/m), κ_s (1/m²), τ (1/m) and τ_s (1/m²). They are zero where the
    path is straight or the point `stationary`. `arc` is the distance travelled (m).
    """

    times: Floats
    arc: Floats
    values: Floats
    stationary: Bools

    @property
    def speed(self) -> Floats:
        """m/s."""
        return np.gradient(self.arc, self.times) if len(self.times) > 1 else np.zeros(1)

    @property
    def normalised(self) -> Floats:
        """κL, κ_s L², τL and τ_s L² for a path of length L, which do not depend on its size."""
        return self.values * self.arc[-1] ** _POWERS


def full_signature(
    times: Floats, xyz: Floats, estimator: str = "derivatives", smoothed_over: float = 0.0
) -> Signature:
    """The signature of (samples, 3) finite positions at rising times, spaced in any way.

    The noise is measured and allowed for, so the positions need no smoothing. If they have been
    smoothed, `smoothed_over` must give the window (s), because that hides the noise.
    """
    times, xyz = np.ascontiguousarray(times, np.float64), np.ascontiguousarray(xyz, np.float64)
    check_shape("positions", xyz, len(times), 3)
    if not (len(times) and np.isfinite(xyz).all() and (np.diff(times) > 0).all()):
        raise TrajsigError("a signature needs finite positions at rising times; preprocess them")
    if estimator not in ESTIMATORS:
        raise TrajsigError(f"the estimator must be one of {', '.join(ESTIMATORS)}")
    window = min(smoothed_over, (times[-1] - times[0]) / 16)
    if window > 0:
        # Samples about a window apart have noise of their own again. The smoother bends the ends.
        inner = np.flatnonzero((times >= times[0] + window / 2) & (times <= times[-1] - window / 2))
        if len(inner) > 2 * LEAST_REACH:
            few = inner[moving_rows(times[inner, None], 0.7 * window)]
            return _spread(full_signature(times[few], xyz[few], estimator), times)
    rows, parameter, noise = _smoothest_parameter(times, xyz)
    fits, steps = np.zeros((len(times), 5)), np.zeros(len(times))
    fits[rows] = fit_locally(parameter, xyz[rows], noise)
    steps[rows[1:]] = np.diff(parameter) * (fits[rows[1:], 4] + fits[rows[:-1], 4]) / 2
    values, arc = fits[:, :4], np.cumsum(steps)
    if estimator == "distances":
        # The spacing that balances noise against the formulas' own error.
        size = float(np.linalg.norm(xyz.std(axis=0)))
        kept = moving_rows(xyz, 0.5 * noise ** (1 / 6) * size ** (5 / 6))
        curved = values[:, :1] > 0
        values = curved * interpolate(arc[kept], joint_invariants(xyz[kept], noise, 0.0), arc)
    return Signature(times, arc, values, fits[:, 4] == 0)


def describe_signature(
    trajectory: Trajectory,
    scales: Sequence[float] = SCALES,
    idle_share: float = IDLE_SHARE,
    compress: bool = True,
) -> Floats:
    """(FRAMES, 4 * scales * points): the normalised signature, evenly along the path.

    It does not depend on place, pose, size, speed or pauses. Several points share one path in
    their joint space, so their frames stay simultaneous.
    """
    even = even_path(trajectory, FRAMES)
    even = (even - even[0]) / max(arc_length(even)[-1], 1e-9)
    smoothed = _gaussians(tuple(scales)) @ even.transpose(1, 0, 2)[:, None]
    parts = [
        joint_invariants(curve, idle_share / FRAMES, LEAST_CURVATURE) / KNEES
        for curve in np.ascontiguousarray(smoothed).reshape(-1, FRAMES, 3)
    ]
    return np.arcsinh(np.hstack(parts)) if compress else np.hstack(parts)


def even_path(trajectory: Trajectory, frames: int) -> Floats:
    """(frames, points, 3) positions evenly along the path, with the jitter of rests removed."""
    joint = trajectory.positions.reshape(len(trajectory), -1)
    moving = trajectory.positions[moving_rows(joint, REST_SHARE * np.sqrt(joint.var(axis=0).sum()))]
    return resample(arc_length(moving), moving, frames)


@cache
def _gaussians(scales: tuple[float, ...]) -> Floats:
    """(scales, FRAMES, FRAMES) smoothing matrices, for a path that rests beyond its ends."""
    return np.array([gaussian(np.eye(FRAMES), scale) for scale in scales])


def _spread(sparse: Signature, times: Floats) -> Signature:
    """A signature at more times."""
    moving = np.interp(times, sparse.times, ~sparse.stationary) >= 0.5
    values = interpolate(sparse.times, np.ascontiguousarray(sparse.values), times)
    arc = np.cumsum(np.interp(times, sparse.times, sparse.speed) * np.diff(times, prepend=times[0]))
    return Signature(times, arc, values * moving[:, None], ~moving)


def _smoothest_parameter(times: Floats, xyz: Floats) -> tuple[Ints, Floats, float]:
    """The rows to fit, the parameter to fit them along, and their noise.

    That is time, unless the path is much smoother than its timing, as when stamps jitter.
    """
    rows = moving_rows(xyz, 0.0)
    chords = arc_length(xyz[rows])
    in_time, on_path = residuals(times, xyz), residuals(chords, xyz[rows])
    if len(on_path) and 9 * np.mean(on_path**2) < np.mean(in_time**2):
        return rows, chords, float(np.median(on_path))
    # Exact repeats say nothing about the noise while it moves.
    noisy = in_time[in_time > 0]
    return np.arange(len(times)), times, float(np.median(noisy)) if len(noisy) else 0.0
