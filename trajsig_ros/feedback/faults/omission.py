"""A part left out, with the rest carried on from where the person was.

The rest is then displaced, which warping takes for a wrong path or a wrong size.
"""

from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.faults.advice import Advice, skipped
from trajsig_ros.feedback.faults.excursions import length
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.trajectory.resampling import arc_length, resample

MIN_STATIONS = 6
# Being off by the time of a station counts as this share of the distance between stations.
TIME_WEIGHT = 0.3


def omission_advice(variant: Variant, alignment: Alignment) -> list[Advice]:
    """If the start and the end of the mean, moved together, explain the trial far better than the
    whole of it does at any size."""
    frames, pace = alignment.frames, TIME_WEIGHT * length(variant.mean) / variant.duration
    travel = arc_length(frames.path)
    turned = replace(alignment.placement, scale=1.0)(frames.path)
    trial = np.column_stack([turned, pace * frames.times])
    mean = np.column_stack([variant.mean, pace * variant.mean_times])
    count = round(travel[-1] / alignment.step) + 1
    if not 3 * MIN_STATIONS <= count <= len(variant) - MIN_STATIONS:
        return []
    error, at, missing = min(
        _best_cut(resample(travel, trial, n), mean) for n in range(count - 2, count + 3)
    )
    whole = resample(travel, trial, len(mean))
    whole, mean = whole - whole.mean(axis=0), mean - mean.mean(axis=0)
    scale = np.vdot(whole[:, :-1], mean[:, :-1]) / np.vdot(mean[:, :-1], mean[:, :-1])
    tempo = np.ptp(frames.times) / variant.duration
    others = whole - mean * np.append(np.full(mean.shape[1] - 1, scale), tempo)
    stations = np.array([at, at + missing])
    shares = variant.progress(stations)
    # Noise decides when a slow start or end counts as motion, so it is timed without them too.
    saved = np.ptp(variant.mean_times[2:-2]) - np.ptp(frames.times[2:-2])
    saves_time = max(1 - tempo, saved / variant.duration) > np.ptp(shares) / 3
    inside = MIN_STATIONS <= at < count - MIN_STATIONS
    fits = error < min(2 * variant.tolerance**2, 0.4 * others.var(axis=0).sum())
    if not (inside and saves_time and fits):
        return []
    time = np.interp(at * alignment.step, travel, frames.times)
    metres = missing * alignment.step
    return [skipped(time, time, shares, metres, 1 + np.sqrt(metres / variant.tolerance))]


def _best_cut(trial: Floats, mean: Floats) -> tuple[float, int, int]:
    """The least mean squared error with one piece cut out of `mean`, its start and its length."""
    missing = len(mean) - len(trial)
    before = _running_scatter(trial - mean[:-missing])
    after = _running_scatter((trial - mean[missing:])[::-1])[::-1]
    totals = before + after
    # A cut at either end displaces nothing, so it wins unless one inside is clearly better.
    totals[[0, -1]] *= 0.7
    return float(totals.min()) / len(trial), int(totals.argmin()), missing


def _running_scatter(offsets: Floats) -> Floats:
    """The sum of squares about their own mean, of the first 1, 2, ... rows."""
    offsets = offsets - offsets[0]
    counts = np.arange(1, len(offsets) + 1)
    return np.asarray(
        (offsets**2).sum(axis=1).cumsum() - (offsets.cumsum(axis=0) ** 2).sum(axis=1) / counts
    )
