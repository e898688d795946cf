import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from trajsig_ros import msg, srv
from trajsig_ros.commanding.buttons import ButtonSettings
from trajsig_ros.commanding.wake import WakeSettings
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode
from trajsig_ros.nodes.commands import Commands
from trajsig_ros.nodes.conversions import header_message, sample_from, time_message
from trajsig_ros.nodes.teacher import Teacher
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import HOP, Gesture, Guess, RecognizerSettings, Rejection
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.teaching.learner import Learner
from trajsig_ros.recognition.teaching.recorder import TeachingSettings
from trajsig_ros.recognition.training import TrainingSettings
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.preprocessing import Preprocessing


@dataclass(frozen=True)
class RecognizerNodeSettings(Settings):
    model: str = setting("", "A model file; empty for none. Teaching never changes it.")
    examples: str = setting(
        "",
        "Folder of taught examples. If empty: ~/.ros/trajsig/NODE (or under ROS_HOME) when the "
        "node starts without a model, and no teaching when it starts with one.",
    )


class RecognizerNode(TrajsigNode):
    """Finds gestures in the stream of points, and learns new ones while it runs.

    - Subscribes to `points` (Sample).
    - Publishes `gestures` (Gesture), one message a gesture, and `guess` (Guess) during a motion.
    - Publishes `held` (Guess) ten times a second while a pose is held, and an empty label after.
    - Publishes `scores` (Scores) ten times a second, and `rejections` (Rejection).
    - With `wake`, publishes `armed` (std_msgs/Bool, latched); with `buttons`, `joy` (Joy).
    - Action `~/teach` (Teach) records examples and retrains. It listens on `~/attending` (Empty).
    - Services `~/list` (ListGestures), `~/forget` (ForgetGesture), `~/enable` (EnableGesture),
      `~/wrong` (std_srvs/Trigger), which teaches the last event's motion as `none`, and
      `~/reload` (std_srvs/Trigger), which reads `model` and `examples` again.

    The parameters from `method` on apply to taught gestures when there is no `model`. A model
    brings its own.
    """

    SETTINGS = (
        RecognizerNodeSettings,
        RecognizerSettings,
        WakeSettings,
        ButtonSettings,
        TeachingSettings,
        TrainingSettings,
        Preprocessing,
    )
    LIVE = ("model", "disabled", "sensitivity")

    def __init__(self, name: str = "recognizer", **options: Any) -> None:
        super().__init__(name, **options)
        self._learner = Learner(
            self._model(),
            self._example_folder(),
            self.settings(RecognizerSettings),
            self.settings(TeachingSettings),
            self.settings(TrainingSettings),
            self.settings(Preprocessing),
        )
        self._teacher, self._commands = Teacher(self, self._learner), Commands(self)
        self._frame, self._events, self._scored = "", 0, 0.0
        self._shown: dict[str, Guess | None] = {"guess": None, "held": None}
        self.every(TICK_SECONDS, self._learner.poll)

        self._gestures = self.advertise(msg.Gesture, "gestures")
        self._states = {topic: self.advertise(msg.Guess, topic) for topic in self._shown}
        self._scores = self.advertise(msg.Scores, "scores")
        self._rejections = self.advertise(msg.Rejection, "rejections")
        self.subscribe(msg.Sample, "points", self._on_sample)
        self.serve(srv.ListGestures, "~/list", self._list)
        self.serve(srv.ForgetGesture, "~/forget", self._forget)
        self.serve(srv.EnableGesture, "~/enable", self._enable)
        self.serve(Trigger, "~/wrong", self._wrong)
        self.serve(Trigger, "~/reload", self._reload)

    def reconfigure(self, changed: set[str]) -> None:
        if "model" in changed:
            self._learner.load(self._model())
        self._learner.configure(self.settings(RecognizerSettings))

    def advance(self, now: float) -> None:
        self._publish(self._learner.advance(now), now)

    def status(self) -> Mapping[str, object]:
        learner, repertoire = self._learner, self._learner.repertoire
        recognizer = repertoire.taught or repertoire.loaded
        if learner.failure:
            self.health.warn("model", learner.failure)
        elif not recognizer and not learner.training and not learner.lesson:
            self.health.warn("model", "no gestures yet: set `model`, or run `trajsig teach LABEL`")
        for kind, problem in repertoire.problems.items():
            self.health.warn(kind, problem)
        self._commands.check_labels(repertoire.labels)
        return {
            "labels": ", ".join(repertoire.labels),
            "events": self._events,
            "training": learner.training,
            "dropped": recognizer.order.dropped if recognizer else 0,
            "restarts": recognizer.order.restarts if recognizer else 0,
        }

    def destroy_node(self) -> None:
        self._commands.close()
        self._learner.close()
        self._teacher.close()
        super().destroy_node()

    def _on_sample(self, message: Any) -> None:
        sample = sample_from(message, self.stamp_of(message.header))
        self._frame = sample.frame
        events = self._learner.step(sample)
        if self._learner.repertoire.sees_person:
            self._commands.see_person()
        self._publish(events, sample.stamp)

    def _publish(self, events: list[Gesture], now: float) -> None:
        repertoire, held = self._learner.repertoire, self._learner.held
        for event in events:
            if not self._commands.admits(event, event.label in repertoire.poses):
                self._turn_down(self._commands.wake.rejection(event, repertoire.threshold))
                continue
            self._events += 1
            fields = self._fields(event)
            self._gestures.publish(msg.Gesture(confidence=float(event.confidence), **fields))
            self.get_logger().info(f"gesture {event.label} (confidence {event.confidence:.2f})")
        self._commands.advance(now, held.label if held else "")
        self._explain(now)

    def _turn_down(self, one: Rejection) -> None:
        fields = self._fields(one) | {"score": float(one.score), "threshold": float(one.threshold)}
        self._rejections.publish(msg.Rejection(reason=one.reason, text=str(one), **fields))

    def _explain(self, now: float) -> None:
        repertoire = self._learner.repertoire
        for one in repertoire.take_rejections():
            self._turn_down(one)
        for topic, state in (("guess", repertoire.guess), ("held", self._learner.held)):
            if state is not self._shown[topic]:
                self._shown[topic] = state
                message = msg.Guess(header=header_message(now, self._frame))
                if state:
                    message.label, message.confidence = state.label, float(state.confidence)
                self._states[topic].publish(message)
        if abs(now - self._scored) >= HOP and self._scores.get_subscription_count():
            self._scored, scores = now, repertoire.scores
            message = msg.Scores(header=header_message(now, self._frame), lost=repertoire.lost)
            message.labels, message.scores = list(scores), list(map(float, scores.values()))
            message.threshold = float(repertoire.threshold)
            self._scores.publish(message)

    def _fields(self, event: Gesture | Rejection) -> dict[str, Any]:
        return {
            "header": header_message(event.stamp, self._frame),
            "label": event.label,
            "start": time_message(event.start),
            "end": time_message(event.end),
        }

    def _model(self) -> GestureModel | None:
        path = self.settings(RecognizerNodeSettings).model
        return GestureModel.load(Path(path).expanduser()) if path else None

    def _example_folder(self) -> ExampleFolder | None:
        own = self.settings(RecognizerNodeSettings)
        if own.examples or own.model:
            return ExampleFolder(own.examples) if own.examples else None
        home = os.environ.get("ROS_HOME") or "~/.ros"
        return ExampleFolder(Path(home, "trajsig", self.get_namespace()[1:], self.get_name()))

    def _list(self, _: Any, response: Any) -> None:
        counts, disabled = self._learner.example_counts, self._learner.settings.disabled
        response.labels, response.examples = list(counts), list(counts.values())
        response.enabled = [label not in disabled for label in counts]
        response.held = [label in self._learner.repertoire.poses for label in counts]
        response.wake = self.settings(WakeSettings).wake
        response.training = self._learner.training

    def _forget(self, request: Any, response: Any) -> None:
        response.message = self._learner.forget(request.label, request.last_only)

    def _enable(self, request: Any, response: Any) -> None:
        response.message = self._learner.enable(request.label, request.enabled)
        disabled = list(self._learner.settings.disabled)
        self.set_parameters([Parameter("disabled", Parameter.Type.STRING_ARRAY, disabled)])

    def _wrong(self, _: Any, response: Any) -> None:
        response.message = self._learner.mark_wrong()

    def _reload(self, _: Any, response: Any) -> None:
        self._learner.load(self._model())
        response.message = "reloaded; retraining" if self._learner.training else "reloaded"
