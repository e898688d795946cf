"""Finding the stretches in which a trial leaves the path.

A detour bends away from what the rest of the trial leads one to expect, even inside a wide band.
A stray lies well outside the band, however smoothly it got there.
"""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.trajectory.resampling import arc_length

MAX_EXCURSIONS = 12
# Each limit is passed by about one good trial in a hundred.
DETOUR_LIMIT = 28.0
STRAY_LIMIT = 1.8
# Bends are measured over this many stations to either side.
BEND_REACHES = (5, 8, 12, 16)


@dataclass(frozen=True)
class Excursion:
    """The pairs from `first` to `last` of an alignment, and how far off each of them is."""

    alignment: Alignment
    first: int
    last: int
    offsets: Floats
    severity: float

    @property
    def frames(self) -> Ints:
        return self.alignment.pairs[[self.first, self.last], 0]

    @property
    def stations(self) -> Ints:
        return self.alignment.pairs[[self.first, self.last], 1]

    @property
    def path(self) -> Floats:
        return self.alignment.placed[self.frames[0] : self.frames[1] + 1]

    @property
    def due_path(self) -> Floats:
        return self.alignment.expected[self.stations[0] : self.stations[1] + 1]


def detours(variant: Variant, alignment: Alignment) -> list[Excursion]:
    tolerance = variant.tolerance
    if (alignment.errors * alignment.tracked).max() <= tolerance:
        return []
    usual = max(0.5, 2 * alignment.usual(alignment.strain) / tolerance)
    strain = alignment.strain * alignment.tracked / tolerance - usual
    # With few demonstrations, the trial's own scatter has to tell how exact one can be.
    own_scatter = 2 * alignment.usual(alignment.errors) / len(variant.members)
    limit = DETOUR_LIMIT * (max(variant.spread.scatter, own_scatter) / tolerance + 0.2)
    bends = _bends(variant, alignment, max(tolerance / 3, own_scatter))[alignment.pairs[:, 1]]
    found = []
    for _ in range(MAX_EXCURSIONS):
        first, last, total = _heaviest_run(strain)
        if total <= 1:
            break
        rows = slice(first, last + 1)
        detour = Excursion(alignment, first, last, alignment.residuals[rows], 0.0)
        # Going back and forth along the path bends nothing, but is further to go.
        surplus = (length(detour.path) - length(detour.due_path)) / tolerance
        evidence = max(bends[rows].max(), 0.7 * surplus) * np.sqrt(total) / limit
        if evidence > 1 and alignment.errors[rows].max() > tolerance:
            found.append(Excursion(alignment, first, last, detour.offsets, 1.5 * np.sqrt(evidence)))
        strain[rows] = -total
    return found


def strays(variant: Variant, alignment: Alignment, slack: float) -> list[Excursion]:
    straying, offsets = straying_of(variant, alignment), alignment.offsets(variant.mean)
    limit = max(1.0, 4 * slack)
    if len(variant.members) > 1:
        limit = STRAY_LIMIT * (variant.spread.straying + 0.5)
    found: list[Excursion] = []
    while straying.max() > limit and len(found) < MAX_EXCURSIONS:
        top = int(straying.argmax())
        outside = np.flatnonzero(straying > min(0.2 * (straying[top] + limit), limit))
        runs = np.split(outside, np.flatnonzero(np.diff(outside) > 4) + 1)
        first, last = next(run for run in runs if run[-1] >= top)[[0, -1]]
        severity = np.sqrt(straying[top] / limit)
        found.append(Excursion(alignment, first, last, offsets[first : last + 1], severity))
        straying[first : last + 1] = 0
    return found


def straying_of(variant: Variant, alignment: Alignment) -> Floats:
    """Each pair's distance from the mean: in tolerances at the band's narrowest, less elsewhere."""
    distances = np.linalg.norm(alignment.offsets(variant.mean), axis=1)
    widths = variant.widths[alignment.pairs[:, 1]] / np.sqrt(variant.band.shape[1])
    return np.asarray(distances * alignment.tracked / (np.sqrt(3) * widths))


def slack_of(variant: Variant, alignment: Alignment) -> float:
    """How loosely, in tolerances, most of the trial follows a lone demonstration.

    One recording says nothing of how exact one can be. A robot is held to the tolerance; a person
    who is a little off everywhere is told only what stands out from that.
    """
    if len(variant.members) > 1:
        return 0.0
    offsets = alignment.at_stations() - variant.mean
    distances = np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1)
    return min(float(np.quantile(distances, 0.4)) / variant.tolerance, 1.5)


def length(path: Floats) -> float:
    return float(arc_length(path)[-1])


def _bends(variant: Variant, alignment: Alignment, least: float) -> Floats:
    """How sharply the trial bends away from the mean at each station, in standard deviations.

    A bend is the offset at a station less the mean of the offsets some way before and after it.
    """
    offsets = np.concatenate([alignment.at_stations()[None], variant.paths]) - variant.mean
    count, bends = len(variant.members), np.zeros(len(variant))
    for reach in {min(reach, len(variant) // 3) for reach in BEND_REACHES}:
        sags = offsets[:, reach:-reach] - (offsets[:, : -2 * reach] + offsets[:, 2 * reach :]) / 2
        squared = np.einsum("nsc,nsc->ns", sags, sags)
        variance = squared[1:].mean(axis=0) * (count + 1) / max(count - 1, 1)
        scores = np.sqrt(squared[0] / ((variance + variance.mean()) / 2 + least**2))
        bends = np.maximum(bends, np.pad(scores, reach, "edge"))
    return bends


def _heaviest_run(values: Floats) -> tuple[int, int, float]:
    """The first and last index of the run with the greatest sum, and that sum."""
    totals = np.concatenate([[0], values.cumsum()])
    end = int((totals - np.minimum.accumulate(totals)).argmax())
    start = int(totals[: end + 1].argmin())
    return start, end - 1, float(totals[end] - totals[start])
