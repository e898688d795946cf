"""trajsig compile"""

import argparse
import time

from trajsig_ros.cli.output import emit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> int:
    from trajsig_ros.rehearsal import REHEARSALS

    for part, rehearse in REHEARSALS.items():
        start = time.monotonic()
        rehearse()
        seconds = time.monotonic() - start
        emit(arguments, {"part": part, "seconds": seconds}, f"{part}: ready after {seconds:.0f} s")
    return 0
