"""The trackers on real cameras: a figurine before an RGB-D camera, and a hand before two."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import yaml
from timing import data_folder

from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.options import RgbdSettings, StereoSettings
from trajsig_ros.tracking.recordings.tally import Tally
from trajsig_ros.tracking.recordings.videos import track_videos
from trajsig_ros.tracking.trackers import RgbdTracker
from trajsig_ros.trajectory.stage import run_stage

# Hue, saturation and value.
YELLOW = (20, 150, 100), (35, 255, 255)


def figurine(folder, colour="yellow"):
    """The dragon in each frame, in the frame of the board beside it."""
    tracker = RgbdTracker(RgbdSettings(colors=(colour,)), figurine_camera(folder))
    points = [sample.positions[0] for sample in run_stage(tracker, rgbd_frames(folder))]
    return on_board(folder, points)


def figurine_by_threshold(folder):
    """The baseline: the centroid and median depth of the largest yellow region."""
    points, inverse = [], np.linalg.inv(figurine_camera(folder).matrix)
    for frame in rgbd_frames(folder):
        colour, depth = frame.images
        mask = cv2.inRange(cv2.cvtColor(colour, cv2.COLOR_BGR2HSV), *YELLOW)
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
        _, labels, stats, centroids = cv2.connectedComponentsWithStats(mask)
        largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        z = np.median(depth[(labels == largest) & (depth > 0)]) / 1000
        points.append(inverse @ (*centroids[largest], 1) * z)
    return on_board(folder, points)


def figurine_camera(folder):
    lens = json.loads((folder / "cam.json").read_text())
    matrix = [[lens["px"], 0, lens["u0"]], [0, lens["py"], lens["v0"]], [0, 0, 1]]
    return Camera(lens["w"], lens["h"], matrix)


def rgbd_frames(folder, times=None):
    files = zip(sorted(folder.glob("color/*")), sorted(folder.glob("depth/*")), strict=True)
    for k, (colour, depth) in enumerate(files):
        stamp = k / 30 if times is None else times[k]
        images = cv2.imread(str(colour)), cv2.imread(str(depth), cv2.IMREAD_UNCHANGED)
        yield Images((stamp, stamp), images)


def on_board(folder, points):
    boards = np.array(json.loads((folder / "apriltag_data.json").read_text())["grid"])
    homogeneous = np.column_stack([points, np.ones(len(points))])
    return np.linalg.solve(boards, homogeneous[..., None])[:, :3, 0]


def scatter(points):
    return np.sqrt(points.var(axis=0).sum())


def stereo_calibration(folder, file):
    """Write the hand recording's calibration as OpenCV would."""

    def rows(name):
        lines = (folder / "camera_parameters" / name).read_text().splitlines()
        return [
            [float(x) for x in line.split()]
            for line in lines
            if line.strip() and ":" not in line and "#" not in line
        ]

    left, right, pose = rows("c0.dat"), rows("c1.dat"), rows("rot_trans_c1.dat")[-6:]
    entries = {"K1": left[:3], "D1": left[3], "K2": right[:3], "D2": right[3]}
    file.write_text(yaml.safe_dump(entries | {"R": pose[:3], "T": pose[3:]}))
    return file


def hand(folder):
    """The hand's positions, in the calibration's own units, and their reprojection errors."""
    with TemporaryDirectory() as scratch:
        file = stereo_calibration(folder, Path(scratch, "stereo.yaml"))
        settings = StereoSettings(
            colors=("skin",), calibration=(str(file),), calibration_scale=0.01
        )
        tally = Tally()
        samples = list(track_videos(sorted(folder.glob("media/*.mp4")), settings, tally))
    return 100 * np.array([sample.positions[0] for sample in samples]), np.array(tally.errors)


def main():
    points = figurine(data_folder() / "camera/rgbd_figurine")
    print(f"figurine: held in {np.isfinite(points[:, 0]).sum()} of {len(points)} frames")
    print(f"  scatter {1000 * scatter(points[:97]):.1f} mm RMS over the first 97 frames")
    print(f"  scatter {1000 * scatter(points):.1f} mm RMS over all")
    plain = figurine_by_threshold(data_folder() / "camera/rgbd_figurine")
    print(f"  by a threshold, {1000 * scatter(plain[:97]):.1f} mm over the first 97")
    points, seen = hand(data_folder() / "camera/stereo_hand")
    print(f"hand: tracked in {len(seen)} of {len(points)} frames ({len(seen) / len(points):.1%})")
    print(
        f"  reprojection error: median {np.median(seen):.1f} px, p95 {np.quantile(seen, 0.95):.1f}"
    )


if __name__ == "__main__":
    main()
