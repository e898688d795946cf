"""Local reference frames and the descriptor built on them (Shao et al. 2018, section II)."""

import math

import numpy as np

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.compiled import compiled
from trajsig_ros.descriptors.blurred import digitise, key_points, maximal_segments
from trajsig_ros.trajectory.resampling import arc_length, resample
from trajsig_ros.trajectory.types import Trajectory

LRFB_COLUMNS = ("q_w", "q_x", "q_y", "q_z", "v_x", "v_y", "v_z")
LRFB_WIDTH = len(LRFB_COLUMNS)
# Widths of a blurred segment, in cells: the paper's, and one that classifies better.
PAPER_WIDTH, CLASSIFIER_WIDTH = 8.0, 30.0
FRAMES = 64
# Frames are even in distance to this power times time to the rest, so that rests shrink.
PACE = 0.3


def lrfb(
    times: Floats,
    xyz: Floats,
    view_invariant: bool = False,
    width: float = PAPER_WIDTH,
    cell: float | None = None,
    horizon: float = math.inf,
    nearest: bool = False,
    rows: slice = slice(None),
) -> Floats:
    """(rows, 7): the frame's rotation since the sample before, and the root velocity (eq. 4).

    The rotation is a quaternion w, x, y, z. The velocity is the paper's Rᵀv, which keeps the
    direction of travel, or if `view_invariant` Fᵀv. The other arguments are `local_frames`'s.
    Several points' (samples, points, 3) positions give (rows, points, 7).
    """
    start, stop, _ = rows.indices(len(xyz))
    needed = slice(max(start - 1, 0), stop)
    frames = local_frames(times, xyz, width, cell, horizon, nearest, needed)
    values = _of_frames(frames, root_velocity(times, xyz)[needed], view_invariant)
    return values[start - needed.start :]


def describe_lrfb(
    trajectory: Trajectory,
    view_invariant: bool = False,
    width: float = CLASSIFIER_WIDTH,
    pace: float = PACE,
    nearest: bool = False,
) -> Floats:
    """(FRAMES, 7 * points): each point's LRFb, for a motion of unit size and duration."""
    positions = trajectory.positions - trajectory.positions[0]
    steps = np.diff(arc_length(positions)) ** pace * np.diff(trajectory.times) ** (1 - pace)
    even = resample(np.append(0.0, steps.cumsum()), positions, FRAMES)
    even /= max(math.sqrt(even.var(axis=0).sum()), 1e-9)
    times = np.linspace(0.0, 1.0, FRAMES)
    return lrfb(times, even, view_invariant, width, nearest=nearest).reshape(FRAMES, -1)


def local_frames(
    times: Floats,
    xyz: Floats,
    width: float = PAPER_WIDTH,
    cell: float | None = None,
    horizon: float = math.inf,
    nearest: bool = False,
    rows: slice = slice(None),
) -> Floats:
    """(rows, 3, 3) with columns t, n, b: the frames of the circles through the key points.

    Three points in a line define none, and their frame is zero. For `cell` see `digitise`, and for
    `nearest` `key_points`. Key points are no further than `horizon` (s), or the next sample.
    """
    check_shape("positions", xyz, len(times), *xyz.shape[1:-1], 3)
    curves = xyz.reshape(len(xyz), -1, 3)
    within = slice(None) if nearest else rows
    keys = [
        np.array(key_points(maximal_segments(digitise(one, cell), width, within), nearest))
        for one in curves.swapaxes(0, 1)
    ]
    at = np.arange(len(times))[rows]
    left, right = np.stack([each[:, at] for each in keys], axis=1)
    if horizon < math.inf:
        left = np.maximum(left, np.minimum(times.searchsorted(times[at] - horizon), at - 1))
        right = np.minimum(right, np.maximum(times.searchsorted(times[at] + horizon) - 1, at + 1))
    points = np.arange(curves.shape[1])
    three = curves[rows], curves[left.T, points], curves[right.T, points]
    frames = _local_frames(*(np.ascontiguousarray(each).reshape(-1, 3) for each in three))
    return frames.reshape(*xyz[rows].shape, 3)


def root_velocity(times: Floats, xyz: Floats) -> Floats:
    """Eq. 5, with the velocity since the sample before; the first sample takes the second's."""
    velocity = np.zeros(xyz.shape)
    velocity[1:] = (np.diff(xyz, axis=0).T / np.diff(times)).T
    velocity[0] = velocity[min(1, len(xyz) - 1)]
    return velocity / np.maximum((velocity**2).sum(axis=-1, keepdims=True), 1e-30) ** 0.25


def _of_frames(frames: Floats, velocity: Floats, view_invariant: bool) -> Floats:
    """Eqs. 6-8. Where either of two frames is undefined, there is no rotation between them."""
    from scipy.spatial.transform import Rotation

    defined = np.asarray(frames.any(axis=(-2, -1)))
    rotations = np.empty(frames.shape)
    rotations[1:] = frames[:-1].swapaxes(-2, -1) @ frames[1:]
    rotations[0] = rotations[1:][~(defined[1:] & defined[:-1])] = np.eye(3)
    local = (velocity[..., None, :] @ (frames if view_invariant else rotations))[..., 0, :]
    if view_invariant:
        local[~defined, 0] = np.linalg.norm(velocity[~defined], axis=1)
    xyzw = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat(canonical=True)
    return np.concatenate([xyzw[:, [3, 0, 1, 2]].reshape(*defined.shape, 4), local], axis=-1)


@compiled
def _local_frames(xyz: Floats, left: Floats, right: Floats) -> Floats:
    frames = np.zeros((len(xyz), 3, 3))
    before, after = np.empty(3), np.empty(3)
    for i in range(len(xyz)):
        behind = ahead = tangent = binormal = 0.0
        for k in range(3):
            before[k], after[k] = xyz[i, k] - left[i, k], right[i, k] - xyz[i, k]
            behind += before[k] ** 2
            ahead += after[k] ** 2
        frame = frames[i]
        for k in range(3):
            y, z = (k + 1) % 3, (k + 2) % 3
            frame[k, 0] = ahead * before[k] + behind * after[k]
            frame[k, 2] = before[y] * after[z] - before[z] * after[y]
            tangent += frame[k, 0] ** 2
            binormal += frame[k, 2] ** 2
        defined = binormal > 1e-12 * behind * ahead and min(behind, ahead) > 1e-20
        for k in range(3):
            frame[k, 0] = frame[k, 0] / np.sqrt(tangent) if defined else 0.0
            frame[k, 2] = frame[k, 2] / np.sqrt(binormal) if defined else 0.0
        for k in range(3):
            y, z = (k + 1) % 3, (k + 2) % 3
            frame[k, 1] = frame[y, 2] * frame[z, 0] - frame[z, 2] * frame[y, 0]
    return frames
