"""The trackers' debug image."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from trajsig_ros.tracking.images import Pixels
from trajsig_ros.tracking.markers import Markers

WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def annotated(images: Sequence[Pixels], markers: Markers[Any, Any]) -> Pixels:
    """The images side by side, with each target's box, centre and confidence."""
    lefts = np.cumsum([0, *(image.shape[1] for image in images)]).tolist()
    picture = np.zeros((max(map(len, images)), lefts[-1], 3), np.uint8)
    for image, left in zip(images, lefts, strict=False):
        picture[: len(image), left : left + image.shape[1]] = image
    for name, blobs in markers.found:
        for blob, shift in zip(blobs, lefts, strict=False):
            left, top, right, bottom = np.add(blob.box, (shift - 3, -3, shift + 3, 3)).astype(int)
            cv2.rectangle(picture, (left, top), (right, bottom), BLACK, 3)
            cv2.rectangle(picture, (left, top), (right, bottom), WHITE)
            cv2.drawMarker(picture, (round(blob.x) + shift, round(blob.y)), WHITE, markerSize=7)
            _write(picture, f"{name} {blob.confidence:.2f}", left, max(top - 8, 16))
    lost = [name for name in markers.names if name not in dict(markers.found)]
    if lost:
        _write(picture, f"lost: {', '.join(lost)}", 8, len(picture) - 10)
    return picture


def _write(picture: Pixels, text: str, x: int, y: int) -> None:
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
    cv2.rectangle(picture, (x - 1, y - height - 2), (x + width + 1, y + below), BLACK, -1)
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, WHITE, 1, cv2.LINE_AA)
