"""The trackers run over recordings: camera bags and pairs of videos."""

import heapq
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import cv2

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.reader import Bag
from trajsig_ros.io.progress import progress
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.frames import FramePairing, Pair
from trajsig_ros.tracking.geometry.calibration import Calibration
from trajsig_ros.tracking.geometry.triangulation import Triangulated, Triangulator
from trajsig_ros.tracking.images import check_image_size
from trajsig_ros.tracking.options import RgbdSettings, StereoSettings, sounds_registered
from trajsig_ros.tracking.recordings import bag_topics
from trajsig_ros.tracking.recordings.sources import (
    IMAGE_TYPES,
    INFO_TYPE,
    RGBD,
    STEREO,
    recorded_as,
)
from trajsig_ros.tracking.streams import CameraStreams
from trajsig_ros.tracking.trackers import StereoTracker
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)

# If this many pairs fail and none has worked, the set-up is wrong, not the frames.
HOPELESS = 5


def camera_settings(
    bag: Bag, topics: Sequence[str], parameters: Mapping[str, Mapping[str, Any]]
) -> tuple[str, StereoSettings | RgbdSettings]:
    """The tracker and its settings for a bag's cameras. `parameters` has the kinds allowed."""
    named = [bag.topic(name) for name in topics]
    if wrong := [topic for topic in named if topic.type not in (*IMAGE_TYPES, INFO_TYPE)]:
        raise TrajsigError(f"{wrong[0]} is not a camera's topic")
    images = [topic.name for topic in named if topic.type in IMAGE_TYPES]
    infos = [topic.name for topic in named if topic.type == INFO_TYPE]
    classes: dict[str, Any] = {STEREO: StereoSettings, RGBD: RgbdSettings}
    if not images and len(parameters) == 1:
        ((kind, values),) = parameters.items()
        found = [recorded_as(bag, t) for t in classes[kind].from_mapping(values).topics]
        images = [name for name in found if name] if all(found) else []
    kind, first, second = bag_topics.choose_images(bag, images, list(parameters))
    settings = classes[kind].from_mapping(parameters[kind])
    keys = ("left_info_topic", "right_info_topic") if kind == STEREO else ("info_topic",)
    for index, (key, image) in enumerate(zip(keys, (first, second), strict=False)):
        if not settings.calibration:
            given = infos[index] if len(infos) == len(keys) else getattr(settings, key)
            info = given and recorded_as(bag, given)
            settings = replace(settings, **{key: info or bag_topics.info_topic(bag, image)})
    if kind == STEREO:
        return kind, replace(settings, left_topic=first, right_topic=second)
    registered = settings.registered or sounds_registered(second)
    registered = registered or bag_topics.has_colours_lens(bag, settings.info_topic, second)
    return kind, replace(settings, color_topic=first, depth_topic=second, registered=registered)


def track_bag(bag: Bag, settings: StereoSettings | RgbdSettings) -> Iterator[Sample | Triangulated]:
    """A result for each pair of images: `Triangulated` for stereo, a `Sample` for RGB-D."""
    streams = CameraStreams(settings)
    triangulator: Triangulator | None = None

    def calibrated() -> None:
        nonlocal triangulator
        if isinstance(settings, StereoSettings):
            triangulator = Triangulator(*streams.calibration.cameras)

    def results(found: list[Any]) -> list[Any]:
        return [r for pairs in found for r in triangulator.step(pairs)] if triangulator else found

    infos = () if settings.calibration else settings.info_topics
    # The first images are often recorded before the first CameraInfo.
    for side, topic in enumerate(infos):
        streams.add_info(side, bag_topics.first_message(bag, topic))
    calibrated()

    def pairs() -> Iterator[Pair]:
        for topic, time, _, message in bag.messages([*settings.topics, *infos]):
            if topic not in infos:
                yield from streams.add_image(settings.topics.index(topic), message, time)
            elif streams.add_info(infos.index(topic), message):
                calibrated()
        yield from streams.pairing.finish()

    failed, cause = 0, None
    for count, pair in enumerate(pairs(), 1):
        try:
            yield from results(streams.track(pair))
        except TrajsigError as error:
            failed, cause = failed + 1, error
            if failed == count == HOPELESS:
                raise
    yield from results(streams.tracker.finish())
    yield from triangulator.finish() if triangulator else []
    both = " and ".join(settings.topics)
    if not streams.pairing.pairs:
        raise TrajsigError(f"{both} never pair: {streams.why_unpaired()}")
    if cause and failed == streams.pairing.pairs:
        raise cause
    if cause:
        logger.warning("%s: skipped %d pairs of images (%s)", bag.path, failed, cause)
    if (unpaired := min(streams.pairing.received) - streams.pairing.pairs) > 1:
        logger.warning("%s: %d frames of %s found no partner in time", bag.path, unpaired, both)


def track_videos(left: Path, right: Path, settings: StereoSettings) -> Iterator[Triangulated]:
    """Two videos that start at the same moment, which is time zero."""
    if not settings.calibration:
        raise TrajsigError("videos carry no calibration; give --calibration LEFT.yaml RIGHT.yaml")
    cameras = Calibration(settings.calibration, settings.calibration_scale, 2).cameras
    tracker = StereoTracker(settings, *cameras, rectified=settings.is_rectified(left.stem))
    pairs = _paired_frames([_frames(left), _frames(right)], settings.max_offset)
    shown = progress(pairs, None, left.name, "frames")
    return run_stage(Triangulator(*cameras), run_stage(tracker, shown))


def _paired_frames(videos: list[Iterable[Any]], max_offset: float) -> Iterator[Images]:
    pairing = FramePairing(max_offset)
    sides = [zip(video, repeat(side)) for side, video in enumerate(videos)]
    frames = heapq.merge(*sides, key=lambda entry: entry[0][0])
    batches = (pairing.add(side, stamp, stamp, image) for (stamp, image), side in frames)
    for batch in chain(batches, [None]):
        for first, second in pairing.finish() if batch is None else batch:
            yield Images((first.stamp, second.stamp), (first.item, second.item))


def _frames(path: Path) -> Iterator[tuple[float, Any]]:
    # An absolute path, because OpenCV would also open a URL or a pipeline.
    if not path.is_file():
        raise TrajsigError(f"{path}: no such file")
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
    finally:
        video.release()
