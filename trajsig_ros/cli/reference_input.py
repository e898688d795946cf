"""What `reference` and `compare` have in common: from files and options to a reference."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from trajsig_ros.cli.options import (
    add_config_option,
    add_input_options,
    add_preprocessing_options,
    config_from,
    settings_from,
)
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.feedback.reference import IGNORABLE, Reference, ReferenceSettings, build_reference
from trajsig_ros.io.config import Config
from trajsig_ros.io.datasets import find_entries, is_archive
from trajsig_ros.io.stored import stored_kind
from trajsig_ros.pipeline import open_archive, open_trajectory
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Trajectory


def add_reference_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ignore",
        choices=IGNORABLE,
        help="what does not matter; pose is position and rotation, and size is all three "
        "(default: nothing with --origin, else position)",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="M",
        help="least distance from the path worth a remark, in metres (default: 3.5%% of its size)",
    )
    parser.add_argument(
        "--goal",
        metavar="POINT|end",
        help="the motion depends on its start and on this recorded point, or on where it ends",
    )
    parser.add_argument(
        "--false-alarms",
        type=float,
        metavar="SHARE",
        help="share of good trials that may get advice (default: 0.05)",
    )
    add_config_option(parser)
    add_input_options(parser)
    add_preprocessing_options(parser)


def recordings_in(
    path: str, topics: Sequence[str], config: Config
) -> Iterator[tuple[str, Trajectory]]:
    """The named recordings of a file, a folder or an archive."""
    if is_archive(path):
        yield from ((each.name, each.trajectory) for each in open_archive(path, "all", config))
        return
    for entry in find_entries(path):
        name = str(entry.path) if Path(path) != entry.path else path
        yield name, open_trajectory(entry.path, topics, config)


def reference_from(
    paths: Sequence[str], arguments: argparse.Namespace, config: Config
) -> Reference:
    """Options override what a reference file remembers, and that overrides the configuration.

    A reference file among `paths` stands for its demonstrations.
    """
    stored = {path: Reference.load(path) for path in paths if _is_reference(path)}
    first = next(iter(stored.values()), None)
    remembered = asdict(first.settings) | asdict(first.preprocessing) if first else {}
    settings = settings_from(ReferenceSettings, arguments, config, "quality", remembered)
    preprocessing = settings_from(Preprocessing, arguments, config, "quality", remembered)
    config = config_from(arguments, preprocessing)
    topics = tuple(arguments.topics or (first.topics if first else ()))
    if (
        first
        and len(paths) == 1
        and (settings, preprocessing) == (first.settings, first.preprocessing)
    ):
        return replace(first, topics=topics)
    named: list[tuple[str, Trajectory]] = []
    for path in paths:
        if path in stored:
            named += zip(stored[path].names, stored[path].trajectories(), strict=True)
        else:
            named += recordings_in(path, topics, config)
    if not named:
        with error_context(paths[0]):
            raise TrajsigError("it holds no recordings")
    names, demonstrations = zip(*named, strict=True)
    return build_reference(demonstrations, settings, preprocessing, names, topics)


def _is_reference(path: str) -> bool:
    """A damaged reference, or a model, is sent to the loader too, which says what is wrong."""
    return stored_kind(path) is not None or (
        Path(path).suffix == ".reference" and Path(path).is_file()
    )
