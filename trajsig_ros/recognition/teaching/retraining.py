"""Training in a process of its own, so that it never holds up recognition."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL, Recording, cut_gestures
from trajsig_ros.trajectory.types import Trajectory


class Retraining:
    """One run of training. If it is made `ahead` of time, its process gets ready meanwhile."""

    def __init__(self, ahead: bool = False) -> None:
        line, pipe = [sys.executable, "-m", __name__, *["ahead"] * ahead], subprocess.PIPE
        self._process = subprocess.Popen(line, stdin=pipe, stdout=pipe, stderr=pipe)

    def model(self, *arguments: object) -> GestureModel:
        """Wait for what `retrained` makes of the arguments."""
        result, log = self._process.communicate(pickle.dumps(arguments))
        if status := self._process.returncode:
            lines = log.decode(errors="replace").splitlines()
            raise TrajsigError(f"training failed: {lines[-1] if lines else f'status {status}'}")
        model: GestureModel = pickle.loads(result)
        return model

    def cancel(self) -> None:
        self._process.kill()
        self._process.wait()

    def discard(self) -> None:
        """For a run that was never asked for its model."""
        with self._process:
            self._process.kill()


def retrained(
    folder: ExampleFolder,
    known: Sequence[Recording],
    settings: TrainingSettings,
    preprocessing: Preprocessing,
) -> GestureModel:
    """One model of the `known` recordings and the taught ones, whose labels replace the known."""
    taught, unreadable = folder.read()
    labels = {segment.label for one in taught for segment in one.segments} - {BACKGROUND_LABEL}
    recordings = []
    for recording in known:
        if labels.isdisjoint(segment.label for segment in recording.segments):
            recordings.append(recording)
        else:
            cuts = cut_gestures([recording])
            recordings += [cut for cut in cuts if cut.segments[0].label not in labels]
    recordings += taught
    present = {segment.label for one in recordings for segment in one.segments}
    held = tuple(sorted(present.intersection((*settings.held, *folder.held))))
    model = train(recordings, replace(settings, held=held), preprocessing)
    return replace(model, warnings=(*unreadable, *model.warnings))


def _rehearse() -> None:
    """Load or compile the loops of training."""
    times = np.linspace(0, 1, 30)
    loop = Trajectory.of_point(times, 0.2 * np.sin(np.outer(times, (3, 6, 9))))
    Recognizer(train([Recording.of_gesture("loop", loop, "loop")])).warm_up()


def _main() -> None:
    if sys.argv[1:]:
        _rehearse()
    try:
        model = retrained(*pickle.load(sys.stdin.buffer))
    except TrajsigError as error:
        sys.exit(str(error))
    # Whatever this model needs compiled is compiled here, and the parent finds it cached.
    Recognizer(model).warm_up()
    pickle.dump(model, sys.stdout.buffer)
    sys.stdout.flush()
    # The teacher is waiting, and an orderly exit takes as long as the training.
    os._exit(0)


if __name__ == "__main__":
    _main()
