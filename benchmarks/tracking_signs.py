"""From a video or a picture to its label, beside MediaPipe with MiniRocket or scikit-learn.

It needs aeon, and MEDIAPIPE_PYTHON as for tracking_landmarks.py. The peer gets several forms of its
landmarks, and is given whichever does best on the test.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.svm import SVC
from timing import data_folder
from tracking_landmarks import mediapipe

from trajsig_ros.pipeline import VIDEOS, open_trajectory
from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.trajectory.recording import Recording

FRAMES = 32


def ours(files, labels, known, held=()):
    tracks = [open_trajectory(file, (), {VIDEOS: {"landmarks": "hands"}}) for file in files]
    found = np.array([np.isfinite(track.positions).any() for track in tracks])
    examples = [
        Recording.of_gesture(str(files[n]), tracks[n], labels[n]) for n in np.flatnonzero(known)
    ]
    model = train(examples, TrainingSettings(held=held))
    tests = np.flatnonzero(~known & found)
    right = sum(model.classify(tracks[n]).label == labels[n] for n in tests)
    report("ours", right, known, found)


def report(name, right, known, found):
    count = (~known).sum()
    print(f"  {name}: {right} of {count}, {right / count:.1%}; a hand in {found.mean():.1%} of all")


def forms(pixels, metric):
    """Of [..., 21, 3] landmarks: as they are, and from the wrist in sizes of the hand."""
    shape = pixels - pixels[..., :1, :]
    shape /= np.linalg.norm(shape, axis=-1).mean(axis=-1)[..., None, None]
    return {
        "pixels": pixels / 100,
        "shape": shape,
        "metric": 10 * metric,
        "shape and wrist": np.concatenate([shape, pixels[..., :1, :] / 100], axis=-2),
    }


def series(points):
    """Channels by frames. Gaps are bridged, and a hand that is never seen is zero."""
    times, channels = np.linspace(0, len(points) - 1, FRAMES), []
    for values in points.reshape(len(points), -1).T:
        seen = np.flatnonzero(np.isfinite(values))
        channels.append(np.interp(times, seen, values[seen]) if len(seen) else 0 * times)
    return channels


def signs(data):
    files = sorted(data.glob("isl_signs/*/*/*.mp4"))
    labels = np.array([file.parts[-3] for file in files])
    known = np.array([int(file.parent.name[1:]) % 2 == 1 for file in files])
    ours(files, labels, known)
    both = zip(*mediapipe("hands", files, ("pixels", "metric")), strict=True)
    clips = [forms(pixels[..., :3], metric[..., :3]) for pixels, metric in both]
    found = np.array([np.isfinite(clip["pixels"]).any() for clip in clips])
    for form in clips[0]:
        inputs = np.array([series(clip[form]) for clip in clips])
        inputs += np.random.default_rng(0).normal(0, 1e-4, inputs.shape)  # aeon refuses constants.
        peer = MiniRocketClassifier(random_state=0).fit(inputs[known], labels[known])
        right = (peer.predict(inputs[~known]) == labels[~known]).sum()
        report(f"MediaPipe's {form} with MiniRocket", right, known, found)


def stills(data):
    """Each digit's pictures are of different people. Every other one trains."""
    files = sorted(data.glob("digit_stills/*/*.jpg"))
    labels, known = np.array([f.parent.name for f in files]), np.arange(len(files)) % 2 == 0
    ours(files, labels, known, tuple(sorted(set(labels.tolist()))))
    for margin in (0, 50):
        with TemporaryDirectory() as scratch:
            for number, file in enumerate(files):
                image = cv2.copyMakeBorder(
                    cv2.imread(str(file)), *[margin] * 4, cv2.BORDER_REPLICATE
                )
                cv2.imwrite(f"{scratch}/{number:04}.png", image)
            (pixels,), (metric,) = mediapipe("stills", [Path(scratch)], ("pixels", "metric"))
        # There is one hand, so the peer is forgiven a wrong side.
        pixels, metric = (np.where(np.isnan(a[:, 1]), a[:, 0], a[:, 1]) for a in (pixels, metric))
        found = np.isfinite(pixels[:, 0, 0])
        right = max(
            (
                peer.fit(x[known & found], labels[known & found]).predict(x[~known & found])
                == labels[~known & found]
            ).sum()
            for points in forms(pixels[..., :3], metric[..., :3]).values()
            for x in [points.reshape(len(points), -1)]
            for peer in (SVC(C=10), ExtraTreesClassifier(random_state=0))
        )
        report(f"MediaPipe with a margin of {margin} px", right, known, found)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in sys.argv[1:] or ("signs", "stills"):
        print(part)
        {"signs": signs, "stills": stills}[part](data_folder() / "camera")
