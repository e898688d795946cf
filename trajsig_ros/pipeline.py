"""From any recording and the nodes' configuration to a stream of samples."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from trajsig_ros.io.inputs import stream_samples
from trajsig_ros.trajectory.types import Sample

Config = Mapping[str, Mapping[str, Any]]


def open_samples(
    path: str | Path, topics: Sequence[str] = (), config: Config | None = None
) -> Iterator[Sample]:
    """The samples that the live trackers would publish for this recording."""
    return stream_samples(path, topics)
