"""What the page draws in 3D, as lists of millimetres: right, up and towards the viewer."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.scene import Scene, deviation_colours, lines_of
from trajsig_ros.trajectory.directions import axis_vector, find_forward, find_up
from trajsig_ros.trajectory.types import MAX_CHOSEN_POINTS, Trajectory

MAX_TRAILS, TRAIL_PLACES, MAX_BAND_PARTS = 4, 90, 800
# Millimetres beyond this are no place, and would overflow.
FAR = 1e12
_FINGERS = [
    ("wrist", "thumb_cmc", "thumb_mcp", "thumb_ip", "thumb_tip"),
    *(
        ("wrist", *(f"{finger}_{joint}" for joint in ("mcp", "pip", "dip", "tip")))
        for finger in ("index", "middle", "ring", "pinky")
    ),
]
_LIMBS = [("shoulder", "elbow", "wrist", "hand"), ("shoulder", "hip", "knee", "ankle", "foot")]
_CHAINS = [
    *([f"{side}_{j}" for j in chain] for side in ("left", "right") for chain in _FINGERS + _LIMBS),
    ["left_shoulder", "neck", "right_shoulder"],
    ["left_hip", "hip_center", "right_hip"],
    ["neck", "head"],
]


@dataclass(frozen=True, eq=False)
class Sketch:
    """A reference and a trial, in the input's frame.

    `mean` and `trial` are (segments, 2, 3), with RGB `colours` for those of the trial. The band is
    an ellipsoid at each of `centres`, whose half axes are the columns of `axes`.
    """

    mean: Floats
    centres: Floats
    axes: Floats
    trial: Floats
    colours: Floats

    @classmethod
    def of(cls, scene: Scene) -> "Sketch":
        return cls(
            lines_of(scene.mean),
            scene.centres.reshape(-1, 3),
            scene.band.reshape(-1, 3, 3),
            lines_of(scene.trial),
            deviation_colours(scene.deviation[1:]).repeat(scene.trial.shape[1], axis=0),
        )


def viewer_axes(recent: Trajectory, up: str = "", mirrored: bool = False) -> Floats:
    """Rows for right, up and towards the viewer, who is the camera or else the person."""
    up = up or find_up(recent) or "+z"
    ahead = "+z" if up == "-y" else find_forward(recent, up) or ("+z" if "y" in up else "+y")
    upward, forward = axis_vector(up), axis_vector(ahead)
    return np.array([np.cross(forward, upward) * (-1 if mirrored else 1), upward, -forward])


def figure(recent: Trajectory, axes: Floats) -> dict[str, Any]:
    """The newest points with their bones, and the trails of the few that matter."""
    names = recent.names[:MAX_CHOSEN_POINTS]
    bones, leading = _skeleton(names)
    rows = slice(None, None, -(len(recent) // TRAIL_PLACES + 1))
    return {
        "points": _places(recent.positions[-1:, : len(names)], axes),
        "bones": bones,
        "trails": [_places(recent.positions[rows, column], axes) for column in leading],
    }


def band_figure(band: Sketch, axes: Floats) -> dict[str, Any]:
    mean, sections, trial = (
        slice(None, None, len(rows) // MAX_BAND_PARTS + 1)
        for rows in (band.mean, band.centres, band.trial)
    )
    return {
        "mean": _places(band.mean[mean], axes),
        "centres": _places(band.centres[sections], axes),
        "axes": _places(band.axes[sections].swapaxes(-1, -2), axes),
        "trial": _places(band.trial[trial], axes),
        "colours": np.rint(255 * np.nan_to_num(band.colours[trial])).astype(int).tolist(),
    }


def _places(positions: Floats, axes: Floats) -> list[list[int] | None]:
    """None where a point is lost."""
    with np.errstate(invalid="ignore", over="ignore"):
        places = 1000 * positions.reshape(-1, 3) @ axes.T
    known = np.abs(places).max(axis=1) < FAR
    rounded = np.rint(np.where(known[:, None], places, 0)).astype(np.int64).tolist()
    return [place if seen else None for place, seen in zip(rounded, known.tolist(), strict=True)]


@lru_cache(maxsize=4)
def _skeleton(names: tuple[str, ...]) -> tuple[list[tuple[int, int]], list[int]]:
    """The bones, and the points that leave a trail."""
    columns = {name: column for column, name in enumerate(names)}
    chains = ([columns[name] for name in chain if name in columns] for chain in _CHAINS)
    tips = [n for n, name in enumerate(names) if re.search(r"(index_tip|_hand)$", name)]
    leading = tips if tips and len(names) > MAX_TRAILS else list(range(len(names)))
    return [bone for chain in chains for bone in pairwise(chain)], leading[:MAX_TRAILS]
