"""The options of the wake gesture."""

import argparse

from trajsig_ros.cli.options import name_list


def add_wake_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("wake gesture")
    group.add_argument("--wake", metavar="LABEL", help="other gestures count only soon after this")
    group.add_argument(
        "--armed-for", type=float, metavar="S", help="they must begin within this time (default 5)"
    )
    group.add_argument("--always-on", type=name_list, metavar="A,B", help="these count at any time")
