"""Trains the spotter on windows of a simulated stream and of any labelled recordings."""

from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.descriptors.motion import blocks, describe_windows
from trajsig_ros.models.fisher import FisherEncoder
from trajsig_ros.models.linear import fit_softmax, softmax
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.spotting.windows import MAX_WINDOW, WindowEncoder, WindowSpotter
from trajsig_ros.recognition.training.classifiers import fit_classifier
from trajsig_ros.recognition.training.early import early_training_set
from trajsig_ros.recognition.training.synthetic import synthetic_stream, varied_stream
from trajsig_ros.recognition.training.training_set import TrainingSet
from trajsig_ros.recognition.training.windows import choose_windows
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.rest import window_measures

COMPONENTS = 8
PYRAMID = (4,)
WINDOW_COUNT = 10
# The windows' lengths span the examples' durations times these, for quicker and slower people. Up
# to an action time, gestures are told apart by what led to it, so short windows would mislead.
LENGTHS, EARLY_LENGTHS = (0.6, 1.6), (1.2, 2.2)
# A draw has this many windows.
DRAW_SIZE = 4096
GESTURES_A_DRAW = 110
# More draws are worth their time when there are many real gestures in streams, or many classes.
MIN_DRAWS, MAX_DRAWS = 9, 45
REAL_GESTURES_A_DRAW, CLASSES_A_DRAW = 45, 8
# Real streams teach best, but a few must not crowd out the other examples and their variation.
REAL_SHARES = (0.2, 5 / 6)


def fit_spotter(
    training_set: TrainingSet, descriptor: Descriptor, method: type[Method]
) -> WindowSpotter:
    sampler, classes = _WindowSampler(training_set, descriptor), len(training_set.labels)
    for_streams = min(sampler.real_gestures // REAL_GESTURES_A_DRAW, MAX_DRAWS)
    draws = max(MIN_DRAWS, classes // CLASSES_A_DRAW, for_streams)
    linear = fit_softmax((sampler.draw() for _ in range(draws)), draws, 2 * classes + 1)
    vectors, outputs = sampler.draw()
    chances = softmax(vectors @ linear.weights.T + linear.bias)[:, :classes].max(axis=1)
    threshold = _threshold(chances, outputs < classes)
    spotter = WindowSpotter(sampler.encoder, linear, sampler.lengths, sampler.min_reach, threshold)
    if not training_set.has_actions:
        return spotter
    early, _ = fit_classifier(early_training_set(training_set, spotter), descriptor, method)
    return replace(spotter, early_classifier=early)


class _WindowSampler:
    """An endless supply of encoded windows, with the outputs that they should give."""

    def __init__(self, training_set: TrainingSet, descriptor: Descriptor) -> None:
        self._training_set, self._anchored = training_set, descriptor.anchored
        self._random = np.random.default_rng(0)
        self.real_gestures = sum(len(stream.segments) for stream in training_set.streams)
        segments = [example.segments[0] for example in training_set.examples]
        durations = [segment.due - segment.start for segment in segments]
        factors = EARLY_LENGTHS if training_set.has_actions else LENGTHS
        shortest, longest = np.quantile(durations, (0.05, 0.95)) * factors
        ends = np.clip((shortest, longest + 0.2), 0.05, MAX_WINDOW)
        self.lengths = np.geomspace(ends[0], ends[1], WINDOW_COUNT)
        size, self.min_reach = np.median(training_set.reaches), training_set.min_reach
        duration = np.median(durations)
        self.encoder = WindowEncoder(
            self._fit_fisher(descriptor),
            np.array([size, duration, 2 * size / duration]),
            descriptor.anchored,
            descriptor.view_invariant,
        )

    def draw(self) -> tuple[Floats, Ints]:
        streams, random = self._training_set.streams, self._random
        if not streams:
            return self._encoded(self._simulated(GESTURES_A_DRAW), DRAW_SIZE)
        real = self.real_gestures / (len(self._training_set.examples) + GESTURES_A_DRAW)
        share = 1 - float(np.clip(real, *REAL_SHARES))
        simulated = self._encoded(
            self._simulated(round(share * GESTURES_A_DRAW)), int(share * DRAW_SIZE)
        )
        chosen = [streams[row] for row in random.permutation(len(streams))[:GESTURES_A_DRAW]]
        recorded = self._encoded(varied_stream(chosen, random), DRAW_SIZE - int(share * DRAW_SIZE))
        vectors = np.concatenate([simulated[0], recorded[0]])
        outputs = np.concatenate([simulated[1], recorded[1]])
        order = random.permutation(len(outputs))
        return vectors[order], outputs[order]

    def _simulated(self, gestures: int) -> Recording:
        return synthetic_stream(self._training_set, gestures, self._anchored, self._random)

    def _windows(self, stream: Recording, count: int) -> tuple[Floats, Ints]:
        return choose_windows(stream, count, self._training_set.labels, self.lengths, self._random)

    def _encoded(self, stream: Recording, count: int) -> tuple[Floats, Ints]:
        windows, outputs = self._windows(stream, count)
        times, positions = stream.trajectory.times, stream.trajectory.positions
        measures = window_measures(times, positions, windows)
        moving = measures[:, 0] > self.min_reach
        vectors = self.encoder.encode(times, positions, windows[moving], measures[moving])
        return vectors, outputs[moving]

    def _fit_fisher(self, descriptor: Descriptor) -> FisherEncoder:
        stream = self._simulated(GESTURES_A_DRAW)
        times, positions = stream.trajectory.times, stream.trajectory.positions
        windows, _ = self._windows(stream, 1000)
        sample = describe_windows(
            times, positions, windows, descriptor.anchored, descriptor.view_invariant, brief=True
        )
        return FisherEncoder.fit(sample, blocks(positions.shape[1], True), COMPONENTS, PYRAMID)


def _threshold(chances: Floats, whole: Bools) -> float:
    """From fresh windows: above nearly all non-gestures, unless that loses too many gestures."""
    quiet = np.quantile(np.append(chances[~whole], 0), 0.985)
    keen = np.quantile(np.append(chances[whole], 1), 0.15)
    return float(np.clip(min(quiet, keen), 0.45, 0.7))
