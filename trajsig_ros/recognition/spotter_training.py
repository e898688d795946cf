"""Trains the spotter on windows of a simulated stream and of any labelled recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.descriptors.motion import BRIEF_BLOCKS, describe_windows
from trajsig_ros.models.fisher import FisherEncoder
from trajsig_ros.models.linear import fit_softmax
from trajsig_ros.recognition.practice import practice_stream
from trajsig_ros.recognition.spotter import MAX_WINDOW, Spotter, WindowEncoder
from trajsig_ros.recognition.variation import linear_changes
from trajsig_ros.trajectory.activity import reach, window_measures
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

COMPONENTS = 8
PYRAMID = (4,)
WINDOW_COUNT = 10
WINDOWS = 24000
PRACTICE = 1000
REAL = 2.0
FIT = dict(rate=0.3, decay=3e-3)
EPOCHS = 6
ZONE = (-0.1, 0.5)
LOOSE = 2.5
MINE = 0
SHARES = (0.2, 0.15, 0.65)
SHORT, LONG = 0.6, 1.6
UNSURE = -1


def fit_spotter(
    examples: Sequence[Recording],
    streams: Sequence[Recording],
    background: Sequence[Trajectory],
    labels: Sequence[str],
    anchored: bool,
    view_invariant: bool,
) -> Spotter:
    """All input is clean. `examples` are single gestures without rest, those of `streams` too."""
    random = np.random.default_rng(0)
    durations = np.array([_decisive_span(example)[1] - example.trajectory.times[0] for example in examples])
    shortest, longest = np.quantile(durations, (0.05, 0.95))
    ends = np.clip((SHORT * shortest, LONG * longest + 0.2), 0.05, MAX_WINDOW)
    lengths = np.geomspace(*ends, WINDOW_COUNT)
    reaches = np.array([reach(example.trajectory) for example in examples])
    min_reach = max(0.25 * float(np.quantile(reaches, 0.05)), 0.05 * float(np.median(reaches)))

    practice = practice_stream(examples, background, PRACTICE, anchored, random)
    sources = [(practice, WINDOWS)]
    if streams:
        sources.append((_joined(streams, lengths[-1], random), int(REAL * WINDOWS)))
    lessons = [_lesson(source, count, labels, lengths, min_reach, random) for source, count in sources]

    stream, windows, _, _ = lessons[-1]
    sample = describe_windows(stream.times, stream.positions, windows[:1000], anchored, view_invariant, True)
    blocks = BRIEF_BLOCKS * len(stream.names)
    size, duration = np.median(reaches), np.median(durations)
    typical = np.array([size, duration, 2 * size / duration]).clip(1e-6)
    encoder = WindowEncoder(FisherEncoder.fit(sample, blocks, COMPONENTS, PYRAMID), typical, anchored, view_invariant)

    outputs = np.concatenate([lesson[3] for lesson in lessons])
    order = random.permutation(len(outputs))
    vectors, row = np.empty((len(outputs), encoder.size), np.float32), 0
    for stream, windows, measures, _ in lessons:
        for first in range(0, len(windows), 1000):
            part = slice(first, first + 1000)
            encoded = encoder.encode(stream.times, stream.positions, windows[part], measures[part])
            vectors[order[row : row + len(encoded)]] = encoded
            row += len(encoded)
    linear = fit_softmax(vectors, outputs[np.argsort(order)], 2 * len(labels) + 1, EPOCHS * len(vectors) // 256, **FIT)
    return Spotter(encoder, linear, lengths, min_reach, 0.5)


def _decisive_span(example: Recording) -> tuple[float, float]:
    segment = example.segments[0]
    return segment.start, segment.end if segment.action is None else segment.action


def _joined(streams: Sequence[Recording], pause: float, random: np.random.Generator) -> Recording:
    """The recordings end to end, each as it is and once varied, with a still lead-in."""
    times, positions, segments, now = [], [], [], 0.0
    changes = [*[np.eye(3)] * len(streams), *linear_changes(len(streams), random)]
    for stream, change in zip([*streams, *streams], changes, strict=True):
        trajectory = stream.trajectory
        shift = now + 0.01 - trajectory.times[0]
        times.append(trajectory.times + shift)
        positions.append(trajectory.positions @ change)
        now = times[-1][-1]
        for s in stream.segments:
            action = None if s.action is None else s.action + shift
            segments.append(replace(s, start=s.start + shift, end=s.end + shift, action=action))
    whole = Trajectory(np.concatenate(times), np.concatenate(positions), streams[0].trajectory.names)
    return Recording("recordings", whole, tuple(sorted(segments, key=lambda s: s.start)))


def _lesson(
    recording: Recording, count: int, labels: Sequence[str], lengths: Floats, min_reach: float, random: np.random.Generator
) -> tuple[Trajectory, Floats, Floats, Ints]:
    """About `count` windows in random order, with their measures and the outputs they should give."""
    stream = recording.trajectory
    ends = stream.times[random.integers(len(stream), size=15 * count)]
    starts = ends - np.exp(random.uniform(*np.log(lengths[[0, -1]]), len(ends)))
    outputs = _wanted_outputs(recording, starts, ends, labels)
    kinds = outputs // len(labels)
    rows = np.concatenate([np.flatnonzero(kinds == kind)[: int(share * count)] for kind, share in enumerate(SHARES)])
    random.shuffle(rows)
    windows = np.column_stack([starts[rows], ends[rows]])
    measures = window_measures(stream.times, stream.positions, windows)
    moving = measures[:, 0] > min_reach
    return stream, windows[moving], measures[moving], outputs[rows][moving]


def _wanted_outputs(recording: Recording, starts: Floats, ends: Floats, labels: Sequence[str]) -> Ints:
    """Windows that nearly fit a gesture are UNSURE: it does no harm if they fire or do not."""
    outputs = np.full(len(starts), 2 * len(labels))
    segments = recording.segments
    if not segments:
        return outputs
    begins = np.array([s.start for s in segments])
    finishes = np.array([s.end if s.action is None else s.action for s in segments])
    timed = np.array([s.action is not None for s in segments])
    classes = np.array([labels.index(s.label) for s in segments])
    latest = np.searchsorted(begins, ends) - 1
    for index in (np.maximum(latest, 0), np.maximum(latest - 1, 0)):
        span = np.maximum(finishes - begins, 0.05)[index]
        early, late = (begins[index] - starts) / span, ends - finishes[index]
        loose = np.where(timed[index], LOOSE, 1.0)
        aligned = (early > -0.08 * loose) & (early < 0.25 * loose)
        near = (early > -0.2 * loose) & (early < 0.6 * loose)
        free = outputs == 2 * len(labels)
        outputs[free & near & (late > -0.75 * span) & (late < 0.7) & (aligned | (late > -np.where(timed[index], 0.3 - ZONE[0], 0.15 * span)))] = UNSURE
        begun = aligned & (late > -0.7 * span) & (late < -np.where(timed[index], 0.35 - ZONE[0], 0.15 * span))
        outputs[begun] = len(labels) + classes[index][begun]
        whole = aligned & (late > np.where(timed[index], ZONE[0], -0.03 * span)) & (late < np.where(timed[index], ZONE[1], 0.3))
        outputs[whole] = classes[index][whole]
    return outputs
