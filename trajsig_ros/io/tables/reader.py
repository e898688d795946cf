"""The one reader of trajectories in tables of all `formats`."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from operator import itemgetter
from pathlib import Path

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TopicChoiceError, TrajsigError, error_context
from trajsig_ros.io.limits import MAX_POSITIONS, check_size
from trajsig_ros.io.merging import SampleMerger
from trajsig_ros.io.messages import point_name
from trajsig_ros.io.progress import progress
from trajsig_ros.io.tables.cells import (
    HEAD_LINES,
    Row,
    Table,
    check_width,
    is_comment,
    is_numeric,
    open_table,
)
from trajsig_ros.io.tables.formats import (
    UNTITLED,
    Column,
    Layout,
    PointColumns,
    find_layout,
    is_units,
)
from trajsig_ros.io.tables.own import own_layout
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.stamps import stamps_run
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

_BLOCK_CELLS = 50_000
_VICON_SECTION = re.compile(r"Devices|Joints|Model Outputs|Segments|Events")


@dataclass(frozen=True)
class TableSettings(Settings):
    """What a table's own header may leave open."""

    channels: tuple[str, ...] = setting((), "Titles of columns that are channels, besides gripper.")


def table_blocks(
    path: str | Path, topics: Sequence[str], settings: TableSettings, whole: bool = False
) -> Iterator[Trajectory]:
    """A table in consecutive pieces. `whole` says that the caller will keep them all."""
    with error_context(path), open_table(path) as table:
        layout, rows = _header(table)
        layout = _with_channels(layout, ("gripper", *settings.channels))
        points = _chosen(layout, topics)
        for problem in layout.incomplete:
            logger.warning("%s: %s, and is left out", path, problem)
        if whole:
            _check_length(Path(path), len(points))
        blocks = _blocks(path, table, layout, points, rows)
        if layout.format.topics:
            yield from _merged(blocks, list(points))
        else:
            yield from chain.from_iterable(blocks)


def table_layout(path: str | Path) -> Layout:
    with error_context(path), open_table(path) as table:
        return _header(table)[0]


def _header(table: Table) -> tuple[Layout, Iterator[Row]]:
    """Find the titles, below whatever precedes them. Returns the rows after them too."""
    head = list(islice(table.rows, HEAD_LINES))
    if head and _VICON_SECTION.fullmatch(head[0][1][0]):
        return _header_after_sections(table, head)
    if not head:
        raise TrajsigError("the file is empty")
    cells = [row for _, row in head]
    numeric = [index for index, row in enumerate(cells) if _is_data(row)] + [len(cells)] * 3
    # A title above the header may hold a row or two of numbers.
    for index in range(numeric[2]):
        units = next(filter(is_units, cells[index + 1 : index + 2]), [])
        titles = _titles(cells[index], table)
        if layout := own_layout(titles) or find_layout([*cells[:index], titles], units):
            layout = replace(layout, titles=tuple(titles))
            return layout, chain(head[index + 1 + bool(units) :], table.rows)
    start = numeric[0]
    if start == len(cells):
        raise TrajsigError("not a trajectory: no column titles such as t,x,y,z and no numbers")
    width = len(_trimmed(cells[start]))
    titles = _trimmed(cells[start - 1]) if start else []
    if len(titles) >= width and not (titles[0].startswith("#") and table.separator == " "):
        raise TrajsigError(
            f"no time and x, y, z columns among {', '.join(titles)[:200]}; title them t,x,y,z"
        )
    if width not in UNTITLED:
        raise TrajsigError(f"cannot tell what {width} untitled columns hold; add titles: t,x,y,z")
    layout = find_layout([UNTITLED[width].split()], [])
    assert layout
    return layout, chain(head[start:], table.rows)


def _header_after_sections(table: Table, head: list[Row]) -> tuple[Layout, Iterator[Row]]:
    rows = chain(head, table.rows)
    for row in rows:
        if row[1][0] == "Trajectories":
            table.rows = chain([row], rows)
            return _header(table)
    raise TrajsigError("this Vicon export has no Trajectories section; export one")


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(index for index, cell in enumerate(cells) if cell.strip()) + 1]


def _is_data(cells: list[str]) -> bool:
    return any(map(is_numeric, cells[:2])) and sum(map(is_numeric, cells)) >= 3


def _titles(cells: list[str], table: Table) -> list[str]:
    """Between spaces, a comment mark or a unit in brackets is not a column."""
    if table.separator != " ":
        return cells
    return re.sub(r" (?=[(\[])", "", " ".join(cells).lstrip("#% ") or "#").split()


def _with_channels(layout: Layout, wanted: Sequence[str]) -> Layout:
    columns = {title.strip().lower(): index for index, title in enumerate(layout.titles)}
    found = {name: Column(columns[name.lower()]) for name in wanted if name.lower() in columns}
    return layout if layout.format.topics else replace(layout, channels=layout.channels | found)


def _chosen(layout: Layout, topics: Sequence[str]) -> dict[str, PointColumns]:
    """Topics that a model remembers from its bags mean nothing to a table that has none."""
    names = {name.strip("/"): name for name in layout.points}
    wanted = [names.get(topic.strip("/"), "") for topic in topics]
    if wanted and all(wanted):
        return {name: layout.points[name] for name in wanted}
    if layout.format.topics and (topics or len(names) > 1):
        raise TopicChoiceError(f"choose with --topic among {', '.join(layout.points)}")
    return layout.points


def _check_length(path: Path, points: int) -> None:
    """Refuse a table that is too long in the time it takes to count its lines."""
    if path.stat().st_size * points <= MAX_POSITIONS:
        return
    lines = -HEAD_LINES
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            lines += piece.count(b"\n")
            check_size(lines, points)


def _blocks(
    path: str | Path,
    table: Table,
    layout: Layout,
    points: dict[str, PointColumns],
    rows: Iterator[Row],
) -> Iterator[list[Trajectory]]:
    """Each block as one trajectory or, if the points are topics, as one for each."""
    used = {layout.time.index, *(column.index for column in layout.channels.values())}
    for point in points.values():
        used.update([point.confidence.index] if point.confidence else [])
        for columns in (point.position, point.rotation, point.stamp):
            used.update(column.index for column in columns.values())
    groups = [{name: point} for name, point in points.items()] if layout.format.topics else [points]
    numbers = _numbers(path, table, layout, sorted(used), rows)
    clocks = [_Clock(path, layout, next(iter(group.values()), PointColumns())) for group in groups]
    while block := list(islice(numbers, _BLOCK_CELLS // len(used))):
        values = dict(zip(sorted(used), np.array(block).T, strict=True))
        yield [
            _trajectory(values, group, clock, layout)
            for group, clock in zip(groups, clocks, strict=True)
        ]


def _numbers(
    path: str | Path, table: Table, layout: Layout, used: list[int], rows: Iterator[Row]
) -> Iterator[list[float]]:
    pick, time = itemgetter(*used), used.index(layout.time.index)
    skipped, first_skipped, short = 0, 0, 0
    for line, cells in progress(rows, None, Path(path).name, "rows"):
        short = line if len(cells) <= used[-1] else 0
        if short:
            cells += [""] * (layout.width - len(cells))
        try:
            if len(cells) > layout.width:
                check_width(line, cells, layout.width)
            values = table.numbers(line, pick(cells))
        except TrajsigError:
            if layout.format.end and re.fullmatch(layout.format.end, cells[0]):
                break
            if re.match(r"\W?[-+.\d]", cells[layout.time.index].strip()):
                raise
            values = [np.nan] * len(used)
        if abs(values[time]) < np.inf:
            yield values
        elif not is_comment(cells):
            skipped, first_skipped = skipped + 1, first_skipped or line
    if skipped:
        logger.warning(
            "%s: skipped %d row(s) without a time, from line %d", path, skipped, first_skipped
        )
    elif short:
        logger.warning("%s: the last row, line %d, is cut short", path, short)


class _Clock:
    """Turns the time columns into seconds. The first block decides how, for all that follow."""

    def __init__(self, path: str | Path, layout: Layout, point: PointColumns) -> None:
        self._path, self._layout, self._stamp = path, layout, point.stamp
        self._per_second = 0.0

    def times(self, values: dict[int, Floats]) -> Floats:
        recorded = values[self._layout.time.index]
        if self._layout.rate:
            return (recorded - 1) / self._layout.rate
        if not self._per_second and len(recorded):
            self._decide(values)
        if 0 not in self._stamp:
            return recorded / (self._per_second or 1)
        stamps = values[self._stamp[0].index] / (self._per_second or 1)
        return stamps + values[self._stamp[1].index] / 1e9 if 1 in self._stamp else stamps

    def _decide(self, values: dict[int, Floats]) -> None:
        time = self._layout.time
        if 0 in self._stamp and self._stamp[0].index != time.index:
            stamps = np.sum([values[column.index] for column in self._stamp.values()], axis=0)
            pairs = zip(stamps, repeat(0.0))
            if not (np.isfinite(stamps).all() and stamps_run(pairs)):
                logger.warning("%s: the header stamps are not set; using record time", self._path)
                self._stamp = {}
        # Times since 1970 give their unit away by their size.
        size = abs(values[self._stamp.get(0, time).index][0])
        guess = 1e9 if size > 1e17 else 1e6 if size > 1e14 else 1e3 if size > 1e11 else 1.0
        self._per_second = time.per_unit or self._layout.format.per_second or guess


def _trajectory(
    values: dict[int, Floats], points: dict[str, PointColumns], clock: _Clock, layout: Layout
) -> Trajectory:
    if layout.format.topics:
        ((name, point),) = points.items()
        present = ~np.isnan(values[point.position["x"].index])
        values = {index: column[present] for index, column in values.items()}
        points = {point_name(name): point}
    times = clock.times(values)
    positions = np.empty((len(times), len(points), 3))
    orientations = np.full((len(times), len(points), 4), np.nan)
    for index, point in enumerate(points.values()):
        for axis, column in point.position.items():
            positions[:, index, "xyz".index(axis)] = values[column.index] / (column.per_unit or 1)
        for axis, column in point.rotation.items() if len(point.rotation) == 4 else ():
            orientations[:, index, "xyzw".index(axis)] = values[column.index]
    oriented = any(len(point.rotation) == 4 for point in points.values())
    rated = [point.confidence for point in points.values()]
    return Trajectory(
        times,
        positions,
        tuple(points),
        orientations if oriented else None,
        layout.frame,
        _columns(values, rated, len(times)) if any(rated) else None,
        _columns(values, layout.channels.values(), len(times)) if layout.channels else None,
        tuple(layout.channels),
    )


def _columns(values: dict[int, Floats], columns: Iterable[Column | None], count: int) -> Floats:
    return np.column_stack([values[c.index] if c else np.full(count, np.nan) for c in columns])


def _merged(blocks: Iterator[list[Trajectory]], topics: list[str]) -> Iterator[Trajectory]:
    merger = SampleMerger(len(topics), [point_name(topic) for topic in topics])
    for block in blocks:
        items = [(index, sample) for index, part in enumerate(block) for sample in part.samples()]
        if len(block) > 1:
            items.sort(key=lambda item: item[1].stamp)
        yield Trajectory.from_samples(sample for item in items for sample in merger.step(item))
    yield Trajectory.from_samples(merger.finish())
