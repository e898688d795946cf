"""Dynamic time warping and minimal variance matching (Wu and Li 2009, sections 3.3 and 4.1).

A sequence is a finite (frames, features) array. Two frames cost their squared Euclidean distance,
and the distance between sequences is the root of the least total cost (eq. 29).

`band` keeps a path within that share of the second sequence's length of the diagonal. The diagonal
runs from corner to corner, so there is a path however unequal the lengths are.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.compiled import compiled, vectorised
from trajsig_ros.errors import TrajsigError

# Finding a path takes a byte for each pair of frames in the band.
MAX_CELLS = 1 << 30
# Templates are matched this many at a time, one in each SIMD lane.
LANES = 32
# Stands for infinity, which vectorised code may not meet, and bounds the values likewise.
_FAR = 1e37
_MAX_VALUE = 1e12
_DIAGONAL, _UP, _LEFT = 0, 1, 2


class Warping(NamedTuple):
    """`path` is (steps, 2): the frames of the first and second sequence that are paired."""

    distance: float
    path: Ints


def warp(first: Floats, second: Floats, band: float = 1.0, squared: bool = True) -> Warping:
    """The best alignment of two sequences.

    With `squared=False` frames cost their plain distance and `distance` is the sum along the path,
    which one stray frame sways less.
    """
    first, second = _pair(first, second)
    radius = _radius(band, len(second))
    width = min(len(second), 2 * radius + len(second) // len(first) + 2)
    _check_size(len(first), width)
    total, path = _warp(first, second, radius, np.empty((len(first), width), np.uint8), squared)
    return Warping(math.sqrt(total) if squared else total, path)


def barycentre_alignment(
    sequences: Sequence[Floats], band: float, rounds: int, by: slice = slice(None)
) -> Floats:
    """Sequences of one length, each warped onto their mean in turn (DTW barycentre averaging).

    They are paired `by` these columns, and the others go along.
    """
    aligned = np.array(sequences)
    for _ in range(rounds):
        mean = aligned.mean(axis=0)
        for index, sequence in enumerate(sequences):
            onto, rows = warp(mean[:, by], sequence[:, by], band).path.T
            sums = np.add.reduceat(sequence[rows], onto.searchsorted(np.arange(len(mean))))
            aligned[index] = sums / np.bincount(onto)[:, None]
    return aligned


def match_occluded(query: Floats, reference: Floats) -> Warping:
    """Minimal variance matching: pair each frame of `query` with its own frame of `reference`.

    The order is kept, and frames of `reference` that the query lacks are skipped at no cost.
    """
    query, reference = _pair(query, reference)
    if len(query) > len(reference):
        raise TrajsigError(
            f"an occluded query ({len(query)} frames) cannot be longer than its reference "
            f"({len(reference)} frames)"
        )
    _check_size(len(query), len(reference) - len(query) + 1)
    total, path = _match_occluded(query, reference)
    return Warping(math.sqrt(total), path)


@dataclass(frozen=True, eq=False)
class Templates:
    """Sequences laid out for matching a query against all at once, in single precision.

    `packed` is (groups, features, frames, LANES), padded with zeros.
    """

    packed: Floats
    lengths: Ints

    def __post_init__(self) -> None:
        object.__setattr__(self, "packed", np.ascontiguousarray(self.packed, np.float32))
        object.__setattr__(self, "lengths", np.ascontiguousarray(self.lengths, np.int64))
        check_shape("template lengths", self.lengths, None)
        check_shape("templates", self.packed, -(-len(self) // LANES), None, None, LANES)
        if not len(self) or self.lengths.min() < 1 or self.lengths.max() > self.packed.shape[2]:
            raise TrajsigError("the templates' lengths do not fit their frames")

    @classmethod
    def of(cls, sequences: Sequence[Floats]) -> "Templates":
        if len(sequences) == 0:
            raise TrajsigError("there are no templates")
        features = _sequence("a template", sequences[0]).shape[1]
        lengths = np.array([len(sequence) for sequence in sequences])
        packed = np.zeros((-(-len(lengths) // LANES), features, lengths.max(), LANES), np.float32)
        for index, sequence in enumerate(sequences):
            group, lane = divmod(index, LANES)
            packed[group, :, : len(sequence), lane] = _sequence("a template", sequence, features).T
        return cls(packed, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[Floats]:
        for index, length in enumerate(self.lengths):
            yield self.packed[index // LANES, :, :length, index % LANES].T.astype(np.float64)

    def distances(self, query: Floats, band: float = 1.0) -> Floats:
        """`warp(query, template, band).distance` for each template."""
        groups, features, frames, _ = self.packed.shape
        query = _sequence("the query", query, features)
        if band < 1 and self.lengths.min() < frames:
            raise TrajsigError("a band needs templates of one length; resample them")
        flat = self.packed.reshape(groups, features, frames * LANES)
        return _distances(query.astype(np.float32), flat, self.lengths, _radius(band, frames))


def _sequence(name: str, values: Floats, features: int | None = None) -> Floats:
    values = np.ascontiguousarray(values, np.float64)
    if values.ndim != 2 or features not in (None, values.shape[1]):
        check_shape(name, values, None, features)
    if values.size == 0 or not _bounded(values):
        raise TrajsigError(f"{name} must have frames, and finite values below {_MAX_VALUE:g}")
    return values


def _pair(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    first = _sequence("the first sequence", first)
    return first, _sequence("the second sequence", second, first.shape[1])


def _radius(band: float, frames: int) -> int:
    if not band >= 0:
        raise TrajsigError(f"the band must be a share of the length, not {band}")
    return round(min(band, 1.0) * frames)


def _check_size(rows: int, width: int) -> None:
    if rows * width > MAX_CELLS:
        raise TrajsigError(
            f"aligning {rows} frames with {width} each is over the limit of {MAX_CELLS:,} pairs; "
            "resample the sequences or narrow the band"
        )


@compiled
def _bounded(values: Floats) -> bool:
    bounded = True
    for value in values.flat:
        bounded &= bool(abs(value) < _MAX_VALUE)
    return bounded


@compiled
def _window(row: int, rows: int, columns: int, radius: int) -> tuple[int, int]:
    """The columns of the band in this row, the end excluded."""
    if radius >= columns:
        return 0, columns
    start, end = row * columns // rows, -(-(row + 1) * columns // rows)
    return max(start - radius, 0), min(end + radius, columns)


@vectorised
def _row_costs(query: Floats, i: int, features: Floats, start: int, costs: Floats, n: int) -> None:
    """The costs of frame `i` against `n` columns of `features` from `start` on."""
    # With an index that cannot be negative, the compiler drops its check and vectorises.
    start, width = max(start, 0), query.shape[1]
    for k in range(n):
        costs[k] = 0
    # Four features to a pass while there are as many, since short passes cost mostly their set-up.
    for f in range(0, width - 3, 4):
        a, b, c, d = query[i, f], query[i, f + 1], query[i, f + 2], query[i, f + 3]
        for k in range(n):
            costs[k] += (
                (features[f, start + k] - a) ** 2
                + (features[f + 1, start + k] - b) ** 2
                + (features[f + 2, start + k] - c) ** 2
                + (features[f + 3, start + k] - d) ** 2
            )
    for f in range(width // 4 * 4, width):
        a = query[i, f]
        for k in range(n):
            costs[k] += (features[f, start + k] - a) ** 2


@vectorised
def _warp(
    first: Floats, second: Floats, radius: int, moves: Ints, squared: bool
) -> tuple[float, Ints]:
    rows, columns = len(first), len(second)
    features = np.empty((second.shape[1], columns))
    for j in range(columns):
        for f in range(second.shape[1]):
            features[f, j] = second[j, f]
    # Totals of the last row and this one, by turns; column j is at j + 1. Rows are indexed and not
    # sliced, since counting references to slices would take a quarter of the time for short rows.
    totals, costs = np.full((2, columns + 1), _FAR), np.empty(columns)
    totals[1, 0] = 0.0
    for i in range(rows):
        start, end = _window(i, rows, columns, radius)
        here, above, start = i & 1, ~i & 1, max(start, 0)
        _row_costs(first, i, features, start, costs, end - start)
        if not squared:
            for k in range(end - start):
                costs[k] = np.sqrt(costs[k])
        total = totals[here, start] = _FAR
        # Each total waits for the one before. Taking two columns in a step halves that chain.
        for pair in range((end - start) // 2):
            k, j = 2 * pair, start + 2 * pair
            downwards = costs[k] + min(totals[above, j], totals[above, j + 1])
            beyond = costs[k + 1] + min(downwards, min(totals[above, j + 1], totals[above, j + 2]))
            totals[here, j + 1] = min(downwards, total + costs[k])
            totals[here, j + 2] = total = min(beyond, total + (costs[k] + costs[k + 1]))
        if (end - start) % 2:
            total = min(total, min(totals[above, end - 1], totals[above, end]))
            totals[here, end] = costs[end - start - 1] + total
        # A loop of its own, because unlike the one above it vectorises.
        for k in range(end - start):
            diagonal, up = totals[above, start + k], totals[above, start + k + 1]
            vertical = _UP if up < diagonal else _DIAGONAL
            moves[i, k] = _LEFT if totals[here, start + k] < min(diagonal, up) else vertical
    path = np.empty((rows + columns - 1, 2), np.int64)
    i, j, step = rows - 1, columns - 1, len(path)
    while i >= 0 and j >= 0:
        step -= 1
        path[step, 0], path[step, 1] = i, j
        taken = moves[i, j - _window(i, rows, columns, radius)[0]]
        i -= taken != _LEFT
        j -= taken != _UP
    return totals[(rows - 1) & 1, columns], path[step:]


@vectorised
def _distances(query: Floats, packed: Floats, lengths: Ints, radius: int) -> Floats:
    result = np.empty(len(lengths))
    buffer = np.empty(packed.shape[2], np.float32)
    for group in range(len(packed)):
        members = lengths[group * LANES : (group + 1) * LANES]
        columns = 0
        for length in members:
            columns = max(columns, length)
        previous = np.full((columns + 1) * LANES, _FAR, np.float32)
        current = previous.copy()
        previous[:LANES] = 0
        for i in range(len(query)):
            start, end = _window(i, len(query), columns, radius)
            costs = buffer[: (end - start) * LANES]
            _row_costs(query, i, packed[group], start * LANES, costs, len(costs))
            above, here = previous[start * LANES :], current[start * LANES :]
            here[:LANES] = _FAR
            # Each total depends on the one LANES before it, so a whole column vectorises.
            for k in range(len(costs)):
                here[k + LANES] = costs[k] + min(here[k], min(above[k], above[k + LANES]))
            previous, current = current, previous
        for lane in range(len(members)):
            result[group * LANES + lane] = np.sqrt(previous[members[lane] * LANES + lane])
    return result


@compiled
def _match_occluded(query: Floats, reference: Floats) -> tuple[float, Ints]:
    # totals[s] is the least cost of the query so far, with at most s reference frames skipped.
    slack = len(reference) - len(query)
    totals = np.zeros(slack + 1)
    paired = np.empty((len(query), slack + 1), np.bool_)
    for i in range(len(query)):
        best = np.inf
        for skipped in range(slack + 1):
            total = totals[skipped]
            for f in range(query.shape[1]):
                total += (query[i, f] - reference[i + skipped, f]) ** 2
            paired[i, skipped] = total < best
            totals[skipped] = best = min(best, total)
    path = np.empty((len(query), 2), np.int64)
    skipped = slack
    for i in range(len(query) - 1, -1, -1):
        while not paired[i, skipped]:
            skipped -= 1
        path[i, 0], path[i, 1] = i, i + skipped
    return totals[slack], path
