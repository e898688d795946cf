"""Training material for naming a gesture at its action time, while it is still under way."""

from dataclasses import replace

import numpy as np

from trajsig_ros.recognition.material import MIN_SAMPLES, Material
from trajsig_ros.recognition.spotter import Spotter
from trajsig_ros.recognition.spotter_training import ACTION_SPAN, choose_windows
from trajsig_ros.trajectory.activity import window_measures, without_rest
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

# For each labelled gesture: windows that are tried, and those kept as non-gestures.
TRIES = 8
NON_GESTURES = 0.4


def early_material(material: Material, spotter: Spotter) -> Material:
    """Each gesture as the spotter will cut it, and as background the windows that fool it most."""
    random = np.random.default_rng(0)
    early = Material(material.preprocessing)
    for recording in material.streams + material.isolated:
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
        for stream in material.streams
        for pair in _non_gestures(stream, material, spotter, random)
    ]
    tempting.sort(key=lambda pair: -pair[0])
    early.background = [
        without_rest(cut) for _, cut in tempting[: int(NON_GESTURES * len(early.examples))]
    ]
    early.background += material.background
    return early


def _non_gestures(
    stream: Recording, material: Material, spotter: Spotter, random: np.random.Generator
) -> list[tuple[float, Trajectory]]:
    """Windows that hold no whole gesture, with the spotter's probability that they do."""
    count, whole = TRIES * len(stream.segments), stream.trajectory
    windows, outputs = choose_windows(stream, count, material.labels, spotter.lengths, random)
    measures = window_measures(whole.times, whole.positions, windows)
    kept = (outputs >= len(material.labels)) & (measures[:, 0] > spotter.min_reach)
    chances = spotter.probabilities(whole.times, whole.positions, windows[kept], measures[kept])
    rows = whole.times.searchsorted(windows[kept])
    return [
        (float(chance), whole.take(slice(first, last + 1)))
        for chance, (first, last) in zip(
            chances[:, : len(material.labels)].max(axis=1), rows, strict=True
        )
    ]
