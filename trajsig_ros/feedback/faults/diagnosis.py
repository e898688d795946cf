"""All the faults of a trial, each told once, the worst first.

The model says which measures are too far out. A fault shows in several of them: a detour takes
time, and lost tracking cuts a corner. So a fault is left out where another explains it.
"""

from dataclasses import replace

import numpy as np

from trajsig_ros.feedback.faults import timing
from trajsig_ros.feedback.faults.advice import Advice
from trajsig_ros.feedback.faults.path import path_advice
from trajsig_ros.feedback.model.alignment import Alignment, align
from trajsig_ros.feedback.model.generalisation import is_backwards
from trajsig_ros.feedback.model.geometry import norms
from trajsig_ros.feedback.model.variant import Evidence, Variant
from trajsig_ros.trajectory.preprocessing import Preprocessing

MAX_ADVICE = 4
# The least scale that is worth a remark; the way to a goal shows a smaller one.
LEAST_SCALE, LEAST_SCALE_TO_GOAL = 1.15, 1.08
# However it is moved and sized, another task lies this share of the size away (RMS); or the
# second share, if its orientation is wrong too.
UNLIKE, UNLIKE_IF_TURNED = 0.22, 0.075
VERDICT_SEVERITY = 10.0

_PATH = ("off_path", "shape", "extra", "skipped", "goal_missed")
# The narrowest cause first. One explains the later ones that it overlaps, unless they are this
# many times as severe.
CAUSES = (
    *("extra", "skipped", "goal_missed", "shape", "jerky", "off_path", "orientation", "channel"),
    *("pause", "too_fast", "too_slow"),
)
OUTWEIGHS = 1.5


def diagnose(variant: Variant, evidence: Evidence, preprocessing: Preprocessing) -> list[Advice]:
    plain, alignment, tolerance = evidence, evidence.alignment, variant.tolerance
    gaps = timing.loss_advice(alignment)
    gaps += _outside(timing.gap_advice(evidence, tolerance), gaps)
    off, sizes = path_advice(evidence, preprocessing), []
    if (off or alignment.course.novelty > 1) and (verdict := _backwards(variant, alignment)):
        return verdict
    if (
        any(each.kind in _PATH or not variant.space.points for each in off)
        or evidence.worst("size") > 1
    ):
        omitted = not (gaps or variant.invariances.size) and timing.omission_advice(
            alignment, tolerance
        )
        if omitted:
            missed = [each for each in off if each.kind == "goal_missed"]
            return [
                _with_duration(omitted[0], alignment),
                *missed * (not variant.invariances.position),
            ]
        sized = _sized(variant, alignment)
        if verdict := _different(evidence, sized):
            return verdict
        missed = [each for each in off if each.kind == "goal_missed" and variant.has_goal]
        if not any(each.kind == "skipped" for each in gaps):
            sizes = _size_advice(variant, evidence, sized)
        if sizes:
            evidence, alignment, off = sized, sized.alignment, path_advice(sized, preprocessing)
            sizes += [
                replace(each, severity=min(each.severity, sizes[0].severity)) for each in missed
            ]
        elif missed and not gaps:
            sizes = _overshoot_advice(alignment, missed[0])
        elif not off and not gaps:
            sizes = _range_advice(evidence)
    # Swings that are wider than the tolerance are no tremor.
    wide = [each for each in off if each.kind in _PATH[:-1] and each.amount > tolerance]
    jerks = _outside(timing.jerk_advice(plain), wide)
    pauses = timing.pause_advice(evidence)
    astray = [each for each in off if each.severity > 1.3 and each.kind in _PATH]
    found = _outside([*off, *jerks], gaps) + pauses
    found += timing.pace_advice(evidence, gaps + astray, pauses)
    found = [
        each for each in found if not any(_explains(other, each, alignment) for other in found)
    ]
    # A large fault disturbs the alignment, so a slight one beside it may be its doing.
    large = [each.severity for each in found if each.kind in (*_PATH, "orientation")]
    least = min(max([1.0, *large, *(each.severity for each in sizes)]), 4.0) ** 0.3
    found = [each for each in found if each.severity >= least or each.kind not in _PATH]
    advice, counts = [], dict[str, int]()
    for each in sorted([*gaps, *sizes, *found], key=lambda each: -each.severity):
        # A flaky tracker, or all the joints of an arm, must not crowd out all else.
        counts[each.kind] = counts.get(each.kind, 0) + 1
        if counts[each.kind] <= MAX_ADVICE // 2:
            advice.append(_with_duration(each, alignment))
    return advice[:MAX_ADVICE]


def _explains(cause: Advice, effect: Advice, alignment: Alignment) -> bool:
    earlier = CAUSES.index(cause.kind) < CAUSES.index(effect.kind)
    if not (earlier and cause.overlaps(effect) and OUTWEIGHS * cause.severity > effect.severity):
        return False
    if effect.kind != "channel" or cause.kind in ("extra", "skipped"):
        return True
    # A channel is timed by the path, or by the orientation while the points stand still.
    way = np.ptp(np.interp([effect.start, effect.end], alignment.passed, alignment.travel))
    return cause.kind == "orientation" and bool(way < 3 * alignment.course.step)


def _outside(advice: list[Advice], gaps: list[Advice]) -> list[Advice]:
    return [each for each in advice if not any(map(each.overlaps, gaps))]


def _whole(
    kind: str, alignment: Alignment, amount: float, text: str, severity: float = VERDICT_SEVERITY
) -> list[Advice]:
    start, end = alignment.frames.times[[0, -1]]
    return [Advice(kind, start, end, amount, "ratio", text, severity)]


def _backwards(variant: Variant, alignment: Alignment) -> list[Advice]:
    path = alignment.frames.path[alignment.frames.tracked]
    known = alignment.motion.known
    if len(path) > 2 and is_backwards(path, variant.aligned, variant.invariances, known):
        return _whole("backwards", alignment, 1.0, "You did the motion backwards")
    return []


def _sized(variant: Variant, alignment: Alignment) -> Evidence:
    """The trial at the size and place that fit best."""
    if variant.space.points:
        free = replace(variant.invariances, position=True, size=True, apart=True)
        alignment = align(alignment.motion, alignment.frames, alignment.course, free)
    return variant.evidence(alignment)


def _different(plain: Evidence, sized: Evidence) -> list[Advice]:
    """If it is far off at its own size and at the best one, and much of it is out of the band."""
    course, space = plain.alignment.course, plain.alignment.course.space
    ways = ((each.alignment.path - course.path)[:, space.lead] for each in (plain, sized))
    apart = min(float(np.sqrt((norms(each) ** 2).mean())) for each in ways) / course.size
    outside = plain.severities["place"] > 1
    astray = outside[:, : space.leading].any(axis=1).mean() > 0.4
    turned = outside[:, len(space.points) :][:, : len(space.turning)].any(axis=1).mean() > 0.4
    if (astray and apart > UNLIKE) or (
        turned and apart > max(UNLIKE_IF_TURNED, 2 * course.drift / course.size)
    ):
        return _whole("different_task", plain.alignment, apart, "This is not the demonstrated task")
    return []


def _size_advice(variant: Variant, plain: Evidence, sized: Evidence) -> list[Advice]:
    """If another size explains the trial better; the rest is then judged at that size."""
    scale = sized.alignment.placement.scale
    least = LEAST_SCALE_TO_GOAL if variant.has_goal else LEAST_SCALE
    if variant.invariances.size or abs(np.log(scale)) < np.log(least):
        return []
    if sized.alignment.misfit > plain.alignment.misfit or plain.alignment.seen.mean() < 0.5:
        return []
    severity, leading = plain.worst("size"), variant.space.leading
    # Even a size that the demonstrations allow is the cause, if only it brings the trial in line.
    before, after = (
        max(each.severities["place"][:, :leading].max(), each.worst("bend"))
        for each in (plain, sized)
    )
    if after < max(1, 0.6 * before) and (variant.has_goal or severity > 0.3):
        severity = max(severity, before)
    return _scaled(plain.alignment, scale, 1.5 * severity) if severity > 1 else []


def _overshoot_advice(alignment: Alignment, missed: Advice) -> list[Advice]:
    """To end well short of the goal, or beyond it, is to make the motion too small or too large."""
    lead = alignment.course.space.lead
    got, due = ((path[-1] - path[0])[lead] for path in (alignment.path, alignment.course.path))
    excess = float((got - due) @ due / (due @ due + 1e-12))
    if abs(excess) < LEAST_SCALE_TO_GOAL - 1 or abs(excess) * norms(due) < 0.6 * missed.amount:
        return []
    return [] if alignment.course.closed else _scaled(alignment, 1 + excess, 1.1 * missed.severity)


def _scaled(
    alignment: Alignment, scale: float, severity: float, what: str = "motion"
) -> list[Advice]:
    word = "large" if scale > 1 else "small"
    text = f"The {what} was {abs(scale - 1):.0%} too {word}"
    return _whole(f"too_{word}", alignment, scale, text, severity)


def _range_advice(evidence: Evidence) -> list[Advice]:
    """One point moves too much or too little, though it stays in the band."""
    severities, points = evidence.severities["size"][0, 0], evidence.alignment.course.space.points
    part = int(np.abs(severities).argmax())
    ratio = float(np.exp(severities * evidence.reaches["size"][0, 0])[part])
    name = points[part] if len(points) > 1 else ""
    what = f"range of {name or 'the motion'}"
    (advice,) = _scaled(evidence.alignment, ratio, abs(severities[part]), what)
    return [replace(advice, point=name)] if advice.severity > 1 else []


def _with_duration(advice: Advice, alignment: Alignment) -> Advice:
    """A skipped part takes no time, so its span is the moments around it."""
    if advice.kind != "skipped":
        return advice
    (begin, finish), times = alignment.motion.times[[0, -1]], alignment.frames.times
    margin = min(0.05 * float(np.ptp(times)), 0.25)
    start, end = advice.start - margin, advice.end + margin
    return replace(
        advice, start=start if start > times[0] else begin, end=end if end < times[-1] else finish
    )
