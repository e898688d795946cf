"""One metric space for all that a motion is made of: points, orientations and channels.

A place in it is a row of metres: each point, then the tips of each orientation's three axes, then
the channels, as `trajectory.rest` weighs them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.compiled import compiled
from trajsig_ros.io.joints import is_gripper
from trajsig_ros.trajectory.rest import LEVER, part_gains, part_ranges, part_values
from trajsig_ros.trajectory.types import Trajectory

# Three axes that turn together move further than one lever does, so each counts for this share.
AXIS_SHARE = 0.5
# A channel counts in full if its range is this many times the scatter of its starts.
IDLE_MARGIN = 3.0


@dataclass(frozen=True, eq=False)
class Space:
    """`turning` are the points whose orientation counts, and `gains` each column's metres a unit.

    Its parts are the points, the turning points' orientations and the channels, in this order.
    """

    points: tuple[str, ...]
    turning: tuple[int, ...]
    channels: tuple[str, ...]
    gains: Floats

    @classmethod
    def of(cls, motions: Sequence[Trajectory]) -> "Space":
        """For cleaned motions with the same names. What none of them knows is left out."""
        count, channels = len(motions[0].names), motions[0].channel_names
        gains = np.full((len(motions), 4 * count + len(channels)), np.nan)
        for row, motion in zip(gains, motions, strict=True):
            known = np.isfinite(part_values(motion.take(slice(1)))[0, :, 0])
            row[_parts(count, len(known), len(channels))] = np.where(
                known, part_gains(motion, part_ranges(motion)), np.nan
            )
        known = np.isfinite(gains).any(axis=0)
        gain = np.nanmedian(np.where(known, gains, 0.0), axis=0)
        if channels:
            gain[4 * count :] *= _activity(motions)
        turning = np.flatnonzero(known[count : 4 * count : 3])
        turns = AXIS_SHARE * gain[count : 4 * count].reshape(-1, 3).min(axis=1)[turning]
        columns = np.ones(3 * count), turns.repeat(9), np.maximum(gain[4 * count :], 1e-12)
        return cls(motions[0].names, tuple(turning.tolist()), channels, np.concatenate(columns))

    @cached_property
    def lead(self) -> slice:
        """The columns that make the path: the points, or the channels if there are none."""
        return slice(3 * len(self.points) or len(self.gains))

    @cached_property
    def axes(self) -> slice:
        return slice(3 * len(self.points), len(self.gains) - len(self.channels))

    @cached_property
    def pose(self) -> slice:
        """The columns that motions are aligned by. Channels beside points only ride along, so
        that it shows when one changes too early."""
        return slice(self.axes.stop or len(self.gains))

    @cached_property
    def parts(self) -> tuple[tuple[str, str], ...]:
        """The kind (point, orientation or channel) and the name of each."""
        return (
            *(("point", name) for name in self.points),
            *(("orientation", self.points[point]) for point in self.turning),
            *(("channel", name) for name in self.channels),
        )

    @cached_property
    def leading(self) -> int:
        """How many parts the `lead` columns hold."""
        return len(self.points) or len(self.channels)

    def columns_of(self, part: int) -> slice:
        widths = [{"point": 3, "orientation": 9, "channel": 1}[kind] for kind, _ in self.parts]
        return slice(sum(widths[:part]), sum(widths[: part + 1]))

    def lacking(self, known: Bools) -> list[str]:
        """In words, the orientations and channels whose columns are not `known`."""
        there = [*known[self.axes][::9], *known[self.axes.stop :]]
        parts = zip(self.parts[len(self.points) :], there, strict=True)
        return [f"{kind} {'of ' * (kind != 'channel')}{name}" for (kind, name), k in parts if not k]

    def places(self, parts: Floats) -> Floats:
        """Rows from the `part_values` of a sample or a trajectory; NaN where it lacks a part."""
        count, rows = len(self.points), parts.shape[:-2]
        if len(self.gains) == 3 * count:
            return np.ascontiguousarray(parts[..., :count, :]).reshape(*rows, -1)
        whole = np.full((*rows, 4 * count + len(self.channels), 3), np.nan)
        whole[..., _parts(count, parts.shape[-2], len(self.channels)), :] = parts
        return np.asarray(whole.reshape(*rows, -1).take(self._columns, -1) * self.gains)

    def offsets(self, places: Floats, expected: Floats) -> Floats:
        """(rows, parts, 3): the way from `expected` to `places`. It is in metres for a point, a
        rotation vector for an orientation, and a share of its range along x for a channel."""
        sizes = len(self.points), len(self.turning), len(self.channels)
        return _offsets(
            np.ascontiguousarray(places), np.ascontiguousarray(expected), self.gains, *sizes
        )

    def positions(self, places: Floats) -> Floats:
        """(rows, points, 3)"""
        return places[:, : self.axes.start].reshape(len(places), len(self.points), 3)

    def rotations(self, places: Floats) -> Floats:
        """(rows, turning, 3, 3): the rotation matrices that are nearest to blended axes."""
        axes = (places[:, self.axes] / self.gains[self.axes]).reshape(
            len(places), len(self.turning), 3, 3
        )
        left, _, right = np.linalg.svd(axes.swapaxes(2, 3))
        left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
        return np.asarray(left @ right)

    def values(self, places: Floats) -> Floats:
        """(rows, channels), in their own units."""
        return places[:, self.axes.stop :] / self.gains[self.axes.stop :]

    @cached_property
    def _columns(self) -> Ints:
        count = len(self.points)
        axes = 3 * count + 9 * np.array(self.turning, int)[:, None] + np.arange(9)
        return np.r_[: 3 * count, axes.ravel(), 12 * count + 3 * np.arange(len(self.channels))]


@compiled
def _offsets(
    places: Floats, expected: Floats, gains: Floats, points: int, turning: int, channels: int
) -> Floats:
    offsets, turn = np.zeros((len(places), points + turning + channels, 3)), np.empty((3, 3))
    for row in range(len(places)):
        got, due, found = places[row], expected[row], offsets[row]
        for column in range(3 * points):
            found[column // 3, column % 3] = got[column] - due[column]
        for back in range(-channels, 0):
            found[back, 0] = (got[back] - due[back]) / LEVER
        for part in range(points, points + turning):
            first, length, turn[:] = 9 * part - 6 * points, 0.0, 0.0
            for axis, i, j in np.ndindex(3, 3, 3):
                turn[i, j] += got[first + 3 * axis + i] * due[first + 3 * axis + j]
            for i in range(3):
                found[part, i] = (turn[i - 1, i - 2] - turn[i - 2, i - 1]) / 2 + 1e-30
                length += found[part, i] ** 2
            cosine = (turn[0, 0] + turn[1, 1] + turn[2, 2] - gains[first] ** 2) / 2
            for i in range(3):
                found[part, i] *= math.atan2(math.sqrt(length), cosine) / math.sqrt(length)
    return offsets


def _parts(points: int, given: int, channels: int) -> Ints:
    """Where `part_values` belong among all parts; a motion without orientations skips those."""
    return np.r_[: given - channels, 4 * points : 4 * points + channels]


def _activity(motions: Sequence[Trajectory]) -> Floats:
    """From 0 to 1: an idle joint, which stands elsewhere each time, must not lead the alignment."""
    channels = (each.channels for each in motions if each.channels is not None)
    values = np.ma.masked_invalid([[each[0], np.ptp(each, axis=0)] for each in channels])
    start, span = np.ma.median(values, axis=0)
    scatter = IDLE_MARGIN * np.abs(values[:, 0] - start).mean(0) + values[:, 1].mean(0) / 4
    return np.asarray(((span + 1e-9) / (scatter + 1e-9)).filled(1.0).clip(0.01, 1) ** 2)


def gripper_columns(channels: tuple[str, ...], columns: int) -> Bools:
    """Of a `Space`'s columns; none if grippers are all that there is."""
    grips = np.array([False] * (columns - len(channels)) + [is_gripper(each) for each in channels])
    return grips & ~grips.all()
