"""The reference as a timed path with orientations, for a robot to follow."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator
from scipy.spatial.transform import Rotation, Slerp

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.model.motion import MAX_SECONDS
from trajsig_ros.feedback.rebuilding import (
    frame_of,
    generalised_signature,
    polyline_signature,
    rebuild,
)
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.resampling import interpolate
from trajsig_ros.trajectory.types import Trajectory, point_columns

MAX_POSES = 20_000


@dataclass(frozen=True)
class PathSettings(Settings):
    path_rate: float = setting(
        50.0, "Poses a second in the reference's path.", low=1.0, high=1000.0
    )
    orientation: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0, 1.0), "Its orientation (x, y, z, w) if the demonstrations have none."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.orientation) != 4 or not 0.5 < np.linalg.norm(self.orientation) < 2:
            raise TrajsigError(f"orientation must be a unit quaternion, not {self.orientation}")


def mean_path(reference: Reference, settings: PathSettings = PathSettings()) -> Trajectory:
    """The main variant's mean, where the demonstrations were made, with times from 0."""
    variant = reference.variants[0]
    positions = variant.space.positions(variant.course.path) + reference.origin_position
    return _timed(reference, positions, Rotation.identity(), variant.duration, settings)


def reproduce(
    reference: Reference,
    point: str = "",
    start: ArrayLike | None = None,
    direction: ArrayLike | None = None,
    scale: float = 1.0,
    duration: float = 0.0,
    generalised: bool = False,
    settings: PathSettings = PathSettings(),
) -> Trajectory:
    """One point's path, rebuilt from the mean's signature or from the `generalised` one.

    It is turned the shortest way into `direction`, and the demonstrated orientations with it. What
    is not given is as in the demonstrations.
    """
    if not (1e-3 <= scale <= 1e3 and 0 <= duration <= MAX_SECONDS):
        raise TrajsigError(
            f"scale must be from 0.001 to 1000 and duration from 0 to {MAX_SECONDS:g} s, "
            f"not {scale} and {duration}"
        )
    variant = reference.variants[0]
    (column,) = point_columns(reference.points, [point or reference.points[0]])
    paths = variant.aligned.paths[..., 3 * column : 3 * column + 3]
    stations, mean = np.arange(float(len(variant))), paths.mean(axis=0)
    signature, frame = (
        generalised_signature(stations, list(paths))
        if generalised
        else polyline_signature(stations, mean)
    )
    start = mean[0] + reference.origin_position if start is None else np.asarray(start, float)
    if not np.isfinite(start).all():
        raise TrajsigError(f"the start must be finite, not {start.tolist()}")
    turn = Rotation.identity()
    if direction is not None:
        turn = _shortest_turn(frame[:, 0], frame_of(direction, frame[:, 0])[:, 0], reference)
    path = rebuild(signature, start, turn.apply(frame[:, 0]), turn.apply(frame[:, 1]), scale)
    positions = np.zeros((len(variant), len(reference.points), 3))
    positions[:, column] = interpolate(signature.times, path, stations)
    timed = _timed(reference, positions, turn, duration or variant.duration, settings)
    return timed.select([reference.points[column]])


def _shortest_turn(before: Floats, after: Floats, reference: Reference) -> Rotation:
    axis = np.cross(before, after)
    if np.linalg.norm(axis) < 1e-9:
        # To go the opposite way, turn about the vertical as far as possible.
        axis = frame_of(before, np.eye(3)["xyz".index(reference.preprocessing.up[1])])[:, 1]
    angle = np.arccos(np.clip(before @ after, -1, 1))
    return Rotation.from_rotvec(angle * axis / np.linalg.norm(axis))


def _timed(
    reference: Reference, positions: Floats, turn: Rotation, duration: float, settings: PathSettings
) -> Trajectory:
    """From stations to even times, starting and ending at rest and never overshooting."""
    variant = reference.variants[0]
    knots, rows = np.unique(variant.course.times / variant.duration * duration, return_index=True)
    rows[-1] = len(variant) - 1
    speeds = PchipInterpolator(knots, positions[rows]).derivative()(knots)
    speeds[[0, -1]] = 0
    times = np.linspace(0, knots[-1], int(np.clip(duration * settings.path_rate + 1, 2, MAX_POSES)))
    orientations = np.empty((len(times), positions.shape[1], 4))
    orientations[:] = Rotation.from_quat(settings.orientation).as_quat()
    matrices = variant.space.rotations(variant.course.path[rows]).swapaxes(0, 1)
    for column, each in zip(variant.space.turning, matrices, strict=True):
        orientations[:, column] = (turn * Slerp(knots, Rotation.from_matrix(each))(times)).as_quat()
    path = CubicHermiteSpline(knots, positions[rows], speeds)(times)
    return replace(Trajectory(times, path, reference.points, orientations), frame=reference.frame)
