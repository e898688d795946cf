"""What every node shares: parameters, QoS, guarded callbacks, stream time and health."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription
from rclpy.timer import Timer

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.messages import POINT_TYPES, seconds
from trajsig_ros.nodes.health import Health
from trajsig_ros.nodes.lateness import Lateness, LatenessSettings
from trajsig_ros.nodes.parameters import Parameters
from trajsig_ros.nodes.qos import best_effort, latching
from trajsig_ros.settings import Settings, SomeSettings
from trajsig_ros.trajectory.stamps import FrozenStamps

TICK_SECONDS = 0.1
TICKS_PER_REPORT = 5
SILENCE_SECONDS = 3.0
# Samples are small, and a second of them at 1 kHz must outlast a slow callback.
QUEUE_DEPTH = 1000
# What has queued up while the process stood still this long is stale, and could move a robot.
STALL_SECONDS = 1.0
DRAIN_SECONDS = 0.2
OVERRIDABLE = QoSOverridingOptions.with_default_policies()


class TrajsigNode(Node):
    """Wraps one stage. A subclass's docstring is its entry in docs/nodes.md."""

    # Every field of these classes is a parameter. Those named in LIVE can be set while running.
    SETTINGS: ClassVar[tuple[type[Settings], ...]] = ()
    LIVE: ClassVar[tuple[str, ...]] = ()
    SENDS_IMAGES: ClassVar[bool] = False

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self.health = Health(self)
        self.received = 0
        self.finished = False
        classes = (*self.SETTINGS, LatenessSettings)
        self._settings = Parameters(self, classes, self.LIVE, self.reconfigure)
        self._usable: dict[str, Collection[str]] = {}
        self._heard: dict[str, float] = {}
        self._frozen: dict[str, FrozenStamps] = defaultdict(FrozenStamps)
        self._latest: tuple[float, float] | None = None
        self._ticks = self._used_by_tick = 0
        self._tick_time = self._awake = time.monotonic()
        self._stale, self._stale_until = 0, 0.0
        self.every(TICK_SECONDS, self._tick)

    def settings(self, cls: type[SomeSettings]) -> SomeSettings:
        """The current values of one of the SETTINGS classes."""
        return self._settings.get(cls)

    def overrides_qos(self, topic: str) -> bool:
        """Whether the user has chosen the QoS of the subscription to this topic."""
        prefix = f"qos_overrides.{self.resolve_topic_name(topic)}.subscription."
        return any(name.startswith(prefix) for name in self._settings.given)

    def reconfigure(self, changed: set[str]) -> None:
        """Apply LIVE parameters; `settings` has the new values. TrajsigError refuses them."""

    def advance(self, now: float) -> None:
        """Called while the input is silent, with the time that its stamps would have reached."""

    def status(self) -> Mapping[str, object]:
        """Further values for /diagnostics; called twice a second."""
        return {}

    def subscribe(
        self,
        message_type: Any,
        topic: str,
        callback: Callable[[Any], None],
        *,
        depth: int = QUEUE_DEPTH,
        expected: bool = True,
    ) -> Subscription:
        """Best effort, which suits any publisher. On an `expected` topic, silence gets a warning
        and late messages are dropped."""
        name = self.resolve_topic_name(topic)
        guarded = self.guarded(callback)
        lateness = Lateness(self.settings(LatenessSettings).max_lateness)

        def is_late(message: Any, now: float) -> bool:
            # Simulated time may pause or race, and a replay should lose nothing.
            if not hasattr(message, "header") or self.get_parameter("use_sim_time").value:
                return False
            if excess := lateness.of(seconds(message.header.stamp), now, time.time()):
                self.health.warn(
                    f"lateness of {name}",
                    f"{name} arrives {excess:.1f} s late, and is dropped: check the link and the "
                    "load or, for a bag or a simulator, set use_sim_time",
                )
            return bool(excess)

        def count_and_call(message: Any) -> None:
            self.received += 1
            self._heard[name] = now = self._wake()
            if is_late(message, now) or (now < self._stale_until and lossy):
                self._stale += 1
            else:
                guarded(message)

        if expected:
            package = message_type.__module__.partition(".")[0]
            self.expect(topic, [f"{package}/msg/{message_type.__name__}"])
        subscription = self.create_subscription(
            message_type,
            topic,
            count_and_call if expected else guarded,
            best_effort(depth),
            qos_overriding_options=OVERRIDABLE,
        )
        lossy = subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
        return subscription

    def expect(self, topic: str, types: Collection[str] = POINT_TYPES) -> None:
        """Warn if nothing arrives on this topic, which the node can use in any of `types`."""
        name = self.resolve_topic_name(topic)
        self._heard[name], self._usable[name] = time.monotonic(), types

    def every(self, period: float, callback: Callable[[], None]) -> Timer:
        """A guarded timer on steady time, which runs also while a simulated clock stands still."""
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        return self.create_timer(period, self.guarded(callback), clock=steady)

    def advertise(
        self, message_type: Any, topic: str, *, depth: int = QUEUE_DEPTH, latched: bool = False
    ) -> Publisher:
        """Reliable, which suits any subscriber. A `latched` topic keeps its last message."""
        qos = latching() if latched else QoSProfile(depth=depth)
        # The executor would poll each publisher's QoS events at every message, and hands have 42.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(
            message_type, topic, qos, event_callbacks=events, qos_overriding_options=OVERRIDABLE
        )

    def serve(self, service_type: Any, name: str, handler: Callable[[Any, Any], None]) -> None:
        """`handler(request, response)` fills the response, or raises to set its `message`."""

        def respond(request: Any, response: Any) -> Any:
            try:
                response.success = True
                handler(request, response)
            except Exception as error:
                if not isinstance(error, TrajsigError | OSError):
                    self.health.failed(error)
                response.success, response.message = False, str(error)
            return response

        self.create_service(service_type, name, respond)

    def guarded(self, callback: Callable[..., None]) -> Callable[..., None]:
        """`callback` with its errors reported instead of raised. SystemExit ends the process."""

        def call(*arguments: Any) -> None:
            try:
                callback(*arguments)
            except SystemExit:
                self.finished = True
            except Exception as error:
                self.health.failed(error)

        return call

    @property
    def settled(self) -> bool:
        """Whether the node has run long enough for missing input to be worth a warning."""
        return self._ticks * TICK_SECONDS > SILENCE_SECONDS

    def now(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def stamp_of(self, header: Any, source: str = "the input") -> float:
        """A message's time: its stamp, or its arrival if the source's stamps never change.

        This also sets the stream time from which `advance` counts.
        """
        arrival = self.now()
        stamps = self._frozen[source]
        stamp = stamps.resolve(seconds(header.stamp), arrival)
        if stamps.frozen:
            self.health.warn(
                f"stamps of {source}", f"the stamps of {source} do not change; using arrival time"
            )
        self._latest = stamp, arrival
        return stamp

    def _wake(self) -> float:
        """The steady time. The timer calls this so often that a long gap means a stall."""
        previous, self._awake = self._awake, time.monotonic()
        if self._awake - previous > STALL_SECONDS:
            self._stale_until = self._awake + DRAIN_SECONDS
            # Nobody was listening, so it was no silence.
            self._heard.update(dict.fromkeys(self._heard, self._awake))
        return self._awake

    def _tick(self) -> None:
        previous, self._tick_time = self._tick_time, self._wake()
        used = self.received - self._stale
        quiet, self._used_by_tick = used == self._used_by_tick, used
        # After a stall the input may be waiting in the queue, and only seem silent.
        on_time = self._tick_time - previous < 2 * TICK_SECONDS
        if quiet and on_time and self._latest:
            stamp, arrival = self._latest
            self.guarded(self.advance)(stamp + max(self.now() - arrival, 0.0))
        if self._ticks % TICKS_PER_REPORT == 0:
            self.guarded(self._report)()
        self._ticks += 1

    def _report(self) -> None:
        silent = [
            self._why_silent(topic)
            for topic, heard in self._heard.items()
            if self._tick_time - heard > SILENCE_SECONDS
        ]
        if silent:
            self.health.warn("silence", f"nothing arrives on {'; '.join(silent)}")
        self.health.publish({"received": self.received, "stale": self._stale, **self.status()})

    def _why_silent(self, topic: str) -> str:
        offers = self.get_publishers_info_by_topic(topic)
        if not offers:
            return f"{topic} (no publisher: check the name, the namespace and ROS_DOMAIN_ID)"
        if not any(offer.topic_type in self._usable[topic] for offer in offers):
            return f"{topic} (it carries {offers[0].topic_type}, which this node cannot use)"
        return f"{topic} (it has a publisher: check that its source runs, and any QoS override)"


def end_goal(goal: Any, result: Any) -> Any:
    """Give an action's goal the state that its result's `success` calls for; returns the result."""
    if goal.is_cancel_requested:
        goal.canceled()
    elif result.success:
        goal.succeed()
    else:
        goal.abort()
    return result
