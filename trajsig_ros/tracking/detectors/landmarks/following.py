"""Following hands or a body through the images of one camera, and looking for new ones."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.tracking.detectors.landmarks.model import LandmarkModel, Sighting
from trajsig_ros.tracking.detectors.landmarks.networks import Region
from trajsig_ros.tracking.images import Pixels

# The presence that a subject needs to be kept, and to be taken up.
KEEP, TAKE_UP = 0.5, 0.8
# A second hand is found within this many seconds.
SEARCH_PERIOD = 0.3
# Seconds between the further windows that are searched: in an empty view, and in a slow stream
# beside a hand.
EXTRA_PERIOD = 0.1
# The model is run again if its region was this far off, in sizes.
MAX_REGION_ERROR = 0.2
# Sightings whose points are this near, in units of the model's noise, are of one subject.
SAME_SUBJECT = 5.0
# The square (m) around one hand in which the other is looked for.
ARM_SPAN = 3.0
# A body that looks this wide (m) cannot turn round in this many seconds.
MIN_WIDTH, TURN_SECONDS = 0.2, 0.1
# If the model insists for this many seconds, it was wrong at first.
MAX_OVERRULED = 1.0
# A sighting on top of another that is this many times larger is of some of its fingers.
PART_RATIO = 1.4
# A detector misses what fills its window, what is a speck in it, and some of what lies sideways.
# These are the further windows: each one's place and top edge, in sizes of the image.
_EXTRAS = (
    *((0j, across) for across in (0.7 - 0.7j, 0.7 + 0.7j, 2.0, 0.6)),
    *((corner, 0.55) for corner in (-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j)),
)


class SubjectFollower:
    """`kept` are the sightings that the next image starts from."""

    def __init__(self, model: LandmarkModel) -> None:
        self.kept: list[Sighting] = []
        self._model = model
        self._stamp = self._searched = self._widened = -math.inf
        self._turn = 0

    def step(self, stamp: float, image: Pixels, complete: bool, idle: bool) -> list[Sighting]:
        """The subjects in this image. If `kept` is `complete`, no others are wanted.

        It is `idle` while no camera sees anything.
        """
        interval, self._stamp = stamp - self._stamp, stamp
        again = [(self._followed(image, before, interval), before) for before in self.kept]
        # Where two have run onto one hand, the one that has not jumped stays.
        again.sort(key=lambda pair: pair[0].distance(pair[1]))
        found: list[Sighting] = []
        for sighting, _ in again:
            if sighting.presence > KEEP and self.is_new(sighting, found):
                found.append(sighting)
        is_due = not found or stamp + interval - self._searched > SEARCH_PERIOD + 1e-3
        if len(found) < len(self.kept) or (is_due and not complete):
            self._searched = stamp
            self._search(image, found, interval, idle)
        return [one for one in found if not any(self._is_part(one, other) for other in found)]

    def measure(self, image: Pixels, region: Region) -> Sighting:
        sighting = self._model.measure(image, region)
        if sighting.presence > KEEP / 5 and region.distance(sighting.region) > MAX_REGION_ERROR:
            again = self._model.measure(image, sighting.region)
            # One that the second look doubts, as at the image's edge, is kept but not taken up.
            doubted = replace(sighting, presence=min(sighting.presence, TAKE_UP))
            return again if again.presence > KEEP else doubted
        return sighting

    def is_new(self, sighting: Sighting, others: Sequence[Sighting]) -> bool:
        return all(sighting.distance(other) > SAME_SUBJECT * self._model.noise for other in others)

    def _followed(self, image: Pixels, before: Sighting, interval: float) -> Sighting:
        """Where a face is hidden, the model may take a front for a back, and so left for right."""
        seen, other = self.measure(image, before.region), self._model.opposites
        sides = (seen.pixels - seen.pixels[other]) / seen.scale
        agreement = np.mean((sides * np.conj(before.sides)).real)
        seconds = before.overruled + interval
        if agreement < -(MIN_WIDTH**2) and interval < TURN_SECONDS and seconds < MAX_OVERRULED:
            exchanged = {
                key: getattr(seen, key)[other] for key in ("pixels", "relief", "confidences")
            }
            seen, sides = replace(seen, overruled=seconds, **exchanged), -sides
        kept = math.exp(-interval / TURN_SECONDS)
        return replace(seen, sides=kept * before.sides + (1 - kept) * sides)

    def _is_part(self, part: Sighting, whole: Sighting) -> bool:
        if PART_RATIO * part.scale > whole.scale:
            return False
        nearest = abs(part.pixels[:, None] - whole.pixels).min(axis=1).mean() / whole.scale
        return bool(nearest < SAME_SUBJECT * self._model.noise)

    def _extras(self, seconds: float) -> list[tuple[complex, complex]]:
        """All windows in the first image, and later one at most.

        A slow stream may be a node that is dropping frames, which more work would only slow more.
        """
        count = len(_EXTRAS) if math.isinf(seconds) else int(seconds > 0.99 * EXTRA_PERIOD)
        if count:
            self._widened, self._turn = self._stamp, self._turn + count
        return [_EXTRAS[turn % len(_EXTRAS)] for turn in range(self._turn - count, self._turn)]

    def _search(self, image: Pixels, found: list[Sighting], interval: float, idle: bool) -> None:
        waited = min(self._stamp - self._widened, EXTRA_PERIOD)
        extras = self._extras(interval if self.kept else max(interval, waited))
        height, width = image.shape[:2]
        middle, longer = complex(width - 1, height - 1) / 2, max(width, height)

        def window(centre: complex, across: complex) -> Region:
            """Moved until it holds as much of the image as it can."""
            x, y = max(width - abs(across), 0) / 2, max(height - abs(across), 0) / 2
            shift = centre - middle
            return Region(
                middle + complex(np.clip(shift.real, -x, x), np.clip(shift.imag, -y, y)), across
            )

        first = window(middle, longer)
        if found:
            first = window(found[0].region.centre, min(ARM_SPAN * found[0].scale, longer))
        others = [window(first.centre + place * longer, share * longer) for place, share in extras]
        # In a quick stream they take turns, so that an empty view costs no more than a hand.
        windows = (others or [first]) if idle and interval < EXTRA_PERIOD / 2 else [first, *others]
        for searched in windows:
            for region in self._model.propose(image, searched):
                if all(abs(region.centre - s.region.centre) > 0.2 * s.region.size for s in found):
                    sighting = self.measure(image, region)
                    if sighting.presence > TAKE_UP and self.is_new(sighting, found):
                        found.append(sighting)
            if len(found) >= len(self._model.titles):
                return
