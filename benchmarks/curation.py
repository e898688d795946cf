"""How well `curate` finds spoiled episodes, beside forge-robotics and duration alone, and its cost.

FORGE_PYTHON may name the Python of a venv that holds forge-robotics.
"""

import json
import logging
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.metrics import roc_auc_score
from spoilers import FORMS, with_a_tenth_spoiled
from timing import command, data_folder

from trajsig_ros.evaluation.curating import Episode, curate, read_episodes

SETS = {"Piper": "lerobot_v3", "G1": "lerobot_v21", "RoboTasks": "robotasks.npz"}
# The measures were designed on other draws.
DRAWS = range(20)
FORGE = """
import json, pickle, sys, time
import numpy as np
from forge.quality import QualityAnalyzer
rows, start, scores = pickle.load(sys.stdin.buffer), time.process_time(), []
for times, values, gripper in rows:
    times, values = np.array(times), np.array(values)
    analyzer = QualityAnalyzer(gripper_dim=gripper, fps=1 / np.median(np.diff(times)))
    # Its measures of stillness take actions to be steps, so it gets both kinds.
    actions = values, np.diff(values, axis=0, prepend=values[:1])
    found = [analyzer.analyze_episode_arrays("", each, values, times) for each in actions]
    scores.append([*(-each.overall_score for each in found), -(found[0].ldlj or 0)])
print(json.dumps([scores, (time.process_time() - start) / 2]))
"""


def forge(trajectories):
    """(episodes, 3): its overall score in two ways and its jerk alone; and its CPU seconds."""
    rows = [
        (t.times.tolist(), t.channels.tolist(), -1 if t.channels.shape[1] < 10 else 22)
        if t.channel_names
        else (t.times.tolist(), np.c_[t.positions[:, 0], t.orientations[:, 0]].tolist(), -1)
        for t in trajectories
    ]
    line = [os.environ.get("FORGE_PYTHON", sys.executable), "-I", "-c", FORGE]
    done = subprocess.run(line, input=pickle.dumps(rows), stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def standardised(tasks, values):
    """Within each task, as ours are."""
    tasks, values = np.array(tasks), np.array(values, float)
    for task in set(tasks):
        own = values[tasks == task] - np.median(values[tasks == task], axis=0)
        values[tasks == task] = own / (own.std(axis=0) + 1e-9)
    return values


def accuracy():
    sets = {
        name: [
            (each.task, each.trajectory) for each in read_episodes(data_folder() / "robots" / file)
        ]
        for name, file in SETS.items()
    }
    others = {"Piper": sets["G1"], "G1": sets["Piper"], "RoboTasks": sets["RoboTasks"]}
    names, kinds, flags, scores, seconds = [], [], [], [], np.zeros(2)
    for name, episodes in sets.items():
        for draw in DRAWS:
            random, first = np.random.default_rng(draw), draw * round(len(episodes) / 10)
            rows = with_a_tenth_spoiled(episodes, others[name], first, random)
            tasks, trajectories, spoils, _ = zip(*rows, strict=True)
            start = time.process_time()
            found = curate([Episode(key, *row[:2]) for key, row in enumerate(rows)])
            seconds[0] += time.process_time() - start
            found = [each.ranked for each in sorted(found, key=lambda each: each.episode.key)]
            theirs, spent = forge(trajectories)
            seconds[1] += spent
            peers = standardised(tasks, np.c_[theirs, [each.duration for each in trajectories]])
            scores += list(np.c_[[-each.score for each in found], peers[:, :3], abs(peers[:, 3])])
            names, kinds = names + [name] * len(rows), kinds + list(spoils)
            flags += [each.outlier for each in found]
    names, kinds, flags, scores = map(np.array, (names, kinds, flags, scores))
    print("set, kind, count: our AUC, flagged | forge's best AUC of three | duration's AUC")
    for name in (*SETS, "all"):
        own = (names == name) | (name == "all")
        print(f"{name}, untouched: {flags[own & (kinds == '')].mean():.1%} flagged")
        for kind in (*FORMS, "all"):
            if (bad := own & ((kinds == kind) | (kind == "all") & (kinds != ""))).any():
                rows = bad | own & (kinds == "")
                ours, *peers, duration = (roc_auc_score(bad[rows], each) for each in scores[rows].T)
                print(
                    f"{name}, {kind}, {bad.sum()}: {ours:.3f}, {flags[bad].mean():.0%} | "
                    f"{max(peers):.2f} | {duration:.2f}"
                )
    print("CPU ms an episode: ours {:.1f}, forge {:.1f}".format(*1000 * seconds / len(kinds)))


def growth():
    """The command, on the Piper's episodes over and over with a little noise."""
    source, random = data_folder() / "robots/lerobot_v3", np.random.default_rng(0)
    episodes = [each.trajectory for each in read_episodes(source)]
    for count in 100, 1000, 10_000:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(
                source / "meta", meta := Path(folder, "set/meta"), copy_function=shutil.copyfile
            )
            info = json.loads((meta / "info.json").read_text()) | {"total_episodes": count}
            (meta / "info.json").write_text(json.dumps(info))
            (files := Path(folder, "set/data/chunk-000")).mkdir(parents=True)
            chosen = [episodes[index % len(episodes)] for index in range(count)]
            values = np.concatenate([each.channels for each in chosen])
            values = (values + random.normal(0, 0.01, values.shape)).astype(np.float32)
            indices = np.repeat(np.arange(count), [len(each) for each in chosen])
            columns = {
                "observation.state": pa.FixedSizeListArray.from_arrays(values.ravel(), 7),
                "timestamp": np.concatenate([each.times for each in chosen]),
                "episode_index": indices,
                "task_index": 0 * indices,
            }
            pq.write_table(pa.table(columns), files / "file-000.parquet")
            cost = command("curate", meta.parent, "-o", Path(folder, "out"))
            print(f"{count} episodes: {cost.cpu:.1f} CPU s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for part in sys.argv[1:] or ("accuracy", "growth"):
        {"accuracy": accuracy, "growth": growth}[part]()
