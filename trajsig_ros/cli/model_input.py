"""What the commands that apply a model to files have in common."""

import argparse
from collections.abc import Callable
from pathlib import Path

from trajsig_ros.cli.options import (
    add_config_option,
    add_input_options,
    add_split_option,
    config_from,
    settings_from,
)
from trajsig_ros.cli.output import complain
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.config import Config
from trajsig_ros.io.datasets import find_entries
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import RecognizerSettings


def add_model_arguments(parser: argparse.ArgumentParser, inputs: str) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that trajsig train wrote")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=inputs)
    add_sensitivity_option(parser)
    add_split_option(parser, "test")
    add_config_option(parser)
    add_input_options(parser)


def add_sensitivity_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sensitivity",
        type=float,
        metavar="S",
        help="from 0, for the fewest false alarms, to 1, for the fewest misses (default 0.5)",
    )


def load_model(arguments: argparse.Namespace) -> tuple[GestureModel, RecognizerSettings, Config]:
    """Options override the configuration file, and the choices that the model remembers."""
    model = GestureModel.load(arguments.model)
    config = config_from(arguments, model.preprocessing)
    settings = settings_from(RecognizerSettings, arguments, config, "recognizer")
    return model.reading(arguments.topics, arguments.points, arguments.origin), settings, config


def for_each_input(arguments: argparse.Namespace, work: Callable[[str], None]) -> int:
    """A bad file is reported and the rest go on. Gives the exit status."""
    status = 0
    for name in arguments.inputs:
        found = find_entries(name, arguments.split) if Path(name).is_dir() else []
        for path in [str(entry.path) for entry in found if entry.path != Path(name)] or [name]:
            try:
                work(path)
            except TrajsigError as error:
                complain(error)
                status = 1
    return status
