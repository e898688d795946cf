"""Frames for the spotter to learn from: labelled streams, and one simulated from the examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.recognition.spotting.frames import STEP, FrameFeatures
from trajsig_ros.recognition.training.augmentation import BENT_AWAY, linear_changes, wander
from trajsig_ros.trajectory.resampling import arc_length, interpolate

# Standard deviations of a copy: the logarithms of its duration and its size, with an origin and
# without; its bending as a share of its size; and its posture in units.
PACE, BUILD, SIZE, BEND, POSTURE = 0.18, 0.1, 0.3, 0.12, 0.05
# A gesture's phase is this much by the way travelled, and the rest by time.
ARC_SHARE = 0.6
NO_CHAIN = -1


@dataclass(frozen=True, eq=False)
class Clip:
    """(frames, parts, 3) at every STEP. Each frame has a chain, and a phase from 0 to 1."""

    parts: Floats
    chains: Floats
    phases: Floats

    @classmethod
    def of(cls, parts: Floats, chain: int = NO_CHAIN) -> "Clip":
        """One whole gesture, or none."""
        phases = np.zeros(len(parts)) if chain == NO_CHAIN else phases_of(parts)
        return cls(parts, np.full(len(parts), chain), phases)


def phases_of(parts: Floats) -> Floats:
    travelled = arc_length(parts)
    evenly = np.arange(len(parts)) / (len(parts) - 1)
    return np.asarray(ARC_SHARE * travelled / (travelled[-1] + 1e-12) + (1 - ARC_SHARE) * evenly)


class Performer:
    """Repeats clips as other people might, with pauses, moves and other motion between them."""

    def __init__(self, features: FrameFeatures) -> None:
        self._features, self._random = features, np.random.default_rng(0)
        self._changes = linear_changes(256, self._random)
        self._clips: list[Clip] = []

    def stream(self, gestures: Sequence[Clip], others: Sequence[Clip]) -> list[Clip]:
        """Each of `gestures` once, after a non-gesture, and `others` spread among them."""
        random = self._random
        self._clips = [Clip.of(gestures[0].parts[:1])]
        clips = [*gestures, *others]
        for row in random.permutation(len(clips)).tolist():
            if row < len(gestures):
                self._perform(self._garbled(gestures[int(random.integers(len(gestures)))]))
            self._perform(self.varied(clips[row]))
        return self._clips

    def varied(self, clip: Clip, bend: float = BEND) -> Clip:
        random, features = self._random, self._features
        count = max(round(len(clip.parts) * np.exp(random.normal(0, PACE))), 3)
        evenly = np.arange(count) / (count - 1)
        rows = (evenly + random.normal(0, 0.06) * np.sin(np.pi * evenly)) * (len(clip.parts) - 1)
        parts = interpolate(np.arange(len(clip.parts), dtype=float), clip.parts, rows)
        places, spatial = features.places, features.spatial
        parts[:, :spatial] = parts[:, :spatial] @ self._changes[random.integers(256)]
        parts[:, :places] *= np.exp(random.normal(0, BUILD if features.anchored else SIZE))
        spread = bend * np.sqrt(parts.var(axis=0).mean(axis=1, keepdims=True))
        posture = np.full_like(spread, POSTURE * features.unit)
        posture[places:] *= 0.4
        nearest = np.rint(rows).astype(int).clip(0, len(clip.parts) - 1)
        parts += spread * wander(count, 4, len(spread), random)
        parts += posture * random.standard_normal(parts.shape[1:])
        phases = np.interp(rows, np.arange(len(clip.parts)), clip.phases)
        return Clip(parts, clip.chains[nearest], phases)

    def _garbled(self, gesture: Clip) -> Clip:
        """Motion as lively as a gesture, or a pose out of one, that is no gesture."""
        random, kind = self._random, self._random.integers(6)
        clip = Clip.of(gesture.parts)
        if kind < 2:
            return self.varied(clip, random.uniform(*BENT_AWAY))
        parts = self.varied(clip).parts
        pose = parts[random.integers(len(parts))]
        if kind == 2:
            spread = np.sqrt(parts.var(axis=0).mean(axis=1, keepdims=True))
            path = wander(len(parts), int(random.integers(2, 8)), len(pose), random)
            parts = pose + path * spread * random.uniform(0.1, 1.2)
        elif kind == 3 or self._features.view_invariant:
            parts = pose[None].repeat(10, axis=0)
        elif kind == 4:
            parts = pose + (parts - pose) @ np.linalg.qr(random.normal(size=(3, 3)))[0]
        else:
            parts = parts[::-1].copy()
            parts += (parts - parts[0]) * random.normal(0, 0.7, parts.shape[1:])
        return Clip.of(parts)

    def _perform(self, clip: Clip) -> None:
        """Go to the clip's start, with or without pauses, and make it."""
        random, features, here = self._random, self._features, self._clips[-1].parts[-1]
        if features.places and not features.anchored:
            parts, places = clip.parts.copy(), slice(features.places)
            stride = random.normal(0, 0.7 * features.unit, 3) * (random.random() < 0.7)
            parts[:, places] += (here - parts[0])[places].mean(axis=0) + stride
            clip = replace(clip, parts=parts)
        distance = float(np.linalg.norm(clip.parts[0] - here)) / (1.5 * features.unit)
        frames = min(distance, 2) ** 0.5 * np.exp(random.uniform(-0.5, 1)) / STEP + 1
        before, after = random.exponential(0.55 / STEP, 2) * (random.random(2) < 0.6)
        u = ((np.arange(1, before + frames + after) - before) / frames).clip(0, 1)[:, None, None]
        way = here + (clip.parts[0] - here) * u * u * (3 - 2 * u)
        self._clips += [Clip.of(way), clip]
