"""Which demonstrations are worth keeping, and whether more are needed."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.feedback.comparison import compare_left_out
from trajsig_ros.feedback.reference import Reference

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
    variants = {m: n for n, variant in enumerate(reference.variants) for m in variant.members}
    ranked = []
    for member, name in enumerate(reference.names):
        comparison, variant = compare_left_out(reference, member), variants.get(member)
        faults = [each for each in comparison.advice if each.kind != "tracking_lost"]
        outlier = variant is None or (bool(faults) and len(comparison.variant.members) > 2)
        ranked.append(Ranked(name, comparison.score, outlier, variant))
    return sorted(ranked, key=lambda each: -each.score)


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
    return Convergence(change, count > 3 and change < SETTLED_SHARE * band)
