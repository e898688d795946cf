"""The sample and the trajectory: named points, and named scalar channels such as a gripper.

Units are seconds and metres, and quaternions are x, y, z, w. Any point, orientation, confidence or
channel may be missing by itself, which NaN marks. An array that a source does not have is None.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trajsig_ros.arrays import Bools, Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError

DEFAULT_POINT = "point"
# Of a model or a reference. Recordings may hold more, to choose from.
MAX_CHOSEN_POINTS = 128


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """One stamp. `positions` is (points, 3), `orientations` (points, 4), `confidences` (points,)
    from 0 to 1, and `channels` has a value for each of `channel_names`."""

    stamp: float
    positions: Floats
    names: tuple[str, ...] = (DEFAULT_POINT,)
    orientations: Floats | None = None
    frame: str = ""
    confidences: Floats | None = None
    channels: Floats | None = None
    channel_names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Trajectory:
    """Samples over time: each array of a `Sample`, with a first axis along `times`."""

    times: Floats
    positions: Floats
    names: tuple[str, ...] = (DEFAULT_POINT,)
    orientations: Floats | None = None
    frame: str = ""
    confidences: Floats | None = None
    channels: Floats | None = None
    channel_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._conform("times", np.size(self.times))
        count, points = len(self.times), len(self.names)
        self._conform("positions", count, points, 3)
        if self.orientations is not None:
            self._conform("orientations", count, points, 4)
        if self.confidences is not None:
            self._conform("confidences", count, points)
        if self.channels is not None or self.channel_names:
            self._conform("channels", count, len(self.channel_names))

    def _conform(self, name: str, *shape: int) -> None:
        # One dtype and layout means one compiled version of each loop.
        array = np.ascontiguousarray(getattr(self, name), np.float64)
        if array.shape != shape:
            check_shape(name, array, *shape)
        object.__setattr__(self, name, array)

    @classmethod
    def of_point(cls, times: ArrayLike, xyz: ArrayLike) -> "Trajectory":
        """The trajectory of a single point, from (samples, 3) positions."""
        return cls(np.asarray(times), np.asarray(xyz)[:, None])

    @classmethod
    def blank(cls, count: int, parts: "Sequence[Sample | Trajectory]") -> "Trajectory":
        """`count` samples in which all is missing, with room for whatever any of `parts` has."""
        names = _union(part.names for part in parts)
        channel_names = _union(part.channel_names for part in parts)

        def missing(array: str, *shape: int) -> Floats | None:
            present = any(getattr(part, array) is not None for part in parts)
            return np.full((count, *shape), np.nan) if present else None

        return cls(
            np.full(count, np.nan),
            np.full((count, len(names), 3), np.nan),
            names,
            missing("orientations", len(names), 4),
            next((part.frame for part in parts if part.frame), ""),
            missing("confidences", len(names)),
            missing("channels", len(channel_names)),
            channel_names,
        )

    @classmethod
    def from_samples(cls, samples: Iterable[Sample]) -> "Trajectory":
        """Stack samples; what a sample does not name is missing there."""
        rows = list(samples)
        whole = cls.blank(len(rows), rows)
        for row, sample in enumerate(rows):
            whole.put(row, sample)
        return whole

    @classmethod
    def concatenate(cls, parts: Sequence["Trajectory"], spare: int = 0) -> "Trajectory":
        """One after the other, and then `spare` blank samples."""
        whole, start = cls.blank(sum(map(len, parts)) + spare, parts), 0
        for part in parts:
            whole.put(slice(start, start := start + len(part)), part)
        return whole

    def put(self, rows: int | slice, part: "Sample | Trajectory") -> None:
        """Write `part` into these rows of a `blank`, by its names."""
        self.times[rows] = part.stamp if isinstance(part, Sample) else part.times
        points = _places(self.names, part.names)
        self.positions[rows, points] = part.positions
        if part.orientations is not None and self.orientations is not None:
            self.orientations[rows, points] = part.orientations
        if part.confidences is not None and self.confidences is not None:
            self.confidences[rows, points] = part.confidences
        if part.channels is not None and self.channels is not None:
            self.channels[rows, _places(self.channel_names, part.channel_names)] = part.channels

    def __len__(self) -> int:
        return len(self.times)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0]) if len(self) else 0.0

    def sample(self, row: int) -> Sample:
        return Sample(float(self.times[row]), *self._fields(row))

    def samples(self) -> Iterator[Sample]:
        return map(self.sample, range(len(self)))

    def take(self, rows: slice | Ints | Bools) -> "Trajectory":
        """The samples at these indices."""
        return Trajectory(self.times[rows], *self._fields(rows))

    def between(self, start: float, end: float) -> "Trajectory":
        """The samples from `start` to `end`, both included."""
        return self.take((self.times >= start) & (self.times <= end))

    def select(self, names: Sequence[str]) -> "Trajectory":
        """These points, in this order, and all channels."""
        columns = point_columns(self.names, names)
        return replace(
            self,
            names=tuple(names),
            positions=self.positions[:, columns],
            orientations=None if self.orientations is None else self.orientations[:, columns],
            confidences=None if self.confidences is None else self.confidences[:, columns],
        )

    def with_values(
        self, positions: Floats, orientations: Floats | None, channels: Floats | None
    ) -> "Trajectory":
        """As `dataclasses.replace`, in half the time, for what runs on every look at a stream."""
        rest = self.frame, self.confidences, channels, self.channel_names
        return Trajectory(self.times, positions, self.names, orientations, *rest)

    def _fields(self, rows: Any) -> tuple[Any, ...]:
        return (
            self.positions[rows],
            self.names,
            None if self.orientations is None else self.orientations[rows],
            self.frame,
            None if self.confidences is None else self.confidences[rows],
            None if self.channels is None else self.channels[rows],
            self.channel_names,
        )


def point_columns(available: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Where each wanted point is. A lone point stands for a lone wanted one, whatever its name."""
    if len(available) == len(wanted) == 1:
        return [0]
    missing = [name for name in wanted if name not in available]
    if missing:
        raise TrajsigError(
            f"no point named {', '.join(missing)}; the input has {', '.join(available) or 'none'}"
        )
    return [available.index(name) for name in wanted]


def _union(lists: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in dict.fromkeys(lists) for name in names))


def _places(room: tuple[str, ...], names: tuple[str, ...]) -> slice | list[int]:
    return slice(None) if names == room else [room.index(name) for name in names]
