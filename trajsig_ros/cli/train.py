"""trajsig train"""

import argparse
import logging
from contextlib import nullcontext
from dataclasses import asdict, replace

from trajsig_ros.cli.label_options import add_label_options, label_source
from trajsig_ros.cli.options import (
    add_config_option,
    add_input_options,
    add_preprocessing_options,
    add_split_option,
    config_from,
    name_list,
    settings_from,
)
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import add_force_option, protect_outputs, protect_recordings
from trajsig_ros.descriptors.catalog import DESCRIPTORS
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.atomic import sole_writer
from trajsig_ros.io.stored import stored_kind
from trajsig_ros.pipeline import open_dataset
from trajsig_ros.recognition.model import METHODS, GestureModel, TrainingSettings
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.training import train
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import with_labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help="a folder with one subfolder a label, recordings with label files, an archive, or a "
        "model to extend",
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="file to write")
    parser.add_argument("--method", choices=METHODS, help="the classifier (default fv-svm)")
    parser.add_argument("--descriptor", choices=DESCRIPTORS, help="what it sees (default motion)")
    parser.add_argument(
        "--view-invariant",
        action="store_true",
        default=None,
        help="ignore how the camera is turned",
    )
    parser.add_argument(
        "--held", type=name_list, metavar="A,B", help="these labels are poses that are held"
    )
    parser.add_argument(
        "--either-hand",
        action="store_true",
        default=None,
        help="a gesture counts also as its mirror image",
    )
    parser.add_argument(
        "--labels",
        dest="only",
        type=name_list,
        metavar="A,B",
        help="learn only these gestures; where streams hold others, those are background",
    )
    add_force_option(parser)
    add_split_option(parser, "train")
    add_config_option(parser)
    add_input_options(parser)
    add_preprocessing_options(parser)
    add_label_options(parser)


def run(arguments: argparse.Namespace) -> int:
    output, force = arguments.output, arguments.force
    protect_outputs({"model": output}, [*arguments.data, arguments.config], force)
    # Another command may be extending the same model.
    with sole_writer(output) if any(map(stored_kind, arguments.data)) else nullcontext():
        model = _trained(arguments)
        protect_recordings(output, model.examples, arguments.data, force)
        model.save(output)
    for warning in model.warnings:
        logging.warning("%s", warning)
    text = f"{output}: learned {', '.join(model.labels)} from {sum(model.example_counts)} examples"
    emit(arguments, {"model": output, **model.summary()}, text)
    return 0


def _trained(arguments: argparse.Namespace) -> GestureModel:
    stored = {path: _extensible(path) for path in arguments.data if stored_kind(path)}
    first = next(iter(stored.values()), None)
    remembered = asdict(first.settings) | asdict(first.preprocessing) if first else {}
    config = config_from(arguments, first.preprocessing if first else None)
    settings = settings_from(TrainingSettings, arguments, config, "recognizer", remembered)
    preprocessing = settings_from(Preprocessing, arguments, config, "recognizer", remembered)
    topics = arguments.topics or (first.topics if first else ())
    recordings = [example for model in stored.values() for example in model.examples]
    for path in (path for path in arguments.data if path not in stored):
        recordings += open_dataset(path, arguments.split, topics, label_source(arguments), config)
    with error_context(", ".join(arguments.data)):
        if arguments.only:
            recordings = with_labels(recordings, arguments.only)
        # Models and folders of taught examples know their own poses.
        held = {label for model in stored.values() for label in model.settings.held}
        held.update(label for path in arguments.data for label in ExampleFolder(path).held)
        dropped = held.difference(arguments.only or held)
        settings = replace(settings, held=tuple(sorted(held.union(settings.held) - dropped)))
        return train(recordings, settings, preprocessing, topics)


def _extensible(path: str) -> GestureModel:
    model = GestureModel.load(path)
    if not model.examples:
        raise TrajsigError(
            f"{path}: is of format 1, which holds no examples; name its data instead"
        )
    return model
