"""Writing a file so that a crash or a full disk leaves the old one whole."""

import fcntl
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from trajsig_ros.errors import WriteError


@contextmanager
def sole_writer(path: str | Path) -> Iterator[None]:
    """Holds off other such blocks, so that reading, changing and writing `path` loses nothing.

    The lock is on the folder, as the file itself is replaced.
    """
    try:
        (folder := Path(path).resolve().parent).mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise WriteError(f"{path}: cannot be written: {error.strerror or error}") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block ends without an error."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        # The rename would put a file in the place of a device or a pipe.
        if Path(path).exists() and not (target.is_file() or target.is_dir()):
            raise WriteError(f"{path}: is not a regular file; choose another name")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(f"{path}: cannot be written: {error.strerror or error}") from error
