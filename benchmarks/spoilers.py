"""Ways to spoil a robot's episode that keep its length. Each has forms, chosen at random."""

from dataclasses import replace

import numpy as np

from trajsig_ros.io.joints import is_gripper
from trajsig_ros.trajectory.resampling import arc_length, interpolate, to_length

FORMS = {
    "hesitation": ("one halt", "several halts", "retreat"),
    "tremor": ("swing", "swing in a part", "jitter"),
    "wrong goal": ("at the end", "from midway on"),
    "missed grasp": ("stays open", "never moves"),
    "frozen": ("and jumps", "to the end"),
    "backwards": ("",),
    "another task": ("",),
}


def spoiled(episode, kind, form, other, random):
    """`other` is an episode of another task. Of another robot, it lends the form of its joints."""
    count, times = len(episode), episode.times
    tool = bool(episode.names)
    values = (
        np.c_[episode.positions[:, 0], episode.orientations[:, 0]]
        if tool
        else episode.channels.copy()
    )
    grips = np.array([is_gripper(name) for name in episode.channel_names] or [False] * 7)
    arm = np.arange(3) if tool else np.flatnonzero(~grips)
    ranges = np.ptp(values[:, arm], axis=0)
    ranges = np.full(3, ranges.max()) if tool else ranges
    travel = arc_length(values[:, arm].copy())
    rows, shares = np.arange(float(count)), np.linspace(0, 1, count)

    def on_the_way(low=0.2, high=0.8, size=None):
        return np.searchsorted(travel / travel[-1], random.uniform(low, high, size))

    if kind == "hesitation":
        lost, steps = random.uniform(0.15, 0.25) * count, np.ones(count)
        where = on_the_way(size=4 if form == "several halts" else 1)
        np.add.at(steps, where, lost / len(where) * count / (count - lost))
        clock = (steps.cumsum() - 1) / (steps.sum() - 1)
        source = np.interp(shares, clock, rows)
        if form == "retreat":
            phase = np.interp(shares, clock[[where[0] - 1, where[0]]], [0, np.pi])
            source -= 0.04 * count * np.sin(phase) ** 2
        values = np.column_stack([np.interp(source, rows, each) for each in values.T])
        # A hand that hesitates is not quite still.
        sway = interpolate(rows[::8].copy(), random.normal(size=(len(rows[::8]), len(arm))), rows)
        values[:, arm] += 0.0005 * ranges * sway
    elif kind == "tremor":
        turns = 2 * np.pi * (random.uniform(3, 6) * times[:, None] + random.random(len(arm)))
        shake = random.normal(0, 0.7, turns.shape) if form == "jitter" else np.sin(turns)
        if form == "swing in a part":
            shake *= np.abs(rows - on_the_way(0.3, 0.7))[:, None] < count / 6
        values[:, arm] += random.uniform(0.01, 0.03) * ranges * shake
    elif kind == "wrong goal":
        way = random.normal(size=len(arm)) * ranges
        way *= (
            random.uniform(0.15, 0.3)
            * np.linalg.norm(np.ptp(values[:, arm], axis=0))
            / np.linalg.norm(way)
        )
        ramp = np.interp(
            travel / travel[-1], (0.7, 1) if form == "at the end" else (0.4, 0.7), (0, 1)
        )
        values[:, arm] += (3 * ramp**2 - 2 * ramp**3)[:, None] * way
    elif kind == "missed grasp":
        fingers = values[:, grips]
        values[:, grips] = np.maximum.accumulate(fingers) if form == "stays open" else fingers[0]
    elif kind == "frozen":
        first = on_the_way(0.15, 0.6) if form == "and jumps" else on_the_way(0.6, 0.8)
        last = first + round(random.uniform(0.1, 0.2) * count) if form == "and jumps" else count
        values[first:last] = values[first]
    elif kind == "backwards":
        values = values[::-1]
    elif tool:
        values = to_length(np.c_[other.positions[:, 0], other.orientations[:, 0]], count)
    else:
        lent = to_length(other.channels, count)
        lent = lent[:, np.ptp(lent, axis=0) > 0.25 * np.ptp(lent, axis=0).max()]
        lent = lent[:, random.integers(lent.shape[1], size=values.shape[1])]
        lent = (lent - lent[0]) / np.ptp(lent, axis=0) * random.choice([-1, 1], values.shape[1])
        values = values[0] + lent * np.ptp(values, axis=0)
    if not tool:
        return replace(episode, channels=values)
    turns = values[:, None, 3:] / np.linalg.norm(values[:, 3:], axis=1)[:, None, None]
    return replace(episode, positions=values[:, None, :3], orientations=turns)


def with_a_tenth_spoiled(episodes, others, first_kind, random):
    """(task, trajectory, kind, form) rows. The kinds take turns, and an untouched one has none.

    `episodes` and `others` are (task, trajectory) pairs; the latter supply another task.
    """
    rows = [(task, trajectory, "", "") for task, trajectory in episodes]
    kinds = [k for k in FORMS if k != "missed grasp" or episodes[0][1].channel_names]
    for turn, row in enumerate(random.choice(len(rows), round(len(rows) / 10), replace=False)):
        (task, trajectory), kind = episodes[row], kinds[(first_kind + turn) % len(kinds)]
        form, unlike = random.choice(FORMS[kind]), [t for name, t in others if name != task]
        other = unlike[random.integers(len(unlike))]
        rows[row] = task, spoiled(trajectory, kind, form, other, random), kind, str(form)
    return rows
