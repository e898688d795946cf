"""What every recording goes through after its format's reader: its clock and units are checked."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bursts import spread_stamps
from trajsig_ros.io.units import check_metres, check_seconds
from trajsig_ros.trajectory.types import Sample, Trajectory

logger = logging.getLogger(__name__)

# A recording is judged in pieces of this many seconds, or else this many positions.
_SECONDS, _POSITIONS = 20.0, 50_000


@dataclass
class Review:
    """`metres` and `seconds` say that a unit is certain. A `rate` takes the place of the stamps."""

    path: str | Path
    metres: bool = False
    seconds: bool = False
    rate: float = 0.0
    _start: float | None = None
    _count: int = 0
    _warned: bool = False

    def blocks(self, blocks: Iterable[Trajectory]) -> Iterator[Trajectory]:
        held: list[Trajectory] = []
        count = 0
        for block in filter(len, blocks):
            held.append(block)
            count += len(block) * max(len(block.names), 1)
            if count > _POSITIONS or abs(block.times[-1] - held[0].times[0]) > _SECONDS:
                yield self._block(held)
                held, count = [], 0
        if held:
            yield self._block(held)

    def samples(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        held: list[Sample] = []
        for sample in samples:
            held.append(sample)
            enough = len(held) >= 100 and abs(sample.stamp - held[0].stamp) > _SECONDS
            if enough or len(held) * max(len(sample.names), 1) > _POSITIONS:
                yield from self._samples(held)
                held = []
        if held:
            yield from self._samples(held)

    def times(self, times: Floats, positions: Floats) -> Floats:
        """The times to use for the next piece."""
        with np.errstate(all="ignore"):
            if self.rate:
                self._start = float(times[0]) if self._start is None else self._start
                times = self._start + (self._count + np.arange(len(times))) / self.rate
            elif (spread := spread_stamps(times, positions)) is not None:
                times = spread
                if not self._warned:
                    logger.warning("%s: its stamps come in bunches, and were spread", self.path)
                self._warned = True
            if not (self.seconds or self.rate):
                check_seconds(times, positions)
            if not self.metres:
                check_metres(times, positions)
        self._count += len(times)
        return times

    def _block(self, parts: list[Trajectory]) -> Trajectory:
        block = parts[0] if len(parts) == 1 else Trajectory.concatenate(parts)
        return replace(block, times=self.times(block.times, block.positions))

    def _samples(self, samples: list[Sample]) -> list[Sample]:
        stamps = np.array([sample.stamp for sample in samples])
        if len({sample.names for sample in samples}) == 1:
            positions = np.array([sample.positions for sample in samples])
        else:
            positions = Trajectory.from_samples(samples).positions
        if (times := self.times(stamps, positions)) is stamps:
            return samples
        return [replace(each, stamp=t) for each, t in zip(samples, times.tolist(), strict=True)]


def passes_unchanged(trajectory: Trajectory) -> bool:
    """Whether a review would neither refuse nor restamp it."""
    times, positions = trajectory.times, trajectory.positions
    try:
        with np.errstate(all="ignore"):
            check_seconds(times, positions)
            check_metres(times, positions)
            return spread_stamps(times, positions) is None
    except TrajsigError:
        return False
