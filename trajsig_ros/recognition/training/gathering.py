"""Sorts raw recordings into a training set."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.descriptors.layout import Layout, find_hands
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.recognition.model import TrainingSettings
from trajsig_ros.recognition.spotting.chains import MAX_SECONDS
from trajsig_ros.recognition.training.training_set import MIRRORED, TrainingSet
from trajsig_ros.trajectory.cleaning import is_tracked, with_stand_ins
from trajsig_ros.trajectory.directions import SHOULDERS, axis_vector
from trajsig_ros.trajectory.preprocessing import AUTO, AUTO_WINDOW, Preprocessing
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL, Recording, Segment
from trajsig_ros.trajectory.rest import reach, without_rest
from trajsig_ros.trajectory.types import MAX_CHOSEN_POINTS, Trajectory

MIN_SAMPLES = 4
MIN_REACH = 1e-4
MAX_EXAMPLES = 10_000
MAX_LABELS = 500
# The default smoother is narrowed to this share of a typical gesture, or it would blur quick ones.
SMOOTHING_SHARE = 1 / 40
SIDES = SHOULDERS, ("left_hip", "right_hip")
OTHER_SIDES = {
    spelt(side): spelt(other)
    for side, other in (("left", "right"), ("right", "left"))
    for spelt in (str.lower, str.title, str.upper)
}
# This long (s) before and after its label, a pose may be held or not.
POSE_MARGIN = 0.5


def gather(
    recordings: Sequence[Recording], preprocessing: Preprocessing, settings: TrainingSettings
) -> TrainingSet:
    gestures = [s for recording in recordings for s in recording.segments if _is_gesture(s)]
    labels = {segment.label for segment in gestures}
    if not gestures:
        raise TrajsigError(
            f"there is no labelled gesture to learn ({BACKGROUND_LABEL!r} is not one)"
        )
    if unknown := set(settings.held) - labels:
        raise TrajsigError(
            f"no pose {min(unknown)!r} to hold; there are {', '.join(sorted(labels))}"
        )
    preprocessing = _spelled_out(preprocessing, recordings, gestures, settings)
    for what, count, limit in (
        ("examples", len(gestures), MAX_EXAMPLES),
        ("labels", len(labels), MAX_LABELS),
        ("points", len(preprocessing.points), MAX_CHOSEN_POINTS),
    ):
        if count > limit:
            raise TrajsigError(f"{count} {what} are over the limit of {limit}; train on fewer")
    raw, chosen, left_out = [], [], []
    for recording in recordings:
        with error_context(recording.name):
            motion = preprocessing.choose(recording.trajectory)
        least = 1 if any(s.label in settings.held for s in recording.segments) else MIN_SAMPLES
        if _seen(motion) < least:
            cause = f"too short, with under {least} tracked samples"
            left_out.append(f"{recording.name} is left out: {cause}")
            continue
        raw.append(replace(recording, trajectory=preprocessing.used(recording.trajectory)))
        chosen.append(replace(recording, trajectory=motion))
    if not any(_is_gesture(segment) for recording in chosen for segment in recording.segments):
        raise TrajsigError(f"{min(labels)!r} has no usable example: {left_out[0]}")
    if settings.either_hand:
        chosen += [_mirrored(recording, preprocessing) for recording in chosen]
    rest_pose, anchored = _rest_pose([one.trajectory for one in chosen]), bool(preprocessing.origin)
    clean = [
        preprocessing.cleaned(with_stand_ins(r.trajectory, rest_pose, anchored)) for r in chosen
    ]
    layout = _layout(chosen, clean, settings)
    training_set = TrainingSet(preprocessing, rest_pose, layout, raw, left_out=left_out)
    for recording, motion in zip(chosen, clean, strict=True):
        with error_context(recording.name):
            _add(training_set, replace(recording, trajectory=layout.parts(motion)), settings.held)
    learnt = {one.segments[0].label for one in (*training_set.examples, *training_set.poses)}
    if lost := labels - learnt:
        raise TrajsigError(f"{min(lost)!r} has no usable example: {training_set.left_out[0]}")
    return training_set


def _is_gesture(segment: Segment) -> bool:
    return segment.label.lower() != BACKGROUND_LABEL


def _seen(chosen: Trajectory) -> int:
    """In how many samples the best tracked point is, or else the best channel."""
    if chosen.names or chosen.channels is None:
        return int(is_tracked(chosen.positions).sum(axis=0).max())
    return int(np.isfinite(chosen.channels).sum(axis=0).max())


def _spelled_out(
    given: Preprocessing,
    recordings: Sequence[Recording],
    gestures: Sequence[Segment],
    settings: TrainingSettings,
) -> Preprocessing:
    first = next((one for one in recordings if len(one.trajectory)), recordings[0])
    with error_context(first.name):
        spelled = given.for_learning(first.trajectory)
    seen: set[str] = set()
    for motion in (recording.trajectory for recording in recordings):
        if not seen.issuperset(motion.names):
            seen.update(np.array(motion.names)[is_tracked(motion.positions).any(axis=0)].tolist())
    sides = next((pair for pair in SIDES if seen.issuperset(pair)), ())
    # Where the view may change, so may the vertical that a body would be turned about.
    upright = spelled.forward and not settings.ignores_view
    if given.turn_with == (AUTO,) and spelled.origin_point and upright:
        spelled = replace(spelled, turn_with=sides)
    if settings.either_hand:
        seen.update([_other_side(name) for name in seen])
    if not given.points and seen.intersection(spelled.points):
        spelled = replace(spelled, points=tuple(name for name in spelled.points if name in seen))
    if all(recording.trajectory.orientations is None for recording in recordings):
        spelled = replace(spelled, use_orientations=False)
    if given.smoothing_window == AUTO_WINDOW:
        typical = float(np.median([max(segment.end - segment.start, 0) for segment in gestures]))
        window = min(spelled.window, round(SMOOTHING_SHARE * typical, 3))
        spelled = replace(spelled, smoothing_window=window)
    return spelled


def _other_side(name: str) -> str:
    return re.sub("|".join(OTHER_SIDES), lambda side: OTHER_SIDES[side[0]], name)


def _mirrored(chosen: Recording, preprocessing: Preprocessing) -> Recording:
    """Left and right change places. Where it is not known which way is left, it is +y."""
    motion, names = chosen.trajectory, chosen.trajectory.names
    left = np.cross(axis_vector(preprocessing.up), axis_vector(preprocessing.forward or "+x"))
    if not left.any() or not names:
        raise TrajsigError("--either-hand needs points, and to know which way the person faces")
    motion = motion.select([_other_side(n) if _other_side(n) in names else n for n in names])
    signs, orientations = 1 - 2 * abs(left), motion.orientations
    image = replace(
        motion,
        names=names,
        positions=motion.positions * signs,
        orientations=None if orientations is None else orientations * np.append(-signs, 1),
    )
    return replace(chosen, name=MIRRORED + chosen.name, trajectory=image)


def _rest_pose(motions: Sequence[Trajectory]) -> Floats:
    """Where each point usually is when a recording begins and ends. A hand is folded into one
    point, so that one that is not seen shows no pose."""
    ends, names = [], motions[0].names
    for motion in motions:
        tracked, points = is_tracked(motion.positions), np.arange(len(names))
        for rows in tracked.argmax(axis=0), -1 - tracked[::-1].argmax(axis=0):
            ends.append(
                np.where(tracked[rows, points, None], motion.positions[rows, points], np.nan)
            )
    if not (known := np.isfinite(np.array(ends)[..., 0]).any(axis=0)).all():
        name = names[int(known.argmin())]
        raise TrajsigError(f"{name} is never tracked; choose other points with --points")
    pose = np.nanmedian(ends, axis=0) if names else np.empty((0, 3))
    for hand in map(list, find_hands(names)[0]):
        pose[hand] = pose[hand].mean(axis=0)
    return np.asarray(pose)


def _layout(
    chosen: Sequence[Recording], clean: Sequence[Trajectory], settings: TrainingSettings
) -> Layout:
    cuts = [
        (segment.label in settings.held, cut)
        for recording, whole in zip(chosen, clean, strict=True)
        for segment in filter(_is_gesture, recording.segments)
        if len(cut := _cut(whole, segment))
    ]
    moving = [cut for held, cut in cuts if not held]
    return Layout.fit(moving or [cut for _, cut in cuts] or clean, settings.ignores_view)


def _cut(whole: Trajectory, segment: Segment) -> Trajectory:
    return whole.take(slice(*whole.times.searchsorted((segment.start - 1e-6, segment.end + 1e-6))))


def _add(training_set: TrainingSet, recording: Recording, held: Sequence[str]) -> None:
    whole, segments = recording.trajectory, list(filter(_is_gesture, recording.segments))
    if not segments:
        training_set.background.append(whole)
        return
    kept, unposed = [], np.ones(len(whole), bool)
    for segment in segments:
        name = (
            recording.name if len(segments) == 1 else f"{recording.name} at {segment.start:.2f} s"
        )
        gesture = _cut(whole, segment)
        if len(gesture) < (1 if segment.label in held else MIN_SAMPLES):
            training_set.left_out.append(
                f"{name} is left out: too short, with {len(gesture)} samples"
            )
        elif segment.label in held:
            training_set.poses.append(Recording(name, gesture, (segment,), recording.subject))
            times = whole.times
            unposed &= (times < segment.start - POSE_MARGIN) | (times > segment.end + POSE_MARGIN)
        elif reach(gesture) < MIN_REACH:
            training_set.left_out.append(
                f"{name} is left out: it barely moves; a pose needs --held"
            )
        else:
            gesture = without_rest(gesture)
            kept.append(_trimmed(segment, gesture))
            training_set.examples.append(Recording(name, gesture, (kept[-1],), recording.subject))
    if unposed.any() and held:
        training_set.unposed.append(whole.take(unposed))
    if kept and (len(segments) > 1 or segments[0].end - segments[0].start < 0.8 * whole.duration):
        training_set.streams.append(replace(recording, segments=tuple(kept)))
    elif kept:
        training_set.isolated.append(training_set.examples[-1])


def _trimmed(segment: Segment, gesture: Trajectory) -> Segment:
    if gesture.duration > MAX_SECONDS:
        raise TrajsigError(
            f"a gesture of {gesture.duration:.0f} s is over the limit of {MAX_SECONDS:.0f} s; "
            "are the times in seconds, or is it a pose that needs --held?"
        )
    start, end = float(gesture.times[0]), float(gesture.times[-1])
    if segment.action is None:
        return Segment(start, end, segment.label)
    action = min(max(segment.action, start + 0.2 * (end - start)), end)
    return Segment(start, end, segment.label, action)
