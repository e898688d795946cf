"""Options of the commands that read labelled data."""

import argparse

from trajsig_ros.io.labels import LabelSource


def add_label_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("labels")
    group.add_argument(
        "--label-topic",
        default="",
        metavar="T",
        help="String or Gesture topic with the labels of bags that have no label file "
        "(default: one named label or labels)",
    )
    group.add_argument(
        "--labels-from-start",
        action="store_true",
        help="label files count seconds from the recording's first sample",
    )


def label_source(arguments: argparse.Namespace) -> LabelSource:
    return LabelSource(arguments.label_topic, arguments.labels_from_start)
