"""Which demonstrations are worth keeping, and whether more are needed."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.feedback.comparison import compare
from trajsig_ros.feedback.model.score import score_of
from trajsig_ros.feedback.model.variant import BAND
from trajsig_ros.feedback.reference import Reference

# An outlier is this many times as far from the others as the median demonstration.
OUTLIER_RATIO = 2.0
# The reference has settled when a demonstration moves its mean by less than this share of the band.
SETTLED_SHARE = 0.075


@dataclass(frozen=True)
class Ranked:
    """`score` is against the others of its `variant`, which is None if it was left out."""

    name: str
    score: float
    outlier: bool
    variant: int | None


@dataclass(frozen=True)
class Convergence:
    """`change` is how far (RMS m) each of the last three demonstrations moved the mean, at most."""

    change: float
    settled: bool

    @property
    def text(self) -> str:
        if self.settled:
            return (
                f"it has settled: the last demonstrations moved it by {self.change * 1000:.0f} mm"
            )
        moved = f": the last ones moved it by {self.change * 1000:.0f} mm" if self.change else ""
        return f"more demonstrations would still change it{moved}"


def rank_demonstrations(reference: Reference) -> list[Ranked]:
    """The most typical first."""
    ranked: dict[int, Ranked] = {}
    for number, variant in enumerate(reference.variants):
        distances = reference.distances[variant.members]
        limit = (
            OUTLIER_RATIO * max(float(np.median(distances)), 0.5) if len(distances) > 2 else np.inf
        )
        for member, distance in zip(variant.members.tolist(), distances.tolist(), strict=True):
            score, outlier = score_of(variant, distance), bool(distance > limit)
            ranked[member] = Ranked(reference.names[member], score, outlier, number)
    for member, trajectory in enumerate(reference.trajectories()):
        if member not in ranked:
            score = compare(reference, trajectory).score
            ranked[member] = Ranked(reference.names[member], score, True, None)
    return sorted(ranked.values(), key=lambda each: -each.score)


def convergence(reference: Reference) -> Convergence:
    """Of the main variant, with its demonstrations taken in the order they were given."""
    variant = reference.variants[0]
    count = len(variant.members)
    means = variant.paths.cumsum(axis=0) / np.arange(1, count + 1)[:, None, None]
    moves = np.sqrt((np.diff(means[-4:], axis=0) ** 2).sum(axis=2).mean(axis=1))
    change = float(moves.max(initial=0.0))
    band = BAND * float(np.sqrt((variant.widths**2).mean()))
    return Convergence(change, count > 3 and change < SETTLED_SHARE * band)
