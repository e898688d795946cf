"""Accuracy on the simulated 640x480 stereo rig, beside OpenCV's textbook CAMShift loop."""

import cv2
import numpy as np

from trajsig_ros.simulation.rig import Rig, RigSettings, figure_of_eight
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.geometry.triangulation import StereoPair, Triangulator
from trajsig_ros.tracking.options import StereoSettings
from trajsig_ros.tracking.trackers import StereoTracker
from trajsig_ros.trajectory.stage import run_stage

ROOMS = range(100, 110)
# A marker is visible if both cameras see this much of it, and hidden if one sees next to nothing.
VISIBLE, HIDDEN = 0.75, 0.02
CONDITIONS = {
    "standard": {},
    "right camera 12 ms late": {"right_delay": 0.012},
    "poor images": {"noise": 12.0, "blur": 1.5, "exposure": 0.03, "light_change": 0.6},
}


class Textbook:
    """OpenCV's sample: a hue histogram of a given box, and CamShift on the whole frame.

    `masked` leaves out grey and dark pixels, which is more accurate and slower.
    """

    def __init__(self, image, box, masked=False):
        self.masked = masked
        x, y, width, height = self.window = box
        hsv = cv2.cvtColor(image[y : y + height, x : x + width], cv2.COLOR_BGR2HSV)
        mask = cv2.inRange(hsv, (0, 60, 32), (180, 255, 255))
        self.histogram = cv2.calcHist([hsv], [0], mask, [180], [0, 180])
        cv2.normalize(self.histogram, self.histogram, 0, 255, cv2.NORM_MINMAX)

    def step(self, image):
        hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
        likelihood = cv2.calcBackProject([hsv], [0], self.histogram, [0, 180], 1)
        if self.masked:
            likelihood &= cv2.inRange(hsv, (0, 60, 32), (180, 255, 255))
        criteria = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10, 1)
        ellipse, window = cv2.CamShift(likelihood, self.window, criteria)
        self.window = window if min(window[2:]) > 0 else self.window
        return ellipse[0]


def marker_box(camera, position, radius=0.017):
    own = camera.rotation.T @ (position - camera.centre)
    pixel = cv2.projectPoints(own, np.zeros(3), np.zeros(3), camera.matrix, camera.distortion)[0]
    half = radius * camera.focal_length / own[2]
    return (*(pixel.ravel() - half).astype(int).tolist(), int(2 * half), int(2 * half))


def tracked(rig, frames):
    tracker = StereoTracker(StereoSettings(), *rig.cameras)
    pixels = run_stage(tracker, (Images(frame.stamps, frame.images) for frame in frames))
    return np.array([r.sample.positions[0] for r in run_stage(Triangulator(*rig.cameras), pixels)])


def by_the_textbook(rig, frames):
    boxes = [marker_box(camera, frames[0].positions[0]) for camera in rig.cameras]
    loops, stereo = (
        list(map(Textbook, frames[0].images, boxes, (True, True))),
        StereoPair(*rig.cameras),
    )
    found = [stereo.locate(*map(Textbook.step, loops, frame.images)) for frame in frames]
    return np.array([fix[0] if fix else (np.nan,) * 3 for fix in found])


def score(method, **conditions):
    errors, visible, delays = [], [], []
    for seed in ROOMS:
        rig = Rig(RigSettings(seed=seed, **{"occlusion_period": 1.7} | conditions))
        frames = list(rig.frames(figure_of_eight(8.0)))
        error = np.linalg.norm(method(rig, frames) - [f.positions[0] for f in frames], axis=1)
        share = np.array([frame.visible[0] for frame in frames])
        for back in np.flatnonzero((share[1:] >= VISIBLE) & (share[:-1] < VISIBLE)) + 1:
            delays.append(np.argmax(np.append(error[back:] < 0.05, True)))
        errors.append(error)
        visible.append(share)
    errors, visible = np.concatenate(errors), np.concatenate(visible)
    found = np.isfinite(errors)
    return (
        f"{1000 * np.sqrt(np.mean(errors[found] ** 2)):.2f} mm RMS, "
        f"median {1000 * np.median(errors[found]):.2f}; "
        f"{found[visible >= VISIBLE].mean():.2%} of {(visible >= VISIBLE).sum()} visible frames; "
        f"{found[visible < HIDDEN].sum()} points in {(visible < HIDDEN).sum()} hidden frames; "
        f"found again within {max(delays, default=0)} frames, {len(delays)} times"
    )


def main():
    for name, conditions in CONDITIONS.items():
        print(f"{name}: {score(tracked, **conditions)}")
    print(f"textbook, standard but never covered: {score(by_the_textbook, occlusion_period=0)}")


if __name__ == "__main__":
    main()
