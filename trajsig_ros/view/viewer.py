"""The loop behind the page, and what its buttons do. It is the same for every source."""

import json
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.teaching.examples import check_label
from trajsig_ros.recognition.teaching.recorder import TeachingSettings
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL
from trajsig_ros.trajectory.types import Sample
from trajsig_ros.view.board import Board, Cue
from trajsig_ros.view.engine import Gestures, Trials
from trajsig_ros.view.feeds import Feed, Playback, Silence
from trajsig_ros.view.server import Server
from trajsig_ros.view.sessions import SessionRecorder

logger = logging.getLogger(__name__)

# Seconds between frames, and between polls of the engines.
FRAME_SECONDS, POLL_SECONDS = 0.025, 0.08
# With no page open for this long (s), nobody is following the cues.
DESERTED_SECONDS = 3.0


class Viewer:
    """`sessions` is their folder; `teaching` and `preprocessing` say how they are cut.

    Whatever records the person begins after a `countdown` (s), or the way from the button to
    their place would be its first motion.
    """

    def __init__(
        self,
        board: Board,
        feed: Feed,
        gestures: Gestures,
        trials: Trials | None,
        sessions: Path,
        teaching: TeachingSettings = TeachingSettings(),
        preprocessing: Preprocessing = Preprocessing(),
        countdown: float = 0.0,
    ) -> None:
        self._board, self._feed, self._gestures, self._trials = board, feed, gestures, trials
        self._engines: list[Gestures | Trials] = [gestures, trials] if trials else [gestures]
        self._sessions, self._cutting = sessions, (teaching, preprocessing)
        self._session: SessionRecorder | None = None
        self._countdown = countdown
        self._due: tuple[float, str, Callable[[], None]] | None = None
        # Each command, and the types of its arguments.
        self._commands: dict[str, tuple[Callable[..., str | None], list[type]]] = {
            "teach": (self._teach, [str, int, bool]),
            "cancel": (self._cancel, []),
            "forget": (gestures.forget, [str, bool]),
            "enable": (gestures.enable, [str, bool]),
            "wrong": (self._mark_wrong, [int]),
            "record": (self._record, [str]),
            "save": (self._save, []),
        }
        if trials:
            self._commands["trial"] = partial(self._begin_trial, trials), [bool]
            self._commands["end_trial"] = trials.end, []
            self._commands["forget_last"] = trials.forget_last, []
        if isinstance(feed, Playback):
            self._commands["play"] = feed.play, [bool]

    def run(self, server: Server, stop: threading.Event) -> None:
        """Until `stop` is set. A session under way is saved."""
        shown = polled = watched = time.monotonic()
        notices = _Notices(self._board)
        logging.getLogger("trajsig_ros").addHandler(notices)
        try:
            while not stop.is_set():
                self._board.watched = bool(server.pages)
                for item in self._feed.read():
                    self._take(item)
                for command in server.commands():
                    self.obey(command)
                if (now := time.monotonic()) - polled >= POLL_SECONDS:
                    polled, watched = now, now if server.pages else watched
                    self._poll(deserted=now - watched > DESERTED_SECONDS)
                if server.waiting and now - shown >= FRAME_SECONDS:
                    shown = now
                    server.show(self._board.state(), self._board.picture)
        finally:
            logging.getLogger("trajsig_ros").removeHandler(notices)
            self._save("the view was closed")

    def obey(self, command: str) -> None:
        """Do what a page asks: a JSON list of a command's name and its arguments."""
        with self._reporting():
            try:
                name, *arguments = json.loads(command)
                # JSON can spell half a character, which no message or file name can hold.
                json.dumps(arguments, ensure_ascii=False).encode()
                action, types = self._commands[name]
            except (ValueError, TypeError, KeyError, RecursionError) as error:
                raise TrajsigError(f"not a command here: {command[:80]}") from error
            if list(map(type, arguments)) != types:
                raise TrajsigError(f"wrong arguments for {name}: {command[:80]}")
            if message := action(*arguments):
                self._board.notify(message)

    def _take(self, item: Sample | Silence) -> None:
        if isinstance(item, Sample):
            self._board.see(item)
        for engine in self._engines:
            with self._reporting():
                engine.take(item)
        if self._session and isinstance(item, Sample):
            try:
                self._session.step(item)
            except TrajsigError as error:
                self._save(str(error))

    def _poll(self, deserted: bool) -> None:
        if deserted or self._board.playback == "ended":
            # Left running, these would label whatever the person does next.
            with self._reporting():
                self._cancel()
            self._save("the page was closed" if deserted else "the recording has ended")
        self._count_down()
        for engine in self._engines:
            with self._reporting():
                engine.poll()
        self._board.session = self._session.cue if self._session else None

    def _count_down(self) -> None:
        due, now, self._board.countdown = self._due, time.monotonic(), None
        if due and now < due[0]:
            self._board.countdown = Cue(
                str(math.ceil(due[0] - now)), f"get ready: {due[1]}", "wait"
            )
        elif due:
            self._due = None
            with self._reporting():
                due[2]()
                if isinstance(self._feed, Playback):
                    self._feed.play(True)

    def _begin(self, what: str, action: Callable[[], None]) -> None:
        practice = self._board.practice
        if self._due or self._session or self._board.lesson or (practice and practice.marked):
            raise TrajsigError("something is being recorded; end that first")
        self._due = time.monotonic() + self._countdown, what, action
        self._count_down()

    def _teach(self, label: str, count: int, held: bool) -> None:
        check_label(label)
        self._begin(label, partial(self._gestures.teach, label, count, held))

    def _begin_trial(self, trials: Trials, demonstration: bool) -> None:
        what = "demonstration" if demonstration else "trial"
        self._begin(what, partial(trials.begin, demonstration))

    def _cancel(self) -> None:
        self._due = None
        for engine in self._engines:
            engine.cancel()

    def _mark_wrong(self, number: int) -> str:
        if not number or number != self._board.markable:
            raise TrajsigError("that is no longer the last event")
        message = self._gestures.mark_wrong()
        self._board.note_wrong()
        return message

    def _record(self, label: str) -> None:
        """A session of one gesture, of all if `label` is empty, or of `none`."""
        known = [each for each in self._board.known or () if each.label != BACKGROUND_LABEL]
        wanted = [each for each in known if (each.label == label if label else each.enabled)]
        if not wanted and label != BACKGROUND_LABEL:
            raise TrajsigError("there is no such gesture to ask for; teach or enable one first")

        def start() -> None:
            self._session = SessionRecorder(wanted, *self._cutting)

        self._begin("session", start)

    def _save(self, why: str = "") -> None:
        session, self._session = self._session, None
        if not session:
            return
        try:
            message = session.save(self._sessions)
        except (TrajsigError, OSError) as error:
            logger.warning("%s", error)
        else:
            self._board.announce(f"{why}; {message}" if why else message)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (TrajsigError, OSError) as error:
            self._board.notify(str(error), good=False)


class _Notices(logging.Handler):
    """Nobody who stands before the camera reads the terminal."""

    def __init__(self, board: Board) -> None:
        super().__init__(logging.WARNING)
        self._board = board

    def emit(self, record: logging.LogRecord) -> None:
        if record.threadName == "MainThread":
            self._board.notify(record.getMessage(), good=False)
