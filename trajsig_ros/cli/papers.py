"""trajsig papers: rerun the two papers' experiments and print our figures beside theirs."""

import argparse
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from trajsig_ros import papers
from trajsig_ros.cli.output import emit
from trajsig_ros.descriptors.signature import FRAMES, even_path
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.native import read_auslan, read_msrc12
from trajsig_ros.models.dtw import warp
from trajsig_ros.models.mixture import fit_cluster
from trajsig_ros.trajectory.recording import Recording

logger = logging.getLogger(__name__)

READERS: dict[str, Callable[[Path], list[Recording]]] = {
    "auslan": read_auslan,
    "msrc12": read_msrc12,
}
TITLES = {
    "auslan": "Auslan (Wu and Li 2009, Tables 1 and 2)",
    "msrc12": "MSRC-12 (Shao et al. 2018, Table 4)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        type=Path,
        nargs="+",
        metavar="DATA",
        help="auslan.npz, msrc12.npz, or a folder with these or the data sets as downloaded",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="draw the figures here")
    parser.add_argument(
        "--splits", type=int, default=5, help="random halvings of Auslan (default 5)"
    )
    parser.add_argument(
        "--draws", type=int, default=100, help="sets of classes a split (default 100)"
    )
    parser.add_argument("--ablations", action="store_true", help="also undo each departure in turn")


def run(arguments: argparse.Namespace) -> int:
    if min(arguments.splits, arguments.draws) < 1:
        raise TrajsigError("--splits and --draws must be at least 1")
    found = [(path, *one) for path in arguments.data for one in _data_sets(path).items()]
    problems = []
    for path, name, recordings in found:
        try:
            results = _table(arguments, name, recordings)
        except TrajsigError as error:
            problems.append(f"{path}: {error}")
            continue
        if arguments.output:
            _draw(arguments.output, name, recordings, results)
    if len(problems) == len(found):
        raise TrajsigError("; ".join(problems))
    for problem in problems:
        logger.warning("%s", problem)
    return 0


def _data_sets(path: Path) -> dict[str, list[Recording]]:
    if not path.exists():
        raise TrajsigError(f"{path}: no such file or folder")
    found = {}
    for name, read_native in READERS.items():
        files = sorted(path.rglob("*.npz")) if path.is_dir() else [path]
        archive = next((file for file in files if name in file.name.lower()), None)
        if recordings := read_archive(archive) if archive else read_native(path):
            found[name] = recordings
    if not found:
        raise TrajsigError(
            f"{path}: holds neither Auslan (auslan.npz or *.tsd) nor MSRC-12 (msrc12.npz, or *.csv "
            "with *.tagstream)"
        )
    return found


def _table(
    arguments: argparse.Namespace, name: str, recordings: Sequence[Recording]
) -> list[papers.Result]:
    solutions = papers.auslan_solutions if name == "auslan" else papers.msrc12_solutions
    gestures = sum(len(recording.segments) for recording in recordings)
    results: list[papers.Result] = []
    for solution in solutions(arguments.ablations):
        if name == "auslan":
            row = papers.run_auslan(recordings, solution, arguments.splits, arguments.draws)
        else:
            row = papers.run_msrc12(recordings, solution)
        if not results and not arguments.json:
            print(f"{TITLES[name]}, {gestures} gestures")
            print(f"{'':40}classes  ours %  paper %  ours ms  paper ms")
        for result in row:
            record = {
                "data": name,
                "solution": result.solution,
                "classes": len(result.labels),
                "accuracy": result.accuracy,
                "paper_accuracy": result.published,
                "milliseconds": result.milliseconds,
                "paper_milliseconds": result.published_ms,
            }
            text = (
                f"{result.solution:40}{len(result.labels):7}"
                f"{result.accuracy:8.2f}{result.published or '':>9}"
                f"{result.milliseconds:9.2f}{result.published_ms or '':>10}"
            )
            emit(arguments, record, text.rstrip())
        results += row
    return results


def _draw(
    folder: Path, name: str, recordings: Sequence[Recording], results: Sequence[papers.Result]
) -> None:
    from trajsig_ros.plots import signatures as plots

    figures = {}
    for labels in {result.labels for result in results}:
        matrices = {o.solution: o.confusion for o in results if o.published and o.labels == labels}
        figures[f"confusion_{len(labels)}"] = plots.plot_confusions(matrices, labels)
    if name == "auslan":
        # The paper shows this sign; its main hand is the right.
        labels = tuple(recording.segments[0].label for recording in recordings)
        sign = "hurry" if "hurry" in labels else labels[0]
        hands = [
            papers.UNSMOOTHED.apply(recording.trajectory).select(["right_hand"])
            for recording, label in zip(recordings, labels, strict=True)
            if label == sign
        ]
        signatures = [papers.paper_signature(hand) for hand in hands]
        cluster, shown = fit_cluster(signatures, 12), signatures[:6]
        first, second = (even_path(hand, FRAMES)[:, 0] for hand in hands[:2])
        figures["profiles"] = plots.plot_profiles(shown)
        figures["warping"] = plots.plot_warping(
            first, second, warp(signatures[0], signatures[1]).path
        )
        figures["mixture"] = plots.plot_mixture(cluster, shown)
        figures["band"] = plots.plot_band(cluster.regress(np.linspace(0, 1, 200)), shown)
    for title, figure in figures.items():
        plots.save_figure(folder / f"{name}_{title}.png", figure)
