"""Every object of one colour in one camera, followed from frame to frame.

Knowing the other objects is what keeps the tracker off them while the marker is hidden.
"""

import math
import operator
from collections.abc import Iterator, Sequence

from trajsig_ros.tracking.detectors.colour.blobs import (
    SIZING_RIM,
    SMEARED,
    Appearance,
    Blob,
    Box,
    Seed,
    find,
    grow,
    half_sizes,
    survey,
)
from trajsig_ros.tracking.detectors.colour.limb import hand_of
from trajsig_ros.tracking.detectors.colour.target import Target
from trajsig_ros.tracking.images import Pixels

MAX_TRACKS = 16
MAX_NEW_TRACKS = 6
# Seconds for which a track coasts on its velocity, and for which an unseen one is remembered.
COAST = 0.25
MOVING_MEMORY = 1.0
STILL_MEMORY = 60.0
# In image widths a second: the fastest that is followed, a brisk hand, and the slowest motion.
TOP_SPEED = 3.0
USUAL_SPEED = 1.0
LOW_SPEED = 0.02
# Travel, in image widths, that shows an object is not part of the room; and that leaves no doubt.
STIRRED = 0.006
MOVED = 0.02
# A colour with this many times the likelihood of another is clearly truer to the target.
TRUER = 1.5
# With less than this share of an object's usual merit, a blob is something else.
POORER = 0.38


class Track:
    """`blob` is the whole object as last seen, and `sighting` the part of it that is reported."""

    def __init__(self, blob: Blob, stamp: float, size: tuple[int, int], limb: bool) -> None:
        self.blob = blob
        self.sighting = hand_of(blob, None, size) if limb else blob
        # It is `present` also while it is covered or joined by something, and so not `seen`.
        self.born = self.seen = self.present = self.last_moved = stamp
        self.shape, self.area, self.merit = blob.shape, blob.area, blob.merit
        self.velocity = (0.0, 0.0)
        self.moving = True
        # How far it has ever been from where it was first seen, in image widths.
        self.travel = 0.0
        # It has been seen together with the marker; and with a marker that had moved.
        self.bystander = self.ruled_out = False
        self._first_box, self._last_round = blob.box, stamp
        self.birthplace = self.sighting[:2]
        self._size, self._width, self._limb = size, size[1], limb

    def expected(self, stamp: float) -> tuple[float, float]:
        elapsed = min(stamp - self.seen, COAST) * self.moving
        return self.blob.x + self.velocity[0] * elapsed, self.blob.y + self.velocity[1] * elapsed

    def search(
        self,
        image: Pixels,
        target: Target,
        stamp: float,
        at: tuple[float, float] | None = None,
        avoid: Sequence[Blob] = (),
    ) -> Blob | None:
        """This object in a new image, near where it is expected or else `at` another place."""
        blob, (x, y) = self.blob, self.expected(stamp)
        margin = 7 + 0.3 * blob.radius + 0.25 * math.hypot(x - blob.x, y - blob.y)
        where = (at or (x, y), half_sizes(blob), margin, self.shape)
        found = find(image, target, blob.look, *where, avoid)
        # It may have run together with something of a slightly different colour.
        recent = stamp - self.seen <= COAST
        if (found.look is blob.look or found.area > 2 * self.area) if found else recent:
            core = find(image, target, blob.look, *where, strict=True)
            if not self.shape:
                found = core
            elif alone := self._if_whole(core):
                return alone._replace(look=blob.look)
        # Or the light has changed its colour.
        if self.shape and not found and recent:
            any_tint = blob.look._replace(spread=10.0, saturation=blob.look.saturation / 2)
            return self._if_whole(find(image, target, any_tint, *where))
        # Beside another of its colour, a round marker is known by its rim or not at all.
        if not found or (avoid and self.shape and not found.shape):
            return None
        if (at or stamp - self.seen > COAST) and found.rim < SIZING_RIM:
            return None
        return found if self.could_be(found) else None

    def _if_whole(self, blob: Blob | None) -> Blob | None:
        is_whole = blob and blob.shape and blob.rim > 0.85 and 0.85 < blob.area / self.area < 1.15
        return blob if is_whole else None

    def could_reach(self, other: "Track") -> bool:
        """Whether this track, since it was last seen, can have got to where `other` appeared."""
        reach = USUAL_SPEED * self._width * (other.born - self.seen) + 4 * self.blob.radius
        return math.dist(self.expected(other.born), other.birthplace) < reach

    def could_be(self, blob: Blob) -> bool:
        """A round marker that shows neither its rim nor its usual area has no known centre."""
        rimless = not blob.shape and blob.steepness > SMEARED
        limit = 3.0 if not self.shape else 1.4 if rimless else 2.0
        return 1 / limit < blob.area / self.area < limit and blob.merit > POORER * self.merit

    def is_like(self, blob: Blob) -> bool:
        return self.blob.look.resembles(blob.look) and blob.merit > POORER * self.merit

    def cost(self, blob: Blob, stamp: float) -> float:
        x, y = self.expected(stamp)
        distance = math.hypot(blob.x - x, blob.y - y) / self.blob.radius
        return distance + 2 * abs(math.log(blob.area / self.area))

    def update(self, blob: Blob, stamp: float) -> None:
        self.sighting = hand_of(blob, self.sighting, self._size) if self._limb else blob
        away = math.hypot(*_shift(self._first_box, blob.box))
        if self._limb:
            # An arm moves at one end only.
            away = math.dist(self.birthplace, self.sighting[:2])
        self.travel = max(self.travel, away / self._width)
        if (elapsed := stamp - self.seen) > 0:
            shift = _shift(self.blob.box, blob.box) if elapsed <= 2 * COAST else (0.0, 0.0)
            self.velocity = shift[0] / elapsed, shift[1] / elapsed
            least = LOW_SPEED * self._width * elapsed + (0 if blob.shape else blob.step)
            furniture = self.bystander and self.travel <= STIRRED and stamp - self.born > 2 * COAST
            self.moving = math.hypot(*shift) > least and not furniture
            self.last_moved = stamp if self.moving else self.last_moved
        if blob.shape:
            self.shape, self._last_round = blob.shape, stamp
        elif stamp - self._last_round > 2 * COAST:
            self.shape = ()
        self.area = blob.area if blob.shape else 0.7 * self.area + 0.3 * blob.area
        self.merit += 0.1 * (blob.merit - self.merit)
        self.blob, self.seen, self.present = blob, stamp, stamp


class Tracks:
    """`marker` is the track that is the target's; the owner sets it.

    While the owner has them `focused`, they ignore objects whose colour is unlike the marker's.
    """

    def __init__(self, target: Target) -> None:
        self.all: list[Track] = []
        self.marker: Track | None = None
        self.focused = False
        self._target = target
        self._surveys = 0

    def visible(self, stamp: float) -> list[Track]:
        return [track for track in self.all if track.seen == stamp]

    def follow(self, image: Pixels, stamp: float, everything: bool) -> None:
        """Look for the marker and whatever moves; with `everything`, for the still objects too."""
        for track in self.all:
            unsettled = track.moving or not track.bystander
            active = everything or (unsettled and stamp - track.seen <= COAST)
            if track is self.marker or (active and self._matters(track.blob.look)):
                self._follow(track, image, stamp)

    def check_rivals(self, image: Pixels, stamp: float) -> None:
        """While the marker is lost, an object like it that starts to move must not seem new."""
        least = self.marker.merit / 2 if self.marker else math.inf
        for track in self.all:
            if track.seen < stamp and track.bystander and track.merit > least:
                self._follow(track, image, stamp)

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
                self.all.append(Track(blob, stamp, image.shape[:2], self._target.limb))
        self.all.sort(
            key=lambda track: (track is not self.marker, -track.merit / (1 + stamp - track.present))
        )
        del self.all[MAX_TRACKS:]

    def _follow(self, track: Track, image: Pixels, stamp: float) -> None:
        blob = track.search(image, self._target, stamp, avoid=self._beside(track, stamp))
        if blob and self._belongs(blob, track, stamp):
            track.update(blob, stamp)

    def _matters(self, look: Appearance) -> bool:
        """Whether something of this colour could be taken for the marker, or be a better one."""
        if not (self.focused and self.marker):
            return True
        own = self.marker.blob.look
        alike = own.resembles(look, 1.3) and look.vividness > POORER * own.vividness
        return alike or look.likelihood > TRUER * own.likelihood

    def _beside(self, track: Track, stamp: float) -> list[Blob]:
        x, y = track.expected(stamp)
        return [
            other.blob
            for other in self.all
            if other is not track
            and other.blob.covers(x, y, 1.5 * track.blob.radius + 3)
            and (other.seen == stamp or not other.moving)
            and track.blob.look.resembles(other.blob.look)
        ]

    def _unexplained(self, image: Pixels, stamp: float) -> Iterator[Blob]:
        grown = 0
        for seed in survey(image, self._target, self._surveys):
            if not self._matters(seed.look) or any(_holds(t, seed, stamp) for t in self.all):
                continue
            if (grown := grown + 1) > MAX_NEW_TRACKS:
                return
            if (blob := grow(image, self._target, seed)) is None:
                continue
            known = [track for track in self.all if self._explains(track, blob, stamp)]
            for track in known:
                track.present = track.present if track.moving else stamp
            if not known:
                yield blob

    def _explains(self, track: Track, blob: Blob, stamp: float) -> bool:
        """A known object that is partly covered, or joined by another, is nothing new."""
        if not (track.bystander or track.seen == stamp) or track.area < blob.area / 5:
            return False
        part = track.blob.covers(blob.x, blob.y) and track.blob.touches(blob.x, blob.y)
        joined = blob.covers(*track.expected(stamp))
        better = blob.merit > TRUER * track.merit
        return (part or joined) and not better and track.blob.look.resembles(blob.look)

    def _belongs(self, blob: Blob, track: Track, stamp: float) -> bool:
        """False if the blob is rather another track's, or the two have run together."""
        for other in self.all:
            if other is track or not blob.covers(*other.expected(stamp)):
                continue
            if not other.blob.look.resembles(blob.look) or other.merit < POORER * track.merit:
                continue
            if not blob.shape and blob.area > 1.1 * track.area and other.area > track.area / 4:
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

        def may_have(track: Track) -> bool:
            # A still object is looked at less often, and has to gather speed.
            quick, elapsed = track.moving or track is self.marker, stamp - track.seen
            patience, speed = (COAST, TOP_SPEED) if quick else (3 * COAST, USUAL_SPEED / 2)
            return (
                0 < elapsed <= patience
                and math.dist(blob[:2], track.blob[:2]) < speed * width * elapsed
                and (track is self.marker or blob.merit < TRUER * track.merit)
                and track.could_be(blob)
                and track.is_like(blob)
            )

        near = filter(may_have, self.all)
        return min(near, key=lambda track: track.cost(blob, stamp), default=None)


def _holds(track: Track, seed: Seed, stamp: float) -> bool:
    """Whether the seed lies on this track's object, and needs no closer look."""
    look = track.blob.look
    return (
        (track.seen == stamp or (track.bystander and not track.moving))
        and track.blob.touches(seed.x, seed.y)
        and seed.look.vividness < (TRUER if look.resembles(seed.look) else 1) * look.vividness
    )


def _shift(before: Box, after: Box) -> tuple[float, float]:
    """How far both sides of the box have moved. Covering part of an object moves only one."""
    left, top, right, bottom = map(operator.sub, after, before)
    return sorted((left, 0.0, right))[1], sorted((top, 0.0, bottom))[1]
