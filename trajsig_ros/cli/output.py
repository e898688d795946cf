"""Printing results for a person or, with --json, for a program."""

import argparse
import json
import sys
from collections.abc import Mapping
from typing import Any


def emit(arguments: argparse.Namespace, record: Mapping[str, Any], text: str) -> None:
    print(json.dumps(record, allow_nan=False) if arguments.json else text, flush=True)


def complain(error: Exception) -> None:
    print(f"trajsig: {' '.join(str(error).splitlines())}", file=sys.stderr)
