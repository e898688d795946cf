"""Joining the samples of several topics, such as one for each hand and one for a gripper."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.pairing import Group, NearestStamps, Period, Stamped, pairing_tolerance
from trajsig_ros.trajectory.stamps import RESTART_SECONDS
from trajsig_ros.trajectory.types import Sample, Trajectory

# How long a sample waits for the other topics (s).
PATIENCE = 0.2
MAX_WAITING = 1000


class SampleMerger:
    """A stage from (source number, sample) to samples with all that the sources have.

    Every sample is used exactly once. A source with nothing at a moment has its values missing.
    `names` are the point names to show for sources that have not yet been heard from.
    """

    def __init__(self, count: int, names: Sequence[str] = ()) -> None:
        self._pairing = NearestStamps(count, MAX_WAITING)
        self._periods = [Period() for _ in range(count)]
        unheard: list[tuple[str, ...]] = [(name,) for name in names] or [()] * count
        self._latest = [Sample(0.0, np.full((len(each), 3), np.nan), each) for each in unheard]

    def step(self, item: tuple[int, Sample], /) -> list[Sample]:
        source, sample = item
        if len(self._periods) == 1:
            return [sample]
        restarted = sample.stamp + RESTART_SECONDS < self._pairing.oldest < math.inf
        merged = self.finish() if restarted else []
        self._pairing.add(source, Stamped(sample.stamp, sample))
        self._periods[source].note(sample.stamp)
        self._latest[source] = sample
        return merged + self.advance(sample.stamp)

    def advance(self, now: float, /) -> list[Sample]:
        # It takes two stamps to know a rate, and so how far apart those of one moment may be.
        unknown = all(period.seconds == math.inf for period in self._periods)
        if unknown and self._pairing.oldest >= now - PATIENCE:
            return []
        groups = self._pairing.groups(pairing_tolerance(*self._periods), now - PATIENCE)
        return [self._joined(group) for group in groups]

    def finish(self) -> list[Sample]:
        return self.advance(math.inf)

    def _joined(self, group: Group) -> Sample:
        present = [entry.item for entry in group if entry]
        parts = [e.item if e else last for e, last in zip(group, self._latest, strict=True)]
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
        stamp = min(part.stamp for part in present)
        return replace(joined.sample(0), stamp=stamp, frame=frames[0] if frames else "")
