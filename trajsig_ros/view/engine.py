"""What recognises and judges for the page, when no node does."""

import math
import time
from typing import Protocol

from trajsig_ros.commanding.wake import Wake
from trajsig_ros.feedback.comparison import Comparison
from trajsig_ros.feedback.live.follower import Progress
from trajsig_ros.feedback.live.session import Event, Session
from trajsig_ros.recognition.recognizer import Gesture
from trajsig_ros.recognition.teaching.learner import Learner, Lesson
from trajsig_ros.recognition.teaching.recorder import Phase
from trajsig_ros.trajectory.types import Sample
from trajsig_ros.view.board import Board, Cue, Known, Practice
from trajsig_ros.view.feeds import Silence
from trajsig_ros.view.figure import Sketch


class Gestures(Protocol):
    """A recognizer, in this process or in a node. What a command returns is shown as a notice."""

    def take(self, item: Sample | Silence, /) -> None: ...

    def poll(self) -> None:
        """Bring the board up to date; called about ten times a second."""

    def teach(self, label: str, count: int, held: bool) -> None: ...

    def cancel(self) -> None:
        """End the lesson that `teach` began, if it is still going on."""

    def forget(self, label: str, last_only: bool) -> str: ...

    def enable(self, label: str, on: bool) -> str: ...

    def mark_wrong(self) -> str: ...


class Trials(Protocol):
    """A reference, in this process or in a node."""

    def take(self, item: Sample | Silence, /) -> None: ...

    def poll(self) -> None: ...

    def begin(self, demonstration: bool) -> None: ...

    def end(self) -> None: ...

    def cancel(self) -> None: ...

    def forget_last(self) -> str: ...


def lesson_cue(phase: Phase, held: bool, prompt: str, label: str, done: int, count: int) -> Cue:
    place = f"{label}, {done + 1} of {count}: " if done < count else ""
    if phase == Phase.TRAINING:
        prompt = "after installing, the first time takes up to a minute"
    return Cue.of_phase(phase, held, place + prompt.removeprefix("go: "))


class LocalGestures:
    def __init__(self, board: Board, learner: Learner, wake: Wake) -> None:
        self._board, self._learner, self._wake = board, learner, wake
        self._lesson: Lesson | None = None
        self._counted: object = None
        self._counts: dict[str, int] = {}
        self.forget, self.enable = learner.forget, learner.enable
        self.mark_wrong = learner.mark_wrong
        board.wake = wake.settings.wake
        self.poll()

    def take(self, item: Sample | Silence) -> None:
        learner, board = self._learner, self._board
        now = item.stamp if isinstance(item, Sample) else item.now
        events: list[Gesture]
        if isinstance(item, Sample):
            events = learner.step(item)
        else:
            events = learner.advance(now) if math.isfinite(now) else learner.finish()
        for rejection in learner.repertoire.take_rejections():
            board.note_rejection(rejection)
        for event in events:
            if self._wake.admits(event):
                board.note_event(event)
            else:
                board.note_rejection(self._wake.rejection(event, learner.repertoire.threshold))
        board.armed = bool(self._wake.advance(now))

    def poll(self) -> None:
        learner, board, repertoire = self._learner, self._board, self._learner.repertoire
        learner.poll()
        board.scores, board.threshold = repertoire.scores, repertoire.threshold
        board.training, board.held = learner.training, learner.held.label if learner.held else ""
        problems = [learner.failure, self._wake.settings.problem(repertoire.labels)]
        board.problems = list(filter(None, [*problems, *repertoire.problems.values()]))
        # Counting the examples reads their folder: do it once a second, and on any change.
        if self._counted != (counted := (int(time.monotonic()), repertoire.taught, board.training)):
            self._counted, self._counts = counted, learner.example_counts
        disabled, poses = learner.settings.disabled, repertoire.poses
        board.known = [
            Known(label, count, label not in disabled, label in poses)
            for label, count in self._counts.items()
        ]
        if (lesson := self._lesson) and lesson.done:
            board.notify(lesson.message, lesson.success)
            self._lesson = board.lesson = None
        elif lesson:
            board.lesson = lesson_cue(
                *(lesson.phase, lesson.held, lesson.prompt),
                *(lesson.label, len(lesson.files), lesson.count),
            )

    def teach(self, label: str, count: int, held: bool) -> None:
        self._lesson = self._learner.teach(label, count, held)

    def cancel(self) -> None:
        if self._lesson and self._lesson.phase != Phase.TRAINING:
            self._learner.cancel()


class LocalTrials:
    def __init__(self, board: Board, session: Session) -> None:
        self._board, self._session = board, session
        self._practice = board.practice = Practice()
        self._changed, self._asked = True, ""
        self.poll()

    def take(self, item: Sample | Silence) -> None:
        session = self._session
        if isinstance(item, Sample):
            self._handle(session.step(item))
        else:
            self._handle(session.advance(item.now) if math.isfinite(item.now) else session.finish())

    def poll(self) -> None:
        session, practice = self._session, self._practice
        practice.marked = self._asked if session.marked else ""
        practice.demonstrations = len(session.reference.names) if session.reference else 0
        if self._changed and (self._board.watched or not practice.band):
            scene, self._changed = session.scene(), False
            practice.band = Sketch.of(scene) if scene else None

    def begin(self, demonstration: bool) -> None:
        self._session.begin(demonstration)
        self._asked = "demonstration" if demonstration else "trial"

    def end(self) -> None:
        self._handle(self._session.end())

    def cancel(self) -> None:
        if self._session.marked:
            self._session.cancel()

    def forget_last(self) -> str:
        self._changed = True
        return self._session.forget_last()

    def _handle(self, events: list[Event]) -> None:
        for event in events:
            self._changed = True
            if isinstance(event, Progress):
                self._board.note_progress(event.progress)
            elif isinstance(event, Comparison):
                self._board.note_verdict(event.score, [each.text for each in event.advice])
            else:
                self._board.notify(event.message, event.success)
