"""One number for a trial, on the scale of the demonstrations' own spread."""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.variant import BAND, Variant

# A trial this many times as far out as the demonstrations typically are scores one half.
HALF_SCORE = 3.0
# Stretches of this many stations are compared for their form and their pace.
STRETCH = 6
# People hold neither a pace nor a reach better than this (standard deviation of the logarithm).
PACE_SPREAD = 0.2
REACH_SPREAD = 0.07


def score_of(variant: Variant, distance: float) -> float:
    """0.9 for a typical good trial. It falls slowly, so that bad trials are still ranked."""
    typical = max(variant.spread.distance, 0.5 + 0.5 / len(variant.members))
    return 1 / (1 + (distance / typical / HALF_SCORE) ** 2)


def distance_from(variant: Variant, alignment: Alignment) -> float:
    """The mean of four RMS departures, in standard deviations: place, form, reach and pace.

    What was not tracked does not count.
    """
    stations, tracked = alignment.pairs[:, 1], alignment.tracked
    variance = _variance(variant.paths, variant.tolerance / BAND)
    place = alignment.offsets(variant.mean) ** 2 / variance[stations]
    seen = alignment.seen
    whole = np.convolve(seen, np.ones(STRETCH + 1), "valid") > STRETCH
    # In each of these, row 0 is the trial and the rest are the members.
    paths = np.concatenate([alignment.at_stations()[None], variant.paths])
    times = np.vstack([alignment.passed, variant.times])[..., None]
    spreads = paths[:, seen | ~seen.any()].var(axis=1).reshape(len(paths), 1, -1, 3).sum(axis=3)
    reaches = np.log(spreads + variant.tolerance**2) / 2
    paces = np.log(_stretches(times) + 0.2 * variant.duration * STRETCH / len(variant))
    squares = (
        np.average(place.mean(axis=1), weights=tracked + 1e-9),
        np.average(_squared_scores(_stretches(paths), variant.tolerance / 6), weights=whole + 1e-9),
        _squared_scores(reaches, REACH_SPREAD)[0],
        np.average(_squared_scores(paces, PACE_SPREAD), weights=whole + 1e-9),
    )
    return float(np.sqrt(squares).mean())


def _stretches(values: Floats) -> Floats:
    return values[:, STRETCH:] - values[:, :-STRETCH]


def _squared_scores(values: Floats, least: float) -> Floats:
    """The mean squared standard score of row 0 among the other rows, at each place."""
    trial, members = values[0], values[1:]
    return np.asarray(
        ((trial - members.mean(axis=0)) ** 2 / _variance(members, least)).mean(axis=1)
    )


def _variance(members: Floats, least: float) -> Floats:
    """That of a further member, with half of it pooled along the motion."""
    variance = members.var(axis=0) * (len(members) + 1) / max(len(members) - 1, 1)
    return np.asarray((variance + variance.mean(axis=0)) / 2 + least**2)
