"""Stamps that were taken when a link delivered its samples in bunches."""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError

# Steps within a bunch are under this share of the mean step. Bunches come within a second.
_WITHIN, _LONGEST = 0.1, 1.0


def spread_stamps(times: Floats, positions: Floats) -> Floats | None:
    """Each bunch spread evenly over the time since the one before; None if there are none."""
    steps = np.diff(times)
    usual = steps[(steps >= 0) & (steps < _LONGEST)]
    if len(usual) < 8 or (steps < 0).any():
        return None
    within = steps < _WITHIN * usual.mean()
    ends = np.flatnonzero(~within)
    if within.mean() < 0.4 or len(ends) < 3 or np.median(steps[ends]) >= _LONGEST:
        return None
    moves = _moves(positions, 1)
    inside, across = _usual(moves[within]), _usual(moves[ends])
    if inside > 3 * _usual(_moves(positions, int(np.median(np.diff(ends))))):
        raise TrajsigError(
            "several things seem to share one point, which jumps between them at each moment; "
            "give each its own columns or topic"
        )
    # If the motion leaps where the stamps do, samples are really missing there.
    if across > 3 * inside:
        return None
    counts = np.diff(ends, prepend=-1, append=len(times) - 1)
    lasts = times[np.append(ends, -1)]
    periods = np.diff(lasts[:-1]) / counts[1:-1]
    period = float(np.median(periods))
    # The first and last bunch may be cut short. After a dropout, a bunch keeps the usual rate.
    periods = np.concatenate([[period], np.minimum(periods, 2 * period), [period]])
    lasts[-1] = min(lasts[-1], lasts[-2] + counts[-1] * period)
    periods[-1] = min(period, (lasts[-1] - lasts[-2]) / counts[-1])
    before_last = np.repeat(np.cumsum(counts) - 1, counts) - np.arange(len(times))
    spread: Floats = np.repeat(lasts, counts) - before_last * np.repeat(periods, counts)
    return spread


def _moves(positions: Floats, lag: int) -> Floats:
    moves: Floats = np.linalg.norm(positions[lag:] - positions[:-lag], axis=2)
    return moves


def _usual(moves: Floats) -> float:
    known = moves[np.isfinite(moves)]
    return float(np.median(known)) if len(known) else np.nan
