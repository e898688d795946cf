"""From the frames of one or two streams, stamped as drivers do, to moments in rising time."""

import math
from collections.abc import Callable
from typing import Any, Protocol

from trajsig_ros.trajectory.pairing import NearestStamps, Period, Stamped, pairing_tolerance
from trajsig_ros.trajectory.stamps import FROZEN_RUN, FrozenStamps, StampOrder

# Frames that wait for a partner: one stream may be a second behind the other.
QUEUE_SIZE = 30
# Frames that are held at the start, at most.
MAX_OPENING = 20
# The longest gap (s) that is counted as dropped frames.
MAX_DROPOUT = 5.0

# A frame of each stream.
Pair = tuple[Stamped, ...]


class Matcher(Protocol):
    def add(self, side: int, frame: Stamped, tolerance: float) -> list[Pair]:
        """The pairs that this frame completes."""


class WholePairs:
    """The package's own pairing, less the frames that find no partner."""

    def __init__(self, streams: int = 2, depth: int = QUEUE_SIZE) -> None:
        self._nearest = NearestStamps(streams, depth)

    def add(self, side: int, frame: Stamped, tolerance: float) -> list[Pair]:
        self._nearest.add(side, frame)
        groups = self._nearest.groups(tolerance)
        return [tuple(filter(None, group)) for group in groups if all(group)]


class _Stream:
    def __init__(self) -> None:
        self.stamps = FrozenStamps()
        self.order: StampOrder[Stamped] = StampOrder()
        self.period = Period()
        self.count = 0


class FramePairing:
    """Gives pairs in rising time, and starts afresh when time jumps back.

    Stamps pair within `max_offset` seconds or, if that is zero, within half a frame. If the stamps
    of either stream never change, both are paired by arrival time.
    """

    def __init__(
        self,
        max_offset: float = 0.0,
        new_matcher: Callable[[], Matcher] = WholePairs,
        streams: int = 2,
    ) -> None:
        self.pairs = 0
        # Frames that are missing between the pairs, wherever they were lost.
        self.dropped = 0
        self.by_arrival = False
        self._max_offset, self._new_matcher = max_offset, new_matcher
        self._streams = [_Stream() for _ in range(streams)]
        self._restart()
        self._opening: list[tuple[int, float, float, Any]] | None = []

    @property
    def received(self) -> tuple[int, ...]:
        return tuple(stream.count for stream in self._streams)

    @property
    def offset(self) -> float:
        """How far the second stream's newest stamp is ahead of the first's."""
        return self._streams[-1].period.newest - self._streams[0].period.newest

    def add(self, side: int, stamp: float, arrival: float, item: Any) -> list[Pair]:
        self._streams[side].stamps.resolve(stamp, arrival)
        self._streams[side].count += 1
        if self._opening is None:
            return self._admit(side, stamp, arrival, item)
        # It takes a few frames to know the rate, and whether the stamps run at all.
        self._opening.append((side, stamp, arrival, item))
        known = min(self.received) >= FROZEN_RUN or len(self._opening) >= MAX_OPENING
        return self.finish() if known else []

    def finish(self) -> list[Pair]:
        opening, self._opening = self._opening or [], None
        for side, stamp, arrival, _ in opening:
            self._streams[side].period.note(arrival if self._frozen() else stamp)
        return [pair for entry in opening for pair in self._admit(*entry)]

    def _admit(self, side: int, stamp: float, arrival: float, item: Any) -> list[Pair]:
        if self.by_arrival != self._frozen():
            self.by_arrival = not self.by_arrival
            for stream in self._streams:
                stream.order = StampOrder()
            self._restart()
        stream, stamp = self._streams[side], arrival if self.by_arrival else stamp
        restarted, frames = stream.order.admit(stamp, Stamped(stamp, item))
        if restarted and stream.order.restarts > max(
            (s.order.restarts for s in self._streams if s is not stream), default=-1
        ):
            self._restart()
        pairs = []
        for frame in frames:
            stream.period.note(frame.stamp)
            for pair in self._matcher.add(side, frame, self._tolerance()):
                if all(new.stamp > last for new, last in zip(pair, self._last, strict=True)):
                    self._count(pair)
                    pairs.append(pair)
        return pairs

    def _frozen(self) -> bool:
        return any(stream.stamps.frozen for stream in self._streams)

    def _restart(self) -> None:
        self._matcher = self._new_matcher()
        self._last = [-math.inf] * len(self._streams)

    def _tolerance(self) -> float:
        return self._max_offset or pairing_tolerance(*(s.period for s in self._streams))

    def _count(self, pair: Pair) -> None:
        gap = pair[0].stamp - self._last[0]
        if gap < MAX_DROPOUT:
            self.dropped += max(round(gap / max(s.period.seconds for s in self._streams)) - 1, 0)
        self.pairs += 1
        self._last = [frame.stamp for frame in pair]
