"""trajsig replay"""

import argparse
from dataclasses import asdict

from trajsig_ros.cli.bag_output import add_bag_options, replay_as_asked
from trajsig_ros.cli.model_input import add_model_arguments, for_each_input, load_model
from trajsig_ros.cli.output import emit
from trajsig_ros.errors import error_context
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.datasets import is_archive
from trajsig_ros.pipeline import open_samples
from trajsig_ros.recognition.recognizer import Recognizer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, "recordings, folders of them, or archives")
    add_bag_options(parser)


def run(arguments: argparse.Namespace) -> int:
    model, settings, config = load_model(arguments)

    def find_gestures(path: str) -> None:
        if is_archive(path):
            streams = [
                (r.name, r.trajectory.samples()) for r in read_archive(path, arguments.split)
            ]
        else:
            streams = [(path, open_samples(path, model.topics, config))]
        for name, samples in streams:
            with error_context(name):
                for gesture in replay_as_asked(
                    arguments, config, Recognizer(model, settings), samples
                ):
                    text = (
                        f"{name}: {gesture.label} from {gesture.start:.2f} to {gesture.end:.2f} s "
                        f"(confidence {gesture.confidence:.2f})"
                    )
                    emit(arguments, {"file": name, **asdict(gesture)}, text)

    return for_each_input(arguments, find_gestures)
