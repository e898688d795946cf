"""What recognition sees of a sample: a few parts, each three numbers on the scale of metres.

*Places* come first: points, and the centres of hands. *Axes* follow: how hands and tools are
turned. *Scalars* are last: hands' shapes in their own frames, and channels. So a hand is the same
few parts however many joints its tracker has, and whoever's hand it is.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.compiled import compiled
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.rest import LEVER, part_gains, part_ranges, part_values
from trajsig_ros.trajectory.types import Trajectory

FINGERS = ("thumb", "index", "middle", "ring", "pinky|little")
MAX_POINTS = 8
# A hand's shape: five tips, five middle joints, and nine distances between tips.
SHAPE = 13
# The tips whose paths the classifier follows: thumb, index and middle.
TIPS = 3
# In units, what counts for an axis, a hand's size, and a channel's range.
AXIS_GAIN, SHAPE_GAIN, CHANNEL_GAIN = 0.4, 0.45, 2.0
# Beside other parts, places that move less than this (m) only drift.
LEAST_UNIT = 0.05


@dataclass(frozen=True, eq=False)
class Layout:
    """Indices into the chosen points and channels. A hand is its wrist, and each finger's first,
    second and last joint. `unit` (m) is how far places move in a typical gesture, as RMS.
    `usual` (parts, 3) stands in for an orientation or a channel that is missing."""

    points: tuple[int, ...]
    hands: tuple[tuple[int, ...], ...]
    oriented: tuple[int, ...]
    channels: tuple[int, ...]
    unit: float
    gains: Floats
    usual: Floats

    def __post_init__(self) -> None:
        check_shape("the parts' gains", self.gains, len(self.limbs))
        check_shape("the parts' usual values", self.usual, len(self.limbs), 3)
        if not self.unit > 0 or not len(self.limbs) or any(len(h) != 16 for h in self.hands):
            raise TrajsigError("a layout must have parts, a unit and whole hands")

    @classmethod
    def of_points(cls, count: int) -> "Layout":
        """Each point is a place."""
        return cls(tuple(range(count)), (), (), (), 1.0, np.ones(count), np.zeros((count, 3)))

    @classmethod
    def fit(cls, examples: Sequence[Trajectory], view_invariant: bool = False) -> "Layout":
        """From clean examples of the chosen points. Axes count only if the view does."""
        examples = examples[:: len(examples) // 200 + 1]
        whole = Trajectory.concatenate(examples)
        hands, others = find_hands(whole.names)
        points = tuple(others[row] for row in _most_telling(whole.positions[:, others]))
        oriented = tuple(row for row in points if _is_known(whole.orientations, row))
        channels = tuple(c for c in range(len(whole.channel_names)) if _is_known(whole.channels, c))
        values = _values(whole, points, hands, oriented, channels)
        places = len(points) + len(hands)
        each = np.split(values[:, :places], np.cumsum([len(one) for one in examples])[:-1])
        unit = float(np.sqrt(np.mean([one.var(axis=0).sum() for one in each])))
        unit = max(unit, LEAST_UNIT if values.shape[1] > places else 1e-6)
        gains = np.ones(values.shape[1])
        gains[places:] = 0.0 if view_invariant else AXIS_GAIN * unit
        gains[places + 2 * len(hands) + 3 * len(oriented) :] = SHAPE_GAIN * unit
        if channels:
            longest = Trajectory.concatenate([whole.take(slice(0)), max(examples, key=len)])
            levers = part_gains(longest, part_ranges(whole))[-len(whole.channel_names) :]
            gains[-len(channels) :] = levers[list(channels)] * CHANNEL_GAIN * unit / LEVER
        return cls(points, hands, oriented, channels, unit, gains, np.nanmedian(values, axis=0))

    @property
    def places(self) -> int:
        return len(self.points) + len(self.hands)

    @property
    def spatial(self) -> int:
        """How many parts turn with the view: the places and the axes."""
        return self.places + 2 * len(self.hands) + 3 * len(self.oriented)

    @cached_property
    def limbs(self) -> Ints:
        """For each part, a number that it shares with those that move or are lost with it."""
        hands = np.arange(len(self.points), self.places)
        tools = self.places + np.arange(len(self.oriented))
        channels = self.places + len(tools) + np.arange(len(self.channels))
        axes = hands.repeat(2), tools.repeat(3)
        return np.concatenate([np.arange(self.places), *axes, hands.repeat(SHAPE), channels])

    @property
    def groups(self) -> tuple[int, ...]:
        """The sizes of the groups of parts after the places, which may be modelled apart."""
        axes = (2,) * len(self.hands) + (3,) * len(self.oriented)
        channels = [len(self.channels[row : row + 4]) for row in range(0, len(self.channels), 4)]
        return (*axes, *(2, 3, 2, 3, 3) * len(self.hands), *channels)

    def parts(self, clean: Trajectory) -> Trajectory:
        """A trajectory whose points are the parts."""
        values = _values(clean, self.points, self.hands, self.oriented, self.channels)
        if len(self.limbs) > len(self.points):
            values = np.where(np.isnan(values), self.usual, values) * self.gains[:, None]
        return Trajectory(clean.times, values, self._names, frame=clean.frame)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(f"part {number}" for number in range(len(self.limbs)))


def find_hands(names: Sequence[str]) -> tuple[tuple[tuple[int, ...], ...], list[int]]:
    """The hands whose five fingers each have three joints or more, and the other points."""
    hands, others = [], list(range(len(names)))
    lower = [name.lower() for name in names]
    for side in dict.fromkeys(name.split("thumb")[0] for name in lower if "thumb" in name):
        joints = [
            [row for row, name in enumerate(lower) if re.match(f"{re.escape(side)}({one})", name)]
            for one in (*FINGERS, "wrist|palm")
        ]
        *fingers, roots = (sorted(rows, key=lambda row: "tip" in lower[row]) for rows in joints)
        if min(map(len, fingers)) >= 3:
            chosen = [row for rows in fingers for row in (*rows[-4:][:2], rows[-1])]
            hands.append(((roots or chosen)[0], *chosen))
            others = [row for row in others if not any(row in rows for rows in joints)]
    return tuple(hands), others


def fingertips(axes: Floats, shape: Floats) -> Floats:
    """(samples, TIPS, 3): from a hand's centre to its first tips, in the world's axes and about in
    metres. Each argument is (samples, parts, 3), and begins with those parts of the hand."""
    own = axes[:, :2] / (np.sqrt((axes[:, :2] ** 2).sum(axis=2, keepdims=True)) + 1e-9)
    along, out = own[:, :1], own[:, 1:]
    across = (
        along[..., [1, 2, 0]] * out[..., [2, 0, 1]] - along[..., [2, 0, 1]] * out[..., [1, 2, 0]]
    )
    return np.asarray(shape[:, :TIPS] @ np.concatenate([across, own], axis=1) / SHAPE_GAIN)


def _is_known(values: Floats | None, column: int) -> bool:
    return values is not None and bool(np.isfinite(values[:, column]).any())


def _most_telling(positions: Floats) -> list[int]:
    """At most MAX_POINTS of (samples, points, 3): each time, the one that the others leave most
    unexplained."""
    if positions.shape[1] <= MAX_POINTS:
        return list(range(positions.shape[1]))
    left = (positions - positions.mean(axis=0)).transpose(1, 0, 2).reshape(positions.shape[1], -1)
    chosen: set[int] = set()
    for _ in range(MAX_POINTS):
        energy = (left**2).sum(axis=1)
        chosen.add(best := int(energy.argmax()))
        left -= np.outer(left @ left[best], left[best]) / (energy[best] + 1e-12)
    return sorted(chosen)


def _values(
    motion: Trajectory,
    points: Sequence[int],
    hands: Sequence[Sequence[int]],
    oriented: Sequence[int],
    channels: Sequence[int],
) -> Floats:
    if len(points) == len(motion.names) and not oriented and not channels:
        return motion.positions
    each = [_hand(motion.positions.take(hand, axis=1)) for hand in hands]
    parts = [motion.positions.take(np.array(points, int), axis=1)]
    parts += [hand[:, :1] for hand in each] + [hand[:, 1:3] for hand in each]
    if oriented and motion.orientations is None:
        parts.append(np.full((len(motion), 3 * len(oriented), 3), np.nan))
    elif oriented:
        tools = replace(motion, channels=None, channel_names=())
        rows = len(motion.names) + 3 * np.array(oriented)[:, None] + np.arange(3)
        parts.append(part_values(tools)[:, rows.ravel()])
    parts += [hand[:, 3:] for hand in each]
    if channels and motion.channels is not None:
        parts.append(motion.channels[:, list(channels), None] * np.array([1.0, 0.0, 0.0]))
    return np.concatenate(parts, axis=1)


@compiled
def _hand(joints: Floats) -> Floats:
    """(samples, 3 + SHAPE, 3): the knuckles' centre, the axes along the hand and out of its palm,
    and its shape. Its size is from bones, which keep their length in every pose."""
    parts = np.zeros((len(joints), 3 + SHAPE, 3))
    axes = np.empty((3, 3))
    for t in range(len(joints)):
        hand, out = joints[t], parts[t]
        size = _apart(hand, 4, 13) + 1e-9
        for knuckle in range(4, 16, 3):
            size += _apart(hand, knuckle, knuckle + 1) / 4
            for i in range(3):
                out[0, i] += hand[knuckle, i] / 4
        for i in range(3):
            axes[0, i], axes[1, i] = hand[4, i] - hand[13, i], out[0, i] - hand[0, i]
        for a in (2, 0, 1):
            b, c = (a + 1) % 3, (a + 2) % 3
            for i in range(3):
                j, k = (i + 1) % 3, (i + 2) % 3
                axes[a, i] = axes[b, j] * axes[c, k] - axes[b, k] * axes[c, j]
            length = np.sqrt(axes[a, 0] ** 2 + axes[a, 1] ** 2 + axes[a, 2] ** 2) + 1e-18
            for i in range(3):
                axes[a, i] /= length
        for i in range(3):
            out[1, i], out[2, i] = axes[1, i], axes[2, i]
            for finger in range(5):
                for a in range(3):
                    gain = axes[a, i] / size
                    out[3 + finger, a] += gain * (hand[3 * finger + 3, i] - out[0, i])
                    out[8 + finger, a] += gain * (hand[3 * finger + 2, i] - out[0, i])
        pair = 0
        for first in range(3, 15, 3):
            for second in range(first + 3, 16, 3):
                if (first, second) != (6, 15):
                    out[13 + pair // 3, pair % 3] = _apart(hand, first, second) / size
                    pair += 1
    return parts


@compiled
def _apart(hand: Floats, a: int, b: int) -> float:
    total = 0.0
    for i in range(3):
        total += (hand[a, i] - hand[b, i]) ** 2
    return float(np.sqrt(total))
