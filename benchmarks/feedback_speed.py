"""Speed and memory of demonstration feedback, on simulated and real motion."""

import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from faults import with_fault
from feedback_advice import WORKCELL, groups
from timing import command, cpu_seconds, race

from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.live.quality import Quality
from trajsig_ros.feedback.reference import ReferenceSettings, build_reference
from trajsig_ros.io.tables import write_csv
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory


def motion(seconds, rate, seed, rest=0.0):
    """A wandering path at about 0.3 m/s; each seed has its own timing, drift and noise."""
    random = np.random.default_rng(seed)
    times = np.arange(-rest, seconds + rest, 1 / rate)
    clock = times.clip(0, seconds)
    clock = clock + random.uniform(-0.02, 0.02) * seconds * np.sin(np.pi * clock / seconds)
    xyz = 0.3 * np.sin(clock[:, None] * [0.5, 0.81, 1.13] + [0, 1, 2])
    xyz += 0.01 * np.sin(clock[:, None] * random.uniform(0.2, 0.5, 3))
    return Trajectory.of_point(times + rest, xyz + random.normal(0, 5e-4, xyz.shape))


def live():
    demonstrations = [motion(10, 100, seed) for seed in range(5)]
    samples = list(motion(10, 1000, 9, rest=2.5).samples())
    for ignore in "nothing", "position", "pose", "size":
        reference = build_reference(demonstrations, ReferenceSettings(ignore=ignore))
        compare(reference, demonstrations[0])
        stage, costs, trials = Quality(reference), [], 0
        for sample in samples:
            start = time.process_time()
            results = stage.step(sample)
            costs.append(time.process_time() - start)
            trials += any(isinstance(result, Comparison) for result in results)
        print(
            f"live, ignoring {ignore}: {len(costs) / sum(costs):,.0f} samples/s, p99 "
            f"{np.quantile(costs, 0.99) * 1e3:.2f} ms, most {max(costs) * 1e3:.0f} ms, "
            f"{trials} trial"
        )


def node():
    from trajsig_ros import msg
    from trajsig_ros.nodes.conversions import sample_message
    from trajsig_ros.nodes.sandbox import Sandbox

    reference = build_reference([motion(10, 100, seed) for seed in range(5)])
    samples = list(motion(10, 1000, 9, rest=1.5).samples())
    due = sum(not isinstance(r, Comparison) for r in run_stage(Quality(reference), samples))
    with Sandbox() as ros, tempfile.TemporaryDirectory() as folder:
        reference.save(Path(folder, "reference"))
        progress, feedback = (
            ros.collect(msg.Progress, "progress"),
            ros.collect(msg.Feedback, "feedback"),
        )
        quality = ros.start("quality", reference=Path(folder, "reference")).popen
        points, messages = ros.publisher(msg.Sample, "points"), list(map(sample_message, samples))
        before, start = cpu_seconds(quality), time.monotonic()
        for message, sample in zip(messages, samples, strict=True):
            ros.sleep(start + sample.stamp - time.monotonic())
            points.publish(message)
        share = (cpu_seconds(quality) - before) / (time.monotonic() - start)
        ros.wait(lambda: feedback)
        ros.sleep(5)
    print(f"node at 1 kHz: {len(progress)} of {due} progress messages, {share:.0%} of a core")


def whole(seconds):
    from dtaidistance import dtw_ndim
    from tslearn.metrics import dtw_path

    demonstrations, trial = (
        [motion(seconds, 100, seed) for seed in range(5)],
        motion(seconds, 100, 9),
    )
    reference = build_reference(demonstrations)
    pair = demonstrations[0].positions[:, 0], trial.positions[:, 0]
    best = race(
        {
            "build from 5": lambda: build_reference(demonstrations),
            "compare": lambda: compare(reference, trial),
            "tslearn, path only": lambda: dtw_path(*pair),
            "dtaidistance, path only": lambda: dtw_ndim.warping_path(*pair, use_c=True),
        },
        rounds=8 if seconds < 30 else 2,
    )
    print(f"{seconds} s at 100 Hz:", ", ".join(f"{k} {v * 1e3:.1f} ms" for k, v in best.items()))


def real():
    """Each task's first recording, untouched and with a fault, against its others."""
    from tslearn.metrics import dtw_path

    random = np.random.default_rng(0)
    for name, goal in ("robots/robotasks", ""), ("robots/rail_pose", "object"):
        times = []
        for trial, *others in list(groups(name).values())[::2]:
            reference = build_reference(others, ReferenceSettings(goal=goal), WORKCELL)
            faulty, _ = with_fault(trial, "off_path", "bump", random)
            work = {
                "good": partial(compare, reference, trial),
                "faulty": partial(compare, reference, faulty),
                "tslearn": partial(dtw_path, trial.positions[:, 0], others[0].positions[:, 0]),
            }
            times.append(list(race(work, rounds=4).values()))
        print(
            name, "good {:.1f}, faulty {:.1f}, tslearn {:.1f} ms".format(*1e3 * np.mean(times, 0))
        )


def compare_command(seconds):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{seed}.csv") for seed in range(2)]
        for seed, file in enumerate(files):
            write_csv(file, motion(seconds, 100, seed))
        cost = command("compare", files[0], "--reference", files[1])
    said = cost.output.split(": ", 1)[1].splitlines()
    print(
        f"trajsig compare, two recordings of {seconds} s: {cost.cpu:.1f} s "
        f"of CPU, {cost.megabytes:.0f} MB; {said[0]}, {said[1].strip()}"
    )


if __name__ == "__main__":
    for seconds in 10, 600:
        compare_command(seconds)
    live()
    if find_spec("rclpy"):
        node()
    if find_spec("tslearn") and find_spec("dtaidistance"):
        for seconds in 10, 60:
            whole(seconds)
        real()
