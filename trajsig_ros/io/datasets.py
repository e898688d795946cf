"""Labelled data: a folder a label, recordings with labels, or an archive."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.inputs import opened_once, read_trajectory
from trajsig_ros.io.labels import Labels, LabelSource, find_labels, label_file_of, label_files
from trajsig_ros.io.lerobot import is_lerobot
from trajsig_ros.io.paths import (
    TABLE_SUFFIXES,
    bare_name,
    in_natural_order,
    is_bag,
    is_picture,
    is_video,
)
from trajsig_ros.io.progress import progress
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

SPLITS = ("train", "test")
# What `trajsig evaluate` writes, perhaps among the recordings.
REPORT_FILES = ("report.html", "results.json", "events.csv", "gestures.csv", "trials.csv")
Read = Callable[[Path, Sequence[str]], Trajectory]


class NoLandmarksError(TrajsigError):
    """There is a video, and nothing says what to track in it."""


@dataclass(frozen=True)
class Entry:
    """A recording in a folder, not yet read.

    `folders` lie between the data set's folder and it: the label, then the person, for a cut
    gesture; the person for a recording with labels of its own.
    """

    path: Path
    name: str
    folders: tuple[str, ...] = ()
    label_file: Path | None = None
    beside_labelled: bool = False

    @property
    def folder_label(self) -> str:
        """Its label if it has none of its own; empty if its label file is just missing."""
        return self.folders[0] if self.folders and not self.beside_labelled else ""

    def subject(self, cut: bool) -> str:
        return "/".join(self.folders[cut:][:1])

    def recording(self, trajectory: Trajectory, labels: Labels | None) -> Recording:
        if labels is None:
            return Recording.of_gesture(
                self.name, trajectory, self.folder_label, self.subject(True)
            )
        return Recording(self.name, trajectory, labels.placed(trajectory), self.subject(False))


def is_archive(path: str | Path) -> bool:
    """Whether `read_archive` takes it: a NumPy archive, or a LeRobot data set."""
    return Path(path).suffix.lower() == ".npz" or is_lerobot(path)


def read_dataset(
    path: str | Path,
    split: str = "all",
    topics: Sequence[str] = (),
    labels: LabelSource | None = None,
    read: Read = read_trajectory,
) -> list[Recording]:
    """The recordings of one `split`. Data without splits is whole."""
    if is_archive(path):
        return read_archive(path, split)
    recordings = []
    entries = find_entries(path, split)
    for entry in progress(entries, len(entries), "reading", "recordings"):
        with error_context(entry.path), opened_once(entry.path):
            own = find_labels(entry.path, entry.label_file, labels or LabelSource())
            if own is None and not entry.folder_label:
                logger.warning("%s: left out: it has no label file or label topic", entry.path)
                continue
            try:
                recordings.append(entry.recording(read(entry.path, topics), own))
            except NoLandmarksError as error:
                if all(is_video(other.path) for other in entries):
                    raise
                logger.warning("%s: left out: %s", entry.path, error)
    if not recordings:
        raise TrajsigError(
            f"{path}: no labelled recordings; use one subfolder a label, or put NAME.labels.csv "
            "beside each recording"
        )
    return recordings


def find_entries(path: str | Path, split: str = "all") -> list[Entry]:
    """The recordings in a folder, or `path` alone. Folders train and test are splits."""
    path = Path(path)
    if not path.exists():
        raise TrajsigError(f"{path}: no such file or folder")
    label_file = label_file_of(path)
    if not path.is_dir() or (path / "metadata.yaml").exists() or (label_file and is_bag(path)):
        return [Entry(path, path.name or path.resolve().name, label_file=label_file)]
    roots = [path]
    if all(
        (path / name).is_dir() and not (path / name / "metadata.yaml").exists() for name in SPLITS
    ):
        roots = [path / name for name in SPLITS if split in (name, "all")]
    entries = [entry for root in roots for entry in _walk(path, root, (), {path.resolve()})]
    # Beside recordings, pictures are plots or photographs of the set-up.
    entries = [entry for entry in entries if not is_picture(entry.path)] or entries
    if not entries:
        raise TrajsigError(f"{path}: holds no bags, videos or tables ({', '.join(TABLE_SUFFIXES)})")
    return entries


def _walk(top: Path, folder: Path, folders: tuple[str, ...], above: set[Path]) -> Iterator[Entry]:
    paths = in_natural_order(
        path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX"))
    )
    known = label_files(paths)
    unused = set(known.values())
    has_report = all(folder / name in paths for name in REPORT_FILES[:2])
    tracked = {bare_name(p) for p in paths if p.suffix.lower() in TABLE_SUFFIXES or is_bag(p)}
    for path in paths:
        label_file = label_file_of(path, known)
        if has_report and path.name in REPORT_FILES and not label_file:
            continue
        if path in known.values() or path.stem.lower() in ("readme", "license", "notes"):
            continue
        # At the top, a folder of bare bag files with no metadata is a label's folder.
        labels_folder = path.is_dir() and not (
            folders or label_file or (path / "metadata.yaml").exists()
        )
        if (
            (is_bag(path) and not labels_folder)
            or (path.is_file() and path.suffix.lower() in TABLE_SUFFIXES)
            or (is_video(path) and path.stem not in tracked)
        ):
            unused.discard(label_file)
            yield Entry(path, path.relative_to(top).as_posix(), folders, label_file, bool(known))
        elif path.is_dir() and path.resolve() not in above:
            yield from _walk(top, path, (*folders, path.name), above | {path.resolve()})
    for file in sorted(unused):
        logger.warning("%s: there is no recording of this name", file)
