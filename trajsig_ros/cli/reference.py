"""trajsig reference"""

import argparse
from dataclasses import asdict
from pathlib import Path

from trajsig_ros.cli.output import emit
from trajsig_ros.cli.reference_input import add_reference_options, reference_from
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.curation import convergence, rank_demonstrations
from trajsig_ros.io.arrayfile import stored_kind
from trajsig_ros.io.config import nodes_of, read_config
from trajsig_ros.io.datasets import find_entries
from trajsig_ros.io.tables import write_csv


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "demonstrations",
        nargs="+",
        metavar="DEMO",
        help="recordings of the motion done well, folders of them, or a reference to extend",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="the reference file to write")
    parser.add_argument(
        "--path", metavar="CSV", help="write the timed mean path, with orientations"
    )
    add_reference_options(parser)


def run(arguments: argparse.Namespace) -> int:
    _protect_inputs(arguments)
    config = read_config(arguments.config) if arguments.config else {}
    reference = reference_from(arguments.demonstrations, arguments, config)
    ranking, trend = rank_demonstrations(reference), convergence(reference)
    if arguments.output:
        reference.save(arguments.output)
    if arguments.path:
        from trajsig_ros.feedback.reproduction import PathSettings, mean_path

        settings = PathSettings.from_mapping(next(iter(nodes_of(config, "quality")), {}))
        write_csv(arguments.path, mean_path(reference, settings), orientations=True)
    for rank, each in enumerate(ranking, 1):
        note = "  outlier" * each.outlier + ", left out" * (each.variant is None)
        if len(reference.variants) > 1 and each.variant is not None:
            note += f"  (variant {each.variant + 1})"
        record = {"file": each.name, "rank": rank, **asdict(each)}
        del record["name"]
        emit(arguments, record, f"{rank:3}. {each.score:.2f}  {each.name}{note}")
    summary = reference.summary()
    text = (
        f"{arguments.output or 'The reference'}: {summary['demonstrations']} demonstration(s), "
        f"{summary['duration']:.1f} s, {summary['size']:.2f} m across, ignoring "
        f"{summary['ignore']}; {trend.text}"
    )
    emit(arguments, {"reference": arguments.output, **summary, **asdict(trend)}, text)
    return 0


def _protect_inputs(arguments: argparse.Namespace) -> None:
    inputs = {e.path.resolve() for path in arguments.demonstrations for e in find_entries(path)}
    for path in (arguments.output, arguments.path):
        extended = path == arguments.output and path and stored_kind(path) == "reference"
        if path and Path(path).resolve() in inputs and not extended:
            raise TrajsigError(f"{path}: is one of the demonstrations; choose another name")
