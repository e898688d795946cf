"""Decorators for the hot loops.

Numba keys its disk cache on a function's own file, so a compiled function may call only compiled
functions of the same module.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with IEEE arithmetic, so that NaN can mark a missing value."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def vectorised(function: Function) -> Function:
    """Compile with reordered arithmetic, which allows SIMD. All values must be finite."""
    return cast(
        Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=True)(function)
    )
