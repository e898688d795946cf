"""Options that several commands share.

Preprocessing loads numba, which commands that only read files can do without.
"""

import argparse
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from trajsig_ros.io.config import Config, node_section, read_config
from trajsig_ros.io.units import METRES, SECONDS
from trajsig_ros.pipeline import TABLES, VIDEOS
from trajsig_ros.settings import SomeSettings

if TYPE_CHECKING:
    from trajsig_ros.trajectory.preprocessing import Preprocessing


def name_list(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """Which part of an input to use. An option that is not given is None."""
    group = parser.add_argument_group("choosing input")
    group.add_argument(
        "--topic",
        dest="topics",
        action="append",
        metavar="T",
        help="topic to read; repeatable; a TF pair is /tf:parent.child",
    )
    group.add_argument("--points", type=name_list, metavar="A,B", help="points to use")
    group.add_argument(
        "--channels",
        type=name_list,
        metavar="A,B",
        help="scalar channels to use; in a table, the titles of their columns (default: gripper)",
    )
    group.add_argument(
        "--landmarks", choices=("hands", "body"), help="what to track in videos and camera bags"
    )
    group.add_argument(
        "--origin",
        metavar="NAME",
        help="point that positions are relative to, or 'frame' for a body-fixed or workcell frame",
    )
    group = parser.add_argument_group("what the input leaves open")
    group.add_argument("--length-unit", choices=METRES, help="unit of its lengths (default m)")
    group.add_argument("--time-unit", choices=SECONDS, help="unit of a table's times (default s)")
    group.add_argument(
        "--rate",
        dest="input_rate",
        type=float,
        metavar="HZ",
        help="samples a second, if it has no times or wrong ones",
    )
    group.add_argument("--tool", metavar="LINK", help="add this link's pose to the joints")
    group.add_argument("--urdf", metavar="FILE", help="the robot (default: /robot_description)")
    group.add_argument("--base", metavar="LINK", help="the tool's frame (default: the root link)")


def add_preprocessing_options(parser: argparse.ArgumentParser) -> None:
    from trajsig_ros.trajectory.preprocessing import UP_AXES
    from trajsig_ros.trajectory.smoothing import SMOOTHERS

    group = parser.add_argument_group("preprocessing")
    group.add_argument(
        "--up",
        choices=UP_AXES,
        help="vertical axis, as in --up=-y (default: as the frame or the body shows, else +z)",
    )
    group.add_argument(
        "--forward", choices=UP_AXES, help="forward axis (default: as the shoulders show)"
    )
    group.add_argument("--smoothing", choices=SMOOTHERS, help="the smoother")
    group.add_argument("--smoothing-window", type=float, metavar="S", help="its span in seconds")
    group.add_argument("--max-gap", type=float, metavar="S", help="longest gap that is bridged")
    group.add_argument(
        "--zero-is-lost",
        action="store_true",
        default=None,
        help="(0, 0, 0) is a lost point, also without a jump",
    )


def add_split_option(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--split",
        choices=("train", "test", "all"),
        default=default,
        help=f"the part of a data set that has splits (default {default})",
    )


def add_worker_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("-j", "--jobs", type=_jobs, default=1, metavar="N", help="processes; -1 for one a core")
    add("--scheduler", default="", metavar="ADDRESS", help="a Dask scheduler to send the work to")


def _jobs(text: str) -> int:
    if not re.fullmatch(r"-?[1-9]\d*", text):
        raise argparse.ArgumentTypeError("expected a number of processes, or -1")
    return int(text)


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="YAML", help="the nodes' settings, to act as they do")


def config_from(arguments: argparse.Namespace, remembered: "Preprocessing | None" = None) -> Config:
    """The nodes' settings, and how to read files: by the options, or else as `remembered`."""
    config = read_config(arguments.config) if arguments.config else {}
    options = given(arguments)
    tables = {
        "channels": arguments.channels or (remembered and remembered.channels),
        "points": arguments.points or (remembered and remembered.points),
        "rate": options.get("input_rate"),
        **{key: options.get(key) for key in ("length_unit", "time_unit", "tool", "urdf", "base")},
    }
    if tables := {key: value for key, value in tables.items() if value}:
        config[TABLES] = tables
    if landmarks := arguments.landmarks or (remembered and remembered.landmarks):
        config[VIDEOS] = {"landmarks": landmarks}
    return config


def given(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that the user gave, for `Settings.from_mapping`."""
    return {name: value for name, value in vars(arguments).items() if value is not None}


def settings_from(
    cls: type[SomeSettings],
    arguments: argparse.Namespace,
    config: Config,
    node: str,
    remembered: Mapping[str, Any] | None = None,
) -> SomeSettings:
    """Options override what a file has `remembered`, and that overrides the node's section."""
    return cls.from_mapping(
        {**node_section(config, node), **(remembered or {}), **given(arguments)}
    )
