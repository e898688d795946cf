"""Timing shared by the benchmarks."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

# The child reports its own peak memory; getrusage would count that of the process that forked it.
REPORT_PEAK = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: str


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


def python(code: str, *words: object) -> Cost:
    """What it costs to run some code in a new interpreter, start-up included."""
    line = [sys.executable, "-c", REPORT_PEAK + code, *map(str, words)]
    start, before = time.perf_counter(), _children_cpu()
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    wall, cpu = time.perf_counter() - start, _children_cpu() - before
    complaints, _, status = done.stderr.rpartition("Name:")
    if done.returncode:
        sys.exit(f"{' '.join(line[3:])} failed with status {done.returncode}:\n{complaints}")
    return Cost(wall, cpu, int(status.split("VmHWM:")[1].split()[0]) / 1024, done.stdout)


def command(*words: object) -> Cost:
    """What one trajsig command costs."""
    return python("from trajsig_ros.cli.main import main; sys.exit(main())", *words)


def cpu_seconds(process: subprocess.Popen) -> float:
    """What a running process has used so far."""
    stat = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
