"""Decorators for the hot loops.

Numba keys its disk cache on a function's own file, so a compiled function may call only compiled
functions of the same module.
"""

import fcntl
import logging
import math
import os
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])
ANNOUNCE_SECONDS = 5.0


def compiled(function: Function) -> Function:
    """Compile with IEEE arithmetic, so that NaN can mark a missing value."""
    return _cached(function, fastmath=False)


def vectorised(function: Function) -> Function:
    """Compile with reordered arithmetic, which allows SIMD. All values must be finite."""
    return _cached(function, fastmath=True)


def inlined(function: Function) -> Function:
    """`vectorised`, and merged into its callers.

    A call that stays a call is reordered one way when freshly compiled and another way when loaded
    from the cache. Training would magnify that into a first model that differs from later ones.
    """
    return _cached(function, fastmath=True, forceinline=True)


class _Announcer(event.Listener):
    """Says why nothing seems to happen, and again every few seconds."""

    said = -math.inf

    def on_start(self, started: Any) -> None:
        function = started.data["dispatcher"].py_func
        if time.monotonic() > self.said + ANNOUNCE_SECONDS and "trajsig" in function.__module__:
            self.said = time.monotonic()
            logging.getLogger(__name__).info(
                "compiling the inner loops, now of %s; later runs find them cached",
                function.__module__.removeprefix("trajsig_ros."),
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _cached(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = njit(**options)(function)
    try:
        dispatcher._cache = _LockedCache(function)
    except RuntimeError:
        # Neither the install nor the home folder is writable, as for a service's user.
        with suppress(OSError, RuntimeError), _temporary_cache_folder():
            dispatcher._cache = _LockedCache(function)
    return cast(Function, dispatcher)


@contextmanager
def _temporary_cache_folder() -> Iterator[None]:
    folder = Path(tempfile.gettempdir(), f"trajsig-numba-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    # What is in the cache gets run, so nobody else may have put it there.
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    settings: Any = config
    usual, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        settings.CACHE_DIR = usual


class _LockedCache(FunctionCache):
    """Numba's cache has no lock. Nodes that compile one function for different types at the same
    moment, as at a first launch, would file each other's code under the wrong types for good."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._source = Path(function.__code__.co_filename)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._locked(fcntl.LOCK_SH):
            return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with self._locked(fcntl.LOCK_EX):
            try:
                super().save_overload(sig, data)
            except OSError:
                # A full disk must not stop the work. The index is written first, and may now name
                # code that is left from an older source.
                with suppress(OSError):
                    Path(self._cache_file._index_path).unlink()

    @contextmanager
    def _locked(self, mode: int) -> Iterator[None]:
        with self._source.open("rb") as file:
            # Some network file systems cannot lock; the cache still works there.
            with suppress(OSError):
                fcntl.flock(file, mode)
            yield
