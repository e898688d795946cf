"""This package's own CSV, which reads back exactly.

What the columns' titles cannot say follows them in the header, as `frame=NAME` and `point=NAME`
over no values. Such a note, or a `channel:NAME` column, marks a table that is read strictly.
`units=SI` vouches for numbers that a reader would otherwise doubt or restamp.
"""

import csv
import re
from collections import defaultdict
from itertools import chain

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.review import passes_unchanged
from trajsig_ros.io.tables.cells import as_text, from_text
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time
from trajsig_ros.io.tables.titles import titled_layout
from trajsig_ros.trajectory.types import DEFAULT_POINT, Trajectory

_NOTE = re.compile(r"(frame|point|units)=(.*)", re.IGNORECASE | re.DOTALL)
_CHANNEL = re.compile(r"channel:(.*)", re.IGNORECASE | re.DOTALL)
_PART = re.compile(r"(?:(.*)_)?(q?[xyz]|qw|confidence)", re.IGNORECASE | re.DOTALL)


def own_table(trajectory: Trajectory) -> tuple[list[str], Floats]:
    """The header and the rows."""
    names, values, axes = trajectory.names, trajectory.positions, ["x", "y", "z"]
    values = np.where(np.isfinite(values).all(axis=2, keepdims=True), values, np.nan)
    if trajectory.orientations is not None:
        values = np.concatenate([values, trajectory.orientations], axis=2)
        axes += ["qx", "qy", "qz", "qw"]
    prefixes = [f"{name}_" for name in names] if len(names) != 1 else [""]
    titles = ["t", *(prefix + axis for prefix in prefixes for axis in axes)]
    columns = [trajectory.times, values.reshape(len(values), len(titles) - 1)]
    plain = _reads_as(titles, names)
    if trajectory.confidences is not None:
        titles += [f"{prefix}confidence" for prefix in prefixes]
        columns.append(trajectory.confidences)
    if trajectory.channels is not None:
        titles += [f"channel:{name}" for name in trajectory.channel_names]
        columns.append(trajectory.channels)
    if len(names) == 1 and names != (DEFAULT_POINT,):
        titles.append(f"point={names[0]}")
    if not passes_unchanged(trajectory) or (abs(trajectory.times[:1]) > 1e11).any():
        titles.append("units=SI")
    if trajectory.frame or (not own_layout(titles) and (len(columns) > 2 or not plain)):
        titles.append(f"frame={trajectory.frame}")
    layout = own_layout([as_text(title) for title in titles])
    if layout and (*layout.points, *layout.channels) != (*names, *trajectory.channel_names):
        raise TrajsigError(
            "the names repeat, or begin with frame=, point=, units= or channel:; rename them"
        )
    return titles, np.column_stack(columns)


def own_layout(cells: list[str], start: int = 1) -> TableLayout | None:
    """The layout, if these are the titles of a table that is marked as this package's."""
    titles = list(map(from_text, cells))
    notes = {match[1].lower(): match[2] for match in map(_NOTE.fullmatch, titles) if match}
    channels = {
        match[1]: Column(index)
        for index, match in enumerate(map(_CHANNEL.fullmatch, titles))
        if match
    }
    times = [index for index, title in enumerate(titles) if title.strip().lower() == "t"]
    if len(times) != 1 or not (notes or channels):
        return None
    points: dict[str, PointColumns] = defaultdict(PointColumns)
    for index, title in enumerate(titles):
        part = _PART.fullmatch(title.rstrip())
        if not part or _NOTE.match(title) or _CHANNEL.match(title):
            continue
        point = points[notes.get("point", DEFAULT_POINT) if part[1] is None else part[1]]
        if (axis := part[2].lower()) == "confidence":
            point.confidence = Column(index)
        else:
            (point.rotation if axis[0] == "q" else point.position)[axis[-1]] = Column(index)
    if not (points or channels) or any(len(point.position) != 3 for point in points.values()):
        return None
    exact = notes.get("units") == "SI"
    return TableLayout(
        *("trajectory table", start, len(titles), dict(points)),
        Time(Column(times[0], 1.0 if exact else None)),
        titles=tuple(cells),
        channels=channels,
        frame=notes.get("frame", ""),
        exact=exact,
    )


def is_own_header(line: str) -> bool:
    """Whether `write_csv` could have written this first line."""
    text = re.sub("[\r\0]", "", line[:100_000]) or " "
    first, *titles = map(from_text, next(csv.reader([text])))
    known = (_NOTE.match(t) or _CHANNEL.match(t) or _PART.fullmatch(t) for t in titles)
    return first == "t" and bool(titles) and all(known)


def _reads_as(titles: list[str], names: tuple[str, ...]) -> bool:
    """Whether the reader of tables in general finds just these points."""
    try:
        layout = titled_layout([as_text(title) for title in titles], [], 1)
    except TrajsigError:
        return False
    if layout is None or layout.warnings or tuple(layout.points) != names:
        return False
    found = [(*p.position.values(), *p.rotation.values()) for p in layout.points.values()]
    return list(chain.from_iterable(found)) == list(map(Column, range(1, len(titles))))
