"""The reference as a timed path with orientations, for a robot to follow."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.model.geometry import norms
from trajsig_ros.feedback.model.motion import MAX_SECONDS
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.feedback.rebuilding import (
    frame_of,
    generalised_signature,
    polyline_signature,
    rebuild,
)
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.io.joints import is_gripper
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cleaning import continuous
from trajsig_ros.trajectory.directions import axis_vector
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.resampling import interpolate
from trajsig_ros.trajectory.retiming import rest_to_rest
from trajsig_ros.trajectory.types import Trajectory, point_columns

# A tool keeps its tilt, so its way may climb by at most this sine more or less than it did.
MOST_CLIMB = 0.5
MIN_SECONDS = 0.001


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
    course, space = reference.variants[0].course, reference.space
    positions = (space.positions(course.path) + reference.origin_position).reshape(len(course), -1)
    parts = positions, quaternions_of(space, course.path, settings), space.values(course.path)
    whole = timed(reference, course.times, np.hstack(parts), course.duration, settings)
    return Preprocessing(channels=shown_channels(reference)).used(whole)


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

    It is turned the shortest way to set off in `direction`. If orientations were demonstrated, it
    is turned with them about the vertical alone, so that its way as a whole heads there. What is
    not given is as in the demonstrations.
    """
    if not 1e-3 <= scale <= 1e3:
        raise TrajsigError(f"scale must be from 0.001 to 1000, not {scale}")
    check_duration(duration)
    if not reference.points:
        raise TrajsigError("a reference of channels alone has no signature to rebuild")
    variant, space = reference.variants[0], reference.space
    (column,) = point_columns(reference.points, [point or reference.points[0]])
    course, paths = variant.course, variant.aligned.paths[..., 3 * column : 3 * column + 3]
    stations, mean = np.arange(float(len(variant))), paths.mean(axis=0)
    signature, frame = (
        generalised_signature(stations, list(paths))
        if generalised
        else polyline_signature(stations, mean)
    )
    start = mean[0] + reference.origin_position if start is None else np.asarray(start, float)
    if not np.isfinite(start).all():
        raise TrajsigError(f"the start must be finite, not {start.tolist()}")
    turn, up = Rotation.identity(), axis_vector(reference.preprocessing.up)
    quaternions = quaternions_of(space, course.path, settings).reshape(len(course), -1, 4)
    if direction is not None:
        wanted = frame_of(direction, frame[:, 0])[:, 0]
        if column in space.turning:
            turn = _level_turn(mean - mean[0], wanted, up)
            quaternions[:, column] = (turn * Rotation.from_quat(quaternions[:, column])).as_quat()
        else:
            turn = _shortest_turn(frame[:, 0], wanted, up)
    path = rebuild(signature, start, turn.apply(frame[:, 0]), turn.apply(frame[:, 1]), scale)
    positions = np.zeros((len(course), 3 * len(reference.points)))
    positions[:, 3 * column : 3 * column + 3] = interpolate(signature.times, path, stations)
    parts = positions, quaternions.reshape(len(course), -1), space.values(course.path)
    whole = timed(reference, course.times, np.hstack(parts), duration or course.duration, settings)
    return Preprocessing(
        (reference.points[column],), channels=riding(shown_channels(reference))
    ).used(whole)


def check_duration(duration: float) -> None:
    if not (duration == 0 or MIN_SECONDS <= duration <= MAX_SECONDS):
        raise TrajsigError(
            f"duration must be from {MIN_SECONDS} to {MAX_SECONDS:g} s, or 0, not {duration}"
        )


def shown_channels(reference: Reference) -> tuple[str, ...]:
    """Those that the main variant has values of. A gripper must not be sent a made-up zero."""
    space, members = reference.space, reference.variants[0].members
    known = np.any([reference.motions[each].known for each in members], axis=0)
    return tuple(compress(space.channels, known[space.axes.stop :]))


def riding(channels: tuple[str, ...]) -> tuple[str, ...]:
    """The channels that hold for a path that is moved. An arm's joints do not."""
    return tuple(name for name in channels if is_gripper(name) or "joint" not in name.lower())


def quaternions_of(space: Space, places: Floats, settings: PathSettings) -> Floats:
    """(rows, 4 * points). A point that has no orientation gets that of the settings."""
    quaternions = np.tile(np.array(settings.orientation), (len(places), len(space.points), 1))
    if space.turning:
        found = Rotation.from_matrix(space.rotations(places).reshape(-1, 3, 3)).as_quat()
        quaternions[:, space.turning] = found.reshape(len(places), -1, 4)
    return quaternions.reshape(len(places), -1)


def timed(
    reference: Reference, times: Floats, stations: Floats, duration: float, settings: PathSettings
) -> Trajectory:
    """From stations with positions, quaternions and channels side by side, to even times."""
    space, rows, count = reference.space, len(stations), len(reference.points)
    turns = slice(3 * count, 7 * count)
    stations[:, turns] = continuous(stations[:, turns].reshape(rows, count, 4).copy()).reshape(
        rows, -1
    )
    due, values = rest_to_rest(times, stations, duration, settings.path_rate)
    quaternions = values[:, turns].reshape(len(due), count, 4)
    return Trajectory(
        due,
        values[:, : turns.start].reshape(len(due), count, 3),
        reference.points,
        quaternions / norms(quaternions)[..., None] if count else None,
        reference.frame,
        channels=values[:, turns.stop :] if space.channels else None,
        channel_names=space.channels,
    )


def _shortest_turn(before: Floats, after: Floats, up: Floats) -> Rotation:
    axis = np.cross(before, after)
    if np.linalg.norm(axis) < 1e-9:
        # To go the opposite way, turn about the vertical as far as possible.
        axis = frame_of(before, up)[:, 1]
    angle = np.arccos(np.clip(before @ after, -1, 1))
    return Rotation.from_rotvec(angle * axis / np.linalg.norm(axis))


def _level_turn(ways: Floats, direction: Floats, up: Floats) -> Rotation:
    """About the vertical, so that the farthest of the `ways` from the start has this heading."""
    way = ways[norms(ways).argmax()]
    way = way / (np.linalg.norm(way) + 1e-12)
    climbs = np.array([way @ up, direction @ up])
    if not climbs.clip(max=0)[0] - MOST_CLIMB < climbs[1] < climbs.clip(0)[0] + MOST_CLIMB:
        raise TrajsigError("that direction would tip the tool over; give a level one, or a goal")
    if np.abs(climbs).max() > 0.95:
        raise TrajsigError("an upright way has no direction to turn to; give a goal")
    angle = np.arctan2(np.cross(way, direction) @ up, way @ direction - climbs.prod())
    return Rotation.from_rotvec(angle * up)
