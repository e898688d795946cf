"""trajsig replay"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from trajsig_ros.cli.bag_output import add_bag_options, replay_as_asked
from trajsig_ros.cli.model_input import add_model_arguments, for_each_input, load_model
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.wake_options import add_wake_options
from trajsig_ros.errors import error_context
from trajsig_ros.io.datasets import is_archive
from trajsig_ros.pipeline import open_archive, open_samples
from trajsig_ros.recognition.recognizer import Recognizer
from trajsig_ros.trajectory.types import Sample


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, "recordings, folders of them, or archives")
    parser.add_argument(
        "--reasons", action="store_true", help="also list the candidates that were turned down"
    )
    add_wake_options(parser)
    add_bag_options(parser)


def run(arguments: argparse.Namespace) -> int:
    model, settings, config = load_model(arguments)

    def find_gestures(path: str) -> None:
        if is_archive(path):
            streams = [
                (r.name, r.trajectory.samples())
                for r in open_archive(path, arguments.split, config)
            ]
        else:
            streams = [(path, open_samples(path, model.topics, config))]
        for name, samples in streams:
            recognizer = Recognizer(model, settings)
            with error_context(name):
                explained = _explained(arguments, name, recognizer, samples)
                for gesture in replay_as_asked(arguments, config, recognizer, explained):
                    text = (
                        f"{name}: {gesture.label} from {gesture.start:.2f} to {gesture.end:.2f} s "
                        f"(confidence {gesture.confidence:.2f})"
                    )
                    emit(arguments, {"file": name, **asdict(gesture)}, text)
            _explain(arguments, name, recognizer)

    return for_each_input(arguments, find_gestures)


def _explained(
    arguments: argparse.Namespace, name: str, recognizer: Recognizer, samples: Iterable[Sample]
) -> Iterator[Sample]:
    for sample in samples:
        yield sample
        _explain(arguments, name, recognizer)


def _explain(arguments: argparse.Namespace, name: str, recognizer: Recognizer) -> None:
    while arguments.reasons and recognizer.rejections:
        one = recognizer.rejections.popleft()
        text = f"{name}: from {one.start:.2f} to {one.end:.2f} s, {one}"
        emit(arguments, {"file": name, "rejected": True, **asdict(one)}, text)
