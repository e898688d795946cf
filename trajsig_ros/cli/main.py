"""Entry point. Only the chosen subcommand's module is imported, so that `--help` is instant."""

import argparse
import importlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from trajsig_ros.cli.output import complain
from trajsig_ros.errors import TrajsigError

# Each has a module of its name here, with add_arguments(parser) and run(arguments) -> exit status.
COMMANDS = {
    "demo": "run the whole system on a simulated rig",
    "info": "describe a recording, a model or a reference",
    "convert": "write any recording as a trajectory CSV",
    "track": "track hands, a body or markers in videos or a camera bag",
    "describe": "write and plot a trajectory's signature or LRFb",
    "train": "train a gesture model",
    "classify": "name the one gesture in each file",
    "replay": "find the gestures in unsegmented recordings",
    "teach": "teach a running recognizer new gestures",
    "view": "see what is tracked and recognised on a live page, and teach there",
    "reference": "build a reference from demonstrations",
    "compare": "say how a trial differs from a reference",
    "plan": "plan a reference's motion to a new start and goal",
    "curate": "rank a data set's episodes, and say which to keep",
    "evaluate": "measure models on labelled data and write a report",
    "papers": "rerun the experiments of the two papers",
    "run": "start the nodes of a configuration file in one process",
    "compile": "compile the inner loops now, so that no first start waits for that",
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
    logging.basicConfig(handlers=[_log_handler()], level=logging.WARNING)
    if sys.stderr.isatty():
        logging.getLogger("trajsig_ros.compiled").setLevel(logging.INFO)
    try:
        arguments = build_parser(words[0] if words else None).parse_args(words)
        with _unwinding_on_sigterm():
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


def _log_handler() -> logging.Handler:
    def add_level(record: logging.LogRecord) -> bool:
        record.level = "warning: " * (record.levelno >= logging.WARNING)
        return True

    handler = logging.StreamHandler()
    handler.addFilter(add_level)
    handler.setFormatter(logging.Formatter("trajsig: %(level)s%(message)s"))
    return handler


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """As on Ctrl-C, workers are stopped and half-written files removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
