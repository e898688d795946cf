"""Which demonstrations are worth keeping, and whether more are needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.model.generalisation import group
from trajsig_ros.feedback.model.motion import Motion, prepared
from trajsig_ros.feedback.model.space import Space, gripper_columns
from trajsig_ros.feedback.oddities import ASPECTS, Oddity, TaskMotions, data_oddities
from trajsig_ros.feedback.reference import Reference, check_frame
from trajsig_ros.trajectory.types import Trajectory

# Fewer episodes than this cannot say which of them is odd.
LEAST_EPISODES = 3
MAX_REASONS = 3
# Among joints, a gripper counts for this share, so that it only rides along in the alignment.
RIDING_SHARE = 1e-3
# The reference has settled when a demonstration moves its mean by less than this share of the band.
SETTLED_SHARE = 0.075


@dataclass(frozen=True)
class Ranked:
    """`scores` are by aspect, None where one cannot be judged, and `score` is the least of them.

    Under one half it is an `outlier`, and has `reasons`. `variant` is its way of doing the motion,
    0 for the most common, or None if it has none.
    """

    name: str
    score: float
    outlier: bool
    variant: int | None
    scores: Mapping[str, float | None]
    reasons: tuple[str, ...]

    @classmethod
    def of(cls, name: str, oddities: Sequence[Oddity], variant: int | None = None) -> "Ranked":
        scores: dict[str, float | None] = dict.fromkeys(ASPECTS)
        for each in sorted([Oddity("data", 0.0, ""), *oddities], key=lambda each: each.severity):
            scores[each.aspect] = float(1 / (1 + each.severity**2))
        faults = sorted((each for each in oddities if each.severity > 1), key=lambda e: -e.severity)
        # Bad data is the cause of much else, and so is another task.
        causes = [each for each in faults if each.aspect == "data"]
        causes += [each for each in faults if each.whole][:1]
        # An aspect's measures come with the most telling first.
        worst = {each.aspect: each.severity for each in reversed(faults)}
        clear = [e for e in oddities if e.severity > 1 and e.severity >= worst[e.aspect] / 2]
        told = causes or [
            next(e for e in clear if e.aspect == a) for a in sorted(worst, key=lambda a: -worst[a])
        ]
        reasons = tuple(each.text for each in told[:MAX_REASONS])
        least = min(each for each in scores.values() if each is not None)
        return cls(name, least, bool(faults), variant, scores, reasons)

    @classmethod
    def unusable(cls, name: str, error: Exception | str) -> "Ranked":
        return cls.of(name, [Oddity("data", np.inf, str(error))])


@dataclass(frozen=True)
class Convergence:
    """`change` is how far (RMS m) each of the last three demonstrations moved the mean, at most."""

    change: float
    settled: bool
    text: str


def judge_demonstrations(reference: Reference) -> list[Ranked]:
    """Each against the others, in their order. The reference's band and variants are not needed,
    so it may hold demonstrations that are of no use, which get a score of 0."""
    names, raws, settings = reference.names, reference.trajectories(), reference.preprocessing
    judged: dict[int, Ranked] = {}
    smooth: dict[int, Trajectory] = {}
    for row, raw in enumerate(raws):
        try:
            check_frame(raw.frame, reference.frame)
            smooth[row] = prepared(raw, settings)[2]
        except TrajsigError as error:
            judged[row] = Ranked.unusable(names[row], error)
    motions: dict[int, Motion] = {}
    conditions: list[Floats] = []
    if not smooth:
        return list(judged.values())
    space = _with_grippers_riding(Space.of(list(smooth.values())))
    for row in smooth:
        try:
            motion = Motion.of(raws[row], settings, space)
            conditions.append(reference.conditions_of(raws[row], motion))
            motions[row] = motion
        except TrajsigError as error:
            judged[row] = Ranked.unusable(names[row], error)
    found, variants = [data_oddities(each) for each in motions.values()], [0] * len(motions)
    if len(motions) >= LEAST_EPISODES:
        task = list(motions.values()), np.array(conditions), reference.invariances
        odd = TaskMotions(*task).oddities(
            reference.settings.tolerance, reference.settings.false_alarms
        )
        found = [own + more for own, more in zip(found, odd, strict=True)]
        for number, members in enumerate(group(*task)):
            for member in members:
                variants[member] = number
    for row, oddities, variant in zip(motions, found, variants, strict=True):
        each = Ranked.of(names[row], oddities, variant)
        judged[row] = replace(each, variant=None) if variant and each.outlier else each
    return [judged[row] for row in range(len(names))]


def rank_demonstrations(reference: Reference) -> list[Ranked]:
    """The most typical first. `variant` is the reference's, and None if that left it out."""
    variants = {int(m): n for n, each in enumerate(reference.variants) for m in each.members}
    ranked = []
    for row, each in enumerate(judge_demonstrations(reference)):
        if row not in variants and not each.outlier:
            reasons = ("it is unlike the other demonstrations",)
            each = replace(each, score=min(each.score, 0.5), outlier=True, reasons=reasons)
        ranked.append(replace(each, variant=variants.get(row)))
    return sorted(ranked, key=lambda each: -each.score)


def _with_grippers_riding(space: Space) -> Space:
    grips = gripper_columns(space.channels, len(space.gains)) & (not space.points)
    return replace(space, gains=np.where(grips, RIDING_SHARE, 1.0) * space.gains)


def convergence(reference: Reference) -> Convergence:
    """Of the main variant, with its demonstrations taken in the order they were given."""
    variant = reference.variants[0]
    count = len(variant.members)
    means = (
        variant.aligned.paths[..., variant.space.lead].cumsum(axis=0)
        / np.arange(1, count + 1)[:, None, None]
    )
    moves = np.sqrt((np.diff(means[-4:], axis=0) ** 2).sum(axis=2).mean(axis=1))
    change = float(moves.max(initial=0.0))
    band = variant.tolerance + 3 * variant.course.drift
    # Joints have no metres.
    much = (
        f"{change * 1000:.0f} mm"
        if reference.points
        else f"{change / variant.size:.0%} of its size"
    )
    if count > 3 and change < SETTLED_SHARE * band:
        return Convergence(
            change, True, f"it has settled: the last demonstrations moved it by {much}"
        )
    moved = f": the last ones moved it by {much}" if change else ""
    return Convergence(change, False, f"more demonstrations would still change it{moved}")
