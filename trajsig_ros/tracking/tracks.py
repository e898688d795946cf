"""Every object of one colour in one camera, followed from frame to frame.

Knowing the other objects is what keeps the tracker off them while the marker is hidden.
"""

import math
from collections.abc import Iterator

from trajsig_ros.tracking.blobs import Blob, find, grow, half_sizes, survey
from trajsig_ros.tracking.colour import Target
from trajsig_ros.tracking.images import Pixels

MAX_TRACKS = 16
MAX_NEW_TRACKS = 6
# Seconds for which a track coasts on its velocity, and for which an unseen one is remembered.
COAST = 0.25
MOVING_MEMORY = 1.0
STILL_MEMORY = 60.0
# In image widths a second: the fastest that is followed, and the slowest that counts as motion.
TOP_SPEED = 3.0
LOW_SPEED = 0.02


class Track:
    def __init__(self, blob: Blob, stamp: float, width: int) -> None:
        self.blob = blob
        self.born = self.seen = self.present = stamp
        self.shape, self.area = blob.shape, blob.area
        self.velocity = (0.0, 0.0)
        self.moving = True
        # How far it has ever been from where it was first seen, in image widths.
        self.travel = 0.0
        # It has been seen together with the marker; and with a marker that had moved.
        self.bystander = self.ruled_out = False
        self._first_box, self._width, self._last_round = blob.box, width, stamp

    def expected(self, stamp: float) -> tuple[float, float]:
        elapsed = min(stamp - self.seen, COAST) * self.moving
        return self.blob.x + self.velocity[0] * elapsed, self.blob.y + self.velocity[1] * elapsed

    def search(
        self, image: Pixels, target: Target, stamp: float, at: tuple[float, float] | None = None
    ) -> Blob | None:
        blob, (x, y) = self.blob, self.expected(stamp)
        margin = 10 + 0.3 * blob.radius + 0.3 * math.hypot(x - blob.x, y - blob.y)
        found = find(image, target, blob.look, at or (x, y), half_sizes(blob), margin, self.shape)
        return found if found and self.could_be(found) else None

    def could_be(self, blob: Blob) -> bool:
        """A round marker that shows neither its rim nor its usual area has no known centre."""
        limit = 1.4 if self.shape and not blob.shape else 2.0 if self.shape else 3.0
        return 1 / limit < blob.area / self.area < limit

    def cost(self, blob: Blob, stamp: float) -> float:
        x, y = self.expected(stamp)
        distance = math.hypot(blob.x - x, blob.y - y) / self.blob.radius
        return distance + 2 * abs(math.log(blob.area / self.area))

    def update(self, blob: Blob, stamp: float) -> None:
        if (elapsed := stamp - self.seen) > 0:
            shift = _shift(self.blob, blob) if elapsed <= 2 * COAST else (0.0, 0.0)
            self.velocity = shift[0] / elapsed, shift[1] / elapsed
            self.moving = math.hypot(*self.velocity) > LOW_SPEED * self._width
        first = blob._replace(box=self._first_box)
        self.travel = max(self.travel, math.hypot(*_shift(first, blob)) / self._width)
        if blob.shape:
            self.shape, self._last_round = blob.shape, stamp
        elif stamp - self._last_round > 2 * COAST:
            self.shape = ()
        self.area = blob.area if blob.shape else 0.7 * self.area + 0.3 * blob.area
        self.blob, self.seen, self.present = blob, stamp, stamp


class Tracks:
    """`marker` is the track that is the target's; the owner sets it."""

    def __init__(self, target: Target) -> None:
        self.all: list[Track] = []
        self.marker: Track | None = None
        self._target = target
        self._surveys = 0

    def visible(self, stamp: float) -> list[Track]:
        return [track for track in self.all if track.seen == stamp]

    def follow(self, image: Pixels, stamp: float, everything: bool) -> None:
        """Look for the marker and whatever moves; with `everything`, for the still objects too."""
        for track in self.all:
            active = track is self.marker or (track.moving and stamp - track.seen <= COAST)
            if track.seen < stamp and (active or everything):
                blob = track.search(image, self._target, stamp)
                if blob and self._belongs(blob, track, stamp):
                    track.update(blob, stamp)

    def discover(self, image: Pixels, stamp: float) -> None:
        """Search the whole image for objects that no track accounts for."""
        self._surveys += 1
        self.all = [
            track
            for track in self.all
            if track is self.marker
            or stamp - track.present <= (MOVING_MEMORY if track.moving else STILL_MEMORY)
        ]
        for blob in self._unexplained(image, stamp):
            if owner := self._jumped_here(blob, stamp, image.shape[1]):
                owner.update(blob, stamp)
            else:
                self.all.append(Track(blob, stamp, image.shape[1]))
        self.all.sort(key=lambda track: (track is not self.marker, -track.present))
        del self.all[MAX_TRACKS:]

    def _unexplained(self, image: Pixels, stamp: float) -> Iterator[Blob]:
        grown = 0
        for seed in survey(image, self._target, self._surveys):
            if any(track.blob.covers(seed.x, seed.y, 3) for track in self.visible(stamp)):
                continue
            if (grown := grown + 1) > MAX_NEW_TRACKS:
                return
            if (blob := grow(image, self._target, seed)) is None:
                continue
            # A known object that is partly covered, or joined by another, is nothing new.
            known = [
                track
                for track in self.all
                if (track is not self.marker or track.seen == stamp)
                and track.area > blob.area / 5
                and (track.blob.covers(blob.x, blob.y) or blob.covers(*track.expected(stamp)))
            ]
            for track in known:
                track.present = track.present if track.moving else stamp
            if not known:
                yield blob

    def _belongs(self, blob: Blob, track: Track, stamp: float) -> bool:
        """False if the blob is rather another track's, or the two have run together."""
        for other in self.all:
            if other is track or not blob.covers(*other.expected(stamp)):
                continue
            if not blob.shape and blob.area > 1.25 * track.area and other.area > track.area / 4:
                return False
            lead = self._lead(track, stamp) - self._lead(other, stamp)
            if other.cost(blob, stamp) + lead < track.cost(blob, stamp):
                return False
        return True

    def _lead(self, track: Track, stamp: float) -> float:
        """A marker on its way keeps its blob as it passes over something else."""
        return float(track is self.marker and track.moving and stamp - track.seen <= COAST)

    def _jumped_here(self, blob: Blob, stamp: float, width: int) -> Track | None:
        """The track, if any, that has moved to this blob too fast for mean shift."""
        near = [
            track
            for track in self.all
            if 0 < stamp - track.seen <= COAST
            and (track.moving or track is self.marker)
            and track.could_be(blob)
            and track.blob.look.resembles(blob.look)
            and math.dist(blob[:2], track.blob[:2]) < TOP_SPEED * width * (stamp - track.seen)
        ]
        return min(near, key=lambda track: track.cost(blob, stamp), default=None)


def _shift(before: Blob, after: Blob) -> tuple[float, float]:
    """How far both sides of the box have moved. Covering part of an object moves only one."""
    left, top, right, bottom = (new - old for old, new in zip(before.box, after.box, strict=True))
    return sorted((left, 0.0, right))[1], sorted((top, 0.0, bottom))[1]
