"""The body models, BlazePose, with the joints under the skeleton tracker's names."""

from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.tracking.detectors.landmarks.model import Sighting
from trajsig_ros.tracking.detectors.landmarks.networks import Network, Proposer, Region, sigmoid
from trajsig_ros.tracking.images import Pixels
from trajsig_ros.tracking.skeleton import JOINTS

# After its 33 landmarks, the model gives the centre and the top of the next region.
_POINTS, _CENTRE, _TOP = 35, 33, 34
_SHOULDERS, _HIPS = (11, 12), (23, 24)
WRISTS = slice(15, 17)
# Each joint is the mean of these landmarks. A right one follows its left one.
_LEFT = {
    "clavicle": (11, 11, 12),
    "shoulder": (11,),
    "elbow": (13,),
    "wrist": (15,),
    "hand": (15, 17, 19),
    "handtip": (17, 19),
    "thumb": (21,),
    "hip": (23,),
    "knee": (25,),
    "ankle": (27,),
    "foot": (31,),
    "ear": (7,),
}
_MEANS = {
    "hip_center": _HIPS,
    "spine_navel": (*_HIPS, *_HIPS, *_SHOULDERS),
    "spine_chest": (*_HIPS, *_SHOULDERS, *_SHOULDERS),
    "neck": _SHOULDERS,
    "head": (7, 8),
    "nose": (0,),
    "left_eye": (2,),
    "right_eye": (5,),
    **{f"left_{name}": own for name, own in _LEFT.items()},
    **{f"right_{name}": [n + 1 if n % 2 else n - 1 for n in own] for name, own in _LEFT.items()},
}
_MIXTURE = np.array([np.bincount(_MEANS[n], minlength=_POINTS) / len(_MEANS[n]) for n in JOINTS])
_LEFT_BONES = ((11, 13), (13, 15), (15, 19), (11, 23), (23, 25), (25, 27), (27, 31))
CLEAR_PEAK = 0.8
_NEAR = np.arange(-3, 4)


class BodyModel:
    names: tuple[str, ...] = JOINTS
    titles: tuple[str, ...] = ("body",)
    # The others are taken relative to the hips, also of someone who sits at a desk.
    essential: Bools = np.array(["hip" in name for name in JOINTS])
    bones: tuple[tuple[int, int], ...] = (
        _SHOULDERS,
        _HIPS,
        (0, 7),
        (0, 8),
        *_LEFT_BONES,
        *((a + 1, b + 1) for a, b in _LEFT_BONES),
    )
    opposites: Ints = np.r_[
        0, 4:7, 1:4, np.arange(7, 33).reshape(-1, 2)[:, ::-1].ravel(), _CENTRE, _TOP
    ]
    noise = 0.025
    flesh: Floats = np.full(_POINTS, 0.05)
    reach = 0.6

    def __init__(self, folder: Path) -> None:
        self._people = Proposer("pose_detection", folder, -1.0, 0.5, {8: 2, 16: 2, 32: 6})
        self._network = Network("pose_landmark_full", folder)

    def propose(self, image: Pixels, window: Region) -> list[Region]:
        return [_around(hips, top) for _, (_, hips, top, *_) in self._people.propose(image, window)]

    def measure(self, image: Pixels, region: Region) -> Sighting:
        network = self._network
        network.run(image, region)
        points = network.output(0).reshape(-1, 5)[:_POINTS].astype(np.float64)
        metric = network.output(4).reshape(-1, 3)[:_POINTS].astype(np.float64)
        heatmaps = network.output(3)
        refined = _refined(points[:, :2] / network.side, heatmaps) * network.side
        pixels, visible = network.in_image(refined, region), sigmoid(points[:, 3])
        visible[[_CENTRE, _TOP]] = 0
        spreads = [np.cov(xy[:, :2].T, aweights=visible + 1e-3).trace() for xy in (refined, metric)]
        scale = float(np.sqrt(spreads[0] / spreads[1])) * region.size / network.side
        # Its own flag is raised by a toy or a coat too, but their heatmaps have no clear peaks.
        peaks = sigmoid(heatmaps[..., [0, *_SHOULDERS]].max(axis=(0, 1)))
        presence = float(network.output(1)[0] * min(peaks.mean() / CLEAR_PEAK, 1))
        return Sighting(pixels, metric[:, 2] * scale, scale, visible, presence, self.region(pixels))

    def region(self, pixels: Any) -> Region:
        return _around(pixels[_CENTRE], pixels[_TOP])

    def named(self, values: Floats) -> Floats:
        return _MIXTURE @ values


def _around(hips: complex, top: complex) -> Region:
    return Region(complex(hips), complex(2.5j * (top - hips)) or 1)


def _refined(points: Floats, heatmaps: Any) -> Floats:
    """Each point, from 0 to 1, moved to the centre of its heatmap's peak if there is one near."""
    side = len(heatmaps)
    cells = np.floor(points * side).astype(int)
    columns, rows = cells[:, 0, None, None] + _NEAR, cells[:, 1, None, None] + _NEAR[:, None]
    inside = (columns >= 0) & (columns < side) & (rows >= 0) & (rows < side)
    index = np.arange(len(points))[:, None, None]
    heat = sigmoid(heatmaps[rows % side, columns % side, index]) * inside + 1e-12
    peaks = np.column_stack([(heat * along).sum((1, 2)) for along in (columns, rows)])
    peaks /= side * heat.sum((1, 2))[:, None]
    return np.where(heat.max((1, 2))[:, None] >= 0.5, peaks, points)
