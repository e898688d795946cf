"""Names for the stretches in which the path, an orientation or a channel is too far out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trajsig_ros.arrays import Bools, Floats
from trajsig_ros.feedback.faults.advice import (
    Advice,
    length_words,
    offset_words,
    skipped,
    span_words,
)
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.geometry import length, norms, turning
from trajsig_ros.feedback.model.measures import HALT_REACH, loops_of, tempo_of, windows
from trajsig_ros.feedback.model.variant import Evidence
from trajsig_ros.trajectory.directions import axis_vector
from trajsig_ros.trajectory.preprocessing import Preprocessing

MAX_STRETCHES = 6
# A fault is named by what happens in it and within so many frames of it.
MARGIN = 15
# A way that turns by so many radians more than the course, in the time that is due, swings about.
SWINGS = 2 * np.pi


class Stretch(NamedTuple):
    """From the `first` to the `last` station, and the frames there. `offsets` are those of the
    worst `part` in these frames. For a bend, they are from the line between their ends."""

    first: int
    last: int
    frames: slice
    part: int
    offsets: Floats
    severity: float


def path_advice(evidence: Evidence, preprocessing: Preprocessing) -> list[Advice]:
    alignment, space, advice = evidence.alignment, evidence.alignment.course.space, []
    loops = _loops(evidence)
    for each in _stretches(evidence, slice(space.leading)):
        start, end, _ = _span(alignment, each)
        if inside := [k for k, loop in enumerate(loops) if loop.start <= end and start <= loop.end]:
            loop = loops[inside[0]]
            loops[inside[0]] = replace(loop, severity=max(loop.severity, each.severity))
            continue
        named = _skipped(alignment, each)
        missed = _goal(evidence, each, preprocessing)
        if missed and not (named and _ends_on_the_path(missed, alignment)):
            advice.append(missed)
        elif named:
            advice.append(named)
        elif space.points:
            advice.append(_of_point(evidence, each, preprocessing))
        else:
            advice.append(_of_channel(alignment, each))
    for part in np.flatnonzero(_outside(evidence)[space.leading :]) + space.leading:
        for each in _stretches(evidence, slice(part, part + 1)):
            if space.parts[part][0] == "channel":
                advice.append(_of_channel(alignment, each))
            else:
                advice.append(_of_orientation(alignment, each, preprocessing))
    return advice + loops


def _loops(evidence: Evidence) -> list[Advice]:
    """The trial came back to where it had been, and went on from there."""
    if evidence.worst("loop") <= 1:
        return []
    alignment, course, advice = evidence.alignment, evidence.alignment.course, []
    gains, ends = loops_of(alignment)
    severities = gains * evidence.worst("loop") / gains.max()
    while (severity := severities.max()) > 1:
        first, last = (first := severities.argmax()), ends[first]
        start, end = alignment.frames.times[[first, last]]
        added = length(alignment.placed[first : last + 1, course.space.lead])
        where = span_words(*course.progress(alignment.stations[[first, last]]))
        much = f" of {length_words(added)}" if course.space.points else ""
        text = f"{where} you made an extra movement{much}"
        turns, slower = _beyond(alignment, first, last)
        if turns < SWINGS * max(slower, 1) ** 2:
            advice.append(Advice("extra", start, end, added, "m", text, severity))
        severities[: last + 1] *= ends[: last + 1] < first
    return advice


def _ends_on_the_path(missed: Advice, alignment: Alignment) -> bool:
    ways = (alignment.course.path - alignment.path[-1])[:, alignment.course.space.lead]
    return bool(norms(ways).min() < 0.4 * missed.amount)


def _outside(evidence: Evidence) -> Bools:
    worst, bends = evidence.severities["place"].max(axis=0), evidence.severities["bend"]
    worst[: bends.shape[2]] = np.maximum(worst[: bends.shape[2]], bends.max(axis=(0, 1)))
    return np.asarray(worst > 1)


def _stretches(evidence: Evidence, parts: slice) -> Iterator[Stretch]:
    """The worst first: where the trial leaves the band, or bends away from the course in it."""
    alignment = evidence.alignment
    places = evidence.severities["place"][:, parts].max(axis=1)
    bends = evidence.severities["bend"][..., parts].max(axis=2, initial=0.0)
    starts, ends = (each[:-1] for each in windows(len(places)))
    for _ in range(MAX_STRETCHES):
        width, centre = np.unravel_index(bends.argmax(), bends.shape)
        bend, place = bends[width, centre], places.max()
        if max(bend, place) <= 1:
            return
        if bent := bool(bend > 1 and bend > 0.6 * place):
            low, high = _run(
                bends[width] > 0.6 * bend, int(centre), int(centre - starts[width, centre])
            )
            first, last = starts[width, low], ends[width, high]
        else:
            first, last = _run(places > min(0.3 * place, 1), int(places.argmax()), 4)
        # An offset that a bend leads to, and that lasts, is told as a whole.
        lasting = _run(places > 1, first + int(places[first : last + 1].argmax()), 4)
        if bent and lasting[1] - lasting[0] > 0 and places[[first, last]].max() > 0.7 * place > 0.7:
            (first, last), bent = lasting, False
        severity = max(bends[:, first : last + 1].max(), places[first : last + 1].max())
        yield _trimmed(alignment, parts, int(first), int(last), bent, float(severity))
        bends[(ends >= first) & (starts <= last)] = 0
        places[first : last + 1] = 0


def _run(marked: Bools, around: int, gap: int) -> tuple[int, int]:
    """The ends of the marked stations around one, across gaps of up to so many."""
    rows = np.union1d(np.flatnonzero(marked), [around])
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > gap) + 1)
    return next((int(run[0]), int(run[-1])) for run in runs if run[-1] >= around)


def _trimmed(
    alignment: Alignment, parts: slice, first: int, last: int, bent: bool, severity: float
) -> Stretch:
    begin, end, _ = _frames_at(alignment, first, last).indices(len(alignment.frames))
    offsets = alignment.frame_offsets[begin:end, parts]
    if end - begin < 3 or (last == len(alignment.course) - 1 and not bent):
        offsets = np.concatenate([offsets[:-1], alignment.offsets[last, parts][None]])
    if bent:
        # If an end is what strays, all that follows the course would seem far from that line.
        from_line = offsets - np.linspace(offsets[0], offsets[-1], len(offsets))
        if np.median(norms(from_line).sum(axis=1)) < 1.5 * np.median(norms(offsets).sum(axis=1)):
            offsets = from_line
    part = int((offsets**2).sum(axis=(0, 2)).argmax())
    distances = norms(offsets[:, part])
    far = np.flatnonzero(distances >= 0.35 * distances.max())
    low, high = max(far[0] - 1, 0), min(far[-1] + 2, len(offsets))
    if bent and distances.max() > 2 * alignment.course.step:
        offsets, begin, end = offsets[low:high], begin + low, begin + high
        first, last = alignment.stations[[begin, end - 1]].round().astype(int)
    part_offsets = offsets[:, part].copy()
    part += parts.start or 0
    return Stretch(first, last, slice(begin, end), part, part_offsets, severity)


def _frames_at(alignment: Alignment, first: int, last: int) -> slice:
    frame, station = alignment.pairs.T
    return slice(frame[station.searchsorted(first)], frame[station.searchsorted(last + 1) - 1] + 1)


def _span(alignment: Alignment, stretch: Stretch) -> tuple[float, float, str]:
    start, end = alignment.frames.times[stretch.frames][[0, -1]]
    shares = alignment.course.progress(np.array([stretch.first, stretch.last]))
    return start, end, span_words(*shares)


def _beyond(alignment: Alignment, first: int, last: int) -> tuple[float, float]:
    """Around these frames: how many radians more than the course the trial turns, and how many
    times as long it takes as its tempo makes one expect."""
    course, frames = alignment.course, slice(max(first - MARGIN, 0), last + MARGIN + 1)
    ends = alignment.stations[frames][[0, -1]]
    turns = turning(alignment.placed[frames, course.space.lead], course.step)[-1]
    turns -= np.ptp(np.interp(ends, np.arange(len(course)), course.turns))
    due = np.ptp(course.progress(ends)) * course.duration * tempo_of(alignment)
    return float(turns), float(np.ptp(alignment.frames.times[frames]) / (due + 1e-9))


def _skipped(alignment: Alignment, stretch: Stretch) -> Advice | None:
    """It saves way, or much time."""
    course, (start, end, _) = alignment.course, _span(alignment, stretch)
    stations = np.array([stretch.first, stretch.last])
    lead, step, tick = course.space.lead, course.step, course.duration / len(course)
    due = float(np.ptp(course.travel[stations]))
    longer = (length(alignment.placed[stretch.frames, lead]) + step) / (due + step)
    slower = ((end - start) / tempo_of(alignment) + tick) / (np.ptp(course.times[stations]) + tick)
    if due < 6 * step or not (longer < 0.6 or (longer < 1.15 and slower < 0.5)):
        return None
    # To turn round before the farthest place is a short range, which leaves nothing out.
    ends = course.path[np.clip(stations + np.array([-3, 3]), 0, len(course) - 1), lead]
    inside = stretch.first > 2 and stretch.last < len(course) - 3
    if inside and norms(ends[1] - ends[0]) < 0.5 * due:
        return None
    return skipped(start, end, course.progress(stations), due, stretch.severity)


def _goal(evidence: Evidence, stretch: Stretch, preprocessing: Preprocessing) -> Advice | None:
    """The goal is missed if the offset grows towards the end, and has not long been that large."""
    alignment, points = evidence.alignment, evidence.alignment.course.space.points
    severities = evidence.severities["place"][:, : len(points)]
    if stretch.last < len(severities) - 1 or severities[-1].max(initial=0.0) <= 1:
        return None
    part = int(severities[-1].argmax())
    misses = norms(alignment.offsets[:, part])
    held = (misses > 0.8 * misses[-1]) & (severities[:, part] > 1)
    if misses[-1] < 0.5 * misses[stretch.first :].max() or held.mean() > 0.35:
        return None
    placement, name = alignment.placement, points[part] if len(points) > 1 else ""
    miss = placement.rotation @ alignment.offsets[-1, part] * placement.scale
    text = f"{name or 'You'} missed the goal, ending {offset_words(miss, preprocessing)}"
    start, end, _ = _span(alignment, stretch)
    # The last stretch takes long for its length, and all of it leads to the miss.
    start = min(start, alignment.passed[-len(misses) // 10])
    return Advice("goal_missed", start, end, float(norms(miss)), "m", text, stretch.severity, name)


def _of_point(evidence: Evidence, stretch: Stretch, preprocessing: Preprocessing) -> Advice:
    """It is off the path if it stays to one side, and has the wrong shape if it swings."""
    alignment = evidence.alignment
    names, placement = alignment.course.space.points, alignment.placement
    (start, end, where), severity = _span(alignment, stretch), stretch.severity
    name = names[stretch.part] if len(names) > 1 else ""
    offsets = stretch.offsets * placement.scale @ placement.rotation.T
    distances = norms(offsets)
    peak = distances.max()
    first, stop = stretch.frames.start, stretch.frames.stop
    around = alignment.frame_offsets[max(first - MARGIN // 2, 0) : stop + MARGIN // 2, stretch.part]
    # Out to one side and back is two strokes.
    strokes = length(around) * placement.scale / (peak + 1e-12)
    if strokes * _beyond(alignment, first, stop - 1)[0] > 3 * SWINGS:
        whose = f"the path of {name}" if name else "your path"
        text = f"{where} {whose} had the wrong shape, by up to {length_words(peak)}"
        return Advice("shape", start, end, peak, "m", text, severity, name)
    offset = offsets[distances >= 0.9 * peak].mean(axis=0)
    text = f"{where} {f'{name} was' if name else 'you were'} {offset_words(offset, preprocessing)}"
    return Advice("off_path", start, end, float(norms(offset)), "m", text, severity, name)


def _of_orientation(alignment: Alignment, stretch: Stretch, preprocessing: Preprocessing) -> Advice:
    course, (start, end, where) = alignment.course, _span(alignment, stretch)
    turns = alignment.offsets[stretch.first : stretch.last + 1, stretch.part]
    worst = stretch.first + int(norms(turns).argmax())
    turn = alignment.offsets[worst, stretch.part]
    due = course.space.offsets(course.path[worst][None], course.path[:1])[0, stretch.part]
    angle, axis = float(norms(turn)), alignment.placement.rotation @ turn
    level = preprocessing.up_is_known and abs(axis @ axis_vector(preprocessing.up)) < 0.7 * angle
    name = course.space.parts[stretch.part][1] if len(course.space.points) > 1 else ""
    verb, degrees = f"{'tilt' if level else 'turn'} {name}".strip(), f"{np.degrees(angle):.0f}°"
    if norms(due) > 0.5 * angle and abs(turn @ due) > 0.8 * angle * norms(due):
        text = f"{where}, {verb} {degrees} {'less' if turn @ due > 0 else 'further'}"
    else:
        main = int(np.abs(axis).argmax())
        text = f"{where}, {verb} {degrees} about {'+-'[int(axis[main] > 0)]}{'xyz'[main]}"
    return Advice("orientation", start, end, angle, "rad", text, stretch.severity, name)


def _of_channel(alignment: Alignment, stretch: Stretch) -> Advice:
    """It is early or late if the course makes the same change at another time."""
    course, (start, end, where) = alignment.course, _span(alignment, stretch)
    name = course.space.parts[stretch.part][1]
    column = course.space.channels.index(name)
    got, due = (course.space.values(path)[:, column] for path in (alignment.path, course.path))
    worst = stretch.first + int(np.abs(got - due)[stretch.first : stretch.last + 1].argmax())
    gap, level = got[worst] - due[worst], (got[worst] + due[worst]) / 2
    stations, who = np.nonzero(np.diff(np.column_stack([got, due]) > level, axis=0))
    after = int(np.searchsorted(stations, worst))
    if 0 < after < len(who) and who[after - 1] != who[after] and abs(gap) > 0.4 * np.ptp(due):
        around = stations[after - 1 : after + 1]
        start, end = (alignment.passed[around] + alignment.passed[around + 1]) / 2
        # Whichever changed later has the stretch between the two changes in full.
        early = who[after] == 1
        lag = np.ptp(course.times[around] + course.times[around + 1]) / 2 if early else end - start
        near = np.clip(around[int(early)] + np.array([-HALT_REACH, HALT_REACH]), 0, len(due) - 1)
        change = "from {:.2g} to {:.2g}".format(*due[near].round(3) + 0.0)
        text = f"The {name} went {change} too {'early' if early else 'late'}, by {lag:.1f} s"
        return Advice("channel", start, end, lag, "s", text, stretch.severity, name)
    text = f"{where} {name} was {got[worst]:.3g} where {due[worst]:.3g} is expected"
    return Advice("channel", start, end, abs(gap), "", text, stretch.severity, name)
