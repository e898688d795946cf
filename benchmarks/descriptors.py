"""The descriptors' time against length, their error on a helix, and the stage's load."""

from functools import partial

import numpy as np
from timing import race

from trajsig_ros.descriptors.lrfb import lrfb
from trajsig_ros.descriptors.signature import ESTIMATORS, full_signature
from trajsig_ros.descriptors.stage import Describer
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory

LENGTHS = (50, 200, 2000, 20_000, 200_000)
RANDOM = np.random.default_rng(0)


def wandering(count, rate=100, noise=1e-3):
    """A simulated hand."""
    times = np.arange(count) / rate
    waves = np.sin(np.outer(times, [2.1, 3.7, 5.3]) + np.arange(3))
    return times, 0.15 * waves + RANDOM.normal(0, noise, (count, 3))


def time_against_length():
    growths = {
        "longer": wandering,
        "denser": lambda count: wandering(count, count / 2),
        "denser without noise": lambda count: wandering(count, count / 2, 0),
    }
    print("microseconds a sample at lengths", *LENGTHS)
    for name, work in {"signature": full_signature, "LRFb": lrfb}.items():
        for growth, motion in growths.items():
            times = race({n: partial(work, *motion(n)) for n in LENGTHS}, rounds=2)
            print(f"  {name}, {growth}:", *(f"{1e6 * time / n:.1f}" for n, time in times.items()))


def error_on_a_helix():
    print("median error of curvature and torsion, %, on three turns of a helix in three seconds")
    for count, noise, even in [
        (100, 0, 1),
        (100, 0, 0),
        (1000, 0, 1),
        (1000, 0, 0),
        (300, 1e-3, 1),
    ]:
        times = np.linspace(0, 3, count) if even else np.sort(RANDOM.uniform(0, 3, count))
        angles = 2 * np.pi * times
        xyz = np.column_stack([0.1 * np.cos(angles), 0.1 * np.sin(angles), 0.03 * angles])
        xyz += RANDOM.normal(0, noise, xyz.shape)
        for estimator in ESTIMATORS:
            ratios = full_signature(times, xyz, estimator).values[:, ::2] * 0.0109 / [0.1, 0.03]
            kappa, tau = 100 * np.median(np.abs(ratios - 1), axis=0)
            sampling = f"{count} {'even' if even else 'random'} samples, noise {1e3 * noise:g} mm"
            print(f"  {sampling}, {estimator}: {kappa:.2g}, {tau:.2g}")


def stage_load():
    for rate in (30, 100, 1000):
        times, xyz = wandering(10 * rate, rate)
        samples = list(Trajectory(times, np.stack([xyz, -xyz], 1), ("left", "right")).samples())
        (seconds,) = race({"": lambda s=samples: list(run_stage(Describer(), s))}, 1).values()
        print(f"descriptor stage, two points at {rate} Hz: {10 * seconds:.1f}% of a core")


if __name__ == "__main__":
    time_against_length()
    error_on_a_helix()
    stage_load()
