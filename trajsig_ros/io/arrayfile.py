"""Versioned files of arrays plus JSON, for models and references.

The file is a NumPy .npz archive without pickles. Its `header` entry is UTF-8 JSON that holds the
kind, the format version and the fields of a dataclass; an array field names its own entry. Reading
follows the dataclass's type annotations, so a file can only build the classes they name. Each class
checks its own shapes in `__post_init__`.
"""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.atomic import atomic_write

Stored = TypeVar("Stored")
MAX_BYTES = 1 << 30


def write_array_file(path: str | Path, kind: str, version: int, content: Any) -> None:
    """Store a dataclass of arrays, scalars, tuples and further dataclasses."""
    arrays: dict[str, Any] = {}
    header = {"kind": kind, "version": version, "content": _packed(content, "content", arrays)}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
        raise TrajsigError(f"{path}: the {kind} is over the limit of {MAX_BYTES >> 20} MiB")
    with atomic_write(path) as file:
        np.savez(file, **arrays)


def stored_kind(path: str | Path) -> str | None:
    """What `path` says it holds, such as "model"; None if it is not one of these files."""
    try:
        with zipfile.ZipFile(path) as archive:
            return str(_header(archive)["kind"])
    except Exception:
        return None


def read_array_file(path: str | Path, kind: str, version: int, cls: type[Stored]) -> Stored:
    try:
        with zipfile.ZipFile(path) as archive:
            header = _header(archive)
            if header["kind"] != kind:
                raise TrajsigError(f"it is a {header['kind']} file")
            if header["version"] > version:
                raise TrajsigError(
                    f"its format version {header['version']} is newer than this release's "
                    f"{version}; upgrade trajsig_ros"
                )
            content: Stored = _unpacked(cls, header["content"], archive)
            return content
    except TrajsigError as error:
        raise TrajsigError(f"{path}: cannot be used as a {kind}: {error}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise TrajsigError(f"{path}: cannot read the {kind}: {error.strerror}") from error
    except Exception as error:
        # zipfile, zlib, json and NumPy each have their own errors for damaged bytes.
        raise TrajsigError(
            f"{path}: damaged, or not a trajsig {kind} file ({error}); restore it or make it again"
        ) from error


def _header(archive: zipfile.ZipFile) -> Any:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise TrajsigError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
    if "header.npy" not in archive.namelist():
        raise TrajsigError("it is an archive that trajsig did not write")
    return json.loads(_array(archive, "header").tobytes())


def _array(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(f"{name}.npy") as entry:
        return np.lib.format.read_array(entry, allow_pickle=False)


def _packed(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return name
    if is_dataclass(value):
        stored = [spec.name for spec in fields(value) if spec.init]
        packed = {key: _packed(getattr(value, key), f"{name}.{key}", arrays) for key in stored}
        return {"class": type(value).__name__, **packed}
    if isinstance(value, tuple):
        return [_packed(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(hint: Any, value: Any, archive: zipfile.ZipFile) -> Any:
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        options = [option for option in get_args(hint) if (option is NoneType) == (value is None)]
        if isinstance(value, Mapping):
            options = [option for option in options if option.__name__ == value["class"]]
        return _unpacked(options[0], value, archive)
    if origin is tuple:
        return tuple(_unpacked(get_args(hint)[0], item, archive) for item in value)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        stored = {key: item for key, item in value.items() if key != "class"}
        return hint(**{key: _unpacked(hints[key], item, archive) for key, item in stored.items()})
    if hint in (bool, int, float, str, NoneType):
        if not isinstance(value, (int, float) if hint is float else hint) or value != value:
            raise TypeError(f"{value!r} is not of type {hint.__name__}")
        return value
    array = _array(archive, value)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError(f"{value} does not hold finite numbers")
    return np.ascontiguousarray(array)
