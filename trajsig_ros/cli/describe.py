"""trajsig describe: a trajectory's signature or LRFb as a table and a picture."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.cli.options import (
    add_config_option,
    add_input_options,
    add_preprocessing_options,
    config_from,
    given,
)
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import add_force_option, protect_outputs
from trajsig_ros.descriptors.lrfb import LRFB_COLUMNS, local_frames, lrfb
from trajsig_ros.descriptors.signature import (
    ESTIMATORS,
    SIGNATURE_COLUMNS,
    Signature,
    full_signature,
)
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.feedback.perception import Perception, perceive
from trajsig_ros.io.tables import write_rows
from trajsig_ros.pipeline import open_trajectory
from trajsig_ros.trajectory.cleaning import good_samples, rising
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.smoothing import smooth
from trajsig_ros.trajectory.types import Trajectory

# A gap of under this many usual intervals is just slow sampling.
GAP_INTERVALS = 20
# Only the longest stretches are summarised and drawn.
MOST_SHOWN = 4


@dataclass(frozen=True, eq=False)
class TrackedPart:
    """Some `rows` of the input in which one point is tracked without a long gap."""

    point: int
    rows: Ints
    xyz: Floats
    signature: Signature


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a bag or a table")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.csv", help="table to write"
    )
    parser.add_argument(
        "--descriptor",
        choices=("signature", "lrfb"),
        default="signature",
        help="default signature, which allows for noise itself and is unsmoothed unless asked",
    )
    parser.add_argument("--plot", type=Path, metavar="OUT.png", help="also draw it")
    parser.add_argument(
        "--estimator",
        choices=ESTIMATORS,
        default=ESTIMATORS[0],
        help="signature from fitted derivatives (default) or from distances between points",
    )
    parser.add_argument(
        "--normalised", action="store_true", help="signature of the path scaled to length 1"
    )
    parser.add_argument(
        "--view-invariant", action="store_true", help="LRFb's velocity in the local frame"
    )
    add_force_option(parser)
    add_config_option(parser)
    add_input_options(parser)
    add_preprocessing_options(parser)


def run(arguments: argparse.Namespace) -> int:
    source, output = arguments.input, arguments.output
    outputs = {"descriptor table": output, "picture": arguments.plot}
    protect_outputs(outputs, [source, arguments.config], arguments.force)
    is_signature = arguments.descriptor == "signature"
    unsmoothed = is_signature and arguments.smoothing_window is None
    defaults = {"smoothing": "none"} if unsmoothed else {}
    preprocessing = Preprocessing.from_mapping(defaults | given(arguments))
    config = config_from(arguments)
    with error_context(source):
        raw = open_trajectory(source, arguments.topics or (), config)
        motion = preprocessing.for_input(raw).choose(raw)
        motion = motion.take(rising(motion.times))
        stretches = list(_stretches(motion, preprocessing, arguments.estimator))
        if not stretches:
            raise TrajsigError("no point is ever tracked")
    columns = SIGNATURE_COLUMNS if is_signature else LRFB_COLUMNS
    table = np.full((len(motion), len(motion.names), len(columns)), np.nan)
    written = np.zeros(len(motion), bool)
    for stretch in stretches:
        table[stretch.rows, stretch.point] = _values(arguments, stretch)
        # As in the paper, the signature leaves out stationary samples, but never all.
        written[stretch.rows[~(stretch.signature.stationary & is_signature)]] = True
        written[stretch.rows[0]] |= stretch.signature.stationary.all()
    shown = sorted(stretches, key=lambda one: -one.signature.arc[-1])[:MOST_SHOWN]
    seen = [(one, perceive(one.signature.times, one.xyz, one.signature)) for one in shown]
    if arguments.plot:
        _draw(arguments, motion.names, seen)
    prefixes = [f"{name}_" for name in motion.names] if len(motion.names) > 1 else [""]
    rows = np.column_stack([motion.times, table.reshape(len(motion), -1)])[written]
    titles = ["t", *(prefix + column for prefix in prefixes for column in columns)]
    write_rows(output, titles, (row.tolist() for row in rows))
    motions = [
        {"point": motion.names[one.point], "start": one.signature.times[0], **asdict(perception)}
        for one, perception in seen
    ]
    record = {"file": str(source), "output": str(output), "rows": len(rows), "motions": motions}
    lines = [f"{output}: {arguments.descriptor} at {len(rows)} of {len(motion)} samples"]
    lines += [f"{motion.names[one.point]}: {_summary(perception)}" for one, perception in seen]
    emit(arguments, record, "\n".join(lines))
    return 0


def _stretches(
    motion: Trajectory, preprocessing: Preprocessing, estimator: str
) -> Iterator[TrackedPart]:
    """Missing samples are left out, not bridged: a bridge would bend the values near it."""
    smoother, window = preprocessing.smoothing, preprocessing.window
    for point, good in enumerate(good_samples(motion.times, motion.positions).T):
        seen = np.flatnonzero(good)
        steps = np.diff(motion.times[seen])
        longest = max(preprocessing.max_gap, GAP_INTERVALS * np.median(steps) if len(steps) else 0)
        for rows in np.split(seen, np.flatnonzero(steps > longest) + 1) if len(seen) else ():
            times = motion.times[rows]
            xyz = smooth(times, motion.positions[rows, point][:, None], smoother, window)[:, 0]
            signature = full_signature(times, xyz, estimator, window * (smoother != "none"))
            yield TrackedPart(point, rows, xyz, signature)


def _values(arguments: argparse.Namespace, stretch: TrackedPart) -> Floats:
    if arguments.descriptor == "lrfb":
        return lrfb(stretch.signature.times, stretch.xyz, arguments.view_invariant)
    return stretch.signature.normalised if arguments.normalised else stretch.signature.values


def _summary(perception: Perception) -> str:
    return (
        f"{perception.length:.3f} m in {perception.duration:.2f} s, at most "
        f"{perception.top_speed:.2f} m/s; pauses {len(perception.pauses)}, salient points "
        f"{len(perception.salient_points)}, symmetric stretches {len(perception.symmetries)}"
    )


def _draw(
    arguments: argparse.Namespace,
    names: tuple[str, ...],
    seen: list[tuple[TrackedPart, Perception]],
) -> None:
    from matplotlib.figure import Figure

    from trajsig_ros.plots.signatures import plot_lrfb, plot_signature, save_figure

    figure = Figure(figsize=(13, 5.5 * len(seen)), layout="constrained")
    areas = figure.subfigures(len(seen), squeeze=False)[:, 0]
    for area, (stretch, perception) in zip(areas, seen, strict=True):
        area.suptitle(f"{names[stretch.point]}: {_summary(perception)}", parse_math=False)
        times, xyz = stretch.signature.times, stretch.xyz
        if arguments.descriptor == "signature":
            plot_signature(xyz, stretch.signature, perception, area)
        else:
            plot_lrfb(times, xyz, local_frames(times, xyz), _values(arguments, stretch), area)
    save_figure(arguments.plot, figure)
