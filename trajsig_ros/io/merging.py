"""Joining the samples of several topics, such as one for each hand and one for a gripper."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.pairing import NearestStamps, Period, Stamped, pairing_tolerance
from trajsig_ros.trajectory.stamps import RESTART_SECONDS
from trajsig_ros.trajectory.types import Sample, Trajectory

# How long a sample waits for the other topics (s), and for a newer value of a held one.
PATIENCE, HELD_PATIENCE = 0.2, 0.05
MAX_WAITING = 1000


class SampleMerger:
    """A stage from (source number, sample) to samples with all that the sources have.

    Every sample is used exactly once. A source with nothing at a moment has its values missing.
    `names` are the point names to show for sources that have not yet been heard from.
    """

    def __init__(self, count: int, names: Sequence[str] = ()) -> None:
        unheard: list[tuple[str, ...]] = [(name,) for name in names] or [()] * count
        self._latest = [Sample(0.0, np.full((len(each), 3), np.nan), each) for each in unheard]
        self._periods = [Period() for _ in range(count)]
        self._holds: dict[int, float] = {}
        self._held: dict[int, deque[Sample]] = {}
        self._arrange()

    def hold(self, source: int, seconds: float = math.inf) -> None:
        """Say that a source has only channels, before its first sample and when none waits.

        It then makes no moments of its own, whatever its rate: each of its values stands until the
        next, for at most `seconds`. If all sources are held, the first makes the moments.
        """
        self._holds[source] = seconds
        self._latest[source] = Sample(0.0, np.empty((0, 3)), ())
        self._arrange()

    def step(self, item: tuple[int, Sample], /) -> list[Sample]:
        source, sample = item
        if len(self._periods) == 1:
            return [sample]
        self._latest[source] = sample
        if (held := self._held.get(source)) is not None:
            if held and sample.stamp < held[-1].stamp - RESTART_SECONDS:
                held.clear()
            held.append(sample)
            return self._released(-math.inf)
        oldest = self._waiting[0][0] if self._waiting else self._pairing.oldest
        merged = self.finish() if sample.stamp + RESTART_SECONDS < oldest < math.inf else []
        self._pairing.add(self._paired.index(source), Stamped(sample.stamp, sample))
        self._periods[source].note(sample.stamp)
        return merged + self.advance(sample.stamp)

    def advance(self, now: float, /) -> list[Sample]:
        # It takes two stamps to know a rate, and so how far apart those of one moment may be.
        unknown = all(period.seconds == math.inf for period in self._periods)
        if unknown and len(self._paired) > 1 and self._pairing.oldest >= now - PATIENCE:
            return []
        for group in self._pairing.groups(pairing_tolerance(*self._periods), now - PATIENCE):
            found = {i: entry.item for i, entry in zip(self._paired, group, strict=True) if entry}
            self._waiting.append((min(part.stamp for part in found.values()), found))
        return self._released(now)

    def finish(self) -> list[Sample]:
        return self.advance(math.inf)

    def _arrange(self) -> None:
        self._paired = [i for i in range(len(self._periods)) if i not in self._holds] or [0]
        held = sorted({*self._holds} - {*self._paired})
        self._held = {i: self._held.get(i, deque(maxlen=MAX_WAITING)) for i in held}
        self._pairing = NearestStamps(len(self._paired), MAX_WAITING)
        self._waiting: deque[tuple[float, dict[int, Sample]]] = deque()

    def _released(self, now: float) -> list[Sample]:
        merged = []
        while self._waiting:
            stamp, found = self._waiting[0]
            known = all(held and held[-1].stamp >= stamp for held in self._held.values())
            if not (known or stamp < now - HELD_PATIENCE or len(self._waiting) > MAX_WAITING):
                break
            for source, held in self._held.items():
                while len(held) > 1 and held[1].stamp <= stamp:
                    held.popleft()
                # On a clock that runs ahead no value is ever due, and the newest is the best.
                if held and stamp - held[0].stamp <= self._holds[source]:
                    found[source] = held[-1 if held[0].stamp > stamp + PATIENCE else 0]
            merged.append(self._joined(*self._waiting.popleft()))
        return merged

    def _joined(self, stamp: float, found: dict[int, Sample]) -> Sample:
        present = found.values()
        parts = [found.get(source, last) for source, last in enumerate(self._latest)]
        frames = sorted({part.frame for part in present if part.names} - {""})
        if len(frames) > 1:
            raise TrajsigError(
                f"the topics are in different frames ({', '.join(frames)}); set fixed_frame"
            )
        joined = Trajectory.blank(1, parts)
        names = [name for part in parts for name in (*part.names, *part.channel_names)]
        if len(joined.names) + len(joined.channel_names) < len(names):
            raise TrajsigError(f"the topics use a name twice: {', '.join(names)}")
        for part in present:
            joined.put(0, part)
        return replace(joined.sample(0), stamp=stamp, frame=frames[0] if frames else "")
