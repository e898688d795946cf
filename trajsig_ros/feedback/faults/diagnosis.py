"""All the faults of a trial, each told once, the worst first.

A fault of one kind looks like others too: a detour takes time, and lost tracking cuts a corner. So
the kinds are looked for in order, and each leaves out what those before it explain.
"""

from dataclasses import replace

import numpy as np

from trajsig_ros.feedback.faults.advice import Advice, span_words
from trajsig_ros.feedback.faults.excursions import detours, slack_of, strays
from trajsig_ros.feedback.faults.omission import omission_advice
from trajsig_ros.feedback.faults.pace import pace_advice
from trajsig_ros.feedback.faults.path import path_advice
from trajsig_ros.feedback.faults.timing import cut_advice, jump_advice, pause_advice
from trajsig_ros.feedback.model.alignment import Alignment, Invariances, align, on_the_clock, refine
from trajsig_ros.feedback.model.motion import MIN_LOSS, Motion, extent
from trajsig_ros.feedback.model.variant import BAND, Variant
from trajsig_ros.feedback.reference import Reference

MAX_ADVICE = 4
LEAST_SIZE_RATIO = 1.15
MAX_SIZE_SPREADS = 2.1
# With less slack than this, a trial follows a lone demonstration as a robot does.
EXACT = 0.3
NOISE_MARGIN = 4.0
# The start and the end of a motion are each one of this many parts.
END_PARTS = 4


def diagnose(
    reference: Reference, variant: Variant, motion: Motion, alignment: Alignment
) -> tuple[Advice, ...]:
    preprocessing = reference.preprocessing
    variant = _for_noise(variant, motion.noise / alignment.placement.scale)
    alignment, resized = _size_advice(reference, variant, alignment)
    shifted = not (resized or reference.invariances.rotation) and _shifted_on_the_way(
        variant, alignment
    )
    if shifted or (len(variant.members) == 1 and alignment.errors.max() > variant.tolerance / 2):
        # For a robot there is no drift to allow for, and the fit would take up some of the fault.
        path_model, invariances = (
            variant.path_model,
            _sizing(reference) if resized else reference.invariances,
        )
        rigid = replace(path_model, spread=path_model.spread / 20, scatter=path_model.scatter / 3)
        if shifted:
            start = np.arange(len(variant) // END_PARTS)[:, None].repeat(2, axis=1)
            alignment = Alignment.fixed(alignment.frames, rigid, start)
        exact = refine(alignment, rigid, invariances, 1 if shifted else 3)
        alignment = exact if shifted or slack_of(variant, exact) < EXACT else alignment
    gaps = _loss_advice(variant, motion, alignment)
    gaps += jump_advice(variant, motion, alignment, preprocessing.smoothing_window)
    cuts = cut_advice(variant, alignment)

    # A tolerance that the user has set is meant.
    slack = 0.0 if shifted or reference.settings.tolerance else slack_of(variant, alignment)
    off = path_advice(variant, alignment, preprocessing, slack, timed=False)
    gaps += [cut for cut in cuts if not any(o.kind == "extra" and o.overlaps(cut) for o in off)]
    shorter = (off or resized) and not gaps and not reference.invariances.size
    if shorter and (omitted := omission_advice(variant, alignment)):
        return (_with_duration(omitted[0], motion, alignment),)
    if off and not gaps and (timed := on_the_clock(alignment, variant.mean_times)):
        alignment, off = timed, path_advice(variant, timed, preprocessing, slack, timed=True)
    off = [each for each in off if not any(each.overlaps(gap) for gap in gaps)]

    pauses = pause_advice(variant, motion, alignment)
    excused = ~alignment.seen
    for each in (*gaps, *(each for each in off if each.severity > 1.5)):
        first, last = np.searchsorted(alignment.passed, [each.start - 1e-6, each.end + 1e-6])
        excused[max(first - 3, 0) : last + 3] = True
    spans = np.reshape([(pause.start, pause.end) for pause in pauses], (-1, 2))
    paces = pace_advice(variant, alignment, excused, spans, slack)
    paces = [each for each in paces if each.kind != "pause" or not any(map(each.overlaps, pauses))]

    advice = sorted([*resized, *gaps, *off, *pauses, *paces], key=lambda each: -each.severity)
    # A flaky tracker must not crowd out all else.
    surplus = [each for each in advice if each.kind == "tracking_lost"][MAX_ADVICE // 2 :]
    advice = [each for each in advice if each not in surplus][:MAX_ADVICE]
    return tuple(_with_duration(each, motion, alignment) for each in advice)


def _shifted_on_the_way(variant: Variant, alignment: Alignment) -> bool:
    """Whether the trial starts and ends exactly as a lone demonstration, but at two offsets.

    A fit would settle between the two, and take the trial for one that is loose everywhere.
    """
    count, path = len(variant) // END_PARTS, alignment.frames.path
    # A late start on a straight stretch has two offsets too, but a shorter path.
    if len(variant.members) > 1 or len(path) < 0.95 * len(variant):
        return False
    ends = np.array([path[rows] - variant.mean[rows] for rows in (np.s_[:count], np.s_[-count:])])
    offsets = np.median(ends, axis=1, keepdims=True)
    looseness = np.quantile(np.linalg.norm(ends - offsets, axis=2), 0.8) / variant.tolerance
    return bool(
        looseness < EXACT and np.linalg.norm(offsets[1] - offsets[0]) > 2 * variant.tolerance
    )


def _for_noise(variant: Variant, noise: float) -> Variant:
    """A sensor that is noisier than that of the demonstrations is not the person's fault."""
    tolerance = NOISE_MARGIN * noise
    if tolerance <= variant.tolerance:
        return variant
    wider = (tolerance**2 - variant.tolerance**2) / BAND**2 * np.eye(3)
    return replace(variant, tolerance=tolerance, band=variant.band + wider)


def _loss_advice(variant: Variant, motion: Motion, alignment: Alignment) -> list[Advice]:
    advice, times = [], alignment.frames.times
    for start, end in motion.lost:
        if end < times[0] - MIN_LOSS or start > times[-1] + MIN_LOSS:
            continue
        frames = np.searchsorted(times, [start, end]).clip(0, len(times) - 1)
        stations = alignment.pairs[np.isin(alignment.pairs[:, 0], frames), 1][[0, -1]]
        where = span_words(*variant.progress(stations))
        text = f"{where} tracking was lost for {end - start:.1f} s; that part is not judged"
        severity = 1.5 + 20 * min((end - start) / variant.duration, 1.0)
        advice.append(Advice("tracking_lost", start, end, end - start, "s", text, severity))
    return advice


def _size_advice(
    reference: Reference, variant: Variant, alignment: Alignment
) -> tuple[Alignment, list[Advice]]:
    """If another size explains the trial better, the rest is judged at that size."""
    least = np.log(LEAST_SIZE_RATIO)
    ratios = extent(alignment.placed) / variant.size, len(alignment.frames) / len(variant)
    near = np.abs(np.log(ratios)).max() < least / 2
    if reference.invariances.size or near or alignment.tracked.mean() < 0.5:
        return alignment, []
    # A part of a straight motion looks like a small one, but does not come to rest.
    on_path = alignment.errors[~alignment.cut_off].max(initial=0) < variant.tolerance
    if any(alignment.frames.cut) and ratios[1] < 1 and on_path:
        return alignment, []
    sized = align(alignment.frames, variant.path_model, _sizing(reference), alignment.pairs)
    scale, scatter = sized.placement.scale, variant.path_model.scatter
    error = abs(np.log(scale))
    if error < least or sized.misfit(scatter) > alignment.misfit(scatter):
        return alignment, []
    least += 0.06 * slack_of(variant, sized)
    severity = error / max(least, MAX_SIZE_SPREADS * (variant.size_spread + 0.04))
    # Even a size that the demonstrations allow is the cause, if only it brings the trial in line.
    if not _worst_excursion(variant, sized):
        severity = max(severity, _worst_excursion(variant, alignment))
    if severity <= 1:
        return alignment, []
    word, (start, end) = "large" if scale > 1 else "small", alignment.frames.times[[0, -1]]
    text = f"The motion was {abs(scale - 1):.0%} too {word}"
    return sized, [Advice(f"too_{word}", start, end, scale, "ratio", text, 1.5 * severity)]


def _sizing(reference: Reference) -> Invariances:
    return replace(reference.invariances, position=True, size=True, apart=True)


def _worst_excursion(variant: Variant, alignment: Alignment) -> float:
    found = detours(variant, alignment) + strays(variant, alignment, slack_of(variant, alignment))
    return max((each.severity for each in found), default=0.0)


def _with_duration(advice: Advice, motion: Motion, alignment: Alignment) -> Advice:
    """A skipped part takes no time, so its span is the moments around it."""
    if advice.kind != "skipped":
        return advice
    (begin, finish), times = motion.samples.times[[0, -1]], alignment.frames.times
    margin = min(0.05 * float(np.ptp(times)), 0.25)
    start, end = advice.start - margin, advice.end + margin
    return replace(
        advice, start=start if start > times[0] else begin, end=end if end < times[-1] else finish
    )
