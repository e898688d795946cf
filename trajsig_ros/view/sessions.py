"""Recording a labelled session for `trajsig evaluate`."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.labels import write_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.teaching.recorder import ExampleRecorder, Phase, TeachingSettings
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Segment
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample
from trajsig_ros.view.board import Cue, Known

# Points and channels times samples: over an hour of two whole hands at 30 Hz.
MAX_VALUES = 5_000_000


class SessionRecorder:
    """Asks for gestures in shuffled rounds, and cuts each at its rests, as a lesson does.

    A label is what was asked for. Taken from the events, the labels would hide every miss.
    Without `gestures` it records motion that should give no event.
    """

    def __init__(
        self, gestures: Sequence[Known], teaching: TeachingSettings, preprocessing: Preprocessing
    ) -> None:
        self._gestures, self._teaching, self._preprocessing = gestures, teaching, preprocessing
        self._history = History()
        self._order: StampOrder[Sample] = StampOrder()
        self._segments: list[Segment] = []
        self._round: list[Known] = []
        self._ready_at = self._waited = -math.inf
        self._ask_next()

    @property
    def cue(self) -> Cue:
        if not self._round:
            return Cue("Recording", "move as you like, but make no gesture", "record")
        wanted, phase = self._round[-1], self._recorder.phase
        detail = f"number {len(self._segments) + 1}: {wanted.label}"
        if self._history.newest < self._ready_at:
            return Cue("Relax", f"next is {detail}", "wait")
        cue = Cue.of_phase(phase, wanted.held, detail)
        return replace(cue, text=f"Go: {wanted.label}") if phase == Phase.GO else cue

    def step(self, sample: Sample) -> None:
        """Raises TrajsigError if it cannot go on. What it has can still be saved."""
        restarted, samples = self._order.admit(sample.stamp, sample)
        if restarted:
            raise TrajsigError("time jumped back")
        if len(self._history) * (len(sample.names) + len(sample.channel_names)) > MAX_VALUES:
            raise TrajsigError("it is as long as a session can be")
        for each in samples:
            self._history.add(each)
            if self._round and each.stamp >= self._ready_at:
                if self._recorder.phase != Phase.RECORDING:
                    self._waited = each.stamp
                for example in self._recorder.step(each)[:1]:
                    start, end = example.times[[0, -1]].tolist()
                    # A pose gives its event as it is taken, which is before it is still.
                    start = self._waited if self._round[-1].held else start
                    self._segments.append(Segment(start, end, self._round.pop().label))
                    # The way back is no part of the next gesture.
                    self._ready_at = each.stamp + self._teaching.return_time
                    self._ask_next()

    def save(self, folder: Path) -> str:
        """Write a table and its label file, and say how to evaluate them."""
        stream = self._history.trajectory()
        if self._round and self._recorder.phase == Phase.RECORDING:
            # Half a gesture would count as motion that should give no event.
            stream = stream.take(stream.times <= self._ready_at)
        if len(stream) < 2:
            raise TrajsigError("the session is empty, and was not saved")
        path = folder / f"{datetime.now():%Y%m%d-%H%M%S-%f}.csv"
        write_labels(path.with_suffix(".labels.csv"), self._segments)
        write_csv(path, stream)
        return f"saved {stream.duration:.0f} s with {len(self._segments)} gesture(s) as {path}"

    def _ask_next(self) -> None:
        self._round = self._round or random.sample(self._gestures, len(self._gestures))
        held = bool(self._round) and self._round[-1].held
        self._recorder = ExampleRecorder(self._teaching, self._preprocessing, held=held)
