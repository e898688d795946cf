"""How far a trial lies from its course as a whole, in the demonstrations' standard deviations.

Limits must allow for heavy tails and for all that few demonstrations leave open. To rank trials,
plain standard scores do better.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trajsig_ros.arrays import Bools, Floats
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.measures import sizes_of

# Stretches of this many stations are compared for their pace.
STRETCH = 6
# People hold neither a pace nor a reach better than this (standard deviation of the logarithm).
PACE_SPREAD, REACH_SPREAD = 0.2, 0.07


class Residual(NamedTuple):
    """(rows, columns) of `squares`, in the least variance; and which rows were `seen`."""

    squares: Floats
    seen: Bools


def residuals_of(alignment: Alignment, tolerance: float) -> list[Residual]:
    """Of the place, the reach and the pace."""
    course, seen = alignment.course, alignment.seen
    whole = np.convolve(seen, np.ones(STRETCH + 1), "valid") > STRETCH
    ways = (alignment.path - course.path)[:, course.space.lead] / tolerance
    least = 0.2 * course.duration * STRETCH / len(course)
    paces = np.log((_stretches(alignment.passed) + least) / (_stretches(course.times) + least))
    return [
        Residual((3 * ways) ** 2, seen),
        Residual((sizes_of(alignment, tolerance)[None] / REACH_SPREAD) ** 2, np.ones(1, bool)),
        Residual((paces[:, None] / PACE_SPREAD) ** 2, whole),
    ]


def variances_of(members: Sequence[list[Residual]]) -> list[Floats]:
    """Of demonstrations that were left out. Half of each is pooled along the motion."""
    means = (np.mean([each.squares for each in kind], 0) for kind in zip(*members, strict=True))
    return [(each + each.mean(axis=0)) / 2 + 1 for each in means]


def standard_distance(residuals: list[Residual], variances: list[Floats]) -> float:
    """The mean of their RMS standard scores."""
    return sum(
        float(np.sqrt((seen @ (squares / variance)).mean() / max(seen.sum(), 1)))
        for (squares, seen), variance in zip(residuals, variances, strict=True)
    ) / len(residuals)


def _stretches(values: Floats) -> Floats:
    return values[STRETCH:] - values[:-STRETCH]
