"""Stamps as real sources give them: late, repeated, looping or never set."""

import math
from collections.abc import Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item")

# A restart is a run of stamps well behind the newest. Anything less is disorder in transit.
RESTART_SECONDS = 0.5
RESTART_RUN = 3
# Stamps were never set if they stay the same for this many items or, in a recording, this long.
FROZEN_RUN = 3
FROZEN_SECONDS = 2.0


class StampOrder(Generic[Item]):
    """Lets items through in increasing time, and tells a restart from a late item."""

    def __init__(self) -> None:
        self.dropped = 0
        self.restarts = 0
        self.start_over()

    def start_over(self) -> None:
        """Forget the time, but not the counts."""
        self.newest = -math.inf
        self._behind: list[tuple[float, Item]] = []

    def admit(self, stamp: float, item: Item) -> tuple[bool, list[Item]]:
        """Whether time has restarted, and the items to process now.

        The first items after a jump back are held until they prove to be a restart, so the second
        loop of a bag is as whole as the first.
        """
        if self.newest < stamp < math.inf:
            self.newest = stamp
            self._behind.clear()
            return False, [item]
        self.dropped += 1
        if not -math.inf < stamp < self.newest - RESTART_SECONDS:
            return False, []
        if self._behind and stamp <= self._behind[-1][0]:
            self._behind.clear()
        self._behind.append((stamp, item))
        if len(self._behind) < RESTART_RUN:
            return False, []
        held = [item for _, item in self._behind]
        self._behind.clear()
        self.newest = stamp
        self.dropped -= len(held)
        self.restarts += 1
        return True, held


class FrozenStamps:
    """Puts arrival time in the place of stamps that stay zero or constant."""

    def __init__(self) -> None:
        self._last = math.nan
        self._run = 0

    @property
    def frozen(self) -> bool:
        return self._run >= FROZEN_RUN

    def resolve(self, stamp: float, arrival: float) -> float:
        self._run = self._run + 1 if stamp == self._last else 1
        self._last = stamp
        return arrival if self.frozen else stamp


def stamps_run(items: Iterable[tuple[float, float]]) -> bool:
    """Whether a recording's stamps were set, from its first stamps and their record times.

    A recording is judged once, so that its times never mix two clocks.
    """
    first, start, count = 0.0, 0.0, 0
    for count, (stamp, recorded) in enumerate(items, 1):
        if count == 1:
            first, start = stamp, recorded
        elif stamp != first:
            return True
        elif recorded > start + FROZEN_SECONDS:
            break
    return count == 1 and bool(first)
