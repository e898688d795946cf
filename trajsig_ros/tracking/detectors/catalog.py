"""Which detector a tracker's settings ask for."""

from trajsig_ros.tracking.detectors.colour.detector import ColourDetector
from trajsig_ros.tracking.detectors.detector import Detector
from trajsig_ros.tracking.options import RgbdSettings, StereoSettings


def detector_for(settings: StereoSettings | RgbdSettings) -> Detector:
    if isinstance(settings, StereoSettings):
        return ColourDetector(settings.colors, 2, settings.max_reprojection_error)
    return ColourDetector(settings.colors, 1)
