"""trajsig convert: any recording as a trajectory CSV, unsmoothed."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from trajsig_ros.cli.label_options import add_label_options, label_source
from trajsig_ros.cli.options import add_config_option, add_input_options, config_from, given
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import protect_inputs
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.inputs import opened_once
from trajsig_ros.io.labels import find_labels, label_file_of, write_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.pipeline import open_trajectory
from trajsig_ros.trajectory.types import DEFAULT_POINT, Trajectory

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a bag or a table")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.csv", help="file to write"
    )
    parser.add_argument("--orientations", action="store_true", help="add qx, qy, qz, qw columns")
    add_config_option(parser)
    add_input_options(parser)
    add_label_options(parser)


def run(arguments: argparse.Namespace) -> int:
    source, output = arguments.input, arguments.output
    protect_inputs([output], [source, arguments.config])
    config = config_from(arguments)
    with error_context(source), opened_once(source):
        whole = open_trajectory(source, arguments.topics or (), config)
        trajectory = _chosen(whole, arguments)
        # Any lone point stands for any other, so its name alone is not worth a longer header.
        plain = len(trajectory.names) == 1 and not trajectory.frame
        written = replace(trajectory, names=(DEFAULT_POINT,)) if plain else trajectory
        write_csv(output, written, arguments.orientations)
        labels = _write_labels(arguments, whole)
    missing = int((~np.isfinite(trajectory.positions).all(axis=2)).sum())
    notes = [
        f"{len(trajectory)} samples of {', '.join(trajectory.names + trajectory.channel_names)}"
    ]
    notes += [f"{missing} positions missing"] * bool(missing)
    notes += [f"labels in {labels}"] * bool(labels)
    if trajectory.orientations is not None and not arguments.orientations:
        notes.append("--orientations would keep the orientations")
    record = {
        "file": str(source),
        "output": str(output),
        "samples": len(trajectory),
        "points": trajectory.names,
        "missing": missing,
        "labels": labels,
    }
    emit(arguments, record, f"{output}: {'; '.join(notes)}")
    return 0


def _chosen(whole: Trajectory, arguments: argparse.Namespace) -> Trajectory:
    if not (arguments.origin or arguments.channels):
        return whole.select(arguments.points) if arguments.points else whole
    from trajsig_ros.trajectory.preprocessing import Preprocessing

    return Preprocessing.from_mapping(given(arguments)).for_input(whole).choose(whole)


def _write_labels(arguments: argparse.Namespace, whole: Trajectory) -> str | None:
    """The labels go along, unless the output already has a label file."""
    target = arguments.output.with_suffix(".labels.csv")
    if target.exists():
        return None
    try:
        source = arguments.input
        labels = find_labels(source, label_file_of(source), label_source(arguments))
        if labels is None:
            return None
        write_labels(target, labels.placed(whole))
    except TrajsigError as error:
        logger.warning("the labels were not converted: %s", error)
        return None
    return str(target)
