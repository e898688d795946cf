"""The live stage with its reference file: marked trials, new demonstrations, and what to draw."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.curation import convergence, rank_demonstrations
from trajsig_ros.feedback.live.follower import Progress
from trajsig_ros.feedback.live.quality import Marked, Quality, QualitySettings, Result
from trajsig_ros.feedback.reference import Reference, ReferenceSettings, build_reference
from trajsig_ros.feedback.scene import Scene
from trajsig_ros.io.atomic import sole_writer
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Sample, Trajectory

TRAIL_PLACES = 300


@dataclass(frozen=True, eq=False)
class Outcome:
    """How a marked trial ended. `comparison` is against the reference as it was before."""

    success: bool
    message: str
    comparison: Comparison | None = None


Event = Progress | Comparison | Outcome


class Session:
    """Demonstrations are saved to `file`, and the first one creates it with `reference_settings`
    and `preprocessing`. A `reference` that is given is used in place of the file's."""

    def __init__(
        self,
        file: Path | None,
        reference: Reference | None = None,
        settings: QualitySettings = QualitySettings(),
        reference_settings: ReferenceSettings = ReferenceSettings(),
        preprocessing: Preprocessing = Preprocessing(),
    ) -> None:
        self.file, self.marked, self.trials = file, False, 0
        self._new, self._demonstration = (reference_settings, preprocessing), False
        self._trail: deque[Progress] = deque(maxlen=TRAIL_PLACES)
        self._shown: Progress | Comparison | None = None
        self.stage = Quality(None, settings, preprocessing)
        self._use(reference or self._stored())

    @property
    def reference(self) -> Reference | None:
        return self.stage.reference

    @property
    def no_reference(self) -> str:
        cause = f"{self.file} does not exist" if self.file else "`reference` is not set"
        return f"no reference, as {cause}; name a file, or record a demonstration"

    def required(self) -> Reference:
        if self.reference is None:
            raise TrajsigError(self.no_reference)
        return self.reference

    def step(self, sample: Sample) -> list[Event]:
        return self._events(self.stage.step(sample))

    def advance(self, now: float) -> list[Event]:
        return self._events(self.stage.advance(now))

    def finish(self) -> list[Event]:
        return self._events(self.stage.finish())

    def begin(self, demonstration: bool = False, duration: float = 0.0) -> None:
        """Mark a trial, as `Quality.begin` does. It gives one Outcome."""
        if self.marked:
            raise TrajsigError("another trial is under way")
        if not (self.file if demonstration else self.reference):
            raise TrajsigError(self.no_reference)
        self.stage.begin(duration)
        self.marked, self._demonstration = True, demonstration

    def end(self) -> list[Event]:
        if not (self.marked or self.stage.follower):
            raise TrajsigError("no trial is under way")
        return self._events(self.stage.end())

    def cancel(self) -> None:
        self.marked = False
        self.stage.end()

    def forget_last(self) -> str:
        """The last demonstration that this session knows, whatever was added to the file since."""
        self._check_idle()
        last = self.required().demonstrations[-1]
        return self._save(lambda stored: (stored or self.required()).without(last))

    def reload(self) -> str:
        self._check_idle()
        if self.file is None:
            raise TrajsigError(self.no_reference)
        self._use(Reference.load(self.file))
        return f"{len(self.required().names)} demonstration(s)"

    def scene(self) -> Scene | None:
        """The trial under way, else the last one or the reference alone; in the input's frame."""
        reference, cutter, follower = self.reference, self.stage.cutter, self.stage.follower
        if reference is None:
            return None
        if follower and isinstance(self._shown, Progress):
            scene = Scene.live(follower, [*self._trail, self._shown])
        elif isinstance(self._shown, Comparison):
            scene = Scene.of(self._shown.variant, self._shown)
        else:
            scene = Scene.of(reference.variants[0])
        if cutter and cutter.history:
            latest = cutter.history.trajectory().take(slice(-1, None))
            return scene.moved(reference.origin_in([latest]))
        return scene.moved(reference.origin_position)

    def _events(self, results: list[Result]) -> list[Event]:
        events: list[Event] = []
        for result in results:
            events += self._concluded(result) if isinstance(result, Marked) else [result]
        for event in events:
            if isinstance(event, Progress):
                self._extend_trail(event)
            elif isinstance(event, Comparison):
                self._shown, self.trials = event, self.trials + 1
        if not self.stage.follower:
            self._trail.clear()
        return events

    def _extend_trail(self, progress: Progress) -> None:
        if not isinstance(self._shown, Progress):
            self._trail.clear()
        self._shown, step = progress, self.required().variants[0].course.step
        last = self._trail[-1].positions if self._trail else np.inf
        if np.abs(progress.positions - last).max(initial=0.0) > step:
            self._trail.append(progress)

    def _concluded(self, marked: Marked) -> list[Event]:
        self.marked, comparison, message = False, None, ""
        try:
            with error_context("the trial"):
                if marked.failure:
                    raise TrajsigError(marked.failure)
                if self.reference:
                    comparison = compare(self.reference, marked.trajectory)
                    message = f"score {comparison.score:.2f}"
            if self._demonstration:
                message = self._save(lambda stored: self._extended(stored, marked.trajectory))
            outcome = Outcome(True, message, comparison)
        except TrajsigError as error:
            outcome = Outcome(False, str(error), comparison)
        return [comparison, outcome] if comparison else [outcome]

    def _extended(self, stored: Reference | None, demonstration: Trajectory) -> Reference:
        known = stored or self.reference
        return (
            known.extended(demonstration) if known else build_reference([demonstration], *self._new)
        )

    def _save(self, change: Callable[[Reference | None], Reference]) -> str:
        """The file is read again first, as another program may have added to it."""
        if self.file is None:
            raise TrajsigError("the reference has no file to be saved to")
        with sole_writer(self.file):
            reference = change(self._stored())
            reference.save(self.file)
        self._use(reference)
        outliers = [each.name for each in rank_demonstrations(reference) if each.outlier]
        count, trend = len(reference.names), convergence(reference).text
        text = f"{self.file} has {count} demonstration(s); {trend}"
        return f"{text}; outliers: {', '.join(outliers)}" if outliers else text

    def _stored(self) -> Reference | None:
        return Reference.load(self.file) if self.file and self.file.exists() else None

    def _use(self, reference: Reference | None) -> None:
        if reference:
            # This loads the compiled code, which the first trial should not wait for.
            compare(reference, reference.trajectories()[reference.variants[0].members[0]])
        self.stage, self._shown = Quality(reference, self.stage.settings, self._new[1]), None

    def _check_idle(self) -> None:
        if self.marked:
            raise TrajsigError("a trial is under way; end or cancel it first")
