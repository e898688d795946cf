"""trajsig compare"""

import argparse
from pathlib import Path

from trajsig_ros.cli.options import config_from
from trajsig_ros.cli.output import complain, emit
from trajsig_ros.cli.reference_input import add_reference_options, recordings_in, reference_from
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.live.quality import Quality, QualitySettings
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.io.config import Config, node_section
from trajsig_ros.io.datasets import find_entries
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trials", nargs="+", metavar="TRIAL", help="recordings, or folders of them")
    parser.add_argument(
        "--reference",
        required=True,
        metavar="FILE_OR_DIR",
        help="a reference file, a recording, or a folder of recordings",
    )
    parser.add_argument(
        "--find-trials",
        action="store_true",
        help="find and count the trials of each recording, with or without rests between them",
    )
    parser.add_argument(
        "--details", action="store_true", help="add the warping path and the deviation to --json"
    )
    parser.add_argument(
        "--plot", metavar="DIR", help="draw each trial as a PNG file in this folder"
    )
    add_reference_options(parser)


def run(arguments: argparse.Namespace) -> int:
    config = config_from(arguments)
    reference = reference_from([arguments.reference], arguments, config)
    config = config_from(arguments, reference.preprocessing)
    status = count = 0
    # A bad trial is reported and the rest go on.
    for path in (path for name in arguments.trials for path in _files(name)):
        try:
            for name, trial in recordings_in(path, reference.topics, config):
                with error_context(name):
                    comparisons = _comparisons(reference, trial, arguments.find_trials, config)
                for number, comparison in enumerate(comparisons, 1):
                    count += 1
                    counted = {"trial": number, "trials": len(comparisons)}
                    _show(arguments, name, comparison, reference, counted)
                    if arguments.plot:
                        _plot(
                            Path(arguments.plot, f"{count}-{Path(name).stem}.png"),
                            reference,
                            comparison,
                        )
        except TrajsigError as error:
            complain(error)
            status = 1
    return status


def _files(name: str) -> list[str]:
    return [str(entry.path) for entry in find_entries(name)] if Path(name).is_dir() else [name]


def _comparisons(
    reference: Reference, trial: Trajectory, find: bool, config: Config
) -> list[Comparison]:
    if not find:
        return [compare(reference, trial)]
    values = node_section(config, "quality") | {"find_trials": True}
    results = run_stage(Quality(reference, QualitySettings.from_mapping(values)), trial.samples())
    found = [result for result in results if isinstance(result, Comparison)]
    if not found:
        raise TrajsigError("it holds no motion that is like the reference")
    return found


def _show(
    arguments: argparse.Namespace,
    name: str,
    comparison: Comparison,
    reference: Reference,
    counted: dict[str, int],
) -> None:
    title = name + ", trial {trial} of {trials}".format(**counted) * arguments.find_trials
    facts = [f"score {comparison.score:.2f}"]
    facts += [f"distance {comparison.distance * 100:.1f} cm"] * bool(reference.points)
    facts += [f"variant {comparison.variant_number + 1}"] * (len(reference.variants) > 1)
    lines = [f"{title}: {', '.join(facts)}"]
    lines += [f"  {each.text} ({each.start:.1f} to {each.end:.1f} s)" for each in comparison.advice]
    text = "\n".join(lines if comparison.advice else [*lines, "  Nothing to change"])
    emit(arguments, {"file": name, **counted, **comparison.record(arguments.details)}, text)


def _plot(path: Path, reference: Reference, comparison: Comparison) -> None:
    from trajsig_ros.plots.feedback import plot_comparison
    from trajsig_ros.plots.signatures import save_figure

    save_figure(path, plot_comparison(reference, comparison))
