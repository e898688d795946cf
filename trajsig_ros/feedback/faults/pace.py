"""Going too fast or too slowly. Every stretch of every length is a candidate, the whole too."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.feedback.faults.advice import Advice, paused, skipped, span_words
from trajsig_ros.feedback.faults.excursions import length
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.motion import overlap
from trajsig_ros.feedback.model.variant import Variant

# For a short stretch and for the whole motion: the least ratio of durations worth a remark, the
# spread of its logarithm that people are assumed to have, and how many spreads are too many.
LEAST_RATIO = (1.6, 1.35)
USUAL_SPREAD = (0.2, 0.12)
MAX_SPREADS = (4.8, 3.6)
# How much of the pace outside a stretch is expected inside it too.
CARRY_OVER = 0.6
# A stretch passed this many times as fast was skipped.
SKIP_RATIO = 3.7
MIN_STATIONS = 8
MAX_STRETCHES = 3


class Stretch(NamedTuple):
    """`ratio` is its duration over the reference's, and `rest` the same for the other stations.
    It is `even` if that holds all along it, and not just for one halt."""

    severity: float
    first: int
    last: int
    ratio: float
    rest: float
    even: bool


def pace_advice(
    variant: Variant, alignment: Alignment, excused: Bools, pauses: Floats, slack: float
) -> list[Advice]:
    """Leaves out the `excused` stations and the spans in `pauses`, which are told otherwise."""
    passed = alignment.passed
    steps = np.diff(passed) - 0.9 * overlap(pauses, passed[:-1], passed[1:])
    counted = ~(excused[1:] | excused[:-1])
    # How long it takes to ease in and out is mostly chance.
    counted[:2] = counted[-3:] = False
    # A good path that is longer than the mean may take somewhat longer, and a shorter one less.
    further = 0.5 * np.log(length(alignment.expected) / length(variant.mean))
    advice = []
    for _ in range(MAX_STRETCHES):
        found = list(_stretches(variant, steps, counted, slack, further))
        if not found:
            break
        worst = max(found)
        # Any part of a slow stretch is slow too, so tell the longest that is about as bad.
        for wider in found:
            around = wider.first <= worst.first + 2 and worst.last - 2 <= wider.last
            if around and np.log(wider.ratio) / np.log(max(found).ratio) > 0.9:
                worst = wider._replace(severity=worst.severity)
        advice.append(_named(variant, alignment, worst, steps * counted))
        counted[max(worst.first - 3, 0) : worst.last + 3] = False
    return advice


def _named(variant: Variant, alignment: Alignment, stretch: Stretch, steps: Floats) -> Advice:
    severity, first, last, ratio, rest, even = stretch
    shares, (start, end) = variant.progress([first, last]), alignment.passed[[first, last]]
    if ratio > 1 and not even:
        slowest = first + int(steps[first:last].argmax())
        start, end = alignment.passed[[max(slowest - 2, first), min(slowest + 3, last)]]
        seconds = min(steps[first:last].sum() * (1 - 1 / ratio), end - start)
        return paused(start, end, float(variant.progress(slowest)), seconds, severity)
    if ratio < min(rest, 1) / SKIP_RATIO and np.ptp(shares) < 0.6:
        return skipped(start, end, shares, (last - first) * alignment.step, severity)
    if ratio < 1:
        text = f"{span_words(*shares)} you were too fast, at {1 / ratio:.1f} times the speed"
        return Advice("too_fast", start, end, 1 / ratio, "ratio", text, severity)
    text = f"{span_words(*shares)} you were too slow, taking {ratio:.1f} times as long"
    return Advice("too_slow", start, end, ratio, "ratio", text, severity)


def _stretches(
    variant: Variant, steps: Floats, counted: Bools, slack: float, further: float
) -> Iterator[Stretch]:
    """The worst stretch of each length, if it is worth a remark."""
    count, stations = variant.times.shape
    members, least = np.diff(variant.times), 0.02 * variant.duration / stations
    # Row 0 is the trial. Each member is judged by the others, just as the trial is by all.
    others = (members.sum(axis=0) - members) / max(count - 1, 1)
    taken, due = (
        (np.vstack(rows) + least) * counted + 1e-12
        for rows in ([steps, members], [members.mean(axis=0), others])
    )
    local = np.log(
        np.convolve(taken[0], np.ones(3), "same") / np.convolve(due[0], np.ones(3), "same")
    )
    taken, due, (local, used) = map(_running, (taken, due, np.array([local * counted, counted])))
    widths = np.geomspace(
        min(MIN_STATIONS, stations - 1), stations - 1, int(5 * np.log(stations / 5))
    )
    own = 0.0
    for width in np.unique(widths.round().astype(int)):
        first = np.arange(0, stations - width, max(width // 16, 1))
        last = first + width
        inside, due_inside = taken[:, last] - taken[:, first], due[:, last] - due[:, first]
        ratio, sure = np.log(inside / due_inside), _sure_ratio(taken, due, first, last)
        sure[0] -= sure[0].clip(min(further, 0), max(further, 0))
        prior = 0.1 * due[:, -1:]
        rest = np.log((taken[:, -1:] - inside + prior) / (due[:, -1:] - due_inside + prior))
        odd, share = sure - CARRY_OVER * rest, due_inside[0] / due[0, -1]
        limit = np.interp(share, (0, 1), np.log(LEAST_RATIO)) * (1 + 0.35 * slack)
        if count > 1:
            limit = np.maximum(limit, _members_limit(odd[1:], share))
        else:
            # With one demonstration, the trial's own unevenness has to tell what is usual.
            own = own or 4 * np.quantile(np.abs(ratio[0] - np.median(ratio[0])), 0.4) * np.sqrt(
                width
            )
            limit = np.maximum(limit, own / np.sqrt(width))
        number = used[last] - used[first]
        even = (local[last] - local[first]) * sure[0] > 0.55 * number * sure[0] ** 2
        long = np.abs(inside - due_inside)[0] > np.clip(0.2 * variant.duration, 0.6, 2.0)
        valid = (even | long) & (odd[0] * sure[0] > 0) & (np.abs(sure[0]) > np.log(1.2))
        valid &= due_inside[0] >= np.clip(0.12 * variant.duration, 0.2, 1.2)
        valid &= number >= min(width / 2, used[-1])
        severities = np.abs(odd[0]) / limit * valid
        if severities[at := int(severities.argmax())] > 1:
            ratios = np.exp([ratio[0, at], rest[0, at]])
            yield Stretch(severities[at], first[at], last[at], ratios[0], ratios[1], even[at])


def _sure_ratio(taken: Floats, due: Floats, first: Ints, last: Ints) -> Floats:
    """The logarithm of taken over due time, as near zero as moving the ends a little makes it.

    A halt that the alignment puts a station off must not count as a change of pace.
    """
    margins = np.array([[-2], [0], [2]])
    low, high = np.maximum(first - margins, 0), np.minimum(last + margins, taken.shape[1] - 1)
    ratios = np.log((taken[:, high] - taken[:, low]) / (due[:, high] - due[:, low]))
    return np.asarray(np.clip(0.0, ratios.min(axis=1), ratios.max(axis=1)))


def _members_limit(odd: Floats, share: Floats) -> Floats:
    """The members' spread, half pooled along the motion, with two more of the usual spread."""
    squares = (odd**2).sum(axis=0)
    squares = (squares + squares.mean()) / 2 + 2 * np.interp(share, (0, 1), USUAL_SPREAD) ** 2
    return np.asarray(np.interp(share, (0, 1), MAX_SPREADS) * np.sqrt(squares / (len(odd) + 2)))


def _running(steps: Floats) -> Floats:
    return np.hstack([np.zeros((len(steps), 1)), steps.cumsum(axis=1)])
