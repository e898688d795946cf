"""The trackers run over videos and pictures."""

import heapq
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.paths import is_picture
from trajsig_ros.io.progress import progress
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.frames import QUEUE_SIZE
from trajsig_ros.tracking.geometry.calibration import Calibration
from trajsig_ros.tracking.geometry.triangulation import Triangulator
from trajsig_ros.tracking.images import Pixels, check_image_size, read_picture
from trajsig_ros.tracking.options import MonoSettings, StereoSettings
from trajsig_ros.tracking.recordings.tally import Tally
from trajsig_ros.tracking.trackers import MonoTracker, MultiViewTracker, StereoTracker
from trajsig_ros.trajectory.pairing import NearestStamps, Period, Stamped, pairing_tolerance
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)

# A picture stands for a pose that is held for these times (s).
PICTURE_TIMES = np.linspace(0, 1, 11).tolist()


def track_video(path: Path, settings: MonoSettings, tally: Tally) -> Iterator[Sample]:
    files = settings.calibration
    cameras = Calibration(files, settings.calibration_scale, 1, [path.stem]).cameras
    frames = progress(video_frames(path), None, path.name, "frames")
    tracker = MonoTracker(settings, *cameras, rectified=settings.is_rectified(path.stem))
    for time, image in frames:
        (sample,) = tracker.step(Images((time,), (image,)))
        if tally.watch:
            tally.watch([image], tracker.detector)
        for stamp in PICTURE_TIMES if is_picture(path) else [time]:
            tally.frames += 1
            yield replace(sample, stamp=stamp)


def track_videos(paths: Sequence[Path], settings: StereoSettings, tally: Tally) -> Iterator[Sample]:
    """Videos that start at the same moment, which is time zero."""
    if not settings.calibration:
        raise TrajsigError("videos carry no calibration; give --calibration LEFT.yaml RIGHT.yaml")
    if len(paths) > 2 and not settings.landmarks:
        raise TrajsigError("markers are tracked in two videos; for more, give --landmarks")
    names = [path.stem for path in paths]
    calibration = Calibration(settings.calibration, settings.calibration_scale, len(paths), names)
    cameras, rectified = calibration.cameras, settings.is_rectified(names[0])
    moments = _moments(paths, settings.max_offset, calibration.frame, tally)
    shown = progress(moments, None, paths[0].name, "frames")
    results: Iterator[Any]
    if settings.landmarks:
        results = run_stage(MultiViewTracker(settings, *cameras, rectified=rectified), shown)
    else:
        pixels = run_stage(StereoTracker(settings, *cameras, rectified=rectified), shown)
        results = run_stage(Triangulator(*cameras), pixels)
    return map(tally.sample_of, results)


def video_frames(path: Path) -> Iterator[tuple[float, Pixels]]:
    """Each frame's time from the start, and its blue, green and red bytes."""
    # An absolute path, because OpenCV would also open a URL or a pipeline.
    if not path.is_file():
        raise TrajsigError(f"{path}: no such file")
    if is_picture(path):
        yield 0.0, read_picture(path)
        return
    video = cv2.VideoCapture(str(path.resolve()))
    try:
        if not video.grab():
            raise TrajsigError(f"{path}: not a video that OpenCV can read")
        size = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_image_size(*map(int, size))
        period, stamp, more = 1 / (video.get(cv2.CAP_PROP_FPS) or 30), -1.0, True
        while more:
            # Some containers have no times, and some lose those of their last frames.
            told = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            stamp = told if told > stamp else stamp + period
            yield stamp, video.retrieve()[1]
            more = video.grab()
        length = video.get(cv2.CAP_PROP_FRAME_COUNT) * period
        if stamp + 3 * period < 0.9 * length:
            logger.warning("%s: is cut short or damaged at %.1f of %.1f s", path, stamp, length)
    finally:
        video.release()


def _moments(
    paths: Sequence[Path], max_offset: float, frame: str, tally: Tally
) -> Iterator[Images]:
    """Each moment that two or more videos have. The others show black then."""
    nearest, periods = NearestStamps(len(paths), QUEUE_SIZE), [Period() for _ in paths]
    received, paired = [0] * len(paths), 0
    blanks: dict[int, Pixels] = {}
    sides = [zip(video_frames(path), repeat(side)) for side, path in enumerate(paths)]
    for entry in chain(heapq.merge(*sides, key=lambda entry: entry[0][0]), [None]):
        if entry:
            (stamp, image), side = entry
            periods[side].note(stamp)
            received[side] += 1
            nearest.add(side, Stamped(stamp, image))
            if side not in blanks:
                blanks[side] = np.zeros_like(image)
        tolerance = max_offset or pairing_tolerance(*periods)
        for group in nearest.groups(tolerance, -math.inf if entry else math.inf):
            if len(present := list(filter(None, group))) > 1:
                paired += 1
                whole = [e or Stamped(present[0].stamp, blanks[n]) for n, e in enumerate(group)]
                stamps, images = zip(*whole, strict=True)
                yield Images(stamps, images, (frame,))
    tally.frames = max(received)
    tally.report_unpaired(paths[0], [path.name for path in paths], received, paired)
