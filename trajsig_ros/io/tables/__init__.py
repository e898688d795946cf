"""Trajectories in tables. This module writes them; `reader` reads every format."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.io.tables.cells import as_text
from trajsig_ros.io.tables.own import own_table
from trajsig_ros.trajectory.types import Trajectory


def write_csv(path: str | Path, trajectory: Trajectory, orientations: bool = True) -> None:
    """Write `t,x,y,z`, or `t,NAME_x,...` for several points, so that it reads back exactly."""
    titles, table = own_table(
        trajectory if orientations else replace(trajectory, orientations=None)
    )
    write_rows(path, titles, map(np.ndarray.tolist, table))


def write_rows(path: str | Path, titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a CSV in which NaN and None are empty and text cannot run as a formula."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="")
        csv.writer(text, lineterminator="\n").writerows(
            [
                as_text(cell) if isinstance(cell, str) else cell if cell == cell else ""
                for cell in row
            ]
            for row in chain([titles], rows)
        )
        text.detach()
