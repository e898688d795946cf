"""trajsig reference"""

import argparse
from contextlib import nullcontext
from dataclasses import asdict

from trajsig_ros.cli.options import config_from, settings_from
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import add_force_option, protect_outputs, protect_recordings
from trajsig_ros.cli.reference_input import add_reference_options, reference_from
from trajsig_ros.feedback.curation import convergence, rank_demonstrations
from trajsig_ros.io.atomic import sole_writer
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
    add_force_option(parser)
    add_reference_options(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs, outputs = arguments.demonstrations, {"reference": arguments.output}
    outputs["trajectory table"] = arguments.path
    protect_outputs(outputs, [*inputs, arguments.config], arguments.force)
    config = config_from(arguments)
    # A running quality node may be adding to the same file.
    with sole_writer(arguments.output) if arguments.output else nullcontext():
        reference = reference_from(arguments.demonstrations, arguments, config)
        if arguments.output:
            protect_recordings(arguments.output, reference.demonstrations, inputs, arguments.force)
            reference.save(arguments.output)
    ranking, trend = rank_demonstrations(reference), convergence(reference)
    if arguments.path:
        from trajsig_ros.feedback.reproduction import PathSettings, mean_path

        settings = settings_from(PathSettings, arguments, config, "quality")
        write_csv(arguments.path, mean_path(reference, settings), orientations=True)
    for rank, each in enumerate(ranking, 1):
        note = "  outlier" * each.outlier + ", left out" * (each.variant is None)
        if len(reference.variants) > 1 and each.variant is not None:
            note += f"  (variant {each.variant + 1})"
        note += f": {'; '.join(each.reasons)}" * each.outlier
        record = {"file": each.name, "rank": rank, **asdict(each)}
        del record["name"]
        emit(arguments, record, f"{rank:3}. {each.score:.2f}  {each.name}{note}")
    summary = reference.summary()
    size = f"{summary['size']:.2f} m across" if reference.points else "channels alone"
    state = {"change": trend.change, "settled": trend.settled}
    text = (
        f"{arguments.output or 'The reference'}: {summary['demonstrations']} demonstration(s), "
        f"{summary['duration']:.1f} s, {size}, ignoring {summary['ignore']}; {trend.text}"
    )
    emit(arguments, {"reference": arguments.output, **summary, **state}, text)
    return 0
