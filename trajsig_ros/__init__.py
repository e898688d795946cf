"""Track, describe, recognise and compare 3D motion.

The names that most programs need are here. Each loads its module when it is first used.
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

# The generated msg, srv and action packages exist only in colcon's install space. This finds them
# also when a checkout or a pip install comes earlier on the path.
__path__ = pkgutil.extend_path(__path__, __name__)
msg: Any
srv: Any
action: Any

if TYPE_CHECKING:
    from trajsig_ros.errors import TrajsigError
    from trajsig_ros.evaluation.protocols import evaluate
    from trajsig_ros.feedback.comparison import compare
    from trajsig_ros.feedback.planning.planner import Planner
    from trajsig_ros.feedback.reference import Reference, build_reference
    from trajsig_ros.io.datasets import read_dataset
    from trajsig_ros.io.inputs import read_trajectory
    from trajsig_ros.io.tables import write_csv
    from trajsig_ros.pipeline import open_samples
    from trajsig_ros.recognition.estimator import GestureClassifier
    from trajsig_ros.recognition.model import GestureModel, TrainingSettings
    from trajsig_ros.recognition.recognizer import Recognizer, RecognizerSettings, replay
    from trajsig_ros.recognition.training import train
    from trajsig_ros.trajectory.preprocessing import Preprocessing
    from trajsig_ros.trajectory.recording import Recording
    from trajsig_ros.trajectory.types import Sample, Trajectory

_HOMES = {
    "errors": ["TrajsigError"],
    "evaluation.protocols": ["evaluate"],
    "feedback.comparison": ["compare"],
    "feedback.planning.planner": ["Planner"],
    "feedback.reference": ["Reference", "build_reference"],
    "io.datasets": ["read_dataset"],
    "io.inputs": ["read_trajectory"],
    "io.tables": ["write_csv"],
    "pipeline": ["open_samples"],
    "recognition.estimator": ["GestureClassifier"],
    "recognition.model": ["GestureModel", "TrainingSettings"],
    "recognition.recognizer": ["Recognizer", "RecognizerSettings", "replay"],
    "recognition.training": ["train"],
    "trajectory.preprocessing": ["Preprocessing"],
    "trajectory.recording": ["Recording"],
    "trajectory.types": ["Sample", "Trajectory"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
