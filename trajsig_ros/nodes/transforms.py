"""Live TF. It fills the buffer that bag replay uses, so that both give the same positions."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.transforms import TransformBuffer
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode
from trajsig_ros.nodes.qos import latching
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.types import Sample


@dataclass(frozen=True)
class FrameSettings(Settings):
    fixed_frame: str = setting(
        "", "Move each sample into this TF frame, at its stamp. Set it if the camera moves."
    )
    tf_timeout: float = setting(
        0.3, "How long a sample waits for its transform before it is lost (s).", low=0.0, high=10.0
    )


class TfListener:
    """Keeps `buffer` up to date, and calls `on_update` after each message."""

    def __init__(self, node: TrajsigNode, on_update: Callable[[], None]) -> None:
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError as error:
            raise TrajsigError(
                "fixed_frame and TF pairs need tf2_msgs: install it with rosdep or, on the ROS "
                "wheels, run `make build`"
            ) from error
        self.buffer = TransformBuffer()

        def add(static: bool, message: Any) -> None:
            for transform in message.transforms:
                self.buffer.add(transform, static, node.now())
            on_update()

        add_static = node.guarded(partial(add, True))
        node.create_subscription(TFMessage, "/tf_static", add_static, latching(100))
        node.subscribe(TFMessage, "/tf", partial(add, False), expected=False)


class FixedFrame:
    """Passes samples on in `fixed_frame`, in order, each as soon as TF covers its stamp."""

    def __init__(self, node: TrajsigNode) -> None:
        self._node, self._settings = node, node.settings(FrameSettings)
        self._waiting: deque[tuple[float, Sample, Callable[[Sample], None]]] = deque()
        if self._settings.fixed_frame:
            self._buffer = TfListener(node, self._release).buffer
            node.every(TICK_SECONDS, self._release)

    def put(self, sample: Sample, deliver: Callable[[Sample], None]) -> None:
        frame = self._settings.fixed_frame
        if not frame:
            deliver(sample)
        elif not sample.frame:
            raise TrajsigError(f"cannot move points with an empty frame_id to {frame}")
        else:
            self._waiting.append((time.monotonic() + self._settings.tf_timeout, sample, deliver))
            self._release()

    def _release(self) -> None:
        frame = self._settings.fixed_frame
        while self._waiting:
            deadline, sample, deliver = self._waiting[0]
            if self._buffer.lookup(frame, sample.frame, sample.stamp) is None:
                if time.monotonic() < deadline:
                    return
                linked = self._buffer.chain(frame, sample.frame) is not None
                cause = "does not cover the samples' stamps" if linked else "has no link"
                self._node.health.warn(
                    "tf", f"points are lost: TF from {sample.frame} to {frame} {cause}"
                )
            self._waiting.popleft()
            deliver(self._buffer.transform(sample, frame))
