"""Giving a path the start and the goal that are asked for, and refusing those that are too far."""

import numpy as np
from scipy.spatial.transform import Rotation

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.model.geometry import extent, norms
from trajsig_ros.trajectory.cleaning import MAX_COORDINATE

# Unforced, an end's orientation may be turned, and tilted from the vertical, by so many radians.
MOST_TURN, MOST_TILT = np.radians(90), np.radians(30)
FORCE = "; force the plan if that is meant"


class Reach:
    """An end may lie within `least` of one of the demonstrations' (members, columns) `places`, or
    as far from it as those lie from each other."""

    def __init__(self, name: str, places: Floats, least: float, unit: str) -> None:
        self.name, self.places, self._unit = name, places, unit
        self._limit = max(least, extent(places))

    def check(self, place: Floats) -> None:
        if (gap := norms(self.places - place).min()) > self._limit:
            raise TrajsigError(
                f"the {self.name} is {gap:.3g}{self._unit} from the nearest demonstrated one, "
                f"and they vouch for {self._limit:.2g}{self._unit}{FORCE}"
            )


def numbers(name: str, given: object, counts: tuple[int, ...], form: str) -> Floats:
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or len(values) not in counts or not np.abs(values).max() < MAX_COORDINATE:
        raise TrajsigError(f"the {name} must be {counts[0]} finite numbers: {form}")
    return values


def rotation_of(name: str, quaternion: Floats) -> Rotation:
    if not 0.9 < np.linalg.norm(quaternion) < 1.1:
        raise TrajsigError(f"the {name} needs a unit quaternion, not {quaternion.tolist()}")
    return Rotation.from_quat(quaternion)


def check_turn(name: str, wanted: Rotation, shown: Rotation, up: Floats) -> None:
    """`shown` are the demonstrations' orientations at that end."""
    for word, least in ("tilted", MOST_TILT), ("turned", MOST_TURN):
        gaps, spread = (
            (_tilt_and_heading(turns, up)[0] if word == "tilted" else turns).magnitude()
            for turns in (wanted * shown.inv(), shown[0] * shown.inv())
        )
        if gaps.min() > max(least, spread.max()):
            raise TrajsigError(
                f"the {name} is {word} {np.degrees(gaps.min()):.0f}° from the nearest "
                f"demonstrated one{FORCE}"
            )


def turned_to(
    path: Rotation, shares: Floats, start: Rotation | None, goal: Rotation | None, up: Floats
) -> Rotation:
    """`path` with these ends. `shares` go from 0 to 1 along it.

    The heading and the tilt are blended apart, so a turn about the vertical never tips the tool.
    """
    (first_tilt, first), (last_tilt, last) = (
        _tilt_and_heading(Rotation.identity() if end is None else end * path[row].inv(), up)
        for end, row in ((start, 0), (goal, -1))
    )
    way = (last - first + np.pi) % (2 * np.pi) - np.pi
    tilts = np.outer(1 - shares, first_tilt.as_rotvec()) + np.outer(shares, last_tilt.as_rotvec())
    return (
        Rotation.from_rotvec(np.outer(first + shares * way, up))
        * Rotation.from_rotvec(tilts)
        * path
    )


def _tilt_and_heading(turn: Rotation, up: Floats) -> tuple[Rotation, Floats]:
    """The swing and the twist: `turn` is the tilt, and then so many radians about `up`."""
    quaternion = turn.as_quat()
    heading = 2 * np.arctan2(quaternion[..., :3] @ up, quaternion[..., 3])
    return Rotation.from_rotvec(-heading[..., None] * up) * turn, heading
