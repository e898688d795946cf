"""trajsig classify"""

import argparse
from dataclasses import asdict

from trajsig_ros.cli.model_input import add_model_arguments, for_each_input, load_model
from trajsig_ros.cli.output import emit
from trajsig_ros.errors import error_context
from trajsig_ros.io.datasets import is_archive
from trajsig_ros.pipeline import open_archive, open_trajectory
from trajsig_ros.trajectory.recording import Recording, cut_gestures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, "files of one gesture each, folders of them, or archives")


def run(arguments: argparse.Namespace) -> int:
    model, settings, config = load_model(arguments)

    def classify(path: str) -> None:
        if is_archive(path):
            gestures = list(cut_gestures(open_archive(path, arguments.split, config)))
        else:
            gestures = [Recording(path, open_trajectory(path, model.topics, config))]
        for gesture in gestures:
            with error_context(gesture.name):
                result = model.classify(gesture.trajectory, settings.sensitivity)
            verdict = "" if result.accepted else ", rejected"
            text = f"{gesture.name}: {result.label} (confidence {result.confidence:.2f}{verdict})"
            emit(arguments, {"file": gesture.name, **asdict(result)}, text)

    return for_each_input(arguments, classify)
