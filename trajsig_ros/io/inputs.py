"""Any recording of points, whether a bag or a table."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.c3d import c3d_blocks, is_c3d
from trajsig_ros.io.lerobot import is_lerobot
from trajsig_ros.io.limits import check_size
from trajsig_ros.io.paths import is_bag
from trajsig_ros.io.tables.reader import TableSettings, table_blocks
from trajsig_ros.io.urdf import Robot
from trajsig_ros.trajectory.types import Sample, Trajectory

logger = logging.getLogger(__name__)

# Fewer late or repeated stamps than this share are the usual disorder of a recording.
LATE_SHARE = 0.1


def stream_samples(
    path: str | Path, topics: Sequence[str] = (), tables: TableSettings = TableSettings()
) -> Iterator[Sample]:
    """Every sample as recorded, read piece by piece."""
    return order_checked(path, _streamed(path, topics, tables))


def order_checked(path: str | Path, samples: Iterable[Sample]) -> Iterator[Sample]:
    """The same samples, with a warning at the end if analysis would drop many of them."""
    count, late, last = 0, 0, -math.inf
    for sample in samples:
        count, late, last = count + 1, late + (sample.stamp <= last), sample.stamp
        yield sample
    if not count:
        logger.warning("%s: it holds no samples", path)
    _check_order(path, late, count)


def read_trajectory(
    path: str | Path, topics: Sequence[str] = (), tables: TableSettings = TableSettings()
) -> Trajectory:
    """Every sample as recorded: nothing is sorted, smoothed or filled in."""
    trajectory = _whole(path, topics, tables)
    _check_order(path, int((np.diff(trajectory.times) <= 0).sum()), len(trajectory))
    return trajectory


def _check_order(path: str | Path, late: int, count: int) -> None:
    if late > LATE_SHARE * count:
        logger.warning(
            "%s: %d of %d samples are no later than the one before, and will not be analysed; "
            "times must rise, and have enough digits to show it",
            path,
            late,
            count,
        )


def _streamed(path: str | Path, topics: Sequence[str], tables: TableSettings) -> Iterator[Sample]:
    if not _checked_is_bag(Path(path)):
        for block in _blocks(Path(path), topics, tables):
            yield from block.samples()
        return
    from trajsig_ros.io.bags.reader import Bag
    from trajsig_ros.io.bags.samples import bag_samples

    with error_context(path), Bag(path) as bag:
        yield from bag_samples(bag, topics, settings=tables)


def _whole(path: str | Path, topics: Sequence[str], tables: TableSettings) -> Trajectory:
    with error_context(path):
        if not _checked_is_bag(Path(path)):
            return _joined(_blocks(Path(path), topics, tables, whole=True))
        from trajsig_ros.io.bags.reader import Bag
        from trajsig_ros.io.bags.samples import bag_samples, choose_topics

        with Bag(path) as bag:
            chosen = choose_topics(bag, topics, tables.tool)
            check_size(sum(bag.topics[name].count for name in chosen if name in bag.topics), 1)
            return collect(bag_samples(bag, chosen, settings=tables))


def _blocks(
    path: Path, topics: Sequence[str], settings: TableSettings, whole: bool = False
) -> Iterator[Trajectory]:
    """A file that is no bag, in consecutive pieces."""
    with error_context(path):
        if not settings.tool:
            c3d = is_c3d(path)
            yield from (
                c3d_blocks(path, settings) if c3d else table_blocks(path, topics, settings, whole)
            )
            return
        if not settings.urdf:
            raise TrajsigError("a tool's pose needs the robot's URDF; give it with --urdf")
        chain = Robot.load(settings.urdf).chain(settings.tool, settings.base)
        settings = replace(settings, channels=(*chain.joints, *settings.channels))
        for block in table_blocks(path, topics, settings, whole):
            if problem := chain.lacking(block.channel_names):
                raise TrajsigError(problem)
            yield chain.with_tool(block)


@contextmanager
def opened_once(path: Path) -> Iterator[None]:
    """However often a bag is read in this block, it is unpacked, salvaged and warned of once."""
    if not is_bag(path):
        yield
        return
    from trajsig_ros.io.bags.reader import Bag, kept_open

    with Bag(path) as bag:
        token = kept_open.set(bag)
        try:
            yield
        finally:
            kept_open.reset(token)


def collect(samples: Iterable[Sample]) -> Trajectory:
    """Samples as one trajectory, within the size limits."""
    remaining = iter(samples)
    batches = iter(lambda: list(islice(remaining, 256)), [])
    return _joined(map(Trajectory.from_samples, batches))


def _joined(pieces: Iterable[Trajectory]) -> Trajectory:
    blocks, count, names = [], 0, set[str]()
    for block in filter(len, pieces):
        blocks.append(block)
        count += len(block)
        names.update(block.names, block.channel_names)
        check_size(count, len(names) or 1)
    if not names:
        raise TrajsigError("it holds no samples")
    return Trajectory.concatenate(blocks)


def _checked_is_bag(path: Path) -> bool:
    if not path.exists():
        raise TrajsigError(f"{path}: no such file or folder")
    if is_bag(path):
        return True
    if is_lerobot(path):
        raise TrajsigError(f"{path}: a data set; trajsig convert --episode N takes one episode out")
    if path.is_dir():
        raise TrajsigError(f"{path}: a folder, but not a bag; name a recording in it")
    if path.suffix.lower() == ".npz":
        raise TrajsigError(
            f"{path}: not a bag or a text table; an archive holds many recordings; use it as DATA "
            "for train or evaluate"
        )
    return False
