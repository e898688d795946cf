"""The folder of taught examples: one subfolder a label, as `trajsig train` reads it."""

import re
from datetime import datetime, timezone
from pathlib import Path

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.datasets import SPLITS, Entry, find_entries
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.labels import LabelSource, find_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL, Recording
from trajsig_ros.trajectory.types import Trajectory

FORGOTTEN = ".forgotten"
# A label's folder with a file of this name holds a pose.
HELD = ".held"
# Labels come from the network and become folder names.
_SAFE_LABEL = re.compile(r"[^\W_]([\w .-]{0,58}[^\W_])?")
# Folders of these names mean something else to the reader of data sets.
_RESERVED = (*SPLITS, "readme", "license", "notes")


class ExampleFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()

    @property
    def has_gestures(self) -> bool:
        return any(entry.folder_label != BACKGROUND_LABEL for entry in self._entries())

    @property
    def held(self) -> tuple[str, ...]:
        """The labels that were taught as poses."""
        marked = (mark.parent for mark in sorted(self.path.glob(f"*/{HELD}")))
        return tuple(folder.name for folder in marked if any(folder.glob("[!.]*")))

    def read(self) -> tuple[list[Recording], list[str]]:
        """The examples, and a warning for each file that cannot be one."""
        recordings, warnings = [], []
        for entry in self._entries():
            try:
                labels = find_labels(entry.path, entry.label_file, LabelSource())
                trajectory = read_trajectory(entry.path)
                if not len(trajectory) or not (labels or entry.folder_label):
                    raise TrajsigError("it has no samples, or no label")
                recordings.append(entry.recording(trajectory, labels))
            except (TrajsigError, OSError) as error:
                cause = str(error).removeprefix(f"{entry.path}: ")
                warnings.append(f"{entry.name} is left out: {cause}")
        return recordings, warnings

    def files(self) -> dict[str, list[Path]]:
        """Each label's examples, oldest first."""
        found: dict[str, list[Path]] = {}
        for entry in sorted(self._entries(), key=lambda entry: entry.path.stat().st_mtime_ns):
            if entry.folder_label:
                found.setdefault(entry.folder_label, []).append(entry.path)
        return found

    def folder_of(self, label: str) -> Path:
        """Where this label's examples go. Refuses a label that could lead anywhere else."""
        check_label(label)
        return self._inside(self.path / label)

    def save(self, label: str, example: Trajectory, held: bool = False) -> Path:
        """On disk and whole when this returns."""
        path = self.folder_of(label) / f"{_timestamp()}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        if held:
            path.with_name(HELD).touch()
        else:
            path.with_name(HELD).unlink(missing_ok=True)
        write_csv(path, example)
        return path

    def forget(self, label: str, last_only: bool = False) -> int:
        """Move examples to where training does not look, and say how many."""
        files = self.files().get(label)
        if not files:
            known = ", ".join(self.files()) or "none"
            raise TrajsigError(f"there are no taught examples of {label!r}; taught: {known}")
        folder = self._inside(self.path / label)
        attic = self._inside(self.path / FORGOTTEN) / _timestamp()
        attic.mkdir(parents=True)
        if last_only:
            (attic / label).mkdir()
            files[-1].rename(attic / label / files[-1].name)
            return 1
        folder.rename(attic / label)
        return len(files)

    def _entries(self) -> list[Entry]:
        try:
            return find_entries(self.path)
        except TrajsigError:  # Nothing has been taught yet.
            return []

    def _inside(self, folder: Path) -> Path:
        if folder.resolve().parent != self.path:
            raise TrajsigError(f"{folder}: is a link that leads out of the examples folder")
        return folder


def check_label(label: str) -> None:
    if not _SAFE_LABEL.fullmatch(label):
        raise TrajsigError(
            f"{label[:80]!r} cannot be a label: use up to 60 letters, digits, spaces, '_', '-' "
            "and '.', with a letter or digit at each end"
        )
    if Path(label).stem.lower() in _RESERVED:
        raise TrajsigError(f"{label!r} cannot be a label: data sets use that name otherwise")


def _timestamp() -> str:
    return datetime.now(timezone.utc).strftime("%Y%m%d-%H%M%S-%f")
