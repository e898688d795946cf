"""Pairing the items of several streams by their stamps."""

import math
from collections import deque
from typing import Any, NamedTuple

# The tolerance (s) until the rate is known: half a frame at 30 Hz, and some jitter.
FIRST_TOLERANCE = 0.02


class Stamped(NamedTuple):
    stamp: float
    item: Any


# One moment: an item of each stream, or None for a stream that has nothing then.
Group = tuple[Stamped | None, ...]


class Period:
    """A stream's time between items: a low quantile, which dropped items do not raise."""

    def __init__(self) -> None:
        self.seconds, self.newest = math.inf, math.nan
        self._intervals: deque[float] = deque(maxlen=64)
        self._count = 0

    def note(self, stamp: float) -> None:
        if stamp > self.newest:
            self._intervals.append(stamp - self.newest)
            self._count += 1
            if self._count < 16 or self._count % 8 == 0:
                self.seconds = sorted(self._intervals)[len(self._intervals) // 4]
        self.newest = stamp


def pairing_tolerance(*periods: Period) -> float:
    """How far apart the stamps of one moment may be: about half the shortest period."""
    shortest = min(period.seconds for period in periods)
    return 0.55 * shortest if shortest < math.inf else FIRST_TOLERANCE


class NearestStamps:
    """Gives every item out once, with the other streams' items that are within a tolerance.

    An item waits until each stream has one to compare, or until `depth` more have come after it.
    """

    def __init__(self, streams: int, depth: int) -> None:
        self._queues = [deque[Stamped]() for _ in range(streams)]
        self._depth = depth

    @property
    def oldest(self) -> float:
        """The stamp of the item that is next to go; infinite if none waits."""
        return min((queue[0].stamp for queue in self._queues if queue), default=math.inf)

    def add(self, stream: int, item: Stamped) -> None:
        self._queues[stream].append(item)

    def groups(self, tolerance: float, overdue: float = -math.inf) -> list[Group]:
        """The moments that are settled, and those from before `overdue` as they are."""
        queues, found = self._queues, []
        while all(queues) or self.oldest < overdue or max(map(len, queues)) > self._depth:
            first = min(filter(None, queues), key=lambda queue: queue[0].stamp)
            stamp = first[0].stamp
            # An item that is nearer to the next one of that stream belongs with that.
            reach = min(tolerance, (first[1].stamp - stamp) / 2) if len(first) > 1 else tolerance
            due = [q is first or (bool(q) and q[0].stamp <= stamp + reach) for q in queues]
            found.append(
                tuple(q.popleft() if goes else None for q, goes in zip(queues, due, strict=True))
            )
        return found
