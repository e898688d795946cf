"""The model file: its schema, and the migrations from released versions."""

from typing import Any

import numpy as np

from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.descriptors.layout import Layout
from trajsig_ros.io.preprocessing_schema import PREPROCESSING, preprocessing_from_version_1
from trajsig_ros.io.schema import (
    ARRAY,
    BOOL,
    FLOAT,
    INT,
    RECORDINGS,
    TEXT,
    TEXTS,
    ListOf,
    Nullable,
    OneOf,
    Record,
)
from trajsig_ros.io.stored import FileFormat, Tree
from trajsig_ros.models.dtw import Templates
from trajsig_ros.models.fisher import FisherEncoder
from trajsig_ros.models.kernel import KernelMachines
from trajsig_ros.models.linear import Linear
from trajsig_ros.models.mixture import Mixture
from trajsig_ros.models.pca import PrincipalComponents
from trajsig_ros.recognition.calibration import CalibratedClassifier, ScoreCalibration
from trajsig_ros.recognition.methods.dtw import NearestWarp
from trajsig_ros.recognition.methods.fourier import Fourier
from trajsig_ros.recognition.methods.fv_svm import FisherSvm
from trajsig_ros.recognition.methods.gmm_bayes import ClassMixtures, GmmBayes
from trajsig_ros.recognition.methods.mahalanobis import Mahalanobis
from trajsig_ros.recognition.methods.standardising import Standardiser
from trajsig_ros.recognition.model import GestureModel, TrainingSettings
from trajsig_ros.recognition.spotting.chains import PhaseChain
from trajsig_ros.recognition.spotting.frames import FrameFeatures
from trajsig_ros.recognition.spotting.phases import PhaseSpotter
from trajsig_ros.recognition.spotting.poses import PoseModel
from trajsig_ros.recognition.spotting.windows import WindowEncoder, WindowSpotter

_LINEAR = Record(Linear, weights=ARRAY, bias=ARRAY)
_FISHER = Record(
    FisherEncoder,
    blocks=ListOf(INT),
    pyramid=ListOf(INT),
    centre=ARRAY,
    spread=ARRAY,
    means=ARRAY,
    variances=ARRAY,
    weights=ARRAY,
)
_STANDARDISER = Record(Standardiser, centre=ARRAY, scale=ARRAY)
_MIXTURE = Record(Mixture, weights=ARRAY, means=ARRAY, covariances=ARRAY)
METHOD = OneOf(
    {
        "fv-svm": Record(FisherSvm, encoder=_FISHER, linear=_LINEAR),
        "gmm-bayes": Record(
            GmmBayes,
            standardiser=_STANDARDISER,
            blocks=ListOf(Record(ClassMixtures, joined=_MIXTURE, sizes=ARRAY)),
            log_priors=ARRAY,
        ),
        "dtw": Record(
            NearestWarp,
            templates=Record(Templates, packed=ARRAY, lengths=ARRAY),
            classes=ARRAY,
            standardiser=_STANDARDISER,
        ),
        "mahalanobis": Record(
            Mahalanobis,
            standardiser=_STANDARDISER,
            components=Record(PrincipalComponents, mean=ARRAY, axes=ARRAY),
            whitening=ARRAY,
            variance=FLOAT,
            references=ARRAY,
            directions=ARRAY,
            stiffness=ARRAY,
            volumes=ARRAY,
        ),
        "fourier": Record(Fourier, standardiser=_STANDARDISER, references=ARRAY),
    }
)
_CLASSIFIER = Record(
    CalibratedClassifier,
    method=METHOD,
    calibration=Record(ScoreCalibration, threshold=FLOAT, margin=FLOAT, sharpness=FLOAT),
)
_INTS = ListOf(INT)
_LAYOUT = Record(
    Layout,
    points=_INTS,
    hands=ListOf(_INTS),
    oriented=_INTS,
    channels=_INTS,
    unit=FLOAT,
    gains=ARRAY,
    usual=ARRAY,
)
_FEATURES = Record(
    FrameFeatures, unit=FLOAT, places=INT, spatial=INT, anchored=BOOL, view_invariant=BOOL
)
_MACHINES = Record(KernelMachines, gains=ARRAY, centres=ARRAY, weights=ARRAY)
_CHAIN = Record(
    PhaseChain,
    label=TEXT,
    phases=INT,
    duration=FLOAT,
    examples=ARRAY,
    used=ARRAY,
    spread=FLOAT,
    least=ARRAY,
    unwanted=INT,
)
_SPOTTER = OneOf(
    {
        "phases": Record(
            PhaseSpotter,
            features=_FEATURES,
            chains=ListOf(_CHAIN),
            machines=_MACHINES,
            classifier=Nullable(_CLASSIFIER),
        ),
        "windows": Record(
            WindowSpotter,
            encoder=Record(
                WindowEncoder, fisher=_FISHER, typical=ARRAY, anchored=BOOL, view_invariant=BOOL
            ),
            linear=_LINEAR,
            lengths=ARRAY,
            min_reach=FLOAT,
            threshold=FLOAT,
            early_classifier=Nullable(_CLASSIFIER),
        ),
    }
)
_MODEL = Record(
    GestureModel,
    labels=TEXTS,
    example_counts=ListOf(INT),
    settings=Record(
        TrainingSettings,
        method=TEXT,
        descriptor=TEXT,
        view_invariant=BOOL,
        held=TEXTS,
        either_hand=BOOL,
    ),
    preprocessing=PREPROCESSING,
    frame=TEXT,
    topics=TEXTS,
    layout=_LAYOUT,
    descriptor=Record(
        Descriptor,
        name=TEXT,
        view_invariant=BOOL,
        anchored=BOOL,
        groups=_INTS,
        hands=INT,
        first_shape=INT,
    ),
    classifier=Nullable(_CLASSIFIER),
    min_reach=FLOAT,
    rest_pose=ARRAY,
    spotter=Nullable(_SPOTTER),
    poses=Nullable(Record(PoseModel, labels=TEXTS, features=_FEATURES, machines=_MACHINES)),
    examples=RECORDINGS,
    warnings=TEXTS,
)


def _from_version_1(old: Tree) -> Tree:
    """Version 1 has no examples and no rest pose, and looks at positions only."""

    def classifier(judge: Tree | None) -> Tree | None:
        if judge is None:
            return None
        method = judge["classifier"] | {"type": old["settings"]["method"]}
        return {"method": method, "calibration": judge["calibration"]}

    early = {"type": "windows", "early_classifier": classifier(old["early_judge"])}
    return old | {
        "settings": old["settings"] | {"held": [], "either_hand": False},
        "layout": _LAYOUT.pack(Layout.of_points(len(old["preprocessing"]["points"]))),
        "descriptor": old["descriptor"] | {"groups": [], "hands": 0, "first_shape": 0},
        "poses": None,
        "preprocessing": preprocessing_from_version_1(old["preprocessing"], False),
        "classifier": classifier(old["judge"]),
        "min_reach": old["spotter"]["min_reach"],
        "rest_pose": _commonest_pose(old["spotter"]["encoder"]),
        "spotter": old["spotter"] | early,
        "examples": RECORDINGS.pack([]),
    }


def _commonest_pose(encoder: Tree) -> Any:
    """Each point's first three features are its position, in metres if that is anchored and in
    sizes of the motion if not. The mixture over them is densest where the point rests."""
    fisher, points = encoder["fisher"], len(encoder["fisher"]["blocks"]) // 3
    _FISHER.unpack(fisher)  # Refuses impossible numbers before they are used.
    centre, spread = (fisher[key].reshape(points, -1)[:, :3] for key in ("centre", "spread"))
    means, variances = (
        fisher[key].reshape(points, -1, fisher[key].shape[1]) for key in ("means", "variances")
    )
    density = fisher["weights"][::3] / np.sqrt(variances[:, :9].prod(axis=1))
    pose = centre + spread * means[np.arange(points), :3, density.argmax(axis=1)]
    in_metres = encoder["anchored"] and not encoder["view_invariant"]
    return pose.astype(np.float64) * (1.0 if in_metres else encoder["typical"][0] / 2)


MODEL_FILE = FileFormat("model", _MODEL, [_from_version_1])
