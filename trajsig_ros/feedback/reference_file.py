"""The reference file: its schema, and the migrations from released versions."""

import numpy as np

from trajsig_ros.feedback.reference import Reference, ReferenceSettings
from trajsig_ros.io.preprocessing_schema import PREPROCESSING, preprocessing_from_version_1
from trajsig_ros.io.schema import FLOAT, RECORDINGS, TEXT, TEXTS, Record
from trajsig_ros.io.stored import FileFormat, Tree
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

_REFERENCE = Record(
    Reference,
    settings=Record(ReferenceSettings, ignore=TEXT, tolerance=FLOAT, goal=TEXT, false_alarms=FLOAT),
    preprocessing=PREPROCESSING,
    frame=TEXT,
    topics=TEXTS,
    demonstrations=RECORDINGS,
)


def _from_version_1(old: Tree) -> Tree:
    """There, `values` holds positions and orientations side by side, and 1e300 is missing."""
    preprocessing = preprocessing_from_version_1(old["preprocessing"], True)
    names, demonstrations = PREPROCESSING.unpack(preprocessing).used_points, []
    for each in old["demonstrations"]:
        values = np.where(each["values"] == 1e300, np.nan, each["values"])
        orientations = values[..., 3:] if values.shape[-1] > 3 else None
        raw = Trajectory(each["times"], values[..., :3], names, orientations, old["frame"])
        demonstrations.append(Recording(each["name"], raw))
    settings = old["settings"] | {"goal": "", "false_alarms": ReferenceSettings().false_alarms}
    return old | {
        "settings": settings,
        "preprocessing": preprocessing,
        "demonstrations": RECORDINGS.pack(demonstrations),
    }


REFERENCE_FILE = FileFormat("reference", _REFERENCE, [_from_version_1])
