"""All that the page shows. Feeds and engines write here, whether or not a page is open."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any

import numpy as np

from trajsig_ros.recognition.recognizer import Gesture, Rejection
from trajsig_ros.recognition.teaching.recorder import Phase
from trajsig_ros.tracking.images import Pixels
from trajsig_ros.trajectory.cleaning import is_tracked
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.types import Sample
from trajsig_ros.view.figure import Sketch, band_figure, figure, viewer_axes

TRAIL_SECONDS, TRAIL_SAMPLES = 2.5, 5000
LOG_LENGTH, MAX_NOTICES = 40, 3
# How long (s) each stays up: an event, a trial's verdict, a notice, and an absence before it shows.
EVENT_SECONDS, VERDICT_SECONDS, NOTICE_SECONDS, ABSENT_SECONDS = 2.0, 6.0, 8.0, 0.7
# For each phase: its tone, and its word for a motion and for a pose.
PHASE_CUES = {
    Phase.WAIT: ("wait", "Hold still", "Relax"),
    Phase.GO: ("go", "Go", "Go"),
    Phase.RECORDING: ("record", "Recording", "Hold it"),
    Phase.TRAINING: ("plain", "Learning", "Learning"),
}


@dataclass(frozen=True)
class Cue:
    """What is read from across the room. `tone` is plain, wait, go, record, event or lost."""

    text: str
    detail: str = ""
    tone: str = "plain"

    @classmethod
    def of_phase(cls, phase: Phase, held: bool, detail: str) -> "Cue":
        tone, *words = PHASE_CUES[phase]
        return cls(words[held], detail, tone)


@dataclass(frozen=True)
class Known:
    """A label, and how many examples of it have been taught."""

    label: str
    examples: int
    enabled: bool
    held: bool


@dataclass
class Practice:
    """`marked` is "trial" or "demonstration" while one that was asked for is under way."""

    demonstrations: int = 0
    marked: str = ""
    band: Sketch | None = None
    progress: float | None = None
    score: float | None = None
    advice: list[str] = field(default_factory=list)


class Board:
    """`known` is None while there is no recognizer, and `practice` while there is no reference.

    `report` is told each event and verdict, as a record and as a line.
    """

    def __init__(
        self,
        report: Callable[[dict[str, Any], str], None] = lambda *_: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._report, self._clock = report, clock
        self.source, self.up, self.mirrored, self.playback = "", "", False, ""
        self.picture: Pixels | None = None
        self.watched = False
        self.known: list[Known] | None = None
        self.scores: dict[str, float] = {}
        self.threshold, self.training, self.held = 0.5, False, ""
        self.wake, self.armed = "", False
        self.countdown: Cue | None = None
        self.lesson: Cue | None = None
        self.session: Cue | None = None
        self.practice: Practice | None = None
        self.problems: list[str] = []
        # The entry of the log that `mark_wrong` would apply to.
        self.markable = 0
        self._recent = History(TRAIL_SECONDS, TRAIL_SAMPLES)
        self._log: deque[dict[str, Any]] = deque(maxlen=LOG_LENGTH)
        self._notices: dict[str, tuple[float, bool]] = {}
        self._numbers = count(1)
        self._news = -math.inf, Cue("")
        self._heard = self._seen = self._progressed = -math.inf

    def see(self, sample: Sample) -> None:
        self._recent.add(sample)
        self._heard = self._clock()
        channels = sample.channels if sample.channels is not None and not sample.names else ()
        if is_tracked(sample.positions).any() or np.isfinite(channels).any():
            self._seen = self._heard

    def note_event(self, event: Gesture) -> None:
        self.markable = self._enter("event", event.label, f"confidence {event.confidence:.2f}")
        detail = "now give a command" if event.label == self.wake else ""
        self._news = self._clock() + EVENT_SECONDS, Cue(event.label, detail, "event")
        self._report(asdict(event), f"{event.label} (confidence {event.confidence:.2f})")

    def note_rejection(self, rejection: Rejection) -> None:
        figures = f"{rejection.score:.2f} of {rejection.threshold:.2f}"
        number = self._enter("rejected", rejection.label, f"{figures}: {rejection.why}")
        if rejection.reason == "unarmed":
            self.markable = number

    def note_wrong(self) -> None:
        for entry in self._log:
            if entry["number"] == self.markable:
                entry["kind"] = "wrong"
        self.markable = 0

    def note_progress(self, progress: float) -> None:
        if self.practice and math.isfinite(progress):
            self.practice.progress, self._progressed = progress, self._clock()

    def note_verdict(self, score: float, advice: Sequence[str]) -> None:
        if self.practice and math.isfinite(score):
            self.practice.score, self.practice.advice = score, list(advice)
            self._progressed = -math.inf
            first, tone = (advice[0], "wait") if advice else ("Nothing to change", "go")
            self._news = self._clock() + VERDICT_SECONDS, Cue(f"Score {score:.2f}", first, tone)
            record = {"score": score, "advice": list(advice)}
            self._report(record, "; ".join([f"score {score:.2f}", *advice]))

    def notify(self, text: str, good: bool = True, seconds: float = NOTICE_SECONDS) -> None:
        now = self._clock()
        self._notices[text] = now + seconds, good
        current = [item for item in self._notices.items() if now < item[1][0]]
        self._notices = dict(current[-MAX_NOTICES:])

    def announce(self, text: str) -> None:
        """A notice that is reported too, as the page may be closed."""
        self.notify(text)
        self._report({"message": text}, text)

    def cue(self) -> Cue:
        now, practice = self._clock(), self.practice
        absence, asked = self._absence(now), self.lesson or self.session
        if self.countdown:
            return self.countdown
        if asked:
            return Cue(absence.text, asked.detail, "lost") if absence else asked
        if practice and practice.progress is not None and now - self._progressed < ABSENT_SECONDS:
            return Cue(f"{practice.progress:.0%}", "hold still at the end", "record")
        if practice and practice.marked:
            return absence or Cue("Go", f"make the {practice.marked}, then hold still", "go")
        if self.held and self._log_has(self.held):
            return Cue(self.held, "held", "event")
        if now < self._news[0]:
            return self._news[1]
        if absence:
            return absence
        if self.wake:
            asleep = Cue("Not armed", f"make the wake gesture: {self.wake}")
            return Cue("Armed", "give a command", "go") if self.armed else asleep
        if self.known == [] and not practice:
            return Cue("Tracked", "name a gesture, and press Teach")
        return Cue("Ready" if self.known or practice else "Tracked")

    def state(self) -> dict[str, Any]:
        """A copy, for another thread to send."""
        now, recent, practice = self._clock(), self._recent.trajectory(), self.practice
        axes = viewer_axes(recent, self.up, self.mirrored)
        notices = dict.fromkeys(self.problems, False)
        notices |= {text: good for text, (until, good) in self._notices.items() if now < until}
        return {
            "source": self.source,
            "playback": self.playback,
            "picture": self.picture is not None,
            "cue": asdict(self.cue()),
            "tracked": not self._absence(now),
            "rate": round((len(recent) - 1) / recent.duration) if recent.duration > 1 else 0,
            "armed": self.armed if self.wake else None,
            "figure": figure(recent, axes),
            "gestures": self.known and [self._row(known) for known in self.known],
            "threshold": _share(self.threshold),
            "training": self.training,
            "busy": bool(self.countdown or self.lesson or (practice and practice.marked)),
            "session": self.session is not None,
            "log": [dict(entry) for entry in self._log],
            "markable": self.markable,
            "practice": practice
            and vars(practice) | {"band": practice.band and band_figure(practice.band, axes)},
            "notices": [{"text": text, "good": good} for text, good in notices.items()],
        }

    def _row(self, known: Known) -> dict[str, Any]:
        return asdict(known) | {"score": _share(self.scores.get(known.label, 0.0))}

    def _absence(self, now: float) -> Cue | None:
        if self.playback in ("paused", "ended"):
            return Cue("Paused" if self.playback == "paused" else "End of recording", "", "lost")
        if now - self._heard > 2 * ABSENT_SECONDS:
            return Cue("No input", f"nothing arrives from {self.source}", "lost")
        if now - self._seen > ABSENT_SECONDS:
            return Cue("Not tracked", "come into view", "lost")
        return None

    def _log_has(self, label: str) -> bool:
        """Whether this label's newest entry is an event. A pose may be held and not count."""
        kinds = (entry["kind"] for entry in self._log if entry["label"] == label)
        return next(kinds, "") == "event"

    def _enter(self, kind: str, label: str, text: str) -> int:
        entry = {"number": next(self._numbers), "time": time.strftime("%H:%M:%S")}
        if len(self._log) == LOG_LENGTH:
            # Candidates are many, and must not push out the events.
            others = [old for old in self._log if old["kind"] == "rejected"]
            self._log.remove(others[-1] if len(others) > LOG_LENGTH / 2 else self._log[-1])
        self._log.appendleft(entry | {"kind": kind, "label": label, "text": text})
        return int(self._log[0]["number"])


def _share(value: float) -> float:
    return round(min(max(float(value), 0.0), 1.0), 3) if math.isfinite(value) else 0.0
