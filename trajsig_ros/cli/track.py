"""trajsig track: a camera bag, or two videos, as an unsmoothed trajectory CSV."""

import argparse
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros import pipeline
from trajsig_ros.cli.options import add_input_options, config_from
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import protect_inputs
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.inputs import collect
from trajsig_ros.io.paths import is_bag
from trajsig_ros.io.tables import write_csv
from trajsig_ros.tracking.recordings.sources import CAMERAS, SKELETON, STEREO, trackers_for
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)

# Options that stand for the trackers' parameters of the same names.
PARAMETERS = ("colors", "calibration", "calibration_scale", "images", "registered", "fixed_frame")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a bag, or left and right videos")
    add("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    add(
        "--color",
        "--colour",
        dest="colors",
        action="append",
        metavar="[NAME=]COLOUR",
        help="a name such as red (the default), an HSV range such as 170-10,120-255,50-255, or a "
        "saved target; repeat it for several markers",
    )
    add("--config", metavar="YAML", help="the nodes' settings, as for trajsig run")
    add("--calibration", nargs="+", metavar="YAML", help="ROS or OpenCV files, left first")
    add("--calibration-scale", type=float, metavar="M", help="metres per unit of the baseline")
    add("--images", choices=("raw", "rectified"), help="if the topics' names do not tell")
    add("--registered", action="store_true", default=None, help="depth is registered to colour")
    add("--fixed-frame", metavar="FRAME", help="give positions in this frame of the bag's TF")
    add_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    source, output = arguments.inputs[0], arguments.output
    targets = [color.rpartition("=")[2] for color in arguments.colors or ()]
    settings = [arguments.config, *(arguments.calibration or ()), *targets]
    protect_inputs([output], [*arguments.inputs, *settings])
    errors: list[float] = []
    samples = _samples(arguments, lambda found: errors.extend(found[np.isfinite(found)].tolist()))
    with error_context(source):
        trajectory = collect(samples)
        choice = Preprocessing(points=arguments.points or (), origin=arguments.origin or "")
        trajectory = choice.for_input(trajectory).choose(trajectory)
    write_csv(output, trajectory, orientations=False)
    shares = np.isfinite(trajectory.positions[..., 0]).mean(axis=0).tolist()
    tracked = dict(zip(trajectory.names, shares, strict=True))
    for name in (name for name, share in tracked.items() if not share):
        logger.warning("%s: %s was never found; check --color and the calibration", source, name)
    error = float(np.median(errors)) if errors else None
    notes = [f"{name} tracked in {share:.1%}" for name, share in tracked.items()]
    notes += [f"median reprojection error {error:.2f} px"] if errors else []
    record = {
        "file": str(source),
        "output": str(output),
        "frames": len(trajectory),
        "frame": trajectory.frame,
        "tracked": tracked,
        "reprojection_error": error,
    }
    emit(arguments, record, f"{output}: {len(trajectory)} frames; {'; '.join(notes)}")
    return 0


def _samples(arguments: argparse.Namespace, on_errors: Callable[[Any], None]) -> Iterator[Sample]:
    config = config_from(arguments)
    configured = pipeline.tracker_parameters(config)
    given = {key: value for key in PARAMETERS if (value := getattr(arguments, key)) is not None}
    source, *others = arguments.inputs
    if not source.exists():
        raise TrajsigError("no such file or folder")
    if len(others) != (0 if is_bag(source) else 1):
        raise TrajsigError("give one bag, or a left and a right video")
    if others:
        from trajsig_ros.tracking.options import StereoSettings
        from trajsig_ros.tracking.recordings.playback import track_videos

        if arguments.fixed_frame:
            raise TrajsigError("videos have no TF for --fixed-frame")
        settings = StereoSettings.from_mapping(configured.get(STEREO, {}) | given)
        for result in track_videos(source, others[0], settings):
            on_errors(result.errors)
            yield result.sample
        return
    from trajsig_ros.io.bags.reader import Bag

    topics = arguments.topics or ()
    with Bag(source) as bag:
        wanted = [kind for kind in configured if kind in CAMERAS] or CAMERAS
        kinds = trackers_for(bag, topics, wanted if arguments.colors else list(configured), False)
        if kinds == [SKELETON] and arguments.points:
            origin = Preprocessing(origin=arguments.origin or "").origin_point
            given["joints"] = (*arguments.points, origin)
        parameters = {kind: configured.get(kind, {}) | given for kind in kinds}
        yield from pipeline.track(bag, topics, parameters, on_errors)
