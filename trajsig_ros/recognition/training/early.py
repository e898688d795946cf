"""The training set for naming a gesture at its action time, while it is still under way."""

from dataclasses import replace

import numpy as np

from trajsig_ros.recognition.spotting.windows import WindowSpotter
from trajsig_ros.recognition.training.training_set import MIN_SAMPLES, TrainingSet
from trajsig_ros.recognition.training.windows import ACTION_SPAN, choose_windows
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.rest import window_measures, without_rest
from trajsig_ros.trajectory.types import Trajectory

# For each labelled gesture: windows that are tried, and those kept as non-gestures.
TRIES = 8
NON_GESTURES = 0.4


def early_training_set(training_set: TrainingSet, spotter: WindowSpotter) -> TrainingSet:
    """Each gesture as the spotter will cut it, and as background the windows that fool it most."""
    random = np.random.default_rng(0)
    early = TrainingSet(training_set.preprocessing, training_set.rest_pose)
    for recording in training_set.streams + training_set.isolated:
        for segment in recording.segments:
            start = segment.start - random.uniform(-0.1, 0.5) * (segment.due - segment.start)
            first, last = recording.trajectory.times.searchsorted(
                (start, segment.due + random.uniform(0, ACTION_SPAN[1]))
            )
            cut = recording.trajectory.take(slice(max(min(first, last - MIN_SAMPLES), 0), last + 1))
            early.examples.append(
                replace(recording, trajectory=without_rest(cut), segments=(segment,))
            )
    tempting = [
        pair
        for stream in training_set.streams
        for pair in _non_gestures(stream, training_set, spotter, random)
    ]
    tempting.sort(key=lambda pair: -pair[0])
    early.background = [
        without_rest(cut) for _, cut in tempting[: int(NON_GESTURES * len(early.examples))]
    ]
    early.background += training_set.background
    return early


def _non_gestures(
    stream: Recording,
    training_set: TrainingSet,
    spotter: WindowSpotter,
    random: np.random.Generator,
) -> list[tuple[float, Trajectory]]:
    """Windows that hold no whole gesture, with the spotter's probability that they do."""
    count, whole = TRIES * len(stream.segments), stream.trajectory
    windows, outputs = choose_windows(stream, count, training_set.labels, spotter.lengths, random)
    measures = window_measures(whole.times, whole.positions, windows)
    kept = (outputs >= len(training_set.labels)) & (measures[:, 0] > spotter.min_reach)
    chances = spotter.probabilities(whole.times, whole.positions, windows[kept], measures[kept])
    rows = whole.times.searchsorted(windows[kept])
    return [
        (float(chance), whole.take(slice(first, last + 1)))
        for chance, (first, last) in zip(
            chances[:, : len(training_set.labels)].max(axis=1), rows, strict=True
        )
    ]
