"""The hand models. Their regions are those that MediaPipe cuts, which they were trained on."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.tracking.detectors.landmarks.model import Sighting
from trajsig_ros.tracking.detectors.landmarks.networks import Network, Proposer, Region
from trajsig_ros.tracking.images import Pixels

JOINTS = (
    "wrist",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(
        f"{finger}_{joint}"
        for finger in ("index", "middle", "ring", "pinky")
        for joint in ("mcp", "pip", "dip", "tip")
    ),
)
_PALM_AND_KNUCKLES = np.array([0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18])
_BONES = tuple(bone for n in range(1, 21, 4) for bone in pairwise((0, *range(n, n + 4))))
_STARTS, _ENDS = np.transpose(_BONES)
# The detector only proposes, and the landmark model decides; so this is below MediaPipe's 0.5.
MIN_PALM_SCORE = 0.3
# The model's z is this much too flat, by stereo and by depth cameras alike.
RELIEF_GAIN = 4.0
# An adult's 20 bones together (m). This gives a steadier scale than the model's own metric hand.
BONE_LENGTH = 0.8


class HandModel:
    names: tuple[str, ...] = tuple(
        f"{side}_{joint}" for side in ("left", "right") for joint in JOINTS
    )
    titles: tuple[str, ...] = ("left hand", "right hand")
    essential: Bools = np.full(len(names), True)
    bones: tuple[tuple[int, int], ...] = _BONES
    opposites: Ints = np.arange(21)
    noise = 0.005
    # Half a palm's thickness, half a finger's, and little at a fingertip.
    flesh: Floats = np.array([0.014, *[0.014, 0.008, 0.008, 0.003] * 5])
    reach = 0.5

    def __init__(self, folder: Path) -> None:
        self._palms = Proposer("palm_detection_full", folder, 0.0, MIN_PALM_SCORE, {8: 2, 16: 6})
        self._network = Network("hand_landmark_full", folder)

    def propose(self, image: Pixels, window: Region) -> list[Region]:
        regions = []
        for size, (centre, wrist, _, knuckle, *_) in self._palms.propose(image, window):
            up = np.exp(1j * np.angle(knuckle - wrist))
            regions.append(Region(centre + 0.5 * size * up, 2.6j * size * up))
        return regions

    def measure(self, image: Pixels, region: Region) -> Sighting:
        network = self._network
        network.run(image, region)
        points = network.output(0).reshape(21, 3).astype(np.float64)
        presence, right = (float(network.output(index)[0]) for index in (1, 2))
        pixels = network.in_image(points, region)
        relief = points[:, 2] * (RELIEF_GAIN * region.size / network.side)
        bones = np.hypot(abs(pixels[_STARTS] - pixels[_ENDS]), relief[_STARTS] - relief[_ENDS])
        scale, confidences = float(bones.sum()) / BONE_LENGTH, np.full(21, presence)
        return Sighting(
            pixels, relief, scale, confidences, presence, self.region(pixels), 2 * right - 1
        )

    def named(self, values: Floats) -> Floats:
        return values

    def region(self, pixels: Any) -> Region:
        up = np.exp(1j * np.angle((pixels[5] + pixels[13]) / 4 + pixels[9] / 2 - pixels[0]))
        upright = pixels[_PALM_AND_KNUCKLES] / (1j * up)
        low = complex(upright.real.min(), upright.imag.min())
        box = complex(upright.real.max(), upright.imag.max()) - low
        centre = (low + box / 2 - 0.1j * box.imag) * 1j * up
        return Region(complex(centre), complex(2j * max(box.real, box.imag, 1.0) * up))
