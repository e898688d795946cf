"""The live stage: progress at every sample of a trial, and a comparison after it."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.live.follower import Follower, Progress
from trajsig_ros.feedback.live.repetition import Repetition
from trajsig_ros.feedback.model.geometry import extent, norms
from trajsig_ros.feedback.model.motion import MAX_POSITIONS, MAX_SECONDS
from trajsig_ros.feedback.reference import END, Reference, check_frame
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cutting import RestCutter
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample, Trajectory

# Before there is a reference to take a tolerance from, a move is this far (m).
MOVE_WITHOUT_REFERENCE = 0.02
# The rest before a trial that is kept with it (s).
LEAD_IN = 0.3
NEAR_STATIONS = 6
# A motion is no try at the reference if it is under this share of its size, or if it lasts this
# many times as long, and more.
LEAST_SIZE = 0.3
MAX_DURATION, SPARE_SECONDS = 4.0, 10.0


@dataclass(frozen=True)
class QualitySettings(Settings):
    find_trials: bool = setting(
        True, "Find and judge each motion that is like the reference, without its being marked."
    )
    rest: float = setting(
        1.0, "Rest that ends a trial at the end of the reference (s).", low=0.1, high=60.0
    )
    longest_pause: float = setting(
        3.0, "Rest that ends a trial before the end of the reference (s).", low=0.1, high=600.0
    )


@dataclass(frozen=True, eq=False)
class Marked:
    """The raw samples of a trial that `begin` marked, once it has ended.

    `failure` says why, if it could not be recorded to its end.
    """

    trajectory: Trajectory
    failure: str = ""


Result = Progress | Comparison | Marked


@dataclass
class _Trial:
    marked: bool = False
    duration: float = 0.0
    since: float = math.nan
    moving: bool = False
    in_series: bool = False
    repetition: Repetition | None = None


class Quality:
    """Trials that it finds by itself give a Comparison; one that is marked gives Marked.

    Without a reference it only records marked trials, of the points that `preprocessing` chooses.
    """

    def __init__(
        self,
        reference: Reference | None,
        settings: QualitySettings = QualitySettings(),
        preprocessing: Preprocessing = Preprocessing(),
    ) -> None:
        self.reference, self.settings = reference, settings
        self.order: StampOrder[Sample] = StampOrder()
        self.ignored = 0
        self.cutter: RestCutter | None = None
        self._preprocessing = reference.preprocessing if reference else preprocessing
        self._radius, self._dwell, self._longest = MOVE_WITHOUT_REFERENCE, 0.0, MAX_SECONDS - 60
        if reference:
            self._radius = min(reference.variants[0].tolerance, reference.variants[0].size / 5)
            self._dwell = max(
                _longest_dwell(v.aligned.times, self._radius / v.course.step)
                for v in reference.variants
            )
            duration = max(variant.duration for variant in reference.variants)
            self._longest = min(MAX_DURATION * duration + SPARE_SECONDS, self._longest)
        self._trial: _Trial | None = None
        self._last: Floats | None = None
        self._restless = False
        self._now = self._judged_until = -math.inf

    @property
    def follower(self) -> Follower | None:
        """Of the trial under way, that of the variant which it is nearest to."""
        return self._trial.repetition.follower if self._trial and self._trial.repetition else None

    def begin(self, duration: float = 0.0) -> None:
        """Mark a trial from the next sample on. It ends with `end`, after `duration` seconds if
        that is given, and otherwise with the rest after its motion."""
        if not 0 <= duration <= MAX_SECONDS:
            raise TrajsigError(f"the duration must be from 0 to {MAX_SECONDS:g} s, not {duration}")
        self._trial = _Trial(True, duration)

    def end(self, failure: str = "") -> list[Result]:
        """End the trial under way."""
        trial, self._trial = self._trial, None
        if trial is None:
            return []
        if self.cutter is None or math.isnan(trial.since):
            return [Marked(Trajectory.of_point([], np.empty((0, 3))), failure)]
        recording, self._judged_until = self.cutter.cut(trial.since), self.cutter.moved
        if trial.marked:
            return [Marked(recording, failure)]
        assert trial.repetition is not None
        return self._judged(trial, recording, trial.repetition.last)

    def step(self, sample: Sample) -> list[Result]:
        restarted, samples = self.order.admit(sample.stamp, sample)
        results = self._restart("time jumped back") if restarted else []
        for each in samples:
            results += self._take(each)
        return results

    def advance(self, now: float) -> list[Result]:
        trial, cutter = self._trial, self.cutter
        if trial is None or cutter is None or not self._over(trial, cutter, now):
            return []
        if now - self._now > self._preprocessing.max_gap:
            # The source fell silent. The trial must show that, or it would seem to be cut short.
            lost = Trajectory.blank(1, [cutter.history.trajectory()]).sample(0)
            cutter.step(replace(lost, stamp=self._now + self._preprocessing.max_gap))
        return self.end()

    def finish(self) -> list[Result]:
        results = self._restart()
        self.order = StampOrder()
        return results

    def _restart(self, failure: str = "") -> list[Result]:
        results = []
        if failure and self._trial and not self._trial.moving:
            self._trial.since = math.nan
        else:
            results = self.end(failure)
        self.cutter, self._last, self._restless, self._now = None, None, False, -math.inf
        self._judged_until = -math.inf
        return results

    def _take(self, sample: Sample) -> list[Result]:
        results = self.advance(sample.stamp)
        with error_context("the trial"):
            known = self.reference or self.cutter
            check_frame(sample.frame, known.frame if known else "")
            cutter = self.cutter or RestCutter(self._preprocessing, self._radius, sample)
            absent = sample.stamp - cutter.seen > self.settings.longest_pause
            rested = sample.stamp - cutter.moved > self.settings.rest
            moving = cutter.step(sample)
        self.cutter, self._now = cutter, sample.stamp
        if self._trial and math.isnan(self._trial.since):
            self._trial.since = sample.stamp
        if rested:
            self._restless = False
        if moving:
            # Points that come back into view elsewhere may be in the middle of a motion.
            if absent:
                self._restless = True
            else:
                self._on_motion(cutter)
        trial, room = self._trial, MAX_POSITIONS // (2 * max(len(sample.names), 1))
        if trial is None or not (trial.moving or trial.duration):
            recent = sample.stamp - self._dwell - self.settings.rest - LEAD_IN
            cutter.history.forget(recent)
            if trial:
                trial.since = max(trial.since, recent)
        elif len(cutter.history) > room or self._now > trial.since + trial.duration + self._longest:
            results += self.end("it went on for too long") if trial.marked else []
            self._trial, self._restless = None, True
            self.ignored += not trial.marked
        elif trial.repetition:
            results += self._follow(trial, trial.repetition, cutter)
        return results

    def _follow(self, trial: _Trial, repetition: Repetition, cutter: RestCutter) -> list[Result]:
        assert self.reference is not None
        repetition.take(self._now, self.reference.space.places(cutter.parts))
        if trial.marked or (following := repetition.next) is None:
            return [repetition.follower.progress()]
        # Smoothing without looking ahead delays all by half its span.
        (_, end, place), delay = repetition.ended, self._preprocessing.smoothing_window / 2
        trial.in_series |= repetition.follower.course.single_loop
        results = self._judged(trial, cutter.cut(trial.since, end - delay), place)
        trial.in_series = bool(results)
        trial.since, trial.repetition = following.start - delay, following
        cutter.history.forget(trial.since)
        return [*results, following.follower.progress()]

    def _on_motion(self, cutter: RestCutter) -> None:
        wanted = self.reference and self.settings.find_trials and not self._restless
        start = max(cutter.onset, cutter.seen - self._dwell - self.settings.rest)
        if self._trial is None and wanted:
            # A drift soon after a trial must not take that trial's last stroke for its own.
            self._trial = _Trial(since=max(start - LEAD_IN, self._judged_until))
        if self._trial and not self._trial.moving:
            self._trial.moving = True
            if reference := self.reference:
                place, goal = reference.space.places(cutter.mark()), None
                if reference.settings.goal not in ("", END):
                    # Without its goal the trial is still followed, and `compare` says what lacks.
                    with suppress(TrajsigError):
                        goal = reference.goal_in(cutter.cut(start - LEAD_IN))
                self._trial.repetition = Repetition(reference, start, place, goal)

    def _over(self, trial: _Trial, cutter: RestCutter, now: float) -> bool:
        if trial.duration or not trial.moving:
            return bool(trial.duration) and now - trial.since > trial.duration
        still = now - cutter.moved
        if still <= min(self.settings.rest, self.settings.longest_pause):
            return False
        if follower := self.follower:
            left = len(follower.variant) - 1 - follower.station
            if left <= 2:
                return True
            # A twitch near the start must not become the beginning of the next trial.
            if left <= NEAR_STATIONS or (follower.station <= NEAR_STATIONS and not trial.marked):
                return still > self.settings.rest + self._dwell
        return still > self.settings.longest_pause + self._dwell

    def _judged(self, trial: _Trial, recording: Trajectory, end: Floats) -> list[Result]:
        assert self.reference is not None and trial.repetition is not None
        size, lead = self.reference.variants[0].size, self.reference.space.lead
        try:
            comparison = compare(self.reference, recording)
        except TrajsigError:
            self.ignored += 1
            return []
        ends = np.array([trial.repetition.origin[lead], end[lead]])
        apart = math.inf if self._last is None else norms(ends[::-1] - self._last).max()
        way_back = apart < size / 4 and math.dist(*ends) > size / 2
        small = extent(comparison.alignment.placed) < LEAST_SIZE * comparison.alignment.course.size
        other = any(each.kind in ("backwards", "different_task") for each in comparison.advice)
        # A poor repetition among others still counts.
        if way_back or small or (other and not (trial.in_series and trial.repetition.arrived)):
            self.ignored += 1
            return []
        self._last = ends
        return [comparison]


def _longest_dwell(times: Floats, stations: float) -> float:
    """The longest that a demonstration stays within so many stations, but for easing in and out."""
    reach = min(math.ceil(stations), times.shape[1] - 6)
    inner = times[:, 1:-3]
    return float((inner[:, reach:] - inner[:, :-reach]).max())
