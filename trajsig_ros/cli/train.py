"""trajsig train"""

import argparse
import logging

from trajsig_ros.cli.label_options import add_label_options, label_source
from trajsig_ros.cli.options import (
    add_config_option,
    add_input_options,
    add_preprocessing_options,
    add_split_option,
    config_from,
    given,
    name_list,
    preprocessing_from,
)
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import protect_inputs
from trajsig_ros.descriptors.catalog import DESCRIPTORS
from trajsig_ros.errors import about
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.pipeline import read_recording
from trajsig_ros.recognition.model import METHODS, TrainingSettings
from trajsig_ros.recognition.training import train
from trajsig_ros.trajectory.recording import with_labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a folder with one subfolder a label, recordings with label files, or an archive",
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="file to write")
    parser.add_argument("--method", choices=METHODS, help="the classifier (default fv-svm)")
    parser.add_argument("--descriptor", choices=DESCRIPTORS, help="what it sees (default motion)")
    parser.add_argument(
        "--view-invariant", action="store_true", help="ignore how the camera is turned"
    )
    parser.add_argument(
        "--labels",
        dest="only",
        type=name_list,
        metavar="A,B",
        help="learn only these gestures; where streams hold others, those are background",
    )
    add_split_option(parser, "train")
    add_config_option(parser)
    add_input_options(parser)
    add_preprocessing_options(parser)
    add_label_options(parser)


def run(arguments: argparse.Namespace) -> int:
    protect_inputs([arguments.output], [arguments.data, arguments.config])
    settings = TrainingSettings.from_mapping(given(arguments))
    preprocessing, topics = preprocessing_from(arguments), arguments.topics or ()
    config = config_from(arguments)
    recordings = read_dataset(
        arguments.data,
        arguments.split,
        topics,
        label_source(arguments),
        read=lambda path, topics: read_recording(path, topics, config),
    )
    with about(arguments.data):
        if arguments.only:
            recordings = with_labels(recordings, arguments.only)
        model = train(recordings, settings, preprocessing, topics)
    model.save(arguments.output)
    for warning in model.warnings:
        logging.warning("%s", warning)
    text = (
        f"{arguments.output}: learned {', '.join(model.labels)} "
        f"from {sum(model.example_counts)} examples"
    )
    emit(arguments, {"model": arguments.output, **model.summary()}, text)
    return 0
