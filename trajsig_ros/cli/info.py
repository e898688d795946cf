"""trajsig info"""

import argparse
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.cli.label_options import add_label_options, label_source
from trajsig_ros.cli.losses import with_losses
from trajsig_ros.cli.options import add_config_option, add_input_options, config_from
from trajsig_ros.cli.output import emit
from trajsig_ros.errors import TopicChoiceError, TrajsigError, error_context
from trajsig_ros.io.c3d import is_c3d
from trajsig_ros.io.datasets import find_entries, is_archive, read_dataset
from trajsig_ros.io.inputs import opened_once
from trajsig_ros.io.labels import find_labels, label_file_of
from trajsig_ros.io.lerobot import LeRobotDataset, is_lerobot
from trajsig_ros.io.paths import is_bag
from trajsig_ros.io.stored import stored_kind
from trajsig_ros.io.tables.reader import table_layout
from trajsig_ros.pipeline import needs_tracking, open_trajectory, table_settings
from trajsig_ros.trajectory.types import Trajectory

# A step this many times the usual one is a gap.
GAP_STEPS = 2.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=Path, metavar="INPUT", help="a recording, data set, model or reference"
    )
    add_config_option(parser)
    add_input_options(parser)
    add_label_options(parser)


def run(arguments: argparse.Namespace) -> int:
    path = arguments.input
    with error_context(path):
        if not path.exists():
            raise TrajsigError("no such file or folder")
        if kind := stored_kind(path):
            facts = {"kind": kind, **_stored(path, kind)}
        elif is_lerobot(path):
            facts = _lerobot(path)
        elif is_archive(path) or (path.is_dir() and not is_bag(path)):
            facts = {"kind": "data set", **_dataset(path, arguments)}
        else:
            with opened_once(path):
                facts = _recording(path, arguments)
    lines = [f"{key.replace('_', ' ')}: {_text(key, value)}" for key, value in facts.items()]
    emit(arguments, {"file": str(path), **facts}, "\n  ".join([str(path), *lines]))
    return 0


def _stored(path: Path, kind: str) -> dict[str, Any]:
    if kind == "reference":
        from trajsig_ros.feedback.reference import Reference

        return Reference.load(path).summary()
    from trajsig_ros.recognition.model import GestureModel

    return GestureModel.load(path).summary()


def _lerobot(path: Path) -> dict[str, Any]:
    dataset = LeRobotDataset(path)
    episodes = [(episode.task, len(episode.trajectory)) for episode in dataset]
    return {
        "kind": f"LeRobot data set {dataset.version}",
        "episodes": len(episodes),
        "samples": sum(count for _, count in episodes),
        "rate": dataset.fps,
        "channels": dataset.channel_names,
        "tasks": Counter(task for task, _ in episodes),
    }


def _dataset(path: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    """A folder's recordings are not read, only their labels."""
    if is_archive(path):
        recordings = read_dataset(path)
        return {
            "recordings": len(recordings),
            "points": sorted({name for r in recordings for name in r.trajectory.names}),
            "people": len({r.subject for r in recordings} - {""}),
            "labels": Counter(segment.label for r in recordings for segment in r.segments),
        }
    entries, labels, unlabelled = find_entries(path), Counter[str](), []
    for entry in entries:
        if own := find_labels(entry.path, entry.label_file, label_source(arguments)):
            labels.update(segment.label for segment in own.segments)
        elif entry.folder_label:
            labels[entry.folder_label] += 1
        else:
            unlabelled.append(entry.name)
    return {"recordings": len(entries), "labels": labels, "without_labels": unlabelled}


def _recording(path: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    topics = arguments.topics or ()
    config = config_from(arguments)
    facts: dict[str, Any]
    facts = _bag(path) if is_bag(path) else {"kind": "C3D" if is_c3d(path) else "joint table"}
    if not (is_bag(path) or is_c3d(path) or arguments.tool):
        facts["kind"] = table_layout(path, table_settings(config)).name
    try:
        if not arguments.config and needs_tracking(path, topics):
            raise TrajsigError("they are still to be tracked; use trajsig track, or give --config")
        whole = with_losses(open_trajectory(path, topics, config))
    except TrajsigError as error:
        # Finding out what to choose is what this command is for.
        if topics or not (is_bag(path) or isinstance(error, TopicChoiceError)):
            raise
        facts["no_points"] = str(error).removeprefix(f"{path}: ")
    else:
        facts |= _trajectory(whole.select(arguments.points) if arguments.points else whole)
    if labels := find_labels(path, label_file_of(path), label_source(arguments)):
        facts["labels"] = Counter(segment.label for segment in labels.segments)
    return facts


def _bag(path: Path) -> dict[str, Any]:
    from trajsig_ros.io.bags.reader import Bag

    with Bag(path) as bag:
        return {
            "kind": "bag",
            "messages": sum(topic.count for topic in bag.topics.values()),
            "recorded_from": bag.start,
            "recorded_to": bag.end,
            "topics": [asdict(topic) for topic in bag.topics.values()],
        }


def _trajectory(trajectory: Trajectory) -> dict[str, Any]:
    times = trajectory.times
    steps = np.diff(np.unique(times))
    usual = float(np.median(steps)) if len(steps) else 0.0
    present = np.isfinite(trajectory.positions).all(axis=2)
    seen = trajectory.positions[present]
    return {
        "points": trajectory.names,
        "frame": trajectory.frame,
        "orientations": trajectory.orientations is not None,
        "channels": trajectory.channel_names,
        "samples": len(times),
        "start": float(times.min()),
        "end": float(times.max()),
        "duration": float(np.ptp(times)),
        "rate": 1 / float(steps[steps <= GAP_STEPS * usual].mean()) if usual else None,
        "gaps": int((steps > GAP_STEPS * usual).sum()),
        "longest_step": float(steps.max(initial=0)),
        "late_or_repeated": int((times[1:] <= np.maximum.accumulate(times)[:-1]).sum()),
        "missing": {
            name: count
            for name, count in zip(trajectory.names, (~present).sum(axis=0).tolist(), strict=True)
            if count
        },
        "extent": np.ptp(seen, axis=0).tolist() if len(seen) else [],
    }


_UNITS = {"rate": " Hz", "extent": " m", "size": " m", "tolerance": " m"} | dict.fromkeys(
    ("recorded_from", "recorded_to", "start", "end", "duration", "longest_step"), " s"
)


def _text(key: str, value: Any) -> str:
    if value is None or value in ("", [], (), {}):
        return "none"
    if isinstance(value, dict):
        return ", ".join(f"{name} ({item})" for name, item in value.items())
    if isinstance(value, list | tuple):
        if isinstance(value[0], dict):
            return "".join("\n    {name}  {type}  {count} messages".format(**row) for row in value)
        return ", ".join(_text("", item) for item in value) + _UNITS.get(key, "")
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".") + _UNITS.get(key, "")
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
