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


def figurine(folder, colour="yellow"):
    """The dragon in each frame, in the frame of the board beside it."""
    lens = json.loads((folder / "cam.json").read_text())
    matrix = [[lens["px"], 0, lens["u0"]], [0, lens["py"], lens["v0"]], [0, 0, 1]]
    tracker = RgbdTracker(RgbdSettings(colors=(colour,)), Camera(lens["w"], lens["h"], matrix))
    files = zip(sorted(folder.glob("color/*")), sorted(folder.glob("depth/*")), strict=True)
    pairs = (
        Images((k / 30, k / 30), (cv2.imread(str(c)), cv2.imread(str(d), cv2.IMREAD_UNCHANGED)))
        for k, (c, d) in enumerate(files)
    )
    points = np.array([[*sample.positions[0], 1] for sample in run_stage(tracker, pairs)])
    boards = np.array(json.loads((folder / "apriltag_data.json").read_text())["grid"])
    return np.linalg.solve(boards, points[..., None])[:, :3, 0]


def scatter(points):
    return np.sqrt(points.var(axis=0).sum())


def hand(folder):
    """The hand's positions, in the calibration's own units, and their reprojection errors."""

    def rows(name):
        lines = (folder / "camera_parameters" / name).read_text().splitlines()
        return [
            [float(x) for x in line.split()]
            for line in lines
            if line.strip() and ":" not in line and "#" not in line
        ]

    left, right, pose = rows("c0.dat"), rows("c1.dat"), rows("rot_trans_c1.dat")[-6:]
    entries = {"K1": left[:3], "D1": left[3], "K2": right[:3], "D2": right[3]}
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "stereo.yaml")
        file.write_text(yaml.safe_dump(entries | {"R": pose[:3], "T": pose[3:]}))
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
    points, errors = hand(data_folder() / "camera/stereo_hand")
    seen = errors[np.isfinite(errors)]
    print(f"hand: tracked in {len(seen)} of {len(errors)} frames ({len(seen) / len(errors):.1%})")
    print(
        f"  reprojection error: median {np.median(seen):.1f} px, p95 {np.quantile(seen, 0.95):.1f}"
    )


if __name__ == "__main__":
    main()
