"""A whole trial against a reference: the score, the deviation along the motion, and advice."""

import logging
import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.feedback.faults.advice import Advice
from trajsig_ros.feedback.faults.diagnosis import diagnose
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.geometry import norms
from trajsig_ros.feedback.model.variant import Evidence, Variant
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

# A trial this many times as far out as the demonstrations typically are scores one half.
HALF_SCORE = 3.0


@dataclass(frozen=True, eq=False)
class Comparison:
    """The trial is told as frames, evenly spaced along its motion.

    `score` runs from 0 to 1. `variant` is that of the reference which the trial is nearest, and
    `variant_number` its place among them, from 0.
    """

    score: float
    advice: tuple[Advice, ...]
    variant: Variant
    variant_number: int
    evidence: Evidence

    @property
    def alignment(self) -> Alignment:
        return self.evidence.alignment

    @property
    def distance(self) -> float:
        """The DTW distance: the RMS metres between the paired places of trial and reference."""
        return _distance(self.alignment)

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
        """Each frame's share of the reference's duration."""
        return self.alignment.course.progress(self.alignment.stations)

    @cached_property
    def deviations(self) -> Floats:
        """(frames, parts), where 1 is the edge of the band; NaN where tracking was lost."""
        alignment, last = self.alignment, len(self.variant) - 1
        # The goal's band is for the last frame alone.
        stations = np.append(np.minimum(alignment.stations[:-1].round(), last - 1), last)
        found = self.evidence.band.deviation(stations.astype(int), alignment.frame_offsets)
        return np.where(alignment.frames.tracked[:, None], found, np.nan)

    @property
    def deviation(self) -> Floats:
        """Each frame's deviation: that of the point, orientation or channel furthest out."""
        return np.asarray(self.deviations.max(axis=1))

    def deviation_of(self, kind: str) -> Floats:
        """That of the parts of one kind: point, orientation or channel. Empty if there is none."""
        parts = [each == kind for each, _ in self.variant.space.parts]
        return self.deviations[:, parts].max(axis=1) if any(parts) else np.empty(0)

    @property
    def speeds(self) -> Floats:
        """(2, frames): the trial's speed along the path (m/s), and the reference's there."""
        alignment, course = self.alignment, self.alignment.course
        travel = np.interp(self.times, alignment.passed, alignment.travel)
        got = np.gradient(travel) / (np.gradient(self.times) + 1e-9) * alignment.placement.scale
        return np.array([got, np.interp(alignment.stations, np.arange(len(course)), course.speeds)])

    @property
    def curves(self) -> dict[str, Floats]:
        """Values of the frames, by their names in JSON and in the Feedback message."""
        curves = {"progress": self.progress, "deviation": self.deviation}
        curves |= {f"{k}_deviation": self.deviation_of(k) for k in ("orientation", "channel")}
        return curves | dict(zip(("speed", "reference_speed"), self.speeds, strict=True))

    def record(self, details: bool = False) -> dict[str, Any]:
        """For JSON; with `details`, also the curves along the motion."""
        record: dict[str, Any] = {
            "score": self.score,
            "distance": self.distance,
            "start": float(self.times[0]),
            "end": float(self.times[-1]),
            "variant": self.variant_number,
            "advice": [asdict(advice) for advice in self.advice],
        }
        if details:
            for name, values in {"times": self.times, **self.curves}.items():
                record[name] = [None if np.isnan(x) else x for x in values.tolist()]
            record["warping_path"] = self.warping_path.tolist()
        return record


def compare(reference: Reference, trial: Trajectory) -> Comparison:
    """Judge one raw recording. Rests before and after the motion do not count."""
    motion = reference.motion_of(trial)
    if lacking := motion.space.lacking(motion.known):
        logger.warning("the trial has no %s, so that is not judged", ", ".join(lacking))
    conditions = reference.conditions_of(trial, motion)
    found = [each.align(motion, each.aligned.expected(conditions)) for each in reference.variants]
    number = int(np.argmin([_distance(each) for each in found])) if len(found) > 1 else 0
    return _judged(reference, number, reference.variants[number], found[number])


def _judged(reference: Reference, number: int, variant: Variant, found: Alignment) -> Comparison:
    evidence = variant.evidence(found)
    advice = diagnose(variant, evidence, reference.preprocessing)
    for each in advice:
        if each.kind in ("off_path", "shape", "extra"):
            evidence = evidence.narrowed(each.start, each.end, each.severity)
    # One clear fault makes a poor trial, however good the rest is.
    worst = max((each.severity for each in advice if each.kind != "tracking_lost"), default=0.0)
    worst = min(worst, max(map(evidence.worst, evidence.severities)))
    # The remoteness is that of the path, so orientations and channels add to it once they are out.
    beside = evidence.severities["place"][:, variant.space.leading :].max(initial=1.0) - 1
    far = math.hypot(evidence.remoteness, 0.7 * math.sqrt(max(worst - 1, 0.0)), 1.5 * beside)
    return Comparison(
        float(1 / (1 + (far / HALF_SCORE) ** 2)), tuple(advice), variant, number, evidence
    )


def _distance(alignment: Alignment) -> float:
    ways = (alignment.path - alignment.course.path)[:, alignment.course.space.lead]
    return float(np.sqrt(np.average(norms(ways) ** 2, weights=alignment.seen + 1e-9)))
