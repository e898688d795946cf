"""Plans for a left-out start and goal on RAIL, beside movement_primitives' DMP and ProMP."""

import logging
import sys
from collections import defaultdict
from functools import partial

import numpy as np
from movement_primitives.dmp import DMP
from movement_primitives.promp import ProMP
from timing import data_folder, race

from trajsig_ros import Planner, TrajsigError, build_reference
from trajsig_ros.io.archive import read_archive
from trajsig_ros.trajectory.resampling import arc_length, resample

TASKS = ("reaching", "pushing", "pressing")
SAMPLES, RATE = 100, 50.0
PHASES = np.linspace(0, 1, SAMPLES)
# Each peer gets, on each task, whichever of these does best there.
WEIGHTS = (5, 10, 20)


def by_length(xyz):
    xyz = np.ascontiguousarray(xyz)
    return resample(arc_length(xyz), xyz, SAMPLES)


def centimetres(path, truth):
    return 100 * np.sqrt(((by_length(path) - by_length(truth)) ** 2).sum(axis=1).mean())


def prepared(demonstrations, even):
    """Evenly in time, or along the path, which takes out rests and differences of pace."""
    if even == "path":
        return np.array([by_length(each.positions[:, 0]) for each in demonstrations])
    return np.array([resample(d.times, d.positions[:, 0].copy(), SAMPLES) for d in demonstrations])


def dmp(demonstrations, weights=10, even="path", scaling=True):
    """Of the mean, with or without its smooth scaling."""
    steps = round(RATE * np.mean([each.duration for each in demonstrations]))
    model = DMP(3, 1.0, 1 / steps, weights, smooth_scaling=scaling)
    model.imitate(PHASES, prepared(demonstrations, even).mean(axis=0))

    def plan(start, goal):
        model.configure(start_y=start, goal_y=goal)
        return model.open_loop()[1]

    return plan


def plain_dmp(demonstrations, **options):
    return dmp(demonstrations, **options, scaling=False)


def nearest_dmp(demonstrations, **options):
    """Of the demonstration whose ends are nearest."""
    ends = np.array([each.positions[[0, -1], 0] for each in demonstrations])

    def plan(start, goal):
        row = ((ends - [start, goal]) ** 2).sum(axis=(1, 2)).argmin()
        return dmp([demonstrations[row]], **options)(start, goal)

    return plan


def promp(demonstrations, weights=10, even="path"):
    phases = np.linspace(0, 1, round(RATE * np.mean([each.duration for each in demonstrations])))
    model = ProMP(3, weights)
    model.imitate(np.tile(PHASES, (len(demonstrations), 1)), prepared(demonstrations, even))

    def plan(start, goal):
        started = model.condition_position(start, t=0.0)
        return started.condition_position(goal, t=1.0).mean_trajectory(phases)

    return plan


def ours(demonstrations, through_reference=False):
    fitted = (
        Planner.of(build_reference(demonstrations))
        if through_reference
        else Planner.fit(demonstrations)
    )

    def plan(start, goal):
        try:
            return fitted.plan(start, goal).positions[:, 0]
        except TrajsigError as error:
            print(f"  refused, and so forced: {error}")
            return fitted.plan(start, goal, force=True).positions[:, 0]

    return plan


def scored(fit, groups):
    """The median distance from the real path (cm), and the worst miss of the goal (mm)."""
    errors, misses = [], []
    for group in groups:
        for row, left_out in enumerate(group):
            truth = left_out.positions[:, 0]
            path = fit(group[:row] + group[row + 1 :])(truth[0], truth[-1])
            errors.append(centimetres(path, truth))
            misses.append(1000 * np.linalg.norm(path[-1] - truth[-1]))
    return np.median(errors), max(misses)


def accuracy(groups):
    gains = defaultdict(list)
    for task in TASKS:
        own, best = [group for (name, _), group in groups.items() if name == task], np.inf
        for peer in dmp, plain_dmp, nearest_dmp, promp:
            found = {
                (weights, even): scored(partial(peer, weights=weights, even=even), own)
                for weights in WEIGHTS
                for even in ("time", "path")
            }
            choice = min(found, key=found.get)
            best = min(best, found[choice][0])
            print(f"{task}, {peer.__name__} {choice}: %.2f cm; goal %.1f mm" % found[choice])
        for name, through in ("Planner.fit", False), ("Planner.of", True):
            error, miss = scored(partial(ours, through_reference=through), own)
            gains[name].append(1 - error / best)
            print(
                f"{task}, {name}: {error:.2f} cm; goal {miss:.3f} mm; {1 - error / best:.0%} less"
            )
    for name, each in gains.items():
        print(f"{name}: {np.mean(each):.1%} less than the better peer, on average")


def speed(groups):
    fits = {
        "ours": ours,
        "DMP": dmp,
        "ProMP": promp,
        "reference": partial(ours, through_reference=True),
    }
    costs = []
    for left_out, *others in [g for (task, _), g in groups.items() if task in TASKS][::3]:
        work = {f"{name} fit": partial(fit, others) for name, fit in fits.items()}
        for name in "ours", "DMP", "ProMP":
            work[f"{name} plan"] = partial(fits[name](others), *left_out.positions[[0, -1], 0])
        costs.append(race(work, 7))
    for name in costs[0]:
        print(f"{name}: {1000 * np.median([each[name] for each in costs]):.3f} CPU ms")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    recordings = defaultdict(list)
    for each in read_archive(data_folder() / "motion/rail.npz"):
        recordings[each.segments[0].label, each.subject].append(each.trajectory)
    for part in sys.argv[1:] or ("accuracy", "speed"):
        {"accuracy": accuracy, "speed": speed}[part](recordings)
