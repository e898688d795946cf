"""RVL, the lossless depth codec of compressed_depth_image_transport."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajsig_ros.compiled import compiled
from trajsig_ros.errors import TrajsigError


def decode_rvl(data: NDArray[np.uint8], width: int, height: int) -> NDArray[Any]:
    image = np.zeros(width * height, np.uint16)
    if not _fill(image, data[: len(data) // 4 * 4].copy().view("<u4")):
        raise TrajsigError("cannot decode the RVL depth image: it is damaged")
    return image.reshape(height, width)


@compiled
def _fill(image: NDArray[np.uint16], words: NDArray[np.uint32]) -> bool:
    """The stream repeats: a count of zeros, a count of depths, and each depth's zigzag step.

    A number is three bits a nibble, lowest first; a nibble's top bit says that more follow.
    """
    number: Any = 0
    place = shift = depth = 0
    # -1 before the count of zeros, 0 before that of depths, and then how many are left.
    left = -1
    for index in range(8 * len(words)):
        nibble = (np.int64(words[index // 8]) >> (28 - 4 * (index % 8))) & 15
        number |= (nibble & 7) << shift
        shift += 3
        if shift > 30:
            return False
        if nibble & 8:
            continue
        if left < 0:
            place, left = place + number, 0
        elif left == 0:
            left = number if number else -1
        else:
            depth += (number >> 1) ^ -(number & 1)
            image[place] = depth
            place, left = place + 1, left - 1 if left > 1 else -1
        if place + max(left, 0) > len(image):
            return False
        if place == len(image):
            return True
        number = shift = 0
    return False
