"""A recognizer that can be taught while it runs. The node and the live page both wrap it."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.model import GestureModel, TrainingSettings
from trajsig_ros.recognition.recognizer import Gesture, Guess, Recognizer, RecognizerSettings
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.teaching.recorder import (
    MARGIN_SECONDS,
    ExampleRecorder,
    Phase,
    TeachingSettings,
)
from trajsig_ros.recognition.teaching.repertoire import Repertoire
from trajsig_ros.recognition.teaching.retraining import Retraining
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample, Trajectory

logger = logging.getLogger(__name__)

MAX_COUNT = 100
# For each phase: of a motion, and of a pose.
PROMPTS = {
    Phase.WAIT: ("move to where the gesture starts, and hold still", "relax, and hold still"),
    Phase.GO: ("go: make the gesture, then hold still", "go: take the pose, and hold it"),
    Phase.RECORDING: ("recording", "recording: hold the pose still"),
    Phase.TRAINING: ("training", "training"),
}


@dataclass
class Lesson:
    """`files` are the examples saved so far. The last three fields are set when it is `done`."""

    label: str
    count: int
    held: bool
    attended: bool
    recorder: ExampleRecorder
    files: list[str] = field(default_factory=list)
    unsaved: list[Trajectory] = field(default_factory=list)
    progress_at: float = field(default_factory=time.monotonic)
    heard: bool = False
    done: bool = False
    success: bool = False
    message: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def phase(self) -> Phase:
        return Phase.TRAINING if len(self.files) == self.count else self.recorder.phase

    @property
    def prompt(self) -> str:
        return PROMPTS[self.phase][self.held]


class Learner:
    """A stage, whose owner also calls `poll` about ten times a second, and `close` at the end.

    `training` and `preprocessing` apply unless a `model` brings its own. Without a folder of
    `examples` it cannot be taught.
    """

    def __init__(
        self,
        model: GestureModel | None,
        examples: ExampleFolder | None,
        settings: RecognizerSettings | None = None,
        teaching: TeachingSettings | None = None,
        training: TrainingSettings | None = None,
        preprocessing: Preprocessing | None = None,
    ) -> None:
        self.settings = settings or RecognizerSettings()
        self.repertoire, self.failure = Repertoire(self.settings), ""
        self.lesson: Lesson | None = None
        self._examples, self._teaching = examples, teaching or TeachingSettings()
        self._defaults = training or TrainingSettings(), preprocessing or Preprocessing()
        self._worker = ThreadPoolExecutor(1)
        self._spare: Retraining | None = None
        self._run: tuple[Retraining, Future[Recognizer]] | None = None
        self._last_example = (0.0, 0.0)
        self._last_event: tuple[str, Trajectory] | None = None
        if not model:
            self.settings.check_gap(self._defaults[1].max_gap)
        self.load(model)

    @property
    def training(self) -> bool:
        return self._run is not None

    @property
    def held(self) -> Guess | None:
        """The pose that is being held, unless that is part of a lesson."""
        return None if self._recording else self.repertoire.held

    @property
    def example_counts(self) -> dict[str, int]:
        """Every label, and how many examples of it have been taught."""
        files = self._examples.files() if self._examples else {}
        labels = sorted({*self.repertoire.labels, *files})
        return {label: len(files.get(label, ())) for label in labels}

    def step(self, sample: Sample, /) -> list[Gesture]:
        if self.lesson:
            self.lesson.heard = True
        self._record(lambda recorder: recorder.step(sample))
        return self._outside_lessons(self.repertoire.step(sample))

    def advance(self, now: float, /) -> list[Gesture]:
        self._record(lambda recorder: recorder.advance(now))
        return self._outside_lessons(self.repertoire.advance(now))

    def finish(self) -> list[Gesture]:
        self._record(lambda recorder: recorder.finish())
        return self._outside_lessons(self.repertoire.finish())

    def poll(self) -> None:
        """Take in a training that has ended, and give up a lesson that gets nowhere."""
        if self._run and self._run[1].done():
            result, self._run = self._run[1], None
            self._use(result)
        lesson, timeout = self._recording, self._teaching.teach_timeout
        if lesson and time.monotonic() - lesson.progress_at > timeout:
            cause = "it needs tracked points that hold still, move, and hold still again"
            self.cancel(
                f"no example in {timeout:g} s: {cause if lesson.heard else 'no points arrive'}"
            )

    def close(self) -> None:
        self._stop_training()
        self._worker.shutdown()
        if self._spare:
            self._spare.discard()

    def load(self, model: GestureModel | None) -> None:
        """Begin again from this model, and from the examples as they are now."""
        old, taught = self.repertoire.loaded, self.repertoire.taught
        loaded = self._warmed(model) if model else None
        # What was trained from the old model's examples must not outlive it.
        self.repertoire.use(loaded, None if old and old.model.examples else taught)
        self._retrain()

    def configure(self, settings: RecognizerSettings) -> None:
        self.repertoire.configure(settings)
        self.settings = settings

    def prepare(self) -> None:
        """Get the next training ready in the background. On a first run, that compiles it."""
        if self._spare:
            return
        self._spare = Retraining(ahead=True)
        # Compiling the recorder's loops would else stall the first example.
        times = np.arange(90) / 30
        swipe = Trajectory.of_point(times, np.outer(np.interp(times, (1, 2), (1, 2)), (1, 1, 1)))
        list(run_stage(ExampleRecorder(TeachingSettings(), Preprocessing()), swipe.samples()))

    def teach(
        self, label: str, count: int = 3, held: bool = False, attended: bool = False
    ) -> Lesson:
        """Record the next motions. If it is `attended`, each is saved only by `attend`."""
        folder, (training, preprocessing) = self._folder(), self._choices()
        if self.lesson:
            raise TrajsigError(f"already being taught {self.lesson.label!r}")
        if not 1 <= count <= MAX_COUNT:
            raise TrajsigError(f"count must be between 1 and {MAX_COUNT}, not {count}")
        folder.folder_of(label)
        is_pose, background = label in (*folder.held, *training.held), label == BACKGROUND_LABEL
        if held and not is_pose and (background or label in folder.files()):
            raise TrajsigError(f"{label!r} is taught as a motion; give the pose another label")
        recorder = ExampleRecorder(self._teaching, preprocessing, background, held or is_pose)
        self.prepare()
        self.lesson = Lesson(label, count, held or is_pose, attended, recorder)
        return self.lesson

    def attend(self) -> None:
        """Whoever asked for the lesson is still there: save what has been recorded."""
        if not (lesson := self._recording) or not lesson.unsaved:
            return
        examples, lesson.unsaved = lesson.unsaved, []
        try:
            for example in examples[: lesson.count - len(lesson.files)]:
                lesson.files.append(str(self._folder().save(lesson.label, example, lesson.held)))
        except (TrajsigError, OSError) as error:
            self.cancel(str(error))
        if self.lesson and not self._recording:
            self._retrain()

    def cancel(self, why: str = "cancelled") -> None:
        """End the lesson. What has been saved is learnt all the same."""
        unlearnt = self._recording and self._recording.files
        if self.lesson:
            self._end(self.lesson, False, f"{why}; {len(self.lesson.files)} example(s) kept")
        if unlearnt:
            self._retrain()

    def forget(self, label: str, last_only: bool = False) -> str:
        taught, loaded = self.example_counts.get(label), self.repertoire.loaded
        in_model = loaded and label in loaded.model.labels
        if not taught and in_model:
            raise TrajsigError(f"{label!r} belongs to the model file; disable it instead")
        if not self._examples:
            raise TrajsigError(f"there are no taught examples of {label!r}")
        if (count := self._examples.forget(label, last_only)) == taught:
            self.repertoire.withdraw(label)
        self._retrain()
        return f"forgot {count} example(s) of {label}"

    def enable(self, label: str, on: bool = True) -> str:
        """Switch a gesture's events, or all if the label is empty."""
        disabled = set(self.settings.disabled)
        known = {*self.repertoire.labels, *disabled}
        if label and label not in known:
            raise TrajsigError(f"no gesture {label!r}; known: {', '.join(sorted(known))}")
        chosen = {label} if label else known
        labels = tuple(sorted(disabled - chosen if on else disabled | chosen))
        self.configure(replace(self.settings, disabled=labels))
        return f"disabled: {', '.join(labels) or 'none'}"

    def mark_wrong(self) -> str:
        """Teach the motion of the last event as `none`."""
        folder, loaded = self._folder(), self.repertoire.loaded
        if not self._last_event:
            raise TrajsigError("there is no event to mark as wrong")
        label, motion = self._last_event
        if loaded and not loaded.model.examples and not self.example_counts.get(label):
            raise TrajsigError(f"{label!r} is from a model of format 1; train that again first")
        folder.save(BACKGROUND_LABEL, motion)
        self._last_event = None
        self._retrain()
        return f"the last {label} is taught as {BACKGROUND_LABEL}"

    @property
    def _recording(self) -> Lesson | None:
        return self.lesson if self.lesson and self.lesson.phase != Phase.TRAINING else None

    def _folder(self) -> ExampleFolder:
        if self._examples is None:
            raise TrajsigError("teaching is off: start the recognizer with a folder in `examples`")
        return self._examples

    def _choices(self) -> tuple[TrainingSettings, Preprocessing]:
        loaded = self.repertoire.loaded
        return (loaded.model.settings, loaded.model.preprocessing) if loaded else self._defaults

    def _record(self, take: Callable[[ExampleRecorder], list[Trajectory]]) -> None:
        if not (lesson := self._recording):
            return
        try:
            examples = take(lesson.recorder)
        except TrajsigError as error:
            self.cancel(str(error))
            return
        for example in examples:
            lesson.unsaved.append(example)
            lesson.progress_at = time.monotonic()
            self._last_example = float(example.times[0]), float(example.times[-1])
        if not lesson.attended:
            self.attend()

    def _outside_lessons(self, events: list[Gesture]) -> list[Gesture]:
        """A robot should not act on what is shown to it as an example."""
        first, last = self._last_example
        events = [e for e in events if not self._recording and (e.start >= last or e.end <= first)]
        for event in events:
            span = event.start - MARGIN_SECONDS, event.end + MARGIN_SECONDS
            self._last_event = event.label, self.repertoire.recent.trajectory().between(*span)
        return events

    def _warmed(self, model: GestureModel) -> Recognizer:
        recognizer = Recognizer(model, self.settings)
        recognizer.warm_up()
        return recognizer

    def _retrain(self) -> None:
        """Start training on the examples as they are now. The old model serves until it ends."""
        self._stop_training()
        folder, loaded, self.failure = self._examples, self.repertoire.loaded, ""
        known = loaded.model.examples if loaded else ()
        if not folder or not (folder.has_gestures or (known and folder.files())):
            self.repertoire.use(loaded, None)
            self._trained()
            return
        run, self._spare, choices = self._spare or Retraining(), None, self._choices()
        result = self._worker.submit(lambda: self._warmed(run.model(folder, known, *choices)))
        self._run = run, result

    def _stop_training(self) -> None:
        if self._run:
            self._run[0].cancel()
            self._run = None

    def _use(self, result: Future[Recognizer]) -> None:
        if error := result.exception():
            self.failure = str(error)
            self._trained()
            return
        model = result.result().model
        self.repertoire.use(self.repertoire.loaded, result.result())
        logger.info("taught gestures: %s", ", ".join(model.labels))
        for warning in model.warnings:
            logger.warning("%s", warning)
        self._trained(model.warnings)

    def _trained(self, warnings: tuple[str, ...] = ()) -> None:
        if (lesson := self.lesson) and not self._recording:
            lesson.warnings = warnings
            learnt = f"learnt {lesson.label} from {len(lesson.files)} new example(s)"
            self._end(lesson, not self.failure, self.failure or learnt)

    def _end(self, lesson: Lesson, success: bool, message: str) -> None:
        self.lesson, lesson.done, lesson.success, lesson.message = None, True, success, message
        logger.info("the lesson on %s is over: %s", lesson.label, message)
