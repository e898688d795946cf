"""Following one repetition of a motion, and noticing when the next has begun without a rest."""

import math
from typing import NamedTuple

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.live.follower import Follower
from trajsig_ros.feedback.model.course import Course
from trajsig_ros.feedback.model.geometry import norm, norms
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.feedback.reference import END, Reference

# A repetition has arrived in this last share of the stations, and the next has begun beyond this
# first share. Both must pass within this share of the motion's size of the end and the start.
ARRIVED, BEGUN, NEAR = 0.25, 0.2, 0.4
# Repetitions meet where the distance to the end, plus the way made in this time (s), is least.
TURNING_TIME = 0.1
# An unknown goal is taken to be one of so many demonstrated ones.
MAX_GOALS = 4


class Passage(NamedTuple):
    """How `near` (m) an end of the course the trial came, when and where."""

    near: float = math.inf
    stamp: float = math.nan
    place: Floats = np.empty(0)


class Repetition:
    """Follows each variant from `start` on, to its own `goal` if the reference has one.

    `reach` is how far (m) it has been from its `origin`. Once it has arrived, `ended` is when,
    and `next` follows from the nearest return to the start.
    """

    def __init__(
        self, reference: Reference, start: float, place: Floats, goal: Floats | None
    ) -> None:
        self.start, self.origin, self.last, self.reach = start, place, place, 0.0
        self._reference, self._goal, self._outwards = reference, goal, np.empty(0)
        self._followers = [
            Follower(variant, course, start, place)
            for variant in reference.variants
            for course in self._courses(variant)
        ]
        self.follower = self._followers[0]
        self.ended = self._returned = Passage()
        self._next: Repetition | None = None

    @property
    def arrived(self) -> bool:
        return not math.isnan(self.ended.stamp)

    @property
    def next(self) -> "Repetition | None":
        """The repetition after this one, once there is no doubt that it has begun."""
        if (following := self._next) is None:
            return None
        course, size = following.follower.course, following.follower.course.size
        if not course.single_loop:
            begun = following.follower.station > BEGUN * len(course)
            return following if begun and following.reach > BEGUN * size else None
        # It goes out the way that this one did, or far another way. Less is settling.
        out = self._out(following.last - following.origin)
        begun = max(out, following.reach / 3) > BEGUN * size
        return following if begun else None

    def take(self, stamp: float, place: Floats) -> None:
        for each in self._followers:
            each.take(stamp, place)
        self.follower = follower = min(self._followers, key=lambda each: each.cost)
        if self._next:
            self._next.take(stamp, place)
        course, scale = follower.course, follower.placement.scale
        if not follower.tracked:
            return
        away = norm((way := place - self.origin)[course.space.lead]) / scale
        self.last = place
        if away > self.reach and not self.arrived:
            self.reach, self._outwards = away, way[course.space.lead] / (away * scale**2)
        start = min(follower.distance(0), away)
        end = min(follower.distance(-1), away if course.closed else math.inf)
        if course.single_loop:
            # To come back ends it, however poorly it was followed, and wherever idle points went.
            if self.reach < BEGUN * course.size or self._out(way) > NEAR * self.reach:
                return
            near = math.inf
        elif self.arrived or follower.station >= (1 - ARRIVED) * len(course):
            near = NEAR * course.size
        else:
            return
        haste = TURNING_TIME * follower.speed / scale
        if end < near and end + haste < self.ended.near:
            self.ended, self._returned = Passage(end + haste, stamp, place), Passage()
            self._next = None
        if self.arrived and start < near and start + haste < self._returned.near:
            self._returned, self._next = Passage(start + haste, stamp, place), None
        elif self._next is None and not math.isnan(self._returned.stamp):
            _, since, origin = self._returned
            # Followers cost too much to start anew at every sample of a rest.
            if norm((place - origin)[course.space.lead]) > 2 * course.step:
                self._next = Repetition(self._reference, since, origin, self._goal)
                self._next.take(stamp, place)

    def _out(self, way: Floats) -> float:
        """How far (m) a way leads towards the farthest place that was reached."""
        return float(way[: len(self._outwards)].dot(self._outwards))

    def _courses(self, variant: Variant) -> list[Course]:
        members, start = variant.aligned, self.origin[variant.space.lead]
        if not self._reference.settings.goal or not np.isfinite(start).all():
            return [variant.course]
        goals = members.conditions[:, 1] + members.anywhere * (start - members.conditions[:, 0])
        if self._reference.settings.goal != END and self._goal is not None:
            return [members.expected(np.array([start, self._goal]))]
        chosen = [goals.mean(axis=0)]
        while len(chosen) < MAX_GOALS:
            apart = norms(goals[:, None] - np.array(chosen)).min(axis=1)
            if apart.max() < 2 * variant.tolerance:
                break
            chosen.append(goals[apart.argmax()])
        return [members.expected(np.array([start, goal])) for goal in chosen]
