"""Decorators for the hot loops.

Numba keys its disk cache on a function's own file, so a compiled function may call only compiled
functions of the same module.
"""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with IEEE arithmetic, so that NaN can mark a missing value."""
    return _cached(function, fastmath=False)


def vectorised(function: Function) -> Function:
    """Compile with reordered arithmetic, which allows SIMD. All values must be finite."""
    return _cached(function, fastmath=True)


def _cached(function: Function, fastmath: bool) -> Function:
    # A call that is not inlined is reordered one way when freshly compiled and another way when
    # loaded from the cache, which would make a first run differ from later ones.
    decorate = njit(nogil=True, error_model="numpy", fastmath=fastmath, forceinline=fastmath)
    dispatcher: Any = decorate(function)
    dispatcher._cache = _LockedCache(function)
    return cast(Function, dispatcher)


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
            super().save_overload(sig, data)

    @contextmanager
    def _locked(self, mode: int) -> Iterator[None]:
        with self._source.open("rb") as file:
            # Some network file systems cannot lock; the cache still works there.
            with suppress(OSError):
                fcntl.flock(file, mode)
            yield
