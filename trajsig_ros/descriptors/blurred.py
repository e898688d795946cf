"""Maximal blurred segments of a 3D digital curve (Shao et al. 2018, section II-A).

A run of points is a blurred segment of width v if, for some main axis, its projections on both
coordinate planes through that axis fit between parallel lines at most v apart across the axis. A
projection's width is the greatest distance between the upper and lower chain of its convex hull.
"""

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.compiled import compiled
from trajsig_ros.errors import TrajsigError

GRID_CELLS = 1000


def digitise(xyz: Floats, cell: float | None = None) -> Floats:
    """The curve in whole cells of this size (m), along the axes of its frame.

    With no size, the curve is put in its principal axes and spans GRID_CELLS, so that its place,
    pose and size do not matter.
    """
    if cell is None:
        centred = xyz - xyz.mean(axis=0)
        xyz = centred @ np.linalg.eigh(centred.T @ centred)[1]
        cell = max(float(np.ptp(xyz, axis=0).max()), 1e-9) / GRID_CELLS
    return np.rint(xyz / cell)


def maximal_segments(cells: Floats, width: float, rows: slice = slice(None)) -> Ints:
    """(segments, 2): the first and last sample of each segment that no other contains (eq. 3).

    Those are left out that reach furthest, back or ahead, from none of the `rows`.
    """
    cells = np.ascontiguousarray(cells, np.float64)
    check_shape("a digital curve", cells, None, 3)
    if not (len(cells) and np.isfinite(cells).all() and width >= 0):
        raise TrajsigError("blurred segments need finite points and a width of zero or more")
    # Without repeats, the work for a path of a given length does not grow with the sampling rate.
    entries = np.flatnonzero(np.append(True, (cells[1:] != cells[:-1]).any(axis=1)))
    start, stop, _ = rows.indices(len(cells))
    begin, end = entries.searchsorted((start, stop - 1), "right") - 1
    first, last = _maximal_segments(cells[entries], float(width), begin, end).T
    return np.column_stack([entries[first], np.append(entries, len(cells))[last + 1] - 1])


def key_points(segments: Ints, nearest: bool = False) -> tuple[Ints, Ints]:
    """The samples L(t) and R(t) that span each sample's osculating circle.

    They are the far ends of the segments that cover the sample or, as the paper has it, the
    `nearest` ends of any segment. At the ends of the curve they are the sample itself.
    """
    rows = np.arange(segments[-1, 1] + 1)
    if nearest:
        ends = np.unique(segments)
        left, right = ends.searchsorted(rows) - 1, ends.searchsorted(rows, "right")
        return ends.take(left, mode="clip"), ends.take(right, mode="clip")
    first, last = segments.T
    return first[last.searchsorted(rows)], last[first.searchsorted(rows, "right") - 1]


@compiled
def _maximal_segments(cells: Floats, width: float, begin: int, end: int) -> Ints:
    segments, chains = np.empty((len(cells), 2), np.int64), np.empty((4, len(cells), 2))
    count = 0
    first, last = -1, begin - 1
    while first < end and last < len(cells) - 1:
        # The next segment reaches back as far as it can from the point that ended the one before.
        seed = last + 1
        if first < begin and last >= end:
            # On a dense curve many span all the rows, and only the last of those counts.
            seed = max(seed, _grow(cells, width, begin, 1, chains))
        first = _grow(cells, width, seed, -1, chains)
        last = _grow(cells, width, first, 1, chains)
        segments[count, 0], segments[count, 1] = first, last
        count += 1
    return segments[:count]


@compiled
def _grow(cells: Floats, width: float, start: int, step: int, chains: Floats) -> int:
    """The furthest sample in this direction that makes a blurred segment with `start`."""
    furthest = start
    for main in range(3):
        # Two planes, each with an upper chain and an upside-down lower one.
        sizes = np.zeros(4, np.int64)
        row, thin = start, True
        while thin and 0 <= row < len(cells):
            x = cells[row, main] - cells[start, main]
            for plane in range(2):
                across = (main + 1 + plane) % 3
                y = cells[row, across] - cells[start, across]
                upper, lower = 2 * plane, 2 * plane + 1
                grown = _insert(chains, sizes, upper, x, y) | _insert(chains, sizes, lower, x, -y)
                if grown and thin:
                    thin = _within(chains, sizes, upper, lower, width) and _within(
                        chains, sizes, lower, upper, width
                    )
            if thin and (row - furthest) * step > 0:
                furthest = row
            row += step
    return furthest


@compiled
def _insert(chains: Floats, sizes: Ints, chain: int, x: float, y: float) -> bool:
    """Add a point to an upper hull that is sorted by x. Returns whether the hull has changed."""
    size = sizes[chain]
    right = 0
    while right < size and chains[chain, right, 0] < x:
        right += 1
    left = right - 1
    if right < size and chains[chain, right, 0] == x:
        if chains[chain, right, 1] >= y:
            return False
        right += 1
    elif left >= 0 and right < size and _side(chains, chain, left, x, y) <= 0:
        return False
    while left > 0 and _side(chains, chain, left - 1, x, y) >= 0:
        left -= 1
    while right < size - 1 and _side(chains, chain, right, x, y) >= 0:
        right += 1
    shift = left + 2 - right
    for k in range(size - right):
        source = size - 1 - k if shift > 0 else right + k
        chains[chain, source + shift, 0] = chains[chain, source, 0]
        chains[chain, source + shift, 1] = chains[chain, source, 1]
    chains[chain, left + 1, 0], chains[chain, left + 1, 1] = x, y
    sizes[chain] = size + shift
    return True


@compiled
def _within(chains: Floats, sizes: Ints, chain: int, opposite: int, width: float) -> bool:
    """Whether each vertex of one chain is within `width` of the opposite chain."""
    if sizes[opposite] == 1:
        return bool(chains[chain, 0, 1] + chains[opposite, 0, 1] <= width)
    edge = 0
    for k in range(sizes[chain]):
        x = chains[chain, k, 0]
        while chains[opposite, edge + 1, 0] < x:
            edge += 1
        if _side(chains, opposite, edge, x, width - chains[chain, k, 1]) < 0:
            return False
    return True


@compiled
def _side(chains: Floats, chain: int, edge: int, x: float, y: float) -> float:
    """Positive above the line through an edge and negative below; exact for whole numbers."""
    x0, y0 = chains[chain, edge, 0], chains[chain, edge, 1]
    x1, y1 = chains[chain, edge + 1, 0], chains[chain, edge + 1, 1]
    return float((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0))
