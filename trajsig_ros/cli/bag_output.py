"""The options by which trajsig replay writes a bag."""

import argparse
from collections.abc import Iterable, Iterator

from trajsig_ros.cli.options import settings_from
from trajsig_ros.commanding.wake import Wake, WakeSettings
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.config import Config
from trajsig_ros.recognition.recognizer import Gesture, Recognizer
from trajsig_ros.trajectory.types import Sample


def add_bag_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bag", metavar="OUT", help="write one input's points and events as a bag")
    parser.add_argument("--reference", metavar="FILE", help="add feedback on this to the bag")


def replay_as_asked(
    arguments: argparse.Namespace, config: Config, recognizer: Recognizer, samples: Iterable[Sample]
) -> Iterator[Gesture]:
    wake = Wake(settings_from(WakeSettings, arguments, config, "recognizer"))
    if problem := wake.settings.problem(recognizer.model.labels):
        raise TrajsigError(problem)
    if not arguments.bag:
        if arguments.reference:
            raise TrajsigError("--reference needs --bag; trajsig compare prints feedback")
        return wake.replay(recognizer, samples)
    from trajsig_ros.evaluation.event_bag import replay_into_bag
    from trajsig_ros.feedback.live.quality import Quality, QualitySettings
    from trajsig_ros.feedback.reference import Reference

    quality = None
    if arguments.reference:
        settings = settings_from(QualitySettings, arguments, config, "quality")
        quality = Quality(Reference.load(arguments.reference), settings)
    return replay_into_bag(arguments.bag, recognizer, samples, quality, wake)
