"""Faults of when the trial got there: pauses, and parts that it jumped over or never reached."""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.faults.advice import Advice, paused, skipped
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.motion import Motion, side_by_side
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.trajectory.resampling import interpolate

# A pause outlasts the longest halt of a demonstration within so many stations, times a factor,
# by this long (s). For a short motion it is less.
PAUSE_STATIONS = 8
PAUSE_FACTOR = 1.5
PAUSE_SECONDS = 0.4


def tempo_of(variant: Variant, alignment: Alignment, stations: slice = slice(None)) -> float:
    """How many times as long as the reference the trial takes over most of these stations."""
    taken, due = alignment.passed[stations], variant.mean_times[stations]
    return float(np.median((taken[3:] - taken[:-3] + 1e-9) / (due[3:] - due[:-3] + 1e-9)))


def stops_of(motion: Motion, alignment: Alignment) -> tuple[Floats, Floats]:
    """The halts within a motion: their spans, and rows of station and seconds."""
    times = alignment.frames.times
    spans = motion.stops(times[0], times[-1])
    stations = np.interp(spans.mean(axis=1), times, alignment.stations)
    return spans, np.column_stack([stations, np.diff(spans)[:, 0]])


def pause_advice(variant: Variant, motion: Motion, alignment: Alignment) -> list[Advice]:
    advice = []
    least = np.clip(0.1 * variant.duration, 0.25, PAUSE_SECONDS)
    crossing = np.diff(variant.mean_times) * min(2 * motion.still_radius / alignment.step, 3)
    for (start, end), (station, seconds) in zip(*stops_of(motion, alignment), strict=True):
        # Easing in and out is no pause.
        if not 2 <= (at := round(station)) < len(variant) - 3:
            continue
        near = np.abs(variant.stops[:, 0] - station) <= PAUSE_STATIONS
        usual = variant.stops[near, 1].max(initial=crossing[at - 2 : at + 3].max())
        # Where all is slow, so are the halts.
        usual *= max(tempo_of(variant, alignment, slice(max(at - 10, 0), at + 11)), 1.0)
        limit = least + PAUSE_FACTOR * usual
        if seconds > limit:
            share = float(variant.progress(station))
            advice.append(paused(start, end, share, seconds, 1.5 * seconds / limit))
    return advice


def jump_advice(
    variant: Variant, motion: Motion, alignment: Alignment, smoothing: float
) -> list[Advice]:
    """Jumps ahead along the path, which leave a part out even where the path is straight."""
    advice = []
    if len(motion.jumps) == 0:
        return []
    spans = motion.jumps + np.array([-smoothing, smoothing]) / 2
    times, values = motion.samples.times, side_by_side(motion.samples.positions)
    leaps = interpolate(times, values, spans[:, 1].copy()) - interpolate(
        times, values, spans[:, 0].copy()
    )
    for number, span in enumerate(spans):
        leap = np.linalg.norm(leaps[number])
        # A jump and a jump back are an offset.
        if (
            np.linalg.norm(leaps[max(number - 1, 0) : number + 2] + leaps[number], axis=1).min()
            < leap / 2
        ):
            continue
        stations = np.interp(span, alignment.frames.times, alignment.stations)
        shares, travel = variant.progress(stations), np.ptp(stations) * alignment.step
        saves_time = np.ptp(shares) * variant.duration > 1.5 * np.ptp(span)
        if saves_time and travel > max(
            0.7 * leap / alignment.placement.scale, 2 * variant.tolerance
        ):
            advice.append(skipped(span[0], span[1], shares, travel, travel / variant.tolerance))
    return advice


def cut_advice(variant: Variant, alignment: Alignment) -> list[Advice]:
    """A recording that starts or ends in full motion, where the demonstrations are at rest."""
    advice = []
    frames, stations = alignment.pairs.T
    for end, cut in zip((0, frames[-1]), alignment.frames.cut, strict=True):
        missed, time = stations[frames == end][[0, -1]], alignment.frames.times[end]
        travel = np.ptp(missed) * alignment.step
        if cut and travel > 2 * variant.tolerance:
            severity = 1 + np.sqrt(travel / variant.tolerance)
            advice.append(skipped(time, time, variant.progress(missed), travel, severity))
        elif cut and end and len(variant.members) > 2:
            # The band may hide how much is missing. A late start may be the recorder's doing.
            text = "You broke off in full motion"
            advice.append(Advice("skipped", time, time, travel, "m", text, 1.5))
    return advice
