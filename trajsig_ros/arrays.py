"""Array type names, and the check that guards compiled code, which does not check bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajsig_ros.errors import TrajsigError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def check_shape(name: str, array: NDArray[Any], *shape: int | None) -> None:
    """Raise unless `array` has this shape; None stands for any length."""
    fits = array.ndim == len(shape)
    for expected, actual in zip(shape, array.shape, strict=False):
        fits = fits and (expected is None or expected == actual)
    if not fits:
        wanted = ", ".join("any" if length is None else str(length) for length in shape)
        raise TrajsigError(f"{name} must have shape ({wanted}), not {array.shape}")
