import os
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from trajsig_ros import msg, srv
from trajsig_ros.errors import TrajsigError
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode
from trajsig_ros.nodes.conversions import header_message, sample_from, time_message
from trajsig_ros.nodes.teacher import Teacher
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Gesture, Guess, Recognizer, RecognizerSettings
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.teaching.recorder import TeachingSettings
from trajsig_ros.recognition.teaching.repertoire import Repertoire
from trajsig_ros.recognition.teaching.retraining import Retraining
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
    - Action `~/teach` (Teach) records examples and retrains.
    - Services `~/list` (ListGestures), `~/forget` (ForgetGesture), `~/enable` (EnableGesture), and
      `~/reload` (std_srvs/Trigger), which reads `model` and `examples` again.

    The parameters from `method` on apply to taught gestures when there is no `model`. A model
    brings its own.
    """

    SETTINGS = (
        RecognizerNodeSettings,
        RecognizerSettings,
        TeachingSettings,
        TrainingSettings,
        Preprocessing,
    )
    LIVE = ("model", "disabled", "sensitivity")

    def __init__(self, name: str = "recognizer", **options: Any) -> None:
        super().__init__(name, **options)
        self._repertoire = Repertoire(self.settings(RecognizerSettings))
        self._frame = ""
        self._guess: Guess | None = None
        self._events = 0
        self._failure = ""
        self._worker = ThreadPoolExecutor(1)
        self._training: tuple[Retraining, Future[Recognizer]] | None = None
        self.every(2 * TICK_SECONDS, self._use_trained)
        self._examples = self._example_folder()
        self._teacher = Teacher(self, self._examples, self._preprocessing, self._retrain)
        self.reconfigure(set(self.LIVE))
        self._retrain()

        self._gestures = self.advertise(msg.Gesture, "gestures")
        self._guesses = self.advertise(msg.Guess, "guess")
        self.subscribe(msg.Sample, "points", self._on_sample)
        self.serve(srv.ListGestures, "~/list", self._list)
        self.serve(srv.ForgetGesture, "~/forget", self._forget)
        self.serve(srv.EnableGesture, "~/enable", self._enable)
        self.serve(Trigger, "~/reload", self._reload)

    def reconfigure(self, changed: set[str]) -> None:
        own = self.settings(RecognizerNodeSettings)
        if "model" in changed:
            loaded = None
            if own.model:
                loaded = self._warmed(GestureModel.load(Path(own.model).expanduser()))
            self._repertoire.use(loaded, self._repertoire.taught)
        self._repertoire.configure(self.settings(RecognizerSettings))

    def advance(self, now: float) -> None:
        self._publish(self._repertoire.advance(now), now)
        self._teacher.advance(now)

    def status(self) -> Mapping[str, object]:
        recognizer = self._repertoire.taught or self._repertoire.loaded
        if self._failure:
            self.health.warn("model", self._failure)
        elif not recognizer and not self._training and not self._teacher.busy:
            self.health.warn("model", "no gestures yet: set `model`, or run `trajsig teach LABEL`")
        if lost := ", ".join(self._repertoire.lost):
            self.health.warn("lost", f"not tracked, and taken to be at rest: {lost}")
        return {
            "labels": ", ".join(self._repertoire.labels),
            "events": self._events,
            "training": bool(self._training),
            "dropped": recognizer.order.dropped if recognizer else 0,
            "restarts": recognizer.order.restarts if recognizer else 0,
        }

    def destroy_node(self) -> None:
        self._stop_training()
        self._worker.shutdown()
        self._teacher.close()
        super().destroy_node()

    def _on_sample(self, message: Any) -> None:
        sample = sample_from(message, self.stamp_of(message.header))
        self._frame = sample.frame
        try:
            self._publish(self._repertoire.step(sample), sample.stamp)
        finally:
            self._teacher.step(sample)

    def _publish(self, events: list[Gesture], now: float) -> None:
        for event in events:
            if self._teacher.claims(event.start, event.end):
                continue
            self._events += 1
            self._gestures.publish(
                msg.Gesture(
                    header=header_message(event.stamp, self._frame),
                    label=event.label,
                    confidence=float(event.confidence),
                    start=time_message(event.start),
                    end=time_message(event.end),
                )
            )
            self.get_logger().info(f"gesture {event.label} (confidence {event.confidence:.2f})")
        if (guess := self._repertoire.guess) is not self._guess:
            self._guess = guess
            message = msg.Guess(header=header_message(now, self._frame))
            if guess:
                message.label, message.confidence = guess.label, float(guess.confidence)
            self._guesses.publish(message)

    def _example_folder(self) -> ExampleFolder | None:
        own = self.settings(RecognizerNodeSettings)
        if own.examples or own.model:
            return ExampleFolder(own.examples) if own.examples else None
        home = os.environ.get("ROS_HOME") or "~/.ros"
        return ExampleFolder(Path(home, "trajsig", self.get_namespace()[1:], self.get_name()))

    def _preprocessing(self) -> Preprocessing:
        loaded = self._repertoire.loaded
        return loaded.model.preprocessing if loaded else self.settings(Preprocessing)

    def _warmed(self, model: GestureModel) -> Recognizer:
        recognizer = Recognizer(model, self.settings(RecognizerSettings))
        recognizer.warm_up()
        return recognizer

    def _retrain(self) -> None:
        """Start training on the examples as they are now. The old model serves until it ends."""
        self._stop_training()
        self._failure = ""
        loaded = self._repertoire.loaded
        if not self._examples or not self._examples.has_gestures:
            self._repertoire.use(loaded, None)
            self._teacher.trained()
            return
        settings = loaded.model.settings if loaded else self.settings(TrainingSettings)
        run = Retraining(self._examples.path, settings, self._preprocessing())
        result = self._worker.submit(lambda: self._warmed(run.model()))
        self._training = run, result

    def _stop_training(self) -> None:
        if self._training:
            self._training[0].cancel()
            self._training = None

    def _use_trained(self) -> None:
        if not self._training or not self._training[1].done():
            return
        result, self._training = self._training[1], None
        if error := result.exception():
            self._failure = str(error)
            self._teacher.trained(failure=self._failure)
            return
        model = result.result().model
        self._repertoire.use(self._repertoire.loaded, result.result())
        self.get_logger().info(f"taught gestures: {', '.join(model.labels)}")
        for warning in model.warnings:
            self.get_logger().warning(warning)
        self._teacher.trained(model.warnings)

    def _list(self, _: Any, response: Any) -> None:
        files = self._examples.files() if self._examples else {}
        disabled = self.settings(RecognizerSettings).disabled
        response.labels = sorted({*self._repertoire.labels, *files})
        response.examples = [len(files.get(label, ())) for label in response.labels]
        response.enabled = [label not in disabled for label in response.labels]
        response.training = bool(self._training)

    def _forget(self, request: Any, response: Any) -> None:
        label, loaded = request.label, self._repertoire.loaded
        taught = self._examples.files() if self._examples else {}
        if label not in taught and loaded and label in loaded.model.labels:
            raise TrajsigError(f"{label!r} belongs to the model file; disable it instead")
        if not self._examples:
            raise TrajsigError(f"there are no taught examples of {label!r}")
        count = self._examples.forget(label, request.last_only)
        if count == len(taught[label]):
            self._repertoire.withdraw(label)
        self._retrain()
        response.message = f"forgot {count} example(s) of {label}"

    def _enable(self, request: Any, response: Any) -> None:
        disabled = set(self.settings(RecognizerSettings).disabled)
        known = {*self._repertoire.labels, *disabled}
        if request.label and request.label not in known:
            raise TrajsigError(f"no gesture {request.label!r}; known: {', '.join(sorted(known))}")
        chosen = {request.label} if request.label else known
        disabled = disabled - chosen if request.enabled else disabled | chosen
        self.set_parameters([Parameter("disabled", Parameter.Type.STRING_ARRAY, sorted(disabled))])
        response.message = f"disabled: {', '.join(sorted(disabled)) or 'none'}"

    def _reload(self, _: Any, response: Any) -> None:
        self.reconfigure({"model"})
        self._retrain()
        response.message = "reloaded; retraining" if self._training else "reloaded"
