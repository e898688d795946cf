"""A node's warnings, and its entry on /diagnostics."""

import math
import time
import traceback
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from trajsig_ros.errors import TrajsigError

# A problem stays on /diagnostics this long (s) after it last occurred.
PROBLEM_SECONDS = 3.0
# A problem whose wording keeps changing is logged at most this often (s).
REPEAT_SECONDS = 5.0


class Health:
    def __init__(self, node: Node) -> None:
        self.errors = 0
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._seen: dict[str, tuple[str, float]] = {}
        self._logged: dict[str, tuple[str, float]] = {}

    def warn(self, kind: str, text: str) -> None:
        """Show a problem on /diagnostics while it lasts, and log it once."""
        now = time.monotonic()
        _, last_seen = self._seen.get(kind, ("", -math.inf))
        logged, last_logged = self._logged.get(kind, ("", -math.inf))
        self._seen[kind] = text, now
        is_news = text != logged or now - last_seen > 10 * PROBLEM_SECONDS
        if is_news and now - last_logged > REPEAT_SECONDS:
            self._logged[kind] = text, now
            self._node.get_logger().warning(text)

    def failed(self, error: Exception) -> None:
        """Count an error that a callback raised. Only a bug gets a traceback."""
        self.errors += 1
        if isinstance(error, TrajsigError | OSError):
            self.warn("input", str(error))
        else:
            self.warn("bug", "".join(traceback.format_exception(error)))

    def publish(self, values: Mapping[str, object]) -> None:
        now = time.monotonic()
        problems = [text for text, seen in self._seen.values() if now - seen < PROBLEM_SECONDS]
        name = f"{self._node.get_namespace().rstrip('/')}/{self._node.get_name()}"
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
            name=name,
            message="; ".join(problems) or "ok",
            hardware_id="none",
            values=[
                KeyValue(key=key, value=str(value))
                for key, value in {**values, "errors": self.errors}.items()
            ],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
