"""Refusing outputs that would take the place of what a command reads."""

from collections.abc import Iterable
from pathlib import Path

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.datasets import find_entries
from trajsig_ros.io.labels import label_file_of
from trajsig_ros.io.paths import TABLE_SUFFIXES, is_bag

Paths = Iterable[str | Path | None]


def protect_inputs(outputs: Paths, inputs: Paths) -> None:
    """`inputs` are files, bags or folders of recordings; None is an option that was not given."""
    sources = [Path(path) for path in inputs if path and Path(path).exists()]
    taken = set()
    for name in filter(None, outputs):
        output = Path(name).resolve()
        if output in taken:
            raise TrajsigError(f"{name}: is named for two outputs; give each its own name")
        taken.add(output)
        if not output.is_file():
            continue
        if any(output.samefile(file) for source in sources for file in _files(source, output)):
            raise TrajsigError(f"{name}: is an input; choose another name")
        if is_bag(output):
            raise TrajsigError(f"{name}: is a bag or a part of one; choose another name")


def _files(source: Path, output: Path) -> list[Path]:
    """The files read for `source` that `output` could be."""
    files = [source, label_file_of(source)]
    if source.is_dir() and output.suffix.lower() in TABLE_SUFFIXES:
        files += [file for entry in find_entries(source) for file in (entry.path, entry.label_file)]
    return [file for file in files if file and file.exists()]
