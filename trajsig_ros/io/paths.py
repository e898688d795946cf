"""Telling kinds of input apart by their paths, without loading a reader."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tum", ".dat", ".trc", ".c3d")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts")
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")
_STORAGE = re.compile(r"\.(mcap|db3)(\.zstd?)?$", re.IGNORECASE)
_ROS1 = re.compile(r"\.bag(\.active)?$", re.IGNORECASE)


def is_video(path: str | Path) -> bool:
    """A picture counts as a video of one frame."""
    return Path(path).suffix.lower() in VIDEO_SUFFIXES + PICTURE_SUFFIXES and Path(path).is_file()


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def is_bag(path: str | Path) -> bool:
    path = Path(path)
    if not path.is_dir():
        return bool(_STORAGE.search(path.name) or _ROS1.search(path.name)) or (
            path.name == "metadata.yaml"
        )
    if (path / "metadata.yaml").exists():
        return True
    # A crash leaves no metadata. The recorder's numbering tells its parts from separate bags.
    parts = [_STORAGE.sub("", file.name) for file in storage_files(path)]
    numbered = re.compile(rf"{re.escape(path.resolve().name)}_\d+")
    if not parts or any(path.glob("*.labels.*")):
        return False
    return len(parts) == 1 or all(map(numbered.fullmatch, parts))


def storage_files(folder: Path) -> list[Path]:
    """A ROS 2 bag's data files; of one that a crash left half compressed, the plain one."""
    files = {file for file in folder.iterdir() if _STORAGE.search(file.name) and file.is_file()}
    return [file for file in files if file.with_suffix("") not in files and file.name[0] != "."]


def bare_name(path: Path) -> str:
    """The name of a recording without its suffixes."""
    if path.is_dir():
        return path.name
    return _ROS1.sub("", _STORAGE.sub("", path.name)) if is_bag(path) else path.stem


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted with part_2 before part_10."""
    return sorted(
        paths, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)), path)
    )


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "trajsig", name).expanduser()
