"""Where the page's samples come from without ROS: a camera, or a recording that is played back."""

import math
import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.detectors.detector import Detector, Images
from trajsig_ros.tracking.drawing import annotated
from trajsig_ros.tracking.geometry.calibration import Calibration
from trajsig_ros.tracking.images import Pixels
from trajsig_ros.tracking.options import MonoSettings
from trajsig_ros.tracking.recordings.tally import Tally
from trajsig_ros.tracking.recordings.videos import video_frames
from trajsig_ros.tracking.trackers import MonoTracker
from trajsig_ros.trajectory.types import Sample
from trajsig_ros.view.board import Board

# A feed returns at least this often (s), so that buttons answer while its input is silent.
PATIENCE = 0.04
# Playback skips what a silence has beyond this (s).
LONGEST_SILENCE = 3.0

Frames = Generator[tuple[float, Pixels], None, None]


@dataclass(frozen=True)
class Silence:
    """The stream's time has reached `now` without a sample. Infinity is the stream's end."""

    now: float


class Feed(Protocol):
    def read(self) -> Sequence[Sample | Silence]:
        """Wait briefly for what comes next. A picture goes straight to the board."""

    def close(self) -> None: ...


class Playback:
    """Gives every sample, so that the events are those of `trajsig replay` on any machine."""

    _next: Sample | None
    # The stream's time, and the stamp of its last sample.
    _now: float
    _last: float

    def __init__(
        self, board: Board, opener: Callable[[Tally], Iterator[Sample]], speed: float = 1.0
    ) -> None:
        self._board, self._opener, self._speed = board, opener, speed
        self._rewind()

    def play(self, on: bool) -> None:
        if on and self._board.playback == "ended":
            self._rewind()
        elif self._board.playback != "ended":
            self._board.playback, self._clock = "playing" if on else "paused", time.monotonic()

    def read(self) -> Sequence[Sample | Silence]:
        if self._board.playback != "playing":
            time.sleep(PATIENCE)
            return []
        if not (sample := self._next):
            self._board.playback = "ended"
            return [Silence(math.inf)]
        if sample.stamp < self._now or self._now - self._last > LONGEST_SILENCE:
            self._now = sample.stamp
        step = min(sample.stamp - self._now, self._speed * PATIENCE)
        self._clock = _wait(self._clock, step / self._speed)
        if step < sample.stamp - self._now:
            self._now += step
            return [Silence(self._now)]
        self._now = self._last = sample.stamp
        self._board.picture = self._picture
        self._next = None
        try:
            self._next = next(self._samples, None)
        except TrajsigError as error:
            self._board.notify(str(error), good=False)
        return [sample]

    def close(self) -> None:
        if isinstance(self._samples, Generator):
            self._samples.close()

    def _rewind(self) -> None:
        self._picture: Pixels | None = None
        self._samples = self._opener(Tally(watch=self._draw))
        self._next = next(self._samples, None)
        if self._next is None:
            raise TrajsigError(f"{self._board.source}: it holds no samples")
        self._now = self._last = self._next.stamp
        self._board.playback, self._clock = "playing", time.monotonic()

    def _draw(self, images: Sequence[Pixels], detector: Detector) -> None:
        self._picture = annotated(images, detector)


class CameraFeed:
    """Bare hands or a body before a camera. Frames that come while it is busy are skipped."""

    def __init__(self, board: Board, name: str, settings: MonoSettings) -> None:
        self._board = board
        self._frames = _looped(Path(name)) if Path(name).is_file() else _captured(name)
        # A missing camera is told before the models are fetched.
        next(self._frames)
        cameras = Calibration(settings.calibration, settings.calibration_scale, 1).cameras
        self._tracker = MonoTracker(settings, *cameras, rectified=settings.is_rectified(""))
        self._tracker.warm_up()
        board.mirrored = True

    def read(self) -> Sequence[Sample | Silence]:
        stamp, image = next(self._frames)
        samples = self._tracker.step(Images((stamp,), (image,)))
        if self._board.watched:
            self._board.picture = annotated([image], self._tracker.detector, mirrored=True)
        return samples

    def close(self) -> None:
        self._frames.close()


def _captured(name: str) -> Frames:
    # OpenCV would also open a URL or a pipeline, and says at length why it could not.
    if not (name.isdecimal() and len(name) < 4) and not Path(name).is_char_device():
        raise TrajsigError(f"{name}: no such camera; give its number, its device or a video file")
    # Older versions have these two functions at the top. Level 0 is silence.
    log = getattr(cv2.utils, "logging", cv2)
    level = log.getLogLevel()
    log.setLogLevel(0)
    backend = cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY
    capture = cv2.VideoCapture(int(name) if name.isdecimal() else name, backend)
    try:
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)
        problem = "cannot be opened: check that it is plugged in, allowed and not in use"
        epoch = time.time() - time.monotonic()
        while (frame := capture.read())[0]:
            problem = "has stopped giving pictures"
            yield epoch + time.monotonic(), frame[1]
        raise TrajsigError(f"camera {name} {problem}")
    finally:
        capture.release()
        log.setLogLevel(level)


def _looped(path: Path) -> Frames:
    """A file in a camera's place, without end. A machine that falls behind plays it more slowly."""
    now, due, interval = time.time(), time.monotonic(), PATIENCE
    while True:
        previous = math.inf
        for stamp, image in video_frames(path):
            interval, previous = stamp - previous if stamp > previous else interval, stamp
            now, due = now + interval, _wait(due, min(interval, LONGEST_SILENCE))
            yield now, image


def _wait(since: float, seconds: float) -> float:
    """Sleep until so long after a steady time, and give that. Lost time is not made up for."""
    due = max(since + seconds, time.monotonic() - PATIENCE)
    time.sleep(max(due - time.monotonic(), 0.0))
    return due
