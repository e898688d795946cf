"""Refusing outputs that would take the place of what a user cannot make again."""

import argparse
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.datasets import find_entries, is_archive
from trajsig_ros.io.labels import label_file_of
from trajsig_ros.io.paths import TABLE_SUFFIXES, is_bag
from trajsig_ros.io.stored import stored_kind, stored_recordings
from trajsig_ros.io.tables.own import is_own_header
from trajsig_ros.trajectory.recording import Recording

Paths = Iterable[str | Path | None]

_STARTS = {
    "picture": rb"\x89PNG|\xff\xd8|%PDF|%!PS|II\*|RIFF....WEBP|(<\?xml.*)?<(!DOCTYPE )?svg",
    "report": rb"\s*<!DOCTYPE html>.{,400}img-src data:; style-src 'unsafe-inline'",
    "descriptor table": rb"t,[^\n]*(tau_s|q_w[^\n]*v_z)\n",
    "joint trajectory": rb"joint_names: .*time_from_start",
}
_FORCE = "choose another name, or replace it with --force"


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace a file of another kind, or the only copy of recordings",
    )


def protect_outputs(
    outputs: Mapping[str, str | Path | None], inputs: Paths, force: bool = False
) -> None:
    """Call this before the work. `outputs` has each output's path under its kind.

    The kinds are "model", "reference", "target", "trajectory table", and those of `_STARTS`.
    A model or a reference may be among its own `inputs`, to be extended in place.
    """
    sources = [Path(path) for path in inputs if path]
    protect_inputs(outputs.values(), [])
    for kind, name in outputs.items():
        if not name or not Path(name).is_file():
            continue
        found = _kind(Path(name))
        if not (found == kind and stored_kind(name)):
            protect_inputs([name], sources)
        if force or not Path(name).stat().st_size:
            continue
        if found != kind:
            raise TrajsigError(f"{name}: is not a {kind} from trajsig; {_FORCE}")
        if kind == "trajectory table" and _in_series(Path(name), sources):
            raise TrajsigError(f"{name}: seems to be one more of the recordings; {_FORCE}")


def protect_folder(folder: Path, names: Sequence[str], force: bool = False) -> None:
    """For the files of a report, its page first. They may replace only those of an earlier one."""
    if folder.is_file():
        raise TrajsigError(f"{folder}: is a file; name a folder for the report")
    page = folder / names[0]
    if not (force or (page.is_file() and _kind(page) == "report")):
        for name in (name for name in names if (folder / name).exists()):
            raise TrajsigError(f"{folder / name}: is no part of a report; {_FORCE}")


def protect_recordings(
    output: str | Path | None, kept: Iterable[Recording], inputs: Paths, force: bool = False
) -> None:
    """Call this before saving a model or a reference that holds the recordings `kept`.

    Each recording of the file that is replaced must be among them, or have a file of its own.
    """
    if force or not output or not stored_kind(output):
        return
    new = {(each.name, each.trajectory.times.tobytes()) for each in kept}
    old = stored_recordings(output)
    dropped = {_source(name) for name, times in old if (name, times.tobytes()) not in new}
    if {_source(name) for name, _ in old} & {_source(name) for name, _ in new if Path(name).suffix}:
        # The same files are read again, so one that is gone was taken away on purpose.
        dropped = {name for name in dropped if not Path(name).suffix}
    sources = [Path(path) for path in inputs if path]
    near = {Path(), Path(output).parent, *sources, *(path.parent for path in sources)}
    for place in {*near, *(path for folder in near for path in folder.glob("*"))}:
        with suppress(OSError, LookupError, ValueError, zipfile.BadZipFile):
            if dropped and is_archive(place):
                with np.load(place) as archive:
                    dropped -= set(archive["recording_name"].tolist())
            dropped = {name for name in dropped if not (place / name).exists()}
    if dropped:
        raise TrajsigError(
            f"{output}: may hold the only copy of {len(dropped)} recording(s), such as "
            f"{min(dropped)}; name it as an input too, {_FORCE}"
        )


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
        with suppress(TrajsigError):
            files += [
                file for each in find_entries(source) for file in (each.path, each.label_file)
            ]
    return [file for file in files if file and file.exists()]


def _kind(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(1 << 20)
    known = [kind for kind, pattern in _STARTS.items() if re.match(pattern, start, re.DOTALL)]
    if not known and is_own_header(start.partition(b"\n")[0].decode(errors="replace")):
        return "trajectory table"
    return known[0] if known else stored_kind(path)


def _in_series(output: Path, sources: list[Path]) -> bool:
    """As when `--path take*.csv` expands, and makes the first recording the output."""
    series = [re.sub(r"\d+", "0", str(path.absolute())) for path in (output, *sources)]
    return series.count(series[0]) > 2


def _source(name: str) -> str:
    """The file of a recording, or of a gesture that was cut from it."""
    return re.sub(r"#\d+$", "", name)
