"""Progress bars, shown on a terminal once the work has proved to be long."""

import multiprocessing
import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")
DELAY_SECONDS = 1.0


def progress(items: Iterable[Item], total: int | None, title: str, unit: str) -> Iterable[Item]:
    if not (sys.stderr and sys.stderr.isatty()) or multiprocessing.parent_process():
        return items
    from tqdm import tqdm

    bar: Iterable[Item] = tqdm(items, title, total, False, unit=f" {unit}", delay=DELAY_SECONDS)
    return bar
