"""The numbers below a table's header, block by block."""

import logging
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.progress import progress
from trajsig_ros.io.tables.cells import Table, check_width, is_comment, is_numeric
from trajsig_ros.io.tables.layout import TableLayout

logger = logging.getLogger(__name__)


def number_blocks(
    path: Path, table: Table, layout: TableLayout, used: list[int]
) -> Iterator[Floats]:
    """The `used` columns. Rows without a time are left out and counted."""
    clock = layout.time.whole if layout.time else layout.frames
    time = used.index(clock.index) if clock else None
    skipped: list[int] = []
    count = short = 0
    for first, lines in progress(table.blocks(layout.start), None, path.name, "blocks"):
        block = table.plain_numbers(lines, layout.width, used)
        if block is not None and (time is None or np.isfinite(block[:, time]).all()):
            short = 0
            yield block
            continue
        rows, ended = [], False
        for line, cells in table.split(first, lines):
            if ended := bool(layout.end and re.fullmatch(layout.end, cells[0])):
                break
            short = line if len(cells) <= used[-1] and not layout.ragged else 0
            values = _row(table, layout, line, cells, used, used[time or 0])
            if values and (time is None or abs(values[time]) < np.inf):
                rows.append(values)
            elif not is_comment(cells):
                skipped, count = skipped or [line], count + 1
        yield np.array(rows).reshape(-1, len(used))
        if ended:
            break
    if skipped:
        logger.warning("%s: skipped %d row(s) without a time, from line %d", path, count, *skipped)
    elif short:
        logger.warning("%s: the last row, line %d, is cut short", path, short)


def _row(
    table: Table, layout: TableLayout, line: int, cells: list[str], used: list[int], key: int
) -> list[float]:
    """Empty for a row of text, such as a total: one whose `key` cell is nothing like a number."""
    cells = cells + [""] * (layout.width - len(cells))
    try:
        check_width(line, cells, len(cells) if layout.ragged else layout.width)
        return table.numbers(line, [cells[index] for index in used])
    except TrajsigError:
        if re.match(r"\W?[-+.\d]", cells[key].strip()):
            raise
        return []


def check_one_row_a_moment(table: Table, layout: TableLayout, used: list[int]) -> None:
    """Refuse a table in which a column says whose position each row holds."""
    rows = [row for row in table.head[layout.start :] if len(row) > used[-1]]
    clock = layout.time.whole if layout.time else layout.frames
    for point in list(layout.points.values())[:1]:
        wanted = [column.index for column in (*point.position.values(), *filter(None, [clock]))]
        rows = [row for row in rows if all(is_numeric(row[index]) for index in wanted)]
        if len(rows) < 4:
            return
        values = np.array([table.numbers(0, [row[index] for index in wanted]) for row in rows])
        others = {
            index: [row[index] for row in rows]
            for index in range(min(map(len, rows)))
            if index not in used
        }
        if found := [index for index, keys in others.items() if _tells_apart(keys, values)]:
            found += [i for i, keys in others.items() if keys[0] and not is_numeric(keys[0])]
            titles = dict(enumerate(layout.titles))
            names = ", ".join(titles.get(i) or f"column {i + 1}" for i in sorted(set(found)))
            raise TrajsigError(
                f"its rows belong to different points, told apart by {names}; keep the rows of one "
                "point, or give each point its own x, y and z columns"
            )


def _tells_apart(keys: list[str], values: Floats) -> bool:
    """Whether rows with the same key are far nearer to each other than to their neighbours.

    `values` has x, y, z and perhaps the time.
    """
    changes = np.array([before != after for before, after in pairwise(keys)])
    went_back = np.diff(values[:, 3:], axis=0).sum(axis=1) < 0
    if changes.any() and not is_numeric(keys[0]) and (changes == went_back).all():
        return True
    last: dict[str, int] = {}
    pairs = []
    for row, key in enumerate(keys):
        pairs += [(last[key], row)] if key in last else []
        last[key] = row
    if changes.mean() <= 0.5 or len(pairs) < len(keys) / 4:
        return False
    same = np.linalg.norm(np.diff(values[pairs, :3], axis=1), axis=2)
    return bool(
        3 * np.median(same) < np.median(np.linalg.norm(np.diff(values[:, :3], axis=0), axis=1))
    )
