"""Streams for the spotter to learn from: simulated from isolated examples, or varied real ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.recognition.training.augmentation import (
    garbled,
    linear_changes,
    stretch_of,
    varied,
    wander,
)
from trajsig_ros.recognition.training.training_set import TrainingSet
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.resampling import resample
from trajsig_ros.trajectory.smoothing import moving_average
from trajsig_ros.trajectory.types import Trajectory

SAMPLES_A_GESTURE = 48
# Standard deviations of the logarithms of a gesture's duration and size. Relative to an origin,
# size varies only as people's builds do.
PACE_SPREAD = 0.25
SIZE_SPREAD = 0.3
BUILD_SPREAD = 0.08
POSTURE_SPREAD = 0.15
# How long a move of a gesture's size takes (s).
MOVE_SECONDS = (0.6, 3.5)
# What comes before a gesture, and how often. A slowed gesture teaches that the hand's calm return
# after a swipe left is no swipe right.
FILLERS = {
    "background": 0.25,
    "garbled": 0.25,
    "strays": 0.1,
    "roaming": 0.2,
    "slowed": 0.12,
    "nothing": 0.08,
}


def synthetic_stream(
    training_set: TrainingSet, count: int, anchored: bool, random: np.random.Generator
) -> Recording:
    """`count` varied examples, each class equally often, with other motion between them."""
    examples = training_set.examples
    chances = 1 / np.bincount(training_set.classes)[training_set.classes]
    chosen = random.choice(len(examples), count, p=chances / chances.sum())
    fillers = random.choice(list(FILLERS), count, p=list(FILLERS.values()))
    duration = float(np.median(training_set.durations))
    performer = _Performer(
        examples[0].trajectory.positions[0],
        duration / SAMPLES_A_GESTURE,
        float(np.median(training_set.reaches)),
        anchored,
        random,
    )
    segments = []
    for row, filler, change in zip(chosen, fillers, linear_changes(count, random), strict=True):
        gesture, segment = examples[row].trajectory, examples[row].segments[0]
        other = examples[random.integers(len(examples))].trajectory
        if filler == "background" and training_set.background:
            source = training_set.background[random.integers(len(training_set.background))]
            performer.perform(stretch_of(source, 2 * duration, random), change)
        elif filler in ("background", "garbled"):
            performer.perform(garbled(other, gesture, random), change)
        elif filler == "strays":
            performer.stray(int(random.integers(2, 5)))
        elif filler == "roaming":
            performer.roam(duration * random.uniform(0.7, 2))
        elif filler == "slowed":
            performer.perform(replace(other, times=other.times * random.uniform(2.8, 4.5)), change)
        start, end = performer.perform(gesture, change)
        pace = (end - start) / gesture.duration
        segments.append(_retimed(segment, pace, start - pace * segment.start))
    performer.rest(2.0)
    return Recording(
        "simulated", performer.trajectory(training_set.preprocessing.points), tuple(segments)
    )


def varied_stream(streams: Sequence[Recording], random: np.random.Generator) -> Recording:
    """Real recordings end to end, each as if by a person of another pace, build and posture."""
    times, positions, segments, now = [], [], [], 0.0
    for stream, change in zip(streams, linear_changes(len(streams), random), strict=True):
        real = stream.trajectory
        pace, build = np.exp(random.normal(0, (0.8 * PACE_SPREAD, BUILD_SPREAD)))
        shift = now + 0.01 - pace * real.times[0]
        posture = random.normal(
            0, POSTURE_SPREAD * real.positions.std(axis=0).max(), real.positions.shape[1:]
        )
        times.append(pace * real.times + shift)
        positions.append(real.positions @ (change * build) + posture)
        segments += [_retimed(segment, pace, shift) for segment in stream.segments]
        now = times[-1][-1]
    whole = Trajectory(np.concatenate(times), np.concatenate(positions), real.names)
    return Recording("varied", whole, tuple(sorted(segments, key=lambda segment: segment.start)))


def _retimed(segment: Segment, pace: float, shift: float) -> Segment:
    action = None if segment.action is None else pace * segment.action + shift
    return Segment(pace * segment.start + shift, pace * segment.end + shift, segment.label, action)


class _Performer:
    """Moves a hand, one sample every `interval`, on the scale of a gesture's `size`."""

    def __init__(
        self,
        start: Floats,
        interval: float,
        size: float,
        anchored: bool,
        random: np.random.Generator,
    ) -> None:
        self._pieces, self._frames = [start[None]], 1
        self._interval, self._size, self._anchored, self._random = interval, size, anchored, random

    def perform(self, motion: Trajectory, change: Floats) -> tuple[float, float]:
        """Go to the motion's start, with or without pauses, and make it. Gives its time span."""
        random, here = self._random, self._pieces[-1][-1]
        scale = np.exp(random.normal(0, BUILD_SPREAD if self._anchored else SIZE_SPREAD))
        frames = self._count(motion.duration * np.exp(random.normal(0, PACE_SPREAD)))
        motion = varied(motion, change * scale, random)
        path = resample(motion.times, motion.positions, frames)
        if not self._anchored:
            stride = random.normal(0, 0.4 * self._size, 3) * (random.random() < 0.7)
            if random.random() < 0.4:  # Back to about where the last motion began.
                stride = stride / 3 + (self._pieces[-1][0] - here).mean(axis=0)
            path += (here - path[0]).mean(axis=0) + stride
        if random.random() < 0.6:
            self.rest(random.exponential(0.8))
        if self._move(path[0]) and random.random() < 0.5:
            self.rest(random.exponential(0.5))
        start = (self._frames - 1) * self._interval
        self._add(path)
        return start, start + frames * self._interval

    def rest(self, seconds: float) -> None:
        self._add(self._pieces[-1][-1:].repeat(self._count(seconds), axis=0))

    def stray(self, moves: int) -> None:
        for _ in range(moves):
            here = self._pieces[-1][-1]
            spread = 0.5 * self._size / len(here) ** 0.5 * self._random.random(3)
            self._move(here + self._random.normal(0, spread, here.shape))

    def roam(self, seconds: float) -> None:
        random, here = self._random, self._pieces[-1][-1]
        path = wander(self._count(seconds), int(random.integers(2, 9)), len(here), random)
        spread = self._size * random.uniform(0.05, 0.5) * np.exp(random.normal(0, 0.5, 3))
        self._add(here + (path - path[0]) * spread / len(here) ** 0.5)

    def trajectory(self, names: tuple[str, ...]) -> Trajectory:
        """All that was done, with tremor and drift that vary from piece to piece."""
        positions = np.concatenate(self._pieces)
        times = np.arange(len(positions)) * self._interval
        levels = self._size * self._log_uniform(3e-4, 2e-2, len(self._pieces))
        noise = self._random.standard_normal(positions.shape)
        noise *= levels.repeat([len(piece) for piece in self._pieces])[:, None, None]
        for samples in (2, 16):
            positions += moving_average(times, noise, samples * self._interval) * samples**0.5 / 2
        return Trajectory(times, positions, names)

    def _move(self, target: Floats) -> bool:
        """A slightly bowed minimum-jerk move, unless the hand is there already."""
        here = self._pieces[-1][-1]
        distance = float(np.linalg.norm(target - here)) / self._size
        if distance < 0.01:
            return False
        seconds = min(distance, 2) ** 0.5 * self._log_uniform(*MOVE_SECONDS, 1)[0]
        u = np.linspace(0, 1, self._count(seconds))[:, None, None]
        eased = u**3 * (10 - 15 * u + 6 * u * u)
        bow = self._random.normal(0, 0.1 * distance * self._size, 3)
        self._add(here + eased * (target - here) + bow * np.sin(np.pi * eased))
        return True

    def _log_uniform(self, low: float, high: float, count: int) -> Floats:
        return low * (high / low) ** self._random.random(count)

    def _count(self, seconds: float) -> int:
        return min(max(round(seconds / self._interval), 2), 6 * SAMPLES_A_GESTURE)

    def _add(self, piece: Floats) -> None:
        self._pieces.append(piece)
        self._frames += len(piece)
