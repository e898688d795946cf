"""LeRobot data sets, v2 and v3, from their Parquet files alone."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.extras import require_extra
from trajsig_ros.io.joints import unwrapped
from trajsig_ros.io.limits import check_size
from trajsig_ros.io.paths import in_natural_order
from trajsig_ros.io.progress import progress
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

STATE = "observation.state"
_BOOKKEEPING = ("episode_index", "task_index", "timestamp")
_BATCH_ROWS = 8192


@dataclass(frozen=True)
class LeRobotEpisode:
    """`index` is LeRobot's episode_index. The trajectory has channels, and no points."""

    index: int
    task: str
    trajectory: Trajectory

    @property
    def recording(self) -> Recording:
        """As a cut gesture whose label is the task."""
        return Recording.of_gesture(f"episode {self.index}", self.trajectory, self.task)


def is_lerobot(path: str | Path) -> bool:
    return (Path(path) / "meta" / "info.json").is_file()


class LeRobotDataset:
    """Iterating gives its episodes one by one. `feature` names what becomes the channels.

    By default that is the robot's state, whole or in parts, or else the action.
    """

    def __init__(self, path: str | Path, feature: str = "") -> None:
        require_extra("robots", "pyarrow", "reading a LeRobot data set")
        self.path = Path(path)
        with _reading(self.path / "meta"):
            info = json.loads((self.path / "meta" / "info.json").read_bytes())
            self.version = str(info["codebase_version"])
            if not self.version.startswith(("v2.", "v3.")):
                raise TrajsigError(f"its version is {self.version}; convert it to v2.1 or v3")
            self.fps, self.count = float(info["fps"]), int(info["total_episodes"])
            self._names = _channel_names(info["features"], feature)
            self.tasks = self._tasks()
        self.channel_names = tuple(name for names in self._names.values() for name in names)
        self.files = in_natural_order((self.path / "data").glob("*/[!.]*.parquet"))
        if not self.files:
            raise TrajsigError(f"{path}: it has no Parquet files under data/; download them")

    def __iter__(self) -> Iterator[LeRobotEpisode]:
        found = 0
        episodes = (episode for file in self.files for episode in self.episodes_in(file))
        for episode in progress(episodes, self.count, self.path.name, "episodes"):
            found += 1
            yield episode
        if found != self.count:
            logger.warning("%s: holds %d episodes, but declares %d", self.path, found, self.count)

    def episodes_in(self, file: Path) -> Iterator[LeRobotEpisode]:
        """Those of one of `files`. No episode spans two files."""
        import pyarrow.parquet

        held: list[Floats] = []
        with _reading(file), pyarrow.parquet.ParquetFile(file) as parquet:
            keys = [*_BOOKKEEPING, *self._names]
            for batch in parquet.iter_batches(_BATCH_ROWS, columns=keys, use_threads=False):
                rows = np.column_stack([_numbers(batch[key]) for key in keys])
                edges = np.flatnonzero(np.diff(rows[:, 0])) + 1
                for start, end in pairwise([0, *edges, len(rows)]):
                    if held and held[0][0, 0] != rows[start, 0]:
                        yield self._episode(held)
                        held = []
                    held.append(rows[start:end])
                    check_size(sum(map(len, held)), len(self.channel_names) // 3 or 1)
            if held:
                yield self._episode(held)

    def _episode(self, parts: list[Floats]) -> LeRobotEpisode:
        rows, names = np.concatenate(parts), self.channel_names
        index, task = map(int, rows[0, :2])
        channels, nowhere = unwrapped(rows[:, 3:], names), np.empty((len(rows), 0, 3))
        trajectory = Trajectory(rows[:, 2], nowhere, (), channels=channels, channel_names=names)
        return LeRobotEpisode(index, self.tasks.get(task, f"task {task}"), trajectory)

    def _tasks(self) -> dict[int, str]:
        if self.version.startswith("v2."):
            lines = (self.path / "meta" / "tasks.jsonl").read_bytes().splitlines()
            rows = [json.loads(line) for line in lines if line.strip()]
        else:
            import pyarrow.parquet

            rows = pyarrow.parquet.read_table(self.path / "meta" / "tasks.parquet").to_pylist()
        # Early releases of v3 leave the text in a nameless pandas index.
        return {r["task_index"]: str(r.get("task", r.get("__index_level_0__"))) for r in rows}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    with error_context(path):
        try:
            yield
        except TrajsigError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
            raise TrajsigError(
                f"damaged, or not fully downloaded ({type(error).__name__}: {error})"
            ) from error


def _channel_names(features: dict[str, Any], wanted: str) -> dict[str, list[str]]:
    """For each feature that is read."""
    numeric = [
        key
        for key, spec in features.items()
        if spec["dtype"].startswith(("float", "int", "uint", "bool")) and len(spec["shape"]) == 1
    ]
    for name in [wanted] if wanted else [STATE, "action"]:
        parts = [key for key in numeric if key.startswith(f"{name}.")]
        if keys := [name] if name in numeric else parts:
            return {
                key: _names(features[key], key.rpartition(".")[2], len(keys) > 1) for key in keys
            }
    raise TrajsigError(f"it has no {wanted or STATE}; it has {', '.join(numeric)}")


def _names(spec: dict[str, Any], part: str, prefixed: bool) -> list[str]:
    """Writers give a list, a list in a list or in a dictionary, or nothing usable."""
    names, width = spec.get("names") or [], int(spec["shape"][0])
    check_size(1, width)
    if isinstance(names, dict) and not all(isinstance(item, int) for item in names.values()):
        names = list(names.values())
    flat = [str(name) for item in names for name in (item if isinstance(item, list) else [item])]
    if len(set(flat)) == len(flat) == width:
        return [f"{part}.{name}" if prefixed else name for name in flat]
    return [f"{part}_{index}" for index in range(width)] if width > 1 else [part]


def _numbers(column: Any) -> Floats:
    flat = column.flatten() if hasattr(column, "values") else column
    values: Floats = flat.to_numpy(zero_copy_only=False).astype(np.float64)
    return values.reshape(len(column), -1)
