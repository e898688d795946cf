"""Versioned files of arrays plus JSON: models, references and targets.

The file is a NumPy .npz archive without pickles. Its `header` entry is UTF-8 JSON with the kind,
the format version and the content. An array stands there as its own path, which names its entry.
"""

import json
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.io.schema import Codec

MAX_BYTES = 1 << 30

Tree = dict[str, Any]


@dataclass(frozen=True)
class FileFormat:
    """`migrations[0]` turns the content of version 1 into that of version 2, and so on."""

    kind: str
    schema: Codec
    migrations: Sequence[Callable[[Tree], Tree]] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def write(self, path: str | Path, content: Any) -> None:
        arrays: dict[str, Any] = {}

        def named(name: str, leaf: Any) -> Any:
            if isinstance(leaf, np.ndarray):
                arrays[name], leaf = leaf, name
            return leaf

        tree = _mapped(self.schema.pack(content), "content", named)
        header = {"kind": self.kind, "version": self.version, "content": tree}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
            raise TrajsigError(
                f"{path}: the {self.kind} is over the limit of {MAX_BYTES >> 20} MiB"
            )
        with atomic_write(path) as file:
            np.savez(file, **arrays)

    def read(self, path: str | Path) -> Any:
        kind = self.kind
        try:
            with zipfile.ZipFile(path) as archive:
                return self.schema.unpack(self._current_content(archive))
        except TrajsigError as error:
            raise TrajsigError(f"{path}: cannot be used as a {kind}: {error}") from error
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise TrajsigError(f"{path}: cannot read the {kind}: {error.strerror}") from error
        except Exception as error:
            # zipfile, zlib, json and NumPy each have their own errors for damaged bytes.
            raise TrajsigError(
                f"{path}: damaged, or not a trajsig {kind} file ({error}); restore it or make it "
                "again"
            ) from error

    def _current_content(self, archive: zipfile.ZipFile) -> Tree:
        header, entries = _header(archive), set(archive.namelist())
        if header["kind"] != self.kind:
            raise TrajsigError(f"it is a {header['kind']} file")
        if header["version"] > self.version:
            raise TrajsigError(
                f"its format version {header['version']} is newer than this release's "
                f"{self.version}; upgrade trajsig_ros"
            )

        def loaded(name: str, leaf: Any) -> Any:
            return _array(archive, name) if f"{name}.npy" in entries else leaf

        content: Tree = _mapped(header["content"], "content", loaded)
        for migrate in self.migrations[header["version"] - 1 :]:
            content = migrate(content)
        return content


def stored_kind(path: str | Path) -> str | None:
    """What `path` says it holds, such as "model"; None if it is not one of these files."""
    try:
        with zipfile.ZipFile(path) as archive:
            return str(_header(archive)["kind"])
    except Exception:
        return None


def stored_recordings(path: str | Path) -> list[tuple[str, Floats]]:
    """The name and the times of each recording in a model or a reference, without building it."""
    try:
        with zipfile.ZipFile(path) as archive:
            content = _header(archive)["content"]
            held = content.get("demonstrations") or content.get("examples") or []
            if isinstance(held, list):
                return [(each["name"], _array(archive, each["times"])) for each in held]
            times = _array(archive, held["samples"]["times"])
            parts = np.split(times, _array(archive, held["offsets"])[1:-1])
            return list(zip((each["name"] for each in held["recordings"]), parts, strict=False))
    except Exception:
        return []


def _mapped(tree: Any, name: str, change: Callable[[str, Any], Any]) -> Any:
    """The tree with each leaf replaced by `change(its path, it)`."""
    if isinstance(tree, dict):
        return {key: _mapped(item, f"{name}.{key}", change) for key, item in tree.items()}
    if isinstance(tree, list):
        return [_mapped(item, f"{name}.{index}", change) for index, item in enumerate(tree)]
    return change(name, tree)


def _header(archive: zipfile.ZipFile) -> Any:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise TrajsigError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
    if "header.npy" not in archive.namelist():
        raise TrajsigError("it is an archive that trajsig did not write")
    return json.loads(_array(archive, "header").tobytes())


def _array(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(f"{name}.npy") as entry:
        return np.lib.format.read_array(entry, allow_pickle=False)
