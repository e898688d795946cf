"""How far a trial lies from the aligned demonstrations, in their own standard deviations.

Limits must allow for heavy tails and for all that few demonstrations leave open. To rank trials,
plain standard scores do better, once there are enough demonstrations to take them from.
"""

import numpy as np

from trajsig_ros.arrays import Bools, Floats

# Stretches of this many stations are compared for their form and their pace.
STRETCH = 6
# People hold neither a pace nor a reach better than this (standard deviation of the logarithm).
PACE_SPREAD, REACH_SPREAD = 0.2, 0.07


def standard_distance(paths: Floats, times: Floats, seen: Bools, tolerance: float) -> float:
    """The mean RMS standard score of row 0 among the other rows, for place, form, reach and pace.

    `paths` is (rows, stations, parts, columns). Only the `seen` stations count.
    """
    whole = np.convolve(seen, np.ones(STRETCH + 1), "valid") > STRETCH
    spreads = paths[:, seen | ~seen.any()].var(axis=1).sum(axis=2)
    least = 0.2 * times[1:, -1].mean() * STRETCH / len(seen)
    squares = (
        np.average(_squared_scores(paths, tolerance / 3), weights=seen + 1e-9),
        np.average(_squared_scores(_stretches(paths), tolerance / 6), weights=whole + 1e-9),
        _squared_scores(np.log(spreads + tolerance**2)[:, None] / 2, REACH_SPREAD)[0],
        np.average(
            _squared_scores(np.log(_stretches(times) + least), PACE_SPREAD), weights=whole + 1e-9
        ),
    )
    return float(np.sqrt(squares).mean())


def _stretches(values: Floats) -> Floats:
    return values[:, STRETCH:] - values[:, :-STRETCH]


def _squared_scores(values: Floats, least: float) -> Floats:
    """At each station. The variance is that of a further member, half of it pooled."""
    values, count = values.reshape(*values.shape[:2], -1), len(values) - 1
    variance = values[1:].var(axis=0) * (count + 1) / max(count - 1, 1)
    variance = (variance + variance.mean(axis=0)) / 2 + least**2
    return np.asarray(((values[0] - values[1:].mean(axis=0)) ** 2 / variance).mean(axis=1))
