"""The best way through a chain of phases, which may begin at any frame (Viterbi with durations)."""

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.compiled import compiled

# A phase may come this many times sooner or later than usual, at this cost for a factor of e.
STRETCH = 2.6
STRETCH_COST = 0.08


def gap_costs(gaps: Floats) -> Floats:
    """(chains, longest gap + 1): the cost of each number of frames between two phases."""
    frames = np.arange(int(gaps.max() * STRETCH) + 2)
    costs = STRETCH_COST * np.log((frames + 1e-9) / gaps[:, None]) ** 2
    shortest = np.maximum(np.round(gaps / STRETCH), 1)
    costs[(frames < shortest[:, None]) | (frames > gaps[:, None] * STRETCH + 1)] = np.inf
    return np.asarray(costs)


class Paths:
    """For each chain and phase, the best path that is in that phase now. Each phase is matched
    with one frame, so a path's mean does not depend on how long it took."""

    def __init__(self, costs: Floats, phases: int) -> None:
        self.frames, self._costs = 0, costs
        self._totals = np.full((costs.shape[1], len(costs), phases), -np.inf)
        self._starts = np.zeros(self._totals.shape, np.int64)

    def extend(self, matches: Floats) -> tuple[Floats, Ints]:
        """Take (frames, chains, phases) matches. Gives the paths' mean matches and first frames."""
        first, self.frames = self.frames, self.frames + len(matches)
        matches = np.ascontiguousarray(matches, np.float64)
        return _extend(self._totals, self._starts, self._costs, first, matches)


@compiled
def _extend(
    totals: Floats, starts: Ints, costs: Floats, first: int, matches: Floats
) -> tuple[Floats, Ints]:
    means, begun, ring = np.empty(matches.shape), np.empty(matches.shape, np.int64), len(totals)
    for t in range(len(matches)):
        now = (first + t) % ring
        for c in range(matches.shape[1]):
            for k in range(matches.shape[2]):
                best, start = (-np.inf if k else 0.0), first + t
                for gap in range(ring if k else 0):
                    total = totals[now - gap, c, k - 1] - costs[c, gap]
                    if total > best:
                        best, start = total, starts[now - gap, c, k - 1]
                totals[now, c, k], starts[now, c, k] = best + matches[t, c, k], start
                means[t, c, k], begun[t, c, k] = totals[now, c, k] / (k + 1), start
    return means, begun
