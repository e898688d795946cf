"""Timing shared by the benchmarks."""

import os
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path


def data_folder() -> Path:
    if not os.environ.get("TRAJSIG_DATA"):
        sys.exit("Set TRAJSIG_DATA to the folder of real recordings.")
    return Path(os.environ["TRAJSIG_DATA"])


def race(contenders: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each contender's best CPU seconds. They take turns, so other load falls on all alike."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            start = time.process_time()
            work()
            best[name] = min(best[name], time.process_time() - start)
    return best
