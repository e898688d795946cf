"""Sorts raw recordings into what training needs: examples, streams and background."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.errors import TrajsigError, about
from trajsig_ros.trajectory.activity import reach, without_rest
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL, Recording, Segment
from trajsig_ros.trajectory.types import Trajectory

MIN_SAMPLES = 4
MIN_REACH = 1e-4
MAX_EXAMPLES = 10_000
MAX_LABELS = 500
MAX_POINTS = 32
MAX_SECONDS = 60.0
# The default smoother is narrowed to this share of a typical gesture, or it would blur quick ones.
SMOOTHING_SHARE = 1 / 40


@dataclass
class Material:
    """All clean. `examples` are single gestures without rest: those that came `isolated`, and
    those cut from `streams`."""

    preprocessing: Preprocessing
    examples: list[Recording] = field(default_factory=list)
    streams: list[Recording] = field(default_factory=list)
    isolated: list[Recording] = field(default_factory=list)
    background: list[Trajectory] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({example.segments[0].label for example in self.examples}))

    @cached_property
    def classes(self) -> Ints:
        return np.array([self.labels.index(example.segments[0].label) for example in self.examples])

    @cached_property
    def durations(self) -> Floats:
        return np.array([example.trajectory.duration for example in self.examples])

    @cached_property
    def reaches(self) -> Floats:
        return np.array([reach(example.trajectory) for example in self.examples])

    @property
    def has_actions(self) -> bool:
        return any(example.segments[0].action is not None for example in self.examples)

    @cached_property
    def has_people(self) -> bool:
        """Whether each gesture comes from enough named people to leave one out."""
        pairs = {(example.segments[0].label, example.subject) for example in self.examples}
        return min(Counter(label for label, _ in pairs).values()) > 2

    @cached_property
    def groups(self) -> Ints:
        """What to leave out together: a person, or else one example."""
        if self.has_people:
            return np.unique([example.subject for example in self.examples], return_inverse=True)[1]
        return np.arange(len(self.examples))


def gather(recordings: Sequence[Recording], preprocessing: Preprocessing) -> Material:
    gestures = [s for recording in recordings for s in recording.segments if _is_gesture(s)]
    if not gestures:
        raise TrajsigError(
            f"there is no labelled gesture to learn ({BACKGROUND_LABEL!r} is not one)"
        )
    preprocessing = preprocessing.for_input(recordings[0].trajectory.names)
    for what, count, limit in (
        ("examples", len(gestures), MAX_EXAMPLES),
        ("labels", len({segment.label for segment in gestures}), MAX_LABELS),
        ("points", len(preprocessing.points), MAX_POINTS),
    ):
        if count > limit:
            raise TrajsigError(f"{count} {what} are over the limit of {limit}; train on fewer")
    if preprocessing.smoothing_window == Preprocessing().smoothing_window:
        typical = float(np.median([max(segment.end - segment.start, 0) for segment in gestures]))
        window = min(preprocessing.smoothing_window, round(SMOOTHING_SHARE * typical, 3))
        preprocessing = replace(preprocessing, smoothing_window=window)
    material = Material(preprocessing)
    for recording in recordings:
        with about(recording.name):
            _add(material, recording)
    lost = sorted({segment.label for segment in gestures} - set(material.labels))
    if lost:
        raise TrajsigError(f"{lost[0]!r} has no usable example: {material.left_out[0]}")
    return material


def _is_gesture(segment: Segment) -> bool:
    return segment.label.lower() != BACKGROUND_LABEL


def _add(material: Material, recording: Recording) -> None:
    chosen = material.preprocessing.choose(recording.trajectory)
    if np.isfinite(chosen.positions).all(axis=2).sum(axis=0).min() < MIN_SAMPLES:
        material.left_out.append(
            f"{recording.name} is left out: too short, with under {MIN_SAMPLES} tracked samples"
        )
        return
    whole = material.preprocessing.apply(recording.trajectory)
    segments = [segment for segment in recording.segments if _is_gesture(segment)]
    if not segments:
        material.background.append(whole)
        return
    kept = []
    for segment in segments:
        name = (
            recording.name if len(segments) == 1 else f"{recording.name} at {segment.start:.2f} s"
        )
        rows = np.searchsorted(whole.times, (segment.start - 1e-6, segment.end + 1e-6))
        gesture = whole.take(slice(*rows))
        if len(gesture) < MIN_SAMPLES:
            material.left_out.append(f"{name} is left out: too short, with {len(gesture)} samples")
            continue
        if reach(gesture) < MIN_REACH:
            material.left_out.append(f"{name} is left out: it barely moves")
            continue
        gesture = without_rest(gesture)
        if gesture.duration > MAX_SECONDS:
            raise TrajsigError(
                f"a gesture of {gesture.duration:.0f} s is over the limit of {MAX_SECONDS:.0f} s; "
                "are the times in seconds?"
            )
        start, end = float(gesture.times[0]), float(gesture.times[-1])
        action = (
            None
            if segment.action is None
            else min(max(segment.action, start + 0.2 * (end - start)), end)
        )
        kept.append(Segment(start, end, segment.label, action))
        material.examples.append(Recording(name, gesture, (kept[-1],), recording.subject))
    if kept and (len(segments) > 1 or segments[0].end - segments[0].start < 0.8 * whole.duration):
        material.streams.append(Recording(recording.name, whole, tuple(kept), recording.subject))
    elif kept:
        material.isolated.append(material.examples[-1])
