"""A whole trial against a reference: the score, the deviation along the motion, and advice."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.feedback.faults.advice import Advice
from trajsig_ros.feedback.faults.diagnosis import diagnose
from trajsig_ros.feedback.model.alignment import Alignment, align, signature_pairs
from trajsig_ros.feedback.model.motion import Motion
from trajsig_ros.feedback.model.score import distance_from, score_of
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.trajectory.types import Trajectory


@dataclass(frozen=True, eq=False)
class Comparison:
    """The trial is told as frames, evenly spaced along its path.

    `score` runs from 0 to 1. `distance` is the DTW distance: the RMS distance (m) between paired
    frames and stations of the mean. `variant` is that of the reference which the trial is nearest.
    """

    score: float
    distance: float
    advice: tuple[Advice, ...]
    variant: Variant
    alignment: Alignment

    @property
    def times(self) -> Floats:
        """When each frame was passed."""
        return self.alignment.frames.times

    @property
    def warping_path(self) -> Ints:
        """Rows of a frame of the trial and its station of the reference."""
        return self.alignment.pairs

    @property
    def progress(self) -> Floats:
        """Each frame's share of the way through the reference."""
        stations, last = self.alignment.stations.copy(), len(self.variant) - 1
        # Rounding to stations must not keep a whole trial from running from 0 to 1.
        stations[0] *= stations[0] > 1
        stations[-1] = last if stations[-1] > last - 1 else stations[-1]
        return self.variant.progress(stations)

    @property
    def deviation(self) -> Floats:
        """Each frame's deviation, where 1 is the edge of the band; NaN where tracking was lost."""
        frames, stations = self.warping_path.T
        paired = self.variant.deviation(stations, self.alignment.offsets(self.variant.mean))
        worst = np.maximum.reduceat(paired.max(axis=1), np.unique(frames, return_index=True)[1])
        return np.where(self.alignment.frames.tracked, worst, np.nan)

    def record(self, details: bool = False) -> dict[str, Any]:
        """For JSON; with `details`, also the curves along the motion."""
        record: dict[str, Any] = {
            "score": self.score,
            "distance": self.distance,
            "start": float(self.times[0]),
            "end": float(self.times[-1]),
            "advice": [asdict(advice) for advice in self.advice],
        }
        if details:
            record["times"] = self.times.tolist()
            record["progress"] = self.progress.tolist()
            record["deviation"] = [None if np.isnan(x) else x for x in self.deviation.tolist()]
            record["warping_path"] = self.warping_path.tolist()
        return record


def compare(reference: Reference, trial: Trajectory) -> Comparison:
    """Judge one raw recording. Rests before and after the motion do not count."""
    motion = reference.motion_of(trial)
    found = [(variant, _aligned(reference, variant, motion)) for variant in reference.variants]
    distances = [_distance(*pair) for pair in found]
    variant, alignment = found[int(np.argmin(distances))]
    return Comparison(
        score_of(variant, distance_from(variant, alignment)),
        min(distances),
        diagnose(reference, variant, motion, alignment),
        variant,
        alignment,
    )


def _aligned(reference: Reference, variant: Variant, motion: Motion) -> Alignment:
    invariances = reference.invariances
    step = variant.path_model.step * (motion.size / variant.size if invariances.size else 1)
    frames = motion.frames(step, variant.end_speeds)
    hint = signature_pairs(frames.path, variant.mean) if invariances.rotation else None
    return align(frames, variant.path_model, invariances, hint)


def _distance(variant: Variant, alignment: Alignment) -> float:
    squared = (alignment.offsets(variant.mean) ** 2).sum(axis=1)
    return float(np.sqrt(np.average(squared, weights=alignment.tracked + 1e-9)))
