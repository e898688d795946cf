"""trajsig evaluate"""

import argparse
import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from trajsig_ros.cli.label_options import add_label_options, label_source
from trajsig_ros.cli.options import (
    add_config_option,
    add_input_options,
    add_split_option,
    add_worker_options,
    config_from,
    settings_from,
)
from trajsig_ros.cli.output import complain, emit
from trajsig_ros.cli.overwriting import add_force_option, protect_folder, protect_inputs
from trajsig_ros.commanding.wake import WakeSettings
from trajsig_ros.errors import TrajsigError
from trajsig_ros.evaluation.metrics import stream_metrics
from trajsig_ros.evaluation.protocols import CURVE, Protocol, evaluate
from trajsig_ros.evaluation.results import ModelResults
from trajsig_ros.evaluation.summary import summarize
from trajsig_ros.evaluation.wording import FIGURES, figure_text
from trajsig_ros.evaluation.workers import Workers
from trajsig_ros.io.datasets import REPORT_FILES
from trajsig_ros.io.paths import cache_folder
from trajsig_ros.recognition.recognizer import RecognizerSettings

THRESHOLD_MISSED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="models or references, the baseline first")
    add("data", metavar="DATA", help="labelled recordings, a folder a label, or an archive")
    add("-o", "--output", type=Path, metavar="DIR", help="write report.html, JSON and CSV here")
    add("--sensitivity", type=float, metavar="S", help="the recogniser's, 0 to 1 (default 0.5)")
    add(
        "--cross-validate",
        type=_folds,
        default=0,
        metavar="FOLDS",
        help="also train again with the model's settings, holding people out in this many folds",
    )
    add("--person", type=_pattern, metavar="REGEX", help="finds the person in a recording's name")
    for name, example in ("min", "f1=0.9"), ("max", "false_alarms_per_minute=1"):
        add(
            f"--{name}",
            type=_threshold,
            action="append",
            default=[],
            metavar="FIGURE=VALUE",
            help=f"as in {example}; repeatable; if missed, the exit status is {THRESHOLD_MISSED}",
        )
    add_force_option(parser)
    add_split_option(parser, "test")
    add_config_option(parser)
    add_input_options(parser)
    add_label_options(parser)
    add_worker_options(speed := parser.add_argument_group("speed"))
    add = speed.add_argument
    add("--cache", type=Path, metavar="DIR", help="for tracks (default ~/.cache/trajsig/tracks)")
    add("--no-cache", action="store_true", help="track camera bags again and keep nothing")


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    if output:
        inputs = [*arguments.models, arguments.data, arguments.config]
        protect_inputs([output / name for name in REPORT_FILES], inputs)
        protect_folder(output, REPORT_FILES, arguments.force)
        output.mkdir(parents=True, exist_ok=True)
    workers = Workers(arguments.jobs, arguments.scheduler)
    models = evaluate(arguments.models, arguments.data, _protocol(arguments), workers)
    summaries = [summarize(m, models[0] if index else None) for index, m in enumerate(models)]
    if output:
        from trajsig_ros.evaluation.report import write_data, write_report

        write_report(output / "report.html", models, f"Evaluation on {arguments.data}")
        write_data(output, models)
    for results in models:
        _print_items(arguments, results)
    missed = []
    for summary in summaries:
        lines = [f"{summary['model']} on {arguments.data}"]
        lines += [
            f"  {title:36}{figure_text(summary, key)}"
            for key, (title, _) in FIGURES.items()
            if key in summary and (summary[key] or key != "failed")
        ]
        emit(arguments, summary, "\n".join(lines))
        missed += _missed(summary, dict(arguments.min), dict(arguments.max))
    if not arguments.json:
        print(f"Report: {output / 'report.html'}" if output else "For a report, add -o DIR.")
    for text in missed:
        complain(TrajsigError(text))
    return THRESHOLD_MISSED if missed else 0


def _protocol(arguments: argparse.Namespace) -> Protocol:
    config = config_from(arguments)
    return Protocol(
        split=arguments.split,
        recognizer=settings_from(RecognizerSettings, arguments, config, "recognizer"),
        wake=settings_from(WakeSettings, arguments, config, "recognizer"),
        config=config,
        labels=label_source(arguments),
        topics=tuple(arguments.topics or ()),
        points=arguments.points or (),
        origin=arguments.origin,
        person=arguments.person or "",
        curve=CURVE if arguments.output else (),
        folds=arguments.cross_validate,
        cache=None
        if arguments.no_cache
        else (arguments.cache or cache_folder("tracks")).absolute(),
    )


def _print_items(arguments: argparse.Namespace, results: ModelResults) -> None:
    """Each trial's score and, for programs, each stream's figures and each failure."""
    for trial in results.trials:
        record = {"model": results.name, "file": trial.name, **trial.comparison.record()}
        emit(arguments, record, f"{trial.name}: score {trial.comparison.score:.3f}")
    if arguments.json:
        for stream in results.streams:
            figures = stream_metrics([stream.matching])
            emit(arguments, {"model": results.name, "file": stream.name, **figures}, "")
        for name, cause in results.failures.items():
            emit(arguments, {"model": results.name, "file": name, "error": cause}, "")


def _missed(summary: dict[str, Any], least: dict[str, float], most: dict[str, float]) -> list[str]:
    if least or most:
        # Figures from part of the data must not pass for figures from all of it.
        most = {"failed": 0, **most}
    missed = []
    for limits, sign, side in (least, -1, "below"), (most, 1, "above"):
        for key, limit in limits.items():
            if summary.get(key) is None:
                missed.append(f"{summary['model']}: this data gives no {key}")
            elif sign * summary[key] > sign * limit:
                missed.append(f"{summary['model']}: {key} is {summary[key]:.4g}, {side} {limit:g}")
    return missed


def _threshold(text: str) -> tuple[str, float]:
    key, _, value = text.partition("=")
    with suppress(ValueError):
        if key in FIGURES and math.isfinite(float(value)):
            return key, float(value)
    raise argparse.ArgumentTypeError(f"expected FIGURE=NUMBER with one of {', '.join(FIGURES)}")


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from error


def _folds(text: str) -> int:
    if not text.isdecimal() or int(text) < 2:
        raise argparse.ArgumentTypeError("expected a number of folds, 2 or more")
    return int(text)
