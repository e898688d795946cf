"""Names for faults of when the trial got there: its pace, its halts, and parts left out."""

from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.feedback.faults.advice import Advice, length_words, skipped, span_words
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.geometry import middle, norms
from trajsig_ros.feedback.model.measures import (
    leaps_of,
    paces_of,
    pauses_of,
    slowness_of,
    tempo_of,
    windows,
)
from trajsig_ros.feedback.model.motion import MIN_LOSS
from trajsig_ros.feedback.model.placement import IN_PLACE
from trajsig_ros.feedback.model.variant import Evidence
from trajsig_ros.trajectory.resampling import arc_length, interpolate, resample

# A stretch passed this many times as fast was skipped.
SKIP_RATIO = 3.5


def loss_advice(alignment: Alignment) -> list[Advice]:
    advice, times, course = [], alignment.frames.times, alignment.course
    for start, end in alignment.motion.lost:
        if end > times[0] - MIN_LOSS and start < times[-1] + MIN_LOSS:
            where = span_words(*course.progress(_stations_at(alignment, start, end)))
            text = f"{where} tracking was lost for {end - start:.1f} s; that part is not judged"
            severity = 1.5 + 20 * min((end - start) / course.duration, 1.0)
            advice.append(Advice("tracking_lost", start, end, end - start, "s", text, severity))
    return advice


def gap_advice(evidence: Evidence, tolerance: float) -> list[Advice]:
    """Jumps ahead, and a recording that starts or ends in full motion."""
    alignment, course, advice = evidence.alignment, evidence.alignment.course, []
    for span, metres in zip(*leaps_of(alignment), strict=True):
        if metres > tolerance * evidence.reaches["leap"].item():
            shares = course.progress(np.interp(span, alignment.frames.times, alignment.stations))
            advice.append(skipped(span[0], span[1], shares, metres, metres / tolerance))
    moved = alignment.placement is not IN_PLACE
    loose = course.drift > tolerance / 2 and not course.closed
    severities = evidence.severities["ends"][0, 0]
    elsewhere = evidence.severities["place"][[0, -1], : course.space.leading].max(axis=1) > 1
    for end in np.flatnonzero(alignment.cut & (severities * (1 + elsewhere) > 1)):
        time = alignment.frames.times[-end]
        ends = _stations_at(alignment, time, time)
        travel = np.ptp(course.travel[ends])
        each = skipped(time, time, course.progress(ends), travel, 1.5 + np.sqrt(travel / tolerance))
        if travel > 2 * tolerance:
            advice.append(each)
        elif severities[end] > 1 and (course.novelty > 1 or (moved and loose)):
            # Where starts and goals differ, how much is missing cannot be told.
            text = f"You {('began', 'broke off')[end]} in full motion"
            advice.append(replace(each, text=text, severity=severities[end]))
    return advice


def omission_advice(alignment: Alignment, tolerance: float) -> list[Advice]:
    """A part left out with the rest carried on from where one was, which warping takes for a wrong
    path or size: the course's start and end, moved together, explain the trial far better."""
    course, frames, lead = alignment.course, alignment.frames, alignment.course.space.lead
    turned = replace(alignment.placement, scale=1.0)(frames.path, course.space)[:, lead].copy()
    travel, step = arc_length(turned), course.travel[-1] / (len(course) - 1)
    count, pace = round(travel[-1] / (step + 1e-12)) + 1, 0.3 * course.travel[-1] / course.duration
    if not 18 <= count <= min(len(course) - 6, 0.92 * len(course)):
        return []
    trial = np.column_stack([turned, pace * frames.times])
    mean = np.column_stack([course.path[:, lead], pace * course.times])
    mean, whole = resample(course.travel, mean, len(course)), resample(travel, trial, len(course))
    cuts = [_best_cut(resample(travel, trial, n), mean) for n in range(count - 2, count + 3)]
    error, at, missing = min(cuts)
    shares = mean[[at, at + missing], -1] / mean[-1, -1]
    whole, mean = whole - whole.mean(axis=0), mean - mean.mean(axis=0)
    scales = np.full(
        mean.shape[1], np.vdot(whole[:, :-1], mean[:, :-1]) / (mean[:, :-1] ** 2).sum()
    )
    scales[-1] = np.ptp(frames.times) / course.duration
    # The time between places near the ends, which easing in and out does not blur.
    inner = np.array([1, -1]) * course.travel[-1] / 20
    taken = np.ptp(np.interp(np.array([0, travel[-1]]) + inner, travel, frames.times))
    due = np.ptp(np.interp(course.travel[[0, -1]] + inner, course.travel, course.times))
    saved = 1 - taken / (due + 1e-9)
    fits = error < min(2 * tolerance**2, 0.4 * (whole - mean * scales).var(axis=0).sum())
    if not (fits and 6 <= at < count - 6 and saved > np.ptp(shares) / 3):
        return []
    time, metres = np.interp(at * step, travel, frames.times), missing * step
    return [skipped(time, time, shares, metres, 1 + np.sqrt(metres / tolerance))]


def jerk_advice(evidence: Evidence) -> list[Advice]:
    """Stop and go, and then tremor."""
    alignment, advice = evidence.alignment, []
    course, stops, (metres, start, end) = (
        alignment.course,
        alignment.motion.stops,
        alignment.motion.tremor,
    )
    if (severity := evidence.worst("stops")) > 1:
        text = f"The motion was jerky: you all but stopped {len(stops)} times"
        span = alignment.frames.times[[0, -1]] if len(stops) > 5 else stops[[0, -1]]
        advice.append(Advice("jerky", span[0], span[1], len(stops), "stops", text, 1.5 * severity))
    if (severity := evidence.worst("tremor")) > 1:
        where = span_words(*course.progress(_stations_at(alignment, start, end)))
        much = f" by about {length_words(1.5 * metres)}" if course.space.points else ""
        text = f"{where} you trembled{much}"
        advice.append(Advice("jerky", start, end, 1.5 * metres, "m", text, severity))
    return advice


def pause_advice(evidence: Evidence) -> list[Advice]:
    alignment, course, advice = evidence.alignment, evidence.alignment.course, []
    if evidence.worst("halt") <= 1:
        return []
    for (start, end), excess in zip(alignment.motion.halts, pauses_of(alignment), strict=True):
        at = _stations_at(alignment, start, end).sum() // 2
        if (severity := excess / evidence.reaches["halt"][0, at, 0]) > 1:
            where = span_words(*course.progress(np.array([at, at])))
            text = f"{where} you paused for {end - start:.1f} s"
            pause = Advice("pause", start, end, end - start, "s", text, 1.5 * severity)
            advice.append(_awaited(alignment, pause, excess) or pause)
    return advice


def _awaited(alignment: Alignment, pause: Advice, excess: float) -> Advice | None:
    """A pause that a channel ends was a wait for that channel."""
    motion, space = alignment.motion, alignment.course.space
    if (column := motion.channel_setting_off(pause.end)) is None:
        return None
    rows = interpolate(motion.times, motion.places, pause.end + np.array([-MIN_LOSS, 1.0]))
    name, (before, after) = space.channels[column], space.values(rows)[:, column].round(3) + 0.0
    text = f"The {name} went from {before:.2g} to {after:.2g} too late, by {excess:.1f} s"
    return replace(pause, kind="channel", amount=excess, text=text, point=name)


def pace_advice(evidence: Evidence, faults: list[Advice], pauses: list[Advice]) -> list[Advice]:
    """The worst stretch, or the whole; judged outside these `faults` and without the `pauses`."""
    alignment, course = evidence.alignment, evidence.alignment.course
    if not (faults or pauses or max(evidence.worst("pace"), evidence.worst("tempo")) > 1):
        return []
    judged = alignment.seen.copy()
    for each in faults:
        first, last = _stations_at(alignment, each.start, each.end)
        judged[max(first - 3, 0) : last + 4] = False
    spans = np.reshape([(each.start, each.end) for each in pauses], (-1, 2))
    slowness, weights, tempo = slowness_of(alignment, judged, spans)
    paces = paces_of(slowness, weights, tempo)
    local, whole = (np.abs(paces[name] / evidence.reaches[name]) for name in ("pace", "tempo"))
    if (severity := max(local.max(), whole.item())) <= 1:
        return []
    first, last, ratio = 0, len(course) - 1, np.exp(tempo)
    if severity > 1.2 * whole.item() or whole.item() <= 1:
        # The stretch around the worst window in which the pace is at least half as far off.
        width, at, _ = np.unravel_index(local.argmax(), local.shape)
        first, last = (each[width, at] for each in windows(len(course)))
        level = np.sign(paces["pace"][width, at, 0]) * abs(middle(slowness[first:last]))
        gains = np.cumsum([0, *((slowness - level / 2) * np.sign(level) * weights)])
        low, high = int(at - gains[at::-1].argmin()), int(at + gains[at:].argmax())
        first, last = (low, high) if high - low > 3 else (first, last)
        ratio = np.exp(np.average(slowness[first:last], weights=weights[first:last] + 1e-9))
        timed = tempo_of(alignment, slice(first, last + 1))
        ratio = timed if 0 < np.log(timed) / np.log(ratio) < 2 else ratio
    shares, (start, end) = course.progress(np.array([first, last])), alignment.passed[[first, last]]
    if ratio * SKIP_RATIO < np.sqrt(min(tempo_of(alignment), 1)) and np.ptp(shares) < 0.6:
        return [skipped(start, end, shares, np.ptp(course.travel[[first, last]]), severity)]
    if ratio < 1:
        text = f"{span_words(*shares)} you were too fast, at {1 / ratio:.1f} times the speed"
        return [Advice("too_fast", start, end, 1 / ratio, "ratio", text, severity)]
    text = f"{span_words(*shares)} you were too slow, taking {ratio:.1f} times as long"
    return [Advice("too_slow", start, end, ratio, "ratio", text, severity)]


def _stations_at(alignment: Alignment, start: float, end: float) -> Ints:
    """The first and the last station that are paired with the frames of a span."""
    (frame, station), times = alignment.pairs.T, alignment.frames.times
    first, last = np.minimum(np.searchsorted(times, [start, end]), len(times) - 1)
    return np.asarray(station[np.searchsorted(frame, [first, last + 1]) - np.array([0, 1])])


def _best_cut(trial: Floats, mean: Floats) -> tuple[float, int, int]:
    """The least mean squared error with one piece cut out of `mean`, its start and its length."""
    missing = len(mean) - len(trial)
    totals = _running_scatter(trial - mean[:-missing])
    totals += _running_scatter((trial - mean[missing:])[::-1])[::-1]
    # A cut at either end displaces nothing, so it wins unless one inside is clearly better.
    totals[[0, -1]] *= 0.7
    return float(totals.min()) / len(trial), int(totals.argmin()), missing


def _running_scatter(offsets: Floats) -> Floats:
    """The sum of squares about their own mean, of the first 1, 2, ... rows."""
    offsets, counts = offsets - offsets[0], np.arange(1, len(offsets) + 1)
    return np.asarray((norms(offsets) ** 2).cumsum() - norms(offsets.cumsum(axis=0)) ** 2 / counts)
