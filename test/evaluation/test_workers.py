import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from trajsig_ros.evaluation.protocols import evaluate
from trajsig_ros.evaluation.summary import details, summarize
from trajsig_ros.evaluation.workers import Workers

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
KILLED_AFTER_ONE_TASK = """
import os, signal
from distributed import WorkerPlugin

class Killer(WorkerPlugin):
    def transition(self, key, start, finish, **_):
        if start == "executing":
            os.kill(os.getpid(), signal.SIGKILL)

async def dask_setup(worker):
    await worker.plugin_add(Killer())
"""
BUSY = """
import time
from pathlib import Path
from trajsig_ros.cli import evaluate, main

def task(name):
    Path(name).touch()
    time.sleep(600)

evaluate.evaluate = lambda *arguments: list(arguments[-1].map(task, "abc", "task"))
main.main(["evaluate", "model", "data", "-j", "2"])
"""


def outcome(model, streams, workers):
    (results,) = evaluate([model], streams, workers=workers)
    events = [event for stream in results.streams for _, event in stream.matching.hits]
    times = [(event.label, event.start, event.end, event.stamp) for event in events]
    exact = summarize(results), details(results), times, results.failures, results.warnings
    return exact, [event.confidence for event in events]


@pytest.fixture
def expected(model, streams):
    with (streams / "p10/run.csv").open("a") as file:
        file.write("Total,1,2,3\n")
    (streams / "broken.mcap").write_bytes(b"junk")
    exact, confidences = outcome(model, streams, Workers())
    assert (exact[0]["hits"], len(exact[3]), len(exact[4])) == (9, 1, 1)
    # The process that compiles the loops rounds differently from those that load them.
    return exact, pytest.approx(confidences, abs=1e-5)


def test_two_processes_give_the_results_of_one(model, streams, expected):
    assert outcome(model, streams, Workers(jobs=2)) == expected


@pytest.fixture
def dask(tmp_path):
    """Starts a scheduler or a worker on loopback."""
    pytest.importorskip("distributed", reason="Dask's distributed is not installed")
    processes = []

    def start(kind, *options):
        command = [sys.executable, "-m", "dask", kind, *LOOPBACK, *map(str, options)]
        processes.append(subprocess.Popen(command, cwd=tmp_path))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_results(
    model, streams, expected, dask, tmp_path
):
    from distributed import Client

    notice, deadline = tmp_path / "scheduler.json", time.monotonic() + 120
    dask("scheduler", "--port", 0, "--scheduler-file", notice)
    while not (notice.exists() and notice.read_text().rstrip().endswith("\n}")):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    address = json.loads(notice.read_text())["address"]
    (tmp_path / "killer.py").write_text(KILLED_AFTER_ONE_TASK)
    worker = [address, "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path]
    doomed, survivor = dask("worker", *worker, "--preload", "killer.py"), dask("worker", *worker)
    with Client(address) as client:
        client.wait_for_workers(2, timeout=120)
    assert outcome(model, streams, Workers(scheduler=address)) == expected
    assert (doomed.wait(60), survivor.poll()) == (-signal.SIGKILL, None)


def running_in_session(leader):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, session = path.read_text().rpartition(")")[2].split()[:4]
            found += [int(path.parent.name)] * (int(session) == leader and state != "Z")
    return found


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(tmp_path, how):
    command = subprocess.Popen([sys.executable, "-c", BUSY], cwd=tmp_path, start_new_session=True)
    deadline = time.monotonic() + 120
    while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(running_in_session(command.pid)) >= 3
    command.send_signal(how)
    assert command.wait(60) == (143 if how == signal.SIGTERM else -how)
    deadline = time.monotonic() + 30
    while (left := running_in_session(command.pid)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in left:
        os.kill(process, signal.SIGKILL)
    assert not left
