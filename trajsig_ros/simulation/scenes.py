"""What the demo films: a person who draws digits, and then practises an eight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.simulation.person import Person
from trajsig_ros.simulation.rig import RigSettings, facing_camera
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.types import Trajectory

# The flawed eight's lower loop swings this far (m) to the right, and the hand stops for a moment.
DETOUR = 0.12
PAUSE_SECONDS = 0.7
REST_SECONDS = 1.6
RATE = 30.0
# A trial starts at rest, and a marker at rest cannot be told from a ball of its colour.
PRACTICE_RIG = RigSettings(distractor=False)


def performance(person: Person, digits: Sequence[str]) -> Recording:
    recording = person.perform(digits)
    return replace(recording, trajectory=facing_camera(recording.trajectory))


def practice(seed: int, start: float) -> tuple[list[Trajectory], Recording]:
    """Five demonstrations of an eight, and a stream with a good and a flawed trial of it."""
    # Practice goes at half the pace of a gesture.
    person = Person(seed, 2 * RATE)
    eights = (facing_camera(person.draw("8")) for _ in range(6))
    *demonstrations, good = (replace(eight, times=2 * eight.times) for eight in eights)
    share = np.linspace(0, 1, len(good))[:, None, None]
    flawed = good.positions + np.exp(-(((share - 0.55) / 0.09) ** 2)) * [DETOUR, 0, 0]
    flawed += (good.positions[-1] - flawed[0]) * np.exp(-10 * share)
    repeats = np.ones(len(flawed), int)
    repeats[len(flawed) // 3] += round(PAUSE_SECONDS * RATE)
    flawed = flawed.repeat(repeats, axis=0)

    rest = round(REST_SECONDS * RATE)
    trials = {"good": good.positions, "flawed": flawed}
    positions, segments = good.positions[:1].repeat(rest, axis=0), []
    for name, path in trials.items():
        first = start + len(positions) / RATE
        segments.append(Segment(first, first + (len(path) - 1) / RATE, name))
        positions = np.concatenate([positions, path, path[-1:].repeat(rest, axis=0)])
    stream = replace(good, times=start + np.arange(len(positions)) / RATE, positions=positions)
    return demonstrations, Recording("practice", stream, tuple(segments))
