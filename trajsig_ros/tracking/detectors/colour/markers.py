"""Deciding which object of a colour is the marker, in one camera or in two at once."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.detectors.colour.blobs import Blob
from trajsig_ros.tracking.detectors.colour.target import MAX_TARGETS, Target
from trajsig_ros.tracking.detectors.colour.tracks import MOVED, STIRRED, TRUER, Track, Tracks
from trajsig_ros.tracking.images import Pixels

Fix = TypeVar("Fix")
Frame = TypeVar("Frame")
# One track for each camera.
Choice = tuple[Track, ...]

# While the marker is held, the whole image is searched on one frame in this many; more often
# as long as it has never moved.
SURVEY_EVERY = 15
UNPROVEN_SURVEY_EVERY = 3
# Merit, as a multiple of the marker's: of a rival; and of one that takes over by moving, from a
# marker that has long been at rest or from any.
RIVAL = 0.5
BETTER = 1.15
FAR_BETTER = 3.0
# Seconds: the longest wait for one of several candidates to move; how long an object that is
# unlike the lost marker must stay in view to be taken for it; when any moving one will do.
DECISION_TIME = 2.0
PATIENCE = 0.5
AMNESTY = 5.0


class MarkerFinder(Generic[Fix]):
    """Follows one target. `measure` takes a blob for each camera, and gives None if they clash."""

    def __init__(self, target: Target, cameras: int, near: tuple[float, float] | None) -> None:
        self.choice: Choice = ()
        self.undecided = False
        self._views = [Tracks(target) for _ in range(cameras)]
        self._target, self._near = target, near
        self._frames, self._start, self._held = 0, math.nan, -math.inf

    def step(
        self,
        stamp: float,
        images: Sequence[Pixels],
        measure: Callable[[Sequence[Blob]], Fix | None],
        taken: Sequence[Blob],
    ) -> dict[Choice, Fix]:
        """The marker's fix under its `choice`; while `undecided`, those of its rivals too."""
        if not self._frames:
            self._start = stamp
        proven = bool(self.choice) and _travel(self.choice) > STIRRED
        every = 1 if self.undecided else SURVEY_EVERY if proven else UNPROVEN_SURVEY_EVERY
        thorough = self._frames % every == 0
        self._frames += 1
        for view, image in zip(self._views, images, strict=True):
            view.focused = proven and stamp - self._held < AMNESTY
            view.follow(image, stamp, thorough)
        fixes = self._measured([self.choice] if self.choice else [], stamp, measure)
        if thorough or not fixes:
            for view, image in zip(self._views, images, strict=True):
                if not thorough:
                    view.check_rivals(image, stamp)
                view.discover(image, stamp)
                if not fixes:
                    self._recover(view, image, stamp)
            visible = [view.visible(stamp) for view in self._views]
            visible[0] = [t for t in visible[0] if not any(b.covers(*t.blob[:2]) for b in taken)]
            fixes = self._measured(list(itertools.product(*visible)), stamp, measure)
            self._choose(list(fixes), stamp)
        if self.choice in fixes:
            self._held = stamp
        return fixes

    @staticmethod
    def _measured(
        choices: list[Choice], stamp: float, measure: Callable[[Sequence[Blob]], Fix | None]
    ) -> dict[Choice, Fix]:
        return {
            choice: fix
            for choice in choices
            if all(track.seen == stamp for track in choice)
            and (fix := measure([track.sighting for track in choice])) is not None
        }

    def _recover(self, view: Tracks, image: Pixels, stamp: float) -> None:
        """A round marker that is just coming out of hiding is known by its rim."""
        marker = view.marker
        if marker is None or marker.seen == stamp or not marker.shape:
            return
        for track in view.visible(stamp):
            fresh = not (track.bystander or track.shape) and stamp - track.born < PATIENCE
            if fresh and marker.blob.look.resembles(track.blob.look):
                blob = marker.search(image, self._target, stamp, at=track.blob[:2])
                if blob and blob.shape:
                    track.update(blob, stamp)

    def _choose(self, options: list[Choice], stamp: float) -> None:
        if not self.choice:
            self._choose_first(options, stamp)
        elif better := [option for option in options if self._takes_over(option, stamp)]:
            self._take(max(better, key=_merit))
        elif self.choice not in options:
            heirs = [option for option in options if self._may_succeed(option, stamp)]
            if heirs:
                self._take(min(heirs, key=lambda option: self._distance(option, stamp)))
        if self.choice and (_travel(self.choice) > STIRRED or stamp - self._start > DECISION_TIME):
            self.undecided = False
        if self.choice in options:
            self._note_bystanders(stamp)

    def _choose_first(self, options: list[Choice], stamp: float) -> None:
        if not options:
            return
        if near := self._near:
            self._take(min(options, key=lambda o: (math.dist(o[0].blob[:2], near), -_merit(o))))
            for track in self.choice:
                track.travel = MOVED
            return
        self._take(max(options, key=_merit))
        others = (t for view in self._views for t in view.visible(stamp) if t is not view.marker)
        rivalled = any(_merit((other,)) >= RIVAL * _merit(self.choice) for other in others)
        self.undecided = rivalled and stamp - self._start <= DECISION_TIME

    def _takes_over(self, option: Choice, stamp: float) -> bool:
        """Markers move, and rooms do not. A face gives way to a marker of a truer colour."""
        if option == self.choice or _travel(option) < MOVED:
            return False
        if _travel(self.choice) <= STIRRED and not any(track.ruled_out for track in option):
            return _merit(option) >= RIVAL * _merit(self.choice)
        truer = _likelihood(option) > TRUER * _likelihood(self.choice)
        # Furniture is moved once in a while, and then rests again.
        rested = all(stamp - track.last_moved > AMNESTY for track in self.choice)
        better = _merit(option) > (BETTER if rested else FAR_BETTER) * _merit(self.choice)
        return not self._near and (truer or better)

    def _may_succeed(self, option: Choice, stamp: float) -> bool:
        """Whether this can be the lost marker."""
        kept = any(new is old for new, old in zip(option, self.choice, strict=True))
        for new, old in zip(option, self.choice, strict=True):
            if new is old:
                continue
            lively = new.moving and new.travel > MOVED
            if new.bystander and not (lively and (kept or stamp - self._held > AMNESTY)):
                return False
            twin = new.travel > STIRRED and 0.7 < new.area / old.area < 1.4
            if not (old.could_reach(new) or twin or stamp - new.born > 2 * PATIENCE):
                return False
            alike = old.is_like(new.blob)
            # The longer it has been away, the more its distance can have changed.
            leeway = min(2.5 + 4 * (stamp - old.seen), 16)
            sized = old.could_be(new.blob) or (
                bool(new.shape or not old.shape) and 1 / leeway < new.area / old.area < leeway
            )
            lasting = stamp - new.born > PATIENCE and (lively or new.area > old.area / 5)
            if not ((alike and (sized or lasting)) or (lively and stamp - self._held > AMNESTY)):
                return False
        return True

    def _distance(self, option: Choice, stamp: float) -> float:
        return sum(old.cost(new.blob, stamp) for new, old in zip(option, self.choice, strict=True))

    def _take(self, choice: Choice) -> None:
        for view, track in zip(self._views, choice, strict=True):
            if view.marker and view.marker.seen < track.seen and view.marker.travel > STIRRED:
                view.all.remove(view.marker)
            view.marker = track
            track.bystander = track.ruled_out = False
        self.choice = choice

    def _note_bystanders(self, stamp: float) -> None:
        proven = _travel(self.choice) > STIRRED
        for view, marker in zip(self._views, self.choice, strict=True):
            others = [track for track in view.all if track is not marker]
            # While the marker overlaps another object, the two may yet prove to be swapped.
            if any(track.bystander and marker.blob.covers(*track.blob[:2]) for track in others):
                continue
            for track in others:
                if track.seen == stamp:
                    track.bystander = True
                    track.ruled_out |= proven


class Found(NamedTuple):
    """For drawing: where a target is in each camera."""

    name: str
    blobs: tuple[Blob, ...]


class Markers(Generic[Frame, Fix]):
    """Follows several targets, and gives each frame back with a fix or None for each.

    If a stream opens with several objects of a target's colour, its first frames are held back
    until one of them moves, so that none is reported from the wrong object.
    """

    def __init__(self, targets: Sequence[Target], cameras: int) -> None:
        self.targets = list(targets)
        self._cameras = cameras
        self._finders: list[MarkerFinder[Fix]] = []
        self._held: list[tuple[Frame, list[dict[Choice, Fix]]]] = []
        self.found: list[Found] = []
        self.finish()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(target.name for target in self.targets)

    def set_target(self, target: Target, near: tuple[float, float] | None = None) -> None:
        """Replace the target of this name, or add one. `near` is its pixel in the first camera."""
        index = self.names.index(target.name) if target.name in self.names else len(self.targets)
        if index >= MAX_TARGETS:
            raise TrajsigError(f"there are {MAX_TARGETS} targets already, which is the limit")
        self.targets[index : index + 1] = [target]
        self._finders[index : index + 1] = [MarkerFinder(target, self._cameras, near)]
        self._held.clear()

    def step(
        self,
        frame: Frame,
        stamp: float,
        images: Sequence[Pixels],
        measure: Callable[[Sequence[Blob]], Fix | None],
    ) -> list[tuple[Frame, list[Fix | None]]]:
        self.found, fixes = [], []
        for finder, target in zip(self._finders, self.targets, strict=True):
            fixes.append(finder.step(stamp, images, measure, [f.blobs[0] for f in self.found]))
            if finder.choice in fixes[-1]:
                self.found.append(Found(target.name, tuple(t.sighting for t in finder.choice)))
        self._held.append((frame, fixes))
        return [] if any(finder.undecided for finder in self._finders) else self.release()

    def release(self) -> list[tuple[Frame, list[Fix | None]]]:
        """The frames held back, by the present choice."""
        held, self._held = self._held, []
        choices = [finder.choice for finder in self._finders]
        return [(frame, list(map(dict.get, fixes, choices))) for frame, fixes in held]

    def finish(self) -> list[tuple[Frame, list[Fix | None]]]:
        results = self.release()
        self._finders = [MarkerFinder(target, self._cameras, None) for target in self.targets]
        return results


def _travel(choice: Choice) -> float:
    return min(track.travel for track in choice)


def _likelihood(choice: Choice) -> float:
    return min(track.blob.look.likelihood for track in choice)


def _merit(choice: Choice) -> float:
    return min(track.blob.merit for track in choice)
