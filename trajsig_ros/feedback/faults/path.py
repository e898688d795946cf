"""Faults of where the trial went: off path, the wrong shape, an extra part or a skipped one."""

from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.faults.advice import (
    Advice,
    length_words,
    offset_words,
    skipped,
    span_words,
)
from trajsig_ros.feedback.faults.excursions import Excursion, detours, length, strays
from trajsig_ros.feedback.faults.timing import tempo_of
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.resampling import arc_length


def path_advice(
    variant: Variant, alignment: Alignment, preprocessing: Preprocessing, slack: float, timed: bool
) -> list[Advice]:
    """`timed` says that the pairs were made by the clock, so that no part is extra or skipped."""
    tempo = tempo_of(variant, alignment)

    def named(excursion: Excursion) -> Advice:
        part = None if timed else _extra_or_skipped(variant, excursion, tempo)
        return part or _off_path_or_shape(variant, excursion, preprocessing)

    advice = [named(detour) for detour in detours(variant, alignment)]
    for stray in map(named, strays(variant, alignment, slack)):
        # A detour's fit takes up some of a wide offset, so the stray has the truer amount.
        same = [other for other in advice if stray.overlaps(other)]
        if all(other.kind == stray.kind and 0.8 * other.amount < stray.amount for other in same):
            severity = max(each.severity for each in (stray, *same))
            advice = [other for other in advice if other not in same]
            advice.append(replace(stray, severity=severity))
    return advice


def _extra_or_skipped(variant: Variant, excursion: Excursion, tempo: float) -> Advice | None:
    """These change how far there is to go and how long it takes; other excursions keep time."""
    step, tick = excursion.alignment.step, variant.duration / len(variant)
    start, end = excursion.alignment.frames.times[excursion.frames]
    travel, due = length(excursion.path), length(excursion.due_path)
    longer = (travel + step) / (due + step)
    slower = ((end - start) / tempo + tick) / (
        np.ptp(variant.mean_times[excursion.stations]) + tick
    )
    shares = variant.progress(excursion.stations)
    if longer < 0.6 or (longer < 1.15 and slower < 0.5):
        return skipped(start, end, shares, due, excursion.severity)
    loops = _longest_loop(excursion.path) > _longest_loop(excursion.due_path) + step
    if longer > 1 and ((loops and slower > 1.35) or (longer > 2 and slower > 2.7)):
        text = f"{span_words(*shares)} you made an extra movement of {length_words(travel - due)}"
        return Advice("extra", start, end, travel - due, "m", text, excursion.severity)
    return None


def _off_path_or_shape(
    variant: Variant, excursion: Excursion, preprocessing: Preprocessing
) -> Advice:
    """Off path if the point that is furthest off stays to one side, else the wrong shape."""
    alignment, names = excursion.alignment, preprocessing.points
    start, end = alignment.frames.times[excursion.frames]
    where = span_words(*variant.progress(excursion.stations))
    offsets = excursion.offsets.reshape(-1, len(names), 3) * alignment.placement.scale
    point = int((offsets**2).sum(axis=(0, 2)).argmax())
    name = names[point] if len(names) > 1 else ""
    offsets = np.ascontiguousarray(offsets[:, point])
    distances = np.linalg.norm(offsets, axis=1)
    peak = distances.max()
    # 1 if all offsets point one way, 0 if they swing evenly about the path.
    one_sided = np.linalg.norm(distances @ offsets) / (distances @ distances)
    if one_sided < 0.45 or (one_sided < 0.85 and length(offsets) > 4.5 * peak):
        whose = f"the path of {name}" if name else "your path"
        text = f"{where} {whose} had the wrong shape, by up to {length_words(peak)}"
        return Advice("shape", start, end, peak, "m", text, excursion.severity, name)
    offset = alignment.placement.rotation @ offsets[distances >= 0.9 * peak].mean(axis=0)
    who = f"{name} was" if name else "you were"
    text = f"{where} {who} {offset_words(offset, preprocessing.up)}"
    amount = float(np.linalg.norm(offset))
    return Advice("off_path", start, end, amount, "m", text, excursion.severity, name)


def _longest_loop(path: Floats) -> float:
    """About the length of the longest part of a path that comes back to where it began."""
    rows = slice(None, None, len(path) // 200 + 1)
    travel, places = arc_length(path)[rows], path[rows]
    gaps = np.linalg.norm(places[:, None] - places, axis=2)
    return float((travel[:, None] - travel - 8 * gaps).max())
