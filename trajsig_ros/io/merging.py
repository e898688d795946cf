"""Joining the samples of several topics, such as one for each hand."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.stamps import RESTART_SECONDS
from trajsig_ros.trajectory.types import Sample

# Samples this close in time (s) are of one moment: half a frame at 30 Hz, and some jitter.
TOLERANCE = 0.02
# How long a sample waits for the other topics (s).
PATIENCE = 0.2
MAX_WAITING = 1000


class SampleMerger:
    """A stage from (source number, sample) to samples with the points of all sources.

    Every sample is used exactly once. A source with nothing at a moment has its points missing.
    `names` are the point names to show for sources that have not yet been heard from.
    """

    def __init__(self, count: int, names: Sequence[str] = ()) -> None:
        self._queues: list[deque[Sample]] = [deque() for _ in range(count)]
        self._names: list[tuple[str, ...]] = [(name,) for name in names] or [()] * count

    def step(self, item: tuple[int, Sample], /) -> list[Sample]:
        source, sample = item
        if len(self._queues) == 1:
            return [sample]
        restarted = any(
            queue and sample.stamp < queue[0].stamp - RESTART_SECONDS for queue in self._queues
        )
        merged = self.finish() if restarted or len(self._queues[source]) > MAX_WAITING else []
        self._queues[source].append(sample)
        self._names[source] = sample.names
        return merged + self.advance(sample.stamp)

    def advance(self, now: float, /) -> list[Sample]:
        merged = []
        while all(self._queues) or any(q and q[0].stamp < now - PATIENCE for q in self._queues):
            merged.append(self._merge_oldest())
        return merged

    def finish(self) -> list[Sample]:
        merged = []
        while any(self._queues):
            merged.append(self._merge_oldest())
        return merged

    def _merge_oldest(self) -> Sample:
        oldest = min(filter(None, self._queues), key=lambda queue: queue[0].stamp)
        stamp = oldest[0].stamp
        # A sample that is nearer to the oldest source's next one belongs with that.
        reach = min(TOLERANCE, (oldest[1].stamp - stamp) / 2) if len(oldest) > 1 else TOLERANCE
        parts = [
            queue.popleft()
            if queue is oldest or (queue and queue[0].stamp <= stamp + reach)
            else Sample(stamp, np.full((len(names), 3), np.nan), names)
            for queue, names in zip(self._queues, self._names, strict=True)
        ]
        return _joined(stamp, parts)


def _joined(stamp: float, parts: list[Sample]) -> Sample:
    frames = sorted({part.frame for part in parts} - {""})
    if len(frames) > 1:
        raise TrajsigError(
            f"the topics are in different frames ({', '.join(frames)}); set fixed_frame"
        )
    names = tuple(name for part in parts for name in part.names)
    if len(set(names)) < len(names):
        raise TrajsigError(f"the topics use a point name twice: {', '.join(names)}")
    orientations = None
    if any(part.orientations is not None for part in parts):
        orientations = np.concatenate(
            [
                np.full((len(part.names), 4), np.nan)
                if part.orientations is None
                else part.orientations
                for part in parts
            ]
        )
    positions = np.concatenate([part.positions for part in parts])
    return Sample(stamp, positions, names, orientations, frames[0] if frames else "")
