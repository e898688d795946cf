"""The page's engines as clients of the recognizer and the quality node."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.action import ActionClient
from scipy.spatial.transform import Rotation
from std_msgs.msg import Bool, Empty
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from trajsig_ros import msg, srv
from trajsig_ros.action import Teach, Trial
from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.view.topics import Topics
from trajsig_ros.recognition.recognizer import Gesture, Rejection
from trajsig_ros.recognition.teaching.learner import MAX_COUNT
from trajsig_ros.recognition.teaching.recorder import Phase
from trajsig_ros.view.board import Known, Practice
from trajsig_ros.view.engine import lesson_cue
from trajsig_ros.view.figure import Sketch

# How often the recognizer's list is read, and the silence after which a node is gone (s).
LIST_SECONDS, GONE_SECONDS = 0.4, 3.0


class _Goals:
    """The page's goals to one action, one at a time. Their results become notices."""

    def __init__(self, topics: Topics, action_type: Any, name: str) -> None:
        self._topics, self._type, self._name = topics, action_type, name
        self._client = ActionClient(topics.client.node, action_type, name)
        self.goal: Any = None

    def send(self, **fields: Any) -> None:
        if self.goal:
            raise TrajsigError("the last one is still under way; end it first")
        if not self._client.server_is_ready():
            raise TrajsigError(f"nothing serves {self._name}; is its node running?")
        goal = self._type.Goal(**fields)
        self._handle = self._topics.client.result(self._client.send_goal_async(goal), self._name)
        self.goal, self._result = goal, self._handle.get_result_async()

    def poll(self) -> None:
        if self.goal and self._result.done():
            self.goal, result = None, self._result.result().result
            for warning in getattr(result, "warnings", ()):
                self._topics.board.notify(warning, good=False)
            self._topics.board.notify(result.message, result.success)
        elif self.goal and not self._client.server_is_ready():
            self.goal = None
            self._topics.board.notify(f"{self._name}: its node has stopped", good=False)

    def cancel(self) -> None:
        if self.goal and not self._result.done() and self._client.server_is_ready():
            self._topics.client.result(self._handle.cancel_goal_async(), self._name)

    def close(self) -> None:
        try:
            self.cancel()
        finally:
            self._client.destroy()


class NodeGestures:
    """It also shows the cues of a lesson that `trajsig teach` has begun."""

    def __init__(self, topics: Topics, node: str) -> None:
        self._topics, self._board, self._node = topics, topics.board, node
        self._lessons = _Goals(topics, Teach, f"{node}/teach")
        self.cancel, self.close = self._lessons.cancel, self._lessons.close
        self._attending = topics.client.node.create_publisher(Empty, f"{node}/attending", 1)
        self._list = topics.client.node.create_client(srv.ListGestures, f"{node}/list")
        self._listing: Any = None
        self._asked = self._answered = -math.inf
        self._teaching = False
        self._feedback: Any = None
        topics.subscribe(msg.Gesture, "gestures", self._on_gesture)
        topics.subscribe(msg.Rejection, "rejections", self._on_rejection)
        topics.subscribe(msg.Scores, "scores", self._on_scores, depth=1)
        topics.subscribe(msg.Guess, "held", self._setter("held", "label"))
        topics.subscribe(Bool, "armed", self._setter("armed", "data"), latched=True)
        action = f"{node}/teach/_action"
        topics.subscribe(Teach.Impl.FeedbackMessage, f"{action}/feedback", self._on_feedback)
        topics.subscribe(GoalStatusArray, f"{action}/status", self._on_status, latched=True)

    def take(self, item: object) -> None:
        """The node has its own subscription."""

    def poll(self) -> None:
        board, now = self._board, time.monotonic()
        self._lessons.poll()
        if goal := self._lessons.goal:
            self._attending.publish(Empty())
        if self._listing and self._listing.done():
            self._on_list(self._listing.result())
            self._listing, self._answered = None, now
        if now - self._asked > (GONE_SECONDS if self._listing else LIST_SECONDS):
            if self._listing:
                self._list.remove_pending_request(self._listing)
            ready = self._list.service_is_ready()
            self._listing = self._list.call_async(srv.ListGestures.Request()) if ready else None
            self._asked = now
        if now - self._answered > GONE_SECONDS:
            board.known, board.wake, board.held, self._feedback = None, "", "", None
        board.lesson = None
        if self._teaching and (told := self._feedback) and told.state <= max(Phase):
            asked = goal or Teach.Goal(count=0)
            board.lesson = lesson_cue(
                Phase(told.state), asked.held, told.text, asked.label, told.recorded, asked.count
            )

    def teach(self, label: str, count: int, held: bool) -> None:
        if not 1 <= count <= MAX_COUNT:
            raise TrajsigError(f"count must be between 1 and {MAX_COUNT}, not {count}")
        self._lessons.send(label=label, count=count, held=held, attended=True)

    def forget(self, label: str, last_only: bool) -> str:
        name = f"{self._node}/forget"
        return self._topics.call(srv.ForgetGesture, name, label=label, last_only=last_only)

    def enable(self, label: str, on: bool) -> str:
        return self._topics.call(srv.EnableGesture, f"{self._node}/enable", label=label, enabled=on)

    def mark_wrong(self) -> str:
        return self._topics.call(Trigger, f"{self._node}/wrong")

    def _setter(self, attribute: str, field: str) -> Callable[[Any], None]:
        return lambda message: setattr(self._board, attribute, getattr(message, field))

    def _on_list(self, answer: Any) -> None:
        rows = zip(answer.labels, answer.examples, answer.enabled, answer.held, strict=False)
        self._board.known = [Known(*row) for row in rows]
        self._board.training, self._board.wake = answer.training, answer.wake

    def _on_gesture(self, message: Any) -> None:
        if not math.isfinite(message.confidence):
            raise TrajsigError(f"{message.label} has the confidence {message.confidence}")
        self._board.note_event(Gesture(message.label, message.confidence, *_span(message)))

    def _on_rejection(self, message: Any) -> None:
        fields = message.label, message.score, message.threshold, message.reason
        self._board.note_rejection(Rejection(*fields, *_span(message)))

    def _on_scores(self, message: Any) -> None:
        self._board.scores = dict(zip(message.labels, message.scores, strict=True))
        self._board.threshold = message.threshold

    def _on_feedback(self, message: Any) -> None:
        self._feedback = message.feedback

    def _on_status(self, message: Any) -> None:
        states = {each.status for each in message.status_list}
        self._teaching = bool(states & {GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING})
        self._feedback = self._feedback if self._teaching else None


class NodeTrials:
    """The band comes from the markers for RViz, since the node's file may be on another machine."""

    def __init__(self, topics: Topics, node: str) -> None:
        self._topics, self._board, self._node = topics, topics.board, node
        self._trials = _Goals(topics, Trial, f"{node}/trial")
        self.cancel, self.close = self._trials.cancel, self._trials.close
        self._practice, self._heard = Practice(), -math.inf
        topics.subscribe(DiagnosticArray, "/diagnostics", self._on_health)
        topics.subscribe(msg.Progress, "progress", self._on_progress, depth=1)
        topics.subscribe(msg.Feedback, "feedback", self._on_feedback)
        topics.subscribe(MarkerArray, "feedback_markers", self._on_markers, latched=True)

    def take(self, item: object) -> None:
        """The node has its own subscription."""

    def poll(self) -> None:
        self._trials.poll()
        goal, there = self._trials.goal, time.monotonic() - self._heard < GONE_SECONDS
        self._practice.marked = ("trial", "demonstration")[goal.demonstration] if goal else ""
        self._board.practice = self._practice if there else None

    def begin(self, demonstration: bool) -> None:
        self._trials.send(demonstration=demonstration)

    def end(self) -> None:
        self._topics.call(Trigger, f"{self._node}/end_trial")

    def forget_last(self) -> str:
        return self._topics.call(Trigger, f"{self._node}/forget_last")

    def _on_health(self, message: Any) -> None:
        name = self._topics.client.node.resolve_topic_name(self._node)
        for status in (status for status in message.status if status.name == name):
            values = {entry.key: entry.value for entry in status.values}
            self._practice.demonstrations = int(values["demonstrations"])
            self._heard = time.monotonic()

    def _on_progress(self, message: Any) -> None:
        self._board.note_progress(message.progress)

    def _on_feedback(self, message: Any) -> None:
        self._board.practice = self._practice
        self._board.note_verdict(message.score, [advice.text for advice in message.advice])

    def _on_markers(self, message: Any) -> None:
        def named(name: str) -> list[Any]:
            return [marker for marker in message.markers if marker.ns == name]

        def lines(name: str) -> Floats:
            return _rows([p for marker in named(name) for p in marker.points]).reshape(-1, 2, 3)

        spheres = named("band")
        axes = _rows([sphere.scale for sphere in spheres])[:, None] / 2 * np.eye(3)
        if spheres:
            turns = _rows([sphere.pose.orientation for sphere in spheres], "xyzw")
            axes = Rotation.from_quat(turns).as_matrix() @ axes
        colours = _rows([c for marker in named("trial") for c in marker.colors[::2]], "rgb")
        centres = _rows([sphere.pose.position for sphere in spheres])
        self._practice.band = Sketch(lines("reference"), centres, axes, lines("trial"), colours)


def _rows(messages: list[Any], fields: str = "xyz") -> Floats:
    rows = [[getattr(message, field) for field in fields] for message in messages]
    return np.array(rows, float).reshape(-1, len(fields))


def _span(message: Any) -> tuple[float, float, float]:
    return seconds(message.start), seconds(message.end), seconds(message.header.stamp)
