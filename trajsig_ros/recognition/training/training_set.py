"""Sorts raw recordings into what training needs: examples, streams and background."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.trajectory.cleaning import is_tracked, with_stand_ins
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL, Recording, Segment
from trajsig_ros.trajectory.rest import reach, without_rest
from trajsig_ros.trajectory.types import MAX_CHOSEN_POINTS, Trajectory

MIN_SAMPLES = 4
MIN_REACH = 1e-4
MAX_EXAMPLES = 10_000
MAX_LABELS = 500
MAX_SECONDS = 60.0
# The default smoother is narrowed to this share of a typical gesture, or it would blur quick ones.
SMOOTHING_SHARE = 1 / 40


@dataclass
class TrainingSet:
    """All clean. `examples` are single gestures without rest: those that came `isolated`, and
    those cut from `streams`. Only `raw` is as it was given, less the points that are not used."""

    preprocessing: Preprocessing
    rest_pose: Floats
    raw: list[Recording] = field(default_factory=list)
    examples: list[Recording] = field(default_factory=list)
    streams: list[Recording] = field(default_factory=list)
    isolated: list[Recording] = field(default_factory=list)
    background: list[Trajectory] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @cached_property
    def gestures(self) -> list[Trajectory]:
        return [example.trajectory for example in self.examples]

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
    def min_reach(self) -> float:
        """A motion that reaches no further (m) is rest."""
        small, size = np.quantile(self.reaches, (0.05, 0.5)).tolist()
        return float(max(0.25 * small, 0.05 * size))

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


def gather(recordings: Sequence[Recording], preprocessing: Preprocessing) -> TrainingSet:
    gestures = [s for recording in recordings for s in recording.segments if _is_gesture(s)]
    if not gestures:
        raise TrajsigError(
            f"there is no labelled gesture to learn ({BACKGROUND_LABEL!r} is not one)"
        )
    with error_context(recordings[0].name):
        preprocessing = preprocessing.for_input(recordings[0].trajectory)
    if not preprocessing.points:
        raise TrajsigError("there are no points to learn from")
    if all(recording.trajectory.orientations is None for recording in recordings):
        preprocessing = replace(preprocessing, use_orientations=False)
    for what, count, limit in (
        ("examples", len(gestures), MAX_EXAMPLES),
        ("labels", len({segment.label for segment in gestures}), MAX_LABELS),
        ("points", len(preprocessing.points), MAX_CHOSEN_POINTS),
    ):
        if count > limit:
            raise TrajsigError(f"{count} {what} are over the limit of {limit}; train on fewer")
    if preprocessing.smoothing_window == Preprocessing().smoothing_window:
        typical = float(np.median([max(segment.end - segment.start, 0) for segment in gestures]))
        window = min(preprocessing.smoothing_window, round(SMOOTHING_SHARE * typical, 3))
        preprocessing = replace(preprocessing, smoothing_window=window)
    chosen = []
    for recording in recordings:
        with error_context(recording.name):
            chosen.append(preprocessing.choose(recording.trajectory))
    training_set = TrainingSet(preprocessing, _rest_pose(chosen))
    for recording, motion in zip(recordings, chosen, strict=True):
        with error_context(recording.name):
            _add(training_set, recording, motion)
    lost = sorted({segment.label for segment in gestures} - set(training_set.labels))
    if lost:
        raise TrajsigError(f"{lost[0]!r} has no usable example: {training_set.left_out[0]}")
    return training_set


def _is_gesture(segment: Segment) -> bool:
    return segment.label.lower() != BACKGROUND_LABEL


def _rest_pose(motions: Sequence[Trajectory]) -> Floats:
    """Where each point usually is when a recording begins and ends."""
    ends = []
    for motion in filter(len, motions):
        tracked, points = is_tracked(motion.positions), np.arange(len(motion.names))
        for rows in tracked.argmax(axis=0), -1 - tracked[::-1].argmax(axis=0):
            ends.append(
                np.where(tracked[rows, points, None], motion.positions[rows, points], np.nan)
            )
    places = np.reshape(ends, (-1, len(motions[0].names), 3))
    if not (known := np.isfinite(places[..., 0]).any(axis=0)).all():
        name = motions[0].names[int(known.argmin())]
        raise TrajsigError(f"{name} is never tracked; choose other points with --points")
    return np.asarray(np.nanmedian(places, axis=0))


def _add(training_set: TrainingSet, recording: Recording, chosen: Trajectory) -> None:
    if is_tracked(chosen.positions).sum(axis=0).max() < MIN_SAMPLES:
        training_set.left_out.append(
            f"{recording.name} is left out: too short, with under {MIN_SAMPLES} tracked samples"
        )
        return
    preprocessing = training_set.preprocessing
    training_set.raw.append(replace(recording, trajectory=preprocessing.used(recording.trajectory)))
    complete = with_stand_ins(chosen, training_set.rest_pose, bool(preprocessing.origin))
    whole = preprocessing.cleaned(complete)
    segments = [segment for segment in recording.segments if _is_gesture(segment)]
    if not segments:
        training_set.background.append(whole)
        return
    kept = []
    for segment in segments:
        name = (
            recording.name if len(segments) == 1 else f"{recording.name} at {segment.start:.2f} s"
        )
        rows = np.searchsorted(whole.times, (segment.start - 1e-6, segment.end + 1e-6))
        gesture = whole.take(slice(*rows))
        if len(gesture) < MIN_SAMPLES:
            training_set.left_out.append(
                f"{name} is left out: too short, with {len(gesture)} samples"
            )
            continue
        if reach(gesture) < MIN_REACH:
            training_set.left_out.append(f"{name} is left out: it barely moves")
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
        training_set.examples.append(Recording(name, gesture, (kept[-1],), recording.subject))
    if kept and (len(segments) > 1 or segments[0].end - segments[0].start < 0.8 * whole.duration):
        training_set.streams.append(
            Recording(recording.name, whole, tuple(kept), recording.subject)
        )
    elif kept:
        training_set.isolated.append(training_set.examples[-1])
