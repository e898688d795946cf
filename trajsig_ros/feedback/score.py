"""One number for a trial, on the scale of the demonstrations' own spread."""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.alignment import Alignment
from trajsig_ros.feedback.variant import BAND, Variant

# A trial this many times as far out as the demonstrations typically are scores one half.
HALF_SCORE = 3.0
# Stretches of this many stations are compared for their form and their pace.
STRETCH = 6
# People do not hold a pace better than this (standard deviation of the logarithm).
PACE_SPREAD = 0.2


def score_of(variant: Variant, distance: float) -> float:
    """0.9 for a typical good trial. It falls slowly, so that bad trials are still ranked."""
    return 1 / (1 + (distance / max(variant.spread.distance, 1.0) / HALF_SCORE) ** 2)


def distance_from(variant: Variant, alignment: Alignment) -> float:
    """The RMS of three departures in standard deviations: in place, in form and in pace."""
    return float(np.sqrt(np.mean(parts(variant, alignment))))


def parts(variant, alignment):
    stations, tracked = alignment.pairs[:, 1], alignment.tracked
    place = (BAND * variant.deviation(stations, alignment.offsets(variant.mean))) ** 2 / 3
    unseen = np.concatenate([[0], (np.bincount(stations, ~tracked) > 0).cumsum()])
    seen = (unseen[STRETCH + 1 :] == unseen[: -STRETCH - 1]) + 1e-9
    form = _surprise(
        _stretches(alignment.at_stations()[None])[0],
        _stretches(variant.paths),
        variant.tolerance / 6,
    )
    least = 0.2 * variant.duration * STRETCH / len(variant)
    pace = _surprise(
        np.log(_stretches(alignment.passed[None, :, None])[0] + least),
        np.log(_stretches(variant.times[..., None]) + least),
        PACE_SPREAD,
    )
    return (
        np.average(place.mean(axis=1), weights=tracked + 1e-9),
        np.average(form, weights=seen),
        np.average(pace, weights=seen),
    )


def _stretches(values: Floats) -> Floats:
    return values[:, STRETCH:] - values[:, :-STRETCH]


def _surprise(trial: Floats, members: Floats, least: float) -> Floats:
    """Each row's mean squared standard score, with half of the variance pooled along the motion."""
    variance = members.var(axis=0) * (len(members) + 1) / max(len(members) - 1, 1)
    variance = (variance + variance.mean(axis=0)) / 2 + least**2
    return np.asarray(((trial - members.mean(axis=0)) ** 2 / variance).mean(axis=1))
