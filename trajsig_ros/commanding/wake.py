"""The wake gesture, which tells commands from look-alikes by what came before them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from trajsig_ros.recognition.recognizer import Gesture, Recognizer, Rejection, replay
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.types import Sample


@dataclass(frozen=True)
class WakeSettings(Settings):
    wake: str = setting("", "The gesture that must come before any other counts; empty for none.")
    armed_for: float = setting(
        5.0,
        "Other gestures count if they begin within this time (s) of the wake gesture's end.",
        low=0.1,
        high=3600.0,
    )
    always_on: tuple[str, ...] = setting((), "Labels that need no wake gesture, such as stop.")

    def problem(self, known: Collection[str]) -> str:
        """A misspelt wake gesture would silence all others, and a misspelt stop that one."""
        for label in (self.wake, *self.always_on) if self.wake else ():
            if label not in known:
                name = "wake" if label == self.wake else "always_on"
                return f"{name}: no gesture {label!r}; known: {', '.join(known) or 'none'}"
        return ""


class Wake:
    """Only the wake gesture arms. If a command did too, one false alarm could let in the next."""

    def __init__(self, settings: WakeSettings = WakeSettings()) -> None:
        self.settings = settings
        self._woken: Gesture | None = None

    def admits(self, gesture: Gesture) -> bool:
        """Take the next event, and say whether it counts."""
        if gesture.label == self.settings.wake:
            self._woken = gesture
            return True
        if not self.settings.wake or gesture.label in self.settings.always_on:
            return True
        # Where one gesture flows into the next, their spans overlap a little.
        woken = self._woken
        return woken is not None and woken.start < gesture.start <= self._until(woken)

    @staticmethod
    def rejection(event: Gesture, threshold: float) -> Rejection:
        """What is reported in the place of an event that does not count."""
        span = event.start, event.end, event.stamp
        return Rejection(event.label, event.confidence, threshold, "unarmed", *span)

    def advance(self, now: float) -> float:
        """Note the stream's time, and give the seconds for which it stays armed."""
        woken = self._woken
        # A bag that loops comes back to the same times, without having been woken.
        if woken is None or now < woken.start or woken.label != self.settings.wake:
            self._woken = None
            return 0.0
        return max(self._until(woken) - now, 0.0)

    def replay(self, recognizer: Recognizer, samples: Iterable[Sample]) -> Iterator[Gesture]:
        """The events of a recording that count. The others join the recognizer's rejections."""

        def timed() -> Iterator[Sample]:
            for sample in samples:
                yield sample
                self.advance(sample.stamp)

        for event in replay(recognizer, timed()):
            if self.admits(event):
                yield event
            else:
                recognizer.rejections.append(self.rejection(event, recognizer.threshold))

    def _until(self, woken: Gesture) -> float:
        return woken.end + self.settings.armed_for
