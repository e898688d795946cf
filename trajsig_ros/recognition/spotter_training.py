"""Trains the spotter on windows of a simulated stream and of any labelled recordings."""

from collections.abc import Sequence

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.descriptors.motion import blocks, describe_windows
from trajsig_ros.models.fisher import FisherEncoder
from trajsig_ros.models.linear import fit_softmax, softmax
from trajsig_ros.recognition.material import Material
from trajsig_ros.recognition.practice import simulated_stream, varied_stream
from trajsig_ros.recognition.spotter import MAX_WINDOW, Spotter, WindowEncoder
from trajsig_ros.trajectory.activity import window_measures
from trajsig_ros.trajectory.recording import Recording

COMPONENTS = 8
PYRAMID = (4,)
WINDOW_COUNT = 10
# The windows' lengths span the examples' durations times these, for quicker and slower people. Up
# to an action time, gestures are told apart by what led to it, so short windows would mislead.
LENGTHS, EARLY_LENGTHS = (0.6, 1.6), (1.2, 2.2)
# A lot has this many windows: whole gestures, begun ones and neither, in these shares.
LOT = 4096
SHARES = (0.15, 0.1, 0.75)
GESTURES_A_LOT = 110
# More lots are worth their time when there are many real gestures in streams, or many classes.
MIN_LOTS, MAX_LOTS = 9, 45
REAL_GESTURES_A_LOT, CLASSES_A_LOT = 45, 8
# Real streams teach best, but a few must not crowd out the other examples and their variation.
REAL_SHARES = (0.2, 5 / 6)
# When a gesture is due (s), around its action time or after its end.
ACTION_SPAN = (-0.15, 0.4)
AFTER_END = 0.3
UNSURE = -1


def fit_spotter(material: Material, descriptor: Descriptor) -> Spotter:
    course, classes = _Course(material, descriptor), len(material.labels)
    for_streams = min(course.real_gestures // REAL_GESTURES_A_LOT, MAX_LOTS)
    lots = max(MIN_LOTS, classes // CLASSES_A_LOT, for_streams)
    linear = fit_softmax((course.lot() for _ in range(lots)), lots, 2 * classes + 1)
    vectors, outputs = course.lot()
    chances = softmax(vectors @ linear.weights.T + linear.bias)[:, :classes].max(axis=1)
    threshold = _threshold(chances, outputs < classes)
    return Spotter(course.encoder, linear, course.lengths, course.min_reach, threshold)


class _Course:
    """An endless supply of encoded windows, with the outputs that they should give."""

    def __init__(self, material: Material, descriptor: Descriptor) -> None:
        self._material, self._anchored = material, descriptor.anchored
        self._random = np.random.default_rng(0)
        self.real_gestures = sum(len(stream.segments) for stream in material.streams)
        segments = [example.segments[0] for example in material.examples]
        durations = [segment.due - segment.start for segment in segments]
        factors = EARLY_LENGTHS if material.has_actions else LENGTHS
        shortest, longest = np.quantile(durations, (0.05, 0.95)) * factors
        ends = np.clip((shortest, longest + 0.2), 0.05, MAX_WINDOW)
        self.lengths = np.geomspace(ends[0], ends[1], WINDOW_COUNT)
        small, size = np.quantile(material.reaches, (0.05, 0.5)).tolist()
        self.min_reach = max(0.25 * small, 0.05 * size)
        duration = np.median(durations)
        self.encoder = WindowEncoder(
            self._fit_fisher(descriptor),
            np.array([size, duration, 2 * size / duration]),
            descriptor.anchored,
            descriptor.view_invariant,
        )

    def lot(self) -> tuple[Floats, Ints]:
        streams, random = self._material.streams, self._random
        if not streams:
            return self._lesson(self._simulated(GESTURES_A_LOT), LOT)
        real = self.real_gestures / (len(self._material.examples) + GESTURES_A_LOT)
        share = 1 - float(np.clip(real, *REAL_SHARES))
        simulated = self._lesson(self._simulated(round(share * GESTURES_A_LOT)), int(share * LOT))
        chosen = [streams[row] for row in random.permutation(len(streams))[:GESTURES_A_LOT]]
        recorded = self._lesson(varied_stream(chosen, random), LOT - int(share * LOT))
        vectors = np.concatenate([simulated[0], recorded[0]])
        outputs = np.concatenate([simulated[1], recorded[1]])
        order = random.permutation(len(outputs))
        return vectors[order], outputs[order]

    def _simulated(self, gestures: int) -> Recording:
        return simulated_stream(self._material, gestures, self._anchored, self._random)

    def _windows(self, stream: Recording, count: int) -> tuple[Floats, Ints]:
        return choose_windows(stream, count, self._material.labels, self.lengths, self._random)

    def _lesson(self, stream: Recording, count: int) -> tuple[Floats, Ints]:
        windows, outputs = self._windows(stream, count)
        times, positions = stream.trajectory.times, stream.trajectory.positions
        measures = window_measures(times, positions, windows)
        moving = measures[:, 0] > self.min_reach
        vectors = self.encoder.encode(times, positions, windows[moving], measures[moving])
        return vectors, outputs[moving]

    def _fit_fisher(self, descriptor: Descriptor) -> FisherEncoder:
        stream = self._simulated(GESTURES_A_LOT)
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


def choose_windows(
    stream: Recording,
    count: int,
    labels: Sequence[str],
    lengths: Floats,
    random: np.random.Generator,
) -> tuple[Floats, Ints]:
    """About `count` windows in random order, and the output that each should give."""
    times = stream.trajectory.times
    ends = times[random.integers(len(times), size=15 * count)]
    starts = ends - lengths[0] * (lengths[-1] / lengths[0]) ** random.random(len(ends))
    outputs = _wanted_outputs(stream, starts, ends, labels)
    kinds = outputs // len(labels)
    rows = np.concatenate(
        [np.flatnonzero(kinds == kind)[: int(share * count)] for kind, share in enumerate(SHARES)]
    )
    random.shuffle(rows)
    return np.column_stack([starts[rows], ends[rows]]), outputs[rows]


def _wanted_outputs(stream: Recording, starts: Floats, ends: Floats, labels: Sequence[str]) -> Ints:
    """Windows that nearly fit a gesture are UNSURE: it does no harm whether they fire or not."""
    neither = 2 * len(labels)
    outputs = np.full(len(starts), neither)
    begins, dues = np.array([(segment.start, segment.due) for segment in stream.segments]).T
    timed = np.array([segment.action is not None for segment in stream.segments])
    classes = np.array([labels.index(segment.label) for segment in stream.segments])
    latest = np.searchsorted(begins, ends) - 1
    for row in (np.maximum(latest, 0), np.maximum(latest - 1, 0)):
        span = np.maximum(dues - begins, 0.05)[row]
        # Where a gesture with an action time begins is vague, so its windows may fit less tightly.
        lead = (begins[row] - starts) / span / np.where(timed[row], 2.5, 1.0)
        lag = ends - dues[row]
        first = np.where(timed[row], ACTION_SPAN[0], -0.03 * span)
        last = np.where(timed[row], ACTION_SPAN[1], AFTER_END)
        almost = first - np.where(timed[row], 0.3, 0.12 * span)
        aligned, near = (lead > -0.08) & (lead < 0.25), (lead > -0.2) & (lead < 0.6)
        outputs[(outputs == neither) & near & (lag > almost) & (lag < last + 0.25)] = UNSURE
        begun = aligned & (lag > -0.7 * span) & (lag <= almost)
        outputs[begun] = len(labels) + classes[row][begun]
        whole = aligned & (lag > first) & (lag < last)
        outputs[whole] = classes[row][whole]
    return outputs
