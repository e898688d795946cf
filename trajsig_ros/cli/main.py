"""Entry point. Only the chosen subcommand's module is imported, so that `--help` is instant."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence

from trajsig_ros.cli.output import complain
from trajsig_ros.errors import TrajsigError

# Each has a module of its name here, with add_arguments(parser) and run(arguments) -> exit status.
COMMANDS = {
    "demo": "run the whole system on a simulated rig",
    "info": "describe a recording, a model or a reference",
    "convert": "write any recording as a trajectory CSV",
    "track": "follow a coloured marker through a camera bag or two videos",
    "describe": "write and plot a trajectory's signature or LRFb",
    "train": "train a gesture model",
    "classify": "name the one gesture in each file",
    "replay": "find the gestures in unsegmented recordings",
    "teach": "teach a running recognizer new gestures",
    "reference": "build a reference from demonstrations",
    "compare": "say how a trial differs from a reference",
    "evaluate": "measure models on labelled data and write a report",
    "papers": "rerun the experiments of the two papers",
    "run": "start the nodes of a configuration file in one process",
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="trajsig", description="Track, describe, recognise and compare 3D motion."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"trajsig_ros.cli.{name}")
            command.add_argument("--json", action="store_true", help="print one JSON object a line")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["--json"] and len(words) > 1:
        words[:2] = words[1], "--json"
    logging.basicConfig(format="trajsig: warning: %(message)s", level=logging.WARNING)
    try:
        arguments = build_parser(words[0] if words else None).parse_args(words)
        return int(arguments.run(arguments))
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough; keep Python's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (TrajsigError, OSError) as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        return 130
