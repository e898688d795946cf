"""Whether two hands are one person's, by the arms that the body model sees."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from trajsig_ros.tracking.detectors.landmarks.body import WRISTS, BodyModel
from trajsig_ros.tracking.detectors.landmarks.following import TAKE_UP
from trajsig_ros.tracking.detectors.landmarks.model import Sighting
from trajsig_ros.tracking.detectors.landmarks.networks import Region
from trajsig_ros.tracking.detectors.landmarks.subjects import MEMORY, Figure
from trajsig_ros.tracking.images import Pixels

# A hand is a body's if the two models put its wrist this near together (m).
SAME_WRIST = 0.15


class Arms:
    """It costs as much as three images of a hand, so only a new second hand is checked."""

    def __init__(self, new_model: Callable[[], BodyModel]) -> None:
        self.model = cache(new_model)
        self._seen_apart = -math.inf

    def are_apart(self, stamp: float, images: Sequence[Pixels], *hands: Figure) -> bool:
        """Whether a body has one of two hands and not the other, or had so a moment ago."""
        for number in sorted(hands[0].views.keys() & hands[1].views.keys()):
            for body in self._bodies(images[number]):
                owned = [_owns(body, hand.sightings[number]) for hand in hands]
                if all(owned):
                    return False
                if any(owned):
                    self._seen_apart = stamp
                    return True
        return 0 <= stamp - self._seen_apart <= MEMORY

    def _bodies(self, image: Pixels) -> list[Sighting]:
        model, (height, width) = self.model(), image.shape[:2]
        whole = Region(complex(width - 1, height - 1) / 2, max(width, height))
        bodies = (model.measure(image, region) for region in model.propose(image, whole))
        return [body for body in bodies if body.presence > TAKE_UP]


def _owns(body: Sighting, hand: Sighting) -> bool:
    return bool(abs(body.pixels[WRISTS] - hand.pixels[0]).min() < SAME_WRIST * hand.scale)
