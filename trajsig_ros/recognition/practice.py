"""A simulated stream made from isolated examples, for the spotter to learn from.

Between the gestures the hand rests, moves to the next start, wanders, or goes straight on.
"""

from collections.abc import Sequence

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.recognition.variation import garbled, linear_changes, wander
from trajsig_ros.trajectory.activity import reach
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.resampling import resample
from trajsig_ros.trajectory.smoothing import moving_average
from trajsig_ros.trajectory.types import Trajectory

SAMPLES_A_GESTURE = 48
# Standard deviations of the logarithms of a gesture's speed and size.
SPEED_SPREAD = 0.25
SIZE_SPREAD = 0.3
ANCHORED_SIZE_SPREAD = 0.08


def practice_stream(
    examples: Sequence[Recording],
    background: Sequence[Trajectory],
    count: int,
    anchored: bool,
    random: np.random.Generator,
) -> Recording:
    """`count` varied gestures, each class equally often. `examples` are clean and without rest."""
    labels = np.unique([e.segments[0].label for e in examples], return_inverse=True)[1]
    chances = 1 / np.bincount(labels)[labels]
    chosen = random.choice(len(examples), count, p=chances / chances.sum())
    duration = float(np.median([example.trajectory.duration for example in examples]))
    size = float(np.median([reach(example.trajectory) for example in examples]))
    stream = _Stream(examples[0].trajectory.positions[0], duration / SAMPLES_A_GESTURE, size, anchored, random)
    segments = []
    for index, change in zip(chosen, linear_changes(count, random), strict=True):
        example, other = examples[index], examples[random.integers(len(examples))].trajectory
        filler = random.random()
        if filler < 0.25 and background:
            source = background[random.integers(len(background))]
            start = random.uniform(source.times[0], max(source.times[-1] - 2 * duration, source.times[0]))
            stream.perform(source.between(start, start + 2 * duration), change)
        elif filler < 0.35:
            stream.perform(garbled(other, example.trajectory, random), change)
        elif filler < 0.6:
            stream.roam(duration * random.uniform(0.7, 2))
        start, end = stream.perform(example.trajectory, change)
        label, action = example.segments[0].label, example.segments[0].action
        if action is not None:
            action = float(np.interp(action, example.trajectory.times[[0, -1]], (start, end)))
        segments.append(Segment(start, end, label, action))
    stream.rest(2.0)
    return Recording("practice", stream.trajectory(examples[0].trajectory.names), tuple(segments))


class _Stream:
    def __init__(
        self, start: Floats, interval: float, size: float, anchored: bool, random: np.random.Generator
    ) -> None:
        self._pieces, self._frames = [start[None]], 1
        self._interval, self._size, self._anchored, self._random = interval, size, anchored, random
        # Pauses and moves are in seconds, for gestures of a second or two; others get their share.
        self._pace = float(np.clip(interval * SAMPLES_A_GESTURE, 0.5, 2.0)) / 2

    def perform(self, motion: Trajectory, change: Floats) -> tuple[float, float]:
        """Go to the motion's start and make it; gives its start and end time."""
        random, here = self._random, self._pieces[-1][-1]
        if len(motion) < 2:
            return self._now, self._now
        scale = np.exp(random.normal(0, ANCHORED_SIZE_SPREAD if self._anchored else SIZE_SPREAD))
        frames = self._count(motion.duration * np.exp(random.normal(0, SPEED_SPREAD)))
        path = resample(motion.times, motion.positions, frames) @ (change * scale)
        if not self._anchored:
            stride = random.normal(0, 0.4 * self._size, 3) * (random.random() < 0.7)
            if random.random() < 0.4:  # Back to about where the last motion began.
                stride = stride / 3 + (self._pieces[-1][0] - here).mean(axis=0)
            path += (here - path[0]).mean(axis=0) + stride
        self.rest(random.exponential(0.8) * (random.random() < 0.6))
        distance = float(np.linalg.norm(path[0] - here)) / self._size
        if distance > 0.01:
            seconds = self._pace * min(distance, 2) ** 0.5 * random.uniform(0.4, 1.8)
            u = np.linspace(0, 1, self._count(seconds))[:, None, None]
            bow = random.normal(0, 0.1 * distance * self._size, 3)
            eased = u**3 * (10 - 15 * u + 6 * u * u)  # Minimum jerk.
            self._add(here + eased * (path[0] - here) + bow * np.sin(np.pi * eased))
            self.rest(random.exponential(0.5) * (random.random() < 0.5))
        start = self._now
        self._add(path)
        return start, self._now

    def rest(self, seconds: float) -> None:
        if seconds > 0:
            self._add(np.repeat(self._pieces[-1][-1:], self._count(seconds), axis=0))

    def roam(self, seconds: float) -> None:
        random, here = self._random, self._pieces[-1][-1]
        path = wander(self._count(seconds), int(random.integers(2, 9)), len(here), random)
        spread = self._size * random.uniform(0.05, 0.5) * np.exp(random.normal(0, 0.5, 3))
        self._add(here + (path - path[0]) * spread / len(here) ** 0.5)

    def trajectory(self, names: tuple[str, ...]) -> Trajectory:
        """With tremor and drift that vary from piece to piece."""
        random = self._random
        positions = np.concatenate(self._pieces)
        times = np.arange(len(positions)) * self._interval
        levels = self._size * np.exp(random.uniform(np.log(3e-4), np.log(2e-2), len(self._pieces)))
        level = np.repeat(levels, [len(piece) for piece in self._pieces])[:, None, None]
        noise = random.standard_normal(positions.shape) * level
        for window in (2, 16):
            positions += moving_average(times, noise, window * self._interval) * (window / 4) ** 0.5
        return Trajectory(times, positions, names)

    @property
    def _now(self) -> float:
        return (self._frames - 1) * self._interval

    def _count(self, seconds: float) -> int:
        return min(max(round(seconds / self._interval), 2), 20 * SAMPLES_A_GESTURE)

    def _add(self, piece: Floats) -> None:
        self._pieces.append(piece)
        self._frames += len(piece)
