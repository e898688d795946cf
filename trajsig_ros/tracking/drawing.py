"""The trackers' debug image."""

from collections.abc import Sequence

import cv2
import numpy as np

from trajsig_ros.tracking.detectors.detector import Detector
from trajsig_ros.tracking.images import Pixels

WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def annotated(images: Sequence[Pixels], detector: Detector, mirrored: bool = False) -> Pixels:
    """The images side by side, with what the detector last found. Text is never mirrored."""
    lefts = np.cumsum([0, *(image.shape[1] for image in images)]).tolist()
    picture = np.zeros((max(map(len, images)), lefts[-1], 3), np.uint8)
    for image, left in zip(images, lefts, strict=False):
        picture[: len(image), left : left + image.shape[1]] = image
    captions = detector.draw(picture, lefts)
    picture = cv2.flip(picture, 1) if mirrored else picture
    for text, x, y in captions:
        (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
        x = lefts[-1] - x - width if mirrored else x
        cv2.rectangle(picture, (x - 1, y - height - 2), (x + width + 1, y + below), BLACK, -1)
        cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, WHITE, 1, cv2.LINE_AA)
    return picture
