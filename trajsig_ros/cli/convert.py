"""trajsig convert: any recording as a trajectory CSV, unsmoothed."""

import argparse
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from trajsig_ros.cli.label_options import add_label_options, label_source
from trajsig_ros.cli.losses import with_losses
from trajsig_ros.cli.options import add_config_option, add_input_options, config_from, given
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import add_force_option, protect_outputs
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.inputs import opened_once, read_trajectory
from trajsig_ros.io.labels import find_labels, label_file_of, read_labels, write_labels
from trajsig_ros.io.lerobot import LeRobotDataset, is_lerobot
from trajsig_ros.io.tables import write_csv
from trajsig_ros.pipeline import open_trajectory, refuse_reading_options
from trajsig_ros.trajectory.recording import Segment
from trajsig_ros.trajectory.types import DEFAULT_POINT, Trajectory

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a bag, a table or a C3D file")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.csv", help="file to write"
    )
    parser.add_argument("--orientations", action="store_true", help="add qx, qy, qz, qw columns")
    parser.add_argument("--episode", type=int, metavar="N", help="of a LeRobot data set")
    add_force_option(parser)
    add_config_option(parser)
    add_input_options(parser)
    add_label_options(parser)


def run(arguments: argparse.Namespace) -> int:
    source, output = arguments.input, arguments.output
    protect_outputs({"trajectory table": output}, [source, arguments.config], arguments.force)
    with error_context(source), opened_once(source):
        whole = with_losses(_read(arguments))
        trajectory = _chosen(whole, arguments)
        # Any lone point stands for any other, so its name alone is not worth a longer header.
        plain = len(trajectory.names) == 1 and not trajectory.frame
        written = replace(trajectory, names=(DEFAULT_POINT,)) if plain else trajectory
        segments = _segments(arguments, whole)
        stale = _stale_labels(arguments, whole, segments)
        write_csv(output, written, arguments.orientations)
    if stale:
        stale.unlink()
    labels = None
    if segments is not None and not label_file_of(output):
        write_labels(labels := str(output.with_suffix(".labels.csv")), segments)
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


def _read(arguments: argparse.Namespace) -> Trajectory:
    if arguments.episode is None:
        return open_trajectory(arguments.input, arguments.topics or (), config_from(arguments))
    if not is_lerobot(arguments.input):
        raise TrajsigError("--episode is for a LeRobot data set, which has meta/info.json")
    refuse_reading_options(config_from(arguments), "a LeRobot data set")
    for episode in LeRobotDataset(arguments.input):
        if episode.index == arguments.episode:
            return episode.trajectory
    raise TrajsigError(f"it has no episode {arguments.episode}")


def _chosen(whole: Trajectory, arguments: argparse.Namespace) -> Trajectory:
    if not (arguments.origin or arguments.channels):
        return whole.select(arguments.points) if arguments.points else whole
    from trajsig_ros.trajectory.preprocessing import Preprocessing

    return Preprocessing.from_mapping(given(arguments)).for_input(whole).choose(whole)


def _segments(arguments: argparse.Namespace, whole: Trajectory) -> tuple[Segment, ...] | None:
    source = arguments.input
    try:
        labels = find_labels(source, label_file_of(source), label_source(arguments))
        return labels.placed(whole) if labels else None
    except TrajsigError as error:
        logger.warning("the labels were not converted: %s", error)
        return None


def _stale_labels(
    arguments: argparse.Namespace, whole: Trajectory, segments: tuple[Segment, ...] | None
) -> Path | None:
    """The label file beside the output, if it is another recording's and may go."""
    output = arguments.output
    found = label_file_of(output) if output.parent.is_dir() else None
    if not found or found == label_file_of(arguments.input):
        return None
    with suppress(TrajsigError):
        if read_labels(found) == segments:
            return None
    if arguments.force:
        return found
    with suppress(TrajsigError):
        # Labels that were written or corrected for an earlier conversion of this recording stay.
        if _holds(read_trajectory(output), whole):
            if segments is not None:
                logger.warning("%s: kept, though the input's labels differ; see --force", found)
            return None
    raise TrajsigError(
        f"{found} holds another recording's labels; choose another name, or drop them with --force"
    )


def _holds(earlier: Trajectory, whole: Trajectory) -> bool:
    """Whether `earlier` is some of the points and channels of `whole`."""
    if not np.array_equal(earlier.times, whole.times):
        return False
    pairs = [(earlier.positions, whole.positions), (earlier.channels, whole.channels)]
    return all(
        old is None or (new is not None and np.isin(old[np.isfinite(old)], new).all())
        for old, new in pairs
    )
