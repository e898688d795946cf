"""From a signature back to a curve: the step that Wu and Li 2009 leave open (section 6.1).

The curve is integrated from a moving frame, which curvature turns about its binormal and torsion
rolls about its tangent.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from trajsig_ros.arrays import Floats
from trajsig_ros.descriptors.signature import Signature
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.model.placement import Invariances, fit_placement
from trajsig_ros.models.mixture import fit_cluster
from trajsig_ros.trajectory.rest import moving_rows

GENERALISING_COMPONENTS = 30


def rebuild(
    signature: Signature,
    start: ArrayLike = (0.0, 0.0, 0.0),
    direction: ArrayLike = (1.0, 0.0, 0.0),
    normal: ArrayLike = (0.0, 1.0, 0.0),
    scale: float = 1.0,
) -> Floats:
    """The (samples, 3) curve that sets off from `start` in `direction`, bending to `normal`."""
    steps = np.diff(signature.arc)
    widths = _widths(signature.arc)
    turns, rolls = signature.values[:, 0] * widths, signature.values[:, 2] * widths
    # At each sample the frame rolls, and then turns.
    moves = Rotation.from_euler("XZ", np.column_stack([rolls, turns])).as_matrix()
    frame, tangents = frame_of(direction, normal), np.empty((len(steps), 3))
    for row in range(len(steps)):
        frame = frame @ moves[row]
        tangents[row] = frame[:, 0]
    way = np.vstack([np.zeros(3), np.cumsum(tangents * steps[:, None], axis=0)])
    return np.asarray(np.asarray(start, float) + scale * way)


def with_flips(signature: Signature) -> Signature:
    """A measured signature with the half turns of the normal put back, as torsion.

    Curvature has no sign, so at an inflection it touches zero and rises again while the normal
    flips. Left out, the flip makes a C of an S. It is found where the curvature's two flanks,
    carried on, meet at zero.
    """
    rows = np.flatnonzero(signature.values[:, 0] > 0)
    values, widths = signature.values.copy(), _widths(signature.arc)
    kappa, arc = values[rows, 0], signature.arc[rows]
    for low in np.flatnonzero((kappa[2:-2] <= kappa[1:-3]) & (kappa[2:-2] < kappa[3:-1])) + 2:
        before, after = low - 1, low + 1
        falling = (kappa[before - 1] - kappa[before]) / (arc[before] - arc[before - 1] + 1e-30)
        rising = (kappa[after + 1] - kappa[after]) / (arc[after + 1] - arc[after] + 1e-30)
        drop = (falling + rising) / 2 * (arc[after] - arc[before])
        if min(falling, rising) > 0 and kappa[before] + kappa[after] < 1.5 * drop:
            # The lowest sample lies on the flank whose next one is higher.
            row = rows[low if kappa[before] < kappa[after] else after]
            near = slice(rows[before], rows[after] + 1)
            if abs(values[near, 2] @ widths[near]) < np.pi / 2:
                values[row, 2] += np.pi / widths[row]
    return replace(signature, values=values)


def polyline_signature(times: Floats, xyz: Floats) -> tuple[Signature, Floats]:
    """The signature of a path as it is, flips included, and its first frame.

    Curvature is the angle between two steps, and torsion that between two planes of steps, over
    the distance. Nothing is smoothed, so `rebuild` gives the path back; repeats are left out.
    """
    rows = moving_rows(np.ascontiguousarray(xyz), 1e-9)
    if len(rows) < 3:
        raise TrajsigError("it is motionless, so it has no signature")
    steps = np.diff(xyz[rows], axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    tangents = steps / lengths[:, None]
    frame = first = frame_of(tangents[0], tangents[1])
    angles = np.zeros((len(rows), 2))
    for row, tangent in enumerate(tangents[1:], 1):
        x, y, z = tangent @ frame
        across = np.hypot(y, z)
        roll, turn = np.arctan2(z, y) if across > 1e-12 else 0.0, np.arctan2(across, x)
        angles[row] = turn, roll
        (c, d), (s, t) = np.cos([roll, turn]), np.sin([roll, turn])
        frame = frame @ np.array([[d, -t, 0], [c * t, c * d, -s], [s * t, s * d, c]])
    return _signature(times[rows], np.concatenate([[0], lengths.cumsum()]), angles), first


def generalised_signature(times: Floats, paths: Sequence[Floats]) -> tuple[Signature, Floats]:
    """One signature for paths that are aligned row by row, by GMM and GMR; and its first frame.

    Torsion is meaningless where a path is nearly straight, and cannot be averaged. So what is
    generalised is the turning so far in a rotation-minimising frame (Bishop 1975): the sum of the
    curvature, each at the angle that the torsion has summed up to.
    """
    mean = np.mean(paths, axis=0)
    guide, sequences, arcs = _turning(times, mean)[0], [], []
    for path in paths:
        turning, arc = _turning(times, path)
        # How the frame is rolled at the start is arbitrary.
        turning *= np.exp(1j * np.angle(np.vdot(turning, guide)))
        sequences.append(np.column_stack([turning.real, turning.imag]))
        arcs.append(arc)
    # A high floor spends the components on stretches of the motion, not on demonstrations.
    floor = 4 * np.var(sequences, axis=0).mean() + 1e-4
    mixture = fit_cluster(sequences, GENERALISING_COMPONENTS, 0.0, np.array([1e-5, floor, floor]))
    turning = mixture.regress(np.linspace(0, 1, len(times))).mean @ [1, 1j]
    turns = np.diff(turning, prepend=turning[0])
    angles = np.column_stack([np.abs(turns), np.diff(np.unwrap(np.angle(turns)), prepend=0)])
    signature = _signature(times, np.mean(arcs, axis=0), angles)
    pose = fit_placement(rebuild(signature), mean, np.ones(len(mean)), Invariances(True, True))
    return signature, pose.rotation.T


def frame_of(direction: ArrayLike, normal: ArrayLike) -> Floats:
    """Columns: the tangent, the normal nearest to `normal`, and the binormal."""
    pair = np.column_stack([direction, normal]).astype(float)
    if not (np.isfinite(pair).all() and pair[:, 0].any()):
        raise TrajsigError(f"a direction must be finite and not zero, not {pair[:, 0].tolist()}")
    axes, parts = np.linalg.qr(pair)
    tangent, across = (axes * np.where(np.diag(parts) < 0, -1, 1)).T
    return np.column_stack([tangent, across, np.cross(tangent, across)])


def _signature(times: Floats, arc: Floats, angles: Floats) -> Signature:
    kappa, tau = (angles / _widths(arc)[:, None]).T
    values = np.column_stack([kappa, np.gradient(kappa, arc), tau, np.gradient(tau, arc)])
    return Signature(times, arc, values, np.zeros(len(times), bool))


def _turning(times: Floats, path: Floats) -> tuple[Any, Floats]:
    """The turning so far about its mean, as complex numbers, and the distance so far."""
    signature, _ = polyline_signature(times, path)
    turns, rolls = signature.values[:, [0, 2]].T * _widths(signature.arc)
    turning = np.interp(times, signature.times, (turns * np.exp(1j * rolls.cumsum())).cumsum())
    return turning - turning.mean(), np.interp(times, signature.times, signature.arc)


def _widths(arc: Floats) -> Floats:
    """The length of path that each sample stands for."""
    return np.diff(np.concatenate([arc[:1], (arc[1:] + arc[:-1]) / 2, arc[-1:]])) + 1e-30
