"""The peer of tracking_landmarks.py, which runs it with a Python that has mediapipe 0.10.21.

Arguments: hands, body or stills; an archive to write; then videos, or folders of frames. For each
input the archive has `pixels` [frames, left and right, points, x y z visibility], `metric`
likewise, and each frame's CPU `seconds`.
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from mediapipe import solutions


def frames(path):
    if path.is_dir():
        yield from (cv2.imread(str(file)) for file in sorted(path.iterdir()))
    else:
        video = cv2.VideoCapture(str(path))
        while video.grab():
            yield video.retrieve()[1]


def subjects(result):
    """Each one's slot, landmarks and metric landmarks."""
    if hasattr(result, "pose_landmarks"):
        found = result.pose_landmarks
        return [(0, found, result.pose_world_landmarks)] if found else []
    # It names sides as in a mirror. Two hands of one side are both kept.
    rights = [
        (side.classification[0].label == "Left") * 2 * side.classification[0].score
        for side in result.multi_handedness or ()
    ]
    slots = np.argsort(np.argsort(rights)) if len(rights) == 2 else [int(r > 0) for r in rights]
    marks = result.multi_hand_landmarks or (), result.multi_hand_world_landmarks or ()
    return zip(slots, *marks, strict=False)


def main(kind, output, *inputs):
    cv2.setNumThreads(1)
    arrays = {}
    for number, path in enumerate(inputs):
        hands = {"static_image_mode": kind == "stills", "max_num_hands": 2}
        rows, seconds = [], []
        with solutions.pose.Pose() if kind == "body" else solutions.hands.Hands(**hands) as model:
            for image in frames(Path(path)):
                start = time.process_time()
                result = model.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
                seconds.append(time.process_time() - start)
                row = np.full((2, 2, 33 if kind == "body" else 21, 4), np.nan)
                for slot, *both in subjects(result):
                    row[:, slot] = [
                        [(p.x, p.y, p.z, p.visibility) for p in m.landmark] for m in both
                    ]
                height, width = image.shape[:2]
                # Its pixels start at the image's corner, and OpenCV's at the first pixel's centre.
                row[0] = row[0] * (width, height, width, 1) - (0.5, 0.5, 0, 0)
                rows.append(row)
        arrays[f"pixels{number}"], arrays[f"metric{number}"] = np.swapaxes(rows, 0, 1)
        arrays[f"seconds{number}"] = seconds
    np.savez(output, **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
