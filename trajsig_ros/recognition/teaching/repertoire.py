"""All that a running recognizer knows: a model from a file, and one taught since."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.recognizer import (
    Gesture,
    Guess,
    Recognizer,
    RecognizerSettings,
    Rejection,
)
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.types import Sample

# A recognizer that takes over is first shown this much of the stream (s, samples).
CATCH_UP_SECONDS = 5.0
CATCH_UP_SAMPLES = 5000


class Repertoire:
    """A stage. Teaching never costs a loaded model its gestures: the taught one has the labels
    that both know. That is all of them, unless the loaded one is of format 1 and could not be
    trained again; then the two run side by side."""

    def __init__(self, settings: RecognizerSettings) -> None:
        self.loaded: Recognizer | None = None
        self.taught: Recognizer | None = None
        self._settings = settings
        self._withdrawn: set[str] = set()
        self._active: list[Recognizer] = []
        self.recent = History(CATCH_UP_SECONDS, CATCH_UP_SAMPLES)
        self._last: tuple[Recognizer, Gesture] | None = None

    @property
    def labels(self) -> list[str]:
        return sorted(_labels(self.loaded) | self._taught_labels())

    @property
    def poses(self) -> set[str]:
        """The labels that are held."""
        return {label for one in self._active for label in one.model.settings.held}

    @property
    def sees_person(self) -> bool:
        return any(recognizer.sees_person for recognizer in self._active)

    @property
    def guess(self) -> Guess | None:
        guesses = [recognizer.guess for recognizer in self._active if recognizer.guess]
        return max(guesses, key=lambda guess: guess.confidence, default=None)

    @property
    def held(self) -> Guess | None:
        return next((recognizer.held for recognizer in self._active if recognizer.held), None)

    @property
    def scores(self) -> dict[str, float]:
        known = {k: v for recognizer in self._active[::-1] for k, v in recognizer.scores.items()}
        return {label: known.get(label, 0.0) for label in self.labels}

    @property
    def threshold(self) -> float:
        return self._active[0].threshold if self._active else 0.5

    @property
    def problems(self) -> dict[str, str]:
        return {kind: text for one in self._active for kind, text in one.problems.items()}

    def take_rejections(self) -> list[Rejection]:
        """The candidates that were turned down since the last call."""
        rejections = [one for recognizer in self._active for one in recognizer.rejections]
        for recognizer in self._active:
            recognizer.rejections.clear()
        return rejections

    @property
    def lost(self) -> list[str]:
        return sorted({name for recognizer in self._active for name in recognizer.lost})

    def configure(self, settings: RecognizerSettings) -> None:
        self._settings = settings
        self.use(self.loaded, self.taught)

    def withdraw(self, label: str) -> None:
        """Silence a taught gesture at once, ahead of the retraining that removes it."""
        self._withdrawn.add(label)
        self.use(self.loaded, self.taught)

    def use(self, loaded: Recognizer | None, taught: Recognizer | None) -> None:
        """Swap recognizers without losing a gesture that is under way."""
        if taught is not self.taught:
            self._withdrawn = set()
        self.loaded, self.taught = loaded, taught
        before, self._active = self._active, []
        for recognizer, taken in ((taught, self._withdrawn), (loaded, self._taught_labels())):
            if recognizer is None or _labels(recognizer) <= taken:
                continue
            recognizer.settings = replace(
                self._settings, disabled=(*self._settings.disabled, *taken)
            )
            if recognizer not in before:
                self._catch_up(recognizer)
            self._active.append(recognizer)

    def step(self, sample: Sample, /) -> list[Gesture]:
        self.recent.add(sample)
        return self._ask(lambda recognizer: recognizer.step(sample))

    def advance(self, now: float, /) -> list[Gesture]:
        if now - self.recent.newest > CATCH_UP_SECONDS:
            self.recent.clear()
        return self._ask(lambda recognizer: recognizer.advance(now))

    def finish(self) -> list[Gesture]:
        self.recent.clear()
        return self._ask(lambda recognizer: recognizer.finish())

    def _taught_labels(self) -> set[str]:
        return _labels(self.taught) - self._withdrawn

    def _catch_up(self, recognizer: Recognizer) -> None:
        recognizer.finish()
        # Input that does not suit the model is reported at the next step.
        with suppress(TrajsigError):
            for sample in self.recent.trajectory().samples():
                recognizer.step(sample)
        recognizer.rejections.clear()

    def _ask(self, question: Callable[[Recognizer], list[Gesture]]) -> list[Gesture]:
        """One event a motion, also when two recognizers claim it."""
        events = []
        for recognizer in self._active:
            for event in question(recognizer):
                source, last = self._last or (recognizer, event)
                shared = min(event.end, last.end) - max(event.start, last.start)
                shorter = min(event.end - event.start, last.end - last.start)
                if source is recognizer or shared < shorter / 2:
                    self._last = recognizer, event
                    events.append(event)
        return events


def _labels(recognizer: Recognizer | None) -> set[str]:
    return set(recognizer.model.labels) if recognizer else set()
