"""The recognizer's `teach` action: one lesson at a time, driven by the samples."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from trajsig_ros.action import Teach
from trajsig_ros.errors import TrajsigError
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode, end_goal
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.teaching.recorder import ExampleRecorder, TeachingSettings
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL
from trajsig_ros.trajectory.types import Sample, Trajectory

MAX_COUNT = 100
PROMPTS = {
    Teach.Feedback.WAIT: "move to where the gesture starts, and hold still",
    Teach.Feedback.GO: "go: make the gesture, then hold still",
    Teach.Feedback.RECORDING: "recording",
    Teach.Feedback.TRAINING: "training",
}


@dataclass
class _Lesson:
    goal: Any
    folder: ExampleFolder
    recorder: ExampleRecorder
    done: Future
    files: list[str] = field(default_factory=list)
    progress_at: float = field(default_factory=time.monotonic)
    heard: bool = False
    shown: tuple[int, int] | None = None

    @property
    def recorded(self) -> bool:
        return bool(len(self.files) == self.goal.request.count)


class Teacher:
    def __init__(
        self,
        node: TrajsigNode,
        folder: ExampleFolder | None,
        preprocessing: Callable[[], Preprocessing],
        retrain: Callable[[], None],
    ) -> None:
        self._node, self._folder = node, folder
        self._preprocessing, self._retrain = preprocessing, retrain
        self._lesson: _Lesson | None = None
        self._last_example = (0.0, 0.0)
        self._timer = node.every(TICK_SECONDS, self._supervise)
        self._timer.cancel()
        # A refused goal cannot say why, so all are accepted and the bad ones aborted.
        self._server = ActionServer(
            node, Teach, "~/teach", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    @property
    def busy(self) -> bool:
        return self._lesson is not None

    def claims(self, start: float, end: float) -> bool:
        """Whether a motion is part of a lesson. A robot should not act on it."""
        first, last = self._last_example
        return bool(self._lesson and not self._lesson.recorded) or (start < last and first < end)

    def step(self, sample: Sample) -> None:
        if self._lesson:
            self._lesson.heard = True
            self._record(self._lesson, lambda recorder: recorder.step(sample))

    def advance(self, now: float) -> None:
        if self._lesson:
            self._record(self._lesson, lambda recorder: recorder.advance(now))

    def trained(self, warnings: Sequence[str] = (), failure: str = "") -> None:
        """Training has ended; a lesson that waits for it is over."""
        if (lesson := self._lesson) and lesson.recorded:
            learnt = f"learnt {lesson.goal.request.label} from {len(lesson.files)} new example(s)"
            self._end(lesson, not failure, failure or learnt, warnings)

    def close(self) -> None:
        self._server.destroy()

    async def _execute(self, goal: Any) -> Any:
        try:
            lesson = self._begin(goal)
        except (TrajsigError, OSError) as error:
            goal.abort()
            return Teach.Result(message=str(error))
        return end_goal(goal, await lesson.done)

    def _begin(self, goal: Any) -> _Lesson:
        if self._folder is None:
            raise TrajsigError("teaching is off: start the recognizer with a folder in `examples`")
        if self._lesson:
            raise TrajsigError(f"already being taught {self._lesson.goal.request.label!r}")
        if not 1 <= goal.request.count <= MAX_COUNT:
            raise TrajsigError(f"count must be between 1 and {MAX_COUNT}, not {goal.request.count}")
        self._folder.folder_of(goal.request.label)
        recorder = ExampleRecorder(
            self._node.settings(TeachingSettings),
            self._preprocessing(),
            background=goal.request.label == BACKGROUND_LABEL,
        )
        self._lesson = _Lesson(goal, self._folder, recorder, Future(executor=self._node.executor))
        self._timer.reset()
        return self._lesson

    def _record(self, lesson: _Lesson, take: Callable[[ExampleRecorder], list[Trajectory]]) -> None:
        if lesson.recorded or lesson.goal.is_cancel_requested:
            return
        try:
            for example in take(lesson.recorder)[:1]:
                lesson.files.append(str(lesson.folder.save(lesson.goal.request.label, example)))
                lesson.progress_at = time.monotonic()
                self._last_example = float(example.times[0]), float(example.times[-1])
            self._show(lesson)
            if lesson.recorded:
                self._retrain()
        except (TrajsigError, OSError) as error:
            self._give_up(lesson, str(error))

    def _show(self, lesson: _Lesson) -> None:
        state = Teach.Feedback.TRAINING if lesson.recorded else int(lesson.recorder.phase)
        if lesson.shown != (state, len(lesson.files)):
            lesson.shown = state, len(lesson.files)
            feedback = Teach.Feedback(state=state, recorded=len(lesson.files), text=PROMPTS[state])
            lesson.goal.publish_feedback(feedback)

    def _supervise(self) -> None:
        if not (lesson := self._lesson):
            return
        self._show(lesson)
        timeout = self._node.settings(TeachingSettings).teach_timeout
        if lesson.goal.is_cancel_requested:
            self._give_up(lesson, "cancelled")
        elif not lesson.recorded and time.monotonic() - lesson.progress_at > timeout:
            cause = "no points arrive"
            if lesson.heard:
                cause = "it needs tracked points that hold still, move, and hold still again"
            self._give_up(lesson, f"no example in {timeout:g} s: {cause}")

    def _give_up(self, lesson: _Lesson, why: str) -> None:
        """What has been saved is learnt all the same."""
        self._end(lesson, False, f"{why}; {len(lesson.files)} example(s) kept")
        if lesson.files and not lesson.recorded:
            self._retrain()

    def _end(self, lesson: _Lesson, success: bool, text: str, warnings: Sequence[str] = ()) -> None:
        self._lesson = None
        self._timer.cancel()
        lesson.done.set_result(
            Teach.Result(success=success, message=text, files=lesson.files, warnings=warnings)
        )
