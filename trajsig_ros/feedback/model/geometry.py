"""Measures of paths, vectors and spans, made for the short arrays of an alignment."""

import math

import numpy as np
from scipy.ndimage import correlate1d

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.trajectory.resampling import arc_length

# The step from the row before, under a binomial filter with a deviation of 1.5 rows.
_SMOOTH_STEP = -np.diff([0, *(math.comb(8, k) for k in range(9)), 0]) / 256


def extent(positions: Floats) -> float:
    """About the greatest distance between two places of a motion, however it is turned."""
    values = positions.reshape(len(positions), -1)
    return float(norms(values - values[norms(values - values[0]).argmax()]).max())


def length(path: Floats) -> float:
    return float(arc_length(np.ascontiguousarray(path))[-1])


def turning(path: Floats, step: float) -> Floats:
    """The sum of the angles (rad) by which a path has changed its direction, up to each row."""
    ways = correlate1d(path, _SMOOTH_STEP, axis=0, mode="nearest")[1:]
    ways /= np.maximum(norms(ways), 0.6 * step)[:, None]
    return np.concatenate([[0], arc_length(ways)])


def norms(vectors: Floats) -> Floats:
    """Along the last axis; in a third of NumPy's time, as that axis is short."""
    rows, shape = np.ascontiguousarray(vectors, np.float64), vectors.shape[:-1]
    if len(shape) == 1:
        return _norms(rows)
    return _norms(rows.reshape(math.prod(shape), vectors.shape[-1])).reshape(shape)


def norm(vector: Floats) -> float:
    return math.sqrt(vector.dot(vector))


def middle(values: Floats, share: float = 0.5) -> Floats:
    """A quantile along the first axis, in a fifth of NumPy's time for short arrays."""
    row = int(share * len(values))
    return np.asarray(np.partition(values, row, axis=0)[row])


def overlap(spans: Floats, start: Floats | float, end: Floats | float) -> Floats:
    """Seconds from each `start` to its `end` that the sorted, separate `spans` cover."""
    if len(spans) == 0:
        return np.zeros_like(start, float)
    lengths = np.diff(spans)[:, 0]
    covered = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()]).ravel()
    return np.asarray(
        np.interp(end, spans.ravel(), covered) - np.interp(start, spans.ravel(), covered)
    )


@compiled
def _norms(rows: Floats) -> Floats:
    sums = np.zeros(len(rows))
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[row] += rows[row, column] ** 2
    return np.sqrt(sums)
