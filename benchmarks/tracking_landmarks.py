"""Hands and bodies in real recordings, beside MediaPipe with plain triangulation or depth look-up.

MEDIAPIPE_PYTHON names a Python that has mediapipe 0.10.21. Arguments choose among the parts:
speed, rgbd, stereo, hands, body, distance.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from timing import data_folder
from tracking_real import rgbd_frames, stereo_calibration

from trajsig_ros.io.inputs import collect
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.detectors.landmarks.hand import HandModel
from trajsig_ros.tracking.geometry.calibration import Calibration
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.options import MonoSettings, RgbdSettings, StereoSettings
from trajsig_ros.tracking.recordings.tally import Tally
from trajsig_ros.tracking.recordings.videos import track_video, track_videos, video_frames
from trajsig_ros.tracking.trackers import MonoTracker, RgbdTracker
from trajsig_ros.trajectory.stage import run_stage

LIMBS = [
    f"{side}_{joint}"
    for joint in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
    for side in ("left", "right")
]
MEDIAPIPE_LIMBS = [*range(11, 17), *range(23, 29)]
# The stereo recording's unit is not stated. This makes the hand about life size.
STEREO_UNIT = 0.045


def mediapipe(kind, inputs, array="pixels"):
    """That array of tracking_mediapipe.py, for each input."""
    if not os.environ.get("MEDIAPIPE_PYTHON"):
        sys.exit("Set MEDIAPIPE_PYTHON to a Python that has mediapipe 0.10.21.")
    script = Path(__file__).with_name("tracking_mediapipe.py")
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "peer.npz")
        line = [os.environ["MEDIAPIPE_PYTHON"], "-I", script, kind, output, *inputs]
        subprocess.run(line, check=True, capture_output=True)
        with np.load(output) as arrays:
            names = [array] if isinstance(array, str) else array
            found = [[arrays[f"{name}{n}"] for n in range(len(inputs))] for name in names]
            return found[0] if isinstance(array, str) else found


def triangulated(cameras, pixels):
    """The direct linear transform of [views, ..., 2] pixels, from the views that have each."""
    rows = []
    for camera, seen in zip(cameras, pixels, strict=True):
        flat = np.ascontiguousarray(seen).reshape(-1, 1, 2)
        xy = cv2.undistortPoints(np.nan_to_num(flat), camera.matrix, camera.distortion)[:, 0]
        pose = camera.rotation.T @ np.column_stack([np.eye(3), -camera.centre])
        rows.append((xy[..., None] * pose[2] - pose[:2]) * np.isfinite(flat[..., :1]))
    solution = np.linalg.svd(np.concatenate(rows, axis=1))[2][:, -1]
    enough = np.isfinite(pixels[..., 0]).sum(axis=0).reshape(-1, 1) > 1
    points = solution[:, :3] / np.where(enough, solution[:, 3:], np.nan)
    return points.reshape(*pixels.shape[1:-1], 3)


def projected(camera, points):
    return camera.project(points.reshape(-1, 3)).reshape(*points.shape[:-1], 2)


def speed(data):
    for title, kind, video, count in (
        ("one hand of two", "hands", "stereo_hand/media/cam0_test.mp4", 1),
        ("two hands, at 6 Hz", "hands", "multiview_hands/cam_2.mp4", 2),
        ("a body", "body", "multiview_body/cam02.mp4", 1),
    ):
        tracker, ours, found = MonoTracker(MonoSettings(landmarks=kind)), [], []
        tracker.warm_up()
        for stamp, image in video_frames(data / video):
            start = time.process_time()
            tracker.step(Images((stamp,), (image,)))
            ours.append(time.process_time() - start)
            found.append(np.count_nonzero(list(tracker.detector.confidences.values())))
        (pixels,), (theirs,) = mediapipe(kind, [data / video], ("pixels", "seconds"))
        both = (np.array(found) == count) & (np.isfinite(pixels[:, :, 0, 0]).sum(axis=1) == count)
        both[0] = False
        ours, theirs = 1000 * np.mean(ours, where=both), 1000 * np.mean(theirs, where=both)
        print(f"{title}: {ours:.1f} ms a frame; MediaPipe {theirs:.1f}; {theirs / ours:.2f}x")


def rgbd_hand(data):
    """The camera, the frames, and the publisher's joints."""
    folder = data / "rgbd_hand"
    truth = np.load(folder / "truth.npz")
    fx, fy, cx, cy = truth["fx_fy_cx_cy"]
    camera = Camera(640, 480, [[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    return camera, list(rgbd_frames(folder, truth["time"].tolist())), truth["joints"]


def rgbd(data):
    camera, frames, joints = rgbd_hand(data)
    results = {}
    for name, tracker in (
        ("ours", RgbdTracker(RgbdSettings(landmarks="hands"), camera)),
        ("ours without depth", MonoTracker(MonoSettings(), camera)),
    ):
        given = [Images(f.stamps, f.images[: 1 + (name == "ours")]) for f in frames]
        results[name] = collect(run_stage(tracker, given)).positions[:, 21:]
    (pixels,) = mediapipe("hands", [data / "rgbd_hand/color"])
    results["MediaPipe"] = np.full(joints.shape, np.nan)
    for points, frame, hands in zip(results["MediaPipe"], frames, pixels, strict=True):
        for point, (u, v, *_) in zip(points, hands[1], strict=True):
            near = frame.images[1][round(v) - 2 : round(v) + 3, round(u) - 2 : round(u) + 3]
            if near.any():
                ray = np.linalg.solve(camera.matrix, (u, v, 1))
                point[:] = ray * np.median(near[near > 0]) / 1000
    flesh = results["MediaPipe"] / np.linalg.norm(results["MediaPipe"], axis=2, keepdims=True)
    results["MediaPipe, as deep under the skin"] = (
        results["MediaPipe"] + HandModel.flesh[:, None] * flesh
    )
    for name, points in results.items():
        errors = 1000 * np.linalg.norm(points - joints, axis=2)
        mean, worst = np.nanmean(errors), np.nanquantile(errors, 0.95)
        print(
            f"rgbd_hand, {name}: mean {mean:.1f} mm, p95 {worst:.1f}, "
            f"of {np.isfinite(errors).mean():.1%} of points"
        )


def stereo(data):
    videos, tally = sorted(data.glob("stereo_hand/media/*.mp4")), Tally()
    with TemporaryDirectory() as scratch:
        files = (str(stereo_calibration(data / "stereo_hand", Path(scratch, "stereo.yaml"))),)
        settings = StereoSettings(
            calibration=files, calibration_scale=STEREO_UNIT, landmarks="hands"
        )
        ours = collect(track_videos(videos, settings, tally)).positions[:, 21:]
        cameras = Calibration(files, STEREO_UNIT, 2).cameras
    # There is one hand, so the peer is forgiven a wrong side.
    pixels = np.array(mediapipe("hands", videos))[..., :2]
    pixels = np.where(np.isfinite(pixels[:, :, 1]), pixels[:, :, 1], pixels[:, :, 0])
    theirs = triangulated(cameras, pixels)
    misses = np.linalg.norm([projected(c, theirs) for c in cameras] - pixels, axis=-1)
    errors = np.median(tally.errors), np.nanmedian(np.sqrt((misses**2).mean(axis=0)))
    both = np.isfinite(ours + theirs)
    starts, ends = np.transpose(HandModel.bones)
    for name, points, error in zip(("ours", "MediaPipe"), (ours, theirs), errors, strict=True):
        count, points = np.isfinite(points[:, 0, 0]).sum(), 1000 * np.where(both, points, np.nan)
        jitter = np.nanmean(np.linalg.norm(np.diff(points, 2, axis=0), axis=2))
        bones = np.nanstd(np.linalg.norm(points[:, starts] - points[:, ends], axis=2), axis=0)
        print(
            f"stereo_hand, {name}: {count} frames, reprojection {error:.1f} px, "
            f"second difference {jitter:.2f} mm, bones vary by {bones.mean():.2f} mm"
        )


def left_out(folder, kind):
    """Each camera's own MediaPipe points judge what the other three give."""
    videos, files = sorted(folder.glob("*.mp4")), tuple(map(str, folder.glob("ca[lm]*.toml")))
    cameras = Calibration(files, 1.0, len(videos)).cameras
    pixels = np.array(mediapipe(kind, videos))[..., :2]
    pixels = pixels[:, :, :1, MEDIAPIPE_LIMBS] if kind == "body" else pixels
    settings, errors = StereoSettings(calibration=files, landmarks=kind), []
    for out, camera in enumerate(cameras):
        used = [n for n in range(len(videos)) if n != out]
        ours = collect(track_videos([videos[n] for n in used], settings, Tally()))
        ours = (ours.select(LIMBS) if kind == "body" else ours).positions
        theirs = triangulated([cameras[n] for n in used], pixels[used])
        both = np.array([projected(camera, p.reshape(theirs.shape)) for p in (ours, theirs)])
        # Each hand that this camera sees is compared with the nearer hand, whatever its side.
        apart = np.linalg.norm(both[:, :, None] - pixels[out][:, :, None], axis=-1).mean(axis=-1)
        errors.append(np.fmin.reduce(apart, axis=-1).reshape(2, -1))
    errors = np.hstack(errors)
    # Further off, it is the other hand or someone else: the subject is missing.
    found = errors < 100
    common = found.all(axis=0)
    for name, own, count in zip(("ours", "MediaPipe"), errors, found.sum(axis=1), strict=True):
        mean, median = own[common].mean(), np.median(own[common])
        print(
            f"{folder.name}, {name}: mean {mean:.1f} px, median {median:.1f} px "
            f"over the {common.sum()} sightings that both have; it has {count}"
        )
    return errors


def distance(data):
    """One calibrated camera's distance to the subject, as a multiple of what four cameras give."""
    for kind, point in (("hands", "left_middle_mcp"), ("body", "hip_center")):
        folder = data / f"multiview_{kind}"
        videos, files = sorted(folder.glob("*.mp4")), tuple(map(str, folder.glob("ca[lm]*.toml")))
        settings = StereoSettings(calibration=files, landmarks=kind)
        true = collect(track_videos(videos, settings, Tally())).select([point]).positions[:, 0]
        for video, camera in zip(videos, Calibration(files, 1.0, 4).cameras, strict=True):
            one = track_video(video, MonoSettings(calibration=files, landmarks=kind), Tally())
            ranges = np.linalg.norm(collect(one).select([point]).positions[:, 0], axis=1)
            ratios = ranges / np.linalg.norm(true - camera.centre, axis=1)
            low, median, high = np.nanquantile(ratios, (0.1, 0.5, 0.9))
            print(f"{folder.name}/{video.name}: {median:.2f}, mostly {low:.2f} to {high:.2f}")


def main(*parts):
    cv2.setNumThreads(1)
    data = data_folder() / "camera"
    for part in parts or ("speed", "rgbd", "stereo", "hands", "body", "distance"):
        if part in ("hands", "body"):
            left_out(data / f"multiview_{part}", part)
        else:
            {"speed": speed, "rgbd": rgbd, "stereo": stereo, "distance": distance}[part](data)


if __name__ == "__main__":
    main(*sys.argv[1:])
