"""Which messages a link or a queue has held up, also if the sender's clock differs from ours."""

import math
from dataclasses import dataclass

from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.stamps import RESTART_SECONDS

# The lag is steady while it stays this near to one level (s).
STEADY_BAND = 0.2
# A source runs in real time once its lag has been steady this long (s)...
LIVE_SECONDS = 1.0
# ...and after this long its lag is taken for the offset between the two clocks.
SETTLED_SECONDS = 10.0
# No two clocks drift apart faster (s/s).
MAX_DRIFT = 1e-3


@dataclass(frozen=True)
class LatenessSettings(Settings):
    max_lateness: float = setting(
        0.5,
        "Drop input that arrives this much later than its source's usually does (s); 0 keeps all.",
        low=0.0,
        high=3600.0,
    )


class Lateness:
    """Follows one source's lag: arrival less stamp, so transit time plus the clocks' offset.

    A source that does not run in real time, such as a script that sends a recording in one go,
    has no usual lag, and is never late.
    """

    def __init__(self, limit: float) -> None:
        self._limit = limit or math.inf
        self._newest = math.inf
        self._level = self._since = math.inf
        self._usual, self._excess = math.inf, 0.0
        self._same_clock = self._settled = False

    def of(self, stamp: float, arrival: float, clock: float) -> float:
        """How late a message is, or 0 within the limit. `arrival` is steady time, `clock` ours."""
        step, self._newest = stamp - self._newest, stamp
        lag = arrival - stamp
        if step < -RESTART_SECONDS or lag < self._usual - self._limit < math.inf:
            self._start_over()
        elif step == 0:
            return self._excess
        if abs(lag - self._level) > STEADY_BAND:
            self._level, self._since = lag, arrival
        steady = arrival - self._since

        if self._usual == math.inf and abs(clock - stamp) < self._limit:
            self._usual, self._same_clock = lag, True
        elif self._same_clock:
            self._usual = self._drifted(lag, step)
        elif steady >= SETTLED_SECONDS:
            # Also how a bag that was paused comes back.
            self._usual, self._settled = self._level, True
        elif self._settled:
            self._usual = self._drifted(lag, step)
        elif steady >= LIVE_SECONDS and lag - self._usual <= self._limit:
            self._usual = self._level
        self._excess = lag - self._usual if lag - self._usual > self._limit else 0.0
        return self._excess

    def _drifted(self, lag: float, step: float) -> float:
        return self._usual + MAX_DRIFT * math.copysign(step, lag - self._usual)

    def _start_over(self) -> None:
        self._usual, self._excess = math.inf, 0.0
        self._same_clock = self._settled = False
