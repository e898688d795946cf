"""trajsig curate"""

import argparse
from pathlib import Path

from trajsig_ros.cli.options import add_worker_options, config_from, settings_from
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import protect_folder
from trajsig_ros.cli.reference_input import add_reference_options
from trajsig_ros.errors import TrajsigError
from trajsig_ros.evaluation.curating import by_task, curate, read_episodes
from trajsig_ros.evaluation.workers import Workers
from trajsig_ros.feedback.reference import ReferenceSettings
from trajsig_ros.trajectory.preprocessing import Preprocessing

# Of each task, so many outliers are printed, the worst first.
MOST_PRINTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a LeRobot data set, or recordings in a folder for each task")
    add("-o", "--output", type=Path, metavar="DIR", help="write report.html, keep.json and more")
    add("--feature", default="", metavar="KEY", help="LeRobot's (default observation.state)")
    add("--force", action="store_true", help="replace files that trajsig curate did not write")
    add_reference_options(parser)
    add_worker_options(parser.add_argument_group("speed"))


def run(arguments: argparse.Namespace) -> int:
    if folder := arguments.output:
        from trajsig_ros.evaluation.curation_report import FILES, write_curation

        if Path(arguments.data).resolve() in (folder.resolve(), *folder.resolve().parents):
            raise TrajsigError(f"{folder}: lies in the data set, which stays as it is")
        protect_folder(folder, FILES, arguments.force)
    config, workers = config_from(arguments), Workers(arguments.jobs, arguments.scheduler)
    settings = settings_from(ReferenceSettings, arguments, config, "quality")
    preprocessing = settings_from(Preprocessing, arguments, config, "quality")
    topics = arguments.topics or ()
    episodes = read_episodes(arguments.data, topics, config, arguments.feature, workers)
    results = curate(episodes, settings, preprocessing, workers)
    if folder:
        write_curation(folder, results, arguments.data)
    if arguments.json:
        for each in results:
            emit(arguments, each.record(), "")
        return 0
    for task, own in by_task(results).items():
        odd = [each for each in reversed(own) if each.ranked.outlier]
        print(f"{_line(task) or arguments.data}: keep {len(own) - len(odd)} of {len(own)} episodes")
        for each in odd[:MOST_PRINTED]:
            reasons = "; ".join(each.ranked.reasons)
            print(f"  {each.ranked.score:.2f}  {_line(f'{each.episode.title}: {reasons}')}")
        if len(odd) > MOST_PRINTED:
            print(f"  and {len(odd) - MOST_PRINTED} more")
    print(
        f"Report: {folder / 'report.html'}" if folder else "For a report and the lists, add -o DIR"
    )
    return 0


def _line(text: str) -> str:
    """A data set's text must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)
