"""The sample and the trajectory. Seconds and metres; quaternions are x, y, z, w; NaN is missing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from trajsig_ros.arrays import Bools, Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError

DEFAULT_POINT = "point"


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """Named points at one stamp: `positions` is (points, 3), `orientations` (points, 4)."""

    stamp: float
    positions: Floats
    names: tuple[str, ...] = (DEFAULT_POINT,)
    orientations: Floats | None = None
    frame: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Trajectory:
    """Named points over time: `times` is (samples,), `positions` (samples, points, 3)."""

    times: Floats
    positions: Floats
    names: tuple[str, ...] = (DEFAULT_POINT,)
    orientations: Floats | None = None
    frame: str = ""

    def __post_init__(self) -> None:
        # One dtype and layout means one compiled version of each loop.
        object.__setattr__(self, "times", np.ascontiguousarray(self.times, np.float64))
        object.__setattr__(self, "positions", np.ascontiguousarray(self.positions, np.float64))
        check_shape("times", self.times, None)
        check_shape("positions", self.positions, len(self.times), len(self.names), 3)
        if self.orientations is not None:
            check_shape("orientations", self.orientations, len(self.times), len(self.names), 4)

    @classmethod
    def of_point(cls, times: ArrayLike, xyz: ArrayLike) -> "Trajectory":
        """The trajectory of a single point, from (samples, 3) positions."""
        return cls(np.asarray(times), np.asarray(xyz)[:, None])

    @classmethod
    def from_samples(cls, samples: Iterable[Sample]) -> "Trajectory":
        """Stack samples; a point that a sample does not name is missing there."""
        rows = list(samples)
        names = tuple(dict.fromkeys(name for row in rows for name in row.names))
        positions = np.full((len(rows), len(names), 3), np.nan)
        oriented = any(row.orientations is not None for row in rows)
        orientations = np.full((len(rows), len(names), 4), np.nan) if oriented else None
        for index, row in enumerate(rows):
            columns = slice(None) if row.names == names else [names.index(n) for n in row.names]
            positions[index, columns] = row.positions
            if orientations is not None and row.orientations is not None:
                orientations[index, columns] = row.orientations
        times = np.array([row.stamp for row in rows])
        return cls(times, positions, names, orientations, rows[0].frame if rows else "")

    def __len__(self) -> int:
        return len(self.times)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0]) if len(self) else 0.0

    def samples(self) -> Iterator[Sample]:
        for index, stamp in enumerate(self.times.tolist()):
            orientations = None if self.orientations is None else self.orientations[index]
            yield Sample(stamp, self.positions[index], self.names, orientations, self.frame)

    def take(self, rows: slice | Ints | Bools) -> "Trajectory":
        """The samples at these indices."""
        orientations = None if self.orientations is None else self.orientations[rows]
        return Trajectory(
            self.times[rows], self.positions[rows], self.names, orientations, self.frame
        )

    def between(self, start: float, end: float) -> "Trajectory":
        """The samples from `start` to `end`, both included."""
        return self.take((self.times >= start) & (self.times <= end))

    def select(self, names: Sequence[str]) -> "Trajectory":
        """These points, in this order."""
        columns = point_columns(self.names, names)
        return replace(
            self,
            names=tuple(names),
            positions=self.positions[:, columns],
            orientations=None if self.orientations is None else self.orientations[:, columns],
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
