"""The markers of a C3D file."""

import struct
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.extras import require_extra
from trajsig_ros.io.limits import check_size
from trajsig_ros.io.review import Review
from trajsig_ros.io.tables.reader import TableSettings
from trajsig_ros.io.units import METRES, per_unit, settled
from trajsig_ros.trajectory.types import Trajectory

# Gait models store their results as points, and list them under these parameters.
_NOT_MARKERS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
_DAMAGE = (AssertionError, ArithmeticError, AttributeError, LookupError, ValueError, struct.error)


def is_c3d(path: Path) -> bool:
    return path.suffix.lower() == ".c3d"


def c3d_blocks(path: Path, settings: TableSettings) -> Iterator[Trajectory]:
    """In consecutive pieces. Frame 1 is at 0 s."""
    require_extra("c3d", "c3d", "reading C3D")
    import c3d

    try:
        with path.open("rb") as file:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                reader = c3d.Reader(file)
            stated = per_unit("".join(_texts(reader, "UNITS")), METRES, "its points")
            unit = settled(stated, settings.length_unit, METRES)
            yield from Review(path, bool(unit), True, settings.rate).blocks(_blocks(reader, unit))
    except TrajsigError:
        raise
    except OSError as error:
        raise TrajsigError(f"cannot be read: {error.strerror}") from error
    except _DAMAGE as error:
        raise TrajsigError(f"damaged, or not a C3D file ({error})") from error


def _blocks(reader: Any, unit: float | None) -> Iterator[Trajectory]:
    count, rate = int(reader.point_used), float(reader.point_rate)
    check_size(1, count)
    if not (count and 0 < rate < np.inf):
        raise TrajsigError("this C3D file has no markers, or no frame rate")
    labels = [name for part in ("", *range(2, 9)) for name in _texts(reader, f"LABELS{part}")]
    others = {name for kind in _NOT_MARKERS for name in _texts(reader, kind)}
    markers: dict[str, int] = {}
    for index, name in enumerate([*labels, *[""] * count][:count]):
        if not name or name not in others:
            markers[name if name and name not in markers else f"{name or 'point'}_{index}"] = index
    frames, seen = reader.read_frames(), 0
    while True:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            batch = [(number, points) for number, points, _ in islice(frames, 256)]
        if not batch:
            break
        numbers, points = map(np.array, zip(*batch, strict=True))
        # A negative residual marks a point that was not seen.
        lost = (points[..., 3:4] < 0) | ~points[..., :3].any(axis=2, keepdims=True)
        positions = np.where(lost, np.nan, points[..., :3].astype(np.float64)) / (unit or 1)
        seen += len(batch)
        yield Trajectory((numbers - 1) / rate, positions[:, list(markers.values())], (*markers,))
    if seen < reader.frame_count:
        raise TrajsigError(f"it is cut short, after {seen} of its {reader.frame_count} frames")


def _texts(reader: Any, name: str) -> list[str]:
    parameter = reader.get(f"POINT:{name}")
    if parameter is None or not all(parameter.dimensions):
        return []
    texts = parameter.string_array.ravel() if parameter.dimensions[1:] else [parameter.string_value]
    return [text.strip("\0 ") for text in texts]
