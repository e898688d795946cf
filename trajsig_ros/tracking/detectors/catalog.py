"""Which detector a tracker's settings ask for."""

from functools import partial

from trajsig_ros.tracking.detectors.colour.detector import ColourDetector
from trajsig_ros.tracking.detectors.detector import Detector
from trajsig_ros.tracking.detectors.landmarks.arms import Arms
from trajsig_ros.tracking.detectors.landmarks.body import BodyModel
from trajsig_ros.tracking.detectors.landmarks.detector import LandmarkDetector
from trajsig_ros.tracking.detectors.landmarks.hand import HandModel
from trajsig_ros.tracking.detectors.landmarks.weights import model_folder
from trajsig_ros.tracking.options import MonoSettings, StereoSettings, TrackerSettings


def detector_for(settings: TrackerSettings) -> Detector:
    if settings.landmarks or isinstance(settings, MonoSettings):
        model = HandModel if settings.landmarks == "hands" else BodyModel
        folder = model_folder(settings.model_folder)
        return LandmarkDetector(partial(model, folder), Arms(partial(BodyModel, folder)))
    if isinstance(settings, StereoSettings):
        return ColourDetector(settings.colors, 2, settings.max_reprojection_error)
    return ColourDetector(settings.colors, 1)
