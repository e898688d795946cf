"""The same work in this process, on its cores, or on a Dask cluster."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from trajsig_ros.errors import TrajsigError
from trajsig_ros.extras import require_extra
from trajsig_ros.io.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """`jobs` processes, -1 for one a core; or, if it is given, the Dask `scheduler`'s workers."""

    jobs: int = 1
    scheduler: str = ""

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], unit: str
    ) -> Iterator[Result]:
        """The results in the order of the tasks, wherever and whenever they were worked out."""
        if self.scheduler:
            results = _on_cluster(self.scheduler, function, tasks)
        elif self.jobs == 1 or len(tasks) == 1:
            results = map(function, tasks)
        else:
            results = _on_cores(self.jobs, function, tasks)
        yield from progress(results, len(tasks), "evaluating", unit)


def _on_cores(
    jobs: int, function: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    try:
        parallel = Parallel(jobs, return_as="generator", max_nbytes=None)
        yield from parallel(delayed(_work)(os.getpid(), function, task) for task in tasks)
    except TerminatedWorkerError as error:
        raise TrajsigError("a worker was killed, perhaps for memory; use fewer --jobs") from error


def _work(owner: int, function: Callable[[Task], Result], task: Task) -> Result:
    if os.getpid() != owner:
        _end_with(owner)
    return function(task)


@cache
def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(
    address: str, function: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    require_extra("dask", "distributed", "--scheduler")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TrajsigError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning("%s: has no workers yet; waiting", address)
        try:
            # Dask works out again whatever a worker that dies was doing or holding.
            for future in client.map(function, tasks, pure=False):
                yield future.result()
        except (KilledWorker, CancelledError) as error:
            raise TrajsigError(f"{address}: the cluster gave the work up ({error})") from error
