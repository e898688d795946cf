"""What the camera trackers share: subscriptions, targets and the debug image."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sensor_msgs.msg import Image

from trajsig_ros import srv
from trajsig_ros.errors import TrajsigError
from trajsig_ros.nodes.base import SILENCE_SECONDS, TrajsigNode
from trajsig_ros.nodes.camera_messages import image_message
from trajsig_ros.nodes.camera_topics import subscribe_to_images, subscribe_to_info
from trajsig_ros.nodes.camera_upstream import image_decoder, stamp_matcher
from trajsig_ros.nodes.conversions import header_message
from trajsig_ros.settings import Settings, setting
from trajsig_ros.tracking.detectors.colour.detector import ColourDetector
from trajsig_ros.tracking.detectors.colour.markers import Markers
from trajsig_ros.tracking.detectors.colour.target import COLOURS, Target, parse_targets
from trajsig_ros.tracking.drawing import annotated
from trajsig_ros.tracking.frames import QUEUE_SIZE
from trajsig_ros.tracking.options import TrackerSettings
from trajsig_ros.tracking.streams import CameraStreams


@dataclass(frozen=True)
class TargetSettings(Settings):
    target_folder: str = setting("~/.ros/trajsig", "Where the services save and find targets.")


class CameraNode(TrajsigNode):
    """A subclass's first SETTINGS class is its tracker's."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        settings: Any = self.settings(self.SETTINGS[0])
        (decoder, decode), (synchroniser, matcher) = image_decoder(), stamp_matcher()
        self._libraries = {"decoder": decoder, "synchroniser": synchroniser}
        settings = self._resolved(settings)
        self._topics, self._streams = settings.topics, CameraStreams(settings, decode, matcher)
        self._detector = self._streams.tracker.detector
        self._last_pair, self._received_by_then = time.monotonic(), self._streams.pairing.received
        self._streams.tracker.warm_up()
        self._debug = self.advertise(Image, "~/debug_image", depth=1)
        for side, topic in enumerate(settings.topics):
            subscribe_to_images(self, topic, partial(self._on_image, side))
        for side, topic in enumerate(() if settings.calibration else settings.info_topics):
            subscribe_to_info(self, topic, partial(self._streams.add_info, side))
        if TargetSettings in self.SETTINGS:
            self.serve(srv.SetTarget, "~/set_target", self._set_target)
            self.serve(srv.SaveTarget, "~/save_target", self._save_target)

    def publish(self, result: Any) -> None:
        raise NotImplementedError

    def advance(self, now: float) -> None:
        for result in self._streams.tracker.advance(now):
            self.publish(result)

    def status(self) -> Mapping[str, object]:
        pairing = self._streams.pairing
        fresh = [
            now - then for now, then in zip(pairing.received, self._received_by_then, strict=True)
        ]
        if min(fresh) > QUEUE_SIZE and time.monotonic() - self._last_pair > SILENCE_SECONDS:
            both = " and ".join(self._topics)
            self.health.warn("pairing", f"{both} never pair: {self._streams.why_unpaired()}")
        if pairing.by_arrival:
            self.health.warn("stamps", "the images' stamps do not change; using arrival time")
        confidences = self._detector.confidences
        return {
            "frames": pairing.pairs,
            "dropped": pairing.dropped,
            "calibrated": bool(self._streams.calibration.cameras),
            **{f"confidence of {name}": round(value, 2) for name, value in confidences.items()},
            **self._libraries,
        }

    @property
    def _markers(self) -> Markers[Any, Any]:
        if not isinstance(self._detector, ColourDetector):
            raise TrajsigError("targets are for coloured markers, and this node tracks landmarks")
        return self._detector.markers

    def _resolved(self, settings: TrackerSettings) -> TrackerSettings:
        """After remapping, which is what tells raw from rectified and Image from compressed."""
        topics: dict[str, Any] = {
            key: self.resolve_topic_name(value)
            for key, value in vars(settings).items()
            if key.endswith("_topic") and value
        }
        return replace(settings, **topics)

    def _on_image(self, side: int, message: Any) -> None:
        for pair in self._streams.add_image(side, message, self.now()):
            self._last_pair = time.monotonic()
            self._received_by_then = self._streams.pairing.received
            self.stamp_of(header_message(pair[0].stamp))
            self.guarded(self._track)(pair)

    def _track(self, pair: Any) -> None:
        for result in self._streams.track(pair):
            self.publish(result)
        if (latest := self._streams.latest) and self._debug.get_subscription_count():
            picture = annotated(latest.images[: self._streams.tracker.views], self._detector)
            self._debug.publish(image_message(picture, latest.stamps[0], latest.frames[0]))

    def _set_target(self, request: Any, response: Any) -> None:
        name, colour, region = request.name or self._markers.names[0], request.color, request.region
        if bool(colour) == bool(region) or len(region) not in (0, 4):
            raise TrajsigError("give either a color, or a region as [x, y, width, height]")
        if colour:
            is_saved = re.fullmatch(r"\w+", colour) and colour.lower() not in COLOURS
            if is_saved and self._file(colour).exists():
                target = Target.load(self._file(colour))
            else:
                (target,) = parse_targets([colour], files=False)
            self._markers.set_target(replace(target, name=name))
        elif self._streams.latest is None:
            raise TrajsigError("no image has been tracked yet, so there is no region to take")
        else:
            x, y, width, height = region
            target = Target.of_region(name, self._streams.latest.images[0], region.tolist())
            self._markers.set_target(target, near=(x + width / 2, y + height / 2))
        response.message = f"tracking {', '.join(self._markers.names)}"

    def _save_target(self, request: Any, response: Any) -> None:
        names = self._markers.names
        name = request.name or names[0]
        if name not in names:
            raise TrajsigError(f"no target {name!r}; there is {', '.join(names)}")
        self._markers.targets[names.index(name)].save(self._file(name))
        response.message = str(self._file(name))

    def _file(self, name: str) -> Path:
        return Path(self.settings(TargetSettings).target_folder, f"{name}.target").expanduser()
