"""trajsig track: hands, a body or markers in videos or a camera bag, as a trajectory CSV."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from trajsig_ros import pipeline
from trajsig_ros.cli.options import add_input_options, config_from
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import add_force_option, protect_outputs
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.inputs import collect
from trajsig_ros.io.paths import is_bag
from trajsig_ros.io.tables import write_csv
from trajsig_ros.tracking.recordings.sources import CAMERAS, RGBD, SKELETON, STEREO
from trajsig_ros.tracking.recordings.tally import Tally
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)

# Options that stand for the trackers' parameters of the same names.
PARAMETERS = (
    "colors",
    "calibration",
    "calibration_scale",
    "images",
    "registered",
    "depth_scale",
    "fixed_frame",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="a bag, a video, or the videos of calibrated cameras",
    )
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
    add(
        "--calibration",
        nargs="+",
        metavar="FILE",
        help="ROS, OpenCV, Kalibr or TOML files, left first",
    )
    add("--calibration-scale", type=float, metavar="M", help="metres per unit of the baseline")
    add("--images", choices=("raw", "rectified"), help="if the topics' names do not tell")
    add("--registered", action="store_true", default=None, help="depth is registered to colour")
    add("--depth-scale", type=float, metavar="M", help="metres per unit of depth")
    add("--fixed-frame", metavar="FRAME", help="give positions in this frame of the bag's TF")
    add_force_option(parser)
    add_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    source, output = arguments.inputs[0], arguments.output
    targets = [color.rpartition("=")[2] for color in arguments.colors or ()]
    settings = [arguments.config, *(arguments.calibration or ()), *targets]
    protect_outputs({"trajectory table": output}, [*arguments.inputs, *settings], arguments.force)
    tally = Tally()
    with error_context(source):
        trajectory = collect(_samples(arguments, tally))
        choice = Preprocessing(points=arguments.points or (), origin=arguments.origin or "")
        trajectory = choice.for_input(trajectory).choose(trajectory)
    write_csv(output, trajectory, orientations=False)
    frames = max(tally.frames, len(trajectory))
    shares = (np.isfinite(trajectory.positions[..., 0]).sum(axis=0) / frames).tolist()
    tracked = dict(zip(trajectory.names, shares, strict=True))
    subjects = _subjects(tracked)
    if not any(shares) and subjects != tracked:
        logger.warning("%s: nobody was found", source)
    for name in (name for name, share in tracked.items() if not share and name in subjects):
        logger.warning("%s: %s was never found; check --color and the calibration", source, name)
    error = float(np.median(tally.errors)) if tally.errors else None
    notes = [f"{name} tracked in {share:.1%}" for name, share in subjects.items()]
    notes += [f"median reprojection error {error:.2f} px"] if tally.errors else []
    record = {
        "file": str(source),
        "output": str(output),
        "frames": len(trajectory),
        "frames_in": frames,
        "frame": trajectory.frame,
        "tracked": tracked,
        "reprojection_error": error,
    }
    count = f"{len(trajectory)}" + f" of {frames}" * (frames > len(trajectory))
    emit(arguments, record, f"{output}: {count} frames; {'; '.join(notes)}")
    return 0


def _subjects(tracked: dict[str, float]) -> dict[str, float]:
    """One share for a whole hand or body, in place of one for each of its points."""
    if "left_pinky_tip" in tracked and "right_pinky_tip" in tracked:
        return {f"{side} hand": tracked[f"{side}_pinky_tip"] for side in ("left", "right")}
    return {"body": tracked["spine_navel"]} if "spine_navel" in tracked else tracked


def _samples(arguments: argparse.Namespace, tally: Tally) -> Iterator[Sample]:
    config = config_from(arguments)
    given = config.setdefault(pipeline.VIDEOS, {})
    given |= {key: value for key in PARAMETERS if (value := getattr(arguments, key)) is not None}
    if arguments.colors:
        if arguments.landmarks:
            raise TrajsigError("give --color for markers or --landmarks, not both")
        if not pipeline.tracker_parameters(config).keys() & set(CAMERAS):
            config |= {STEREO: {}, RGBD: {}}
    source, *others = arguments.inputs
    if not source.exists():
        raise TrajsigError("no such file or folder")
    if not is_bag(source):
        if arguments.fixed_frame:
            raise TrajsigError("videos have no TF for --fixed-frame")
        yield from pipeline.track_videos(arguments.inputs, config, tally)
        return
    if others:
        raise TrajsigError("give one bag, or videos")
    from trajsig_ros.io.bags.reader import Bag

    topics = arguments.topics or ()
    with Bag(source) as bag:
        parameters = pipeline.trackers_for(bag, topics, config, points=False)
        if arguments.colors:
            for values in parameters.values():
                values["landmarks"] = ""
        if SKELETON in parameters and arguments.points:
            origin = Preprocessing(origin=arguments.origin or "").origin_point
            parameters[SKELETON]["joints"] = (*arguments.points, origin)
        yield from pipeline.track(bag, topics, parameters, tally)
