"""Following one repetition of a motion, and noticing when the next has begun without a rest."""

import math
from typing import NamedTuple

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.live.follower import Follower
from trajsig_ros.feedback.model.course import Course
from trajsig_ros.feedback.model.motion import norms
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
        self._reference, self._goal = reference, goal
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
        course = following.follower.course
        begun = following.follower.station > BEGUN * len(course)
        return following if begun and following.reach > BEGUN * course.size else None

    def take(self, stamp: float, place: Floats) -> None:
        for each in self._followers:
            each.take(stamp, place)
        self.follower = follower = min(self._followers, key=lambda each: each.cost)
        if self._next:
            self._next.take(stamp, place)
        course, scale = follower.course, follower.placement.scale
        if not np.isfinite(place[course.space.lead]).all():
            return
        away = float(norms((place - self.origin)[course.space.lead])) / scale
        self.last, self.reach = place, max(self.reach, away)
        # To be back where it began ends a single loop, however poorly that was followed.
        back = course.single_loop and away < self.reach / 3 and self.reach > NEAR * course.size
        if not (self.arrived or back or follower.station >= (1 - ARRIVED) * len(course)):
            return
        start = min(follower.distance(place, 0), away)
        end = min(follower.distance(place, -1), away if course.closed else math.inf)
        haste = TURNING_TIME * follower.speed / scale
        if end < NEAR * course.size and end + haste < self.ended.near:
            self.ended, self._returned = Passage(end + haste, stamp, place), Passage()
            self._next = None
        if self.arrived and start < NEAR * course.size and start + haste < self._returned.near:
            self._returned, self._next = Passage(start + haste, stamp, place), None
        elif self._next is None and not math.isnan(self._returned.stamp):
            _, since, origin = self._returned
            # Followers cost too much to start anew at every sample of a rest.
            if norms((place - origin)[course.space.lead]) > 2 * course.step:
                self._next = Repetition(self._reference, since, origin, self._goal)
                self._next.take(stamp, place)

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
