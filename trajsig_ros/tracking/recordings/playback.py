"""The trackers run over camera bags."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.reader import Bag
from trajsig_ros.tracking.frames import QUEUE_SIZE, Pair, WholePairs
from trajsig_ros.tracking.geometry.triangulation import StereoPair, Triangulator
from trajsig_ros.tracking.options import (
    MonoSettings,
    RgbdSettings,
    StereoSettings,
    TrackerSettings,
    info_beside,
    sounds_registered,
)
from trajsig_ros.tracking.recordings import bag_topics
from trajsig_ros.tracking.recordings.sources import (
    IMAGE_TYPES,
    INFO_TYPE,
    MONO,
    RGBD,
    STEREO,
    recorded_as,
    topics_of,
)
from trajsig_ros.tracking.recordings.tally import Tally
from trajsig_ros.tracking.streams import CameraStreams
from trajsig_ros.tracking.trackers import MultiViewTracker, RgbdTracker, StereoTracker
from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)

# If this many pairs fail and none has worked, the set-up is wrong, not the frames.
HOPELESS = 30
# Images wait for a partner that was recorded late, until they fill this many bytes.
MAX_WAITING = 1 << 29


def camera_settings(
    bag: Bag, topics: Sequence[str], parameters: Mapping[str, Mapping[str, Any]]
) -> tuple[str, TrackerSettings]:
    """The tracker and its settings for a bag's cameras. `parameters` has the kinds allowed."""
    named = [bag.topic(name) for name in topics]
    if wrong := [topic for topic in named if topic.type not in (*IMAGE_TYPES, INFO_TYPE)]:
        raise TrajsigError(f"{wrong[0]} is not a camera's topic")
    images = [topic.name for topic in named if topic.type in IMAGE_TYPES]
    infos = [topic.name for topic in named if topic.type == INFO_TYPE]
    classes: dict[str, Any] = {STEREO: StereoSettings, RGBD: RgbdSettings, MONO: MonoSettings}
    allowed = {kind: classes[kind].from_mapping(values) for kind, values in parameters.items()}
    if not images and len(allowed) == 1:
        found = [recorded_as(bag, topic) for s in allowed.values() for topic in s.topics]
        images = [name for name in found if name] if all(found) else []
    needs_hue = not any(settings.landmarks for settings in allowed.values())
    kind, *chosen = bag_topics.choose_images(bag, images, list(allowed), needs_hue)
    settings, first, second = allowed[kind], chosen[0], chosen[-1]
    keys = ("left_info_topic", "right_info_topic") if kind == STEREO else ("info_topic",)
    for index, (key, image) in enumerate(zip(keys, chosen, strict=False)):
        if not settings.calibration:
            given = infos[index] if len(infos) == len(keys) else getattr(settings, key)
            info = given and recorded_as(bag, given)
            # A lone camera is better off with a guess than with another camera's lens.
            usual = (
                info_beside(image) if kind == MONO else info or bag_topics.info_topic(bag, image)
            )
            settings = replace(settings, **{key: info or usual})
    if kind == MONO:
        return kind, replace(settings, image_topic=first)
    if kind == STEREO:
        return kind, replace(settings, left_topic=first, right_topic=second)
    registered = settings.registered or sounds_registered(second)
    registered = registered or bag_topics.has_colours_lens(bag, settings.info_topic, second)
    return kind, replace(settings, color_topic=first, depth_topic=second, registered=registered)


def track_bag(bag: Bag, settings: TrackerSettings, tally: Tally) -> Iterator[Sample]:
    """A sample for each image, or pair of images."""
    size = max(len(bag_topics.first_message(bag, topic).data) for topic in settings.topics)
    matcher = partial(WholePairs, 2, max(MAX_WAITING // max(size, 1 << 18), QUEUE_SIZE))
    stereo = MultiViewTracker if settings.landmarks else StereoTracker
    streams = CameraStreams(settings, new_matcher=matcher, stereo=stereo)
    triangulator: Triangulator | None = None

    def calibrated() -> None:
        nonlocal triangulator
        if isinstance(streams.tracker, StereoTracker):
            triangulator = Triangulator(*streams.calibration.cameras)
        elif isinstance(settings, StereoSettings):
            StereoPair(*streams.calibration.cameras)

    def results(found: list[Any]) -> Iterator[Sample]:
        placed = [r for pairs in found for r in triangulator.step(pairs)] if triangulator else found
        return map(tally.sample_of, placed)

    recorded = topics_of(bag, INFO_TYPE)
    infos = [] if settings.calibration else [t for t in settings.info_topics if t in recorded]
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
            found, tracker = streams.track(pair), streams.tracker
            if tally.watch and streams.latest:
                tally.watch(streams.latest.images[: tracker.views], tracker.detector)
            yield from results(found)
        except TrajsigError as error:
            failed, cause = failed + 1, error
            if failed == count == HOPELESS:
                raise
    yield from results(streams.tracker.finish())
    yield from map(tally.sample_of, triangulator.finish() if triangulator else [])
    tally.frames = max(streams.pairing.received)
    both = " and ".join(settings.topics)
    if not streams.pairing.pairs:
        raise TrajsigError(f"{both} never pair: {streams.why_unpaired()}")
    if isinstance(streams.tracker, RgbdTracker) and streams.tracker.doubt:
        raise streams.tracker.doubt
    if cause and failed == streams.pairing.pairs:
        raise cause
    if cause:
        logger.warning("%s: skipped %d of %d frames (%s)", bag.path, failed, tally.frames, cause)
    tally.report_unpaired(
        bag.path, settings.topics, streams.pairing.received, streams.pairing.pairs
    )
