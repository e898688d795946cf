"""Following hands or a body through the images of one camera, and looking for new ones."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice

from trajsig_ros.tracking.detectors.landmarks.model import LandmarkModel, Sighting
from trajsig_ros.tracking.detectors.landmarks.networks import Region
from trajsig_ros.tracking.images import Pixels

# The presence that a subject needs to be kept, and to be taken up.
KEEP, TAKE_UP = 0.5, 0.8
# Seconds for each run of the detector: in an empty view, and beside a hand that is followed.
EMPTY_PERIOD, BESIDE_PERIOD = 1 / 30, 0.26
# The model is run again if its region was this far off, in sizes.
MAX_REGION_ERROR = 0.2
# Sightings whose points are this near, in units of the model's noise, are of one subject.
SAME_SUBJECT = 5.0
# The square (m) around one hand in which the other is looked for.
ARM_SPAN = 3.0


class Follower:
    """`kept` are the sightings that the next image starts from."""

    def __init__(self, model: LandmarkModel) -> None:
        self.kept: list[Sighting] = []
        self._model = model
        self._searched = -math.inf
        self._turn = 0

    def step(self, stamp: float, image: Pixels, complete: bool) -> list[Sighting]:
        """The subjects in this image. If `kept` is `complete`, no others are wanted."""
        again = [(self.measure(image, before.region), before) for before in self.kept]
        # Where two have run onto one hand, the one that has not jumped stays.
        again.sort(key=lambda pair: pair[0].distance(pair[1]))
        found: list[Sighting] = []
        for sighting, _ in again:
            if sighting.presence > KEEP and self.is_new(sighting, found):
                found.append(sighting)
        waited, lost = stamp - self._searched, len(found) < len(self.kept)
        if lost or (not complete and (not found or waited >= BESIDE_PERIOD)):
            self._searched = stamp
            self._search(image, found, waited)
        return found

    def measure(self, image: Pixels, region: Region) -> Sighting:
        sighting = self._model.measure(image, region)
        if sighting.presence > KEEP / 5 and region.distance(sighting.region) > MAX_REGION_ERROR:
            return self._model.measure(image, sighting.region)
        return sighting

    def is_new(self, sighting: Sighting, others: Sequence[Sighting]) -> bool:
        return all(sighting.distance(other) > SAME_SUBJECT * self._model.noise for other in others)

    def _search(self, image: Pixels, found: list[Sighting], waited: float) -> None:
        for window in self._windows(image, found, waited):
            for region in self._model.propose(image, window):
                if all(abs(region.centre - s.region.centre) > 0.2 * s.region.size for s in found):
                    sighting = self.measure(image, region)
                    if sighting.presence > TAKE_UP and self.is_new(sighting, found):
                        found.append(sighting)
            if found:
                return

    def _windows(self, image: Pixels, found: list[Sighting], waited: float) -> Iterator[Region]:
        """The detector misses what fills its window, and what is a speck in it. So in an empty
        view the whole image takes turns with a wider window and with parts of it."""
        height, width = image.shape[:2]

        def window(centre: complex, side: float) -> Region:
            side = min(side, max(width, height))
            x, y = max(width - side, 0) / 2, max(height - side, 0) / 2
            shift = centre - whole.centre
            shift = complex(min(max(shift.real, -x), x), min(max(shift.imag, -y), y))
            return Region(whole.centre + shift, side)

        whole = Region(complex(width - 1, height - 1) / 2, max(width, height))
        if found:
            yield window(found[0].region.centre, ARM_SPAN * found[0].scale)
            return
        places = (0.5 + 0.5j, 0, 1, 1j, 1 + 1j)
        parts = [
            window(complex(p.real * width, p.imag * height), 0.55 * whole.size) for p in places
        ]
        others = [Region(whole.centre, 2 * whole.size), *parts]
        turns = list(chain.from_iterable((whole, other) for other in others))
        count = max(round(min(waited / EMPTY_PERIOD, len(turns))), 1)
        due = list(islice(cycle(turns), self._turn, self._turn + count))
        self._turn = (self._turn + count) % len(turns)
        yield from dict.fromkeys([whole, *due] if self.kept or count > 1 else due)
