"""The recognizer's `teach` action, around a learner's lessons."""

from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_msgs.msg import Empty

from trajsig_ros.action import Teach
from trajsig_ros.errors import TrajsigError
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode, end_goal
from trajsig_ros.recognition.teaching.learner import Learner, Lesson

# A client that attends is gone after this many ticks of silence. Ticks stop while the node stalls.
ABSENT_TICKS = 25


@dataclass
class _Goal:
    handle: Any
    lesson: Lesson
    done: Future
    shown: tuple[int, int] | None = None
    silent_ticks: int = 0


class Teacher:
    def __init__(self, node: TrajsigNode, learner: Learner) -> None:
        self._node, self._learner = node, learner
        self._goal: _Goal | None = None
        self._timer = node.every(TICK_SECONDS, self._supervise)
        self._timer.cancel()
        node.subscribe(Empty, "~/attending", self._attend, depth=1, expected=False)
        # A refused goal cannot say why, so all are accepted and the bad ones aborted.
        self._server = ActionServer(
            node, Teach, "~/teach", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    def close(self) -> None:
        self._server.destroy()

    async def _execute(self, handle: Any) -> Any:
        self._supervise()
        asked = handle.request
        try:
            lesson = self._learner.teach(asked.label, asked.count, asked.held, asked.attended)
        except (TrajsigError, OSError) as error:
            handle.abort()
            return Teach.Result(message=str(error))
        self._goal = _Goal(handle, lesson, Future(executor=self._node.executor))
        self._timer.reset()
        return end_goal(handle, await self._goal.done)

    def _attend(self, _: Empty) -> None:
        if self._goal:
            self._goal.silent_ticks = 0
            self._learner.attend()

    def _supervise(self) -> None:
        if not (goal := self._goal):
            return
        lesson, goal.silent_ticks = goal.lesson, goal.silent_ticks + 1
        if goal.handle.is_cancel_requested:
            self._learner.attend()
            self._learner.cancel()
        elif lesson.attended and goal.silent_ticks > ABSENT_TICKS:
            self._learner.cancel("its client is gone")
        if goal.shown != (shown := (int(lesson.phase), len(lesson.files))):
            goal.shown = shown
            feedback = Teach.Feedback(state=shown[0], recorded=shown[1], text=lesson.prompt)
            goal.handle.publish_feedback(feedback)
        if lesson.done:
            self._goal = None
            self._timer.cancel()
            result = Teach.Result(success=lesson.success, message=lesson.message)
            result.files, result.warnings = lesson.files, list(lesson.warnings)
            goal.done.set_result(result)
