"""The one reader of trajectories in tables, whatever their format."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TopicChoiceError, TrajsigError, error_context
from trajsig_ros.io.joints import JointSettings
from trajsig_ros.io.limits import MAX_POSITIONS, check_size
from trajsig_ros.io.merging import SampleMerger
from trajsig_ros.io.messages import point_name
from trajsig_ros.io.review import Review
from trajsig_ros.io.tables.cells import HEAD_LINES, Table, is_numeric, open_table
from trajsig_ros.io.tables.header import find_layout
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time
from trajsig_ros.io.tables.rows import check_one_row_a_moment, number_blocks
from trajsig_ros.io.units import METRES, SECONDS, settled
from trajsig_ros.settings import setting
from trajsig_ros.trajectory.stamps import stamps_run
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

# A block's numbers, by the index of their column.
Values = dict[int, Floats]


@dataclass(frozen=True)
class TableSettings(JointSettings):
    """What a recording itself may leave open. Bags take all but `points` and `channels`."""

    channels: tuple[str, ...] = setting((), "Titles of columns that are channels, besides gripper.")
    points: tuple[str, ...] = setting((), "Names that are points, whatever they sound like.")
    length_unit: str = setting("", "The unit of lengths that have none.", choices=("", *METRES))
    time_unit: str = setting("", "The unit of times that have none.", choices=("", *SECONDS))
    rate: float = setting(0.0, "Samples a second, in place of any times.", low=0.0, high=1e6)


def table_blocks(
    path: str | Path, topics: Sequence[str], settings: TableSettings, whole: bool = False
) -> Iterator[Trajectory]:
    """A table in consecutive pieces. `whole` says that the caller will keep them all."""
    with error_context(path), open_table(path) as table:
        layout = find_layout(table, settings.points, settings.channels)
        layout = _timed(replace(layout, points=_chosen(layout, topics)), table, settings)
        for warning in layout.warnings:
            logger.warning("%s: %s", path, warning)
        if whole:
            _check_length(Path(path), len(layout.points))
        parts = _blocks(Path(path), table, layout, settings)
        blocks = (
            _merged(parts, list(layout.points)) if layout.topics else chain.from_iterable(parts)
        )
        if layout.exact and not settings.rate:
            yield from blocks
            return
        lengths = [c.per_unit for point in layout.points.values() for c in point.position.values()]
        seconds = not layout.time or layout.time.whole.per_unit or settings.time_unit
        rate = settings.rate if layout.time else 0.0
        review = Review(path, bool(settings.length_unit or all(lengths)), bool(seconds), rate)
        yield from review.blocks(blocks)


def table_layout(path: str | Path, settings: TableSettings = TableSettings()) -> TableLayout:
    with error_context(path), open_table(path) as table:
        return find_layout(table, settings.points, settings.channels)


def _chosen(layout: TableLayout, topics: Sequence[str]) -> dict[str, PointColumns]:
    """Topics that a model remembers from its bags mean nothing to a table that has none."""
    names = {name.strip("/"): name for name in layout.points}
    wanted = [names.get(topic.strip("/"), "") for topic in topics]
    if wanted and all(wanted):
        return {name: layout.points[name] for name in wanted}
    if layout.topics and (topics or len(names) > 1):
        raise TopicChoiceError(f"choose with --topic among {', '.join(layout.points)}")
    return layout.points


def _timed(layout: TableLayout, table: Table, settings: TableSettings) -> TableLayout:
    """The layout with either a time or a rate."""
    if layout.time:
        return replace(layout, frames=None)
    if not (rate := settings.rate or layout.rate):
        raise TrajsigError("only the time is missing; give the samples a second with --rate HZ")
    first, frames = [*table.head, []][min(layout.start, len(table.head))], layout.frames
    counted = frames and any(map(is_numeric, first[frames.index : frames.index + 1]))
    return replace(layout, rate=rate, frames=frames if counted else None)


def _check_length(path: Path, points: int) -> None:
    """Refuse a table that is too long in the time it takes to count its lines."""
    if path.stat().st_size * points <= MAX_POSITIONS:
        return
    lines = -HEAD_LINES
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            lines += piece.count(b"\n")
            check_size(lines, points)


def _used(layout: TableLayout) -> list[int]:
    found = [layout.frames, *layout.channels.values()]
    for point in layout.points.values():
        found += [*point.position.values(), *point.rotation.values(), *point.matrix]
        found.append(point.confidence)
    for time in filter(None, [layout.time, *(point.stamp for point in layout.points.values())]):
        found += [time.whole, time.fraction]
    return sorted({column.index for column in found if column})


def _blocks(
    path: Path, table: Table, layout: TableLayout, settings: TableSettings
) -> Iterator[list[Trajectory]]:
    """Each block as one trajectory or, if the points are topics, as one for each."""
    used, parts = _used(layout), [layout]
    if layout.topics:
        parts = [replace(layout, points={point_name(n): p}) for n, p in layout.points.items()]
    else:
        check_one_row_a_moment(table, layout, used)
    clocks = [_Clock(path, part, settings.time_unit) for part in parts]
    for block in number_blocks(path, table, layout, used):
        values = dict(zip(used, block.T, strict=True))
        yield [
            _trajectory(values, part, clock, settings.length_unit)
            for part, clock in zip(parts, clocks, strict=True)
        ]


class _Clock:
    """Turns the time columns into seconds. The first block decides how, for all that follow."""

    def __init__(self, path: Path, layout: TableLayout, unit: str) -> None:
        self._path, self._layout, self._unit = path, layout, unit
        self._time: Time | None = None
        self._count = 0

    def times(self, values: Values) -> Floats:
        layout, count = self._layout, len(next(iter(values.values())))
        self._count += count
        if not layout.time or not count:
            rows = np.arange(self._count - count, self._count)
            return (values[layout.frames.index] if layout.frames else rows) / (layout.rate or 1)
        self._time = self._time or self._decided(layout.time, values)
        return _seconds(self._time, values)

    def _decided(self, time: Time, values: Values) -> Time:
        stamp = next((point.stamp for point in self._layout.points.values()), None)
        if stamp and stamp != time:
            stamps = _seconds(stamp, values)
            if np.isfinite(stamps).all() and stamps_run(zip(stamps, repeat(0.0))):
                time = stamp
            else:
                logger.warning("%s: the header stamps are not set; using record time", self._path)
        # Times since 1970 give their unit away by their size.
        size = abs(values[time.whole.index][0])
        guess = 1e9 if size > 1e17 else 1e6 if size > 1e14 else 1e3 if size > 1e11 else 1.0
        unit = settled(time.whole.per_unit, self._unit, SECONDS) or guess
        # Beside seconds that have a fraction, nanoseconds are the same time once more.
        fraction = None if (values[time.whole.index] % 1).any() else time.fraction
        return Time(Column(time.whole.index, unit), fraction, time.zero)


def _seconds(time: Time, values: Values) -> Floats:
    seconds = (values[time.whole.index] - time.zero) / (time.whole.per_unit or 1)
    if time.fraction:
        seconds += values[time.fraction.index] / (time.fraction.per_unit or 1)
    return seconds


def _trajectory(values: Values, layout: TableLayout, clock: _Clock, unit: str) -> Trajectory:
    points = list(layout.points.values())
    if layout.topics:
        present = ~np.isnan(values[points[0].position["x"].index])
        values = {index: column[present] for index, column in values.items()}
    times = clock.times(values)
    positions = np.empty((len(times), len(points), 3))
    oriented = any(len(point.rotation) == 4 or point.matrix for point in points)
    orientations = np.full((len(times), len(points) * oriented, 4), np.nan)
    for index, point in enumerate(points):
        for axis, column in point.position.items():
            per_metre = settled(column.per_unit, unit, METRES) or 1
            positions[:, index, "xyz".index(axis)] = values[column.index] / per_metre
        for axis, column in point.rotation.items() if len(point.rotation) == 4 else ():
            orientations[:, index, "xyzw".index(axis)] = values[column.index]
        if point.matrix and len(times):
            orientations[:, index] = _quaternions(_columns(values, point.matrix, len(times)))
    if layout.zero_is_lost:
        positions[~positions.any(axis=2)] = np.nan
    rated = [point.confidence for point in points]
    return Trajectory(
        times,
        positions,
        tuple(layout.points),
        orientations if oriented else None,
        layout.frame,
        _columns(values, rated, len(times)) if any(rated) else None,
        _columns(values, layout.channels.values(), len(times)) if layout.channels else None,
        tuple(layout.channels),
    )


def _quaternions(rows: Floats) -> Floats:
    from scipy.spatial.transform import Rotation

    matrices = rows.reshape(-1, 3, 3)
    upright = np.isfinite(rows).all() and (np.linalg.det(matrices) > 0).all()
    if not (upright and np.allclose(matrices @ matrices.swapaxes(1, 2), np.eye(3), atol=0.01)):
        raise TrajsigError("its 12 untitled columns are not KITTI's poses; add titles: t,x,y,z")
    quaternions: Floats = Rotation.from_matrix(matrices).as_quat()
    return quaternions


def _columns(values: Values, columns: Iterable[Column | None], count: int) -> Floats:
    return np.column_stack([values[c.index] if c else np.full(count, np.nan) for c in columns])


def _merged(blocks: Iterator[list[Trajectory]], topics: list[str]) -> Iterator[Trajectory]:
    merger = SampleMerger(len(topics), [point_name(topic) for topic in topics])
    for block in blocks:
        items = [(index, sample) for index, part in enumerate(block) for sample in part.samples()]
        if len(block) > 1:
            items.sort(key=lambda item: item[1].stamp)
        yield Trajectory.from_samples(sample for item in items for sample in merger.step(item))
    yield Trajectory.from_samples(merger.finish())
