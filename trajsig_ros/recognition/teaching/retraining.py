"""Training in a process of its own, so that it never holds up recognition."""

import json
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer, RecognizerSettings
from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.trajectory.preprocessing import Preprocessing


class Retraining:
    """One run of training on a folder of examples. It starts at once."""

    def __init__(
        self, data: Path, settings: TrainingSettings, preprocessing: Preprocessing
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="trajsig-")
        self._model, self._log = (Path(self._folder.name, name) for name in ("model", "log"))
        values = json.dumps(asdict(settings) | asdict(preprocessing))
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, data, self._model, values],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def model(self) -> GestureModel:
        """Wait for the result."""
        with self._folder:
            if status := self._process.wait():
                lines = self._log.read_text(errors="replace").splitlines()
                raise TrajsigError(f"training failed: {lines[-1] if lines else f'status {status}'}")
            return GestureModel.load(self._model)

    def cancel(self) -> None:
        self._process.kill()


def _main(data: str, output: str, values: str) -> None:
    settings = json.loads(values)
    try:
        model = train(
            read_dataset(data),
            settings=TrainingSettings.from_mapping(settings),
            preprocessing=Preprocessing.from_mapping(settings),
        )
        # Whatever this model needs compiled is compiled here, and the node finds it cached.
        Recognizer(model, RecognizerSettings()).warm_up()
        model.save(output)
    except TrajsigError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])
