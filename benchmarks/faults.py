"""Known faults to put into recordings. Each kind comes in several forms, chosen at random."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from trajsig_ros.feedback.model.geometry import extent
from trajsig_ros.trajectory.resampling import arc_length, interpolate
from trajsig_ros.trajectory.smoothing import moving_average

FORMS = {
    "off_path": ("bump", "plateau", "vertical"),
    "shape": ("zigzag", "spiral"),
    "too_fast": ("part", "whole"),
    "too_slow": ("part", "whole"),
    "too_large": ("about the centre", "about the start"),
    "too_small": ("about the centre", "about the start"),
    "pause": ("still", "trembling"),
    "skipped": ("jump", "shortcut", "end", "start"),
    "extra": ("loop", "out and back", "repeat"),
    "tracking_lost": ("empty", "no rows", "frozen"),
}


def with_fault(trajectory, kind, form, random):
    """The faulty trajectory and the fault's span. Faults of the path go to the busiest point."""
    times, positions = trajectory.times, trajectory.positions.copy()
    tick, size = np.median(np.diff(times)), extent(positions)
    travel = arc_length(moving_average(times, positions, 0.2))
    begin, finish = np.interp([0.02, 0.98], travel / travel[-1], times)
    duration = finish - begin
    # A fifth to a third of the motion, by a clock that is half time and half distance.
    clock = (travel / travel[-1] + np.clip((times - begin) / duration, 0, 1)) / 2
    width = random.uniform(0.2, 0.33)
    a, b = np.searchsorted(clock, random.uniform(0.1, 0.9 - width) + np.array([0, width]))
    point = np.ptp(positions, axis=0).sum(axis=1).argmax()
    chord = positions[b, point] - positions[a, point]
    across = np.linalg.qr(np.column_stack([chord, random.normal(size=(3, 2))]))[0].T
    phase = np.linspace(0, 1, b - a)[:, None]
    span = times[a], times[b]

    def spliced(start, rows, end, sources=None):
        """`rows` in place of the samples from `start` to `end`, with the rest as at `sources`."""
        joined = np.concatenate([positions[:start], rows, positions[end:]])
        if sources is None:
            sources = np.linspace(start, end - (end > start), len(rows)).astype(int)
        others = trajectory.take(np.r_[:start, sources, end : len(times)])
        steps = np.diff(times, prepend=times[0])
        stamps = np.concatenate([steps[:start], np.full(len(rows), tick), steps[end:]]).cumsum()
        stamps += times[0]
        span = stamps[[max(start - 1, 0), min(start + len(rows), len(stamps) - 1)]]
        return replace(others, times=stamps, positions=joined), tuple(span)

    if kind == "off_path":
        profile = np.sin(np.pi * phase) ** 2
        direction = np.eye(3)[2] * random.choice([-1, 1]) if form == "vertical" else across[1]
        profile = np.minimum(2.5 * profile, 1) if form == "plateau" else profile
        positions[a:b, point] += random.uniform(0.12, 0.2) * size * profile * direction
    elif kind == "shape":
        turns = 2 * np.pi * random.choice([2, 3]) * phase
        wave = np.sin(turns) * across[1] + (form == "spiral") * np.cos(turns) * across[2]
        positions[a:b, point] += (
            random.uniform(0.08, 0.14) * size * np.sin(np.pi * phase) ** 0.5 * wave
        )
    elif kind in ("too_fast", "too_slow"):
        factor = random.uniform(2.0, 3.0) ** (1 if kind == "too_slow" else -1)
        a, b = (0, len(times) - 1) if form == "whole" else (a, b)
        stamps = np.linspace(times[a], times[b], round((b - a) * factor), endpoint=False)
        return spliced(a, interpolate(times, positions, stamps), b)
    elif kind in ("too_large", "too_small"):
        centre = positions.mean(axis=0) if form == "about the centre" else positions[0]
        factor = random.uniform(1.3, 1.6) ** (1 if kind == "too_large" else -1)
        positions, span = centre + factor * (positions - centre), (begin, finish)
    elif kind == "pause":
        middle = (a + b) // 2
        rows = positions[[middle] * round(max(1.0, random.uniform(0.15, 0.3) * duration) / tick)]
        return spliced(
            middle, rows + (form == "trembling") * random.normal(0, 1e-3, rows.shape), middle
        )
    elif kind == "skipped":
        if form in ("end", "start"):
            cut = np.searchsorted(travel / travel[-1], 1 - width if form == "end" else width)
            a, b = (cut, len(times)) if form == "end" else (0, cut)
        bridge = np.linspace(positions[a], positions[b - 1], (b - a) // 6 * (form == "shortcut"))
        return spliced(a, bridge, b)
    elif kind == "extra":
        if form == "repeat":
            return spliced(
                b, np.concatenate([positions[b:a:-1], positions[a:b]]), b, np.r_[b:a:-1, a:b]
            )
        middle = (a + b) // 2
        turn = np.linspace(
            0, 2 * np.pi, round(max(0.8, random.uniform(0.15, 0.3) * duration) / tick)
        )[:, None]
        away = (1 - np.cos(turn)) * across[1] + (form == "loop") * np.sin(turn) * across[
            random.choice([0, 2])
        ]
        rows = positions[[middle] * len(turn)]
        rows[:, point] += random.uniform(0.08, 0.14) * size * away
        return spliced(middle, rows, middle)
    elif form == "no rows":
        return trajectory.take((times <= span[0]) | (times >= span[1])), span
    else:
        positions[a:b] = np.nan if form == "empty" else positions[a]
    return replace(trajectory, positions=positions), span


ROBOT_FORMS = {
    "orientation": ("missing", "too little", "askew", "askew for a while"),
    "channel": ("early", "far too early", "late", "never"),
    "goal_missed": ("at the end", "all the way"),
    "jerky": ("tremor", "stop and go"),
    "backwards": ("",),
}


def with_gripper(trajectory, random, shift=0.0):
    """With a simulated gripper that closes in 0.4 s, where 70% of the path lies behind."""
    times, travel = trajectory.times, arc_length(trajectory.positions)
    when = np.interp(0.7 * travel[-1], travel, times) + random.normal(shift, 0.1)
    width = 0.08 * np.clip(0.5 - (times - when) / 0.4, 0, 1) + random.normal(0, 1e-4, len(times))
    return replace(trajectory, channels=width[:, None], channel_names=("gripper",))


def with_robot_fault(trajectory, kind, form, random):
    """For a pose with a gripper from `with_gripper`."""
    times, share = trajectory.times, np.linspace(0, 1, len(trajectory))
    way = Rotation.random(random_state=random).apply([1.0, 0, 0])

    def ramp(start, end):
        return np.sin(np.pi / 2 * np.clip((share - start) / (end - start), 0, 1))[:, None] ** 2

    if kind == "orientation":
        turns = Rotation.from_quat(trajectory.orientations[:, 0])
        if form in ("missing", "too little"):
            part = (turns * turns[0].inv()).as_rotvec() * 0.5 * (form == "too little")
            turns = Rotation.from_rotvec(part) * turns[0]
        else:
            profile = ramp(0.3, 0.6) if form == "askew" else ramp(0.3, 0.45) - ramp(0.55, 0.7)
            turns = Rotation.from_rotvec(np.radians(40) * profile * way) * turns
        return replace(trajectory, orientations=turns.as_quat()[:, None])
    if kind == "channel":
        shifts = {"early": -1.2, "far too early": -3.0, "late": 1.2, "never": 100.0}
        return with_gripper(trajectory, random, shifts[form])
    if kind == "backwards":
        return replace(trajectory.take(slice(None, None, -1)), times=times)
    if form == "stop and go":
        turns = 2 * np.pi * random.integers(6, 13)
        rows = (share - np.sin(turns * share) / turns) * (len(times) - 1)
        positions = interpolate(np.arange(float(len(times))), trajectory.positions, rows)
        return replace(trajectory.take(rows.round().astype(int)), times=times, positions=positions)
    if form == "tremor":
        offsets = 0.005 * np.sin(2 * np.pi * random.uniform(4, 10) * times)[:, None] * way
    else:
        offsets = 0.02 * way * (ramp(0.7, 1) if form == "at the end" else ramp(0, 1))
    return replace(trajectory, positions=trajectory.positions + offsets[:, None])
